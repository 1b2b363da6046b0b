"""What the tuner gains on scenes that it never saw, and how often a summary cries wolf.

    python benchmarks/tuning.py gain SCENES OTHERS [--cases square-n3] [--seeds 0 1 2]
    python benchmarks/tuning.py chance SCENES

SCENES and OTHERS are two draws of <set>/<index>/mixture.wav and source_<n>.wav.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import unweave
from common import print_header, print_row
from unweave.sweeps import Summary

CASES = {"square-n3": "fdica-manifold", "under-rt450": "em-mu"}
SAMPLERS = ("tpe", "random")
SEEDS, REPEATS = 12, 2000


def gain(args):
    print_header(
        "Set", "Recipe", "Sampler", "Seed", "Time (s)", "Held out", "Other draw", "Run (s)"
    )
    for name in args.cases:
        recipes, found = {"baseline": CASES[name]}, []
        for seed in args.seeds:
            for sampler in SAMPLERS:
                start = time.perf_counter()
                options = {"trials": 60, "sampler": sampler, "seed": seed, "progress": False}
                tuning = unweave.tune(args.scenes / name, CASES[name], **options)
                found.append(
                    (sampler, seed, f"{time.perf_counter() - start:.0f}", f"{tuning.gain:+.1f}")
                )
                recipes[f"{sampler} {seed}"] = tuning.recipe
        summary = unweave.sweep(args.others / name, {"recipe": recipes}, progress=False).summary()
        baseline, *entries = summary.overall.entries
        for own, entry in zip(found, entries, strict=True):
            times = f"{entry.seconds:.2f}, was {baseline.seconds:.2f}"
            print_row(name, CASES[name], *own, summary.amount(entry.difference), times)


def chance(args):
    """A repeat gives each scene two seeds by lot, so that no two repeats share their luck."""
    print_header("Set", "Recipe", "Spread of a scene's SDR (dB)", "Repeats that claim a winner")
    rng = np.random.default_rng(0)
    for name in args.cases:
        rows = unweave.sweep(args.scenes / name, {"seed": range(SEEDS)}, "fca", progress=False)
        scenes = [rows[first : first + SEEDS] for first in range(0, len(rows), SEEDS)]
        claims = 0
        for _ in range(REPEATS):
            drawn = [
                replace(scene[seed], settings={"seed": side})
                for scene in scenes
                for side, seed in enumerate(rng.choice(SEEDS, 2, replace=False))
            ]
            claims += Summary(drawn).overall.winner is not None
        spread = np.mean([np.std([row.sdr for row in scene], ddof=1) for scene in scenes])
        print_row(name, "fca", f"{spread:.2f}", f"{claims / REPEATS:.1%} of {REPEATS}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("gain", "chance"))
    parser.add_argument("scenes", type=Path)
    parser.add_argument("others", type=Path, nargs="?")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    args = parser.parse_args()
    unweave.compile_kernels()
    {"gain": gain, "chance": chance}[args.part](args)


if __name__ == "__main__":
    main()
