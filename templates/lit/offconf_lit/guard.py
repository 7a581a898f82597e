"""The test format that stands around every suite's own, so that green means it ran."""

from __future__ import annotations

import copy
import os
import re
import shutil
import traceback
from dataclasses import dataclass
from typing import Any, Iterator

import lit.formats
import lit.Test

from . import environment, files, limit, script
from .extension import Extension
from .layout import Suite
from .results import Gate
from .session import Session

CANARIES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "canaries")
BUILT_IN = {"openmp": "offconf-canary.c", "opencl": "offconf-opencl.c", "sycl": "offconf-sycl.cpp"}
# What a canary prints when its runtime works and offers no such device.
NO_DEVICE = re.compile(r"^(?:# \| )?canary: no device: (.*)", re.M)
# The first line of a canary's output that is likely to say what went wrong.
CAUSE = re.compile(
    r"^# \| (?!.*(?:Consult http|Source location))"
    r"(.*(?:error|canary:|cannot|fail|not found|undefined|no .*).*)",
    re.M | re.I,
)
# The least that a canary gets, however short the limit for tests.
CANARY_SECONDS = 60.0


@dataclass
class Run:
    """All that a worker needs to know about one suite in this run."""

    suite: Suite
    session: Session
    extension: Extension
    timeout: float
    # The verdict, if it is known without a canary.
    refusal: Gate | None
    # What to say if the canary fails, and whether that alone fails the run.
    doubt: Gate
    # Whether the user asked for this target.
    wanted: bool
    canary_commands: str
    # Paths that a run line may hold unquoted.
    paths: list[str]
    variables: dict[str, str]
    only: set[str] | None


class Guard:
    def __init__(self, inner: Any, run: Run) -> None:
        self.inner = inner
        self.run = run

    def getTestsInDirectory(self, *args: Any) -> Iterator[Any]:
        return filter(self._is_selected, self.inner.getTestsInDirectory(*args))

    def getTestsForPath(self, suite: Any, path: Any, lit_config: Any, config: Any) -> Any:
        if hasattr(self.inner, "getTestsForPath"):
            return self.inner.getTestsForPath(suite, path, lit_config, config)
        return [lit.Test.Test(suite, path, config)]

    def execute(self, test: Any, lit_config: Any) -> Any:
        if lit_config.noExecute:
            return lit.Test.Result(lit.Test.UNSUPPORTED, "not executed")
        suite, session = self.run.suite, self.run.session
        with files.locked(session.gate_path(suite.id) + ".lock"):
            gate = session.gate(suite.id)
            is_first = gate is None
            if gate is None:
                gate = self._open_gate(test, lit_config)
                gate.fatal |= self.run.wanted and not gate.ready
                session.set_gate(suite.id, gate)
        if not gate.ready:
            # One test carries the failure, so that the cause is told once.
            if gate.fatal and is_first:
                return lit.Test.Result(
                    lit.Test.UNRESOLVED, f"not run: {gate.reason}\n{gate.output}"
                )
            return lit.Test.Result(lit.Test.UNSUPPORTED, f"not run: {gate.reason}")
        result = self._execute(self.inner, test, lit_config, self.run.timeout)
        if result.code != lit.Test.UNSUPPORTED:
            session.note_that_a_test_ran()
        return result

    def _is_selected(self, test: Any) -> bool:
        if test.getSourcePath() == self.run.suite.canary:
            return False
        return self.run.only is None or test.getFullName() in self.run.only

    def _open_gate(self, test: Any, lit_config: Any) -> Gate:
        run = self.run
        if run.refusal:
            return run.refusal
        seconds = run.timeout and max(run.timeout, CANARY_SECONDS)
        result = self._execute(lit.formats.ShTest(), self._canary(test), lit_config, seconds)
        if result.code == lit.Test.PASS or not (run.extension.executes or result.code.isFailure):
            return Gate("ready")
        absent = NO_DEVICE.search(result.output)
        if absent:
            reason = f"no device: {absent.group(1)}"
            return Gate(
                "not run", reason, run.doubt.fatal and bool(run.suite.vendor), result.output
            )
        cause = CAUSE.search(result.output)
        if result.code == lit.Test.FAIL:
            reason = "the canary failed" + (f": {cause.group(1).strip()[:200]}" if cause else "")
        else:
            first_line = result.output.strip().partition("\n")[0]
            reason = f"the canary is {result.code.name.lower()}: {first_line}"
        if run.suite.cc and not shutil.which(run.suite.cc[0]):
            reason += "; with no compiler here, use `offconf test --run-only` after `--build-only`"
        reason += f"; {run.doubt.reason}" if run.doubt.reason else ""
        fatal = run.doubt.fatal or result.code == lit.Test.UNRESOLVED
        return Gate("not run", reason, fatal, result.output)

    def _canary(self, test: Any) -> Any:
        """A test like the suite's others, under its top config."""
        suite = self.run.suite
        folder, name = os.path.split(suite.canary or os.path.join(CANARIES, BUILT_IN[suite.model]))
        config = copy.copy(test.suite.config)
        config.substitutions = [("%canary", self.run.canary_commands), *config.substitutions]
        config.unsupported, config.limit_to_features = False, set()
        home = copy.copy(test.suite)
        home.source_root = folder
        return lit.Test.Test(home, (name,), config)

    def _execute(self, inner: Any, test: Any, lit_config: Any, seconds: float) -> Any:
        run = self.run
        has_run_lines = isinstance(inner, lit.formats.ShTest) and not test.config.unsupported
        lines = script.written_lines(test) if has_run_lines else []
        if script.is_idle(run.suite, lines, test.config.substitutions):
            return lit.Test.Result(
                lit.Test.UNSUPPORTED, f"it has no command for {run.suite.target}"
            )

        def work() -> Any:
            script.fit(run.suite, test, lines, run.paths)
            try:
                result = run.extension.execute(test, lit_config, inner.execute)
            except Exception:
                result = lit.Test.Result(lit.Test.UNRESOLVED, traceback.format_exc())
            if isinstance(result, tuple):
                result = lit.Test.Result(*result)
            if result.code == lit.Test.FAIL and environment.NO_CXX in result.output:
                advice = "no C++ compiler was found; configure with -Dtest-cxx=PROGRAM\n"
                result = lit.Test.Result(lit.Test.UNRESOLVED, advice)
            if lines and result.code in (lit.Test.FAIL, lit.Test.PASS):
                self._offer_rerun(test, result)
            return result, (test.xfails, test.requires, test.unsupported)

        # Two nodes may run the same test at once, and would share its `%t`.
        folder, name = os.path.split(test.getExecPath())
        with files.locked(os.path.join(folder, "Output", f".{name}.running")):
            answer, overran = limit.run(work, seconds)
        result = lit.Test.Result(lit.Test.UNRESOLVED, "the test's process ended with no result\n")
        if answer:
            result, (test.xfails, test.requires, test.unsupported) = answer
        if overran:
            message = f"it was stopped after {seconds:g} s; allow more with --timeout\n"
            return lit.Test.Result(lit.Test.TIMEOUT, message + result.output)
        return result

    def _offer_rerun(self, test: Any, result: Any) -> None:
        # A pass is a failure too where the test was expected to fail.
        if result.code == lit.Test.FAIL or test.xfails:
            command = script.rerun_command(self.run.suite, test, self.run.variables)
            result.output += f"\nTo rerun it: {command}\n" if command else ""
