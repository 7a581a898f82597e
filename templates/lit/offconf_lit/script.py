"""One test's run lines: fitting them to the target, and writing them out for a rerun by hand."""

from __future__ import annotations

import codecs
import contextlib
import copy
import os
import re
import shlex
from typing import Any

import lit.formats
import lit.TestRunner

from . import environment, files, substitutions
from .layout import Suite
from .substitutions import Substitutions, words

# Looks ahead for balanced quotes, which means that the match itself stands outside any.
OUTSIDE_QUOTES = r"""(?=(?:[^'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")*$)"""
SPLITS_A_WORD = re.compile(r"[\s;|&<>]")
IS_ODD = re.compile(r"[\s;|&<>%]")
# How lit holds `%%` while it substitutes.
PERCENT = "#_MARKER_#"
# A test that hides the GPUs wants to see what a program does without them.
HIDES_GPUS = r"""(?:(?:CUDA|ROCR|HIP)_VISIBLE_DEVICES|ZE_AFFINITY_MASK)=(?:""|''|-1)?(?:\s|$)"""
POLICY = "OMP_TARGET_OFFLOAD"
LINE_MARK = re.compile(r"^%dbg\([^)]*\)\s*")


def run_lines(test: Any, form: Any, table: Substitutions) -> list[str]:
    """The run lines in the format `form`, a `ShTest`. It is empty if lit will not run them."""
    trial = copy.copy(test)
    trial.xfails, trial.requires, trial.unsupported = [], [], []
    features = {feature: True for feature in test.config.available_features}
    try:
        preamble = list(getattr(form, "preamble_commands", []))
        parsed = lit.TestRunner.parseIntegratedTestScript(trial, require_script=not preamble)
        if not isinstance(parsed, list):
            return []
        limit = test.config.recursiveExpansionLimit
        lines = lit.TestRunner.applySubstitutions(preamble + parsed, list(table), features, limit)
    except ValueError:
        return []
    return [LINE_MARK.sub("", line) for line in lines]


def written_lines(test: Any, form: Any) -> list[str]:
    """The run lines as the test has them, less the branches of `%if` that do not apply."""
    redefinable = [(name, name) for name, _ in full_table(test, form) if name.startswith("%{")]
    return run_lines(test, form, redefinable)


def full_table(test: Any, form: Any = None) -> Substitutions:
    """The substitutions of the format and of the test's config, followed by lit's own."""
    rest = lit.TestRunner.getDefaultSubstitutions(test, *lit.TestRunner.getTempPaths(test))
    return [*getattr(form, "extra_substitutions", []), *rest]


def compile_patterns(test: Any) -> None:
    """lit keeps the patterns that it has compiled, and a test's own process would lose them."""
    with contextlib.suppress(Exception):
        lit.TestRunner.applySubstitutions([""], full_table(test))


def unreadable(path: str) -> str | None:
    """Why lit would misread a test's file, if it would."""
    with open(path, "rb") as file:
        content = file.read()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return f"{path} is in UTF-16, which lit cannot read; save it as UTF-8"
    for line in re.findall(rb"RUN:[^\n]*", content):
        if b"\r" in line.rstrip(b"\r"):
            return f"{path} has CR line ends, which lit cannot read; save it with LF or CRLF"
        if line.decode(errors="ignore").encode() != line:
            return f"{path} has a run line that is not UTF-8; save it as UTF-8"
    return None


def fit(suite: Suite, test: Any, lines: list[str], paths: list[str]) -> None:
    """Gives the test a config of its own, with the substitutions that depend on the test."""
    config = test.config = copy.copy(test.config)
    chosen = {n: config.environment[n] for n in environment.SELECTORS if n in config.environment}
    chosen.update(suite.selection)
    config.environment = {**config.environment, **chosen}
    chosen.update(environment.for_programs(suite, config.environment))
    text = "\n".join(lines)
    if POLICY in chosen and f"{POLICY}=" not in text and re.search(HIDES_GPUS, text):
        del chosen[POLICY]
        _allow_fallback(config, text)
    # The test's own `env NAME=value` stands before ours, and would lose.
    shown = [
        f"{name}={value}"
        for name, value in chosen.items()
        if not re.search(rf"\b{name}=|(-u|unset) *{name}\b", text)
    ]
    folder, base = lit.TestRunner.getTempPaths(test)
    source = test.getSourcePath()
    # Fortran tests that run side by side often define a module of one name.
    modules = f"{base}.modules"
    if substitutions.is_fortran(source) or "fortran" in text or "%flang" in text:
        files.remove(modules)
        os.makedirs(modules)
    config.substitutions = [
        *config.substitutions,
        (substitutions.LAUNCH, words([*(["env", *shown] if shown else []), *suite.launcher])),
        (substitutions.COMPILER, substitutions.compile_command(suite, source)),
        (substitutions.MODULES, words([modules])),
    ]
    known = {*paths, source, os.path.dirname(source), base, folder}
    odd = sorted(filter(IS_ODD.search, known), key=len, reverse=True)
    if odd:
        config.substitutions = _carrying(test, odd)


def _allow_fallback(config: Any, text: str) -> None:
    """Only the commands that hide the GPUs may run on the host."""
    if re.search(f"export +{HIDES_GPUS}", text):
        config.environment[POLICY] = "default"
    else:
        before = rf"(?<!=default )\b(?={HIDES_GPUS})"
        config.substitutions = [(before, f"{POLICY}=default "), *config.substitutions]


def with_run_lines(form: Any, test: Any, lines: list[str]) -> Any:
    """The format for a test, which gets `lines` if its file has no run line."""
    if not (lines and isinstance(form, lit.formats.ShTest)) or form.preamble_commands:
        return form
    with open(test.getSourcePath(), "rb") as file:
        if b"RUN:" in file.read():
            return form
    form = copy.copy(form)
    form.preamble_commands = lines
    return form


def _carrying(test: Any, paths: list[str]) -> Substitutions:
    """lit pastes `%s` and `%t` as they are, and so do suites' own configs with our paths.

    A space would then split a path, and a `%t` in it would be replaced in turn.
    """
    raw = re.compile("|".join(map(re.escape, paths)))
    own = len(test.config.substitutions)
    table = full_table(test)
    for number, (name, value) in enumerate(table):
        if number >= own and "%" in name.replace("%%", ""):
            table[number] = (name, str(value).replace("%", "%%"))
        elif isinstance(value, str):
            table[number] = (name, raw.sub(lambda path: path[0].replace("%", "%%"), value))
    for path in filter(SPLITS_A_WORD.search, paths):
        table.append((re.escape(path).replace("%", PERCENT) + OUTSIDE_QUOTES, words([path])))
    return table


def rerun_command(suite: Suite, test: Any, form: Any, shared: dict[str, str]) -> str | None:
    """Writes the test's commands as a script, and gives the command that runs it."""
    _, base = lit.TestRunner.getTempPaths(test)
    lines = run_lines(test, form, full_table(test, form))
    if not lines:
        return None
    own = {
        name: value
        for name, value in test.config.environment.items()
        # lit removes its temporary folder when it ends.
        if shared.get(name) != value and name not in ("TMP", "TMPDIR", "TEMP", "TEMPDIR")
    }
    text = f". {shlex.quote(suite.output('env.sh'))} || exit\n{environment.exports(suite, own)}"
    text += f"cd {shlex.quote(os.path.dirname(test.getExecPath()))} || exit\nset -o pipefail -x\n"
    text += "".join(f"{{ {line}\n}} || exit\n" for line in lines if line)
    environment.store(f"{base}.rerun.sh", text)
    return f"bash {shlex.quote(base + '.rerun.sh')}"
