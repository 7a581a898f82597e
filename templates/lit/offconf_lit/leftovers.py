"""Removing what earlier runs of a suite left, which must not stand in for what this run makes."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import re
from typing import Any

import lit.TestRunner

from . import files
from .layout import Suite

# Each test that has ever run has such a lock in its `Output` folder.
RUNNING = re.compile(r"\.(.+)\.running")
# These belong to one test, to lit, to offconf or to NFS, and each looks after its own.
KEPT = re.compile(
    rf"{RUNNING.pattern}|.*\.rerun\.sh|.*\.\w+\.tmp.*"
    r"|Output|\.lit_test_times\.txt|recorded|\.made|\.in-use|\.nfs\w+"
)


def clear_scratch(test: Any) -> None:
    """Removes all that starts with the test's `%t`."""
    _clear_scratch_of(lit.TestRunner.getTempPaths(test)[1])


def _clear_scratch_of(base: str) -> None:
    folder, test_name = os.path.split(base)
    files.remove(f"{base}.rerun.sh")
    for name in os.listdir(folder):
        if name.startswith(f"{test_name}.tmp"):
            files.remove(os.path.join(folder, name))


def _clear_removed_tests(source: str, output: str) -> None:
    """A test that is gone from the folder `source` can no longer look after its own."""
    for lock in filter(None, map(RUNNING.fullmatch, _names(output))):
        if os.path.isdir(source) and not os.path.lexists(os.path.join(source, lock[1])):
            _clear_scratch_of(os.path.join(output, lock[1]))
            files.remove(os.path.join(output, lock[0]))


class SharedFiles:
    """What tests make in the folders that they share: `%T`, and the one that they run in.

    A run notes what appeared there while it lasted, and the next removes only that.
    """

    def __init__(self, suite: Suite, clears: bool) -> None:
        self.suite, self.notes = suite, suite.output(".made")
        self.before: dict[str, set[str]] = {}
        # Held as long as lit runs, so that a run on another node removes nothing meanwhile.
        self.lock = os.open(suite.output(".in-use"), os.O_RDWR | os.O_CREAT, 0o666)
        self.clears = clears and self._try_lock(fcntl.LOCK_EX | fcntl.LOCK_NB)
        if self.clears:
            self._clear()
        self._try_lock(fcntl.LOCK_SH)

    def watch(self, test: Any) -> None:
        folder = os.path.dirname(test.getExecPath())
        if folder not in self.before:
            # The tests of each subfolder run in a folder of the same name.
            source = os.path.dirname(test.getSourcePath())
            if self.clears:
                _clear_removed_tests(source, f"{folder}/Output")
            inner = (name for name in _names(source) if os.path.isdir(f"{source}/{name}"))
            self.before[folder] = {*_names(folder), *inner}
            self.before[f"{folder}/Output"] = _names(f"{folder}/Output")

    def note(self) -> None:
        with open(self.notes, "a") as notes:
            for folder, before in self.before.items():
                for name in sorted(_names(folder) - before):
                    if not KEPT.fullmatch(name):
                        path = os.path.relpath(os.path.join(folder, name), self.suite.folder)
                        notes.write(json.dumps(path) + "\n")

    def _clear(self) -> None:
        if not os.path.exists(self.notes):
            return
        for line in files.read(self.notes).splitlines():
            # A full disk may have cut the last line short.
            with contextlib.suppress(ValueError):
                files.remove(os.path.join(self.suite.folder, json.loads(line)))
        os.unlink(self.notes)

    def _try_lock(self, kind: int) -> bool:
        try:
            fcntl.flock(self.lock, kind)
        except OSError:
            return False
        return True


def _names(folder: str) -> set[str]:
    return set(os.listdir(folder)) if os.path.isdir(folder) else set()
