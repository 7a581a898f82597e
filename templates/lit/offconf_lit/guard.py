"""The test format that stands around every suite's own, so that green means it ran."""

from __future__ import annotations

import copy
import os
import re
import shutil
import time
from dataclasses import dataclass
from typing import Any, Iterable, Iterator

import lit.formats
import lit.Test
from lit.Test import FAIL, PASS, TIMEOUT, UNRESOLVED, UNSUPPORTED, Result

from . import environment, evidence, files, leftovers, limit, process, script, substitutions
from .extension import Extension
from .journal import NOT_RUN, Gate, Journal, name_of
from .layout import Problem, Suite, describe
from .node import Fit
from .request import Mode

CANARIES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "canaries")
BUILT_IN = {
    "openmp": "offconf-canary.c",
    "opencl": "offconf-opencl.c",
    "sycl": "offconf-sycl.cpp",
    "host": "offconf-threads.c",
}
# What a canary prints when its runtime works and offers no such device.
NO_DEVICE = re.compile(r"^(?:# \| )?canary: no device: (.*)", re.M)
# The first line of a canary's output that is likely to say what went wrong.
CAUSE = re.compile(
    r"^# \| (?!.*(?:Consult http|Source location))"
    r"(.*(?:error|canary:|cannot|fail|not found|undefined|no .*).*)",
    re.M | re.I,
)
# Failures that say nothing about the test, and so are not those that XFAIL expects.
ACCIDENT = re.compile(r"\S+: command not found|No space left on device|Disk quota exceeded")
EXIT_CODE = re.compile(r"^Exit Code: (\d+)$", re.M)
# The least that a canary gets, however short the limit for tests.
CANARY_SECONDS = 60.0
# A folder with one of these is a build directory or a bundle.
OURS = (".offconf", "offconf-bundle.json")


@dataclass
class Run:
    """All that a worker needs to know about one suite in this run."""

    suite: Suite
    mode: Mode
    journal: Journal
    extension: Extension
    timeout: float
    fit: Fit
    # Whether the user asked for this target.
    wanted: bool
    # How the suite's own config builds and runs a program, if that is known.
    canary_commands: str | None
    # Paths that a run line may hold unquoted.
    paths: list[str]
    variables: dict[str, str]


class Guard:
    def __init__(self, inner: Any, run: Run) -> None:
        self.inner = inner
        self.run = run

    def getTestsInDirectory(self, suite: Any, path: Any, lit_config: Any, config: Any) -> Any:
        with process.ending_on_error():
            _check_subfolders(suite.getSourcePath(path), lit_config, config)
        found = self.inner.getTestsInDirectory(suite, path, lit_config, config)
        canary = self.run.suite.canary
        return self._chosen((one for one in found if one.getSourcePath() != canary), lit_config)

    def getTestsForPath(self, suite: Any, path: Any, lit_config: Any, config: Any) -> Any:
        found = [lit.Test.Test(suite, path, config)]
        if hasattr(self.inner, "getTestsForPath"):
            found = self.inner.getTestsForPath(suite, path, lit_config, config)
        return self._chosen(found, lit_config)

    def execute(self, test: Any, lit_config: Any) -> Any:
        try:
            return self._execute_and_report(test, lit_config)
        except (OSError, Problem) as error:
            result = Result(UNRESOLVED, describe(error) + "\n")
        try:
            self.run.journal.add_test(test, UNRESOLVED.name, result)
        except OSError as error:
            result.output += f"the result cannot be stored: {describe(error)}\n"
        return result

    def _chosen(self, tests: Iterable[Any], lit_config: Any) -> Iterator[Any]:
        main = process.of(os.path.dirname(os.path.dirname(self.run.suite.folder)), lit_config)
        only = None if main.request.only is None else set(main.request.only)
        for test in tests:
            if only is None or f"{self.run.suite.id} :: {name_of(test)}" in only:
                if getattr(test, "gtest_json_file", None):
                    # lit would put it beside the program, and name it after `suite/target`.
                    test.gtest_json_file = f"{main.journal.folder}/{len(main.tests)}.json"
                yield main.add_test(test)

    def _execute_and_report(self, test: Any, lit_config: Any) -> Any:
        run = self.run
        if lit_config.noExecute or run.mode is Mode.LIST:
            result = Result(UNSUPPORTED, "not executed")
            run.journal.add_test(test, UNSUPPORTED.name, result)
            return result
        gate, is_first = run.journal.gate(run.suite.id, lambda: self._open_gate(test, lit_config))
        if not gate.ready:
            result = Result(UNSUPPORTED, f"not run: {gate.reason}")
            # One test carries the failure, so that the cause is told once.
            if gate.fatal and is_first:
                result = Result(UNRESOLVED, f"{result.output}\n{gate.output}")
            run.journal.add_test(test, NOT_RUN, result)
            return result
        start = time.monotonic()
        inner = script.with_run_lines(self.inner, test, run.suite.run)
        result = self._execute(inner, test, lit_config, run.timeout)
        result.elapsed = time.monotonic() - start
        finished = _with_result(test, result)
        for part in _parts(finished):
            whole = None if part is finished else test
            run.journal.add_test(part, part.result.code.name, part.result, whole)
        return result

    def _open_gate(self, test: Any, lit_config: Any) -> Gate:
        gate = copy.copy(self.run.fit.refusal) or self._try_canary(test, lit_config)
        gate.fatal |= self.run.wanted and not gate.ready
        return gate

    def _try_canary(self, test: Any, lit_config: Any) -> Gate:
        run, fit = self.run, self.run.fit
        seconds = run.timeout and max(run.timeout, CANARY_SECONDS)
        # Of a CMake project's suite in a style of its own, nothing says how it builds a program.
        if run.suite.site_config and not (run.suite.canary or run.canary_commands):
            return Gate("ready")
        canary = self._canary(test)
        form = script.with_run_lines(lit.formats.ShTest(), canary, run.suite.run or ["%canary"])
        result = self._execute(form, canary, lit_config, seconds)
        if result.code == PASS or not (run.extension.executes or result.code.isFailure):
            return Gate("ready")
        absent = NO_DEVICE.search(result.output)
        if absent:
            fatal = bool(run.suite.vendor) and not fit.may_be_absent
            return Gate("not run", f"no device: {absent.group(1)}", fatal, result.output)
        cause = CAUSE.search(result.output)
        if result.code == FAIL:
            reason = "the canary failed" + (f": {cause.group(1).strip()[:200]}" if cause else "")
        else:
            first_line = result.output.strip().partition("\n")[0]
            reason = f"the canary is {result.code.name.lower()}: {first_line}"
        if run.mode is Mode.FULL and run.suite.cc and not shutil.which(run.suite.cc[0]):
            reason += "; with no compiler here, use `offconf test --run-only` after `--build-only`"
        reason += f"; {fit.remark}" if fit.remark else ""
        fatal = not fit.may_be_absent or result.code == UNRESOLVED
        return Gate("not run", reason, fatal, result.output)

    def _canary(self, test: Any) -> Any:
        """A test like the suite's others, under its top config."""
        suite = self.run.suite
        folder, name = os.path.split(suite.canary or os.path.join(CANARIES, BUILT_IN[suite.model]))
        config = copy.copy(test.suite.config)
        commands = self.run.canary_commands or "%offconf-compile-and-run"
        config.substitutions = [("%canary", commands), *config.substitutions]
        config.unsupported, config.limit_to_features = False, set()
        home = copy.copy(test.suite)
        home.source_root = folder
        return lit.Test.Test(home, (name,), config)

    def _execute(self, inner: Any, test: Any, lit_config: Any, seconds: float) -> Any:
        """In a process of its own, which may change the test and lit as it likes."""

        def work() -> Any:
            try:
                result = self._judge(inner, test, lit_config)
            except Exception as error:
                if lit_config.debug:
                    raise
                result = Result(UNRESOLVED, describe(error) + "\n")
            return result, (test.xfails, test.requires, test.unsupported)

        # Two nodes may run the same test at once, and would share its `%t`.
        folder, name = os.path.split(test.getExecPath())
        with files.locked(os.path.join(folder, "Output", f".{name}.running")):
            leftovers.clear_scratch(test)
            script.compile_patterns(test)
            answer, overran = limit.run(work, seconds)
        result = Result(UNRESOLVED, "the test's process ended with no result\n")
        if answer:
            result, (test.xfails, test.requires, test.unsupported) = answer
        if overran:
            message = f"it was stopped after {seconds:g} s; allow more with --timeout\n"
            return Result(TIMEOUT, message + result.output)
        return result

    def _judge(self, inner: Any, test: Any, lit_config: Any) -> Any:
        run, lines = self.run, []
        if isinstance(inner, lit.formats.ShTest) and not test.config.unsupported:
            unreadable = script.unreadable(test.getSourcePath())
            if unreadable:
                return Result(UNRESOLVED, unreadable + "\n")
            lines = script.written_lines(test, inner)
        if run.suite.fortran_flags is None and substitutions.is_fortran(test.getSourcePath()):
            return Result(UNSUPPORTED, f"flang does not take {' '.join(run.suite.variant_flags)}\n")
        script.fit(run.suite, test, lines, run.paths)
        found = evidence.Evidence()
        if lines:
            needs_flags = run.suite.is_foreign and not run.canary_commands
            found = evidence.examine(run.suite, test, inner, lines, needs_flags)
        if found.disabled:
            reason = f"the suite's config makes {found.disabled} do nothing for {run.suite.target}"
            return Result(UNRESOLVED, f"{reason}; check the targets that it is given\n")
        if not found.has_work:
            return Result(UNSUPPORTED, found.elsewhere)

        result = run.extension.execute(test, lit_config, inner.execute)
        result = Result(*result) if isinstance(result, tuple) else result
        if result.code == FAIL and environment.NO_CXX in result.output:
            advice = "configure with -Dtest-cxx=PROGRAM"
            return Result(UNRESOLVED, f"no C++ compiler was found; {advice}\n")
        ended = EXIT_CODE.search(result.output) if result.code == FAIL else None
        if ended and int(ended[1]) == run.suite.skip_code:
            return Result(UNSUPPORTED, f"it ended with the skip code\n\n{result.output}")
        is_expected = result.code == FAIL and not _with_result(test, result).result.code.isFailure
        if is_expected or not (result.code.isFailure or result.code == UNSUPPORTED):
            result = self._doubt(test, result, found) or result
        # A pass is a failure too where the test was expected to fail.
        if lines and (result.code == FAIL or (result.code == PASS and test.xfails)):
            command = script.rerun_command(run.suite, test, inner, run.variables)
            result.output += f"\nTo rerun it: {command}\n" if command else ""
        return result

    def _doubt(self, test: Any, result: Any, found: evidence.Evidence) -> Any:
        """The verdict that takes the place of a harmless one, if that rests on nothing."""
        if found.missing and self.run.mode is not Mode.REPLAY:
            return Result(UNRESOLVED, f"{found.missing}: command not found\n\n{result.output}")
        accidents = ACCIDENT.findall(result.output) if result.code == FAIL else []
        # One of the test's own programs is missing because its compile failed.
        for accident in accidents:
            if os.path.basename(test.getExecPath()) not in accident:
                return Result(UNRESOLVED, f"it failed by accident: {accident}\n\n{result.output}")
        if found.elsewhere and result.code != FAIL:
            return Result(UNSUPPORTED, found.elsewhere)
        return None


def _with_result(test: Any, result: Any) -> Any:
    """The test as lit will have it, with XFAIL applied to its result."""
    finished = copy.copy(test)
    finished.setResult(copy.copy(result))
    return finished


def _parts(test: Any) -> list[Any]:
    """The cases of a GoogleTest program. lit reads their report later, and removes it."""
    report = getattr(test, "gtest_json_file", None)
    if not report or not os.path.exists(report):
        return [test]
    trial = copy.copy(test)
    trial.gtest_json_file = shutil.copy(report, f"{report}.copy")
    parts = lit.formats.GoogleTest.post_process_shard_results([trial], [trial])[0]
    for part in parts:
        if part.result.code is lit.Test.SKIPPED:
            part.result.code = UNSUPPORTED
    if not parts:
        test.result.code = UNSUPPORTED
    return [test if part is trial else part for part in parts] or [test]


def _check_subfolders(folder: str, lit_config: Any, config: Any) -> None:
    """lit would run a suite inside this one with no canary, and for no target."""
    for entry in os.scandir(folder):
        if not entry.is_dir() or entry.name in ("Output", ".git", ".svn", *config.excludes):
            continue
        if any(os.path.exists(os.path.join(entry.path, name)) for name in OURS):
            config.excludes = {*config.excludes, entry.name}
            continue
        for name in (*lit_config.site_config_names, *lit_config.config_names):
            if os.path.exists(os.path.join(entry.path, name)):
                option = f"-Dlit-attributes='excludes=[\"{entry.name}\"]'"
                raise Problem(
                    f"{entry.path}/{name} starts a suite inside another\n"
                    f"help: call it lit.local.cfg, or leave it out with `excludes` or {option}"
                )
