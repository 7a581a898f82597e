"""The `%` names that run lines may use."""

from __future__ import annotations

import functools
import os
import re
import shlex
from typing import Iterable, List, Tuple

import lit.TestRunner

from .layout import Suite

Substitutions = List[Tuple[str, str]]

# These are filled in for each test, after all others. The second has the flags too.
LAUNCH = "%offconf-launch"
COMPILER = "%offconf-compiler"
MODULES = "%offconf-modules"

END = r"(?![-\w])"
IGNORED = "true ignored-command"
HOST_TRIPLES = [
    "x86_64-pc-linux-gnu",
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "powerpc64-ibm-linux-gnu",
    "powerpc64le-ibm-linux-gnu",
    "s390x-ibm-linux-gnu",
    "riscv64-unknown-linux-gnu",
    "loongarch64-unknown-linux-gnu",
]
AMD_TRIPLES = ["amdgcn-amd-amdhsa", "amdgpu-amd-amdhsa"]
TRIPLES = [*HOST_TRIPLES, *AMD_TRIPLES, "nvptx64-nvidia-cuda", "spirv64-intel"]
DEVICE_TYPES = ("CPU", "GPU", "HOST", "ACC")
_FOR_TARGET = r"%(?:libomptarget-[-a-z]+?|clang|clangxx|clangxxx-force-usm|flang|fcheck)-"
_SHORT = "(?:compile|run|compile-and-run|compile-run-and-check)"
# A command that is meant for one target only.
PER_TARGET = r"{}(?:{})[-\w]*|%(?:{})_(?:RUN|CHECK)_PLACEHOLDER".format(
    _FOR_TARGET, "|".join([*TRIPLES, "nec-aurora-unknown"]), "|".join(DEVICE_TYPES)
)


def spellings(suite: Suite) -> list[str]:
    """The suite's triple, and the name that other releases of LLVM have for it."""
    for same in (HOST_TRIPLES[:2], AMD_TRIPLES):
        if suite.triple in same:
            return sorted(same, key=lambda one: one != suite.triple)
    return [suite.triple]


def is_fortran(path: str) -> bool:
    return bool(re.search(r"\.f(or|77|90|95|03|08|18)?$", path, re.I))


def compile_command(suite: Suite, path: str) -> str:
    """The compiler for a test's file, with all flags that go before that."""
    if is_fortran(path):
        return f"{_fortran(suite)} {_flags(suite, suite.fortran_flags or [])} -J {MODULES}"
    is_c = path.endswith(".c") and suite.model != "sycl"
    return f"{words(suite.cc if is_c else suite.cxx)} {_flags(suite, suite.flags)}"


def for_this_target(suite: Suite) -> str:
    """Matches a command that does something on the suite's target."""
    if suite.model in ("sycl", "opencl"):
        return rf"%(?:{_device_type(suite)}|BE)_RUN_PLACEHOLDER|%\{{run"
    return rf"%\w[-\w]+?-{_current(suite)}|-generic-force-usm|%\{{(?:build|run)|%{_SHORT}{END}"


def for_another_target(suite: Suite) -> str:
    """Matches a command that is meant for one target only, and not for the suite's."""
    return rf"(?!{for_this_target(suite)})(?:{PER_TARGET})"


def ours(suite: Suite) -> Substitutions:
    """No value uses another's name, so these also work after those of a suite's own config."""
    flags = _flags(suite, suite.flags)
    link = words(suite.link_flags)
    cc, cxx = words(suite.cc), words(suite.cxx)
    check, negate = (words([suite.tool(name)]) for name in ("FileCheck", "not"))
    build = f"{COMPILER} %s {link}"
    tools = suite.attributes.get("bin_llvm_tools_dir", "")
    short = {
        "compile-run-and-check": f"{build} -o %t && {LAUNCH} %t | {check} %s",
        "compile-and-run": f"{build} -o %t && {LAUNCH} %t",
        # For a canary, since a suite's own config may mean something else by the other names.
        "offconf-compile-and-run": f"{build} -o %t && {LAUNCH} %t",
        "compile": f"{build} -o %t",
        "run": f"{LAUNCH} %t",
        "check": f"{check} %s",
        "cc": cc,
        "cxx": cxx,
        r"clang\+\+": cxx,
        "clang": cc,
        "clangxx": cxx,
        "not": negate,
        "openmp_flags": words(suite.openmp_flags),
        "flags": words([*suite.flags, *suite.link_flags]),
        "link_flags": link,
        "plugin": words([suite.plugin or ""]),
        "target": suite.target,
        "target_triple": suite.triple,
        "sycl_triple": suite.triple,
        "opencl_lib": link,
        "cuda_flags": "",
        "flags_clang": "",
        "flags_flang": "",
        "flang": _fortran(suite),
        "fortran_flags": words([*(suite.fortran_flags or []), *suite.link_flags]),
        "offload-device-info": words([suite.tool("llvm-offload-device-info")]),
        "omp-kernel-replay": words([suite.tool("llvm-omp-kernel-replay")]),
        "offload-tblgen": words([suite.tool("offload-tblgen")]),
        "profdata": words([os.path.join(tools, "llvm-profdata")]),
    }
    found = _libomptarget(suite, cc, cxx, flags, link, check, negate) + _placeholders(suite, check)
    found += [(for_another_target(suite), IGNORED), (r"%\{build\}", build), (r"%\{run\}", LAUNCH)]
    return found + [(f"%{name}{END}", value) for name, value in short.items()]


def users(suite: Suite) -> Substitutions:
    """The manifest's own. They come first, so they may use every other name."""
    longest_first = sorted(suite.substitutions, key=len, reverse=True)
    return [(re.escape(name), verbatim(suite.substitutions[name])) for name in longest_first]


def words(arguments: Iterable[str]) -> str:
    """Arguments as the value of a substitution."""
    return verbatim(join(arguments).replace("%", "%%"))


def join(arguments: Iterable[str]) -> str:
    return " ".join(map(shlex.quote, arguments))


def verbatim(text: str) -> str:
    return text.replace("\\", "\\\\") if _backslash_is_escape() else text


@functools.lru_cache(maxsize=None)
def _backslash_is_escape() -> bool:
    """Older releases of lit hand a value to `re.sub` as it is."""
    return bool(lit.TestRunner.applySubstitutions(["x"], [("x", "\\\\")]) == ["\\"])


def _flags(suite: Suite, own: list[str]) -> str:
    return words([*suite.openmp_flags, *suite.target_flags, *own])


def _current(suite: Suite) -> str:
    variant = f"(?:-{re.escape(suite.variant)})?" if suite.variant else ""
    return "(?:generic|(?:{}){}){}".format("|".join(spellings(suite)), variant, END)


def _libomptarget(
    suite: Suite, cc: str, cxx: str, flags: str, link: str, check: str, negate: str
) -> Substitutions:
    if suite.model != "openmp":
        return []
    # libomptarget's Fortran tests count on this version.
    fortran = f"{compile_command(suite, '.f90')} -fopenmp-version=52"
    forced = f"{cxx} -fopenmp-force-usm {flags}"
    compilers = {
        "compile": f"{cc} {flags}",
        "compilexx": f"{cxx} {flags}",
        "compileopt": f"{cc} -O3 {flags}",
        "compileoptxx": f"{cxx} -O3 {flags}",
        "compilexxx-force-usm": forced,
        "compile-fortran": fortran,
    }
    commands = {
        "libomptarget-run": f"{LAUNCH} %t",
        "libomptarget-run-fail": f"{negate} --crash {LAUNCH} %t",
        "clang": f"{cc} {flags} {link}",
        "clangxx": f"{cxx} {flags} {link}",
        "clangxxx-force-usm": f"{forced} {link}",
        "flang": f"{fortran} {link}",
        "fcheck": f"{check} %s",
        "fcheck-plain": check,
    }
    for name, compiler in compilers.items():
        build = f"{compiler} %s {link} -o %t"
        commands[f"libomptarget-{name}"] = build
        commands[f"libomptarget-{name}-and-run"] = f"{build} && {LAUNCH} %t"
        commands[f"libomptarget-{name}-run-and-check"] = f"{build} && {LAUNCH} %t | {check} %s"
    found = [(f"%{name}-{_current(suite)}", value) for name, value in commands.items()]
    return [*found, ("%libomptarget-compilexxx-generic-force-usm", f"{forced} %s {link} -o %t")]


def _fortran(suite: Suite) -> str:
    return words([suite.fortran or "flang"])


def _device_type(suite: Suite) -> str:
    return suite.target.rsplit("-", 1)[-1].upper()


def _placeholders(suite: Suite, check: str) -> Substitutions:
    if suite.model not in ("sycl", "opencl"):
        return []
    return [
        (f"%(?:{_device_type(suite)}|BE)_RUN_PLACEHOLDER", LAUNCH),
        (f"%{_device_type(suite)}_CHECK_PLACEHOLDER", f"| {check} %s"),
        (r"%\w+_CHECK_PLACEHOLDER", ""),
    ]
