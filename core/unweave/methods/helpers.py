"""What every recipe gets of the methods, whichever stages it has."""

from dataclasses import replace

import numpy as np

from ..io.recording import Recording
from ..pipeline.analysis import Analysis
from ..pipeline.excerpt import loudness_of
from ..pipeline.legs import Helpers
from ..pipeline.plan import Plan
from .conversation.stage import find_turns
from .fca.extend import to_upper_band
from .presets import preset
from .trials import count_voices

_SECONDS = 12  # the busiest of a long recording, in which those who talk at once are counted
_SURE_SECONDS = 30  # from which turns, if there were any, have been found


def count_talkers(recording: Recording, seed: int) -> int:
    """By their seats and voices if they take turns, or else by trial fits."""
    samples, rate = recording.samples, recording.rate
    turns = recording.turns if recording.surveyed else find_turns(samples, rate)
    if turns:
        return turns.talkers
    surveyed = len(samples) > _SURE_SECONDS * rate
    if len(samples) > (_SECONDS + 1) * rate:
        busy = np.convolve(loudness_of(samples, rate)[0], np.ones(_SECONDS), "valid")
        start = busy.argmax() * rate
        recording = replace(recording, samples=samples[start : start + _SECONDS * rate])
    plan = Plan(recording, preset("default", n_channels=samples.shape[1]), 1)
    return count_voices(Analysis(plan, recording, seed).problem, at_once=surveyed)


HELPERS = Helpers(to_upper_band, count_talkers)
