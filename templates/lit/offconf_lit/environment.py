"""The variables and tools that tests get."""

from __future__ import annotations

import fnmatch
import os
import re
import shlex
import shutil

from . import files
from .layout import Suite

# lit drops these, and with them the GPUs that a scheduler assigned.
FORWARDED = re.compile(
    "(CUDA|NVIDIA|ROCR|ROCM|HIP|HSA|AMD|GPU|OMP|KMP|LIBOMP|LIBOMPTARGET|ONEAPI|SYCL|UR|ZE|OCL|OPENCL"
    "|POCL|QEMU|SLURM|PBS|LSB|FLUX|PMI|PMIX)_.*"
    "|IS_APU|HOME|XDG_CACHE_HOME|CPATH|C_INCLUDE_PATH|CPLUS_INCLUDE_PATH"
)
SECRET = re.compile("TOKEN|JWT|SECRET|PASSW|CREDENTIAL|COOKIE|AUTH|KEY")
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
LARGEST_STUB = 1 << 20
# Stands in a run line for a compiler that only some tests need.
NO_CXX = "no-cxx-compiler-was-found"

# For installs without LLVM's `not`, such as pip's.
NOT_SCRIPT = """#!/bin/sh
if [ "$1" = --crash ]; then shift; "$@"; [ $? -gt 128 ]; exit; fi
"$@"
status=$?
[ $status -ge 1 ] && [ $status -le 125 ]
"""


def forwarded(suite: Suite) -> dict[str, str]:
    def is_wanted(name: str) -> bool:
        usual = FORWARDED.fullmatch(name) and not SECRET.search(name)
        return bool(usual) or any(fnmatch.fnmatchcase(name, one) for one in suite.forward)

    return {name: value for name, value in os.environ.items() if is_wanted(name)}


def complete(suite: Suite, variables: dict[str, str]) -> None:
    """Adds what no lit config may leave out."""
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
        kept = [*folders, *(rest if name == "PATH" else without_stubs(rest))]
        if any(kept):
            variables[name] = ":".join(filter(None, dict.fromkeys(kept)))


def for_programs(suite: Suite, variables: dict[str, str]) -> dict[str, str]:
    """What the test's programs get and its compiler must not."""
    if not (suite.foreign_llvm_dirs or suite.vendor_dirs):
        return {}
    inherited = variables.get("LD_LIBRARY_PATH", "").split(":")
    folders = dict.fromkeys([*suite.library_dirs, *inherited, *suite.vendor_dirs])
    return {"LD_LIBRARY_PATH": ":".join(filter(None, folders))}


def without_stubs(folders: list[str]) -> list[str]:
    return [folder for folder in folders if not holds_stub(folder)]


def holds_stub(folder: str) -> bool:
    """Whether the libcuda here is the toolkit's stub, which alone imports nothing."""
    for name in ("libcuda.so.1", "libcuda.so"):
        path = os.path.join(folder, name)
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                start = file.read(LARGEST_STUB)
            imports = b"libc.so" in start or b"__cxa_finalize" in start
            return len(start) < LARGEST_STUB and not imports
    return False


def provide_tools(suite: Suite) -> None:
    """Puts FileCheck and `not` in a folder of their own, under their plain names."""
    tools = {}
    for name in ("FileCheck", "not"):
        found = shutil.which(suite.tools.get(name, name)) or shutil.which(name)
        path = suite.output(f"bin/{name}")
        if found and found != path:
            files.link(path, os.path.abspath(found))
        elif not found and name == "not":
            files.write(path, NOT_SCRIPT, 0o777)
        if found or name == "not":
            tools[name] = path
    suite.tools = tools


def exports(suite: Suite, variables: dict[str, str]) -> str:
    """Shell lines that set these variables. A secret is taken from the shell that runs them."""
    hidden = {name for name in variables if SECRET.search(name)} - set(suite.environment)
    return "".join(
        f"export {name}={shlex.quote(value)}\n"
        for name, value in sorted(variables.items())
        if name.isidentifier() and name not in hidden
    )
