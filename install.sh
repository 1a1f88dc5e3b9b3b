#!/bin/sh
# Set up fff-subconscious from this checkout. Safe to run again, also after `git pull`.
set -eu
root=$(CDPATH='' cd -- "$(dirname "$0")" && pwd -P)
venv=$root/.venv
run=$root/subconscious/run_module.py
usage="usage: ./install.sh [--model claude|pi|deepseek|none|URL] [--dry-run]
       ./install.sh --uninstall [--purge] [--yes] [--dry-run]"

refuse() {
  printf 'install.sh: %s\n%s\n' "$1" "$usage" >&2
  exit 2
}

action=install model='' dry='' purge='' yes=''
while [ $# -gt 0 ]; do
  case $1 in
    --uninstall) action=uninstall ;;
    --dry-run) dry=$1 ;;
    --purge) purge=$1 ;;
    -y | --yes) yes=$1 ;;
    --model=?*) model=${1#*=} ;;
    --model)
      case ${2:-} in "" | -*) refuse "--model needs a value" ;; esac
      model=$2
      shift
      ;;
    -h | --help) echo "$usage" && exit ;;
    *) refuse "unknown option $1" ;;
  esac
  shift
done
if [ $action = install ]; then
  [ -z "$purge" ] || refuse "--purge goes with --uninstall"
  set -- --cache-dir "$root/cache" --model "$model" ${dry:+"$dry"}
else
  [ -z "$model" ] || refuse "--model does not go with --uninstall"
  set -- ${purge:+"$purge"} ${yes:+"$yes"} ${dry:+"$dry"}
fi

. "$root/hooks/python.sh"
if [ -z "$python" ]; then
  echo "install.sh: Python 3.11 or newer is not on PATH. Install it and run again." >&2
  exit 1
fi

# Uninstalling makes do with the environment as it is, so it needs no network after a `git pull`.
if [ -n "$dry" ] || [ $action = uninstall ]; then
  if "$venv/bin/python" -I -B "$run" subconscious --version >/dev/null 2>&1; then
    exec "$venv/bin/python" -I -B "$run" subconscious $action "$@"
  elif [ -n "$dry" ]; then
    echo "Would build the environment in $venv"
    exec "$python" -I -B "$root/hooks/bootstrap.py" preview $action
  fi
fi
"$python" -I "$root/hooks/bootstrap.py" build "$venv"
exec "$venv/bin/python" -I "$run" subconscious $action "$@"
