"""Impulse responses by the image source method, with walls tuned to the measured RT60.

Walls are described by their loss, -ln(1 - absorption), to which the decay rate is about
proportional. pyroomacoustics is slow to import, so it is imported on first use.
"""

import math

import numpy as np

from unweave import limits
from unweave.errors import InputError
from unweave.scenes.room import SPEED_OF_SOUND, Room

DELAY = 40  # samples by which pyroomacoustics' fractional delay filters make a response late

_COVERED = 0.75  # every reflection within this share of the RT60 is simulated: a 45 dB decay
_AIM = 0.03  # relative error of the RT60 at which tuning stops
_ACCEPTED = 0.05
_TRIALS = 8
_MAX_LOSS = 7.0  # 99.9% absorption
_GROUP = 4  # microphones simulated at a time, which bounds the memory


def impulse_responses(room: Room) -> tuple[np.ndarray, float]:
    """The responses (talkers, taps, microphones), DELAY samples late, and their mean RT60."""
    _check_reflections(room)
    talkers, microphones = room.talker_positions, room.microphone_positions
    # One path is cheap to tune on, and usually leaves nothing to correct for the rest.
    loss, _, _ = _tune(room, talkers[:1], microphones[:1], _first_guess(room))
    _, responses, measured = _tune(room, talkers, microphones, loss)
    if abs(measured / room.rt60 - 1) > _ACCEPTED:
        remedy = "a longer RT60 or a smaller room" if measured > room.rt60 else "another RT60"
        raise InputError(
            f"This room cannot have an RT60 of {room.rt60:g} s: the nearest found is "
            f"{measured:.2f} s. Choose {remedy}.",
            "rt60",
        )
    return responses, measured


def _order(room: Room) -> int:
    """Images up to order n fill an octahedron whose inner radius is n / ‖1 / size‖."""
    radius = _COVERED * room.rt60 * SPEED_OF_SOUND
    return max(math.ceil(radius * math.hypot(*(1 / side for side in room.size))), 6)


def _check_reflections(room: Room) -> None:
    order = _order(room)
    reflections = (2 * order + 1) * (2 * order**2 + 2 * order + 3) // 3
    if reflections > limits.MAX_REFLECTIONS:
        remedy = "enlarge the room"
    elif reflections * len(room.talkers) * room.microphones > limits.MAX_PATHS:
        remedy = "use fewer talkers or microphones"
    else:
        return
    raise InputError(
        f"An RT60 of {room.rt60:g} s in this room takes {reflections:,} reflections per talker, "
        f"too many to simulate. Shorten the RT60, or {remedy}.",
        "rt60",
    )


def _first_guess(room: Room) -> float:
    """Eyring's formula, raised because a shoebox decays more slowly than a diffuse field."""
    mean_free_path = 2 / sum(1 / side for side in room.size)
    return min(1.4 * math.log(1e6) * mean_free_path / (SPEED_OF_SOUND * room.rt60), _MAX_LOSS)


def _tune(
    room: Room, talkers: np.ndarray, microphones: np.ndarray, loss: float
) -> tuple[float, np.ndarray, float]:
    """The wall loss that comes nearest to the room's RT60, with its responses and their RT60."""
    low, high = 0.0, _MAX_LOSS
    trials = []
    for _ in range(_TRIALS):
        responses = _responses(room, talkers, microphones, loss)
        measured = _measure_rt60(responses, room.rate)
        trials.append((loss, responses, measured))
        if abs(measured / room.rt60 - 1) <= _AIM:
            break
        low, high = (loss, high) if measured > room.rt60 else (low, loss)
        proposal = loss * measured / room.rt60
        loss = proposal if low < proposal < high else (low + high) / 2
    return min(trials, key=lambda trial: abs(trial[2] - room.rt60))


def _responses(room: Room, talkers: np.ndarray, microphones: np.ndarray, loss: float) -> np.ndarray:
    """(talkers, taps, microphones), cut one and a half RT60s after the latest direct sound."""
    seconds = math.hypot(*room.size) / SPEED_OF_SOUND + 1.5 * room.rt60
    taps = 2 * DELAY + round(seconds * room.rate)
    responses = np.zeros((len(talkers), taps, len(microphones)), np.float32)
    for n, talker in enumerate(talkers):
        for first in range(0, len(microphones), _GROUP):
            group = _shoebox(room, talker, microphones[first : first + _GROUP], loss)
            for m, response in enumerate(group, start=first):
                responses[n, : len(response), m] = response[:taps]
    return responses


def _shoebox(
    room: Room, talker: np.ndarray, microphones: np.ndarray, loss: float
) -> list[np.ndarray]:
    import pyroomacoustics as pra

    walls = pra.Material(1 - math.exp(-loss))
    box = pra.ShoeBox(room.size, fs=room.rate, materials=walls, max_order=_order(room))
    box.add_source(talker)
    box.add_microphone_array(microphones.T)
    box.compute_rir()
    return [response for (response,) in box.rir]


def _measure_rt60(responses: np.ndarray, rate: int) -> float:
    """Schroeder's decay from -5 to -35 dB, extrapolated to 60 dB and averaged over the paths."""
    from pyroomacoustics.experimental import measure_rt60

    paths = (path.astype(float) for talker in responses for path in talker.T)
    return float(np.mean([measure_rt60(path, rate, decay_db=30) for path in paths]))
