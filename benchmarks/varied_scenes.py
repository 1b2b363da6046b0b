"""Write scenes that differ in kind from the usual ones, to see whether a recipe generalises.

    python benchmarks/varied_scenes.py SPEECH_FOLDER OUT [--count 4] [--seed 0]

SPEECH_FOLDER holds one FLAC file of 10 s or more per talker. OUT/<set>/<index>/ gets mixture.wav
and source_<n>.wav, which `quality.py` reads.
"""

import argparse
from pathlib import Path

import numpy as np

from unweave import audio
from unweave.scenes import Room, simulate

COMMON = {"size": (6.0, 4.8, 2.8), "rate": 16000, "seconds": 8.0, "rt60": 0.3, "spacing": 0.08}

# Talkers, microphones, decibels from the quietest talker to the loudest, and the room.
SETS = {
    "spacing-2cm": (3, 2, 0, {"spacing": 0.02}),
    "spacing-1m": (3, 2, 0, {"spacing": 1.0}),
    "rt130": (3, 2, 0, {"rt60": 0.13}),
    "rt700": (3, 2, 0, {"rt60": 0.7}),
    "6db-apart": (3, 2, 6, {}),
    "snr-20db": (3, 3, 0, {"snr_db": 20}),
    "2-on-2-wide": (2, 2, 6, {"spacing": 0.5, "rt60": 0.6}),
    "2-on-8": (2, 8, 0, {}),
    "4-on-2": (4, 2, 0, {"rt60": 0.25}),
    "4-on-2-wide-dry": (4, 2, 0, {"spacing": 1.0, "rt60": 0.13}),
}


def write_scene(folder, talkers, microphones, spread_db, fields, speech, rng):
    room = Room.around(
        talkers,
        microphones,
        distance=rng.uniform(1.0, 1.5),
        rotation=rng.uniform(0, 360),
        seed=int(rng.integers(1000)),
        **COMMON | fields,
    )
    files = rng.choice(speech, talkers, replace=False)
    gains = rng.permutation(np.linspace(0, spread_db, talkers))
    cast = [
        talker.model_copy(update={"voice": file.stem, "gain_db": gain})
        for talker, file, gain in zip(room.talkers, files, gains, strict=True)
    ]
    clips = {file.stem: audio.read(file) for file in files}
    scene = simulate(room.model_copy(update={"talkers": tuple(cast)}), clips)
    folder.mkdir(parents=True, exist_ok=True)
    audio.write_wav(folder / "mixture.wav", scene.mixture, scene.rate)
    for n, image in enumerate(scene.references, start=1):
        audio.write_wav(folder / f"source_{n}.wav", image, scene.rate)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=4, help="scenes per set")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    speech = sorted(args.speech.glob("*.flac"))
    for number, (name, setup) in enumerate(SETS.items()):
        for index in range(args.count):
            rng = np.random.default_rng([args.seed, number, index])
            write_scene(args.out / name / str(index), *setup, speech, rng)


if __name__ == "__main__":
    main()
