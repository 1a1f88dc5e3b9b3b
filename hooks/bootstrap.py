"""Runs install/environment.py from a bare checkout, with any Python 3.11 or newer."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

from subconscious.install import environment

environment.main(*sys.argv[1:])
