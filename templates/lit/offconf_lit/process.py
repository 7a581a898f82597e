"""The main lit process, which loads every config, finds the tests and gives the exit code."""

from __future__ import annotations

import atexit
import contextlib
import os
import shutil
import signal
import sys
import tempfile
import threading
from typing import Any, Iterator, NoReturn

import lit
import lit.Test

from . import request
from .journal import NOT_RUN, Journal, name_of
from .layout import Index, Problem, Suite, describe
from .leftovers import SharedFiles
from .node import Node

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# lit's pool cannot end if the same signal has killed a worker that held its lock.
SECONDS_TO_STOP = 10
OLDEST_LIT = 15


class LitProcess:
    """The part of a run that is about one build directory."""

    def __init__(self, folder: str, lit_config: Any) -> None:
        self.index = Index.load(folder)
        self.request = request.load(self.index, lit_config)
        self.journal = Journal(tempfile.mkdtemp(prefix="offconf-", dir=self.request.folder))
        self.journal.add("started", {"lit_package": os.path.dirname(os.path.abspath(lit.__file__))})
        self.suites: list[Suite] = []
        # The suites that must run.
        self.wanted: set[str] = set()
        # The folders through which lit came upon suites that the user did not name.
        self.browsed: set[str] = set()
        self.notes: set[str] = set()
        self.tests: list[Any] = []
        self.shared_files: dict[str, SharedFiles] = {}
        self._problems: list[str] | None = None
        atexit.register(self._end, os.getpid())
        _processes[folder] = self
        if lit.__versioninfo__[0] < OLDEST_LIT:
            advice = "`pip install lit`, or configure with -Dlit=PROGRAM"
            raise Problem(
                f"lit {lit.__version__} is too old: {OLDEST_LIT} is needed\nhelp: {advice}"
            )
        seconds = request.number(lit_config, "query_timeout", None, self.index.query_timeout)
        self.node = Node(self.index, self.request, seconds)

    def add_suite(self, suite: Suite) -> None:
        self.suites.append(suite)
        os.makedirs(suite.output(""), exist_ok=True)
        # Shards run side by side, perhaps with no locks. The run that dealt them has cleared.
        self.shared_files[suite.id] = SharedFiles(suite, clears=self.request.only is None)
        named = self.request.named
        if suite.forced or (suite.name not in self.browsed if named is None else suite.id in named):
            self.wanted.add(suite.id)
        for note in sorted(set(suite.notes) - self.notes):
            self.notes.add(note)
            print(f"warning: {note}", file=sys.stderr)

    def add_test(self, test: Any) -> Any:
        """Gives the test for lit to keep."""
        if self.request.lit_is_alone and not self.tests and type(test) is lit.Test.Test:
            test = FirstTest(test)
        self.tests.append(test)
        self.shared_files[test.suite.name].watch(test)
        return test

    def problems(self) -> list[str]:
        """Why the run is not green, apart from failed tests. It is known once lit has run them."""
        if self._problems is None:
            self._problems = self._find_problems() if self.has_run() else None
        return self._problems or []

    def has_run(self) -> bool:
        return bool(self.tests) and all(test.result for test in self.tests)

    def _find_problems(self) -> list[str]:
        reported = self.journal.events("test")
        names = {(f"{t['suite']}/{t['target']}", t["part_of"] or t["name"]) for t in reported}
        chosen = [test for test in self.tests if test.result.code is not lit.Test.EXCLUDED]
        lost = sum((test.suite.name, name_of(test)) not in names for test in chosen)
        problems = [f"lit stopped before {lost} of the tests had run"] if lost else []
        if not self.journal.events("gate"):
            return problems
        if self.request.mode is not request.Mode.RECORD and (self.request.whole or self.browsed):
            problems += self.node.untested()
        if self.request.lit_is_alone and not problems:
            problems += self._idle_targets(reported)
        return problems

    def _idle_targets(self, reported: list[Any]) -> list[str]:
        """lit itself exits 0 when every test is unsupported."""
        ran = {t["target"] for t in reported if t["code"] not in ("UNSUPPORTED", NOT_RUN)}
        if not ran:
            return ["no test ran"]
        opened = {event["suite_id"] for event in self.journal.events("gate")} & self.wanted
        wanted = {suite.plugin or suite.target for suite in self.suites if suite.id in opened}
        served = {suite.plugin or suite.target for suite in self.suites if suite.target in ran}
        return [f"no test ran for `{name}`" for name in sorted(wanted - served)]

    def _filtered_suites(self) -> list[str]:
        """Those of which `--filter` and its kin have left no test."""
        chosen = (t for t in self.tests if not (t.result and t.result.code is lit.Test.EXCLUDED))
        return sorted({t.suite.name for t in self.tests} - {t.suite.name for t in chosen})

    def _end(self, pid: int) -> None:
        if os.getpid() != pid:
            return
        try:
            for shared in self.shared_files.values():
                shared.note()
            problems = [] if _stop_signals else self.problems()
            if self.request.lit_is_alone:
                sys.stdout.flush()
                for event in self.journal.events("gate"):
                    if event["gate"]["state"] != "ready":
                        _say(f"{event['suite_id']}: not run: {event['gate']['reason']}")
            for problem in problems:
                self.report(problem)
            if not _stop_signals:
                self.journal.add("filtered", self._filtered_suites())
                self.journal.add("ended", {})
        except (OSError, ValueError) as error:
            _say(f"error: {describe(error)}")
        if not self.request.folder:
            shutil.rmtree(self.journal.folder, ignore_errors=True)

    def report(self, problem: str) -> None:
        """offconf prints what it finds in the journal."""
        if self.request.lit_is_alone:
            _say(f"error: {problem}")
        self.journal.add("problem", problem)


class FirstTest(lit.Test.Test):  # type: ignore[misc]
    """lit's exit code says whether any test is a failure, so this one answers for the run too."""

    def __init__(self, test: Any) -> None:
        self.__dict__ = dict(vars(test))

    def isFailure(self) -> bool:
        # The copies that come back from the workers answer only for themselves.
        own = [one for one in _processes.values() if one.tests and one.tests[0] is self]
        return bool(super().isFailure() or any(one.problems() for one in own))


_processes: dict[str, LitProcess] = {}
_stop_signals: list[int] = []


def of(folder: str, lit_config: Any) -> LitProcess:
    """The state for `<build>/test`."""
    if not _processes:
        _end_quietly()
    return _processes.get(folder) or LitProcess(folder, lit_config)


@contextlib.contextmanager
def ending_on_error() -> Iterator[None]:
    """For code that runs as part of a config, where lit would print a traceback."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        _fail(error)


def _fail(error: BaseException) -> NoReturn:
    _report(describe(error))
    sys.exit(1)


def _report(problem: str) -> None:
    try:
        next(iter(_processes.values())).report(problem)
    except (StopIteration, OSError):
        _say(f"error: {problem}")


def _say(line: str) -> None:
    with contextlib.suppress(OSError):
        print(line, file=sys.stderr, flush=True)


def _end_quietly() -> None:
    """Makes a signal end the tests too, and an exception in lit a message."""

    def stop(number: int, _: Any) -> None:
        if not _stop_signals:
            _stop_signals.append(number)
            signal.alarm(SECONDS_TO_STOP)
            raise KeyboardInterrupt

    def in_main(_: Any, error: BaseException, __: Any) -> None:
        if not isinstance(error, KeyboardInterrupt):
            _report(f"lit failed: {describe(error)}")

    def in_thread(failure: Any) -> None:
        # lit would wait for that thread for ever, as when its output is closed.
        _report(f"lit failed: {describe(failure.exc_value)}")
        os.kill(os.getpid(), signal.SIGTERM)

    def in_worker() -> None:
        for number in handled:
            signal.signal(number, signal.SIG_IGN if number == signal.SIGINT else signal.SIG_DFL)

    handled = [one for one in STOP_SIGNALS if signal.getsignal(one) is not signal.SIG_IGN]
    for one in handled:
        signal.signal(one, stop)
    os.register_at_fork(after_in_child=in_worker)
    sys.excepthook, threading.excepthook = in_main, in_thread
