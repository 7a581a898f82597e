"""Noticing that a test lacked something here, so that its verdict is not that of a full run.

A missing file or program makes a command fail, and that would satisfy `not` and XFAIL.
"""

from __future__ import annotations

import json
import os
import re

from . import files
from .session import Session

# `offconf bundle` puts this among a test's records.
NEEDS = "needs.json"

# What lit, bash, dash, `env` and the loader say. A missing driver is for the canary to report.
_COMPLAINT = re.compile(
    r"(?<![^\s|])[^\s|]+: command not found|: \d+: \S+: not found$"
    r"|env: \S+ No such file or directory"
    r"|error while loading shared libraries: (?!libcuda|libhsa).*"
    r"|(?<!\S)\S+: version `\S+' not found|Inconsistency detected by ld\.so.*",
    re.MULTILINE,
)


def was_packed(session: Session) -> bool:
    """Whether this is a bundle, and the test's configs allowed it when that was made."""
    return os.path.exists(os.path.join(session.store_folder, NEEDS))


def before(session: Session) -> str | None:
    """In a bundle: what the test names and the build node had, if it is not here."""
    text = files.text_of(os.path.join(session.store_folder, NEEDS))
    if not text:
        return None
    needs = json.loads(text)
    if needs["refusal"]:
        return str(needs["refusal"])
    if needs["doubt"]:
        session.note("doubts", needs["doubt"])
    for path in map(session.roots.as_now, needs["paths"]):
        if not os.path.exists(path):
            return f"it needs {path}, which is neither in the bundle nor on this node"
    return None


def after(session: Session, output: str) -> str | None:
    """What the test's commands say that they could not find."""
    # The pattern is slow on long output, and these words are rare.
    is_suspect = any(words in output for words in ("not found", "No such", "loading", "ld.so"))
    for found in _COMPLAINT.finditer(output) if is_suspect else []:
        # lit says this too of a program that did not compile.
        if session.scratch not in found[0] or "shared libraries" in found[0]:
            return f"this node lacks something: {found[0].lstrip(': ')}"
    if not session.roots.have_moved:
        return None
    places = session.roots.places
    trees = "|".join(map(re.escape, {*places, *places.values()}))
    for line in output.splitlines():
        if "No such file" in line or "an't open" in line or "annot open" in line:
            for path in re.findall(rf"(?:{trees})/[^\s:'\"`’]+", line):
                # One that the test names itself has been looked for already.
                is_named = any(path in command for command in _commands(output))
                if not (is_named or os.path.exists(path) or session.workplace in path):
                    return f"it could not open {path}, and the tests have moved"
    return None


def _commands(output: str) -> list[str]:
    return re.findall(r"^(?:# executed command:|\+) (.*)", output, re.MULTILINE)
