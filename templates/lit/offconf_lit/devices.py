"""Whether this node has a GPU that a suite's programs can run on."""

from __future__ import annotations

import glob
import json
import os
import subprocess
from dataclasses import dataclass, field
from typing import Any

from . import environment
from .layout import Index, Suite
from .results import Gate

VENDORS = {"nvidia": "NVIDIA", "amd": "AMD"}
# What the kernel shows of a vendor's GPUs, for nodes where offconf itself cannot run.
TRACES = {
    "nvidia": ["/dev/nvidia[0-9]*", "/proc/driver/nvidia/gpus/*", "/dev/nvhost-gpu"],
    "amd": ["/dev/kfd"],
}
# On top of the time that the query gives a driver.
SLACK_SECONDS = 10


@dataclass
class Fit:
    # The built architectures that the tests will use here.
    archs: list[str]
    # The verdict, where no canary could change it.
    refusal: Gate | None = None
    # What to add if the canary fails, and whether that fails the run.
    doubt: Gate = field(default_factory=lambda: Gate("not run", fatal=True))


class Survey:
    """Asks about each vendor once in a run."""

    def __init__(self, index: Index, seconds: float) -> None:
        self.index = index
        self.seconds = seconds
        self.answers: dict[str, dict[str, Any] | None] = {}

    def fit(self, suite: Suite) -> Fit:
        built = list(suite.archs)
        if suite.vendor is None:
            return Fit(built)
        vendor = VENDORS[suite.vendor]
        answer = self._answer(suite.vendor)
        built_for = "built for " + (", ".join(built) or "no architecture")
        if answer is None:
            present = any(glob.glob(pattern) for pattern in TRACES[suite.vendor])
            reason = built_for if present else f"this node shows no {vendor} GPU"
            return Fit(built, doubt=Gate("not run", reason, present))

        state, reason, gpus = answer["state"], answer["reason"], answer["devices"]
        found = dict.fromkeys(
            ":".join([gpu["arch"] or "an unknown architecture", *gpu["features"]]) for gpu in gpus
        )
        lists = f"{built_for}, and this node has {', '.join(found) or 'none'}"
        if state == "none":
            return Fit(built, Gate("not run", f"no {vendor} GPU: {reason} ({lists})"))
        if state == "unusable":
            return Fit(built, Gate("not run", f"the GPU is unusable: {reason} ({lists})", True))
        if state != "devices":
            # A canary would hang or crash in the same driver.
            reason = f"whether this node has an {vendor} GPU is unknown: {reason} ({built_for})"
            return Fit(built, Gate("not run", reason, True))

        form = "runs_binary" if suite.exact_arch else "runs_ptx"
        fitting = [[arch for arch in gpu[form] if arch in built] for gpu in gpus]
        # A GPU takes the newest code that it can run.
        used = list(dict.fromkeys(max(archs, key=_age) for archs in fitting if archs))
        if not used and suite.exact_arch and all(gpu["arch"] for gpu in gpus):
            return Fit(built, Gate("not run", f"wrong architecture: {lists}", True))
        return Fit(used or built, doubt=Gate("not run", lists, True))

    def untested(self) -> list[str]:
        """Why a whole run is not green although these plugins have no test to fail.

        A missing driver turns a test target off, and must not thereby hide a dead GPU.
        """
        problems = []
        for name, plugin in self.index.untested.items():
            answer = plugin["vendor"] and self._answer(plugin["vendor"])
            if plugin["forced"]:
                problems.append(f"-Dtests.{name}=on, but it was not run: {plugin['reason']}")
            elif answer and answer["state"] not in ("none", "devices"):
                gpu = f"this node's {VENDORS[plugin['vendor']]} GPU is {answer['state']}"
                advice = f"-Dtests.{name}=off tests without it"
                problems.append(f"{gpu}: {answer['reason']}; {advice}")
        return problems

    def _answer(self, vendor: str) -> dict[str, Any] | None:
        if vendor not in self.answers:
            self.answers[vendor] = self._ask(vendor)
        return self.answers[vendor]

    def _ask(self, vendor: str) -> dict[str, Any] | None:
        suites = [
            suite for suite in map(self.index.suite, self.index.suites) if suite.vendor == vendor
        ]
        arguments = {f"--built-for={arch}": None for suite in suites for arch in suite.archs}
        arguments.update({f"--library-dir={d}": None for s in suites for d in s.vendor_dirs})
        answer = self._query(vendor, [*arguments])
        image = self.index.image
        if answer and answer["state"] == "none" and image and os.path.isdir(image):
            # The project was configured with `--root`, which stands for this machine's system.
            return self._query(vendor, [*arguments, f"--root={image}"])
        return answer

    def _query(self, vendor: str, arguments: list[str]) -> dict[str, Any] | None:
        """None if offconf cannot run on this node."""
        program = os.environ.get("OFFCONF") or self.index.offconf
        if not program:
            return None
        folders = environment.without_stubs(os.environ.get("LD_LIBRARY_PATH", "").split(":"))
        variables = {**os.environ, "LD_LIBRARY_PATH": ":".join(filter(None, folders))}
        command = [program, "query-devices", vendor, f"--timeout={self.seconds}", *arguments]
        try:
            done = subprocess.run(
                command,
                env=variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self.seconds + SLACK_SECONDS,
            )
            answer: dict[str, Any] = json.loads(done.stdout)[vendor]
        except subprocess.TimeoutExpired:
            return {"state": "unknown", "reason": "the query hung", "devices": []}
        except (OSError, ValueError, KeyError):
            return None
        return answer


def _age(arch: str) -> tuple[int, str]:
    return int("".join(filter(str.isdigit, arch)) or 0), arch
