"""Runs lit for the chosen test targets, and judges the outcome."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from typing import Any, Callable, Mapping, Sequence

from . import devices, files, freshness, report
from .layout import Index, Problem, Suite, is_named
from .results import NOT_RUN, Gate, Results, TestResult
from .session import Session

LIT_DID_NOT_START = 2


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="run", description="Runs the lit suites.")
    add = parser.add_argument
    add("test_dir", help=argparse.SUPPRESS)
    add("names", nargs="*", metavar="NAME", help="plugins, test targets or suites (default: all)")
    # Ninja has just vouched for the build, which file times alone cannot when clocks differ.
    add("--just-built", action="store_true", help=argparse.SUPPRESS)
    add("--filter", type=_pattern, metavar="REGEX", help="only tests whose name matches")
    add("--junit", metavar="FILE", help="write the results as JUnit XML")
    add("--results", metavar="FILE", help="write the results as JSON")
    add("-j", "--jobs", type=int, help="how many tests run at once")
    add("--gpu-jobs", type=int, help="how many of them may use one vendor's GPUs")
    add("--timeout", type=float, metavar="SECONDS", help="the limit for each test; 0 is none")
    add("-v", "--verbose", action="store_true", help="show every test's commands and output")
    add("--lit", action="append", default=[], metavar="ARG", help="an argument for lit")
    return parser


def main(argv: list[str]) -> int:
    options = parser().parse_intermixed_args(argv)
    return attempt(lambda: run_here(Index.load(options.test_dir), options), options)


def run_here(
    index: Index, options: argparse.Namespace, params: Mapping[str, str] | None = None
) -> Results:
    """Runs what the options choose on this node's devices."""
    results = run(index, index.select(options.names), options, params)
    if not options.names:
        results.problems += devices.Survey(index, index.query_timeout).untested()
    return results


def attempt(work: Callable[[], Results], options: argparse.Namespace) -> int:
    """Finishes a run however it ends, so that no earlier report is left to stand for it."""
    try:
        return finish(work(), options)
    except Problem as problem:
        finish(Results(problems=[str(problem)]), options)
        return problem.code
    except KeyboardInterrupt:
        finish(Results(problems=["the run was interrupted"]), options)
        return 128 + signal.SIGINT


def run(
    index: Index,
    suites: list[Suite],
    options: argparse.Namespace,
    params: Mapping[str, str] | None = None,
    lit_args: Sequence[str] = (),
) -> Results:
    """One lit process for all these suites."""
    stale = not options.just_built and freshness.stale(index)
    if stale:
        raise Problem(f"{stale}\nhelp: run `offconf build` on the host that configured it")
    with tempfile.TemporaryDirectory(prefix="offconf-") as folder:
        output = os.path.join(folder, "lit.json")
        style = ["-a"] if options.verbose else ["-sv"] if sys.stdout.isatty() else ["-v"]
        arguments = [*style, *lit_args, "-o", output]
        code = _attend(_lit(index, suites, options, folder, params, arguments))
        results = Results(targets=Session(folder).gates([suite.id for suite in suites]))
        if os.path.exists(output):
            results.tests = [
                _result(one, results) for one in json.loads(files.read(output))["tests"]
            ]
    if not options.filter and "offconf_only" not in (params or {}):
        results.targets = {**_idle_rows(index, suites, options.names), **results.targets}
    explained = code == 1 and results.exit_code() == 1
    if code == LIT_DID_NOT_START and not results.tests:
        results.problems.append("no test ran: lit found none to run, or gave the reason above")
    elif code != 0 and not explained:
        results.problems.append(f"lit ended with status {code}")
    return results


def list_tests(
    index: Index,
    suites: list[Suite],
    options: argparse.Namespace,
    params: Mapping[str, str] | None = None,
) -> list[tuple[str, str]]:
    """The suite and name of every test that passes the filter."""
    with tempfile.TemporaryDirectory(prefix="offconf-") as folder:
        command = _lit(index, suites, options, folder, params, ["--show-tests"])
        listing = subprocess.run(command, stdout=subprocess.PIPE)
    if listing.returncode != 0:
        raise Problem("lit could not list the tests")
    names = [line[2:] for line in os.fsdecode(listing.stdout).splitlines() if " :: " in line]
    chosen = [name for name in names if re.search(options.filter or "", name, re.I)]
    return [(name.partition(" :: ")[0], name.partition(" :: ")[2]) for name in chosen]


def finish(results: Results, options: argparse.Namespace) -> int:
    """Prints the summary, writes the reports, and gives the exit code."""
    try:
        if options.results:
            results.save(options.results)
        if options.junit:
            files.deliver(options.junit, report.junit(results))
    except OSError as error:
        results.problems.append(f"cannot write a report: {error}")
    table = report.summary(results)
    if table:
        sys.stdout.buffer.write(b"\n" + table.encode(errors="replace"))
        sys.stdout.flush()
    for message in results.errors():
        print(f"error: {message}", file=sys.stderr)
    return results.exit_code()


def _idle_rows(index: Index, suites: list[Suite], names: list[str]) -> dict[str, Gate]:
    """Suites that are off or have no tests still show in the table."""
    rows = {suite.id: Gate("ready") for suite in suites}
    targets = {suite.target for suite in suites if suite.id not in names and is_named(suite, names)}
    for suite_id, reason in index.off_suites.items():
        if not names or suite_id.partition("/")[2] in targets:
            rows[suite_id] = Gate("off", reason)
    return rows


def _lit(
    index: Index,
    suites: list[Suite],
    options: argparse.Namespace,
    session: str,
    params: Mapping[str, str] | None,
    arguments: list[str],
) -> list[str]:
    named = [suite.id for suite in suites if is_named(suite, options.names)]
    values = {
        "offconf_session": session,
        "offconf_named": json.dumps(named),
        "offconf_just_built": options.just_built or None,
        "gpu_jobs": options.gpu_jobs,
        "test_timeout": options.timeout,
        **(params or {}),
    }
    command = [*_lit_program(index), *index.lit_args, *options.lit, *arguments]
    command += [f"--param={name}={value}" for name, value in values.items() if value is not None]
    command += [f"--filter={options.filter}"] if options.filter else []
    command += [f"-j{options.jobs}"] if options.jobs is not None else []
    return command + [suite.folder for suite in suites]


def _lit_program(index: Index) -> list[str]:
    """The configured lit, or else the one that this node has."""
    if index.lit and index.lit.endswith(".py") and os.path.exists(index.lit):
        return [sys.executable, index.lit]
    for name in filter(None, [index.lit, "lit", "llvm-lit"]):
        found = shutil.which(name)
        if found:
            return [found]
    module = importlib.util.find_spec("lit")
    if module and module.origin and module.origin.endswith(".py"):
        return [sys.executable, "-c", "from lit.main import main; main()"]
    missing = f"lit was not found at {index.lit} or" if index.lit else "lit was not found"
    raise Problem(f"{missing} on PATH\nhelp: `pip install lit`, or configure with -Dlit=PROGRAM")


def _attend(command: list[str]) -> int:
    """Runs lit to its end. If we are told to stop, so is lit, which then ends its tests."""
    try:
        process = subprocess.Popen(command)
    except OSError as error:
        raise Problem(f"cannot start {command[0]}: {error.strerror}") from None
    stopped: list[int] = []

    def stop(number: int, _: Any) -> None:
        if not stopped:
            process.send_signal(signal.SIGINT)
        stopped.append(number)

    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = [signal.signal(number, stop) for number in numbers]
    code = process.wait()
    for number, handler in zip(numbers, before):
        signal.signal(number, handler)
    if stopped:
        raise KeyboardInterrupt
    return code


def _result(test: dict[str, Any], results: Results) -> TestResult:
    suite_id, _, name = test["name"].partition(" :: ")
    suite, _, target = suite_id.partition("/")
    gate = results.targets.get(suite_id)
    code = NOT_RUN if gate and not gate.ready else test["code"]
    return TestResult(suite, target, name, code, test["output"], test["elapsed"] or 0.0)


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from None
    return text
