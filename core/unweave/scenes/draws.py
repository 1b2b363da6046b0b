"""Sets of simulated rooms that are alike but for who stands where and says what."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from unweave import limits
from unweave.errors import InputError, check_whole_number
from unweave.scenes.room import Room, circle, point
from unweave.scenes.speech import VOICES

_ATTEMPTS = 20  # to place everyone, which a wide array may make hard


def varied_rooms(room: Room, count: int, voices: Iterable[str] = ()) -> list[Room]:
    """The room, and others like it with the array and talkers elsewhere, and other speech.

    Each draws its `voices` from those given; or else from the bundled ones, or the room's own.

    >>> rooms = varied_rooms(Room.around(talkers=3, rt60=0.4), 8)
    """
    check_whole_number(count, 0, limits.MAX_SWEEP_CELLS, "The number of rooms", "rooms")
    own, given = [talker.voice for talker in room.talkers], list(voices)
    if 0 < len(given) < len(own):
        raise InputError(f"{len(own)} talkers need {len(own)} clips. Add some.", "clips")
    pool = given or (list(VOICES) if len(own) <= len(VOICES) and set(own) <= set(VOICES) else own)
    rooms = []
    for number in range(count):
        rng = np.random.default_rng([room.seed, number])
        drawn = _moved(room, rng).replace(seed=room.seed + number) if number else room
        chosen = rng.permutation(pool).tolist() if number or given else own
        talkers = [t.replace(voice=v) for t, v in zip(drawn.talkers, chosen, strict=False)]
        rooms.append(drawn.replace(talkers=talkers))
    return rooms


def _moved(room: Room, rng: np.random.Generator) -> Room:
    """Each talker keeps their height, about their distance, and a share of the directions."""
    size, count = np.array(room.size[:2]), len(room.talkers)
    distances = np.linalg.norm(room.talker_positions[:, :2] - room.centre[:2], axis=1)
    for _ in range(_ATTEMPTS):
        centre = np.r_[size * rng.uniform(0.4, 0.6, 2), room.centre[2]]
        rotation, reach = round(rng.uniform(0, 360)), 0.85 * min(*centre[:2], *(size - centre[:2]))
        shares = (rng.permutation(count) + rng.uniform(0.3, 0.7, count)) / count
        radii = np.minimum(distances * rng.uniform(0.8, 1.2, count), reach)
        places = circle(centre, radii[:, None], rotation + room.spread * shares)
        places[:, 2] = room.talker_positions[:, 2]
        talkers = [t.replace(position=point(p)) for t, p in zip(room.talkers, places, strict=True)]
        with suppress(InputError):
            return room.change(centre=point(centre), rotation=rotation, talkers=talkers)
    return room
