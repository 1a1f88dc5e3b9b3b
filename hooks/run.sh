#!/bin/sh
# Runs a hook for the Claude Code plugin or the pi package: run.sh HOOK HOST [PID].
# Until their environment is ready, bootstrap.py answers instead and builds it.
root=${0%/hooks/run.sh}
data=${FFF_SUBCONSCIOUS_HOME:-$HOME/.subconscious}
case $data in "~/"*) data=$HOME/${data#"~/"} ;; esac
venv=$data/envs$root/venv
python=$venv/bin/python

# This runs at every tool call, so it starts no program. `built-with` has the time of the interpreter that was checked.
is_ready() {
  [ -x "$python" ] && [ -f "$venv/ready" ] && ! [ "$root/pyproject.toml" -nt "$venv/ready" ] &&
    [ -f "$venv/built-with" ] && ! [ "$python" -nt "$venv/built-with" ] && ! [ "$python" -ot "$venv/built-with" ] &&
    [ -d "$venv/packages/tantivy" ]
}

if is_ready; then
  exec "$python" -I -S "$root/hooks/$1.py" "$2" "${3:-0}" "$root" "$venv/packages"
fi
. "$root/hooks/python.sh"
if [ -n "$python" ]; then
  exec "$python" -I "$root/hooks/bootstrap.py" hook "$venv" "$@"
elif [ "$1" = start ]; then
  problem="subconscious needs Python 3.11 or newer on PATH."
  case $2 in pi) echo "{\"lines\": [\"$problem\"]}" ;; *) echo "{\"systemMessage\": \"$problem\"}" ;; esac
fi
