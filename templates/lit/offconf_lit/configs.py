"""What the generated `lit.site.cfg.py` files call."""

from __future__ import annotations

import os
import re
import sys
import traceback
from typing import Any

import lit.formats
import lit.TestingConfig

from . import (
    attributes,
    environment,
    extension,
    files,
    foreign,
    process,
    request,
    site,
    substitutions,
)
from .guard import Guard, Run
from .journal import Gate
from .layout import Problem, Suite, describe
from .node import Fit
from .process import LitProcess
from .request import Mode

USM = "unified_shared_memory"


class Config(lit.TestingConfig.TestingConfig):  # type: ignore[misc]
    """Keeps the guard in place when a `lit.local.cfg` sets a format of its own.

    lit makes the config object and loads those files into copies of it, with no other hook.
    """

    def load_from_path(self, path: str, lit_config: Any) -> None:
        if isinstance(self.test_format, Guard):
            self.test_format: Any = self.test_format.inner
        names = {"config": self, "lit_config": lit_config, "__file__": path}
        with process.ending_on_error(), foreign.external_shell_allowed():
            with open(path, "rb") as file:
                source = file.read()
            source = self._prepare(path, source)
            try:
                exec(compile(source, path, "exec"), {**vars(lit.TestingConfig), **names})
            except SystemExit as end:
                # With no argument it only ends the config. With one it ends lit.
                if end.args and not end.code:
                    raise Problem(f"{path} ends lit with status 0, so no test ran") from None
                if end.args:
                    raise
            except Exception as error:
                raise Problem(self._complaint(path, os.fsdecode(source), error)) from None
        self.finish(lit_config)

    def _prepare(self, path: str, source: bytes) -> bytes:
        """A CMake project's site config holds paths as they were configured, and loads the rest."""
        suite = getattr(self, "offconf_adjusts", None)
        if suite and path == suite.site_config:
            return os.fsencode(self.offconf_roots.as_now(os.fsdecode(source)))
        if suite:
            self.offconf_adjusts = None
            foreign.adjust(suite, self)
        return source

    def finish(self, lit_config: Any) -> None:
        super().finish(lit_config)
        run = getattr(self, "offconf_run", None)
        if run and self.test_format and not isinstance(self.test_format, Guard):
            self.test_format = Guard(self.test_format, run)

    def _complaint(self, path: str, source: str, error: Exception) -> str:
        lines = [one.lineno for one in traceback.extract_tb(sys.exc_info()[2]) if one[0] == path]
        place = f"{path}:{lines[-1]}" if lines else path
        unset = re.match(rf"'{type(self).__name__}' object has no attribute '(\w+)'", str(error))
        if not unset:
            return f"{place}: {describe(error)}"
        code = re.sub(r"#.*", "", source)
        read = re.findall(r"(?<![\w.])config\.(\w+)", code)
        assigned = re.findall(r"(?<![\w.])config\.(\w+) *=(?!=)", code)
        others = [name for name in read if name not in assigned and not hasattr(self, name)]
        advice = site.advice(list(dict.fromkeys([unset[1], *others])))
        return f"{place}: config.{unset[1]} is not set\n{advice}"


class Folders:
    """The format of `<build>/test`, which holds no tests, only a folder for each suite."""

    def __init__(self, main: LitProcess) -> None:
        self.main = main

    def getTestsInDirectory(self, suite: Any, path: Any, lit_config: Any, config: Any) -> Any:
        self.main.browsed.update(path[:1])
        return []

    def getTestsForPath(self, *_: Any) -> Any:
        return []


def top(config: Any, lit_config: Any, folder: str) -> None:
    with process.ending_on_error():
        main = process.of(os.path.realpath(folder), lit_config)
        if not main.index.suites:
            reasons = "".join(f"\n  {name}: {why}" for name, why in main.index.off.items())
            raise Problem(f"no test target is enabled{reasons}")
        config.name, config.test_format = "offconf", Folders(main)


def suite(config: Any, lit_config: Any, folder: str) -> None:
    suite_folder, target = os.path.split(os.path.realpath(folder))
    top_folder, name = os.path.split(suite_folder)
    with process.ending_on_error():
        main = process.of(top_folder, lit_config)
        _configure(main, main.index.suite(f"{name}/{target}"), config, lit_config)


def _configure(main: LitProcess, suite: Suite, config: Any, lit_config: Any) -> None:
    main.add_suite(suite)
    asked, stubs = main.request, main.node.stub_folders
    hook = extension.load(suite, main.index, asked)
    executes = asked.mode in (Mode.FULL, Mode.REPLAY)
    environment.provide_tools(suite)
    suite.cxx = suite.cxx or [environment.NO_CXX]
    fit = main.node.fit(suite) if executes else Fit(list(suite.archs))
    _drop_damaged_times(suite)

    config.__class__ = Config
    config.test_source_root, config.test_exec_root = suite.source, suite.folder
    forwarded = environment.forwarded(suite)
    main.journal.add("variables", environment.portable(forwarded))
    config.environment.update(forwarded)
    values = dict(suite.attributes)
    if not suite.site_config:
        values = attributes.of(suite, fit.archs, stubs, main.node.abilities.get(suite.id, {}))
    vars(config).update(values)
    features = _features(suite, fit.archs, executes)
    if fit.refusal:
        # No test will run. This is for those who read `lit --show-suites`.
        features.update(arch.partition(":")[0] for arch in fit.archs)
    features |= attributes.features(values)
    canary_commands = None
    if suite.is_foreign:
        if suite.site_config:
            config.offconf_roots = main.index.roots
            foreign.load_configured(suite, config, lit_config)
        else:
            foreign.load(suite, config, lit_config, values)
        canary_commands = foreign.canary_commands(suite, config.substitutions)
        if USM not in features and (suite.archs or not suite.site_config):
            config.available_features = set(config.available_features) - {USM}
        elif canary_commands:
            # libomptarget's configs know which of their tests can use it.
            features.discard(USM)
    config.available_features = {*config.available_features, *features}
    config.name, config.test_exec_root = suite.id, suite.folder
    config.test_format = config.test_format or lit.formats.ShTest()
    config.suffixes = config.suffixes or suite.suffixes
    config.excludes = {*config.excludes, *suite.excludes}
    config.substitutions = [
        *substitutions.users(suite),
        *config.substitutions,
        *substitutions.ours(suite),
    ]
    config.environment = {**forwarded, **config.environment}
    environment.complete(suite, config.environment, stubs)
    environment.store(suite.output("env.sh"), environment.exports(suite, config.environment))
    if executes and suite.needs_gpu:
        jobs = request.number(lit_config, "gpu_jobs", asked.gpu_jobs, suite.gpu_jobs)
        _limit_jobs(config, lit_config, f"offconf-{suite.platform or 'gpu'}", jobs)

    fit.refusal = _unready(main, suite) or fit.refusal
    paths = [*values.values(), *suite.library_dirs, *suite.tools.values(), suite.source]
    config.offconf_run = Run(
        suite=suite,
        mode=asked.mode,
        journal=main.journal,
        extension=hook,
        timeout=request.number(lit_config, "test_timeout", asked.timeout, suite.timeout),
        fit=fit,
        wanted=suite.id in main.wanted,
        canary_commands=canary_commands,
        paths=[p for p in paths if isinstance(p, str) and os.path.isabs(p) and os.path.exists(p)],
        variables=dict(config.environment),
    )


def _unready(main: LitProcess, suite: Suite) -> Gate | None:
    if main.node.stale:
        return Gate("not run", main.node.stale, fatal=True)
    if "FileCheck" not in suite.tools and not (suite.site_config and suite.model != "openmp"):
        advice = "install LLVM's tools, or configure with -Dfilecheck=PROGRAM"
        return Gate("not run", f"FileCheck was not found; {advice}", fatal=True)
    return None


def _features(suite: Suite, archs: list[str], executes: bool) -> set[str]:
    """What holds on every device that a test may get; when only building, on any."""
    features = set(suite.features)
    if suite.model == "openmp":
        suffix = suite.target[len(suite.triple) :]
        features.update(triple + suffix for triple in substitutions.spellings(suite))
    by_arch = [set(suite.archs[arch]) for arch in archs]
    if by_arch:
        features |= set.intersection(*by_arch) if executes else set.union(*by_arch)
    # One architecture is sold both as a card and as an APU, and LLVM's tests leave it to the user.
    if "gfx942" in features and os.environ.get("IS_APU", "").lower() in ("1", "on", "true"):
        features.add("apu")
    return features


def _limit_jobs(config: Any, lit_config: Any, group: str, jobs: float) -> None:
    if not config.parallelism_group:
        config.parallelism_group = group
        lit_config.parallelism_groups[group] = max(1, int(jobs))


def _drop_damaged_times(suite: Suite) -> None:
    """lit cannot start from a list of test times that a full disk has cut short."""
    path = os.path.join(suite.folder, ".lit_test_times.txt")
    if os.path.exists(path) and not re.fullmatch(r"(-?\d\.\d+e[-+]\d+ .+\n)*", files.read(path)):
        files.remove(path)
