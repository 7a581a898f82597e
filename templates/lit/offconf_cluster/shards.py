"""Parts of a run that go to other nodes, and the one report that they add up to.

A shard is judged by its result file alone. A scheduler's exit status says too little: `sbatch
--wait` gives 0 for a job that was cancelled before it started.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import shlex
import signal
import sys
import tempfile
import threading
from dataclasses import dataclass
from typing import Callable, Iterator

from offconf_lit import files as shared_files
from offconf_lit.layout import Index, Problem
from offconf_lit.results import Results, TestResult

from . import files

# Writes the script for a folder of shards, and gives its path.
ScriptWriter = Callable[[str], str]

# The script's argument, or else Slurm's number for the task, names the shard.
_SCRIPT = """#!/bin/sh
python={python}
[ -x "$python" ] || python=python3
shard={folder}/${{1:-$SLURM_ARRAY_TASK_ID}}
[ $# = 1 ] || exec >"$shard.log" 2>&1
PYTHONPATH={packages}${{PYTHONPATH:+:$PYTHONPATH}} PYTHONDONTWRITEBYTECODE=1 exec "$python" \\
  -c 'import runpy, sys; del sys.path[0]; runpy.run_module("offconf_cluster")' \\
  {arguments} --shard="$shard"
"""
# A network file system may show a file some time after its job has ended.
SETTLING_SECONDS = 3.0
LOG_LINES = 15


@dataclass
class Shard:
    # Its files are this path with an ending.
    base: str
    label: str
    tests: list[tuple[str, str]]
    # How it ended, to explain a missing result.
    fate: str = "it was never started"

    def has_result(self) -> bool:
        # Listing the folder makes an NFS client forget that the file was missing.
        folder, name = os.path.split(result_path(self.base))
        return name in files.names_in(folder)


def tests_path(base: str) -> str:
    return base + ".tests.json"


def result_path(base: str) -> str:
    return base + ".result.json"


def new_folder(index: Index) -> str:
    """Each run has its own, so no earlier result can be taken for its."""
    runs = os.path.join(index.folder, "Output")
    os.makedirs(runs, exist_ok=True)
    return tempfile.mkdtemp(prefix="run-", dir=runs)


def deal(folder: str, label: str, tests: list[tuple[str, str]], count: int) -> list[Shard]:
    """Deals the tests out by name. lit's own sharding loses tests when its order changes."""
    count = min(count, len(tests))
    shards = []
    for number in range(1, count + 1):
        name = f"{label} shard {number}" if count > 1 else label
        shard = Shard(os.path.join(folder, str(number)), name, tests[number - 1 :: count])
        shared_files.write(tests_path(shard.base), json.dumps(list(map(" :: ".join, shard.tests))))
        shards.append(shard)
    return shards


def write_script(folder: str, index: Index, options: argparse.Namespace) -> str:
    """The program that runs one shard of `folder` on a node that shares this file system."""
    numbers = {"jobs": options.jobs, "gpu-jobs": options.gpu_jobs, "timeout": options.timeout}
    arguments = [index.folder, *options.names, "--run-only"]
    arguments += [f"--{name}={value}" for name, value in numbers.items() if value is not None]
    arguments += [f"--lit={argument}" for argument in options.lit]
    arguments += ["--verbose"] if options.verbose else []
    script = _SCRIPT.format(
        python=shlex.quote(sys.executable),
        folder=shlex.quote(folder),
        packages=shlex.quote(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))),
        arguments=" ".join(map(shlex.quote, arguments)),
    )
    path = os.path.join(folder, "shard.sh")
    shared_files.write(path, script, 0o777)
    return path


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turns Ctrl-C and its kin into an event, so that no job is left between two steps."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before):
            signal.signal(number, handler)


def merge(shards: list[Shard], stop: threading.Event) -> Results:
    """Every test of every shard, exactly once."""
    if not all(shard.has_result() for shard in shards):
        stop.wait(SETTLING_SECONDS)
    merged = Results(problems=["the run was interrupted"] if stop.is_set() else [])
    for shard in shards:
        merged.merge(_results_of(shard))
    merged.tests.sort(key=lambda test: (test.suite_id, test.name))
    for suite_id, gate in merged.targets.items():
        if not gate.ready and any(test.ran and test.suite_id == suite_id for test in merged.tests):
            gate.fatal, gate.reason = True, f"on one of its nodes, {gate.reason}"
    return merged


def _results_of(shard: Shard) -> Results:
    try:
        if not shard.has_result():
            raise Problem(f"{shard.label} left no result: {shard.fate}{_log_end(shard)}")
        results = Results.load(result_path(shard.base))
    except Problem as problem:
        results = Results(problems=[str(problem)])
    reported = {(test.suite_id, test.name): test for test in results.tests}
    why = results.problems[0] if results.problems else f"{shard.label} did not report it"
    results.tests = [reported.get(test) or _lost(*test, why) for test in shard.tests]
    return results


def _lost(suite_id: str, name: str, why: str) -> TestResult:
    suite, _, target = suite_id.partition("/")
    return TestResult(suite, target, name, "UNRESOLVED", why.partition("\n")[0] + "\n", 0.0)


def _log_end(shard: Shard) -> str:
    lines = files.text_of(shard.base + ".log").splitlines()[-LOG_LINES:]
    return "\n  ".join([f"\n{shard.base}.log ends:", *lines]) if lines else ""
