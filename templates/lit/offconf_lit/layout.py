"""What `configure` wrote under `<build>/test`, with its paths as they are now."""

from __future__ import annotations

import difflib
import json
import os
import re
from dataclasses import dataclass
from typing import Any

from . import files

FORMAT = 1


class Problem(Exception):
    """Ends the run with a message for the user."""

    code = 1


class UsageProblem(Problem):
    code = 2


@dataclass
class Suite:
    """One suite on one test target."""

    name: str
    target: str
    folder: str
    plugin: str | None
    backend: str
    vendor: str | None
    triple: str
    variant: str | None
    model: str
    forced: bool
    source: str
    canary: str | None
    cc: list[str]
    cxx: list[str]
    openmp_flags: list[str]
    target_flags: list[str]
    flags: list[str]
    link_flags: list[str]
    library_dirs: list[str]
    # Those of them whose libLLVM would displace the compiler's, and vendors' folders, which may.
    foreign_llvm_dirs: list[str]
    vendor_dirs: list[str]
    program_dirs: list[str]
    archs: dict[str, list[str]]
    exact_arch: bool
    tools: dict[str, str]
    launcher: list[str]
    environment: dict[str, str]
    selection: dict[str, str]
    forward: list[str]
    features: list[str]
    substitutions: dict[str, str]
    suffixes: list[str]
    excludes: list[str]
    attributes: dict[str, Any]
    timeout: float
    gpu_jobs: int
    notes: list[str]

    @property
    def id(self) -> str:
        return f"{self.name}/{self.target}"

    @property
    def own_config(self) -> str | None:
        return self._first_of("lit.cfg.py", "lit.cfg")

    @property
    def site_template(self) -> str | None:
        return self._first_of("lit.site.cfg.py.in", "lit.site.cfg.in")

    def _first_of(self, *names: str) -> str | None:
        return next(filter(os.path.isfile, (os.path.join(self.source, n) for n in names)), None)

    def output(self, name: str) -> str:
        """A file made while tests run. lit never looks for tests in `Output`."""
        return os.path.join(self.folder, "Output", name)


class Index:
    """The suites of one build directory."""

    def __init__(self, folder: str, data: dict[str, Any]) -> None:
        self.folder = folder
        self.roots: dict[str, str] = {}
        for old, relative in data["roots"].items():
            new = os.path.normpath(os.path.join(folder, relative))
            self.roots[old] = new if os.path.exists(new) else old
        longest_first = sorted(self.roots, key=len, reverse=True)
        self._pattern = re.compile(
            "(?:^|(?<=[=,:; '\"])|(?<=-[ILB]))(?:{})(?=$|[/,:; '\"])".format(
                "|".join(map(re.escape, longest_first))
            )
        )
        data = self._relocated(data)
        self.lit: str | None = data["lit"]
        self.lit_args: list[str] = data["lit_args"]
        self.offconf: str | None = data["offconf"]
        self.image: str | None = data["image"]
        self.query_timeout = float(data["query_timeout"])
        self.suites: list[str] = data["suites"]
        self.plugins: dict[str, list[str]] = data["plugins"]
        self.off: dict[str, str] = data["off"]
        self.off_suites: dict[str, str] = data["off_suites"]
        # Plugins with no test target that the user did not turn off: vendor, forced and reason.
        self.untested: dict[str, dict[str, Any]] = data["untested"]

    @classmethod
    def load(cls, folder: str) -> Index:
        folder = os.path.realpath(folder)
        return cls(folder, read_json(os.path.join(folder, "index.json")))

    @property
    def build(self) -> str:
        return os.path.dirname(self.folder)

    def relocate(self, text: str) -> str:
        """Follows the trees that were moved since they were configured."""
        return self._pattern.sub(lambda match: self.roots[match.group()], text)

    def suite(self, suite_id: str) -> Suite:
        folder = os.path.join(self.folder, suite_id)
        data = self._relocated(read_json(os.path.join(folder, "suite.json")))
        del data["format"]
        return Suite(folder=folder, **data)

    def select(self, names: list[str]) -> list[Suite]:
        """The suites of these plugins, test targets or suites. With no name, all of them."""
        suites = [self.suite(suite_id) for suite_id in self.suites]
        for name in names:
            if not any(name in _names_of(suite) for suite in suites):
                raise self._no_such(name, suites)
        if not suites:
            raise Problem("no test target is enabled" + self._reasons(list(self.off)))
        return [suite for suite in suites if not names or _names_of(suite) & set(names)]

    def _no_such(self, name: str, suites: list[Suite]) -> Problem:
        targets = [name] if name in self.off else self.plugins.get(name)
        if targets is not None:
            return Problem(f"`{name}` is not enabled" + self._reasons(targets))
        known = sorted({*self.plugins}.union(*map(_names_of, suites)))
        near = difflib.get_close_matches(name, known, 1)
        advice = f"did you mean `{near[0]}`?" if near else "choose from: " + ", ".join(known)
        return UsageProblem(f"there is no plugin, test target or suite `{name}`\nhelp: {advice}")

    def _reasons(self, targets: list[str]) -> str:
        # A variant is off whenever its base is.
        bases = [one for one in targets if not any(one.startswith(f"{t}-") for t in targets)]
        return "".join(f"\n  {base}: {self.off[base]}" for base in bases if base in self.off)

    def _relocated(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.relocate(value)
        if isinstance(value, list):
            return [self._relocated(item) for item in value]
        if isinstance(value, dict):
            return {key: self._relocated(item) for key, item in value.items()}
        return value


def is_named(suite: Suite, names: list[str]) -> bool:
    """Whether the user asked for this target. A suite's name alone asks for none in particular."""
    return bool((_names_of(suite) - {suite.name}).intersection(names))


def _names_of(suite: Suite) -> set[str]:
    return {suite.name, suite.target, suite.id, suite.plugin or suite.target}


def read_json(path: str) -> dict[str, Any]:
    """A stored file, unless it is damaged or from a later release."""
    try:
        data: dict[str, Any] = json.loads(files.read(path))
        found = int(data["format"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Problem(f"cannot read {path}: {error}") from None
    if found > FORMAT:
        raise Problem(f"{path} has format {found}, from a newer offconf; this reads {FORMAT}")
    return data
