"""Refusing a run that cannot work, before it starts."""

from .. import limits
from ..errors import InputError, check_whole_number
from ..io.recording import Recording
from .plan import Plan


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
    check_output(plan.sources, recording)
    _check_memory(plan)


def check_output(sources: int, recording: Recording) -> None:
    length = len(recording.samples)
    values = sources * length * len(recording.restore)
    if values > limits.MAX_OUTPUT_VALUES:
        longest = int(length / recording.rate * limits.MAX_OUTPUT_VALUES / values)
        raise InputError(
            f"{sources} sources of this recording would take {4e-9 * values:.1f} GB. Cut it into "
            f"parts of {longest} s or less.",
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
        raise InputError(
            f"The {'fitted excerpt' if plan.excerpt_seconds else 'recording'} is too short: it "
            f"lasts {plan.heard / plan.rate:.2f} s, and a {plan.recipe.window_ms:g} ms "
            f"window{f' with a lag of {reach} frames' if reach else ''} needs "
            f"{needed / plan.rate:.2f} s. Use a longer one, or "
            f"{'shorter lags' if lags else 'a shorter window'}.",
            "lags" if lags else "window_ms",
        )


def _check_memory(plan: Plan) -> None:
    part = min(plan.part + 2 * plan.margin, plan.length)
    need = max(plan.bytes(plan.heard, plan.band), plan.bytes(part))
    need += 24 * plan.sources * plan.dimension**2 * plan.band
    if need > limits.MAX_FIT_BYTES:
        raise InputError(
            f"This recipe would need about {need / 1e9:.1f} GB for this recording, and the limit "
            f"is {limits.MAX_FIT_BYTES / 1e9:g} GB. Use a shorter recording, fewer channels, or a "
            "recipe that fits a short excerpt, as default and fast do.",
            "recipe",
        )
