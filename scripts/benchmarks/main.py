"""Times offconf beside its peers and prints Markdown tables.

probing, graph, graph10  configure, cold and again, with the tools taking turns
cmake-graph              the CMakeLists.txt of `graph`, beside CMake, and then at ten times the size
ninja                    building with our Ninja files and with CMake's
calls                    file-system calls of a cold and a warm configure
commands                 every other command, on the starter and on a large project

With --projects, it times the CMake projects in a list beside CMake instead.
"""

from __future__ import annotations

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path

import cmake_projects
import dialects
import measure
from measure import Cost, header, median, row
from project import generate

# Libraries, files in each, checks, and the peers. GN has no checks, and the others take
# minutes on the largest graph.
WORKLOADS = {
    "probing": (12, 8, 60, ("cmake", "meson", "muon")),
    "graph": (1000, 20, 0, ("cmake", "meson", "muon", "gn")),
    "graph10": (10000, 20, 0, ("gn",)),
}
# A tool that takes this long is timed once.
SLOW_SECONDS = 8


class Bench:
    def __init__(self, offconf: str, root: Path, runs: int, seed: int) -> None:
        self.offconf, self.root, self.runs, self.seed = offconf, root, runs, seed

    def source(self, libraries: int, files: int, checks: int) -> Path:
        folder = self.root / f"source-{libraries}-{files}-{checks}"
        if not folder.exists():
            dialects.write(generate(libraries, files, checks, self.seed), folder)
        return folder

    def configure(self, tool: str, again: bool = False) -> list[str]:
        build = str(self.root / tool)
        if not again:
            shutil.rmtree(build, ignore_errors=True)
        return {
            "offconf": [self.offconf, "configure", "-B", build],
            "cmake": ["cmake", "-G", "Ninja", "-B", build],
            "meson": ["meson", "setup", build, *(["--reconfigure"] if again else [])],
            "muon": ["muon-meson", "setup", build],
            "gn": ["gn", "gen", "-q", "--export-compile-commands", build],
        }[tool]

    def workload(self, name: str) -> None:
        libraries, files, checks, peers = WORKLOADS[name]
        source = self.source(libraries, files, checks)
        samples: dict[str, tuple[list[Cost], list[Cost]]] = {
            t: ([], []) for t in ("offconf", *peers)
        }
        for _ in range(self.runs):
            for tool, (cold, warm) in samples.items():
                if cold and cold[0].seconds > SLOW_SECONDS:
                    continue
                cold.append(measure.run(self.configure(tool), source))
                warm.append(measure.run(self.configure(tool, again=True), source))
        if checks and self.answers("offconf") != self.answers("cmake"):
            sys.exit("offconf and CMake disagree on a check")
        if (self.root / "offconf/build.ninja").read_text().count(".c.o: ") < libraries * files:
            sys.exit("offconf did not plan every source")

        header(name, "cold", "ratio", "again", "ratio", "peak memory")
        ours = [median(costs) for costs in samples["offconf"]]
        for tool, (cold, warm) in samples.items():
            first, second = median(cold), median(warm)
            ratios = [f"{a.seconds / b.seconds:.1f}x" for a, b in zip((first, second), ours)]
            row(tool, first, ratios[0], second, ratios[1], f"{first.megabytes:.0f} MB")

    def cmake_graph(self) -> None:
        header("CMakeLists.txt of", "tool", "cold", "peak memory")
        for name, tools in (("graph", ("cmake", "offconf")), ("graph10", ("offconf",))):
            source = self.source(*WORKLOADS[name][:3])
            for tool in tools:
                extra, runs = (["--from", "cmake"], self.runs) if tool == "offconf" else ([], 1)
                costs = [measure.run([*self.configure(tool), *extra], source) for _ in range(runs)]
                row(name, tool, median(costs), f"{median(costs).megabytes:.0f} MB")

    def answers(self, tool: str) -> list[str]:
        return re.findall(r"#define .*", (self.root / tool / "config.h").read_text())

    def ninja(self) -> None:
        header("Ninja files of", "clean build, 1,000 files", "no-op build")
        source = self.source(50, 20, 0)
        samples: dict[str, tuple[list[Cost], list[Cost]]] = {"offconf": ([], []), "cmake": ([], [])}
        for _ in range(self.runs):
            for tool, (clean, idle) in samples.items():
                measure.run(self.configure(tool), source)
                clean.append(measure.run(["ninja"], self.root / tool))
                idle.extend(measure.run(["ninja"], self.root / tool) for _ in range(5))
        for tool, (clean, idle) in samples.items():
            row(tool, median(clean), median(idle))

    def calls(self) -> None:
        header("file-system calls", "cold", "again")
        for name, tool in [
            ("probing", "offconf"),
            ("probing", "muon"),
            ("graph", "offconf"),
            ("graph", "gn"),
        ]:
            source = self.source(*WORKLOADS[name][:3])
            counts = [
                measure.system_calls(self.configure(tool, again), source) for again in (False, True)
            ]
            row(f"{name}, {tool}", *(f"{count:,}" for count in counts))

    def commands(self) -> None:
        starter, large = self.root / "starter", self.source(200, 10, 60)
        measure.run([self.offconf, "init", str(starter)], self.root)
        for folder in (starter, large):
            measure.run([self.offconf, "configure", f"-Dprefix={self.root}/prefix"], folder)
            measure.run([self.offconf, "install"], folder)
        header("command", "starter", "2,000 files, 60 checks")
        for command in (
            "configure --fresh",
            "configure",
            "probe",
            "explain",
            "options",
            "build",
            "install",
        ):
            row(f"`{command}`", *(self.repeat(command, folder) for folder in (starter, large)))
        row(
            "`build` after a manifest edit",
            *(self.repeat("build", f, edit=True) for f in (starter, large)),
        )
        for command in (
            "test host",
            "test host --build-only",
            "test host --run-only",
            "bundle host -o ../out",
        ):
            row(f"`{command}`", self.repeat(command, starter), "")
        projects = (self.source(*WORKLOADS["probing"][:3]), large)
        row(
            "`import`",
            *(measure.run([self.offconf, "import", "-S", ".", "-o", "-"], p) for p in projects),
        )
        checkout = Path(__file__).resolve().parents[2]
        xtask = ["cargo", "xtask", "configure", "-B", str(self.root / "xtask")]
        row("`cargo xtask configure`", median([measure.run(xtask, checkout) for _ in range(5)]), "")

    def repeat(self, command: str, folder: Path, edit: bool = False) -> Cost:
        words = [self.offconf, *command.split()]
        if "--fresh" in words:
            words.append(f"-Dprefix={self.root}/prefix")
        costs = []
        for _ in range(self.runs):
            if edit:
                with (folder / "offload.toml").open("a") as manifest:
                    manifest.write("# edited\n")
            costs.append(measure.run(words, folder))
        return median(costs)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("offconf", help=argparse.SUPPRESS)
    parser.add_argument("parts", nargs="*", help="which of the above to run (default: all)")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1, help="picks the checks and the links")
    parser.add_argument(
        "--projects",
        type=Path,
        metavar="FILE",
        help="a list of CMake projects: on each line a source folder, then its arguments",
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(str(Path(args.offconf).resolve()), Path(scratch), args.runs, args.seed)
        if args.projects:
            cmake_projects.compare(args.projects, bench.offconf, bench.root, args.runs)
            return
        others = {
            "cmake-graph": bench.cmake_graph,
            "ninja": bench.ninja,
            "calls": bench.calls,
            "commands": bench.commands,
        }
        for part in args.parts or [*WORKLOADS, *others]:
            if part in WORKLOADS:
                bench.workload(part)
            elif part in others:
                others[part]()
            else:
                parser.error(f"there is no part called {part}")


if __name__ == "__main__":
    main()
