# Functions for the install steps. Each does nothing if its work is already done.
tools=${OFFCONF_TEST_TOOLS:-$HOME/.cache/offconf-test-tools}
setup_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# apt_install PACKAGE...
apt_install() {
  local installed sudo=
  installed=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed || true)
  [ "$installed" -ge $# ] && return
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

# once NAME FUNCTION ARGUMENT...: fills $tools/NAME by calling FUNCTION FOLDER ARGUMENT...
once() {
  local folder=$tools/$1 install=$2
  shift 2
  [ "$(cat "$folder/.installed" 2>/dev/null)" = "$install $*" ] && return
  echo "installing $folder" >&2
  rm -rf "$folder"
  mkdir -p "$tools"
  "$install" "$folder" "$@"
  echo "$install $*" >"$folder/.installed"
}

# python_env NAME REQUIREMENT...: a virtual environment with these packages from PyPI.
python_env() { once "$1" make_python_env "${@:2}"; }
make_python_env() {
  /usr/bin/python3 -m venv --without-pip "$1"
  /usr/bin/python3 -m pip --python "$1/bin/python" install --quiet --disable-pip-version-check "${@:2}"
}

# conda_env NAME SPEC...: a prefix with these packages from conda-forge.
conda_env() { once "$1" make_conda_env "${@:2}"; }
make_conda_env() { "$tools/venv/bin/python" "$setup_dir/conda_install.py" "$@"; }

# unpack_packages FOLDER PACKAGE...: Debian packages, unpacked and not installed. For `once`.
unpack_packages() {
  mkdir -p "$1"
  (cd "$1" && apt-get download -qq "${@:2}" 2>/dev/null && for deb in *.deb; do dpkg -x "$deb" .; done && rm ./*.deb)
}
