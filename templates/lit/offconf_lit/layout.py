"""What `configure` wrote under `<build>/test`, with its paths as they are now.

The fields are described in `project/suites.rs`.
"""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from typing import Any

from . import files
from .roots import Roots

FORMAT = 2


class Problem(Exception):
    """Ends the run with a message for the user."""


def describe(error: BaseException) -> str:
    """An exception in one line, for people who do not want a traceback."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, Problem) else f"{type(error).__name__}: {error}"


@dataclass
class Suite:
    """One suite on one test target."""

    name: str
    target: str
    folder: str
    plugin: str | None
    backend: str
    vendor: str | None
    platform: str | None
    triple: str
    variant: str | None
    model: str
    forced: bool
    source: str
    site_config: str | None
    parameters: dict[str, str]
    canary: str | None
    run: list[str]
    skip_code: int | None
    cc: list[str]
    cxx: list[str]
    openmp_flags: list[str]
    target_flags: list[str]
    flags: list[str]
    variant_flags: list[str]
    fortran_flags: list[str] | None
    link_flags: list[str]
    bitcode_dir: str | None
    own_runtime: str | None
    library_dirs: list[str]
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

    @property
    def is_foreign(self) -> bool:
        return bool(self.site_config or self.own_config or self.site_template)

    @property
    def needs_gpu(self) -> bool:
        return self.platform not in (None, "opencl") or self.target.endswith("-gpu")

    @property
    def fortran(self) -> str:
        """The Fortran compiler, or nothing."""
        return str(self.attributes.get("test_fortran_compiler", ""))

    def tool(self, name: str) -> str:
        return self.tools.get(name, name)

    def _first_of(self, *names: str) -> str | None:
        return next(filter(os.path.isfile, (os.path.join(self.source, n) for n in names)), None)

    def output(self, name: str) -> str:
        """A file made while tests run. lit never looks for tests in `Output`."""
        return os.path.join(self.folder, "Output", name)


class Index:
    """The suites of one build directory or bundle."""

    def __init__(self, folder: str, data: dict[str, Any]) -> None:
        self.folder = folder
        self.bundled: bool = data["bundled"]
        places = {}
        for then, way in data["roots"].items():
            now = os.path.normpath(os.path.join(folder, way))
            places[then] = now if self.bundled or os.path.exists(now) else then
        self.roots = Roots(places)
        data = self._relocated(data)
        self.lit: str | None = data["lit"]
        self.lit_args: list[str] = data["lit_args"]
        self.offconf: str | None = data["offconf"]
        self.query_timeout: float = data["query_timeout"]
        self.suites: list[str] = data["suites"]
        self.plugins: dict[str, list[str]] = data["plugins"]
        self.off: dict[str, str] = data["off"]
        self.off_suites: dict[str, str] = data["off_suites"]
        self.untested: dict[str, dict[str, Any]] = data["untested"]
        self.device_files: dict[str, list[str]] = data["device_files"]

    @classmethod
    def load(cls, folder: str) -> Index:
        folder = os.path.realpath(folder)
        return cls(folder, read_json(os.path.join(folder, "index.json")))

    @property
    def build(self) -> str:
        return os.path.dirname(self.folder)

    def suite(self, suite_id: str) -> Suite:
        folder = os.path.join(self.folder, suite_id)
        data = self._relocated(read_json(os.path.join(folder, "suite.json")))
        del data["format"]
        return Suite(folder=folder, **data)

    def _relocated(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.roots.as_now(value)
        if isinstance(value, list):
            return [self._relocated(item) for item in value]
        if isinstance(value, dict):
            return {key: self._relocated(item) for key, item in value.items()}
        return value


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
