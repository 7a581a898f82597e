"""Putting back what a build tool made, fitted to where the project lies now."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass
from typing import Any, Callable

from offconf_lit.files import is_within, remove
from offconf_lit.roots import Roots

from . import files
from .store import Record, Unrecorded


def moved(content: bytes, move: Callable[[str], str]) -> bytes:
    """Text with its paths moved. Anything else stays as it is."""
    return content if b"\0" in content else os.fsencode(move(os.fsdecode(content)))


def stored(folder: str, record: Record) -> list[bytes] | None:
    """The content of each output, unless the record is damaged."""
    contents = []
    for number, output in enumerate(record["outputs"]):
        contents.append(files.bytes_of(os.path.join(folder, str(number))))
        if output["kind"] == "file" and files.digest(contents[-1]) != output["digest"]:
            return None
    return contents


@dataclass
class Restorer:
    roots: Roots
    # The real path of the one folder that may be written to.
    workplace: str
    # The folders on LD_LIBRARY_PATH.
    searched: list[str]
    # While recording, no program can start, however it is called, yet tools can read it.
    may_run: bool

    def restore(self, output: dict[str, Any], content: bytes) -> bytes:
        """Gives what was written."""
        path = self.roots.as_now(output["path"])
        if not is_within(os.path.realpath(os.path.dirname(path)), self.workplace):
            raise Unrecorded(f"{path} lies outside {self.workplace}, where a replay may write")
        if output["kind"] == "folder":
            os.makedirs(path, exist_ok=True)
            return content
        remove(path)
        if output["kind"] == "nothing":
            return content
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if output["kind"] == "link":
            os.symlink(self.roots.as_now(output["target"]), path)
            return content
        if self.roots.have_moved:
            content = self._fitted(path, output, content)
        with open(path, "xb") as file:
            file.write(content)
        os.chmod(path, output["mode"] if self.may_run else output["mode"] & ~0o111)
        return content

    def _fitted(self, path: str, output: dict[str, Any], content: bytes) -> bytes:
        fixed = output["fixed"]
        if fixed and self.roots.as_now(fixed) != fixed:
            raise Unrecorded(f"the path {fixed} is compiled in, and the tests have moved")
        binary = bytearray(moved(content, self.roots.as_now))
        for offset, text in output["for_loader"]:
            entries = (self._for_loader(one, os.path.dirname(path)) for one in text.split(":"))
            new = os.fsencode(":".join(filter(None, entries)))
            if len(new) > len(os.fsencode(text)):
                raise Unrecorded(f"the path {text} is linked in, and the tests have moved")
            binary[offset : offset + len(new) + 1] = new + b"\0"
        return bytes(binary)

    def _for_loader(self, entry: str, origin: str) -> str:
        """What a binary in the folder `origin` must hold in place of a library's or a folder's
        old path. Left as it was, that would load the build node's copy wherever there is one."""
        now = self.roots.as_now(entry)
        if now == entry:
            return entry
        if now in self.searched:
            return ""
        room = len(os.fsencode(entry))
        relative = "$ORIGIN/" + os.path.relpath(now, origin)
        for path in (now, relative):
            if len(os.fsencode(path)) <= room:
                return path
        # A binary's table of names cannot grow, so a link beside it gives a shorter name.
        short = "." + files.digest_of(now)[: max(3, room - len("$ORIGIN/."))]
        with contextlib.suppress(FileExistsError):
            os.symlink(os.path.relpath(now, origin), os.path.join(origin, short))
        return "$ORIGIN/" + short
