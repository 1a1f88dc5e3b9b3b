#!/bin/sh
# Runs a hook for the Claude Code plugin or the pi package: run.sh HOOK HOST [PID].
# Until their environment is ready, bootstrap.py answers instead and builds it.
root=${0%/hooks/run.sh}
hook=$1
shift
data=${FFF_SUBCONSCIOUS_HOME:-$HOME/.subconscious}
case $data in "~/"*) data=$HOME/${data#"~/"} ;; esac
venv=$data/envs$root/venv

is_ready() {
  [ -x "$venv/bin/python" ] && [ -f "$venv/ready" ] && ! [ "$root/pyproject.toml" -nt "$venv/ready" ] || return
  # Once a session, see that it survived any upgrade of Python.
  [ "$hook" != start ] || "$venv/bin/python" -I -c 'import subconscious, tantivy' </dev/null 2>/dev/null
}

if is_ready; then
  exec "$venv/bin/python" -I "$root/hooks/$hook.py" "$@"
fi
. "$root/hooks/python.sh"
if [ -n "$python" ]; then
  exec "$python" -I "$root/hooks/bootstrap.py" hook "$venv" "$hook" "$@"
elif [ "$hook" = start ]; then
  problem="subconscious needs Python 3.11 or newer on PATH."
  case $1 in pi) echo "{\"lines\": [\"$problem\"]}" ;; *) echo "{\"systemMessage\": \"$problem\"}" ;; esac
fi
