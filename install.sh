#!/bin/sh
# Set up fff-subconscious from this checkout. Safe to run again, also after `git pull`.
set -eu
root=$(cd "$(dirname "$0")" && pwd -P)
venv=$root/.venv
usage="usage: ./install.sh [--model deepseek|claude|none|URL] [--dry-run] [--uninstall [--purge] [--yes]]"

action=install dry= value=
for argument; do
  shift
  case $value$argument in
    --uninstall) action=uninstall; continue ;;
    --dry-run) dry=1 ;;
    --model) value=1 ;;
    1* | --model=* | --purge | --yes) value= ;;
    -h | --help) echo "$usage"; exit ;;
    *) echo "install.sh: unknown option $argument" >&2; echo "$usage" >&2; exit 2 ;;
  esac
  set -- "$@" "$argument"
done

. "$root/hooks/python.sh"
if [ -z "$python" ]; then
  echo "install.sh: Python 3.11 or newer is not on PATH. Install it and run again." >&2
  exit 1
fi
if [ -n "$dry" ] && ! [ -f "$venv/ready" ]; then
  echo "Would build the environment in $venv"
  exec "$python" -I -B "$root/hooks/bootstrap.py" preview "$action"
fi
[ -n "$dry" ] || "$python" -I "$root/hooks/bootstrap.py" build "$venv"
[ "$action" = uninstall ] || set -- --cache-dir "$root/cache" "$@"
exec "$venv/bin/python" -I -m subconscious "$action" "$@"
