"""SDR below and above 8 kHz, on 48 kHz scenes of talkers whose recordings have that band.

    python benchmarks/wide_band.py VOICES [--seed 0]

VOICES has a folder of clips for each talker. Those at a low rate, or with little above 8 kHz, are
left out.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import signal

import unweave
from common import print_header, print_row
from unweave import audio
from unweave.metrics import Scorer
from unweave.scenes import Room, simulate

RATE, EDGE = 48000, 8000
SETS = {  # talkers, microphones, RT60, SNR, seconds
    "Two talkers": (2, 2, 0.3, 50, 10),
    "Three talkers": (3, 2, 0.3, 50, 10),
    "Three talkers, RT60 0.5 s, 40 s": (3, 2, 0.5, 50, 40),
    "Three talkers, four microphones": (3, 4, 0.4, 50, 10),
    "Two talkers at 20 dB SNR": (2, 2, 0.3, 20, 10),
}


def above(sounds):
    return signal.sosfiltfilt(signal.butter(12, EDGE, "high", fs=RATE, output="sos"), sounds)


def talkers(root):
    found = []
    for folder in sorted(filter(Path.is_dir, root.iterdir())):
        clips = [audio.read(file) for file in sorted(folder.iterdir())[:70] if file.is_file()]
        clips = [audio.resample(clip[:, 0], rate, RATE) for clip, rate in clips if rate >= 44100]
        if len(clips) >= 60 and above(said := np.concatenate(clips)).var() > 5e-4 * said.var():
            found.append(clips)
    return found


def scenes(voices, count, microphones, rt60, snr_db, seconds, seed):
    rng = np.random.default_rng([seed, count, microphones, seconds, snr_db])
    for _ in range(4):
        options = {"rt60": rt60, "rate": RATE, "seconds": seconds, "snr_db": snr_db}
        room, clips = Room.around(count, microphones, **options), {}
        for talker, n in zip(room.talkers, rng.permutation(len(voices)), strict=False):
            words = [voices[n][i] for i in rng.permutation(len(voices[n]))]
            clips[talker.voice] = np.concatenate(words), RATE
        yield simulate(room, clips)


def figures(scene):
    """All bands; and above the edge the mixture, the result, and one with a fit of all bands."""
    references, count = scene.references[..., 0], len(scene.references)
    high = Scorer(above(references))
    row = [high.mixture_sdr(above(scene.mixture[:, 0])).mean()]
    for method in ("default", unweave.Method.of("default", band_hz=None)):
        images = unweave.separate(scene.mixture, RATE, count, method).images[..., 0]
        row += [high.sdr(above(images))[0].mean(), Scorer(references).sdr(images)[0].mean()]
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("voices", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    voices = talkers(args.voices)
    print(f"{len(voices)} talkers.")
    bands = ("above", "all")
    print_header(
        "SDR", "Mixture, above", *(f"{m}, {b}" for m in ("default", "fitted") for b in bands)
    )
    for name, sizes in SETS.items():
        rows = [figures(scene) for scene in scenes(voices, *sizes, args.seed)]
        print_row(name, *(f"{figure:.1f}" for figure in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
