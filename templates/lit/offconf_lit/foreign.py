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

from . import environment, files, substitutions
from .layout import Problem, Suite
from .substitutions import END, LAUNCH, Substitutions

# The CMake variables of libomptarget's `lit.site.cfg.in` files, by the attribute they fill.
VARIABLES = {
    "test_c_compiler": "OPENMP_TEST_C_COMPILER CMAKE_C_COMPILER",
    "test_cxx_compiler": "OPENMP_TEST_CXX_COMPILER CMAKE_CXX_COMPILER",
    "test_fortran_compiler": "OPENMP_TEST_Fortran_COMPILER",
    "test_compiler_features": "OPENMP_TEST_COMPILER_FEATURES",
    "test_openmp_flags": "OPENMP_TEST_OPENMP_FLAGS",
    "test_extra_flags": "OPENMP_TEST_FLAGS LIBOMPTARGET_NVPTX_TEST_FLAGS",
    "library_dir": "LIBOMPTARGET_LIBRARY_DIR",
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
}
# What configs put in place of a command for another target.
IDLE = re.compile(r"(echo|true) +ignored[-\w]*")
# Configs point this into a build tree's layout, which an installed runtime does not have.
BITCODE_PATH = re.compile(r"--libomptarget-\w+-bc-path=(/[^\s'\"%]+/DeviceRTL)(?=\s|$)")
# What LLVM's `configure_lit_site_cfg` puts at the top of a site config.
HEADER = "import os; path = lambda p: p and os.path.join(os.path.dirname(__file__), p)"


def attributes(suite: Suite, archs: list[str]) -> dict[str, Any]:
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
    if environment.holds_stub(values.get("cuda_libdir", "")):
        values["cuda_libdir"] = ""
    for attribute, names in VARIABLES.items():
        for name in values.keys() & names.split():
            values[attribute] = values[name]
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
        files.write(path, _render(suite, suite.site_template, values, lit_config))
    elif path and "llvm_config" in files.read(path):
        # LLVM's site configs all do this.
        importlib.import_module("lit.llvm").initialize(lit_config, config)
    with _external_shell_allowed():
        lit_config.load_config(config, path)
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
    return {name for name, value in table if not IDLE.fullmatch(str(value))}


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


def _render(suite: Suite, template: str, values: dict[str, Any], lit_config: Any) -> str:
    text = files.read(template)
    per_target = "@CURRENT_TARGET@" in text
    project = values["PROJECT_SOURCE_DIR"]
    known = {
        "AUTO_GEN_COMMENT": "# Written by offconf.",
        "CMAKE_CURRENT_SOURCE_DIR": suite.source,
        "CMAKE_CURRENT_BINARY_DIR": os.path.dirname(suite.folder) if per_target else suite.folder,
        "CMAKE_SOURCE_DIR": project,
        "LIBOMPTARGET_BASE_DIR": os.path.dirname(suite.source),
        # The device runtime's own suite leaves the choice of target to these flags.
        "LIBOMPTARGET_NVPTX_TEST_OPENMP_FLAGS": substitutions.words(
            [*suite.openmp_flags, *suite.target_flags]
        ),
        "CMAKE_BINARY_DIR": values["PROJECT_BINARY_DIR"],
        **{
            name: values[attribute]
            for attribute, names in VARIABLES.items()
            for name in names.split()
            if attribute in values
        },
        **values,
    }

    def replace(match: re.Match[str]) -> str:
        name = match.group(1) or match.group(2)
        before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
        code = re.sub(r"\"(?:[^\"\\]|\\.)*\"|'(?:[^'\\]|\\.)*'", "", before)
        in_string = "'" in code or '"' in code
        if name == "LIT_SITE_CFG_IN_HEADER":
            return HEADER
        if name not in known:
            message = f"{template} uses @{name}@; set it with -Dlit-attributes={name}=VALUE"
            if not in_string and "#" not in code:
                raise Problem(message)
            lit_config.note(message)
        value = known.get(name, "")
        if not in_string:
            return str(value)
        plain = " ".join(value) if isinstance(value, list) else str(value)
        return "".join(map(_in_python_string, plain))

    rendered = re.sub(r"@(\w+)@|\$\{(\w+)\}", replace, text)
    # lit reads a config in the locale's encoding.
    return rendered.encode("ascii", "backslashreplace").decode()


def _in_python_string(character: str) -> str:
    return f"\\x{ord(character):02x}" if character in "\\'\"\n\r" else character


@contextlib.contextmanager
def _external_shell_allowed() -> Iterator[None]:
    """lit 23 refuses `ShTest(True)` unless it is told twice."""
    original = lit.formats.ShTest.__init__

    def insisting(self: Any, *args: Any, **named: Any) -> None:
        original(self, *args, **{**named, "force_execute_external": True})

    if "force_execute_external" in inspect.signature(original).parameters:
        lit.formats.ShTest.__init__ = insisting
    try:
        yield
    finally:
        lit.formats.ShTest.__init__ = original
