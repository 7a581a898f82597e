"""A hook around every test, through which a split run records or replays its build tools."""

from __future__ import annotations

import importlib
from typing import Any, Callable

import lit.Test

from .layout import Index, Suite
from .request import Mode, Request

# A build tool ran for the test, and did what the test asks.
BUILT = lit.Test.ResultCode("BUILT", "Built", False)
NOTHING_TO_BUILD = lit.Test.ResultCode("NOBUILD", "Nothing to Build", False)


class Extension:
    """lit sends it to its workers, so it must pickle."""

    # False if tests are only compiled. No device is then needed.
    executes = True

    def execute(self, test: Any, lit_config: Any, run: Callable[[Any, Any], Any]) -> Any:
        """Gives the lit result of a test or a canary. `run` is the suite's own format."""
        return run(test, lit_config)


def load(suite: Suite, index: Index, request: Request) -> Extension:
    if request.mode in (Mode.FULL, Mode.LIST):
        return Extension()
    split = importlib.import_module("offconf_cluster.split")
    extension: Extension = split.extension(suite, index, request.mode is Mode.RECORD, request)
    return extension
