"""Rendering a suite's `lit.site.cfg.in`, as its CMake would."""

from __future__ import annotations

import os
import re
import shlex
from typing import Any

from . import files, substitutions
from .layout import Problem, Suite

# The CMake variables of the OpenMP runtimes' `lit.site.cfg.in` files, by the attribute they fill.
VARIABLES = {
    "test_c_compiler": "OPENMP_TEST_C_COMPILER CMAKE_C_COMPILER",
    "test_cxx_compiler": "OPENMP_TEST_CXX_COMPILER CMAKE_CXX_COMPILER",
    "test_fortran_compiler": "OPENMP_TEST_Fortran_COMPILER",
    "test_compiler_features": "OPENMP_TEST_COMPILER_FEATURES",
    "test_openmp_flags": "OPENMP_TEST_OPENMP_FLAGS",
    "test_extra_flags": "OPENMP_TEST_FLAGS LIBOMPTARGET_NVPTX_TEST_FLAGS",
    "library_dir": "LIBOMPTARGET_LIBRARY_DIR LIBOMP_LIBRARY_DIR",
    "llvm_library_dir": "LIBOMPTARGET_LLVM_LIBRARY_DIR LLVM_LIBRARY_DIR LLVM_LIBS_DIR",
    "llvm_library_intdir": "LIBOMPTARGET_LLVM_LIBRARY_INTDIR",
    "bin_llvm_tools_dir": "LLVM_TOOLS_BINARY_DIR OPENMP_LLVM_TOOLS_DIR",
    "llvm_tools_dir": "LLVM_TOOLS_DIR",
    "python_executable": "Python3_EXECUTABLE PYTHON_EXECUTABLE",
    "omp_header_directory": "LIBOMPTARGET_OPENMP_HEADER_FOLDER",
    "omp_host_rtl_directory": "LIBOMPTARGET_OPENMP_HOST_RTL_FOLDER",
    "operating_system": "CMAKE_SYSTEM_NAME",
    "libomptarget_all_targets": "LIBOMPTARGET_ALL_TARGETS",
    "libomptarget_system_targets": "LIBOMPTARGET_SYSTEM_TARGETS",
    "libomptarget_current_target": "CURRENT_TARGET",
    "libomptarget_filecheck": "OPENMP_FILECHECK_EXECUTABLE OFFLOAD_FILECHECK_EXECUTABLE",
    "libomptarget_not": "OPENMP_NOT_EXECUTABLE OFFLOAD_NOT_EXECUTABLE",
    "libomptarget_debug": "LIBOMPTARGET_DEBUG",
    "cuda_path": "CUDA_TOOLKIT_ROOT_DIR CUDA_ROOT",
    "cuda_libdir": "CUDA_LIBDIR",
    "cuda_test_arch": "LIBOMPTARGET_DEP_CUDA_ARCH LIBOMPTARGET_NVPTX_DETECTED_ARCH_LIST",
    "amdgpu_test_arch": "LIBOMPTARGET_AMDGPU_DETECTED_ARCH_LIST",
    "has_libomptarget_ompt": "LIBOMPTARGET_OMPT_SUPPORT",
    "libomptarget_has_libc": "LIBOMPTARGET_GPU_LIBC_SUPPORT",
    "libomptarget_test_pgo": "LIBOMPTARGET_TEST_GPU_PGO",
    "has_libacctarget": "BUILD_LIBACCTARGET",
    "offload_device_info": "OFFLOAD_DEVICE_INFO_EXECUTABLE",
    "offload_tblgen": "OFFLOAD_TBLGEN_EXECUTABLE",
    "omp_kernel_replay": "OMP_KERNEL_REPLAY",
    "target_arch": "LIBOMP_ARCH",
    "test_compiler_has_omp_h": "OPENMP_TEST_COMPILER_HAS_OMP_H",
    "has_omit_frame_pointer_flag": "OPENMP_TEST_COMPILER_HAS_OMIT_FRAME_POINTER_FLAGS",
    "is_standalone_build": "OPENMP_STANDALONE_BUILD",
    "has_libm": "LIBOMP_HAVE_LIBM",
    "has_libatomic": "LIBOMP_HAVE_LIBATOMIC",
    "has_ompt": "LIBOMP_OMPT_SUPPORT LIBOMP_OMPT_OPTIONAL",
    "has_ompx_taskgraph": "LIBOMP_OMPX_TASKGRAPH",
    "using_hwloc": "LIBOMP_USE_HWLOC",
    "hwloc_library_dir": "LIBOMP_HWLOC_LIBRARY_DIR",
    "compiler_frontend_variant": "CMAKE_C_COMPILER_FRONTEND_VARIANT",
    "compiler_simulate_id": "CMAKE_C_SIMULATE_ID",
}
# What LLVM's `configure_lit_site_cfg` puts at the top of a site config.
HEADER = "import os; path = lambda p: p and os.path.join(os.path.dirname(__file__), p)"
PLACEHOLDER = re.compile(r"@(\w+)@|\$\{(\w+)\}")
STRING_OR_COMMENT = re.compile(
    r"""(#[^\n]*|\"{3}.*?\"{3}|'{3}.*?'{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')""", re.S
)


def render(suite: Suite, template: str, values: dict[str, Any]) -> str:
    """A name with no value is an error: left empty, it can turn every command off."""
    text = files.read(template)
    known = _known(suite, values)
    known["LIT_SITE_CFG_IN_HEADER"] = HEADER
    if "@CURRENT_TARGET@" in text and "CMAKE_CURRENT_BINARY_DIR" not in values:
        known["CMAKE_CURRENT_BINARY_DIR"] = os.path.dirname(suite.folder)
    missing = []
    pieces = STRING_OR_COMMENT.split(text)
    for number, piece in enumerate(pieces):
        if piece.startswith("#"):
            continue
        names = (at or braced for at, braced in PLACEHOLDER.findall(piece))
        missing += [name for name in names if name not in known]
        pieces[number] = _fill(piece, known, in_string=number % 2 == 1)
    if missing:
        raise Problem(_complaint(template, list(dict.fromkeys(missing)), known))
    return "".join(pieces)


def follow_references(suite: Suite, values: dict[str, Any]) -> None:
    """A user's value may hold `@NAME@` for one of ours, which differs from target to target."""
    known = _known(suite, values)
    for name, value in values.items():
        if isinstance(value, str) and "@" in value:
            whole = re.fullmatch(r"@(\w+)@", value)
            if whole and whole[1] not in known:
                raise Problem(f"the lit attribute {name} is {value}, and {whole[1]} has no value")
            filled = re.sub(r"@(\w+)@", lambda it: _plain(known.get(it[1], it[0])), value)
            values[name] = known[whole[1]] if whole else filled


def _known(suite: Suite, values: dict[str, Any]) -> dict[str, Any]:
    known = {
        "AUTO_GEN_COMMENT": "# Written by offconf.",
        "CMAKE_CURRENT_SOURCE_DIR": suite.source,
        "CMAKE_CURRENT_BINARY_DIR": suite.folder,
        "CMAKE_SOURCE_DIR": values["PROJECT_SOURCE_DIR"],
        "CMAKE_BINARY_DIR": values["PROJECT_BINARY_DIR"],
        "LIBOMPTARGET_BASE_DIR": os.path.dirname(suite.source),
        "LIBOMP_BASE_DIR": os.path.dirname(suite.source),
        "LIBOMP_BINARY_DIR": values["PROJECT_BINARY_DIR"],
        "LLVM_TARGET_TRIPLE": suite.triple,
        # The device runtime's own suite leaves the choice of target to these flags.
        "LIBOMPTARGET_NVPTX_TEST_OPENMP_FLAGS": substitutions.words(
            [*suite.openmp_flags, *suite.target_flags]
        ),
    }
    for attribute, names in VARIABLES.items():
        if attribute in values:
            known.update(dict.fromkeys(names.split(), values[attribute]))
    return {**known, **values}


def _fill(piece: str, known: dict[str, Any], in_string: bool) -> str:
    def replace(match: re.Match[str]) -> str:
        value = known.get(match[1] or match[2], "")
        return "".join(map(_in_python_string, _plain(value))) if in_string else str(value)

    return PLACEHOLDER.sub(replace, piece)


def _plain(value: Any) -> str:
    return " ".join(value) if isinstance(value, list) else str(value)


def _in_python_string(character: str) -> str:
    return f"\\x{ord(character):02x}" if character in "\\'\"\n\r" else character


def advice(names: list[str]) -> str:
    items = shlex.quote(";".join(f"{name}=VALUE" for name in names))
    return f"help: configure with -Dlit-attributes={items}, or set the suite's `attributes`"


def _complaint(template: str, missing: list[str], known: dict[str, Any]) -> str:
    lines = [f"{template} uses names that have no value: {', '.join(missing)}"]
    lines.append(advice(missing))
    for name in missing:
        # A fork changes the first word.
        ours = "LIBOMPTARGET_" + name.partition("_")[2]
        if ours in known:
            lines.append(f"help: if {name} is your name for {ours}, write {name}=@{ours}@")
    return "\n".join(lines)
