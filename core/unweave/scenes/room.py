"""A shoebox room with talkers and a microphone array, as data. Lengths are in metres."""

from operator import not_
from typing import Any, Self

import numpy as np
from pydantic import Field

from unweave import limits
from unweave.errors import InputError
from unweave.io.recording import check_rate
from unweave.pipeline.fields import Settings
from unweave.scenes.speech import VOICES

Point = tuple[float, float, float]

SPEED_OF_SOUND = 343.0  # m/s
WALL_CLEARANCE = 0.01  # the least distance of a talker or microphone from a wall
MICROPHONE_CLEARANCE = 0.05  # the least distance of a talker from a microphone


class Talker(Settings):
    """A point source. Talkers of equal gain are equally loud at the array, wherever they stand."""

    position: Point
    voice: str
    gain_db: float = 0.0


class Room(Settings):
    """Everything that decides a simulated scene. `simulate` checks that the values make sense."""

    size: Point = (5.0, 4.0, 2.7)
    rt60: float = Field(
        default=0.3,
        title="RT60 (s)",
        description="How long the room's echoes take to fall by 60 dB.",
    )
    centre: Point = (2.4, 1.8, 1.2)  # of the array
    rotation: float = Field(
        default=0.0,
        title="Rotation (°)",
        description="Turns the array anticlockwise from the x axis.",
    )
    microphones: int = Field(
        default=2, title="Microphones M", description="Two make a pair, and more a horizontal ring."
    )
    spacing: float = Field(
        default=0.04,
        title="Spacing (m)",
        description="The distance between neighbouring microphones.",
    )
    talkers: tuple[Talker, ...] = ()
    snr_db: float | None = Field(
        default=None,
        title="SNR (dB)",
        description="How far the talkers are above the noise. Leave it empty for none.",
    )
    rate: int = Field(default=8000, title="Rate (Hz)", description="The sample rate.")
    seconds: float = Field(
        default=6.0, title="Duration (s)", description="The length of the recording."
    )
    seed: int = Field(
        default=0,
        title="Scene seed",
        description="Chooses the noise, and the part of each voice heard.",
    )
    # These are written only when set, so that other rooms' links and sweep keys stay as they are.
    diffuse: bool = Field(
        default=False,
        title="Diffuse noise",
        description="The noise comes from all around the room, and not from the microphones.",
        exclude_if=not_,
    )
    turns: bool = Field(
        default=False,
        title="Take turns",
        description="The talkers speak one after another, and not all at once.",
        exclude_if=not_,
    )

    @classmethod
    def around(
        cls, talkers: int = 3, microphones: int = 2, distance: float = 1.2, **fields: Any
    ) -> Self:
        """Spread talkers evenly around the array, `distance` away or as far as the walls allow.

        Two microphones cannot tell front from back, so their talkers share a half plane. Unless
        `centre` is given, the array stands a little off the middle of the room.

        >>> Room.around(talkers=4, microphones=3, rt60=0.45, rate=16_000)
        """
        _check_talker_count(talkers)
        room = cls(microphones=microphones, **fields)
        size = np.array(room.size)
        middle = (0.48 * size[0], 0.45 * size[1], min(1.2, size[2] / 2))
        centre = np.array(fields.get("centre", middle))
        reach = 0.85 * np.minimum(centre, size - centre)
        degrees = room.rotation + room.spread * (np.arange(talkers) + 0.5) / talkers
        mouth = centre + np.array([0, 0, min(0.2, reach[2])])
        positions = circle(mouth, min(distance, *reach[:2]), degrees)
        placed = tuple(
            Talker(position=point(position), voice=VOICES[n % len(VOICES)])
            for n, position in enumerate(positions)
        )
        return room.model_copy(update={"centre": point(centre), "talkers": placed})

    @classmethod
    def described(cls, fields: Any) -> Self:
        """From its fields as JSON has them. `talkers` may be just their number."""
        if not isinstance(fields, dict):
            raise InputError('Give a room as its settings, such as {"talkers": 3}.', "room")
        if not isinstance(fields.get("talkers"), int):
            return cls(**fields)
        given = cls(**{**fields, "talkers": ()}).model_dump(exclude_unset=True, exclude={"talkers"})
        return cls.around(fields["talkers"], **given)

    def change(self, /, **fields: Any) -> Self:
        """A copy that `check_room` has passed."""
        room = self.replace(**fields)
        check_room(room)
        return room

    @property
    def spread(self) -> int:
        """The degrees over which the array can tell directions apart."""
        return 180 if self.microphones == 2 else 360

    @property
    def microphone_positions(self) -> np.ndarray:
        """(microphones, 3)"""
        radius = self.spacing / (2 * np.sin(np.pi / self.microphones))
        degrees = self.rotation + 360 * np.arange(self.microphones) / self.microphones
        return circle(np.array(self.centre), radius, degrees)

    @property
    def talker_positions(self) -> np.ndarray:
        """(talkers, 3)"""
        return np.reshape([talker.position for talker in self.talkers], (-1, 3))

    @property
    def length(self) -> int:
        """The scene's length in samples."""
        return round(self.seconds * self.rate)


# The field behind each name by which a room is swept. Some would be ambiguous on their own.
ROOM_SETTINGS = {
    f"room.{name}" if name in ("seconds", "seed", "diffuse", "turns") else name: name
    for name, field in Room.model_fields.items()
    if field.title
}


def check_room(room: Room) -> None:
    """Refuse values beyond the limits and impossible positions, naming the field at fault."""
    _check_ranges(room)
    _check_scene_size(room)
    _check_array(room)
    for number, talker in enumerate(room.talkers, start=1):
        _check_talker(room, talker, f"Talker {number}")


def circle(centre: np.ndarray, radius: float | np.ndarray, degrees: np.ndarray) -> np.ndarray:
    angles = np.radians(degrees)
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])


def point(position: np.ndarray) -> Point:
    x, y, z = position.round(3).astype(float).tolist()
    return x, y, z


def _within(value: float, low: float, high: float, what: str, setting: str) -> None:
    if not low <= value <= high:
        raise InputError(f"{what} is {value}. Choose a value from {low} to {high}.", setting)


def _check_talker_count(count: int) -> None:
    _within(count, 1, limits.MAX_SOURCES, "The number of talkers", "talkers")


def _check_ranges(room: Room) -> None:
    check_rate(room.rate)
    _check_talker_count(len(room.talkers))
    for side in room.size:
        _within(side, limits.MIN_ROOM_SIDE, limits.MAX_ROOM_SIDE, "A side in metres", "size")
    for setting, low, high, what in (
        ("rt60", limits.MIN_RT60, limits.MAX_RT60, "The RT60 in seconds"),
        ("microphones", 2, limits.MAX_CHANNELS, "The number of microphones"),
        ("spacing", 0.001, limits.MAX_ROOM_SIDE, "The microphone spacing in metres"),
        ("seconds", limits.MIN_SCENE_SECONDS, limits.MAX_SCENE_SECONDS, "The duration in seconds"),
        ("snr_db", -limits.MAX_DECIBELS, limits.MAX_DECIBELS, "The SNR in dB"),
        ("seed", 0, 2**64 - 1, "The seed"),
    ):
        if (value := getattr(room, setting)) is not None:
            _within(value, low, high, what, setting)


def _check_scene_size(room: Room) -> None:
    longest = limits.MAX_SCENE_VALUES / (len(room.talkers) * room.microphones * room.rate)
    if room.seconds > longest:
        raise InputError(
            f"A scene with these talkers, microphones and rate can last {int(longest)} s at most. "
            "Shorten it, or lower the rate.",
            "seconds",
        )


def _is_inside(room: Room, points: np.ndarray | Point) -> bool:
    return bool(np.minimum(points, np.subtract(room.size, points)).min() >= WALL_CLEARANCE)


def _check_array(room: Room) -> None:
    if not _is_inside(room, room.microphone_positions):
        raise InputError(
            "A microphone is outside the room or on a wall. Move the array, or reduce its spacing.",
            "spacing" if _is_inside(room, room.centre) else "centre",
        )


def _check_talker(room: Room, talker: Talker, what: str) -> None:
    bound = limits.MAX_DECIBELS
    _within(talker.gain_db, -bound, bound, f"{what}'s gain in dB", "talkers")
    if not _is_inside(room, talker.position):
        raise InputError(f"{what} is outside the room or on a wall. Move them inside.", "talkers")
    distances = np.linalg.norm(room.microphone_positions - talker.position, axis=1)
    if distances.min() < MICROPHONE_CLEARANCE:
        raise InputError(
            f"{what} is on microphone {distances.argmin() + 1}. Move them at least "
            f"{100 * MICROPHONE_CLEARANCE:g} cm away.",
            "talkers",
        )
