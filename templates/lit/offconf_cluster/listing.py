"""Telling `offconf bundle` what the tests and their configs name. It decides what travels."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import re
import sys
from typing import Any, Iterator

from offconf_lit.layout import Suite

from . import files
from .session import Session
from .shell import Words

_PYTHONS_OWN = re.compile(r"/(site|dist)-packages/|/lib(64)?/python3[.\d]*(/|\.zip)")
_watching: set[str] = set()


def watch_configs(folder: str) -> None:
    """Notes each file that this process opens from now on: what configs load, import and read."""
    if folder in _watching or sys.version_info < (3, 8):
        return
    _watching.add(folder)
    pid = os.getpid()
    log = os.open(os.path.join(folder, "opened"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and os.getpid() == pid and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            with contextlib.suppress(ValueError):
                path = importlib.util.source_from_cache(path)
            if not _PYTHONS_OWN.search(path):
                os.write(log, os.fsencode(path) + b"\0")

    sys.addaudithook(note)


def add_test(
    folder: str, suite: Suite, session: Session, said: list[Words], environment: dict[str, str]
) -> None:
    inherited = {part for value in os.environ.values() for part in value.split(":")}
    searched = {*os.environ.get("PATH", "").split(":"), os.path.dirname(sys.executable)} - {""}

    def own_words(words: list[str]) -> Iterator[str]:
        """Without the emulator, and what came from this node's variables."""
        for word in words:
            if re.match(r"\w+=", word):
                yield from (
                    part for part in word.split("=", 1)[1].split(":") if part not in inherited
                )
            elif os.path.dirname(word) not in searched and word not in suite.launcher:
                yield word

    commands = [{"is_tool": is_tool, "words": [*own_words(words)]} for is_tool, words in said]
    parts = {part for value in environment.values() for part in value.split(":")}
    test = {
        "suite": suite.id,
        "source": session.source,
        "configs": session.configs,
        "store": session.store_folder,
        "commands": commands,
        "values": sorted(parts - inherited - {environment.get("TMPDIR", "")}),
    }
    name = files.digest_of(session.store_folder) + ".json"
    with open(os.path.join(folder, name), "w", encoding="utf-8", errors="replace") as file:
        file.write(json.dumps(test, ensure_ascii=False))
