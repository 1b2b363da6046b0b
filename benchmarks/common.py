"""What the benchmarks have in common: finding scenes, timing and printing tables."""

import time

import numpy as np

from unweave import PRESETS

FIRST_PAPER = ("fca", "mffcao", "em-em", "em-mu", "mffcao-em", "mffcao-mu")
PAPER_LAGS = {"under-rt270": (2, 4), "under-rt450": (2, 4, 6)}


def scene_sets(root, patterns=("*",), count=None):
    """The scene folders of each set whose name matches a pattern."""
    sets = sorted({path for pattern in patterns for path in root.glob(pattern) if path.is_dir()})
    return {path.name: sorted(path.iterdir(), key=lambda p: int(p.name))[:count] for path in sets}


def lags_for(method, set_name):
    """The first paper chooses its lags by the reverberation time."""
    takes_them = method in FIRST_PAPER and PRESETS[method].takes_lags
    return PAPER_LAGS.get(set_name) if takes_them else None


def seconds(function, *arguments, repeats=1):
    """The median wall-clock time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
