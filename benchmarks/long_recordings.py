"""Time, peak memory and SDR of `default` on 48 kHz stereo with three talkers, by duration.

    python benchmarks/long_recordings.py SPEECH_FOLDER [--seconds 6 60 600 3600]

Each "talker" is a chain of the folder's FLAC files, from one place in the room. Time and memory
are those of the whole `unweave separate` process, files included. SDR is that of the last ten
minutes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import soundfile as sf

import unweave
from common import print_header, print_row
from unweave import audio
from unweave.metrics import Scorer
from unweave.scenes import Room, simulate

RATE, LONGEST = 48000, 600


def write_scene(folder, speech, total):
    seconds = min(total, LONGEST)
    room = Room.around(3, 2, rt60=0.3, rate=RATE, seconds=seconds, snr_db=40)
    rng, clips = np.random.default_rng(0), {}
    with sf.SoundFile(folder / "mixture.wav", "w", RATE, 2, "FLOAT", format="RF64") as mixture:
        for part in range(round(total / seconds)):
            for n, talker in enumerate(room.talkers):
                files = [audio.read(f) for f in rng.choice(speech[n::3], int(seconds) // 10 + 1)]
                clips[talker.voice] = np.concatenate([samples for samples, _ in files]), files[0][1]
            scene = simulate(room.change(seed=part), clips)
            mixture.write(scene.mixture)
    np.save(folder / "references.npy", scene.references[..., 0])


def separate(folder):
    """Seconds and gigabytes."""
    arguments = ["separate", folder / "mixture.wav", "--sources", "3", "--out", folder / "out"]
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "unweave", *arguments], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def score(folder):
    references, files = np.load(folder / "references.npy"), folder.glob("out/source_*.wav")
    estimates = [sf.read(file, start=-references.shape[1])[0][:, 0] for file in files]
    return Scorer(references).sdr(np.array(estimates))[0].mean()


def apart(function, *arguments):
    """In a process of its own, since a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech", type=Path)
    parser.add_argument("--seconds", type=float, nargs="+", default=[6, 60, 600, 3600])
    args = parser.parse_args()
    unweave.compile_kernels()
    print_header("Duration (s)", "Time (s)", "Duration / time", "Peak memory (GB)", "SDR (dB)")
    for seconds in args.seconds:
        with tempfile.TemporaryDirectory() as name:
            apart(write_scene, Path(name), sorted(args.speech.glob("*.flac")), seconds)
            took, memory = separate(Path(name))
            figures = (took, seconds / took, memory, apart(score, Path(name)))
        print_row(f"{seconds:g}", *(f"{figure:.2f}" for figure in figures))


if __name__ == "__main__":
    main()
