"""Running tests behind a command such as `srun` or `ssh`."""

from __future__ import annotations

import os
import shlex
import subprocess
import threading

from offconf_lit.layout import Index, Suite

from . import settings, shards

# These hand their arguments to a shell on the other side.
REMOTE_SHELLS = ("ssh", "rsh")


def prefixes(
    index: Index, suites: list[Suite], given: list[str]
) -> dict[tuple[str, ...], set[str]]:
    """The ids of the suites that go behind each command. The empty one runs here."""
    found: dict[tuple[str, ...], set[str]] = {}
    for suite in suites:
        texts = ["", *settings.for_suite("--launcher", given, index, suite)]
        found.setdefault(tuple(settings.words("--launcher", texts[-1])), set()).add(suite.id)
    return found


def run(
    wanted: dict[tuple[str, ...], set[str]],
    tests: list[tuple[str, str]],
    folder: str,
    script: shards.ScriptWriter,
    stop: threading.Event,
) -> list[shards.Shard]:
    """Starts each command once, all side by side, and waits for them."""
    everything, running = [], []
    for number, (prefix, suite_ids) in enumerate(wanted.items()):
        home = os.path.join(folder, str(number))
        label = f"`{' '.join(prefix)}`" if prefix else "this node"
        for shard in shards.deal(home, label, [test for test in tests if test[0] in suite_ids], 1):
            everything.append(shard)
            is_parsed_again = any(os.path.basename(word) in REMOTE_SHELLS for word in prefix)
            program = shlex.quote(script(home)) if is_parsed_again else script(home)
            try:
                process = subprocess.Popen([*prefix, program, "1"], stdin=subprocess.DEVNULL)
                running.append((shard, process))
            except OSError as error:
                shard.fate = f"it could not be started: {error.strerror}"
    while any(process.poll() is None for _, process in running) and not stop.wait(0.05):
        pass
    for _, process in running:
        process.terminate()
    for shard, process in running:
        shard.fate = f"it ended with status {process.wait()}"
    return everything
