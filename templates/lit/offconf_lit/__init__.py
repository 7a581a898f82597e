"""Runs lit suites from an offconf build directory. It needs only Python and lit."""
