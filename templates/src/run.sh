#!/bin/sh
# Runs the tests of this bundle. `./run --help` lists the arguments.
bundle=$(dirname -- "$(readlink -f -- "$0")")
if [ -e "$bundle/plain-tests.json" ]; then
  # A bundle for another CPU has no offconf, and this node's glibc may be too old for ours.
  for offconf in "$bundle/bin/offconf" "${OFFCONF:-offconf}" ""; do
    "$offconf" --version >/dev/null 2>&1 && break
  done
  if [ -z "$offconf" ] || { [ -d "$bundle/python" ] && [ "$offconf" != "$bundle/bin/offconf" ]; }; then
    [ ! -e "$bundle/bin/offconf" ] || "$bundle/bin/offconf" --version
    echo "error: the plain tests need an offconf that starts on this node (OFFCONF names one)" >&2
    exit 1
  fi
  [ -d "$bundle/python" ] || exec "$offconf" test --bundled "$bundle/build/test" "$@"
fi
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
