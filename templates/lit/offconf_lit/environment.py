"""The variables and tools that tests get."""

from __future__ import annotations

import fnmatch
import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Iterable

from . import files
from .layout import Suite

NAME = "[A-Za-z_][A-Za-z0-9_]*"
# The runner of plain tests reads these patterns too.
PATTERNS = json.loads(Path(__file__).with_name("variables.json").read_text())
SECRET = PATTERNS["secret"]
# These describe the node or the job that the tests run in, and mean nothing on another.
OF_THIS_NODE = PATTERNS["of_this_node"]
# lit drops these, and with them the GPUs that a scheduler assigned.
FORWARDED = [*PATTERNS["forwarded"], *OF_THIS_NODE, "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"]
# These choose a device, so they stand in the run line.
SELECTORS = (
    "OMP_TARGET_OFFLOAD",
    "OMP_DEFAULT_DEVICE",
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",
)
# A SYCL or OpenCL target sets its own, and one left from the user's shell would fight it.
BACKEND_SELECTORS = ("ONEAPI_DEVICE_SELECTOR", "SYCL_BE", "SYCL_DEVICE_TYPE", "SYCL_DEVICE_FILTER")
# Stands in a run line for a compiler that only some tests need.
NO_CXX = "no-cxx-compiler-was-found"

# For installs without LLVM's `not`, such as pip's.
NOT_SCRIPT = """#!/bin/sh
if [ "$1" = --crash ]; then shift; "$@"; [ $? -gt 128 ]; exit; fi
"$@"
status=$?
[ $status -ge 1 ] && [ $status -le 125 ]
"""


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def forwarded(suite: Suite) -> dict[str, str]:
    def is_wanted(name: str) -> bool:
        usual = matches(name, FORWARDED) and not matches(name, SECRET)
        return usual or matches(name, suite.forward)

    return {name: value for name, value in os.environ.items() if is_wanted(name)}


def portable(names: Iterable[str]) -> list[str]:
    """Those of the forwarded variables that a job on another node should get too."""
    return [n for n in names if re.fullmatch(NAME, n) and not matches(n, OF_THIS_NODE)]


def complete(suite: Suite, variables: dict[str, str], stub_folders: set[str]) -> None:
    """Adds what no lit config may leave out, and takes out the stub libcuda."""
    if suite.model == "openmp":
        variables["OMP_TARGET_OFFLOAD"] = "mandatory"
    if suite.model in ("sycl", "opencl"):
        for name in BACKEND_SELECTORS:
            variables.pop(name, None)
    variables.update(suite.environment)
    first = {
        "PATH": [suite.output("bin"), *suite.program_dirs],
        "LD_LIBRARY_PATH": [d for d in suite.library_dirs if d not in suite.foreign_llvm_dirs],
        "LIBRARY_PATH": [],
    }
    for name, folders in first.items():
        rest = variables.pop(name, "").split(":")
        if name != "PATH":
            rest = [folder for folder in rest if os.path.realpath(folder) not in stub_folders]
        kept = [*folders, *rest]
        if any(kept):
            variables[name] = ":".join(filter(None, dict.fromkeys(kept)))


def for_programs(suite: Suite, variables: dict[str, str]) -> dict[str, str]:
    """What the test's programs get and its compiler must not."""
    if not (suite.foreign_llvm_dirs or suite.vendor_dirs):
        return {}
    inherited = variables.get("LD_LIBRARY_PATH", "").split(":")
    folders = dict.fromkeys([*suite.library_dirs, *inherited, *suite.vendor_dirs])
    return {"LD_LIBRARY_PATH": ":".join(filter(None, folders))}


def provide_tools(suite: Suite) -> None:
    """Puts FileCheck, `not` and the like in a folder of their own, under their plain names."""
    tools = {}
    for name in dict.fromkeys(["FileCheck", "not", *suite.tools]):
        found = shutil.which(suite.tool(name)) or shutil.which(name)
        path = suite.output(f"bin/{name}")
        if found and found != path:
            files.link(path, os.path.abspath(found))
        elif not found and name == "not":
            files.write(path, NOT_SCRIPT, 0o777)
        if found or name == "not":
            tools[name] = path
    suite.tools = tools


def store(path: str, script: str) -> None:
    """Writes a script that holds values of variables, for the user's eyes only."""
    files.write(path, script, 0o600)


def exports(suite: Suite, variables: dict[str, str]) -> str:
    """Shell lines that set these variables. A secret is taken from the shell that runs them."""
    hidden = {name for name in variables if matches(name, SECRET)} - set(suite.environment)
    return "".join(
        f"export {name}={shlex.quote(value)}\n"
        for name, value in sorted(variables.items())
        if re.fullmatch(NAME, name) and name not in hidden
    )
