"""Running one command and seeing what it cost."""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.1f} ms"


def run(command: Sequence[str], folder: Path) -> Cost:
    """Wall time, and the peak memory of the largest process."""
    with tempfile.NamedTemporaryFile("r") as memory:
        # A direct child would inherit this script's own peak.
        timed = ["/usr/bin/time", "-f", "%M", "-o", memory.name, *command]
        start = time.perf_counter()
        done = subprocess.run(timed, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{done.stdout.decode()[-3000:]}")
        return Cost(seconds, int(memory.read()) / 1024)


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))


def system_calls(command: Sequence[str], folder: Path) -> int:
    """The calls that name a path or list a folder, by the command and all its children."""
    with tempfile.NamedTemporaryFile("r") as trace:
        calls = "trace=%file,getdents64"
        run(
            ["strace", "-f", "-qq", "-e", "signal=none", "-e", calls, "-o", trace.name, *command],
            folder,
        )
        return sum("resumed>" not in line for line in trace)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*("---" for _ in cells))
