"""Mean separation quality of presets, peers and cut-down defaults, as a Markdown table.

    python benchmarks/quality.py SCENES default fast cACGMM [--sets 'under-*'] [--count 4]

SCENES holds <set>/<index>/mixture.wav and source_<n>.wav. A figure is the mean SDR in dB where
talkers outnumber microphones, and the mean SDR improvement elsewhere. `ingredients` stands for
every line of `ingredients.py`.
"""

import argparse
from pathlib import Path

import numpy as np

import unweave
from common import lags_for, print_header, print_row, scene_sets
from ingredients import WITHOUT
from peers import PEERS
from unweave.metrics import Scorer
from unweave.scenes import load_scene

NEED_A_MICROPHONE_EACH = ("auxiva", "ilrma", "fdica")


def score(method, folder):
    """The figure for one scene; NaN where the method does not apply or breaks down."""
    scene = load_scene(folder)
    sources, channels = len(scene.references), scene.mixture.shape[1]
    if sources > channels and method.lower().startswith(NEED_A_MICROPHONE_EACH):
        return np.nan
    if method in PEERS:
        try:
            estimates = PEERS[method](scene.mixture, scene.rate, sources)
        except np.linalg.LinAlgError:
            return np.nan
    else:
        recipe = method
        if method in WITHOUT:
            recipe = WITHOUT[method](
                unweave.preset("default", n_sources=sources, n_channels=channels)
            )
        lags = lags_for(method, folder.parent.name)
        result = unweave.separate(scene.mixture, scene.rate, sources, recipe, lags=lags)
        estimates = result.images[..., 0]
    scorer = Scorer(scene.references[..., 0])
    start = scorer.mixture_sdr(scene.mixture[:, 0]).mean() if sources <= channels else 0
    return scorer.sdr(estimates)[0].mean() - start


def summary(figures):
    good = [figure for figure in figures if np.isfinite(figure)]
    note = f" ({len(good)} of {len(figures)})" if len(good) < len(figures) else ""
    return f"{np.mean(good):.1f}{note}" if good else "n/a"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", type=Path)
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--sets", nargs="+", default=["*"], help="patterns of set names")
    parser.add_argument("--count", type=int, help="scenes per set (default: all)")
    args = parser.parse_args()
    sets = scene_sets(args.scenes, args.sets, args.count)
    print_header("Method", *sets)
    for name in args.methods:
        for method in WITHOUT if name == "ingredients" else [name]:
            print_row(
                method, *(summary([score(method, f) for f in each]) for each in sets.values())
            )


if __name__ == "__main__":
    main()
