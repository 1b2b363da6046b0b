# /// script
# requires-python = ">=3.11"
# dependencies = ["huggingface_hub", "numpy", "piper-tts>=1.3", "soundfile", "soxr"]
# ///
"""Synthesise the bundled voices with Piper: `uv run scripts/make_voices.py [NAME ...]`."""

import argparse
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

FOLDER = Path(__file__).parents[1] / "core" / "unweave" / "scenes" / "voices"
RATE = 16_000
PEAK = 0.7

# name: (Piper model, text)
VOICES = {
    "linda": (
        "en_US-ljspeech-medium",
        "The baker on our corner opens before sunrise, and the smell of fresh bread drifts up "
        "six flights of stairs. By eight the shelves are bare, except for one burnt loaf, "
        "which she saves for the pigeons in the square.",
    ),
    "john": (
        "en_US-john-medium",
        "My uncle built a wooden boat in his garage, and never thought to measure the door. "
        "It stayed there for eleven years, freshly varnished every spring, while the whole "
        "family argued about which wall should come down first.",
    ),
    "cori": (
        "en_GB-cori-high",
        "Take the narrow path behind the church, and follow the hedge until you reach a yellow "
        "gate. If the geese are out, walk quickly and avoid their eyes, because they have "
        "chased much braver visitors than you into the pond.",
    ),
    "norman": (
        "en_US-norman-medium",
        "Just after midnight the freight train stopped on the bridge, for no reason anyone could "
        "give. The driver poured a cup of coffee, watched the fog roll over the river, and "
        "finished his crossword before the signal changed.",
    ),
    "kristin": (
        "en_US-kristin-medium",
        "Seven children brought shells to school on Thursday, and each one promised that you "
        "could hear the ocean inside. We listened very carefully to all of them, then voted "
        "that the smallest shell had the biggest waves.",
    ),
}


def load(model: str) -> PiperVoice:
    locale, speaker, quality = model.split("-")
    stem = f"{locale[:2]}/{locale}/{speaker}/{quality}/{model}"
    weights, config = (
        hf_hub_download("rhasspy/piper-voices", stem + suffix) for suffix in (".onnx", ".onnx.json")
    )
    return PiperVoice.load(weights, config)


def speak(voice: PiperVoice, text: str) -> np.ndarray:
    speech = np.concatenate([sentence.audio_float_array for sentence in voice.synthesize(text)])
    speech = soxr.resample(speech, voice.config.sample_rate, RATE)
    return PEAK * speech / np.abs(speech).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(VOICES), help=", ".join(VOICES))
    for name in parser.parse_args().names:
        model, text = VOICES[name]
        speech = speak(load(model), text)
        sf.write(FOLDER / f"{name}.flac", speech, RATE, "PCM_16")
        print(f"{name}: {len(speech) / RATE:.1f} s", flush=True)


if __name__ == "__main__":
    main()
