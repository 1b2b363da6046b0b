"""What the talkers say: the bundled synthetic voices, or the user's own clips."""

from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from unweave import audio
from unweave.errors import InputError
from unweave.io.recording import check_clip

VOICES = ("linda", "john", "cori", "norman", "kristin")  # alternately female and male

Clips = Mapping[str, tuple[np.ndarray, int]]  # voice name: (samples, rate)


def dry_speech(
    voice: str, clips: Clips, length: int, rate: int, rng: np.random.Generator
) -> np.ndarray:
    """`length` samples of a voice, which repeats if it is too short.

    A clip plays from its start, and a bundled voice from a random point.
    """
    if voice in clips:
        samples, clip_rate = clips[voice]
        speech = check_clip(samples, clip_rate, length / rate, f"The clip '{voice}'")
        return np.resize(audio.resample(speech, clip_rate, rate), length)
    if voice not in VOICES:
        raise InputError(
            f"There is no voice '{voice}'. Choose from {', '.join([*VOICES, *clips])}, or add a "
            "clip with that name.",
            "talkers",
        )
    samples, voice_rate = audio.read((files(__package__) / "voices" / f"{voice}.flac").read_bytes())
    speech = audio.resample(samples[:, 0], voice_rate, rate)
    start = rng.integers(len(speech) - length if len(speech) > length else len(speech))
    return np.resize(np.roll(speech, -start), length)
