"""Mixtures with known sources: simulated and measured rooms, and scenes in folders and zips."""

from unweave.scenes.demos import DEMO, DEMOS, demo_scene
from unweave.scenes.draws import varied_rooms
from unweave.scenes.measured import load_clips, load_responses, measured_scenes
from unweave.scenes.room import Room, Talker, check_room
from unweave.scenes.scene import Scene
from unweave.scenes.sets import load_scene, load_scenes
from unweave.scenes.simulation import simulate
from unweave.scenes.speech import VOICES, Clips

__all__ = [
    "DEMO",
    "DEMOS",
    "VOICES",
    "Clips",
    "Room",
    "Scene",
    "Talker",
    "check_room",
    "demo_scene",
    "load_clips",
    "load_responses",
    "load_scene",
    "load_scenes",
    "measured_scenes",
    "simulate",
    "varied_rooms",
]
