"""What a run found, in a form that can be stored and merged."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from . import files
from .layout import FORMAT, Problem, read_json

NOT_RUN = "NOTRUN"
# lit's codes that are no failure, by their column in the summary. Any other code is one.
PASSED = ("PASS", "FLAKYPASS", "FIXED")
HARMLESS = (*PASSED, "XFAIL", "BUILT", "UNSUPPORTED", NOT_RUN)


@dataclass
class Gate:
    """Whether a suite's tests may run on their target's device."""

    state: str  # "ready", "not run", or "off" if it was not even configured
    reason: str = ""
    # Whether not running fails the whole run.
    fatal: bool = False
    # What the canary printed.
    output: str = ""

    @property
    def ready(self) -> bool:
        return self.state == "ready"


@dataclass
class TestResult:
    suite: str
    target: str
    name: str
    code: str
    output: str
    seconds: float

    @property
    def suite_id(self) -> str:
        return f"{self.suite}/{self.target}"

    @property
    def failed(self) -> bool:
        return self.code not in HARMLESS

    @property
    def ran(self) -> bool:
        return self.code not in ("UNSUPPORTED", NOT_RUN)


@dataclass
class Results:
    tests: list[TestResult] = field(default_factory=list)
    targets: dict[str, Gate] = field(default_factory=dict)
    # Each of these fails the run.
    problems: list[str] = field(default_factory=list)

    def merge(self, other: Results) -> None:
        """Adds another part of the same run. The worst gate of each suite counts."""
        self.tests += other.tests
        self.problems += [problem for problem in other.problems if problem not in self.problems]
        for suite_id, gate in other.targets.items():
            known = self.targets.get(suite_id, gate)
            self.targets[suite_id] = max(known, gate, key=lambda one: (one.fatal, not one.ready))

    def errors(self) -> list[str]:
        """Why the run is not green, apart from failed tests."""
        errors = self.problems + [
            f"{suite_id} was not run" for suite_id, gate in self.targets.items() if gate.fatal
        ]
        if not errors and not any(test.ran for test in self.tests):
            errors.append("no test ran")
        return errors

    def exit_code(self) -> int:
        return int(bool(self.errors()) or any(test.failed for test in self.tests))

    def save(self, path: str) -> None:
        files.deliver(path, json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n")

    @classmethod
    def load(cls, path: str) -> Results:
        data = read_json(path)
        try:
            targets = {suite_id: Gate(**gate) for suite_id, gate in data["targets"].items()}
            return cls([TestResult(**test) for test in data["tests"]], targets, data["problems"])
        except (KeyError, TypeError, AttributeError) as error:
            raise Problem(f"cannot read {path}: {error}") from None
