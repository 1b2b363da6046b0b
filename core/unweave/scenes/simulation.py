"""From a room to the scene that its microphones record."""

import numpy as np

from unweave.scenes import mixing
from unweave.scenes.acoustics import DELAY, impulse_responses
from unweave.scenes.room import Room, check_room
from unweave.scenes.scene import Scene
from unweave.scenes.speech import Clips, dry_speech


def simulate(room: Room, clips: Clips | None = None, name: str = "Room") -> Scene:
    """Record the room's talkers. The references add up to the mixture, apart from its noise.

    `clips` maps voice names to your own (samples, rate) audio.

    >>> scene = simulate(Room.around(talkers=2, microphones=2, rt60=0.45))
    """
    check_room(room)
    noise_rng, *voice_rngs, turn_rng = np.random.default_rng(room.seed).spawn(2 + len(room.talkers))
    speech = [
        dry_speech(talker.voice, clips or {}, room.length, room.rate, rng)
        for talker, rng in zip(room.talkers, voice_rngs, strict=True)
    ]
    speech = mixing.in_turns(speech, room.rate, turn_rng) if room.turns else speech
    responses, measured_rt60 = impulse_responses(room)
    images = np.empty((len(room.talkers), room.length, room.microphones), np.float32)
    for n, talker in enumerate(room.talkers):
        images[n] = mixing.image(speech[n], responses[n], talker.gain_db, DELAY)
    mixture = mixing.mix(images, _noise(room, noise_rng), room.snr_db)
    return Scene(mixture, room.rate, images, name, room, measured_rt60, responses[:, DELAY:])


def _noise(room: Room, rng: np.random.Generator) -> np.ndarray | None:
    if room.snr_db is None:
        return None
    white = rng.standard_normal((room.length, room.microphones), np.float32)
    return mixing.diffuse(white, room.microphone_positions, room.rate) if room.diffuse else white
