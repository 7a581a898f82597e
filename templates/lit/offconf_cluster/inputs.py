"""What a build tool read, and whether that has changed since."""

from __future__ import annotations

import os
import re
import shlex
from typing import Any, Dict, Iterable, Iterator

from offconf_lit.roots import Roots

from . import files

# {"files": {path: {"digest", "stamp"}}, "sought": [name], "folders": {path: [name]}}.
# A file without a digest is the system's. One with a null digest did not exist.
Inputs = Dict[str, Any]

_SEARCH_FLAGS = ("-I", "-L", "-iquote", "-isystem", "-idirafter")
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")
_OUTPUT_FLAGS = ("-o", "-MF", "-MT", "-MQ")
# Uses of files that no compiler reports.
_UNREPORTED = re.compile(r"""(?:__has_include\w*\s*\(|#\s*embed|\.incbin)\s*\\?[<"]([^>"\\\n]+)""")
# For compilers that report nothing, such as Fortran's.
_INCLUDED = re.compile(r"""(?im)^\s*#?\s*include\s*[<"']([^>"'\n]+)""")
# What `-fopenmp` links into device code without its being named.
_DEVICE_RUNTIME = re.compile(r"libomptarget.*\.(bc|a)|libompdevice\.a")
_LARGEST_SOURCE = 1 << 20


class Arguments:
    """The files and folders that a command line names."""

    def __init__(self, argv: list[str], cwd: str, env: dict[str, str]) -> None:
        self._cwd = cwd
        self.read: list[str] = []
        self.written: list[str] = []
        self.folders: list[str] = []
        self.libraries: list[str] = []
        previous = ""
        for word in self._words(argv[1:]):
            self._take(previous, word)
            previous = word
        lists = (env.get(name, "").split(":") for name in _SEARCH_VARIABLES)
        self.folders += [self.absolute(folder) for folders in lists for folder in folders if folder]
        if any(word.startswith("-fopenmp") for word in argv):
            names = (name for folder in self.folders for name in files.names_in(folder))
            self.libraries += filter(_DEVICE_RUNTIME.fullmatch, names)

    def absolute(self, path: str) -> str:
        return absolute(path, self._cwd)

    def _words(self, args: list[str]) -> Iterator[str]:
        for arg in args:
            if arg.startswith("@") and os.path.isfile(self.absolute(arg[1:])):
                yield arg[1:]
                yield from _shell_words(files.text_of(self.absolute(arg[1:])))
            elif arg.startswith("-W") and "," in arg:
                yield from arg.split(",")[1:]
            else:
                yield arg

    def _take(self, previous: str, word: str) -> None:
        joined = [word[len(flag) :] for flag in _SEARCH_FLAGS if word.startswith(flag)]
        value = word.partition("=")[2]
        if previous in _OUTPUT_FLAGS:
            self.written.append(self.absolute(word))
        elif word.startswith("-o/"):
            self.written.append(self.absolute(word[2:]))
        elif previous in _SEARCH_FLAGS or any(joined):
            self.folders.append(self.absolute(joined[0] if joined else word))
        elif previous == "-l" or (word.startswith("-l") and word != "-l"):
            name = word if previous == "-l" else word[2:]
            self.libraries += [name[1:]] if name[:1] == ":" else [f"lib{name}.so", f"lib{name}.a"]
        elif "bc-path=" in word and os.path.isdir(self.absolute(value)):
            names = files.names_in(self.absolute(value))
            self.read += [self.absolute(f"{value}/{name}") for name in names if name[-3:] == ".bc"]
        elif not word.startswith("-"):
            self.read.append(self.absolute(word))
        if value and not word.startswith("-D"):
            self.read += [p for p in map(self.absolute, value.split(",")) if os.path.isfile(p)]


def absolute(path: str, cwd: str) -> str:
    joined = os.path.join(cwd, path)
    tidy = os.path.normpath(joined)
    # `..` after a symbolic link is not the folder that it seems to be.
    is_same = ".." not in joined or os.path.realpath(tidy) == os.path.realpath(joined)
    return tidy if is_same else os.path.realpath(joined)


def reporting_variables(argv: list[str], folder: str) -> dict[str, str]:
    """Makes clang and gcc list their headers, for device passes too, with no change of flags."""
    # The variables would alter what these flags print, and gcc ends its path at a space.
    if "-H" in argv or "-###" in argv or " " in folder:
        return {}
    return {
        "CC_PRINT_HEADERS": "1",
        "CC_PRINT_HEADERS_FILE": os.path.join(folder, "clang-headers"),
        "SUNPRO_DEPENDENCIES": os.path.join(folder, "gcc-headers"),
        "CCACHE_DISABLE": "1",
    }


def reported_headers(folder: str, written: Iterable[str]) -> list[str]:
    """gcc heeds its variable only if the command writes no dependency file of its own."""
    lines = files.text_of(os.path.join(folder, "clang-headers")).splitlines()
    headers = [re.sub(r"\\(.)", r"\1", line) for line in lines]
    rules = [os.path.join(folder, "gcc-headers"), *(p for p in written if p.endswith(".d"))]
    for path in rules:
        words = re.findall(r"(?:\\.|[^\s\\])+", files.text_of(path).replace("$$", "$"))
        headers += [re.sub(r"\\(.)", r"\1", word) for word in words if not word.endswith(":")]
    return headers


def identify(paths: Iterable[str], roots: Roots) -> dict[str, Any]:
    """The `files` part of Inputs."""
    known: dict[str, Any] = {}
    for path in paths:
        entry: dict[str, Any] = {"stamp": files.stamp(path)}
        if not roots.is_system(path):
            entry["digest"] = files.digest(path)
        if not os.path.isdir(path) and not path.startswith(("/dev/", "/proc/")):
            known[roots.as_configured(path)] = entry
    return known


def describe(
    arguments: Arguments, named: dict[str, Any], headers: list[str], complaint: str, roots: Roots
) -> Inputs:
    """`named` identifies the arguments as they were before the command. `complaint` is what a
    failed command printed, which names the files that it missed."""
    read = {path for path in map(arguments.absolute, headers) if os.path.isfile(path)}
    own = {p for p in (*arguments.read, *read) if files.stamp(p) and not roots.is_system(p)}
    folders = {*arguments.folders, *(os.path.dirname(p) for p in own if roots.holds(p))}
    patterns = [_UNREPORTED] if read else [_UNREPORTED, _INCLUDED]
    wanted = set(arguments.libraries)
    read.update(_found(wanted, folders))
    unscanned = list(own)
    while unscanned:
        path = unscanned.pop()
        named_in_it = _names_in_source(path, patterns)
        wanted.update(named_in_it)
        new = _found(named_in_it, {*folders, os.path.dirname(path)}) - read
        read.update(new)
        unscanned += [one for one in new if not roots.is_system(one)]
    missed = set(re.findall(r"[\w./+-]*\w\.\w+", complaint))
    read.update(path for path in missed if roots.holds(path) and not os.path.exists(path))
    inputs: Inputs = {
        "files": {**identify(read, roots), **named},
        "sought": sorted(name for name in wanted | missed if not os.path.isabs(name)),
    }
    sought = _sought_names(inputs)
    inputs["folders"] = {
        roots.as_configured(folder): _present(folder, sought)
        for folder in sorted(folders)
        if not roots.is_system(folder)
    }
    return inputs


def first_change(inputs: Inputs, roots: Roots, scratch: str, on_build_node: bool) -> str | None:
    """Says what is different now. Files whose path starts with `scratch` are the test's own."""
    for recorded, entry in inputs["files"].items():
        path = roots.as_now(recorded)
        stamp = files.stamp(path)
        if "digest" not in entry:
            # Each start of a container may give its files new change times.
            is_same = not on_build_node or not stamp or stamp[:2] == (entry["stamp"] or [])[:2]
        elif stamp is None and not roots.holds(path):
            # The whole folder is out of reach, as a compiler's may be.
            is_same = entry["digest"] is None or not files.names_in(os.path.dirname(path))
        else:
            is_untouched = stamp and stamp == entry.get("stamp") and not path.startswith(scratch)
            is_same = is_untouched or files.digest(path) == entry["digest"]
        if not is_same:
            return f"{path} has changed" if stamp else f"{path} is gone"
    names = _sought_names(inputs)
    for recorded, present in inputs["folders"].items():
        folder = roots.as_now(recorded)
        for name in _present(folder, names):
            if name not in present:
                return f"{os.path.join(folder, name)} is new"
    return None


def _sought_names(inputs: Inputs) -> set[str]:
    """The names by which a new file could hide one that was read."""
    parts = [path.split("/") for path, entry in inputs["files"].items() if entry.get("digest", 1)]
    tails = {"/".join(path[-count:]) for path in parts for count in (1, 2, 3) if count < len(path)}
    return tails.union(inputs["sought"])


def _present(folder: str, names: set[str]) -> list[str]:
    listed = {*files.names_in(folder), ".", ".."}
    likely = (name for name in names if name.partition("/")[0] in listed)
    return sorted(name for name in likely if os.path.isfile(os.path.join(folder, name)))


def _found(names: set[str], folders: set[str]) -> set[str]:
    paths = (absolute(name, folder) for name in names for folder in folders)
    return set(filter(os.path.isfile, paths))


def _names_in_source(path: str, patterns: list[re.Pattern[str]]) -> set[str]:
    text = files.text_of(path) if os.path.getsize(path) <= _LARGEST_SOURCE else ""
    return set() if "\0" in text else {name for one in patterns for name in one.findall(text)}


def _shell_words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()
