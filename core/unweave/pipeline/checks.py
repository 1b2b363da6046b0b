"""Refusing a run that cannot work, before it starts."""

from .. import limits
from ..errors import InputError, apart, check_whole_number
from ..io.recording import Recording
from ..io.streams import folder_of
from .plan import Plan
from .recipe import Recipe


def check_sources(count: object) -> int | None:
    """None asks for them to be counted."""
    if count is None:
        return None
    return check_whole_number(count, 1, limits.MAX_SOURCES, "The source count", "n_sources")


def check_seed(seed: object) -> int:
    return check_whole_number(seed, 0, limits.MAX_SEED, "The seed", "seed")


def check_plan(plan: Plan, recording: Recording) -> None:
    for stage in plan.recipe.stages:
        stage.check(plan.sources, plan.channels)
    _check_dimension(plan)
    _check_length(plan)
    check_output(plan.sources, recording, plan.recipe)
    _check_memory(plan)


def check_output(sources: int, recording: Recording, recipe: Recipe) -> None:
    """Refuse sources that would have to be in memory, and are too large for that."""
    if folder_of(recording.samples) and not any(stage.needs_all_audio for stage in recipe.stages):
        return
    length = len(recording.samples)
    values = sources * length * len(recording.restore)
    if values > limits.MAX_OUTPUT_VALUES:
        longest = int(length / recording.rate * limits.MAX_OUTPUT_VALUES / values)
        raise InputError(
            f"{sources} sources of this recording would take {4e-9 * values:.1f} GB of memory. Cut "
            f"it into parts of {longest} s or less, or use `unweave separate` with a preset.",
            "mixture",
        )


def _check_dimension(plan: Plan) -> None:
    if plan.dimension > limits.MAX_DIMENSION:
        raise InputError(
            f"{plan.components} channels and these lags make D = {plan.dimension}, and the limit "
            f"is {limits.MAX_DIMENSION}. Use fewer lags or channels.",
            "lags",
        )


def _check_length(plan: Plan) -> None:
    reach, stft = max(plan.recipe.lags, default=0), plan.stft
    window = stft.size + stft.hop * max(plan.channels, plan.sources)
    needed = max(window, stft.size + stft.hop * (reach + plan.dimension))
    if plan.heard < needed:
        lags = reach and plan.heard >= window
        has, needs = apart(plan.heard / plan.rate, needed / plan.rate, 2)
        raise InputError(
            f"The {'fitted excerpt' if plan.excerpt_seconds else 'recording'} is too short: it "
            f"lasts {has} s, and a {plan.recipe.window_ms:g} ms "
            f"window{f' with a lag of {reach} frames' if reach else ''} needs "
            f"{needs} s. Use a longer one, or "
            f"{'shorter lags' if lags else 'a shorter window'}.",
            "lags" if lags else "window_ms",
        )


def _check_memory(plan: Plan) -> None:
    part = min(plan.part + 2 * plan.margin, plan.length)
    need = max(plan.bytes(plan.heard, plan.band), plan.bytes(part))
    need += 24 * plan.sources * plan.dimension**2 * plan.band
    if need > limits.MAX_FIT_BYTES:
        needs, most = apart(need / 1e9, limits.MAX_FIT_BYTES / 1e9, 1)
        raise InputError(
            f"This recipe would need about {needs} GB for this recording, and the limit "
            f"is {most} GB. Use a shorter recording, fewer channels, or a "
            "recipe that fits a short excerpt, as default and fast do.",
            "recipe",
        )
