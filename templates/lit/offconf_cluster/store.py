"""The records of one test: a folder for each command, with `record.json` and what it made.

`offconf record-tool` writes a record, and offconf's source describes its parts.
"""

from __future__ import annotations

import json
import os
from typing import Any, Dict, Iterator

from offconf_lit.files import remove

from . import files

FORMAT = 2
RECORD = "record.json"
# In place of a record: why there is none.
REFUSAL = "refusal"

Record = Dict[str, Any]


class Unrecorded(Exception):
    """There is no record that can stand for a command."""


class Store:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def folders(self, key: str = "") -> list[str]:
        """One command has several if its inputs differed."""
        names = files.names_in(self.folder)
        return [os.path.join(self.folder, n) for n in names if n.startswith(key) and n[0] != "."]

    def records(self, key: str = "") -> Iterator[tuple[str, Record]]:
        for folder in self.folders(key):
            record = load(folder)
            if record:
                yield folder, record

    def draft(self) -> str:
        """An empty folder, so that a record appears whole or not at all."""
        folder = os.path.join(self.folder, f".{os.getpid()}")
        remove(folder)
        os.makedirs(folder)
        return folder

    def commit(self, draft: str, name: str) -> str:
        folder = os.path.join(self.folder, name)
        remove(folder)
        os.rename(draft, folder)
        return folder

    def keep_only(self, folders: set[str]) -> None:
        for name in files.names_in(self.folder):
            if os.path.join(self.folder, name) not in folders:
                remove(os.path.join(self.folder, name))


def load(folder: str) -> Record | None:
    """One that is damaged or older is as good as none."""
    try:
        record: Record = json.loads(files.bytes_of(os.path.join(folder, RECORD)))
        found = int(record["format"])
    except (ValueError, KeyError, TypeError):
        return None
    if found > FORMAT:
        raise Unrecorded(f"{folder} has format {found}, from a newer offconf")
    return record if found == FORMAT else None
