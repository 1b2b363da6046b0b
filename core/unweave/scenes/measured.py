"""Scenes from measured impulse responses and speech clips."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from unweave import audio, limits
from unweave.errors import InputError, check_whole_number
from unweave.io.recording import check_clip, check_rate
from unweave.io.trees import Sounds, Tree, opened
from unweave.scenes import mixing
from unweave.scenes.room import Room, check_room
from unweave.scenes.scene import Scene
from unweave.scenes.sets import Sifted
from unweave.scenes.speech import VOICES, Clips, dry_speech

_LONGEST = 10  # s, of a response
_LAYOUT = "A room is a folder with a file for each position, and in it a channel per microphone."


class MeasuredRoom(NamedTuple):
    name: str
    responses: tuple[np.ndarray, ...]  # each (taps, microphones), from one position
    rate: int


def load_responses(source: Sounds, **bounds: Any) -> Sifted[MeasuredRoom]:
    """A room for each folder of impulse responses in a folder or a zip."""
    rooms = Sifted[MeasuredRoom]()
    with opened(source, **bounds) as tree:
        for folder, files in tree.folders().items():
            found: list[tuple[np.ndarray, int]] = []
            for place in files:
                with rooms.skipping(place):
                    found.append(_response(*tree.read(place)))
            if found:
                rate = max(own for _, own in found)
                responses = tuple(audio.resample(taps, own, rate) for taps, own in found)
                rooms.append(MeasuredRoom(tree.title(folder), responses, rate))
    rooms.require("impulse response", _LAYOUT)
    return rooms


def load_clips(
    source: Sounds, **bounds: Any
) -> tuple[dict[str, tuple[np.ndarray, int]], list[str]]:
    """The speech in a folder or a zip by its files' names, and a sentence for each one skipped."""
    clips = Sifted[tuple[str, tuple[np.ndarray, int]]]()
    with opened(source, **bounds) as tree:
        clips.extend(_clips_in(tree, clips))
    clips.require("clip", "Give a sound file for each talker.")
    return dict(clips), clips.skipped


def measured_scenes(
    responses: Sounds | Sifted[MeasuredRoom],
    clips: Sounds | Clips | None = None,
    count: int = 8,
    *,
    talkers: int = 3,
    microphones: int = 2,
    seconds: float = 8.0,
    snr_db: float | None = None,
    turns: bool = False,
    seed: int = 0,
    most: float = limits.MAX_VALUES,
) -> Sifted[Scene]:
    """Scenes that take the rooms in turn, each with other positions, talkers and speech.

    The first `microphones` channels are used. Without `clips`, the bundled voices speak. Noise
    comes through the reverberation of every position. `most` limits samples × channels in all.

    >>> scenes = measured_scenes("rooms", "speech", 12, talkers=2, snr_db=20)
    """
    rooms = responses if isinstance(responses, Sifted) else load_responses(responses)
    voices: Any = clips or {}
    voices, skipped = (voices, []) if isinstance(voices, Mapping) else load_clips(voices)
    check_whole_number(count, 1, limits.MAX_SWEEP_CELLS, "The number of scenes", "rooms")
    like = Room.around(talkers, microphones, seconds=seconds, snr_db=snr_db, turns=turns, seed=seed)
    check_room(like)
    if len(voices or VOICES) < talkers:
        raise InputError(f"{talkers} talkers need {talkers} clips. Add some.", "clips")
    usable = Sifted[MeasuredRoom](skipped=[*rooms.skipped, *skipped])
    for room in rooms:
        heard = tuple(
            each[:, :microphones] for each in room.responses if each.shape[1] >= microphones
        )
        if len(heard) < talkers:
            usable.skip(room.name, f"It needs {talkers} positions with {microphones} channels.")
        else:
            usable.append(room._replace(responses=heard))
    usable.require("measured room", _LAYOUT)
    if count * (talkers + 1) * microphones * seconds * max(room.rate for room in usable) > most:
        raise InputError("Those scenes are too large together. Use fewer or shorter ones.", "rooms")
    scenes = (_scene(usable[n % len(usable)], voices, like, n) for n in range(count))
    return Sifted(scenes, usable.skipped)


def _clips_in(tree: Tree, faults: Sifted[Any]) -> Iterator[tuple[str, tuple[np.ndarray, int]]]:
    for files in tree.folders().values():
        for place in files:
            with faults.skipping(place):
                samples, rate = tree.read(place)
                speech = check_clip(samples, rate, limits.MAX_SCENE_SECONDS, "The clip")
                yield str(place), (speech, rate)


def _response(taps: np.ndarray, rate: int) -> tuple[np.ndarray, int]:
    """From just before its direct sound, as a measurement may start long before that."""
    level = np.abs(taps).max(axis=1)
    if taps.shape[1] < 2 or len(taps) > _LONGEST * rate or not 0 < level.max() < np.inf:
        raise InputError(
            f"An impulse response has sound, a channel per microphone, and {_LONGEST} s at most."
        )
    return taps[max((level > 0.1 * level.max()).argmax() - rate // 200, 0) :], check_rate(rate)


def _scene(room: MeasuredRoom, clips: Clips, like: Room, number: int) -> Scene:
    """Seats come from all over the list of positions, whose neighbours are often close."""
    rng, count = np.random.default_rng([like.seed, number]), len(like.talkers)
    length, speech = round(like.seconds * room.rate), []
    for voice in rng.permutation(list(clips or VOICES)).tolist()[:count]:
        own = {}
        if clips:
            samples, rate = clips[voice]
            own[voice] = (
                samples[rng.integers(max(len(samples) - round(like.seconds * rate), 1)) :],
                rate,
            )
        speech.append(dry_speech(voice, own, length, room.rate, rng))
    speech = mixing.in_turns(speech, room.rate, rng) if like.turns else speech
    groups = np.array_split(np.arange(len(room.responses)), count)
    seats = [room.responses[rng.choice(group)] for group in groups]
    images = np.array(list(map(mixing.image, speech, seats)), np.float32)
    noise = None if like.snr_db is None else _noise(room, length, rng)
    mixture = mixing.mix(images, noise, like.snr_db)
    return Scene(mixture, room.rate, images, f"{room.name} {number + 1}")


def _noise(room: MeasuredRoom, length: int, rng: np.random.Generator) -> np.ndarray:
    """With a trace of the microphones' own, which is all there is in a room without echoes."""
    noise = 1e-2 * rng.standard_normal((length, room.responses[0].shape[1]), np.float32)
    for response in room.responses[:: -(-len(room.responses) // 16)]:
        if len(tail := response[room.rate // 20 :]):
            hiss = rng.standard_normal(length + len(tail), np.float32)
            noise += mixing.image(hiss, tail)[len(tail) :]
    return noise / np.float32(mixing.rms(noise))
