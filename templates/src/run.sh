#!/bin/sh
# Runs the tests of this bundle. `./run --help` lists the arguments.
python=${PYTHON:-python3}
if ! command -v "$python" >/dev/null; then
  echo "error: $python is missing; the tests need Python 3.8 or later (PYTHON names another)" >&2
  exit 1
fi
PYTHONDONTWRITEBYTECODE=1 exec "$python" -c '
import os, sys
if sys.version_info < (3, 8):
    found = sys.version.split()[0]
    sys.exit("error: Python %s is too old; the tests need 3.8 (PYTHON names another)" % found)
bundle = os.path.dirname(os.path.realpath(sys.argv[1]))
if not os.path.isdir(os.path.join(bundle, "build", "lit", "offconf_cluster")):
    sys.exit("error: the rest of the bundle is not in %s; under Slurm use sbatch --wrap" % bundle)
sys.path[0] = os.path.join(bundle, "build", "lit")
from offconf_cluster import unpacked
sys.exit(unpacked.main(bundle, sys.argv[2:]))
' "$0" "$@"
