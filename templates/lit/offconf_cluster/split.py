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
from offconf_lit import files as shared_files
from offconf_lit.extension import BUILT, NOTHING_TO_BUILD, Extension
from offconf_lit.layout import Index, Suite
from offconf_lit.request import Request
from offconf_lit.substitutions import words

from . import files, outputs, shell
from .session import Session
from .shim import Shims
from .store import Store, Unrecorded
from .tools import Tools

Run = Callable[[Any, Any], Any]


def extension(suite: Suite, index: Index, recording: bool, request: Request) -> Extension:
    spare = os.path.join(index.folder, "Output", "FileCheck")
    if not recording:
        _fall_back_on(spare, suite)
        return Replaying(suite, index.roots.places)
    _keep_copy(suite.tools.get("FileCheck", ""), spare)
    return Recording(suite, index.roots.places)


def _keep_copy(program: str, copy: str) -> None:
    """A run node with no compiler may have none of LLVM's other tools either."""
    if files.digest(program) not in (None, files.digest(copy)):
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        os.replace(shutil.copy(program, f"{copy}.{os.getpid()}"), copy)


def _fall_back_on(copy: str, suite: Suite) -> None:
    """Only if it starts here: one that fails to would satisfy `not` and XFAIL."""
    is_needed = not shutil.which(suite.tools.get("FileCheck", "FileCheck"))
    with contextlib.suppress(OSError):
        if is_needed and subprocess.run([copy, "--version"], capture_output=True).returncode == 0:
            suite.tools["FileCheck"] = copy


class _Split(Extension):
    def __init__(self, suite: Suite, places: dict[str, str]) -> None:
        self.suite, self.places = suite, places

    def execute(self, test: Any, lit_config: Any, run: Run) -> Any:
        test_format = getattr(run, "__self__", None)
        if test.config.unsupported:
            return lit.Test.Result(lit.Test.UNSUPPORTED, "Test is unsupported")
        if isinstance(test_format, lit.formats.GoogleTest):
            return run(test, lit_config) if self.executes else lit.Test.Result(BUILT)
        if not isinstance(test_format, lit.formats.ShTest):
            reason = f"a test in the format {type(test_format).__name__} cannot be split\n"
            return lit.Test.Result(lit.Test.UNRESOLVED, reason)
        environment = test.config.environment
        session = Session(
            recording=not self.executes,
            source=test.getSourcePath(),
            store_folder=Store.of_test(self.suite.folder, "/".join(test.path_in_suite)).folder,
            temp_base=shell.temp_base(test),
            places=self.places,
            variables={name: files.digest_of(value) for name, value in environment.items()},
        )
        # Another node may have the same test, with the same temporary files.
        with shared_files.locked(session.temp_base + ".lock"):
            outputs.remove(session.folder)
            try:
                result = self.split(
                    session, test, lambda: self._run(session, test, lit_config, run)
                )
            except Unrecorded as error:
                result = lit.Test.Result(lit.Test.UNRESOLVED, f"{error}\n")
            reasons = session.notes("unresolved")
            outputs.remove(session.folder)
            if reasons:
                return lit.Test.Result(lit.Test.UNRESOLVED, f"{reasons[0]}\n\n{result.output}")
            if self.executes and (result.code.isFailure or test.xfails):
                self._allow_rerun(session, test)
        return result

    def split(self, session: Session, test: Any, run: Callable[[], Any]) -> Any:
        raise NotImplementedError

    def clean(self, session: Session) -> None:
        """What an earlier run left must not stand in for what this one fails to make."""
        made = (path for _, record in session.store.records() for path, *_ in record["outputs"])
        ours = [p for p in map(session.roots.as_now, made) if files.is_within(p, self.suite.folder)]
        for path in ours + outputs.scratch_paths(session.scratch):
            outputs.remove(path)

    def _run(self, session: Session, test: Any, lit_config: Any, run: Run) -> Any:
        self.clean(session)
        with shell.intercepted(session, Tools(self._compilers())):
            result = run(test, lit_config)
        return lit.Test.Result(*result) if isinstance(result, tuple) else result

    def _allow_rerun(self, session: Session, test: Any) -> None:
        """Makes the script that is offered for a failed test replay its compiles too."""
        shims = Shims(session._replace(variables=None))
        for compiler in self._compilers():
            word = rf"(?<!\S){re.escape(shlex.quote(compiler))}(?!\S)"
            test.config.substitutions.append((word, words([shims.of(compiler)])))

    def _compilers(self) -> list[str]:
        fortran = self.suite.attributes.get("test_fortran_compiler")
        return [*self.suite.cc[:1], *self.suite.cxx[:1], *([fortran] if fortran else [])]


class Recording(_Split):
    executes = False

    def split(self, session: Session, test: Any, run: Callable[[], Any]) -> Any:
        results = []
        for features in self._feature_sets(test.config.available_features, session.source):
            test.config.available_features = features
            results.append(run())
        # These files cannot be executed, which would trouble a full run.
        self.clean(session)
        session.store.keep_only(set(session.notes("used")))
        worst = max(results, key=lambda one: (one.code.isFailure, one.code != lit.Test.UNSUPPORTED))
        if not worst.code.isFailure and worst.code != lit.Test.UNSUPPORTED:
            worst.code = BUILT if session.notes("used") else NOTHING_TO_BUILD
        return worst

    def _feature_sets(self, features: set[str], source: str) -> list[set[str]]:
        """As each run node will have them. `features` has those of every architecture."""
        by_arch = [set(names) for names in self.suite.archs.values()]
        if len(by_arch) < 2 or not re.search("REQUIRES|UNSUPPORTED|%if", files.text_of(source)):
            return [features]
        common = features - set.union(*by_arch)
        return [common | (own & features) for own in [*by_arch, set.intersection(*by_arch)]]


class Replaying(_Split):
    def split(self, session: Session, test: Any, run: Callable[[], Any]) -> Any:
        roots, environment = session.roots, test.config.environment
        if roots.have_moved:
            linked = (f for _, record in session.store.records() for f in _rpaths(record["argv"]))
            moved = [roots.as_now(folder) for folder in linked if roots.as_now(folder) != folder]
            folders = filter(None, [*moved, environment.get("LD_LIBRARY_PATH")])
            environment["LD_LIBRARY_PATH"] = ":".join(dict.fromkeys(folders))
        return run()


def _rpaths(argv: list[str]) -> list[str]:
    words = [word for arg in argv for word in re.split("[,=]", arg)]
    words = [word for word in words if word not in ("-Wl", "-Xlinker")]
    lists = (value for flag, value in zip(words, words[1:]) if flag in ("-rpath", "--rpath"))
    return [folder for value in lists for folder in value.split(":")]
