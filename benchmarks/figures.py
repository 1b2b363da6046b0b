"""Redraw the two papers' figures, and print the tables behind them.

    python benchmarks/figures.py furunaga SCENES OUT.png
    python benchmarks/figures.py emura SCENES OUT.png --rt60 200=FOLDER 300=FOLDER ...

SCENES holds the sets under-rt270, under-rt450 and square-n2 to square-n5. Each --rt60 folder
holds a set square-n4 with that reverberation time in milliseconds.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib import pyplot as plt

import unweave
from common import FIRST_PAPER, PAPER_LAGS, lags_for, print_header, print_row, scene_sets
from quality import score, summary
from unweave.scenes import load_scene

POSTER = ("fdica-weighted", "fdica-manifold", "fdica-sawada", "ilrma", "auxiva")


def steps_of(recipe, folder):
    scene = load_scene(folder)
    options = {"lags": lags_for(recipe, folder.parent.name), "references": scene.references}
    return list(unweave.run(scene.mixture, scene.rate, len(scene.references), recipe, **options))


def table(methods, sets):
    """Print each method's mean on each set, and return the figures of every scene."""
    print_header("Preset", *sets)
    figures = {}
    for method in methods:
        figures[method] = np.array([[score(method, f) for f in each] for each in sets.values()])
        print_row(method, *map(summary, figures[method]))
    return figures


def furunaga(args, axes):
    sets = scene_sets(args.scenes, PAPER_LAGS)
    figures = table(FIRST_PAPER, sets)
    for colour, method in enumerate(FIRST_PAPER[1:]):
        curve = [step.sdr.mean() for step in steps_of(method, sets["under-rt450"][0])]
        axes[0].plot(curve, label=method, color=f"C{colour}")
        for column, panel in enumerate(axes[1:] if colour else []):
            pair = figures["mffcao"][column], figures[method][column]
            panel.scatter(*pair, marker=" osv^"[colour], color=f"C{colour}", label=method, s=22)
    axes[0].set(title="One scene, RT60 450 ms", xlabel="Iteration", ylabel="SDR (dB)", ylim=0)
    for name, panel in zip(sets, axes[1:], strict=True):
        panel.axline((9, 9), slope=1, color="grey", linestyle="--", linewidth=1)
        panel.set(title=name, xlabel="SDR of mffcao (dB)", ylabel="SDR of mfFCAa (dB)")


def emura(args, axes):
    squares = scene_sets(args.scenes, ["square-n*"])
    pairs = (item.split("=", 1) for item in args.rt60)
    rooms = {ms: scene_sets(Path(folder), ["square-n4"])["square-n4"] for ms, folder in pairs}
    for name, folders in squares.items():
        steps = steps_of("fdica-manifold", folders[0])
        axes[0].plot([step.j for step in steps if step.j is not None], label=f"N = {name[-1]}")
    axes[0].set(title="fdica-manifold, μ = 1", xlabel="Iteration", ylabel="J (mean correlation)")
    for panel, sets in zip(axes[1:], (squares, rooms), strict=True):
        for method, figures in table(POSTER, sets).items():
            ticks = [name.removeprefix("square-n") for name in sets]
            style = "x--" if method == "fdica-sawada" else "o-"
            panel.plot(ticks, np.nanmean(figures, axis=1), style, label=method)
    axes[1].set(title="RT60 400 ms", xlabel="Sources", ylabel="SDR improvement (dB)", ylim=0)
    axes[2].set(title="Four sources", xlabel="RT60 (ms)", ylabel="SDR improvement (dB)", ylim=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paper", choices=["furunaga", "emura"])
    parser.add_argument("scenes", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rt60", nargs="+", default=[], metavar="MS=FOLDER")
    args = parser.parse_args()
    plt.style.use("tableau-colorblind10")
    figure, axes = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
    {"furunaga": furunaga, "emura": emura}[args.paper](args, axes)
    for panel in axes:
        panel.legend(frameon=False, fontsize=9)
    figure.savefig(args.out, dpi=100)


if __name__ == "__main__":
    main()
