"""Finding the files that a build tool wrote."""

from __future__ import annotations

import os
import re
import shutil

from . import files
from .inputs import Arguments

# Names like these in a shared folder belong to some test's own run.
_TAKEN = re.compile(r"\.tmp|\.(lock|split|script|rerun\.sh)$")


class Watch:
    """Tests run side by side in one folder, so only places that belong to this command count."""

    def __init__(self, arguments: Arguments, cwd: str, scratch: str) -> None:
        named = [*filter(os.path.isfile, arguments.read), *arguments.written]
        stems = [os.path.splitext(os.path.basename(path))[0] for path in named]
        self._scratch = scratch
        self._named = [*arguments.read, *arguments.written, os.path.join(cwd, "a.out")]
        # Flags such as `-c` and `-save-temps` name their files after a source or the output.
        self._folders = {cwd, *map(os.path.dirname, arguments.written)}
        self._prefixes = tuple(stem + mark for stem in stems for mark in ".-")
        self._before = self._stamps()

    def written(self) -> list[str]:
        now = self._stamps()
        return sorted(path for path in now if now[path] != self._before.get(path))

    def _stamps(self) -> dict[str, list[int]]:
        paths = list(self._named)
        for folder in self._folders:
            names = (name for name in files.names_in(folder) if name.startswith(self._prefixes))
            paths += [os.path.join(folder, name) for name in names if not _TAKEN.search(name)]
        for path in scratch_paths(self._scratch):
            paths.append(path)
            for folder, _, inside in os.walk(path):
                paths += [os.path.join(folder, name) for name in inside]
        stamps = ((path, files.stamp(path)) for path in paths if not path.startswith("/dev/"))
        return {path: stamp for path, stamp in stamps if stamp}


def is_program(path: str) -> bool:
    """The mode is not enough: while recording, `strip` gets a program that has lost its own."""
    with open(path, "rb") as file:
        header = file.read(18)
    is_linked = header.startswith(b"\x7fELF") and header[16:].strip(b"\0") in (b"\2", b"\3")
    return is_linked or os.access(path, os.X_OK)


def scratch_paths(scratch: str) -> list[str]:
    """Everything whose path starts with a test's `%t`."""
    folder, prefix = os.path.split(scratch)
    return [os.path.join(folder, n) for n in files.names_in(folder) if n.startswith(prefix)]


def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)
