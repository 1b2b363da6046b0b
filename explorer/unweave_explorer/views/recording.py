"""What becomes of a recording made in the browser: a talker in the room, or a scene of its own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unweave import InputError
from unweave.io.recording import check_recording

from ..state import scene_edits
from ..state.editor import Deed
from ..state.material import File
from ..state.uploads import Sound

NAME = "your voice"
_SHORTEST = 1.0  # s


def read_take(tell: Callable[[str], None], files: list[File]) -> Deed:
    """Many inputs give one microphone on both channels, so only the sound tells which this is."""
    sound = replace(Sound.read(files), names=(NAME,), is_file=False)
    if sound.seconds < _SHORTEST:
        raise InputError("That recording is too short. Speak for a few seconds, and then stop it.")
    if np.ptp(sound.samples) < 1e-5:
        raise InputError("That recording is silent. Check that the microphone is not muted.")
    try:
        check_recording(sound.samples, sound.rate)
    except InputError:
        return as_talker(tell, sound, "Your input is one microphone, so your voice")
    new = {"recording": sound, "references": (), "crop": None, "saved_as": ""}
    words = (
        f"Your input is true stereo, so these {sound.seconds:.1f} s are now the recording to "
        "separate. Press Run."
    )
    return Deed(lambda draft: draft.with_uploads(**new).change(scene="file"), lambda: tell(words))


def as_talker(tell: Callable[[str], None], sound: Sound, subject: str = "Your voice") -> Deed:
    """From its first word on."""
    level = np.abs(sound.samples - sound.samples.mean(axis=0)).max(axis=1)
    start = max(int((level > 0.1 * level.max()).argmax()) - sound.rate // 5, 0)
    voice = replace(sound, samples=sound.samples[start:])
    longest = scene_edits.LONGEST_VOICE
    cut = f" The room plays its first {longest} s." * (voice.seconds > longest)
    words = f"{subject} is now a talker in the simulated room.{cut} Press Run to get it back out."
    return Deed(lambda draft: scene_edits.add_own_voice(draft, voice), lambda: tell(words))
