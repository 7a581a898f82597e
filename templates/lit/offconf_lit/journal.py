"""What a run of lit reports: a line of JSON for each event, which `runner/lit/journal.rs` reads."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from typing import Any, Callable

from . import files

NOT_RUN = "NOTRUN"


@dataclass
class Gate:
    """Whether a suite's tests may run on their target's device."""

    state: str  # "ready" or "not run"
    reason: str = ""
    # Whether not running fails the whole run.
    fatal: bool = False
    # What the canary printed.
    output: str = ""

    @property
    def ready(self) -> bool:
        return self.state == "ready"


@dataclass
class Journal:
    """All processes of one lit share it."""

    folder: str

    def add(self, event: str, value: Any) -> None:
        line = json.dumps({event: value}, ensure_ascii=False) + "\n"
        path = os.path.join(self.folder, "journal")
        with files.locked(path), open(path, "ab") as file:
            file.write(line.encode(errors="replace"))

    def add_test(self, test: Any, code: str, result: Any, part_of: Any = None) -> None:
        suite, _, target = test.suite.name.partition("/")
        entry = {"suite": suite, "target": target, "name": name_of(test), "code": code}
        entry.update(output=result.output, seconds=result.elapsed or 0.0)
        self.add("test", {**entry, "part_of": part_of and name_of(part_of)})

    def events(self, event: str) -> list[Any]:
        lines = files.read(os.path.join(self.folder, "journal")).split("\n")[:-1]
        return [json.loads(line)[event] for line in lines if line.startswith(f'{{"{event}"')]

    def gate(self, suite_id: str, decide: Callable[[], Gate]) -> tuple[Gate, bool]:
        """The first test of a suite decides while the others wait. Also says if this is it."""
        path = os.path.join(self.folder, hashlib.sha256(suite_id.encode()).hexdigest())
        with files.locked(f"{path}.lock"):
            if os.path.exists(path):
                return Gate(**json.loads(files.read(path))), False
            gate = decide()
            files.write(path, json.dumps(asdict(gate)))
            self.add("gate", {"suite_id": suite_id, "gate": asdict(gate)})
            return gate, True


def name_of(test: Any) -> str:
    """A test's name in its suite, as it reads in a journal."""
    return "/".join(test.path_in_suite).encode(errors="replace").decode()
