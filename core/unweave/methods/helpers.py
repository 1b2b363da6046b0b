"""What every recipe gets of the methods, whichever stages it has."""

from ..io.recording import Recording
from ..pipeline.analysis import Analysis
from ..pipeline.legs import Helpers
from ..pipeline.plan import Plan
from .conversation.stage import find_turns
from .fca.extend import to_upper_band
from .presets import preset
from .trials import count_voices

_SECONDS = 12  # of a long recording, in which those who talk at once are counted


def count_talkers(recording: Recording, seed: int) -> int:
    """By their seats and voices if they take turns, or else by trial fits."""
    if turns := recording.turns or find_turns(recording.samples, recording.rate):
        return turns.talkers
    recipe = preset("default", n_channels=recording.samples.shape[1])
    plan = Plan(recording, recipe.replace(excerpt_seconds=_SECONDS), 1)
    return count_voices(Analysis(plan, recording, seed).problem)


HELPERS = Helpers(to_upper_band, count_talkers)
