"""Recording or replaying the build tools of one test."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import tempfile
from typing import NamedTuple

from offconf_lit.roots import Roots

from . import files, inputs, outputs
from .store import Record, Store, Unrecorded

# Shells, lit and a moved tree set these as they go.
_INCIDENTAL = (
    *("PATH", "LD_LIBRARY_PATH", "PWD", "OLDPWD", "SHLVL", "_"),
    *("PYTHONPATH", "LIT_CURRENT_TESTCASE"),
)
_COMPILER_VARIABLES = (
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH"),
    *("GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS", "SOURCE_DATE_EPOCH"),
)
_INTERRUPTIONS = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP)
# Failures that are about the build node, and say nothing about the test.
_ACCIDENT = re.compile(
    r"(command|error|signal):? Killed|Killed signal|: (No space left on|Disk quota exceeded)"
)
# Failures that installing something may cure.
_ABSENCE = re.compile(r"not found|No such file|cannot find|unable to find|doesn't exist")


class Call(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    stdin: bytes = b""
    # Whether stdout and stderr go to one place, so that their order shows.
    merged: bool = False


class Outcome(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes


class Session(NamedTuple):
    """Plain data, so that it can be handed to a shim's process."""

    recording: bool
    source: str
    store_folder: str
    # lit's base name for the test's temporary files.
    temp_base: str
    places: dict[str, str]
    # A digest of each variable as the suite set it. Only the test's own changes name a command.
    # In a rerun by hand the shell has others, so there are none and any variables will do.
    variables: dict[str, str] | None

    @property
    def roots(self) -> Roots:
        return Roots(self.places)

    @property
    def store(self) -> Store:
        return Store(self.store_folder)

    @property
    def scratch(self) -> str:
        """`%t`."""
        return self.temp_base + ".tmp"

    @property
    def folder(self) -> str:
        """For shims and notes. The next run of the test starts it afresh."""
        return self.temp_base + ".split"

    def note(self, topic: str, line: str) -> None:
        os.makedirs(self.folder, exist_ok=True)
        with open(os.path.join(self.folder, topic), "ab") as file:
            file.write(os.fsencode(line + "\n"))

    def notes(self, topic: str) -> list[str]:
        return files.text_of(os.path.join(self.folder, topic)).splitlines()

    def perform(self, call: Call) -> Outcome:
        """Leaves the files that the command makes. Raises Unrecorded, with a note of why."""
        try:
            return self._record(call) if self.recording else self._replay(call)
        except (Unrecorded, OSError) as error:
            self.note("unresolved", str(error))
            raise Unrecorded(str(error)) from error

    def _replay(self, call: Call) -> Outcome:
        roots, tool = self.roots, os.path.basename(call.argv[0])
        for word in call.argv:
            if word.startswith("-D") and roots.as_configured(word) != word:
                flag = roots.as_configured(word)
                raise Unrecorded(f"the path in {flag} is compiled in, and the tests have moved")
        reason = f"this call of {tool} was never recorded"
        for folder, record in self.store.records(self._key(call)):
            change = self._change(record)
            if not change:
                return self._restore(folder, record)
            reason = f"{change} since {tool} ran on the build node"
        raise Unrecorded(f"{reason}; run `offconf test --build-only`")

    def _record(self, call: Call) -> Outcome:
        key, toolchain = self._key(call), _toolchain(call)
        for folder, record in self.store.records(key):
            if record.get("toolchain") == toolchain and self._is_reusable(folder, record):
                self.note("used", folder)
                return self._restore(folder, record)
        with tempfile.TemporaryDirectory(prefix="offconf-") as reports:
            return self._run(call, key, toolchain, reports)

    def _run(self, call: Call, key: str, toolchain: str, reports: str) -> Outcome:
        roots, arguments = self.roots, inputs.Arguments(call.argv, call.cwd, call.env)
        named = inputs.identify(arguments.read, roots)
        watch = outputs.Watch(arguments, call.cwd, self.scratch)
        # By the file system's clock, which on a network is not ours.
        self.note("started", key)
        started = os.stat(os.path.join(self.folder, "started")).st_ctime_ns
        done = subprocess.run(
            call.argv,
            cwd=call.cwd,
            env={**call.env, **inputs.reporting_variables(call.argv, reports)},
            input=call.stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if call.merged else subprocess.PIPE,
        )
        outcome = Outcome(done.returncode, done.stdout, done.stderr or b"")
        complaint = os.fsdecode(outcome.stdout + outcome.stderr) if outcome.code else ""
        if outcome.code in _INTERRUPTIONS or _ACCIDENT.search(complaint):
            raise Unrecorded(f"{call.argv[0]} was killed or ran out of room: {complaint.strip()}")
        made = watch.written()
        headers = inputs.reported_headers(reports, made)
        read = inputs.describe(arguments, named, headers, complaint, roots)
        for path in map(roots.as_now, read["files"].keys() - named.keys()):
            if path not in made and (files.stamp(path) or [0])[-1] > started:
                raise Unrecorded(f"{path} changed while it was being compiled")
        record = {
            "argv": [roots.as_configured(word) for word in call.argv],
            "code": outcome.code,
            "host": os.uname().nodename,
            "inputs": read,
            "outputs": [
                [roots.as_configured(path), outputs.is_program(path), files.digest(path)]
                for path in made
            ],
            "test": roots.as_configured(self.source),
            "toolchain": None if _ABSENCE.search(complaint) else toolchain,
        }
        streams = {"stdout": outcome.stdout, "stderr": outcome.stderr}
        self.note("used", self.store.add(key, record, made, streams))
        for path in made:
            self._set_mode(path, executable=False)
        return outcome

    def _restore(self, folder: str, record: Record) -> Outcome:
        roots = self.roots
        if not _is_whole(folder, record):
            raise Unrecorded(f"the record {folder} is damaged")
        for number, (recorded, executable, _) in enumerate(record["outputs"]):
            path = roots.as_now(recorded)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if os.path.lexists(path):
                os.unlink(path)
            shutil.copyfile(os.path.join(folder, str(number)), path)
            self._set_mode(path, executable)
        texts = (files.text_of(os.path.join(folder, name)) for name in ("stdout", "stderr"))
        stdout, stderr = (os.fsencode(t if "\0" in t else roots.as_now(t)) for t in texts)
        return Outcome(record["code"], stdout, stderr)

    def _set_mode(self, path: str, executable: bool) -> None:
        """While recording, no program can start, however it is called, yet tools can read it."""
        mode = os.stat(path).st_mode
        os.chmod(path, mode | 0o111 if executable and not self.recording else mode & ~0o111)

    def _is_reusable(self, folder: str, record: Record) -> bool:
        return not self._change(record) and _is_whole(folder, record)

    def _change(self, record: Record) -> str | None:
        on_build_node = self.recording or record.get("host") == os.uname().nodename
        return inputs.first_change(record["inputs"], self.roots, self.scratch, on_build_node)

    def _key(self, call: Call) -> str:
        """How the names of the command's records start."""
        texts = [*call.argv, "", call.cwd, os.fsdecode(call.stdin)]
        command = files.digest_of([call.merged, *map(self.roots.as_configured, texts)])
        if self.variables is None:
            return command
        changed = {
            name: self.roots.as_configured(value)
            for name, value in call.env.items()
            if name not in _INCIDENTAL and self.variables.get(name) != files.digest_of(value)
        }
        return command + files.digest_of(changed)[:8]


def _toolchain(call: Call) -> str:
    """What else decides a command's result. A run node has none of it."""
    tool = call.argv[0]
    found = inputs.absolute(tool, call.cwd) if "/" in tool else None
    program = found or shutil.which(tool, path=call.env.get("PATH")) or tool
    variables = [call.env.get(name) for name in _COMPILER_VARIABLES]
    toolkits = (word.partition("=")[2] for word in call.argv if word.startswith("--cuda-path="))
    programs = [program, *(f"{toolkit}/bin/ptxas" for toolkit in toolkits)]
    return files.digest_of([variables, *((os.path.realpath(p), files.stamp(p)) for p in programs)])


def _is_whole(folder: str, record: Record) -> bool:
    made = enumerate(record["outputs"])
    return all(files.digest(os.path.join(folder, str(n))) == entry[-1] for n, entry in made)
