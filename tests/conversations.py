"""Small scenes as people record them: in turns, in noise, and on two clocks."""

from functools import cache

import numpy as np
import soxr
from scipy.signal import lfilter, oaconvolve

from unweave.scenes import Room, Talker, simulate
from unweave.scenes.speech import dry_speech

RATE = 8000
SEATS = Room.around(4, 2, rt60=0.25, spacing=0.1, seconds=0.5)


@cache
def responses(room=SEATS):
    each = simulate(room).impulse_responses
    return each / np.linalg.norm(each, axis=(1, 2), keepdims=True)


def conversation(turns, seconds, room=SEATS):
    """Images by voice, in the order of first appearance. A turn is (voice, seat, from, to, dB)."""
    images, rng = {}, np.random.default_rng(0)
    for voice, seat, start, stop, decibels in turns:
        words = dry_speech(voice, {}, int((stop - start) * RATE), RATE, rng)
        heard = oaconvolve(words[:, None] / words.std(), responses(room)[seat], axes=0)
        image = images.setdefault(voice, np.zeros((seconds * RATE, room.microphones), "f4"))
        place = image[int(start * RATE) :][: len(heard)]
        place += 0.05 * 10 ** (decibels / 20) * heard[: len(place)]
    return np.array(list(images.values()))


def in_turn(*voices, seconds, start=0):
    """Turns of 4 s that overlap a little. A voice is (name, seat, dB)."""
    return [
        (*voices[n % len(voices)][:2], at, min(at + 4.3, seconds), voices[n % len(voices)][2])
        for n, at in enumerate(range(start, seconds, 4))
    ]


def with_noise(images, snr_db):
    """The mixture in a rumble that comes from everywhere."""
    mixture, rng = images.sum(axis=0), np.random.default_rng(1)
    rumbles = lfilter([1], [1, -0.8], rng.normal(size=(4, len(mixture), 1)), axis=1)
    noise = oaconvolve(rumbles, responses()[:, 400:], axes=1).sum(axis=0)[: len(mixture)]
    return (mixture + noise * mixture.std() / noise.std() * 10 ** (-snr_db / 20)).astype("f4")


def on_another_clock(audio, offset, ppm):
    """As a recorder has it that started `offset` seconds earlier."""
    padded = np.pad(soxr.resample(audio, 1, 1 + 1e-6 * ppm), ((len(audio),) * 2, (0, 0)))
    return padded[len(audio) - round(offset * RATE) :][: len(audio)]


def at_own_microphones():
    """Seat 0 is at microphone 2, and seat 1 at microphone 1."""
    talkers = [Talker(position=(x, 2, 1.3), voice="john") for x in (1.7, 3.1)]
    return Room(spacing=1.4, talkers=talkers, seconds=0.5)
