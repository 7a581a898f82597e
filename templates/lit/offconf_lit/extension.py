"""A hook around every test, named by the lit parameter `offconf_extension`."""

from __future__ import annotations

import importlib
from typing import Any, Callable

from .layout import Suite


class Extension:
    """lit sends it to its workers, so it must pickle."""

    # False if tests are only compiled. No device is then needed.
    executes = True

    def execute(self, test: Any, lit_config: Any, run: Callable[[Any, Any], Any]) -> Any:
        """Gives the lit result of a test or a canary. `run` is the suite's own format."""
        return run(test, lit_config)


def load(suite: Suite, lit_config: Any) -> Extension:
    name = lit_config.params.get("offconf_extension")
    if not name:
        return Extension()
    extension: Extension = importlib.import_module(name).extension(suite, lit_config)
    return extension
