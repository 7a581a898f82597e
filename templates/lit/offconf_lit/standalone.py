"""Runs a bundle's tests where offconf cannot run, as on another CPU. lit gives the exit code."""

from __future__ import annotations

import argparse
import glob
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict

from . import files
from .journal import Journal
from .layout import Index, Problem, Suite, describe
from .request import Mode, Request

# How the reports of offconf and of lit start.
REPORT = re.compile(r'$|\{\s*"format": 1,\s*"tests"|<\?xml [^>]*>\s*<testsuites ')


def main(test_folder: str, argv: list[str]) -> int:
    end = argv.index("--") if "--" in argv else len(argv)
    parser = _parser()
    options = parser.parse_intermixed_args(argv[:end])
    options.lit += argv[end + 1 :]
    try:
        reports = list(filter(None, [options.junit, options.results]))
        for path in filter(_is_stored, reports):
            if not REPORT.match(files.read(path)):
                parser.error(f"{path} is in the way: it is not an earlier test report")
        for path in reports:
            _clear_report(path)
        return _run(Index.load(test_folder), options)
    except (OSError, Problem) as error:
        print(f"error: {describe(error)}", file=sys.stderr)
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="run", description="Runs the tests of this bundle.")
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="plugins, test targets or suites (default: all)")
    add("--filter", metavar="REGEX", help="only tests whose name matches")
    add("--junit", metavar="FILE", help="write the results as JUnit XML")
    add("--results", metavar="FILE", help="write the results as JSON")
    add("-j", "--jobs", type=int, help="how many tests run at once")
    add("--gpu-jobs", type=int, help="how many of them may use one vendor's GPUs")
    add("--timeout", type=float, metavar="SECONDS", help="the limit for each test; 0 is none")
    add("-v", "--verbose", action="store_true", help="show every test's commands and output")
    add("--lit", action="append", default=[], metavar="ARG", help="an argument for lit")
    add("--run-only", action="store_true", help=argparse.SUPPRESS)
    return parser


def _is_stored(path: str) -> bool:
    return os.path.isfile(path) and not path.startswith(("/dev/std", "/dev/fd/"))


def _clear_report(path: str) -> None:
    if _is_stored(path):
        os.truncate(path, 0)
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)


def _run(index: Index, options: argparse.Namespace) -> int:
    names = set(options.names)
    suites = [index.suite(suite_id) for suite_id in index.suites]
    known = {name for suite in suites for name in (suite.name, *_targets(suite))}
    for name in sorted(names - known):
        print(f"error: this bundle has no `{name}`", file=sys.stderr)
        print(f"help: choose from: {', '.join(sorted(known))}", file=sys.stderr)
        return 1 if name in index.off or name in index.plugins else 2
    chosen = [one for one in suites if not names or names & {one.name, *_targets(one)}]
    named = [suite.id for suite in chosen if names & _targets(suite)]
    targets = names.union(*(index.plugins.get(name, []) for name in names))
    off = [
        f"{suite_id} is off: {reason}"
        for suite_id, reason in index.off_suites.items()
        if suite_id.partition("/")[2] in targets
    ]

    with tempfile.TemporaryDirectory(prefix="offconf-") as folder:
        request = Request(Mode.REPLAY, folder, None, named, whole=not names)
        request.timeout, request.gpu_jobs = options.timeout, options.gpu_jobs
        files.write(f"{folder}/request.json", json.dumps(asdict(request)))
        command = [sys.executable, str(index.lit), *index.lit_args, *options.lit]
        command += ["-a" if options.verbose else "-v", f"-Doffconf_request={folder}/request.json"]
        flags = {"filter": options.filter, "threads": options.jobs}
        flags["xunit-xml-output"] = options.junit
        command += [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
        code = _attend(command + [suite.folder for suite in chosen])
        if options.results:
            _write_results(options.results, folder, off)
    for problem in off:
        print(f"error: {problem}", file=sys.stderr)
    return int(code != 0 or bool(off))


def _targets(suite: Suite) -> set[str]:
    return {suite.target, suite.id, suite.plugin or suite.target}


def _attend(command: list[str]) -> int:
    """If we are told to stop, so is lit, which then ends its tests."""
    with subprocess.Popen(command) as lit:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: lit.terminate())
        return lit.wait()


def _write_results(path: str, folder: str, problems: list[str]) -> None:
    tests, targets = [], {}
    journals = [Journal(one) for one in glob.glob(f"{glob.escape(folder)}/offconf-*")]
    for journal in journals:
        tests += journal.events("test")
        targets.update({event["suite_id"]: event["gate"] for event in journal.events("gate")})
        problems = problems + journal.events("problem")
    if not any(journal.events("ended") for journal in journals):
        problems = [*problems, "lit did not come to its end"]
    for test in tests:
        del test["part_of"]
    with open(path, "a", encoding="utf-8") as file:
        results = {"format": 1, "tests": tests, "targets": targets, "problems": problems}
        file.write(json.dumps(results, indent=1) + "\n")
