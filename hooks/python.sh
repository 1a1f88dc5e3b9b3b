# Sets $python to a Python 3.11 or newer on PATH, or to nothing: python3 or python if they will do, else any pythonN.M.
is_new_enough() {
  "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null 2>/dev/null
}

find_python() {
  for python in python3 python; do
    ! is_new_enough "$python" || return 0
  done
  folders=$PATH:
  while [ -n "$folders" ]; do
    for python in "${folders%%:*}"/python[3-9].*; do
      case $python in /*[0-9]) ! is_new_enough "$python" || return 0 ;; esac
    done
    folders=${folders#*:}
  done
  python=
}

find_python
