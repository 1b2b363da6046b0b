"""The demos: rooms that show what separation can do."""

from functools import cache
from typing import NamedTuple

from unweave.errors import InputError
from unweave.scenes.room import Room
from unweave.scenes.scene import Scene
from unweave.scenes.simulation import simulate


class Demo(NamedTuple):
    title: str
    room: Room


DEMO = Room.around(talkers=3, microphones=2)
DEMOS = {
    "three": Demo("Three talkers, two microphones", DEMO.replace(rate=16_000, seconds=5)),
    "four": Demo(
        "Four talkers, four microphones",
        Room.around(4, 4, rate=16_000, seconds=5, rt60=0.25).change(rotation=15),
    ),
    "noisy": Demo(
        "A noisy room",
        Room.around(2, 4, rate=16_000, spacing=0.08, snr_db=5, diffuse=True, seconds=8),
    ),
    "conversation": Demo(
        "A conversation",
        Room.around(3, 2, rate=16_000, spacing=0.1, turns=True, seconds=18, snr_db=35),
    ),
    "classic": Demo("Three talkers at the paper's 8 kHz", DEMO),
}


@cache
def demo_scene(name: str = "classic") -> Scene:
    """One of `DEMOS`. Every caller shares it, so its arrays are read-only."""
    if name not in DEMOS:
        raise InputError(f"There is no demo {name!r:.40}. Use one of: {', '.join(DEMOS)}.", "demo")
    scene = simulate(DEMOS[name].room, name="Demo")
    for array in scene.arrays():
        array.flags.writeable = False
    return scene
