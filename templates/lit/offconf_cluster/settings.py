"""Settings that may differ from target to target, given as `[NAME=]VALUE`."""

from __future__ import annotations

import argparse
import os
import re
import shlex

from offconf_lit.layout import Index, Suite, UsageProblem, read_json

NAMES = ("partition", "gres", "constraint", "time", "shards", "sbatch", "launcher")
_NAMED = re.compile(r"(\w[\w.+-]*)=(.*)", re.DOTALL)


def singled_out(options: argparse.Namespace) -> list[str]:
    """The plugins and targets that have settings of their own."""
    given = (_NAMED.fullmatch(text) for name in NAMES for text in getattr(options, name))
    return [named[1] for named in given if named]


def for_suite(flag: str, given: list[str], index: Index, suite: Suite) -> list[str]:
    """The values that apply: those for all, for the suite's plugin, then for its target."""
    known = {*index.plugins, *index.off, *(suite_id.partition("/")[2] for suite_id in index.suites)}
    by_name: dict[str | None, list[str]] = {}
    for text in given:
        named = _NAMED.fullmatch(text)
        if named and named[1] not in known:
            names = ", ".join(sorted(known))
            message = f"{flag} {text}: there is no plugin or test target `{named[1]}`"
            raise UsageProblem(f"{message}\nhelp: choose from: {names}")
        by_name.setdefault(named[1] if named else "", []).append(named[2] if named else text)
    return [value for name in ("", suite.plugin, suite.target) for value in by_name.get(name, [])]


def words(flag: str, text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageProblem(f"{flag} {text}: {str(error).lower()}") from None


def configured(index: Index) -> dict[str, str]:
    """The options of the build directory. A bundle has none."""
    path = os.path.join(index.build, "plan.json")
    options = read_json(path)["options"] if os.path.exists(path) else {}
    return {name: setting["value"] for name, setting in options.items()}
