#!/bin/sh
# Lint, type-check and test. Arguments go to pytest. The first run builds its tools in .test-tools/.
# --quick, as the first argument, leaves out the real hosts, the installers and the other slow tests.
# What this machine can't run is skipped, with the reason. With CI=true, a skip is a failure.
set -eu
root=$(CDPATH='' cd -- "$(dirname "$0")/.." && pwd -P)
cd "$root"
tools=$root/.test-tools
venv=$tools/venv
PATH=$PATH:/usr/sbin:/sbin
skipped=
quick=
if [ "${1:-}" = --quick ]; then
  quick=yes
  shift
  set -- -m "not slow" "$@"
fi

has() { command -v "$1" >/dev/null; }
pip() { "$venv/bin/python" -m pip --disable-pip-version-check --no-input "$@"; }

skip() {
  skipped="$skipped
  $1"
}

# provide NAME FILE: run make_NAME, unless it has already succeeded for this FILE and this script.
provide() {
  stamp="$root $(cat "$2" tests/run.sh | cksum)"
  [ "$(cat "$tools/$1.done" 2>/dev/null)" != "$stamp" ] || return 0
  echo "Preparing $1 in .test-tools ..."
  rm -f "$tools/$1.done"
  if "make_$1" >"$tools/$1.log" 2>&1; then
    echo "$stamp" >"$tools/$1.done"
  else
    tail -n 5 "$tools/$1.log" >&2
    return 1
  fi
}

make_venv() {
  "$python" -m venv "$venv" && pip install --editable ".[dev]"
}

# The installers are tested without a network, so pip gets everything from here, also for release 0.1.0.
make_wheels() {
  pip wheel --wheel-dir "$tools/wheels" . hatchling editables tomli-w &&
    rm "$tools"/wheels/fff_subconscious-*
}

make_hosts() {
  mkdir -p "$tools/hosts" && cp tests/real_hosts/package.json "$tools/hosts" &&
    (cd "$tools/hosts" && npm install --no-audit --no-fund && PATH=$PWD/node_modules/.bin:$PATH &&
      node --version && test -x node_modules/.bin/claude && test -x node_modules/.bin/pi &&
      test -x node_modules/.bin/codex)
}

# fff's Linux wheels need glibc 2.38. On an older system, Python is started by a newer glibc's loader.
make_fff() {
  wanted=$("$python" -c 'import tomllib
print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["fff"])')
  "$python" -m venv --clear --without-pip "$tools/fff" || return
  site=$("$tools/fff/bin/python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
  loader=
  if ! pip install --target "$site" --only-binary :all: "$wanted"; then
    [ "$(uname -sm)" = "Linux x86_64" ] || { echo "fff has no wheel for $(uname -sm)"; return 1; }
    has micromamba || { echo "glibc is older than 2.38, and fetching a newer one needs micromamba"; return 1; }
    pip install --target "$site" --only-binary :all: --platform manylinux_2_38_x86_64 "$wanted" || return
    lib=sysroot/x86_64-conda-linux-gnu/sysroot/lib64
    [ -x "$tools/$lib/ld-linux-x86-64.so.2" ] ||
      micromamba create -y -r "$tools/mamba" -p "$tools/sysroot" -c conda-forge sysroot_linux-64=2.39 || return
    loader="\"\$here/$lib/ld-linux-x86-64.so.2\" --library-path \"\$here/$lib:/usr/lib/x86_64-linux-gnu\""
  fi
  printf '#!/bin/sh\nhere=${0%%/*}\nexec %s "$here/fff/bin/python" "$@"\n' "$loader" >"$tools/fff-python"
  chmod +x "$tools/fff-python" && "$tools/fff-python" -I -c 'import fff'
}

# Only CI's machine is ours to change.
install_programs() {
  missing=
  for pair in chromium:chromium tmux:tmux ip:iproute2 git:git npm:npm; do
    has "${pair%:*}" || missing="$missing ${pair#*:}"
  done
  if [ -n "$missing" ] && [ "${CI:-}" = true ] && [ "$(id -u)" = 0 ] && has apt-get; then
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >"$tools/apt.log"
  fi
}

# Run a command in a network namespace that has only loopback. The real hosts are started nowhere else.
offline() {
  if [ "$(id -u)" = 0 ]; then
    unshare -n sh -c 'ip link set lo up && exec "$@"' sh "$@"
  else # Root only for as long as it takes to bring loopback up.
    unshare -rn sh -c 'ip link set lo up && exec "$@"' sh unshare --map-user="$(id -u)" --map-group="$(id -g)" "$@"
  fi
}

. hooks/python.sh
[ -n "$python" ] || { echo "tests/run.sh: Python 3.11 or newer is not on PATH." >&2; exit 1; }
mkdir -p "$tools"
install_programs
provide venv pyproject.toml

provide_slow_tools() {
  if provide wheels pyproject.toml; then
    export TEST_WHEELS="$tools/wheels"
  else
    skip "the installers: downloading wheels failed (see .test-tools/wheels.log)"
  fi
  if provide fff pyproject.toml; then
    export TEST_FFF_PYTHON="$tools/fff-python"
  else
    skip "the real fff: $(tail -n 1 "$tools/fff.log")"
  fi
  isolate=offline
  if ! why=$(offline true 2>&1); then
    isolate=
    skip "the real hosts: they need a Linux network namespace, made with unshare and ip ($why)"
  elif provide hosts tests/real_hosts/package.json; then
    export TEST_HOSTS_BIN="$tools/hosts/node_modules/.bin"
  else
    skip "the real hosts: npm could not install them (see .test-tools/hosts.log)"
  fi
}

isolate=
[ -n "$quick" ] || provide_slow_tools

failed=
"$venv/bin/ruff" check . || failed="$failed ruff-check"
"$venv/bin/ruff" format --check . || failed="$failed ruff-format"
"$venv/bin/mypy" || failed="$failed mypy"
rm -f "$tools/results.xml"
$isolate "$venv/bin/python" -m pytest -n 2 --junitxml "$tools/results.xml" "$@" || failed="$failed pytest"
if grep -qs '<skipped' "$tools/results.xml"; then
  skip "the tests that pytest lists above, with their reasons"
fi

if [ -n "$skipped" ]; then
  echo "Skipped:$skipped"
  [ "${CI:-}" != true ] || failed="$failed skips"
fi
[ -z "$failed" ] || { echo "Failed:$failed" >&2; exit 1; }
