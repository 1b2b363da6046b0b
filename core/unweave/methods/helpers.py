"""What every recipe gets of the methods, whichever stages it has."""

from dataclasses import replace

import numpy as np

from ..io.recording import Recording
from ..pipeline.analysis import Analysis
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
    if turns := recording.turns or find_turns(recording.samples, recording.rate):
        return turns.talkers
    samples, rate = recording.samples, recording.rate
    surveyed = len(samples) > _SURE_SECONDS * rate
    if len(samples) > (_SECONDS + 1) * rate:
        seconds = samples[: len(samples) // rate * rate].reshape(-1, rate * samples.shape[1])
        power = np.einsum("ts,ts->t", seconds, seconds)
        busy = np.convolve(np.log(power + 1e-3 * power.mean()), np.ones(_SECONDS), "valid")
        recording = replace(recording, samples=samples[busy.argmax() * rate :][: _SECONDS * rate])
    plan = Plan(recording, preset("default", n_channels=samples.shape[1]), 1)
    return count_voices(Analysis(plan, recording, seed).problem, at_once=surveyed)


HELPERS = Helpers(to_upper_band, count_talkers)
