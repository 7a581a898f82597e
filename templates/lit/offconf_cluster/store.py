"""The records of one test: a folder for each command, with `record.json` and what it made."""

from __future__ import annotations

import json
import os
import shutil
from typing import Any, Dict, Iterator

from . import files, outputs

FORMAT = 1
# In the folder where a suite's tests run.
FOLDER = "recorded"
RECORD = "record.json"

Record = Dict[str, Any]


class Unrecorded(Exception):
    """There is no record that can stand for a command."""


class Store:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    @staticmethod
    def of_test(suite_folder: str, name: str) -> Store:
        return Store(os.path.join(suite_folder, FOLDER, files.digest_of(name)))

    def records(self, key: str = "") -> Iterator[tuple[str, Record]]:
        """Each folder with its record. One command has several if its inputs differed."""
        for name in files.names_in(self.folder):
            folder = os.path.join(self.folder, name)
            if name.startswith(key) and not name.startswith("."):
                try:
                    record = json.loads(files.text_of(os.path.join(folder, RECORD)))
                    found = int(record["format"])
                except (ValueError, KeyError, TypeError):
                    continue
                if found > FORMAT:
                    raise Unrecorded(f"{folder} has format {found}, from a newer offconf")
                yield folder, record

    def add(self, key: str, record: Record, made: list[str], streams: dict[str, bytes]) -> str:
        """Stores the files `made` under their numbers. A record appears whole or not at all."""
        staging = os.path.join(self.folder, f".{os.getpid()}")
        outputs.remove(staging)
        os.makedirs(staging)
        for number, path in enumerate(made):
            shutil.copyfile(path, os.path.join(staging, str(number)))
        for name, content in streams.items():
            if content:
                with open(os.path.join(staging, name), "wb") as stream:
                    stream.write(content)
        write_record(staging, record)
        digests = {path: entry.get("digest") for path, entry in record["inputs"]["files"].items()}
        folder = os.path.join(self.folder, f"{key}-{files.digest_of(digests)}")
        outputs.remove(folder)
        os.rename(staging, folder)
        return folder

    def keep_only(self, folders: set[str]) -> None:
        for name in files.names_in(self.folder):
            if os.path.join(self.folder, name) not in folders:
                outputs.remove(os.path.join(self.folder, name))


def write_record(folder: str, record: Record) -> None:
    with open(os.path.join(folder, RECORD), "w", encoding="ascii") as file:
        file.write(json.dumps({**record, "format": FORMAT}, sort_keys=True))
