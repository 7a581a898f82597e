"""What offconf asks of one run of lit. The fields are described in `runner/lit/request.rs`."""

from __future__ import annotations

import enum
import json
import os
import re
from dataclasses import dataclass
from typing import Any

from . import files
from .layout import Index, Problem


class Mode(str, enum.Enum):
    FULL = "full"
    RECORD = "record"
    REPLAY = "replay"
    LIST = "list"


@dataclass
class Request:
    """The defaults are those of plain lit."""

    mode: Mode
    folder: str | None = None
    offconf: str | None = None
    # None where the user names suites' folders.
    named: list[str] | None = None
    whole: bool = False
    only: list[str] | None = None
    timeout: float | None = None
    gpu_jobs: float | None = None
    listing: str | None = None

    @property
    def lit_is_alone(self) -> bool:
        """Whether no offconf has checked the build, and none will judge the outcome."""
        return self.offconf is None


def load(index: Index, lit_config: Any) -> Request:
    path = lit_config.params.get("offconf_request")
    if not path:
        return Request(Mode.REPLAY if index.bundled else Mode.FULL)
    fields = json.loads(files.read(path))
    return Request(**{**fields, "mode": Mode(fields["mode"])})


def number(lit_config: Any, name: str, asked: float | None, configured: float) -> float:
    """A limit from the request, a lit parameter, a variable or else the configuration."""
    variable = f"OFFCONF_{name.upper()}"
    text = lit_config.params.get(name) or os.environ.get(variable)
    if asked is not None:
        return asked
    if text and not re.fullmatch(r"\d{1,9}(\.\d*)?", text.strip()):
        raise Problem(f"`{text}` is not a number, for --param {name} or {variable}")
    return float(text) if text else configured
