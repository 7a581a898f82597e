"""What a test's run lines prove about its target, whoever wrote the substitutions.

A config that serves many targets turns the commands for the others into ones that do nothing. A
test that is left with only those would pass, and so would one that builds for another device.
"""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass
from typing import Any, List

import lit.TestRunner

from . import script, substitutions
from .layout import Suite

# A command's words, with no quotes and no redirections.
Command = List[str]

NO_WORK = r"\s*(?:env +)?(?:(?:/usr)?/bin/)?(?:echo|printf|true|:|#|exit 0)(?:\s[^|&;]*)?"
DOES_NOTHING = re.compile(f"{NO_WORK}(?:(?:;|&&){NO_WORK})*")
WRITES_SCRATCH = re.compile(r">\s*%[tT]")
# Stands for a substitution that does nothing, with its place in the table.
IDLE = "offconf-idle-"
TOKEN = re.compile(
    r"""(?P<redirect>[\d&]?[<>]+&?\s*[^\s|&;]*)|(?P<operator>&&|\|\||[|&;])"""
    r"""|(?:[^\s|&;<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"""
)
COMPILER = re.compile(r"(.*-)?(clang|flang|gcc|g\+\+|gfortran|cc|c\+\+|nvcc|hipcc|icp?x)[-+\d.]*")
SOURCE = re.compile(r".*\.(c|cc|cpp|cxx|cu|hip|f90)", re.I)
SHELL_WORDS = ("if", "then", "else", "elif", "do", "while", "until", "for", "time", "exec", "eval")
# How the flags of a compile may name each vendor's GPUs.
GPU_NAMES = {"nvidia": ("nvptx", "sm_", "native"), "amd": ("amdg", "gfx", "native")}


@dataclass
class Evidence:
    # The suite's config has turned off a command of this very target.
    disabled: str | None = None
    # Why a pass would say nothing about this target.
    elsewhere: str | None = None
    # Whether some command is worth running even so, since it may fail.
    has_work: bool = True
    # A compiler that the test calls and this node lacks.
    missing: str | None = None


def does_nothing(name: Any, value: Any) -> bool:
    """Whether a substitution is a stand-in. `%echo` may well be `echo`."""
    found = DOES_NOTHING.fullmatch(str(value)) and not WRITES_SCRATCH.search(str(value))
    return bool(found) and str(name).strip("%{}\\") != os.path.basename(str(value).strip())


def examine(suite: Suite, test: Any, form: Any, written: list[str], needs_flags: bool) -> Evidence:
    """With `needs_flags`, no canary has shown that the suite's own commands offload."""
    live, idle = _commands(suite, test, form, written)
    programs = [_program(suite, command) for command in live]
    scratch = lit.TestRunner.getTempPaths(test)[1]
    # Unlike the test's own program and the check of its output, these can do work on their own.
    tools = [
        command
        for command, program in zip(live, programs)
        if not (program.startswith(scratch) or program.endswith("FileCheck"))
    ]
    runs_its_program = tools and any(program.startswith(scratch) for program in programs)
    text = "\n".join(written)
    here, other = substitutions.for_this_target(suite), substitutions.for_another_target(suite)
    unplaced = [name for name in idle if not (name == other or re.search(other, name))]
    is_for_here = runs_its_program or (not unplaced and re.search(here, text))

    evidence = Evidence(missing=_missing_compiler(suite, test, live))
    evidence.disabled = next((name for name in unplaced if re.match(here, name)), None)
    # However the config has turned a compile off, no tool gets the test's file then.
    build = re.search(rf"(?=%libomptarget-compile)(?:{here})", text)
    if build and not any(test.path_in_suite[-1] in word for one in tools for word in one):
        # An unknown name stays as it is, and fails by itself.
        evidence.disabled = None if build[0] in programs else build[0]
    if not live or ((idle or re.search(other, text)) and not is_for_here):
        evidence.elsewhere = f"it has no command for {suite.target}"
    elif suite.model == "openmp":
        evidence.elsewhere = _built_elsewhere(suite, live, needs_flags)
    evidence.has_work = bool(tools) or not evidence.elsewhere
    return evidence


def _commands(
    suite: Suite, test: Any, form: Any, written: list[str]
) -> tuple[list[Command], list[str]]:
    """The commands that do something, and the substitutions that stand for the others."""
    table = script.full_table(test, form)
    marked = [
        (name, f"{IDLE}{number} " if does_nothing(name, value) else value)
        for number, (name, value) in enumerate(table)
    ]
    lines = script.run_lines(test, form, marked)
    # A substitution that is empty can leave a line with no command.
    idle = [text.strip() for text, line in zip(written, lines) if text.strip() and not line.strip()]
    # A line with no word, such as a lone quote, is lit's to refuse.
    live: list[Command] = [[line] for line in lines if line.strip() and not _pipelines(line)]
    for pipeline in (one for line in lines for one in _pipelines(line)):
        mark = re.match(rf"{IDLE}(\d+)", _program(suite, pipeline[0]))
        name, value = table[int(mark[1])] if mark else ("", "")
        # What `echo` gives to another command is the test's input.
        is_input = value != substitutions.IGNORED and not all(map(_is_idle, pipeline))
        if name and not is_input:
            idle.append(name.replace(substitutions.END, ""))
        else:
            live += pipeline
    return live, idle


def _pipelines(line: str) -> list[list[Command]]:
    pipelines: list[list[Command]] = [[[]]]
    for token in TOKEN.finditer(line):
        if token["operator"] == "|":
            pipelines[-1].append([])
        elif token["operator"]:
            pipelines.append([[]])
        elif not token["redirect"]:
            pipelines[-1][-1].append(re.sub("['\"]", "", token[0]))
    return [list(filter(None, pipeline)) for pipeline in pipelines if any(pipeline)]


def _is_idle(command: Command) -> bool:
    return any(word.startswith(IDLE) for word in command)


def _program(suite: Suite, command: Command) -> str:
    """The word after any `env NAME=value`, `not` and emulator."""
    for before, word in zip(["", *command], command):
        is_prefix = os.path.basename(word) in ("env", "not", "!") or word in suite.launcher
        if not (is_prefix or re.match(r"-|\w+=", word) or before == "-u"):
            return word
    return ""


def _is_compile(suite: Suite, command: Command) -> bool:
    program = _program(suite, command)
    has_source = any(map(SOURCE.fullmatch, command[1:]))
    is_known = program in suite.cc + suite.cxx or COMPILER.fullmatch(os.path.basename(program))
    return (has_source or "-o" in command) if is_known else has_source and "-o" in command


def _missing_compiler(suite: Suite, test: Any, live: list[Command]) -> str | None:
    if any(word.startswith("PATH=") for command in live for word in command):
        return None
    made_here = lit.TestRunner.getTempPaths(test)[0]
    for program in (_program(suite, one) for one in live if _is_compile(suite, one)):
        # The shell or the test itself may provide the others.
        is_fixed = re.fullmatch(r"/[^$`]+|[%\w][-+.\w]*", program) and program not in SHELL_WORDS
        is_found = shutil.which(program, path=test.config.environment.get("PATH"))
        if is_fixed and not (is_found or program.startswith(made_here)):
            return program
    return None


def _built_elsewhere(suite: Suite, live: list[Command], needs_flags: bool) -> str | None:
    """Why none of an OpenMP test's compiles is for the suite's target, if none is."""
    compiles = [command for command in live if _is_compile(suite, command)]
    ours = GPU_NAMES.get(suite.vendor or "", (suite.triple.partition("-")[0],))
    offloading = [command for command in compiles if _offload_targets(command)]
    fitting = [c for c in offloading if any(t.startswith(ours) for t in _offload_targets(c))]
    if offloading and not fitting:
        return f"it is built for {_offload_targets(offloading[0])[0]}, and not for {suite.target}"
    if compiles and not fitting and suite.platform and needs_flags:
        return f"the suite's config builds it with no flags for {suite.target}"
    has_variant = any(flag in command for command in fitting for flag in suite.variant_flags)
    if fitting and suite.variant_flags and suite.is_foreign and not has_variant:
        return f"the suite's config builds it without {' '.join(suite.variant_flags)}"
    return None


def _offload_targets(command: Command) -> list[str]:
    """Triples where the command names any, and else architectures."""
    if any(re.fullmatch(r"-[fq]i?openmp(=.*)?", word) for word in command):
        for flag in ("-fopenmp-targets=", "--offload-arch="):
            values = [word[len(flag) :] for word in command if word.startswith(flag)]
            if values:
                return ",".join(values).split(",")
    return []
