"""Time, CPU, memory and bytes written, of the product's processes in a sandbox."""

import contextlib
import ctypes
import os
import resource
import shlex
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil

_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    cpu: float
    written: int
    megabytes: int  # of the largest process


def seconds(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def bare_start(box):
    python = shlex.quote(str(Path(box.command).parent / "python"))
    subprocess.run(f"{python} -c pass", shell=True, env=box.env, check=True)


def ratio(box, action, runs, between=lambda: None):
    """The median of runs that alternate with a bare Python start."""
    ratios = []
    for run in range(runs):
        floor = seconds(bare_start, box)
        ratios.append(seconds(action, run) / floor)
        between()
    return round(statistics.median(ratios), 2)


def cost(action):
    """Of all the processes that `action` starts, detached ones too, which this process adopts and waits for."""
    if sys.platform != "linux":
        raise SystemExit("Background work can be measured only on Linux.")
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    _reap()
    cpu, written = _used()
    action()
    largest = _reap()
    return Cost(_used()[0] - cpu, _used()[1] - written, largest)


def _used():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime, psutil.Process().io_counters().write_chars


def _reap():
    largest = 0
    with contextlib.suppress(ChildProcessError):
        while True:
            largest = max(largest, os.wait4(-1, 0)[2].ru_maxrss // 1024)
    return largest


def processes(box):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("HOME") == str(box.home):
                found.append(process)
    return found


def peak_megabytes(box, action):
    """The most memory that the sandbox's processes hold together, counting what they share once."""
    peak, running = 0, threading.Thread(target=action)
    running.start()
    while running.is_alive():
        total = 0
        for process in processes(box):
            with contextlib.suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.uss)
        peak = max(peak, total)
        running.join(0.3)
    return round(peak / 2**20)
