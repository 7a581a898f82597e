"""The `config.` attributes that the suites of LLVM's OpenMP runtimes read."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from . import site, substitutions
from .layout import Suite

# The features that follow from an attribute.
FEATURE_OF = {
    "libomptarget_debug": "libomptarget-debug",
    "has_libomptarget_ompt": "ompt",
    "has_ompt": "ompt",
    "libomptarget_has_libc": "libc",
    "libomptarget_test_pgo": "pgo",
    "test_fortran_compiler": "flang",
}


def of(suite: Suite, archs: list[str], stubs: set[str], built: dict[str, bool]) -> dict[str, Any]:
    """Those of every release, then the user's own. `built` is what the project's runtime can do."""
    values = {**_shared(suite), **_of_libomptarget(suite, archs), **_of_libomp(suite)}
    switches = [name for name, value in values.items() if isinstance(value, bool)]
    if built:
        values["has_ompt" if suite.model == "host" else "has_libomptarget_ompt"] = built["ompt"]
        values["libomptarget_debug"] = built["debug"]
    values.update(suite.attributes)
    # Configs define substitutions in this order, and one name may be the start of another.
    others = {*substitutions.TRIPLES, *values["libomptarget_all_targets"]} - {suite.target}
    longest_first = sorted(others, key=lambda name: (-len(name), name))
    values["libomptarget_all_targets"] = [*longest_first, suite.target]
    if os.path.realpath(str(values.get("cuda_libdir"))) in stubs:
        values["cuda_libdir"] = ""
    for attribute, names in site.VARIABLES.items():
        for name in values.keys() & names.split():
            values[attribute] = values[name]
    site.follow_references(suite, values)
    for name in switches:
        values[name] = str(values[name]).lower() not in ("", "0", "false", "off", "no")
    return values


def features(values: dict[str, Any]) -> set[str]:
    return {feature for name, feature in FEATURE_OF.items() if values.get(name)}


def extra_flags(suite: Suite, flags: list[str]) -> str:
    return substitutions.words([*flags, *suite.link_flags])


def _shared(suite: Suite) -> dict[str, Any]:
    return {
        "test_c_compiler": _command(suite.cc),
        "test_cxx_compiler": _command(suite.cxx),
        "test_openmp_flags": substitutions.words(suite.openmp_flags),
        "test_extra_flags": extra_flags(suite, suite.flags),
        "operating_system": "Linux",
        "llvm_tools_dir": os.path.dirname(os.path.realpath(suite.tool("FileCheck"))),
        "python_executable": sys.executable,
    }


def _of_libomptarget(suite: Suite, archs: list[str]) -> dict[str, Any]:
    first = archs[0] if archs else ""
    return {
        "libomptarget_obj_root": suite.folder,
        "libomptarget_system_targets": [suite.triple],
        "libomptarget_current_target": suite.target,
        "libomptarget_filecheck": suite.tool("FileCheck"),
        "libomptarget_not": suite.tool("not"),
        "cuda_test_arch": re.sub(r"\D", "", first) if suite.vendor == "nvidia" else "",
        "amdgpu_test_arch": ";".join(archs) if suite.vendor == "amd" else "",
        "libomptarget_debug": False,
        "has_libomptarget_ompt": False,
        "libomptarget_has_libc": False,
        "libomptarget_test_pgo": False,
        "has_libacctarget": False,
        "offload_device_info": suite.tool("llvm-offload-device-info"),
        "offload_tblgen": suite.tool("offload-tblgen"),
        "omp_kernel_replay": suite.tool("llvm-omp-kernel-replay"),
    }


def _of_libomp(suite: Suite) -> dict[str, Any]:
    cpu = suite.triple.partition("-")[0]
    return {
        "libomp_obj_root": suite.folder,
        "test_filecheck": suite.tool("FileCheck"),
        "test_not": suite.tool("not"),
        "target_arch": cpu.replace("powerpc", "ppc"),
        "test_compiler_has_omp_h": True,
        "has_omit_frame_pointer_flag": True,
        "is_standalone_build": True,
        "has_libm": True,
        "has_libatomic": True,
        "has_ompt": False,
        "has_ompx_taskgraph": False,
        "using_hwloc": False,
        "hwloc_library_dir": "",
        "compiler_frontend_variant": "GNU",
        "compiler_simulate_id": "",
    }


def _command(words: list[str]) -> str:
    """A lone program stays a plain path, since configs also run it and take its folder."""
    return words[0] if len(words) == 1 else substitutions.words(words)
