"""Which programs are build tools: they run on the build node, and are replayed elsewhere."""

from __future__ import annotations

import os
import re
import shlex
from typing import Callable

# A script that calls one of these by name is caught through PATH.
COMPILERS = (
    *("cc", "c++", "gcc", "g++", "gfortran", "clang", "clang++", "flang", "flang-new"),
    *("nvcc", "hipcc", "amdclang", "amdclang++", "icx", "icpx", "mpicc", "mpicxx"),
)
OTHER_TOOLS = (
    *("ar", "ranlib", "as", "ld", "ld.lld", "nm", "objdump", "objcopy", "readelf", "strip"),
    *("opt", "llc", "ptxas", "nvlink", "fatbinary", "cuobjdump", "nvdisasm", "split-file"),
)
# These run compilers that the test does not name.
BUILDERS = ("make", "cmake", "ninja")


def _pattern(names: tuple[str, ...], families: str = "") -> str:
    """Also takes a target triple before the name, and a release after it."""
    choices = "|".join(map(re.escape, names)) + families
    return rf"(?:\w+-\w+-(?:\w+-){{0,2}})?(?:{choices})(?:-[0-9.]+)?"


_COMPILER = re.compile(_pattern(COMPILERS))
_TOOL = re.compile(_pattern(COMPILERS + OTHER_TOOLS, r"|(?:llvm|clang)-[a-z-]+"))
# These have the names of build tools, but use the node's devices or run a program.
_NO_TOOL = re.compile(r"llvm-(omp-|offload-device|gpu-loader|lit|jitlink|exegesis)|clang-repl")
_WORD = re.compile(r"""[^\s'"`;&|()<>=]+""")


def is_compiler(program: str) -> bool:
    return bool(_COMPILER.fullmatch(os.path.basename(program)))


def compilers_named_in(text: str) -> list[str]:
    """Those that a piece of shell script leaves to PATH."""
    return list(filter(_COMPILER.fullmatch, _WORD.findall(text)))


def is_filecheck(program: str) -> bool:
    return os.path.basename(program).startswith("FileCheck")


class Tools:
    def __init__(self, compilers: list[str]) -> None:
        """`compilers` are the suite's own, which may have any name."""
        self.compilers = compilers

    def includes(self, program: str) -> bool:
        name = os.path.basename(program)
        return program in self.compilers or bool(_TOOL.fullmatch(name) and not _NO_TOOL.match(name))

    def are_in(self, text: str) -> bool:
        """Whether a piece of shell script may run one."""
        words = _WORD.findall(text)
        return bool(compilers_named_in(text)) or any(
            self._is_path(w) or w in BUILDERS for w in words
        )

    def replace_in(self, text: str, stand_in: Callable[[str], str]) -> str:
        """Replaces the path of each tool in a piece of shell script."""
        if text in self.compilers or (_WORD.fullmatch(text) and self._is_path(text)):
            return stand_in(text)
        return _WORD.sub(
            lambda word: shlex.quote(stand_in(word[0])) if self._is_path(word[0]) else word[0], text
        )

    def _is_path(self, word: str) -> bool:
        # Folders are called `gcc` or `opt` too.
        is_in_bin = word.startswith("/") and os.path.dirname(word).endswith("/bin")
        return word in self.compilers or (is_in_bin and self.includes(word))
