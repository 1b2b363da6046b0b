"""A link and files with which a page runs in a moment."""

import json
from functools import cache
from urllib.parse import urlencode

from hands import Hands

from small_runs import ROOM
from unweave import audio
from unweave.scenes import simulate

ROOM = ROOM.change(seconds=2)
STAGES = [
    {"kind": "fca", "iterations": 3},
    {"kind": "manifold", "iterations": 3},
    {"kind": "fca", "lags": [2], "iterations": 2},
]
QUICK = urlencode(
    {
        "preset": "em-mu",
        "stages": json.dumps(STAGES),
        "window_ms": 64,
        "room": ROOM.model_dump_json(),
    }
)
ENDLESS = urlencode({"stages": '[{"kind": "endless"}]', "room": ROOM.model_dump_json()})


@cache
def files(seed=0):
    """A recording as a file per microphone, and its references."""
    scene = simulate(ROOM.change(seed=seed))
    wav = audio.encode_wav
    recording = {
        f"-it's $(mic) {seed} {n} é.wav": wav(x, 8000) for n, x in enumerate(scene.mixture.T)
    }
    return recording, {f"true {seed} {n}.wav": wav(x, 8000) for n, x in enumerate(scene.references)}


def with_recording(query=QUICK, references=True):
    hands = Hands(query)
    hands["scene"] = "file"
    hands.upload("mixture", files()[0])
    hands["n_sources"] = "2"
    if references:
        hands.upload("references", files()[1])
    return hands
