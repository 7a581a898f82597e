"""Running tests as Slurm job arrays, one for each target."""

from __future__ import annotations

import argparse
import collections
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

from offconf_lit.layout import Index, Problem, Suite, UsageProblem

from . import settings, shards

TESTS_IN_A_SHARD = 50
MOST_SHARDS = 8
# Any other state, even one that a later Slurm adds, means that the task may yet run.
ENDED = (
    *("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "PREEMPTED"),
    *("OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE", "REVOKED", "SPECIAL_EXIT"),
)
# Polling slows down to this, to spare the controller.
LONGEST_PAUSE = 15.0
# How long the controller may stay silent before its jobs are given up.
PATIENCE_SECONDS = 600.0
# sbatch itself retries for two minutes when the controller is busy.
COMMAND_SECONDS = 180.0


@dataclass
class Request:
    """What to ask of Slurm for one target."""

    target: str
    arguments: list[str]
    shard_count: int | None


def requests(index: Index, suites: list[Suite], options: argparse.Namespace) -> list[Request]:
    for program in ("sbatch", "squeue", "scancel"):
        if not shutil.which(program):
            advice = "run this where Slurm's commands are on PATH, or use --launcher"
            raise Problem(f"{program} was not found\nhelp: {advice}")
    configured = settings.configured(index)
    by_target = {suite.target: suite for suite in suites}
    return [_request(index, suite, options, configured) for suite in by_target.values()]


def _request(
    index: Index, suite: Suite, options: argparse.Namespace, configured: dict[str, str]
) -> Request:
    def given(name: str) -> list[str]:
        return settings.for_suite(f"--{name}", getattr(options, name), index, suite)

    saved = [configured.get(name, "") for name in ("slurm", f"slurm.{suite.plugin}")]
    arguments = [w for text in saved + given("sbatch") for w in settings.words("--sbatch", text)]
    # Each is one argument and never a line of the script, so it stays text.
    for name in ("partition", "gres", "constraint", "time"):
        arguments += [f"--{name}={value}" for value in given(name)[-1:] if value]
    names_gpus = any(re.match("--gres(=|$)|--gpus|-G", word) for word in arguments)
    is_settled = names_gpus or given("gres") or "SBATCH_GRES" in os.environ
    if (suite.vendor or suite.target.endswith("-gpu")) and not is_settled:
        arguments.append("--gres=gpu:1")
    count = given("shards")[-1:]
    if count and not re.fullmatch("[1-9][0-9]{0,5}", count[0]):
        raise UsageProblem(f"--shards {count[0]}: that is not a number above 0")
    return Request(suite.target, arguments, int(count[0]) if count else None)


def run(
    wanted: list[Request],
    tests: list[tuple[str, str]],
    folder: str,
    script: shards.ScriptWriter,
    stop: threading.Event,
) -> list[shards.Shard]:
    """Submits the tests and waits for them. No job is left behind."""
    everything: list[shards.Shard] = []
    # By job and task, as in `12_3`.
    waiting: dict[str, shards.Shard] = {}
    try:
        for request in wanted:
            own = [test for test in tests if test[0].partition("/")[2] == request.target]
            count = request.shard_count or min(MOST_SHARDS, len(own) // TESTS_IN_A_SHARD + 1)
            home = os.path.join(folder, request.target)
            array = shards.deal(home, request.target, own, count)
            everything += array
            if array and not stop.is_set():
                waiting.update(_submit(request, array, script(home)))
        _wait(waiting, stop)
    finally:
        _cancel(waiting)
    return everything


def _submit(request: Request, array: list[shards.Shard], script: str) -> dict[str, shards.Shard]:
    # The script opens its own log: Slurm would expand any `%` in the path.
    defaults = [f"--job-name=offconf-{request.target}", "--output=/dev/null", "--no-requeue"]
    answer = _slurm(
        "sbatch", *defaults, *request.arguments, "--parsable", f"--array=1-{len(array)}", script
    )
    job = re.search(r"^(\d+)(;.*)?$", answer.stdout, re.MULTILINE)
    if not job:
        complaint = " ".join(answer.stderr.split()) or "it printed no job number"
        for shard in array:
            shard.fate = f"it could not be submitted: {complaint}"
        return {}
    sys.stderr.write(answer.stderr)
    print(f"{request.target}: submitted job {job[1]} in {len(array)} shard(s)", file=sys.stderr)
    return {f"{job[1]}_{number}": shard for number, shard in enumerate(array, 1)}


def _wait(waiting: dict[str, shards.Shard], stop: threading.Event) -> None:
    """Takes tasks out of `waiting` as they end."""
    total, pause, heard, shown = len(waiting), 0.25, time.monotonic(), ""
    while waiting and not stop.wait(pause):
        pause = min(pause * 1.2, LONGEST_PAUSE)
        states = _states(waiting)
        if states is None:
            if time.monotonic() - heard > PATIENCE_SECONDS:
                return
            progress = "squeue does not answer; still trying"
        else:
            heard = time.monotonic()
            for task in list(waiting):
                if task not in states:
                    waiting.pop(
                        task
                    ).fate = f"job {task} left the queue; it may have been cancelled"
                elif states[task].split()[0] in ENDED:
                    waiting.pop(task).fate = f"Slurm reports job {task} as {states[task]}"
            active = collections.Counter(states[task].lower() for task in waiting)
            counts = [f"{count} {state}" for state, count in sorted(active.items())]
            progress = ", ".join([f"{total - len(waiting)} of {total} shards ended", *counts])
        if progress != shown:
            shown = progress
            print(progress, file=sys.stderr)


def _states(waiting: dict[str, shards.Shard]) -> dict[str, str] | None:
    """Each task's state and the reason for it, or None if Slurm cannot say."""
    jobs = "--jobs=" + ",".join(_jobs(waiting))
    answer = _slurm("squeue", "--noheader", "--array", "--states=all", jobs, "--format=%F_%K %T %r")
    if answer.returncode != 0:
        return {} if "Invalid job id" in answer.stderr else None
    rows = re.findall(r"^(\S+) (\S+) ?(.*)$", answer.stdout, re.MULTILINE)
    return {task: state if why in ("", "None") else f"{state} ({why})" for task, state, why in rows}


def _cancel(waiting: dict[str, shards.Shard]) -> None:
    if not waiting:
        return
    jobs = _jobs(waiting)
    is_cancelled = _slurm("scancel", *jobs).returncode == 0
    outcome = "was cancelled" if is_cancelled else "may still be queued: scancel failed"
    for task, shard in waiting.items():
        shard.fate = f"job {task} {outcome}"
    print(f"job {', '.join(jobs)} {outcome}", file=sys.stderr)


def _jobs(waiting: dict[str, shards.Shard]) -> list[str]:
    return sorted({task.partition("_")[0] for task in waiting})


def _slurm(*command: str) -> subprocess.CompletedProcess[str]:
    """In a session of its own, so that Ctrl-C cannot lose the number of a job just submitted."""
    # These would hide our jobs from `squeue` and `scancel`, or make `sbatch` wait.
    unwanted = ("SQUEUE_", "SCANCEL_", "SBATCH_WAIT")
    try:
        return subprocess.run(
            command,
            env={name: text for name, text in os.environ.items() if not name.startswith(unwanted)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            start_new_session=True,
            timeout=COMMAND_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))
