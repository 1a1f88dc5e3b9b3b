"""`python -I run_module.py MODULE ...` is `python -I -m MODULE ...`, with this package found even without its .pth.

iCloud marks the files of a .venv under Documents or Desktop as hidden, and Python skips a hidden .pth.
"""

import gc
import os
import runpy
import sys

if __name__ == "__main__":
    gc.set_threshold(50_000)  # Most workers end before they have made any garbage worth looking for.
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
