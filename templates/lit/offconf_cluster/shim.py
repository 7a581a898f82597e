"""A program that stands for a build tool, where lit's own process cannot: in a pipeline, or
behind another shell."""

from __future__ import annotations

import json
import os
import shlex
import signal
import sys

from offconf_lit import files as shared_files

from . import files, tools
from .session import VARIABLE, Call, Session
from .store import Unrecorded

_START = "import sys; sys.path[0] = sys.argv[1]; from offconf_cluster import shim; shim.main()"
_PACKAGES = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Shims:
    """Writes a test's own shims when they are first needed."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def of(self, tool: str) -> str:
        folder = os.path.join(self._session.folder, files.digest_of(tool))
        session = shlex.quote(json.dumps(self._session))
        return _write(os.path.join(folder, os.path.basename(tool)), session, tool)

    def for_path(self, script: str) -> str:
        """Folders for PATH, with shims for well-known compilers and those that `script` names."""
        own, common = _path_folders(self._session)
        named = set(tools.compilers_named_in(script)).difference(tools.COMPILERS)
        for name in named:
            _write(os.path.join(own, name), f'"${VARIABLE}"', name)
        return f"{own}:{common}" if named else common


def provide_compilers(workplace: str) -> None:
    """Writes the shims that all of a suite's tests share."""
    for name in tools.COMPILERS:
        _write(os.path.join(_common_folder(workplace), name), f'"${VARIABLE}"', name)


def main() -> None:
    session, argv = Session(*json.loads(sys.argv[2])), sys.argv[3:]
    # A compiler leaves its input alone unless told, and a shell loop may be reading it.
    reads_stdin = not tools.is_compiler(argv[0]) or "-" in argv or "/dev/stdin" in argv
    stdin = sys.stdin.buffer.read() if reads_stdin else b""
    merged = os.path.sameopenfile(1, 2)
    try:
        outcome = session.perform(Call(argv, os.getcwd(), _environment(session), stdin, merged))
    except Unrecorded as error:
        sys.exit(f"offconf: {error}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for stream, content in ((sys.stderr, outcome.stderr), (sys.stdout, outcome.stdout)):
        stream.buffer.write(content)
        stream.flush()
    if outcome.code < 0:
        os.kill(os.getpid(), -outcome.code)
    sys.exit(outcome.code)


def _write(path: str, session: str, tool: str) -> str:
    """`session` is a shell word."""
    if not os.path.exists(path):
        python = " ".join(map(shlex.quote, [sys.executable, "-SEc", _START, _PACKAGES]))
        script = f'#!/bin/sh\nexec {python} {session} {shlex.quote(tool)} "$@"\n'
        shared_files.write(path, script, 0o777)
    return path


def _path_folders(session: Session) -> tuple[str, str]:
    return os.path.join(session.folder, "bin"), _common_folder(session.workplace)


def _common_folder(workplace: str) -> str:
    """Each node may have its Python elsewhere."""
    name = "shims-" + files.digest_of([sys.executable, _PACKAGES])[:8]
    return os.path.join(workplace, "Output", name)


def _environment(session: Session) -> dict[str, str]:
    """As it was given, since Python adds a locale that would change a compiler's messages."""
    entries = (entry.partition("=") for entry in files.text_of("/proc/self/environ").split("\0"))
    env = {name: value for name, _, value in entries if name}
    folders = env.get("PATH", os.defpath).split(":")
    env["PATH"] = ":".join(folder for folder in folders if folder not in _path_folders(session))
    return env
