"""Runs lit suites from an offconf build directory. It needs only Python and lit."""

import sys

if sys.version_info < (3, 7):  # noqa: UP036
    sys.exit("error: offconf's tests need Python 3.7 or later; put one first on PATH")
