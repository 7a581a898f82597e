"""What the processes of one lit run share: a folder with the verdict on each target."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass

from . import files
from .results import Gate


@dataclass
class Session:
    folder: str

    def gate_path(self, suite_id: str) -> str:
        return os.path.join(self.folder, "gates", hashlib.sha256(suite_id.encode()).hexdigest())

    def gate(self, suite_id: str) -> Gate | None:
        path = self.gate_path(suite_id)
        return Gate(**json.loads(files.read(path))) if os.path.exists(path) else None

    def set_gate(self, suite_id: str, gate: Gate) -> None:
        files.write(self.gate_path(suite_id), json.dumps(asdict(gate)))

    def gates(self, suite_ids: list[str]) -> dict[str, Gate]:
        """Those of the suites that had a test to run."""
        found = {suite_id: self.gate(suite_id) for suite_id in suite_ids}
        return {suite_id: gate for suite_id, gate in found.items() if gate}

    def note_that_a_test_ran(self) -> None:
        open(os.path.join(self.folder, "ran"), "a").close()

    def a_test_ran(self) -> bool:
        return os.path.exists(os.path.join(self.folder, "ran"))
