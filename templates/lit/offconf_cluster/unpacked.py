"""A bundle's `./run`: checks this node, then starts offconf, or lit where that cannot run."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from typing import Any

from offconf_lit import standalone

from . import files

FORMAT = 1
DESCRIPTION = "offconf-bundle.json"

_MISSING = re.compile(r"^\s*(\S+) => not found", re.MULTILINE)
_UNUSABLE = re.compile(r"while loading shared libraries: (.+?): (.*)")
_TOO_OLD = re.compile(r"(\S+): version `([^']+)' not found")
_SAME_CPU = {"ppc64le": "powerpc64le", "ppc64": "powerpc64"}


def main(bundle: str, args: list[str]) -> int:
    description = _load(bundle)
    _refuse(_damage(bundle, description) or _wrong_machine(description))
    # Tests write beside themselves, and lit's shell and the loader cannot carry every path.
    if os.access(_tests(bundle), os.W_OK) and not re.search(r"""[:;%$'"\\\n]""", bundle):
        return _run(bundle, description, args)
    with tempfile.TemporaryDirectory(prefix="offconf-") as folder:
        copy = os.path.join(os.path.realpath(folder), "bundle")
        _copy_for_running(bundle, copy)
        return _run(copy, description, args)


def _tests(bundle: str) -> str:
    """The two folders are named in `project/suites.rs`."""
    of_cmake = f"{bundle}/build/lit-suites"
    return of_cmake if os.path.exists(f"{of_cmake}/index.json") else f"{bundle}/build/test"


def _run(bundle: str, description: Any, args: list[str]) -> int:
    _refuse(_prepare_libraries(bundle, description))
    offconf, tests = f"{bundle}/bin/offconf", _tests(bundle)
    if not _starts(offconf):
        return standalone.main(tests, args)
    variables = {**os.environ, "PYTHON": sys.executable}
    process = subprocess.Popen([offconf, "test", "--bundled", tests, *args], env=variables)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: process.send_signal(received))
    code = process.wait()
    return code if code >= 0 else 128 - code


def _starts(offconf: str) -> bool:
    """A bundle for another CPU has none, and this node's glibc may be too old for it."""
    try:
        return subprocess.run([offconf, "--version"], capture_output=True).returncode == 0
    except OSError:
        return False


def _refuse(problems: list[str]) -> None:
    if problems:
        sys.exit("\n  ".join([f"error: the tests cannot run on {os.uname().nodename}:", *problems]))


def _load(bundle: str) -> Any:
    path = os.path.join(bundle, DESCRIPTION)
    try:
        description = json.loads(files.text_of(path))
        found = int(description["format"])
    except (ValueError, KeyError, TypeError):
        sys.exit(f"error: {path} is missing or damaged; copy the bundle again")
    if found > FORMAT:
        sys.exit(f"error: {path} has format {found}, from a newer offconf; this one reads {FORMAT}")
    return description


def _damage(bundle: str, description: Any) -> list[str]:
    problems = []
    for name, size in description["files"].items():
        path = os.path.join(bundle, name)
        if not os.path.lexists(path):
            problems.append(f"{name} is missing; copy the bundle again")
        elif size is not None and not os.access(path, os.R_OK):
            problems.append(f"{name} cannot be read by this user")
        # An edited test is for its record to notice.
        elif size is not None and size != os.path.getsize(path) and not name.startswith("source"):
            problems.append(f"{name} is damaged; copy the bundle again")
    return problems[:10]


def _wrong_machine(description: Any) -> list[str]:
    cpu, loader = os.uname().machine, description["loader"]
    if _SAME_CPU.get(cpu, cpu) != description["cpu"]:
        return [f"they were built for {description['cpu']}, and this node is {cpu}"]
    if loader and not os.path.exists(loader):
        return [f"they need glibc, and its loader {loader} is missing"]
    return []


def _prepare_libraries(bundle: str, description: Any) -> list[str]:
    """Sets LD_LIBRARY_PATH, and lists what is still missing or too old.

    A spare library is used only if the node's own will not do, since its driver may need that one.
    """
    own = [os.path.join(bundle, "build/lib"), os.path.join(bundle, "lib")]
    given = list(filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")))
    spares = set(files.names_in(os.path.join(bundle, "lib/spare")))
    while True:
        os.environ["LD_LIBRARY_PATH"] = ":".join(own + given)
        lacking = _lacking(bundle, description)
        useful = spares.intersection(lacking)
        if not useful:
            break
        own += [os.path.join(bundle, "lib/spare", name) for name in sorted(useful)]
        spares -= useful
    optional = description["optional"]
    for name in sorted(lacking.keys() & optional.keys()):
        if optional[name]:
            print(f"note: {lacking[name]}; {optional[name]}", file=sys.stderr)
    return [problem for name, problem in sorted(lacking.items()) if name not in optional]


def _lacking(bundle: str, description: Any) -> dict[str, str]:
    """Asks the loader, which runs nothing in this mode."""
    lacking = {}
    for sample in description["samples"] if description["loader"] else []:
        answer = subprocess.run(
            [description["loader"], os.path.join(bundle, sample)],
            env={**os.environ, "LD_TRACE_LOADED_OBJECTS": "1", "LC_ALL": "C"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        text = os.fsdecode(answer.stdout)
        lacking.update({name: f"{name} is missing" for name in _MISSING.findall(text)})
        for path, cause in _UNUSABLE.findall(text):
            lacking[os.path.basename(path)] = f"{path} cannot be loaded: {cause}"
        for path, version in _TOO_OLD.findall(text):
            here = os.confstr("CS_GNU_LIBC_VERSION")
            has = f", and this node has {here}" if version.startswith("GLIBC_") else ""
            lacking[os.path.basename(path)] = f"{path} is too old: they need {version}{has}"
    return lacking


def _copy_for_running(bundle: str, copy: str) -> None:
    """Links the large parts, which are only read."""
    os.mkdir(copy)
    for name in files.names_in(bundle):
        original, path = os.path.join(bundle, name), os.path.join(copy, name)
        if os.path.isdir(original) and name not in ("bin", "lib"):
            shutil.copytree(original, path, symlinks=True, ignore=shutil.ignore_patterns("Output"))
            for folder, _, _ in os.walk(path):
                os.chmod(folder, 0o700)
        else:
            os.symlink(original, path)
