"""What the generated `lit.site.cfg.py` files call."""

from __future__ import annotations

import atexit
import json
import os
import re
import shutil
import sys
import tempfile
from typing import Any

import lit.formats
import lit.TestingConfig

from . import devices, environment, extension, files, foreign, freshness, substitutions
from .guard import Guard, Run
from .layout import Index, Problem, Suite
from .results import Gate
from .session import Session

USM = "unified_shared_memory"
# libomptarget's features that follow from an attribute.
FEATURE_OF = {
    "libomptarget_debug": "libomptarget-debug",
    "has_libomptarget_ompt": "ompt",
    "libomptarget_has_libc": "libc",
    "test_fortran_compiler": "flang",
}


class Config(lit.TestingConfig.TestingConfig):  # type: ignore[misc]
    """Keeps the guard in place when a `lit.local.cfg` sets a format of its own."""

    def load_from_path(self, path: str, lit_config: Any) -> None:
        inner = vars(self)["test_format"]
        self.test_format = inner.inner if isinstance(inner, Guard) else inner
        super().load_from_path(path, lit_config)

    def finish(self, lit_config: Any) -> None:
        super().finish(lit_config)
        run, inner = vars(self).get("offconf_run"), vars(self)["test_format"]
        if run and inner and not isinstance(inner, Guard):
            self.test_format = Guard(inner, run)

    def __getattr__(self, name: str) -> Any:
        advice = f"set it with -Dlit-attributes={name}=VALUE, or under the suite's `attributes`"
        raise AttributeError(f"config.{name} is not set; {advice}")


class LitProcess:
    """The state of the main lit process, which loads every config."""

    def __init__(self, folder: str, lit_config: Any) -> None:
        self.index = Index.load(folder)
        just_built = "offconf_just_built" in lit_config.params
        self.stale = None if just_built else freshness.stale(self.index)
        self.survey = devices.Survey(
            self.index, _number(lit_config, "query_timeout", self.index.query_timeout)
        )
        self.suite_ids: list[str] = []
        self.notes: set[str] = set()
        # None while the user names suites' folders themselves.
        self.named: list[str] | None = None
        given = lit_config.params.get("offconf_session")
        self.session = Session(given or tempfile.mkdtemp(prefix="offconf-"))
        if given:
            self.named = json.loads(lit_config.params["offconf_named"])
        else:
            self.stale = self.stale or freshness.replaced_tool(self.index)
            atexit.register(self._end_plain_lit, os.getpid())

    def _end_plain_lit(self, pid: int) -> None:
        """lit itself exits 0 when every test is unsupported."""
        if os.getpid() != pid:
            return
        gates = self.session.gates(self.suite_ids)
        idle = bool(gates) and not self.session.a_test_ran()
        shutil.rmtree(self.session.folder, ignore_errors=True)
        sys.stdout.flush()
        for suite_id, gate in sorted(gates.items()):
            if not gate.ready:
                print(f"{suite_id}: not run: {gate.reason}", file=sys.stderr, flush=True)
        problems = self.survey.untested() if gates and self.named is not None else []
        problems += ["no test ran"] if idle else []
        for problem in problems:
            print(f"error: {problem}", file=sys.stderr, flush=True)
        if problems:
            os._exit(1)


_processes: dict[str, LitProcess] = {}


def top(config: Any, lit_config: Any, folder: str) -> None:
    """`<build>/test` holds no tests of its own, only a folder for each suite and target."""
    config.name = "offconf"
    try:
        process = _process(folder, lit_config)
        process.index.select([])
    except Problem as problem:
        lit_config.fatal(str(problem))
    process.named = process.named or []


def suite(config: Any, lit_config: Any, folder: str) -> None:
    suite_folder, target = os.path.split(os.path.realpath(folder))
    top_folder, name = os.path.split(suite_folder)
    try:
        process = _process(top_folder, lit_config)
        _configure(process, process.index.suite(f"{name}/{target}"), config, lit_config)
    except Problem as problem:
        lit_config.fatal(str(problem))


def _process(folder: str, lit_config: Any) -> LitProcess:
    folder = os.path.realpath(folder)
    if folder not in _processes:
        _processes[folder] = LitProcess(folder, lit_config)
    return _processes[folder]


def _configure(process: LitProcess, suite: Suite, config: Any, lit_config: Any) -> None:
    process.suite_ids.append(suite.id)
    for note in sorted(set(suite.notes) - process.notes):
        process.notes.add(note)
        print(f"warning: {note}", file=sys.stderr)
    hook = extension.load(suite, lit_config)
    environment.provide_tools(suite)
    suite.cxx = suite.cxx or [environment.NO_CXX]
    fit = process.survey.fit(suite) if hook.executes else devices.Fit(list(suite.archs))

    config.__class__ = Config
    config.test_source_root, config.test_exec_root = suite.source, suite.folder
    forwarded = environment.forwarded(suite)
    config.environment.update(forwarded)
    values = foreign.attributes(suite, fit.archs)
    vars(config).update(values)
    features = _features(suite, fit.archs, hook.executes)
    if fit.refusal:
        # No test will run. This is for those who read `lit --show-suites`.
        features.update(arch.partition(":")[0] for arch in fit.archs)
    features.update(feature for name, feature in FEATURE_OF.items() if values[name])
    canary_commands = None
    if suite.own_config or suite.site_template:
        foreign.load(suite, config, lit_config, values)
        canary_commands = foreign.canary_commands(suite, config.substitutions)
        if USM not in features:
            config.available_features = set(config.available_features) - {USM}
        elif canary_commands:
            # libomptarget's configs know which of their tests can use it.
            features.remove(USM)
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
    environment.complete(suite, config.environment)
    files.write(suite.output("env.sh"), environment.exports(suite, config.environment))
    on_gpu = hook.executes and (suite.vendor or suite.target.endswith("-gpu"))
    if on_gpu and not config.parallelism_group:
        config.parallelism_group = f"offconf-{suite.vendor or 'gpu'}"
        jobs = _number(lit_config, "gpu_jobs", suite.gpu_jobs)
        lit_config.parallelism_groups[config.parallelism_group] = max(1, int(jobs))

    only = lit_config.params.get("offconf_only")
    paths = [*values.values(), *suite.library_dirs, *suite.tools.values(), suite.source]
    config.offconf_run = Run(
        suite=suite,
        session=process.session,
        extension=hook,
        timeout=_number(lit_config, "test_timeout", suite.timeout),
        refusal=_unready(process, suite) or fit.refusal,
        doubt=fit.doubt,
        wanted=suite.forced or process.named is None or suite.id in process.named,
        canary_commands=canary_commands or "%compile && %run",
        paths=[p for p in paths if isinstance(p, str) and os.path.isabs(p) and os.path.exists(p)],
        variables=dict(config.environment),
        only=set(json.loads(files.read(only))) if only else None,
    )


def _unready(process: LitProcess, suite: Suite) -> Gate | None:
    if process.stale:
        return Gate("not run", f"{process.stale}; run `offconf build`", fatal=True)
    if "FileCheck" not in suite.tools:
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
    return features


def _number(lit_config: Any, name: str, default: float) -> float:
    """A setting that a lit parameter or a variable can change at run time."""
    variable = f"OFFCONF_{name.upper()}"
    text = lit_config.params.get(name) or os.environ.get(variable)
    if text and not re.fullmatch(r"\d{1,9}(\.\d*)?", text.strip()):
        raise Problem(f"`{text}` is not a number, for --param {name} or {variable}")
    return float(text) if text else default
