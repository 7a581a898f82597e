"""Loading a suite's own lit config, unchanged."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import os
import re
from typing import Any, Iterator

import lit.formats

from . import attributes, files, site, substitutions
from .evidence import does_nothing
from .layout import Suite
from .substitutions import END, LAUNCH, Substitutions

# What configs put in place of a command for another target.
IDLE = re.compile(r"(echo|true) +ignored[-\w]*")
BITCODE_PATH = re.compile(r"--libomptarget-\w+-bc-path=(/[^\s'\"%]+)(?=\s|$)")
# How the name of a tool that offconf provides may end in a site config.
TOOL = re.compile(r".*/(FileCheck|not)(-\d+)?")


def load(suite: Suite, config: Any, lit_config: Any, values: dict[str, Any]) -> None:
    if suite.variant == "JIT-LTO":
        # Some releases read this without a default.
        config.environment.setdefault("LIBOMPTARGET_NEXTGEN_PLUGINS", "1")
    path = suite.own_config
    if suite.site_template:
        path = suite.output("site.py")
        files.write(path, site.render(suite, suite.site_template, values))
    elif path and "llvm_config" in files.read(path):
        # LLVM's site configs all do this.
        importlib.import_module("lit.llvm").initialize(lit_config, config)
    lit_config.load_config(config, path)
    # A config sets its own, and would drop the user's.
    config.excludes = {*config.excludes, *values.get("excludes", [])}
    config.substitutions = _mended(suite, config.substitutions)


def load_configured(suite: Suite, config: Any, lit_config: Any) -> None:
    """Loads the site config that a CMake project wrote."""
    lit_config.params = {**suite.parameters, **lit_config.params}
    config.offconf_adjusts = suite
    lit_config.load_config(config, suite.site_config)
    config.offconf_adjusts = None
    config.substitutions = _mended(suite, config.substitutions)


def adjust(suite: Suite, config: Any) -> None:
    """Changes what a project's site config has set, before its main config reads that."""
    for name, value in vars(config).items():
        tool = TOOL.fullmatch(value) if isinstance(value, str) else None
        # A run node may have it nowhere else.
        if tool and not os.path.exists(value):
            setattr(config, name, suite.tool(tool[1]))
    if hasattr(config, "libomptarget_system_targets"):
        config.libomptarget_system_targets = [suite.triple]
    if suite.flags and hasattr(config, "test_extra_flags"):
        config.test_extra_flags += " " + substitutions.words(suite.flags)
    vars(config).update(suite.attributes)


def canary_commands(suite: Suite, table: Substitutions) -> str | None:
    """How this suite's own tests build and run a program, if it does so as LLVM's do."""
    names = _live(table)
    targets = ("generic", suite.triple, suite.target)
    forms = (
        ["%libomp-{}"] if suite.model == "host" else [f"%libomptarget-{{}}-{t}" for t in targets]
    )
    for form in forms:
        commands = [form.format("compile"), form.format("run")]
        if names.issuperset(commands):
            return " && ".join(commands)
    return None


def _live(table: Substitutions) -> set[str]:
    """The names that stand for a real command."""
    return {name for name, value in table if not does_nothing(name, value)}


def _mended(suite: Suite, table: Substitutions) -> Substitutions:
    """Teaches a config our variants, our launcher and the selection in the run line."""
    live = _live(table)
    # A config cuts only the suffixes that it knows from the target's name.
    uncut = re.compile(rf"(-fopenmp-targets={re.escape(suite.triple)})-[-\w]+")
    # Otherwise `%clang` takes the start of this, which only works if the compiler has that name.
    mended = [(r"%clang\+\+", value) for name, value in table if name in ("%clangxx", "%clangXX")]
    flags = next((value for name, value in table if name == "%flags"), "%flags")
    for name, value in table:
        if isinstance(name, str) and isinstance(value, str):
            value = uncut.sub(r"\1", value)
            value = BITCODE_PATH.sub(lambda flag: _bitcode_flag(suite, flag), value)
            if re.match(r"%flang\b", value) or suite.fortran and value.startswith(suite.fortran):
                value = _for_flang(suite, value, flags)
            if name.startswith("%libomptarget-run-") or name == "%libomp-run":
                value = re.sub(r"(^| )(%t\S*)$", rf"\1{LAUNCH} \2", value)
            if IDLE.fullmatch(value):
                name, value = _revived(suite, name, live)
        mended.append((name, value))
    return mended


def _bitcode_flag(suite: Suite, flag: re.Match[str]) -> str:
    """A config points this into the layout of LLVM's build tree, and the last such flag wins."""
    if suite.site_config or flag[1] == suite.bitcode_dir:
        return flag[0]
    return flag[0] if not suite.bitcode_dir and os.path.exists(flag[1]) else ""


def _for_flang(suite: Suite, command: str, flags: str) -> str:
    """Configs give `test_extra_flags` to both compilers, and flang refuses some of clang's."""
    if suite.fortran_flags is None or suite.fortran_flags == suite.flags:
        return command
    old, new = (attributes.extra_flags(suite, one) for one in (suite.flags, suite.fortran_flags))
    return re.sub("%flags" + END, lambda _: flags, command).replace(old, new)


def _revived(suite: Suite, name: str, live: set[str]) -> tuple[str, str]:
    """A triple, in either spelling, also serves its variants."""
    for triple in filter(name.endswith, substitutions.spellings(suite)):
        stem = name[: -len(triple)]
        for ours in (stem + suite.target, stem + suite.triple):
            if ours in live:
                return name + END, ours
    # In a pipeline `echo` can die of SIGPIPE, and fail the test.
    return name, substitutions.IGNORED


@contextlib.contextmanager
def external_shell_allowed() -> Iterator[None]:
    """lit 23 refuses `ShTest(True)` unless it is told twice, and configs make their own."""
    original = lit.formats.ShTest.__init__

    def insisting(self: Any, *args: Any, **named: Any) -> None:
        original(self, *args, **{**named, "force_execute_external": True})

    if "force_execute_external" in inspect.signature(original).parameters:
        lit.formats.ShTest.__init__ = insisting
    try:
        yield
    finally:
        lit.formats.ShTest.__init__ = original
