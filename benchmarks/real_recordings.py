"""Quality, counting, dry voices and confidence on scenes in measured rooms, as Markdown tables.

    python benchmarks/real_recordings.py REAL default fast FastMNMF2 [--sets 'noisy*']

REAL holds <set>/<index>/mixture.wav, source_<n>.wav and dry_<n>.wav. SDR is that with the right
number of talkers: a scene that was miscounted is separated again.
"""

import argparse
from pathlib import Path

import numpy as np

import unweave
from common import print_header, print_row, scene_sets
from peers import PEERS
from unweave import audio
from unweave.metrics import Scorer, mean
from unweave.scenes import load_scene

DRY_SETS = ("one", "two", "three")


def ours(recipe, folder):
    scene = load_scene(folder)
    talkers = len(scene.references)
    result = unweave.separate(scene.mixture, scene.rate, None, recipe)
    counted = len(result.images) == talkers
    if not counted:
        result = unweave.separate(scene.mixture, scene.rate, talkers, recipe)
    figures = {"counted": counted, "doubtful": result.doubtful}
    if folder.parent.name in DRY_SETS:
        dry = [audio.read(file)[0] for file in sorted(folder.glob("dry_*.wav"))]
        figures["dry"] = mean(Scorer(dry).sdr(result.dry)[0])
    return figures | {"sdr": Scorer(scene.references).sdr(result.images)[0]}


def peer(name, folder):
    """With four microphones at most and, in noise, one more source."""
    scene = load_scene(folder)
    sources = len(scene.references) + ("noisy" in folder.parent.name)
    sdr, match = Scorer(scene.references).sdr(
        PEERS[name](scene.mixture[:, :4], scene.rate, sources)
    )
    return {"sdr": sdr[match >= 0]}


def report(method, sets):
    print_header(method, "SDR", "Worst talker", "Counted right", "Dry")
    sources = []
    for name, folders in sets.items():
        scenes = [(peer if method in PEERS else ours)(method, folder) for folder in folders]
        sdr, worst = (np.mean([f(each["sdr"]) for each in scenes]) for f in (np.mean, np.min))
        counted = f"{sum(each.get('counted', 0) for each in scenes)} of {len(scenes)}"
        dry = mean([each.get("dry") for each in scenes])
        counted = "" if method in PEERS else counted
        print_row(name, f"{sdr:.2f}", f"{worst:.1f}", counted, f"{dry:.2f}" if dry else "")
        sources += [
            pair for s in scenes for pair in zip(s["sdr"], s.get("doubtful", ()), strict=False)
        ]
    if sources:
        sdr, doubtful = np.transpose(sources)
        for words, among in (("below 3", sdr < 3), ("above 10", sdr > 10)):
            print(f"Doubtful: {doubtful[among].sum():.0f} of {among.sum()} sources {words} dB.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", type=Path)
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--sets", nargs="+", default=["*"], help="patterns of set names")
    args = parser.parse_args()
    for method in args.methods:
        report(method, scene_sets(args.scenes, args.sets))


if __name__ == "__main__":
    main()
