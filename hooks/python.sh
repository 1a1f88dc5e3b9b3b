# Sets $python to the first Python 3.11 or newer on PATH, or to nothing.
for python in python3 python3.14 python3.13 python3.12 python3.11 python ""; do
  if [ -n "$python" ] && "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null 2>/dev/null; then
    break
  fi
done
