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
from .session import Call, Session
from .store import Unrecorded

_START = "import sys; sys.path[0] = sys.argv[1]; from offconf_cluster import shim; shim.main()"


class Shims:
    """Writes a test's shims when they are first needed."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def of(self, tool: str) -> str:
        folder = os.path.join(self._session.folder, files.digest_of(tool))
        return self._write(os.path.join(folder, os.path.basename(tool)), tool)

    def path_folder(self, script: str) -> str:
        """A folder for PATH, with shims for well-known compilers and those that `script` names."""
        for name in (*tools.COMPILERS, *tools.compilers_named_in(script)):
            self._write(os.path.join(_path_folder(self._session), name), name)
        return _path_folder(self._session)

    def _write(self, path: str, tool: str) -> str:
        if not os.path.exists(path):
            packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
            words = [sys.executable, "-SEc", _START, packages, json.dumps(self._session), tool]
            command = " ".join(map(shlex.quote, words))
            shared_files.write(path, f'#!/bin/sh\nexec {command} "$@"\n', 0o777)
        return path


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


def _path_folder(session: Session) -> str:
    return os.path.join(session.folder, "bin")


def _environment(session: Session) -> dict[str, str]:
    """As it was given, since Python adds a locale that would change a compiler's messages."""
    entries = (entry.partition("=") for entry in files.text_of("/proc/self/environ").split("\0"))
    env = {name: value for name, _, value in entries if name}
    folders = env.get("PATH", os.defpath).split(":")
    env["PATH"] = ":".join(folder for folder in folders if folder != _path_folder(session))
    return env
