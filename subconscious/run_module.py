"""`python -I run_module.py MODULE ...` is `python -I -m MODULE ...`, with this package found even without its .pth.

iCloud marks the files of a .venv under Documents or Desktop as hidden, and Python skips a hidden .pth.
"""

import os
import runpy
import sys

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
