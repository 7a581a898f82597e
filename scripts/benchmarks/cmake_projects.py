"""Configuring real CMake projects with offconf and with CMake."""

from __future__ import annotations

import shlex
import shutil
import statistics
from pathlib import Path

import measure
from measure import Cost, header, median, row

STAGES = ("cold", "again", "one option changed")


def compare(listing: Path, offconf: str, root: Path, runs: int) -> None:
    """Prints a row for each project of the list, and the geometric mean of the ratios."""
    header("project", *(f"{stage}: CMake, offconf, ratio" for stage in STAGES))
    all_ratios = []
    for line in listing.read_text().splitlines():
        words = shlex.split(line, comments=True)
        if not words:
            continue
        source = (listing.parent / words[0]).resolve()
        rounds = [
            [stages(tool, source, root, words[1:]) for tool in (["cmake"], [offconf, "configure"])]
            for _ in range(runs)
        ]
        theirs, ours = ([median(costs) for costs in zip(*tool)] for tool in zip(*rounds))
        ratios = [a.seconds / b.seconds for a, b in zip(theirs, ours)]
        all_ratios.append(ratios)
        row(source.name, *(f"{a}, {b}, {r:.1f}x" for a, b, r in zip(theirs, ours, ratios)))
    row("geometric mean", *(f"{statistics.geometric_mean(r):.1f}x" for r in zip(*all_ratios)))
    row("worst", *(f"{min(ratios):.1f}x" for ratios in zip(*all_ratios)))


def stages(tool: list[str], source: Path, root: Path, arguments: list[str]) -> list[Cost]:
    build = root / "build"
    shutil.rmtree(build, ignore_errors=True)
    command = [*tool, "-G", "Ninja", "-S", str(source), "-B", str(build), *arguments]
    changed = [*command, f"-DCMAKE_INSTALL_PREFIX={root}/elsewhere"]
    return [measure.run(words, root) for words in (command, command, changed)]
