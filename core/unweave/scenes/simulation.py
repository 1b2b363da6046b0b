"""From a room to the scene that its microphones record."""

from functools import cache

import numpy as np

from unweave.scenes.acoustics import DELAY, impulse_responses
from unweave.scenes.room import Room, check_room
from unweave.scenes.scene import Scene
from unweave.scenes.speech import Clips, dry_speech

DEMO = Room.around(talkers=3, microphones=2)

_PEAK = 0.7  # of the mixture


def simulate(room: Room, clips: Clips | None = None, name: str = "Room") -> Scene:
    """Record the room's talkers. The references add up to the mixture, apart from its noise.

    `clips` maps voice names to your own (samples, rate) audio.

    >>> scene = simulate(Room.around(talkers=2, microphones=2, rt60=0.45))
    """
    check_room(room)
    noise_rng, *voice_rngs = np.random.default_rng(room.seed).spawn(1 + len(room.talkers))
    speech = [
        dry_speech(talker.voice, clips or {}, room.length, room.rate, rng)
        for talker, rng in zip(room.talkers, voice_rngs, strict=True)
    ]
    responses, measured_rt60 = impulse_responses(room)
    images = np.empty((len(room.talkers), room.length, room.microphones), np.float32)
    for n, talker in enumerate(room.talkers):
        images[n] = _image(speech[n], responses[n], talker.gain_db)
    mixture = images.sum(axis=0)
    if room.snr_db is not None:
        level = _rms(mixture) * 10 ** (-room.snr_db / 20)
        mixture += level * noise_rng.standard_normal(mixture.shape, np.float32)
    gain = _PEAK / np.abs(mixture).max()
    mixture *= gain
    images *= gain
    return Scene(mixture, room.rate, images, name, room, measured_rt60, responses[:, DELAY:])


@cache
def demo_scene() -> Scene:
    """Three talkers and two microphones. Every caller shares it, so its arrays are read-only."""
    scene = simulate(DEMO, name="Demo")
    for value in vars(scene).values():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
    return scene


def _image(speech: np.ndarray, responses: np.ndarray, gain_db: float) -> np.ndarray:
    """One talker at every microphone, (samples, microphones), with a power of `gain_db`."""
    from scipy.signal import oaconvolve  # slow to import

    image = oaconvolve(speech[:, None], responses, axes=0)[DELAY : DELAY + len(speech)]
    return image * (10 ** (gain_db / 20) / _rms(image))


def _rms(signal: np.ndarray) -> float:
    return float(np.sqrt(np.square(signal).mean(dtype=float)))
