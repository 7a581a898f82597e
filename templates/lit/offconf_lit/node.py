"""Asking offconf about this node. It answers in `commands/query_devices.rs`."""

from __future__ import annotations

import glob
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from typing import Any

from .journal import Gate
from .layout import Index, Suite
from .request import Request


@dataclass
class Fit:
    # The built architectures that the tests will use here.
    archs: list[str]
    # The verdict, where no canary could change it.
    refusal: Gate | None = None
    # What to add if the canary fails.
    remark: str = ""
    # Whether a canary that fails may only mean that the node has no such device.
    may_be_absent: bool = False


class Node:
    def __init__(self, index: Index, request: Request, seconds: float) -> None:
        self.index, self.seconds = index, seconds
        self.programs = [request.offconf, os.environ.get("OFFCONF"), index.offconf, "offconf"]
        # Why offconf gave no answer.
        self.silence = "it was not found"
        self.fits: dict[str, dict[str, Any] | None] = {}
        checks_build = request.lit_is_alone and not index.bundled
        answer = self._ask(["--check-build"] if checks_build else [])
        self.stale: str | None = answer["stale"] if answer else None
        self.stub_folders = set(map(os.path.realpath, answer["stub_folders"] if answer else []))
        self.abilities: dict[str, dict[str, bool]] = answer["abilities"] if answer else {}
        if checks_build and not answer:
            advice = "set OFFCONF to an offconf that runs on this node"
            self.stale = f"offconf must say if the build is current, and {self.silence}; {advice}"

    def fit(self, suite: Suite) -> Fit:
        built, platform, vendor = list(suite.archs), suite.platform, suite.vendor
        if platform is None:
            return Fit(built)
        if platform not in self.fits:
            answer = self._ask([platform])
            self.fits[platform] = answer and answer["fits"]
        fits = self.fits[platform]
        if fits:
            fit = fits[suite.id]
            return Fit(fit["archs"], fit["refusal"] and Gate(**fit["refusal"]), fit["remark"])
        # As on a node with another CPU. The canary alone decides.
        if vendor is None:
            return Fit(built)
        if self._shows_gpu(vendor):
            return Fit(built, remark=f"built for {', '.join(built) or 'no architecture'}")
        return Fit(built, remark=f"this node shows no {vendor.upper()} GPU", may_be_absent=True)

    def untested(self) -> list[str]:
        """Why a whole run is not green although some plugins have no test to fail."""
        if not self.index.untested:
            return []
        answer = self._ask(["--untested"])
        if answer:
            return list(answer["untested"])
        return [
            f"{name} was not run: {plugin['reason']}"
            for name, plugin in self.index.untested.items()
            if plugin["forced"] or self._shows_gpu(plugin["vendor"])
        ]

    def _shows_gpu(self, vendor: str | None) -> bool:
        return any(map(glob.glob, self.index.device_files.get(vendor or "", [])))

    def _ask(self, arguments: list[str]) -> dict[str, Any] | None:
        # One that is on PATH may be of another release, or for a bundle a stranger.
        programs = self.programs[:-1] if self.index.bundled else self.programs
        start = ["query-devices", f"--for-tests={self.index.folder}", f"--timeout={self.seconds}"]
        for program in filter(shutil.which, dict.fromkeys(filter(None, programs))):
            try:
                done = subprocess.run(
                    [program, *start, *arguments], stdin=subprocess.DEVNULL, capture_output=True
                )
            except OSError as error:
                self.silence = f"{program} cannot start: {error.strerror}"
                continue
            if done.returncode == 0:
                answer: dict[str, Any] = json.loads(done.stdout)
                return answer
            self.silence = f"{program} failed: {' '.join(os.fsdecode(done.stderr).split())}"
        return None
