"""The named recipes: the two papers' methods, the baselines and Unweave's own."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ..errors import InputError
from ..pipeline.recipe import Recipe
from ..stages import (
    Baseline,
    Clean,
    Fca,
    Fdica,
    Manifold,
    Onsets,
    Order,
    Sawada,
    Stage,
    Survey,
    Synchronise,
)
from .alignment.stages import HARMONIC
from .fca.estimator import Update

Lags = tuple[int, ...]
ANNEALED = Manifold(mu=4, widths=(800, 320, 130, 50), harmonics=1, iterations=20)


def _furunaga(
    growing: Update, final: Update, lags: Lags | None, sources: int, channels: int
) -> Recipe:
    """The three steps of the paper's Fig. 3, with the alignment that it leaves out."""
    lags = (2, 4) if lags is None else lags
    added = [Fca(lags=lags[: i + 1], update=growing, share=4) for i in range(len(lags))]
    last = Fca(lags=lags, update=final, share=4, iterations=240)
    return Recipe(stages=(Fca(), Sawada(), *added, last), window="sine")


def _poster(*stages: Stage) -> Recipe:
    return Recipe(stages=stages, window_ms=192, hop_ms=96, window="sine")


def _own(*stages: Stage, components: int, excerpt_seconds: float) -> Recipe:
    """The talkers get their numbers before the last fit, and keep them."""
    stages = (Synchronise(), Clean(), Survey(), *stages[:-1], Order(), stages[-1])
    limits = {"band_hz": 8000, "excerpt_seconds": excerpt_seconds, "components": max(components, 2)}
    return Recipe(stages=stages, window_ms=192, hop_ms=48).replace(**limits)


def _default(lags: Lags | None, sources: int, channels: int) -> Recipe:
    """Settle who is who on cheap models, aligning after each, and only then fit every lag."""
    components = min(channels, max(sources + 1, 5), 8)
    pair = components <= 2  # more channels tell sources apart with less work
    if lags is None:
        lags = (1, 2, 3, 5) if pair else (1, 2)
    early = Fca(lags=lags[: 1 + pair], update="mu", iterations=20 if pair else 12, smooth_hz=14)
    crowded = sources >= 2 * components  # the top octave then misleads, and joins later
    band = 4000 if crowded else None
    last = early.replace(lags=lags, iterations=32 if pair else 27, sparsity=0.04)
    if crowded or not pair:  # more to fit, so each power borrows from more bins
        last = last.replace(smooth_hz=20, sparsity=0.03)
    return _own(
        *(Onsets(below_hz=band), Fca(iterations=20), HARMONIC),
        *(Onsets(rounds=8, below_hz=band), Fca(iterations=10), HARMONIC),
        *(early.replace(iterations=12), HARMONIC),
        *(Onsets(rounds=8, fraction=0.2 if crowded else 1), Fca(iterations=10), HARMONIC),
        *(Onsets(rounds=5), early, HARMONIC),
        *(early, HARMONIC),
        last,
        components=components,
        excerpt_seconds=24,
    )


def _fast(lags: Lags | None, sources: int, channels: int) -> Recipe:
    components = min(channels, max(sources, 3), 6)
    if lags is None:
        lags = (1, 2) if components <= 2 else (1,)
    fit = Fca(lags=lags, update="mu", iterations=11 if components <= 4 else 9, smooth_hz=18)
    return _own(
        *(Onsets(), Fca(iterations=12), HARMONIC),
        *(Onsets(rounds=5, fraction=0.4), fit, HARMONIC),
        fit,
        components=components,
        excerpt_seconds=16,
    )


class Preset(NamedTuple):
    group: str  # its purpose
    title: str  # a plain name
    summary: str
    recipe: Recipe | Callable[[Lags | None, int, int], Recipe]  # or from lags, sources, channels

    @property
    def takes_lags(self) -> bool:
        return callable(self.recipe)


_best = partial(Preset, "For the best result")
_echoes = partial(Preset, "For more talkers than microphones")
_unmixing = partial(Preset, "For a microphone per talker")
_classic = partial(Preset, "Classic methods, to compare with")

PRESETS = {
    "default": _best(
        "Best quality", "The best separation, for any number of microphones.", _default
    ),
    "fast": _best("Quick", "Most of the default's quality in a fraction of its time.", _fast),
    "fca": _echoes(
        "Without echoes",
        "Single-frame FCA, then Sawada's alignment.",
        Recipe(stages=(Fca(), Sawada()), window="sine"),
    ),
    "mffcao": _echoes(
        "Earlier echo model", "The earlier multi-frame FCA.", partial(_furunaga, "mffcao", "mffcao")
    ),
    "em-em": _echoes(
        "Echo model, slow finish",
        "Furunaga's mfFCAa, by EM throughout.",
        partial(_furunaga, "em", "em"),
    ),
    "em-mu": _echoes(
        "Echo model, quick finish",
        "Furunaga's mfFCAa: EM adds the lags, and multiplicative updates (MU) end.",
        partial(_furunaga, "em", "mu"),
    ),
    "mffcao-em": _echoes(
        "Both models, slow finish",
        "mfFCAo adds the lags, EM ends.",
        partial(_furunaga, "mffcao", "em"),
    ),
    "mffcao-mu": _echoes(
        "Both models, quick finish",
        "mfFCAo adds the lags, and multiplicative updates (MU) end.",
        partial(_furunaga, "mffcao", "mu"),
    ),
    "fdica-sawada": _unmixing(
        "Unmix, sort at once",
        "SU-FDICA, then Sawada's centroids.",
        _poster(Fdica(), Sawada(neighbours=False)),
    ),
    "fdica-manifold": _unmixing(
        "Unmix, sort in steps", "Emura's poster: SU-FDICA, then J(D).", _poster(Fdica(), Manifold())
    ),
    "fdica-weighted": _unmixing(
        "Unmix, sort by neighbours",
        "The poster's method, with J weighted to nearby bins and overtones.",
        _poster(Fdica(), ANNEALED),
    ),
    "auxiva": _classic(
        "All bins together", "AuxIVA from pyroomacoustics.", _poster(Baseline(method="auxiva"))
    ),
    "ilrma": _classic(
        "Spectral patterns", "ILRMA from pyroomacoustics.", _poster(Baseline(method="ilrma"))
    ),
}


def preset(
    name: str, *, lags: Sequence[int] | None = None, n_sources: int = 3, n_channels: int = 2
) -> Recipe:
    """The recipe called `name`. Only `default` and `fast` depend on the two counts.

    >>> preset("em-mu", lags=(2, 4, 6)).stages[-1].label
    'MU {0,2,4,6}'
    """
    if name not in PRESETS:
        raise InputError(
            f"There is no preset {name!r}. Use one of: {', '.join(PRESETS)}.", "recipe"
        )
    recipe = PRESETS[name].recipe
    if callable(recipe):
        return recipe(
            None if lags is None else Fca().replace(lags=lags).lags, n_sources, n_channels
        )
    if lags is not None:
        others = ", ".join(other for other, entry in PRESETS.items() if entry.takes_lags)
        raise InputError(f"{name} has no lags. Leave them out, or use one of: {others}.", "lags")
    return recipe
