"""One test's run lines: fitting them to the target, and writing them out for a rerun by hand."""

from __future__ import annotations

import copy
import os
import re
import shlex
from typing import Any

import lit.TestRunner

from . import environment, files, substitutions
from .layout import Suite
from .substitutions import Substitutions, words

# Looks ahead for balanced quotes, which means that the match itself stands outside any.
OUTSIDE_QUOTES = r"""(?=(?:[^'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*$)"""
SPLITS_A_WORD = re.compile(r"[\s;|&<>]")
LINE_MARK = re.compile(r"^%dbg\([^)]*\)\s*")


def run_lines(test: Any, table: Substitutions) -> list[str]:
    """The run lines under these substitutions. It is empty if lit will not run them."""
    trial = copy.copy(test)
    trial.xfails, trial.requires, trial.unsupported = [], [], []
    features = {feature: True for feature in test.config.available_features}
    try:
        parsed = lit.TestRunner.parseIntegratedTestScript(trial)
        if not isinstance(parsed, list):
            return []
        limit = test.config.recursiveExpansionLimit
        lines = lit.TestRunner.applySubstitutions(parsed, list(table), features, limit)
    except ValueError:
        return []
    return [LINE_MARK.sub("", line) for line in lines]


def written_lines(test: Any) -> list[str]:
    """The run lines as the test has them, less the branches of `%if` that do not apply."""
    redefinable = [(name, name) for name, _ in test.config.substitutions if name.startswith("%{")]
    return run_lines(test, redefinable)


def is_idle(suite: Suite, lines: list[str], table: Substitutions) -> bool:
    """Whether all of a test's commands are meant for other targets."""
    text = "\n".join(lines).strip()
    if not lines or re.search(substitutions.for_this_target(suite), text):
        return False
    elsewhere = (name for name, value in table if value == substitutions.IGNORED)
    return not text or any(re.search(name, text) for name in elsewhere)


def fit(suite: Suite, test: Any, lines: list[str], paths: list[str]) -> None:
    """Gives the test a config of its own, with the substitutions that depend on the test."""
    config = test.config = copy.copy(test.config)
    chosen = {n: config.environment[n] for n in environment.SELECTORS if n in config.environment}
    chosen.update(suite.selection)
    config.environment = {**config.environment, **chosen}
    chosen.update(environment.for_programs(suite, config.environment))
    # The test's own `env NAME=value` stands before ours, and would lose.
    text = "\n".join(lines)
    shown = [
        f"{name}={value}"
        for name, value in chosen.items()
        if not re.search(rf"\b{name}=|(-u|unset) *{name}\b", text)
    ]
    is_c = test.getSourcePath().endswith(".c") and suite.model != "sycl"
    config.substitutions = [
        *config.substitutions,
        (substitutions.LAUNCH, words([*(["env", *shown] if shown else []), *suite.launcher])),
        (substitutions.COMPILER, words(suite.cc if is_c else suite.cxx)),
    ]
    folder, base = lit.TestRunner.getTempPaths(test)
    source = test.getSourcePath()
    known = {*paths, source, os.path.dirname(source), base, folder}
    odd = sorted(filter(SPLITS_A_WORD.search, known), key=len, reverse=True)
    if odd:
        # lit pastes `%s` and `%t` unquoted, and so do suites' own configs with our paths.
        config.substitutions = lit.TestRunner.getDefaultSubstitutions(test, folder, base)
        config.substitutions += [(re.escape(path) + OUTSIDE_QUOTES, words([path])) for path in odd]


def rerun_command(suite: Suite, test: Any, suite_variables: dict[str, str]) -> str | None:
    """Writes the test's commands as a script, and gives the command that runs it."""
    folder, base = lit.TestRunner.getTempPaths(test)
    lines = run_lines(test, lit.TestRunner.getDefaultSubstitutions(test, folder, base))
    if not lines:
        return None
    own = {
        name: value
        for name, value in test.config.environment.items()
        # lit removes its temporary folder when it ends.
        if suite_variables.get(name) != value and name not in ("TMP", "TMPDIR", "TEMP", "TEMPDIR")
    }
    text = f". {shlex.quote(suite.output('env.sh'))} || exit\n{environment.exports(suite, own)}"
    text += f"cd {shlex.quote(os.path.dirname(test.getExecPath()))} || exit\nset -o pipefail -x\n"
    text += "".join(f"{{ {line}\n}} || exit\n" for line in lines if line)
    files.write(f"{base}.rerun.sh", text)
    return f"bash {shlex.quote(base + '.rerun.sh')}"
