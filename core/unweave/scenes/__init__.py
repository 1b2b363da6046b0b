"""Mixtures with known sources: simulated rooms, and scenes saved in folders."""

from unweave.scenes.room import Room, Talker, check_room
from unweave.scenes.scene import Scene, load_scene
from unweave.scenes.simulation import DEMO, demo_scene, simulate
from unweave.scenes.speech import VOICES, Clips

__all__ = [
    "DEMO",
    "VOICES",
    "Clips",
    "Room",
    "Scene",
    "Talker",
    "check_room",
    "demo_scene",
    "load_scene",
    "simulate",
]
