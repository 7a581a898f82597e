"""Loading a suite's own lit config, unchanged."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import os
import re
import sys
from typing import Any, Iterator

import lit.formats

from . import files, site, substitutions
from .evidence import does_nothing
from .layout import Suite
from .substitutions import END, LAUNCH, Substitutions

# What configs put in place of a command for another target.
IDLE = re.compile(r"(echo|true) +ignored[-\w]*")
# Configs point this into a build tree's layout, which an installed runtime does not have.
BITCODE_PATH = re.compile(r"--libomptarget-\w+-bc-path=(/[^\s'\"%]+/DeviceRTL)(?=\s|$)")


def attributes(suite: Suite, archs: list[str], stub_folders: set[str]) -> dict[str, Any]:
    """Everything that libomptarget's configs of any release read, then the user's own."""
    first = archs[0] if archs else ""
    filecheck = suite.tools.get("FileCheck", "FileCheck")
    values: dict[str, Any] = {
        "test_c_compiler": _command(suite.cc),
        "test_cxx_compiler": _command(suite.cxx),
        "test_openmp_flags": substitutions.words(suite.openmp_flags),
        "test_extra_flags": substitutions.words([*suite.flags, *suite.link_flags]),
        "libomptarget_obj_root": suite.folder,
        "operating_system": "Linux",
        "llvm_tools_dir": os.path.dirname(os.path.realpath(filecheck)),
        "python_executable": sys.executable,
        "libomptarget_system_targets": [suite.triple],
        "libomptarget_current_target": suite.target,
        "libomptarget_filecheck": filecheck,
        "libomptarget_not": suite.tools["not"],
        "cuda_test_arch": re.sub(r"\D", "", first) if suite.vendor == "nvidia" else "",
        "amdgpu_test_arch": ";".join(archs) if suite.vendor == "amd" else "",
        "libomptarget_debug": False,
        "has_libomptarget_ompt": False,
        "libomptarget_has_libc": False,
        "libomptarget_test_pgo": False,
        "has_libacctarget": False,
        "offload_device_info": "llvm-offload-device-info",
        "offload_tblgen": "offload-tblgen",
        "omp_kernel_replay": "llvm-omp-kernel-replay",
    }
    switches = [name for name, value in values.items() if value is False]
    values.update(suite.attributes)
    # Configs define substitutions in this order, and one name may be the start of another.
    others = {*substitutions.TRIPLES, *values["libomptarget_all_targets"]} - {suite.target}
    longest_first = sorted(others, key=lambda name: (-len(name), name))
    values["libomptarget_all_targets"] = [*longest_first, suite.target]
    if os.path.realpath(str(values.get("cuda_libdir"))) in stub_folders:
        values["cuda_libdir"] = ""
    for attribute, names in site.VARIABLES.items():
        for name in values.keys() & names.split():
            values[attribute] = values[name]
    site.follow_references(suite, values)
    for name in switches:
        values[name] = str(values[name]).lower() not in ("", "0", "false", "off", "no")
    return values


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


def canary_commands(suite: Suite, table: Substitutions) -> str | None:
    """How this suite's own tests build and run a program, if it is in libomptarget's way."""
    names = _live(table)
    for target in ("generic", suite.triple, suite.target):
        if {f"%libomptarget-compile-{target}", f"%libomptarget-run-{target}"} <= names:
            return f"%libomptarget-compile-{target} && %libomptarget-run-{target}"
    return None


def _live(table: Substitutions) -> set[str]:
    """The names that stand for a real command."""
    return {name for name, value in table if not does_nothing(name, value)}


def _command(words: list[str]) -> str:
    """A lone program stays a plain path, since configs also run it and take its folder."""
    return words[0] if len(words) == 1 else substitutions.words(words)


def _mended(suite: Suite, table: Substitutions) -> Substitutions:
    """Teaches a config our variants, our launcher and the selection in the run line."""
    live = _live(table)
    # A config cuts only the suffixes that it knows from the target's name.
    uncut = re.compile(rf"(-fopenmp-targets={re.escape(suite.triple)})-[-\w]+")
    mended = []
    for name, value in table:
        if isinstance(name, str) and isinstance(value, str):
            value = uncut.sub(r"\1", value)
            value = BITCODE_PATH.sub(lambda flag: flag[0] if os.path.exists(flag[1]) else "", value)
            if name.startswith("%libomptarget-run-"):
                value = re.sub(r"(^| )(%t\S*)$", rf"\1{LAUNCH} \2", value)
            if IDLE.fullmatch(value):
                name, value = _revived(suite, name, live)
        mended.append((name, value))
    return mended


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
