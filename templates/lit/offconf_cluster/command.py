"""`offconf test` with --build-only, --run-only, --slurm or --launcher."""

from __future__ import annotations

import argparse
import functools
import json
import shutil
import sys

from offconf_lit import files as shared_files
from offconf_lit import runner
from offconf_lit.layout import Index, Problem, Suite, is_named
from offconf_lit.results import Results

from . import launcher, settings, shards, slurm

RECORD = {"offconf_extension": "offconf_cluster.split", "offconf_split": "record"}
REPLAY = {**RECORD, "offconf_split": "replay"}


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    if options.shard:
        return _run_shard(options)
    return runner.attempt(lambda: _run(options), options)


def _parser() -> argparse.ArgumentParser:
    """offconf describes and checks these. A bundle's `./run --help` leaves them out."""
    parser = runner.parser()
    for name in ("build-only", "run-only", "slurm"):
        parser.add_argument(f"--{name}", action="store_true", help=argparse.SUPPRESS)
    for name in settings.NAMES:
        parser.add_argument(f"--{name}", action="append", default=[], help=argparse.SUPPRESS)
    parser.add_argument("--shard", help=argparse.SUPPRESS)
    return parser


def _run(options: argparse.Namespace) -> Results:
    index = Index.load(options.test_dir)
    suites = index.select(options.names)
    if options.slurm or options.launcher:
        return _run_elsewhere(index, suites, options)
    if options.run_only:
        return runner.run_here(index, options, REPLAY)
    return runner.run(index, suites, options, RECORD)


def _run_elsewhere(index: Index, suites: list[Suite], options: argparse.Namespace) -> Results:
    if options.slurm:
        start = functools.partial(slurm.run, slurm.requests(index, suites, options))
    else:
        start = functools.partial(launcher.run, launcher.prefixes(index, suites, options.launcher))
    if not options.run_only:
        # A test that does not compile is recorded as such, and fails in its shard.
        recorded = runner.run(index, suites, options, RECORD)
        if recorded.problems:
            return recorded
    tests = sorted(set(runner.list_tests(index, suites, options, RECORD)))
    folder = shards.new_folder(index)
    script = functools.partial(shards.write_script, index=index, options=options)
    with shards.stop_requests() as stop:
        results = shards.merge(start(tests, folder, script, stop), stop)
    # Whoever says where a target runs expects it to run there.
    for suite in suites:
        gate = results.targets.get(suite.id)
        if gate and not gate.ready and is_named(suite, settings.singled_out(options)):
            gate.fatal = True
    if options.slurm:
        _show_failures(results)
    if results.exit_code() == 0:
        shutil.rmtree(folder, ignore_errors=True)
    else:
        print(f"the shards' files are in {folder}", file=sys.stderr)
    return results


def _show_failures(results: Results) -> None:
    """lit printed these on the other nodes."""
    for test in results.tests:
        if test.failed:
            text = f"{test.code}: {test.suite_id} :: {test.name}\n{test.output.rstrip()}\n\n"
            sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()


def _run_shard(options: argparse.Namespace) -> int:
    """An interrupted shard leaves no result."""
    listed = shards.tests_path(options.shard)
    try:
        index = Index.load(options.test_dir)
        ids = {name.partition(" :: ")[0] for name in json.loads(shared_files.read(listed))}
        suites = [suite for suite in index.select(options.names) if suite.id in ids]
        results = runner.run(index, suites, options, {**REPLAY, "offconf_only": listed})
    except Problem as problem:
        results = Results(problems=[str(problem)])
    except KeyboardInterrupt:
        return 1
    results.save(shards.result_path(options.shard))
    return 0
