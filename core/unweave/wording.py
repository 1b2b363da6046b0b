"""Settings and their values in the few words that tables, plots and messages have room for."""

from collections.abc import Mapping
from typing import Any

NAMES = {
    **{"mu": "μ", "beta": "β", "rt60": "RT60", "snr_db": "SNR", "smooth_hz": "smoothing"},
    **{"window_ms": "window", "hop_ms": "shift", "window": "shape", "band_hz": "band"},
    **{"excerpt_seconds": "excerpt", "components": "channels", "below_hz": "band"},
    **{"width_hz": "width", "harmonics": "overtones", "recipe": "", "update": "rule"},
}
RULES = {"em": "EM", "mu": "MU", "tied-mu": "Tied MU", "mffcao": "mfFCAo"}


def words(value: Any, name: str = "") -> str:
    """The value of the setting `name`. The rule MU is written so that it cannot pass for μ."""
    if isinstance(value, tuple | list):
        return "{" + ",".join(map(words, value)) + "}"
    if name.rpartition(".")[2] == "update" and isinstance(value, str):
        return RULES.get(value, value)
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.10g}" if isinstance(value, float) else "none" if value is None else str(value)


def short_name(name: str) -> str:
    place, _, own = name.rpartition(".")
    return f"{place.replace('stage', 'stage ')} {NAMES.get(own, own)}".strip()


def label(settings: Mapping[str, Any]) -> str:
    """As in "μ 4, lags {2,4}"."""
    return ", ".join(f"{short_name(n)} {words(v, n)}".strip() for n, v in settings.items())


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def as_text(name: object) -> str:
    """A file's name need not be valid Unicode."""
    return str(name).encode(errors="replace").decode()
