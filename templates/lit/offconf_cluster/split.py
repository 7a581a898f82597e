"""The hook around every test of a split run. It is loaded inside lit."""

from __future__ import annotations

import os
import re
from typing import Any, Callable

import lit
import lit.formats
import lit.Test
from offconf_lit import files as shared_files
from offconf_lit.extension import Extension
from offconf_lit.layout import Index, Suite

from . import files, outputs, shell
from .roots import Roots
from .session import Session
from .store import Store
from .tools import Tools

BUILT = lit.Test.ResultCode("BUILT", "Built", False)

Run = Callable[[Any, Any], Any]


def extension(suite: Suite, lit_config: Any) -> Extension:
    asked = lit_config.params.get("offconf_say_where_lit_is")
    if asked:
        shared_files.write(asked, os.path.dirname(os.path.abspath(lit.__file__)))
    roots = Index.load(os.path.dirname(os.path.dirname(suite.folder))).roots
    kind = Recording if lit_config.params["offconf_split"] == "record" else Replaying
    return kind(suite, roots)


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
        session = Session(
            recording=not self.executes,
            source=test.getSourcePath(),
            store_folder=Store.of_test(self.suite.folder, "/".join(test.path_in_suite)).folder,
            temp_base=shell.temp_base(test),
            places=self.places,
            variables={},
        )
        # Another node may have the same test, with the same temporary files.
        with shared_files.locked(session.temp_base + ".lock"):
            outputs.remove(session.folder)
            try:
                result = self.within(
                    session, test, lambda: self._run(session, test, lit_config, run)
                )
                reasons = session.notes("unresolved")
            finally:
                outputs.remove(session.folder)
        if not reasons:
            return result
        return lit.Test.Result(lit.Test.UNRESOLVED, f"{reasons[0]}\n\n{result.output}")

    def within(self, session: Session, test: Any, run: Callable[[], Any]) -> Any:
        raise NotImplementedError

    def _run(self, session: Session, test: Any, lit_config: Any, run: Run) -> Any:
        # What an earlier run left must not stand in for what this one fails to make.
        for path in outputs.scratch_paths(session.scratch):
            outputs.remove(path)
        variables = {name: files.digest_of(text) for name, text in test.config.environment.items()}
        fortran = self.suite.attributes.get("test_fortran_compiler")
        compilers = [*self.suite.cc[:1], *self.suite.cxx[:1], *([fortran] if fortran else [])]
        with shell.intercepted(session._replace(variables=variables), Tools(compilers)):
            result = run(test, lit_config)
        return lit.Test.Result(*result) if isinstance(result, tuple) else result


class Recording(_Split):
    executes = False

    def within(self, session: Session, test: Any, run: Callable[[], Any]) -> Any:
        results = []
        features = test.config.available_features
        for test.config.available_features in self._feature_sets(features, session.source):
            results.append(run())
        test.config.available_features = features
        Store(session.store_folder).keep_only(set(session.notes("used")))
        worst = max(results, key=lambda one: (one.code.isFailure, one.code != lit.Test.UNSUPPORTED))
        if not worst.code.isFailure and worst.code != lit.Test.UNSUPPORTED:
            worst.code = BUILT
        return worst

    def _feature_sets(self, features: set[str], source: str) -> list[set[str]]:
        """As each run node will have them. `features` has those of every architecture."""
        by_arch = [set(names) for names in self.suite.archs.values()]
        if len(by_arch) < 2 or not re.search("REQUIRES|UNSUPPORTED|%if", files.text_of(source)):
            return [features]
        common = features - set.union(*by_arch)
        return [common | (own & features) for own in [*by_arch, set.intersection(*by_arch)]]


class Replaying(_Split):
    def within(self, session: Session, test: Any, run: Callable[[], Any]) -> Any:
        roots, environment = Roots(self.places), test.config.environment
        if roots.have_moved:
            records = Store(session.store_folder).records()
            linked = (folder for _, record in records for folder in _rpaths(record["argv"]))
            moved = [roots.as_now(folder) for folder in linked if roots.as_now(folder) != folder]
            folders = filter(None, [*moved, environment.get("LD_LIBRARY_PATH")])
            environment["LD_LIBRARY_PATH"] = ":".join(dict.fromkeys(folders))
        return run()


def _rpaths(argv: list[str]) -> list[str]:
    words = [word for arg in argv for word in re.split("[,=]", arg)]
    words = [word for word in words if word not in ("-Wl", "-Xlinker")]
    lists = (value for flag, value in zip(words, words[1:]) if flag in ("-rpath", "--rpath"))
    return [folder for value in lists for folder in value.split(":")]
