"""The part of offconf's test runner that must live inside lit. It needs only Python and lit.

| Modules | Job |
|---|---|
| files, roots, layout | what `configure` wrote, wherever it lies now |
| request, journal, node | what offconf asks, what it is told, and what it is asked |
| environment, substitutions, attributes | what a suite's config and tests get |
| site, foreign | loading a config that is not ours |
| script, evidence | one test's run lines, and what they prove |
| leftovers, limit, extension | before a test, its time limit, and the hook of split runs |
| process, guard, configs | the main lit process, the test format, and the configs |
| standalone | a command line for nodes where offconf cannot run |
"""

import sys

if sys.version_info < (3, 7):  # noqa: UP036
    sys.exit("error: offconf's tests need Python 3.7 or later; put one first on PATH")
