"""The hook around every test of a split run. It is loaded inside lit."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import subprocess
from typing import Any, Callable

import lit.formats
import lit.Test
import lit.TestRunner
from offconf_lit.extension import BUILT, NOTHING_TO_BUILD, Extension
from offconf_lit.files import is_within, remove
from offconf_lit.layout import Index, Suite
from offconf_lit.request import Request
from offconf_lit.substitutions import words

from . import files, lacks, listing, shell, shim
from .session import Session, checksum
from .store import Unrecorded
from .tools import Tools

Run = Callable[[Any, Any], Any]
_CONDITION = re.compile("REQUIRES|UNSUPPORTED|%if")
_LOCAL_CONFIGS = ("lit.local.cfg", "lit.local.cfg.py")


def extension(suite: Suite, index: Index, recording: bool, request: Request) -> Extension:
    shim.provide_compilers(suite.folder)
    spare = os.path.join(index.folder, "Output", "FileCheck")
    if not recording:
        _fall_back_on(spare, suite)
        return Replaying(suite, index)
    _keep_copy(suite.tools.get("FileCheck", ""), spare)
    if request.listing:
        listing.watch_configs(request.listing)
    return Recording(suite, index, request)


def _keep_copy(program: str, copy: str) -> None:
    """A run node with no compiler may have none of LLVM's other tools either."""
    if files.bytes_of(program) not in (b"", files.bytes_of(copy)):
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        os.replace(shutil.copy(program, f"{copy}.{os.getpid()}"), copy)


def _fall_back_on(copy: str, suite: Suite) -> None:
    """Only if it starts here: one that fails to would satisfy `not` and XFAIL."""
    is_needed = not shutil.which(suite.tool("FileCheck"))
    with contextlib.suppress(OSError):
        if is_needed and subprocess.run([copy, "--version"], capture_output=True).returncode == 0:
            suite.tools["FileCheck"] = copy


def _unresolved(reason: str, output: str = "") -> Any:
    return lit.Test.Result(lit.Test.UNRESOLVED, f"{reason}\n\n{output}".rstrip() + "\n")


class _Split(Extension):
    recorder: str | None = None

    def __init__(self, suite: Suite, index: Index) -> None:
        self.suite, self.places = suite, index.roots.places
        variables = (f"{name}={value}\n" for name, value in sorted(suite.environment.items()))
        self.settings = files.digest_of(index.roots.as_configured("".join(variables)))
        self.compilers = [*suite.cc[:1], *suite.cxx[:1], *filter(None, [suite.fortran])]

    def execute(self, test: Any, lit_config: Any, run: Run) -> Any:
        test_format = getattr(run, "__self__", None)
        if test.config.unsupported:
            # A config may look for a file that stayed behind, or tell architectures apart.
            if len(self.suite.archs) < 2 and lacks.was_packed(self._session(test)):
                return _unresolved("its config turns it off here, and did not on the build node")
            return lit.Test.Result(lit.Test.UNSUPPORTED, "Test is unsupported")
        if isinstance(test_format, lit.formats.GoogleTest):
            return run(test, lit_config) if self.executes else lit.Test.Result(NOTHING_TO_BUILD)
        if not isinstance(test_format, lit.formats.ShTest):
            return _unresolved(f"a test in the format {type(test_format).__name__} cannot be split")
        session = self._session(test)
        session.forget_notes()
        try:
            result = self.split(session, test, lambda: run(test, lit_config))
        except Unrecorded as error:
            result = _unresolved(str(error))
        for reason in session.notes("unresolved")[:1]:
            result = _unresolved(reason, result.output)
        session.forget_notes()
        if self.executes and (result.code == lit.Test.FAIL or test.xfails):
            self._allow_rerun(session, test)
        return result

    def split(self, session: Session, test: Any, run: Callable[[], Any]) -> Any:
        raise NotImplementedError

    def intercept(self, session: Session, run: Callable[[], Any]) -> tuple[Any, list[shell.Words]]:
        self.clean(session)
        with shell.intercepted(session, Tools(self.compilers)) as commands:
            result = run()
        return (lit.Test.Result(*result) if isinstance(result, tuple) else result), commands

    def clean(self, session: Session) -> None:
        """What an earlier run made must not stand in for what this one fails to make."""
        for _, record in session.store.records():
            for output in record["outputs"]:
                path = session.roots.as_now(output["path"])
                folder = os.path.realpath(os.path.dirname(path))
                if output["kind"] != "folder" and is_within(folder, session.workplace):
                    remove(path)

    def _session(self, test: Any) -> Session:
        suite, inside = self.suite, test.path_in_suite
        configs = []
        if self.recorder:
            folders = (os.path.join(suite.source, *inside[:depth]) for depth in range(len(inside)))
            configs = [os.path.join(f, n) for f in folders for n in _LOCAL_CONFIGS]
            configs += filter(None, (suite.own_config, suite.site_config or suite.site_template))
        return Session(
            recorder=self.recorder,
            source=test.getSourcePath(),
            configs=configs,
            workplace=suite.folder,
            store_folder=os.path.join(suite.folder, "recorded", files.digest_of("/".join(inside))),
            temp_base=shell.temp_base(test),
            places=self.places,
            settings=self.settings,
            variables={name: checksum(value) for name, value in test.config.environment.items()},
        )

    def _allow_rerun(self, session: Session, test: Any) -> None:
        """Makes the script that is offered for a failed test replay its compiles too."""
        shims = shim.Shims(session._replace(variables=None))
        for compiler in self.compilers:
            word = rf"(?<!\S){re.escape(shlex.quote(compiler))}(?!\S)"
            test.config.substitutions.append((word, words([shims.of(compiler)])))


class Recording(_Split):
    executes = False

    def __init__(self, suite: Suite, index: Index, request: Request) -> None:
        super().__init__(suite, index)
        self.recorder, self.listing = request.offconf, request.listing

    def split(self, session: Session, test: Any, run: Callable[[], Any]) -> Any:
        results: list[Any] = []
        commands: list[shell.Words] = []
        for features in self._feature_sets(test.config.available_features, session.source):
            test.config.available_features = features
            for path in _scratch_paths(session) if results else []:
                remove(path)
            result, said = self.intercept(session, run)
            results.append(result)
            commands += said
        # These files cannot be executed, which would trouble a full run.
        self.clean(session)
        session.store.keep_only(set(session.notes("used")))
        if self.listing:
            environment = test.config.environment
            listing.add_test(self.listing, self.suite, session, commands, environment)
        worst = max(results, key=lambda one: (one.code.isFailure, one.code != lit.Test.UNSUPPORTED))
        if worst.code.isFailure or worst.code == lit.Test.UNSUPPORTED:
            return worst
        return self._verdict(session, commands, worst.output)

    def _verdict(self, session: Session, commands: list[shell.Words], output: str) -> Any:
        """The script was not run to its end, so only the tools' own exit codes count."""
        outcomes = session.notes("outcomes")
        if not outcomes:
            return lit.Test.Result(NOTHING_TO_BUILD, output)
        firsts = {os.path.basename(command.words[0]) for command in commands}
        if any(code == 0 for code, _ in outcomes) or firsts & {"not", "!"}:
            return lit.Test.Result(BUILT, output)
        return lit.Test.Result(lit.Test.FAIL, f"{output}\n{outcomes[0][1]}")

    def _feature_sets(self, features: set[str], source: str) -> list[set[str]]:
        """As each run node will have them. `features` has those of every architecture."""
        by_arch = [set(names) for names in self.suite.archs.values()]
        if len(by_arch) < 2 or not _CONDITION.search(files.text_of(source)):
            return [features]
        common = features - set.union(*by_arch)
        return [common | (own & features) for own in [*by_arch, set.intersection(*by_arch)]]


class Replaying(_Split):
    def split(self, session: Session, test: Any, run: Callable[[], Any]) -> Any:
        missing = lacks.before(session) if session.roots.have_moved else None
        if missing and _is_supported(test):
            return _unresolved(missing)
        result, _ = self.intercept(session, run)
        missing = lacks.after(session, result.output)
        if not missing and result.code == lit.Test.FAIL:
            missing = next(iter(session.notes("doubts")), None)
        return _unresolved(missing, result.output) if missing else result


def _is_supported(test: Any) -> bool:
    return isinstance(lit.TestRunner.parseIntegratedTestScript(test, require_script=False), list)


def _scratch_paths(session: Session) -> list[str]:
    """Everything whose path starts with the test's `%t`."""
    folder, start = os.path.split(session.scratch)
    return [os.path.join(folder, name) for name in files.names_in(folder) if name.startswith(start)]
