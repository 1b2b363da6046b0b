"""The sizes with which a recipe meets a recording: frames, band, excerpt, parts and memory."""

from ..io.recording import Recording
from .excerpt import is_long
from .recipe import Recipe
from .stft import Stft

_PART_SECONDS = 16  # the most of a long recording that is separated at a time
_PART_BYTES = 800_000_000  # for all parts at once; many channels or a high rate shorten them


class Plan:
    """Numbers only, so that `checks` can refuse a run before anything large is allocated."""

    def __init__(
        self, recording: Recording, recipe: Recipe, sources: int, fitted: bool = False
    ) -> None:
        """If `fitted`, the fit comes from another recording."""
        self.recipe, self.sources, self.rate = recipe, sources, recording.rate
        self.length, self.channels = len(recording.samples), len(recording.used)
        self.stft = Stft.at(self.rate, recipe.window_ms, recipe.hop_ms, recipe.window)
        self.bin_hz = self.rate / self.stft.size
        self.band = min(self.stft.bins, int((recipe.band_hz or 1e9) / self.bin_hz) + 1)
        self.components = min(self.channels, recipe.used("components") or self.channels)
        seconds = recipe.used("excerpt_seconds")
        self.excerpt_seconds = seconds if is_long(self.length / self.rate, seconds) else None
        self.margin = max(self.rate // 2, self.stft.size)  # context on each side of a part
        self.part = self.length
        # Whether the sources come from the fit, and not straight from the stages' model.
        self.in_parts = bool(fitted or self.excerpt_seconds)
        if self.in_parts or (seconds and self.bytes(self.length) >= _PART_BYTES):
            affordable = _PART_BYTES * self.length // self.bytes(self.length) - 2 * self.margin
            self.part = min(max(affordable, 2 * self.margin), _PART_SECONDS * self.rate)
            self.in_parts |= self.part < self.length

    @property
    def heard(self) -> int:
        """How many samples the stages get."""
        return int(self.excerpt_seconds * self.rate) if self.excerpt_seconds else self.length

    @property
    def dimension(self) -> int:
        """The largest D of any stage."""
        return self.components * (1 + max(map(len, self.recipe.lag_sets)))

    @property
    def parts(self) -> int:
        """How many steps it takes to extend the fit to what the stages did not see; perhaps 0."""
        if self.in_parts:
            return -(-self.length // self.part)
        return int(self.band < self.stft.bins or self.components < self.channels)

    @property
    def parts_at_once(self) -> int:
        return max(_PART_BYTES // self.bytes(self.part + 2 * self.margin), 1)

    def bytes(self, samples: int, bins: int | None = None) -> int:
        """The memory that separating this much takes at its peak, which is the Wiener filter."""
        points = self.stft.frames(samples) * (bins or self.stft.bins)
        return points * (24 * self.channels + self.sources * (24 + 16 * self.channels))
