"""Recording or replaying the build tools of one test."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import zlib
from typing import Any, NamedTuple

from offconf_lit.files import is_within, remove
from offconf_lit.roots import Roots

from . import files, inputs, nodes, outputs, store
from .store import Record, Store, Unrecorded

# How the shims on PATH learn which test they serve.
VARIABLE = "OFFCONF_SPLIT"
# Shells, lit and a moved tree set these as they go.
_INCIDENTAL = (
    *("PATH", "LD_LIBRARY_PATH", "PWD", "OLDPWD", "SHLVL", "_", VARIABLE),
    *("PYTHONPATH", "LIT_CURRENT_TESTCASE"),
)
# Those of the user's variables that reach a test's compiler and steer it.
_COMPILER_VARIABLES = (
    *("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"),
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS", "SOURCE_DATE_EPOCH"),
    *("CUDA_PATH", "ROCM_PATH", "HIP_PATH", "HIP_DEVICE_LIB_PATH"),
    *("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"),
)
# A cache would keep the compiler from reading its inputs.
_NO_CACHE = {"CCACHE_DISABLE": "1"}
_ASKS_THIS_NODE = re.compile(r"--?(?:march|mcpu|arch|offload-arch|gpu-architecture)=native")
_INTERRUPTIONS = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP)
# Failures that are about the build node, and say nothing about the test.
_ACCIDENT = re.compile(
    r"(command|error|signal):? Killed|Killed signal|: (No space left on|Disk quota exceeded)"
    r"|[Oo]ut of memory|[Cc]annot allocate memory|virtual memory exhausted"
)


class Call(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    stdin: bytes = b""
    # Whether stdout and stderr go to one place, so that their order shows.
    merged: bool = False

    @property
    def tool(self) -> str:
        return os.path.basename(self.argv[0])


class Outcome(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes


class Session(NamedTuple):
    """Plain data, so that it can be handed to a shim's process."""

    # The offconf that records. A replay has none.
    recorder: str | None
    source: str
    # The lit configs that apply to the test.
    configs: list[str]
    # Where the suite's tests run.
    workplace: str
    store_folder: str
    # lit's base name for the test's temporary files.
    temp_base: str
    places: dict[str, str]
    # A digest of the variables that the manifest sets.
    settings: str
    # A checksum of each variable as the suite set it. Only the test's own changes name a command.
    # In a rerun by hand the shell has others, so there are none and any variables will do.
    variables: dict[str, int] | None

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

    def note(self, topic: str, value: object) -> None:
        os.makedirs(self.folder, exist_ok=True)
        with open(os.path.join(self.folder, topic), "a", encoding="ascii") as file:
            file.write(json.dumps(value) + "\n")

    def notes(self, topic: str) -> list[Any]:
        path = f"{self.folder}/{topic}"
        lines = files.bytes_of(path).splitlines() if os.access(path, os.F_OK) else []
        return list(map(json.loads, lines))

    def forget_notes(self) -> None:
        if os.access(self.folder, os.F_OK):
            remove(self.folder)

    def perform(self, call: Call) -> Outcome:
        """Leaves the files that the command makes. Raises Unrecorded, with a note of why."""
        try:
            for word in filter(_ASKS_THIS_NODE.fullmatch, call.argv):
                raise Unrecorded(f"{word} means the node that compiles, so it needs a full run")
            return self._record(call) if self.recorder else self._replay(call)
        except (Unrecorded, OSError) as error:
            self.note("unresolved", str(error))
            raise Unrecorded(str(error)) from error

    def _replay(self, call: Call) -> Outcome:
        roots, key = self.roots, self._key(call)
        for word in call.argv:
            # A short string may become instructions, where no search would find it.
            if word.startswith("-D") and roots.as_configured(word) != word:
                flag = roots.as_configured(word)
                raise Unrecorded(f"the path in {flag} is compiled in, and the tests have moved")
        reason = f"this call of {call.tool} was never recorded"
        for folder, record in self.store.records(key):
            change = self._change(record)
            if change:
                reason = f"{change} since {call.tool} ran on the build node"
                continue
            contents = outputs.stored(folder, record)
            if contents is None:
                reason = f"the record {folder} is damaged"
                continue
            return self._restore(call, folder, record, contents)
        for folder in self.store.folders(key):
            refusal = files.text_of(os.path.join(folder, store.REFUSAL))
            if refusal:
                raise Unrecorded(f"{call.tool} {refusal}")
        raise Unrecorded(f"{reason}; run `offconf test --build-only`")

    def _record(self, call: Call) -> Outcome:
        key = self._key(call)
        settings = files.digest_of([call.env.get(name) for name in _COMPILER_VARIABLES])
        node = {**nodes.this_node(), "settings": settings}
        for folder, record in self.store.records(key):
            if record["node"]["settings"] == settings and not self._change(record):
                contents = outputs.stored(folder, record)
                if contents is not None:
                    return self._used(folder, self._restore(call, folder, record, contents))
        draft = self.store.draft()
        record, outcome = self._observe(call, key, draft, node)
        for name, content in (("stdout", outcome.stdout), ("stderr", outcome.stderr)):
            if content:
                with open(os.path.join(draft, name), "wb") as stream:
                    stream.write(content)
        for output in record["outputs"]:
            if output["kind"] == "file":
                os.chmod(output["path"], output["mode"] & ~0o111)
        return self._used(self.store.commit(draft, f"{key}-{self._variant(record)}"), outcome)

    def _observe(
        self, call: Call, key: str, draft: str, node: dict[str, Any]
    ) -> tuple[Record, Outcome]:
        request = {
            "folder": draft,
            "roots": [os.path.realpath(root) for root in self.places.values()],
            "workplace": os.path.realpath(self.workplace),
            "configs": self.configs,
            "node": node,
        }
        done = subprocess.run(
            [str(self.recorder), "record-tool", json.dumps(request), "--", *call.argv],
            cwd=call.cwd,
            env={**call.env, **_NO_CACHE},
            input=call.stdin,
            # A shell may have opened a file for the tool, as `<(...)` does.
            close_fds=False,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if call.merged else subprocess.PIPE,
        )
        said = os.fsdecode(done.stdout + (done.stderr or b"")).strip()
        refusal = files.text_of(os.path.join(draft, store.REFUSAL))
        if refusal:
            self.note("used", self.store.commit(draft, f"{key}-{store.REFUSAL}"))
            raise Unrecorded(f"{call.tool} {refusal}")
        record = store.load(draft)
        if not record:
            raise Unrecorded(f"{call.tool} could not be recorded: {said}")
        if record["code"] in _INTERRUPTIONS or (record["code"] and _ACCIDENT.search(said)):
            raise Unrecorded(f"{call.tool} was killed or ran out of room: {said}")
        return record, Outcome(record["code"], done.stdout, done.stderr or b"")

    def _used(self, folder: str, outcome: Outcome) -> Outcome:
        self.note("used", folder)
        self.note("outcomes", [outcome.code, os.fsdecode(outcome.stderr or outcome.stdout)[-4096:]])
        return outcome

    def _restore(self, call: Call, folder: str, record: Record, contents: list[bytes]) -> Outcome:
        roots, searched = self.roots, call.env.get("LD_LIBRARY_PATH", "").split(":")
        workplace = os.path.realpath(self.workplace)
        restorer = outputs.Restorer(roots, workplace, searched, may_run=not self.recorder)
        for output, content in zip(record["outputs"], contents):
            written = restorer.restore(output, content)
            if written != content:
                self.note("fitted", [files.digest(written), output["digest"]])
            doubtful = output.get("doubtful")
            if doubtful and roots.as_now(doubtful) != doubtful:
                self.note("doubts", f"the path {doubtful} is compiled in, and the tests have moved")
        streams = (files.bytes_of(os.path.join(folder, name)) for name in ("stdout", "stderr"))
        stdout, stderr = (outputs.moved(content, roots.as_now) for content in streams)
        return Outcome(record["code"], stdout, stderr)

    def _change(self, record: Record) -> str | None:
        originals = dict(self.notes("fitted"))
        return inputs.first_change(record, self.roots, originals, bool(self.recorder))

    def _key(self, call: Call) -> str:
        """How the names of the command's records start."""
        roots, texts = self.roots, [*call.argv, "", call.cwd, os.fsdecode(call.stdin)]
        command = files.digest_of([call.merged, self.settings, *map(roots.as_configured, texts)])
        if self.variables is None:
            return command
        changed = {
            name: roots.as_configured(value)
            for name, value in call.env.items()
            if name not in _INCIDENTAL and self.variables.get(name) != checksum(value)
        }
        return command + files.digest_of(changed)[:8]

    def _variant(self, record: Record) -> str:
        """What tells two calls of one command in one test apart."""
        read, absent = record["inputs"]["read"], record["inputs"]["absent"]
        digests = {path: version["digest"] for path, version in read.items() if "digest" in version}
        own = [path for path in absent if is_within(path, self.workplace)]
        return files.digest_of([digests, own])[:16]


def checksum(value: str) -> int:
    """Enough to tell that a variable was changed, and too little to tell what it held."""
    return zlib.crc32(os.fsencode(value))
