"""Seconds that each feature takes in the library and on the command line, small and large.

python benchmarks/features.py
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import unweave
from common import print_header, print_row, seconds
from unweave import audio
from unweave.scenes import Room, simulate

SIZES = {"10 s at 16 kHz": (10, 16000), "5 min at 48 kHz": (300, 48000)}


def library(room, folder):
    began = time.perf_counter()
    scene = simulate(room)
    yield "Simulate", time.perf_counter() - began
    for n, sound in enumerate((scene.mixture, *scene.references)):
        audio.write_wav(folder / f"{n}.wav", sound, scene.rate)
    yield "Read", seconds(audio.read, folder / "0.wav")
    result = unweave.separate(scene.mixture, scene.rate, 3)
    yield "Separate", result.seconds
    yield "Score", seconds(unweave.score, result.images, scene.references, scene.rate)
    yield "Early and late", seconds(getattr, result, "late")
    yield "Dry", seconds(getattr, result, "dry")
    yield "Save", seconds(unweave.save, folder / "run.unweave", scene, result)
    yield "Open", seconds(unweave.load, folder / "run.unweave")
    yield "Handout", seconds(unweave.report, folder / "run.unweave")
    sweep = partial(unweave.sweep, scene, {"mu": [2, 4]}, "fast", progress=False)
    yield "A sweep of fast, per cell", seconds(sweep) / 2


def command_line(folder, repeats):
    """The whole process, and then what each option adds to it; last, other whole commands."""

    def whole(*arguments):
        command = [sys.executable, "-m", "unweave", *arguments, "--overwrite"]
        call = partial(subprocess.run, command, cwd=folder, capture_output=True, check=True)
        return seconds(call, repeats=repeats)

    run = partial(whole, "separate", "0.wav", "--sources", "3", "--out", "out")
    references = ("--reference", "1.wav", "2.wav", "3.wav")
    yield "Separate", (base := run())
    yield "Score", run(*references) - base
    yield "Early and late", run("--parts") - base
    yield "Dry", run("--dry") - base
    yield "Save", run("--save", "cli.unweave") - base
    yield "Write FLAC", run("--format", "flac24") - base
    sources = (f"out/source_{n}.flac" for n in (1, 2, 3))
    yield "unweave score", whole("score", *sources, *references, "--mixture", "0.wav")
    yield "Handout", whole("report", "run.unweave", "--out", "run.html")


def main():
    unweave.compile_kernels()
    simulate(Room.around(seconds=1))  # which imports the simulator
    columns = {}
    for size, (duration, rate) in SIZES.items():
        with tempfile.TemporaryDirectory() as name:
            room = Room.around(3, 2, rt60=0.35, rate=rate, seconds=duration, snr_db=40)
            columns[f"Library, {size}"] = dict(library(room, Path(name)))
            columns[f"Command, {size}"] = dict(command_line(Path(name), 3 if duration < 60 else 1))
    print_header("Seconds", *columns)
    for feature in dict.fromkeys(name for column in columns.values() for name in column):
        print_row(feature, *(f"{c[feature]:.2f}" if feature in c else "" for c in columns.values()))


if __name__ == "__main__":
    main()
