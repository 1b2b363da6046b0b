"""From a recording and a recipe to the problem that the stages solve, and from a model to audio."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral

import numpy as np

from . import limits
from .errors import InputError
from .excerpt import Excerpt
from .fca import extend
from .fca.model import FcaModel
from .problem import Model, Problem, share_out
from .recipes import Recipe
from .recording import Recording
from .stages import Fca, Reseed
from .stft import Stft, sounding

_EMPTY = 1e-6  # the share of the energy above which a top band counts as holding sound
_PART_SECONDS = 16  # the most of a long recording that is separated at a time
_PART_BYTES = 1_200_000_000  # many channels at a high rate make for shorter parts


def check_whole_number(value: object, least: int, most: int, what: str, setting: str) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(
            f"{what} is {value!r:.40}. Give a whole number from {least} to {most}.", setting
        )
    return int(value)


class Plan:
    """Checks that a recipe suits a recording, before anything large is allocated."""

    def __init__(self, recording: Recording, recipe: Recipe, sources: int) -> None:
        self.recording, self.recipe, self.sources = recording, recipe, sources
        self.stft = Stft.at(recording.rate, recipe.window_ms, recipe.hop_ms, recipe.window)
        self._length, self._channels = recording.samples.shape
        ends_in_fca = any(isinstance(stage, Fca | Reseed) for stage in recipe.stages)
        self._components = self._channels
        if ends_in_fca and recipe.components:
            self._components = min(self._channels, recipe.components)
        self._bin_hz = recording.rate / self.stft.size
        self._band = min(self.stft.size // 2, int((recipe.band_hz or 1e9) / self._bin_hz)) + 1
        seconds = recipe.excerpt_seconds if ends_in_fca else None
        self.excerpt = Excerpt.choose(recording.samples, recording.rate, seconds)
        self._margin = max(recording.rate // 2, self.stft.size)  # context on each side of a part
        self._part = self._length
        if seconds and not (self.excerpt.whole and self._bytes(self._length) < _PART_BYTES):
            affordable = _PART_BYTES * self._length // self._bytes(self._length) - 2 * self._margin
            self._part = min(max(affordable, 2 * self._margin), _PART_SECONDS * recording.rate)
        self._check_microphones()
        self._check_length()
        self._check_memory()

    @property
    def _dimension(self) -> int:
        counts = (len(stage.lags) for stage in self.recipe.stages if isinstance(stage, Fca))
        return self._components * (1 + max(counts, default=0))

    def _bytes(self, samples: int, bins: int | None = None) -> int:
        """The memory that separating this much takes at its peak, which is the Wiener filter."""
        points = self.stft.frames(samples) * (bins or self.stft.size // 2 + 1)
        return points * (24 * self._channels + self.sources * (24 + 16 * self._channels))

    def _check_microphones(self) -> None:
        first = self.recipe.stages[0]
        if first.role == "start" and self.sources > self._channels:
            raise InputError(
                f"{first.label} needs a microphone per source, but {self.sources} sources share "
                f"{self._channels} usable channels. Use default, fast, fca, mffcao, em-em, em-mu, "
                "mffcao-em or mffcao-mu.",
                "recipe",
            )
        if self._dimension > limits.MAX_DIMENSION:
            raise InputError(
                f"{self._components} channels and these lags make D = {self._dimension}, and the "
                f"limit is {limits.MAX_DIMENSION}. Use fewer lags or channels.",
                "lags",
            )

    def _check_length(self) -> None:
        reach, rate = max(self.recipe.lags, default=0), self.recording.rate
        window = self.stft.size + self.stft.hop * max(self._channels, self.sources)
        needed = max(window, self.stft.size + self.stft.hop * (reach + self._dimension))
        if self.excerpt.samples < needed:
            lags = reach and self.excerpt.samples >= window
            raise InputError(
                f"The {'recording' if self.excerpt.whole else 'fitted excerpt'} is too short: it "
                f"lasts {self.excerpt.samples / rate:.2f} s, and a {self.recipe.window_ms:g} ms "
                f"window{f' with a lag of {reach} frames' if reach else ''} needs "
                f"{needed / rate:.2f} s. Use a longer one, or "
                f"{'shorter lags' if lags else 'a shorter window'}.",
                "lags" if lags else "window_ms",
            )

    def _check_memory(self) -> None:
        seconds = self._length / self.recording.rate
        values = self.sources * self._length * len(self.recording.restore)
        if values > limits.MAX_OUTPUT_VALUES:
            raise InputError(
                f"{self.sources} sources of this recording would take {4e-9 * values:.1f} GB. Cut "
                f"it into parts of {int(seconds * limits.MAX_OUTPUT_VALUES / values)} s or less.",
                "mixture",
            )
        part = min(self._part + 2 * self._margin, self._length)
        need = max(self._bytes(self.excerpt.samples, self._band), self._bytes(part))
        need += 24 * self.sources * self._dimension**2 * self._band
        if need > limits.MAX_FIT_BYTES:
            raise InputError(
                f"This recipe would need about {need / 1e9:.1f} GB for this recording, and the "
                f"limit is {limits.MAX_FIT_BYTES / 1e9:g} GB. Use a shorter recording, fewer "
                "channels, or a recipe that fits a short excerpt, as default and fast do.",
                "recipe",
            )

    @property
    def parts(self) -> int:
        """How many steps it takes to extend the fit to what the stages did not see; perhaps 0."""
        if self._in_parts:
            return -(-self._length // self._part)
        return int(self._band <= self.stft.size // 2 or self._reduced)

    @property
    def _in_parts(self) -> bool:
        return self._part < self._length or not self.excerpt.whole

    @property
    def _reduced(self) -> bool:
        return self._components < self._channels

    def _whole_band(self, signal: np.ndarray) -> Problem:
        settings = (self.sources, self._bin_hz, self.recipe.beta, self._components)
        return Problem(self.stft.forward(signal), self.stft.gaps(signal), *settings)

    def problem(self, seed: int, scored: bool) -> Problem:
        """The stages get no band that is empty, as upsampling and MP3 leave the top one."""
        whole = self._whole_band(self.excerpt.cut(self.recording.samples.T))
        energy = (np.abs(whole.spectra[..., : self._band]) ** 2).sum(axis=(0, 1), dtype=float)
        occupied = max(int((np.cumsum(energy[::-1]) > _EMPTY * energy.sum()).sum()), 16)
        bins = occupied if occupied < 0.9 * self._band else self._band
        return replace(whole.band(0, bins), seed=seed, scored=scored)

    def blank(self) -> np.ndarray:
        shape = (self.sources, self._length, len(self.recording.restore))
        return np.zeros(shape, np.float32 if 1e-30 < self.recording.scale < 1e30 else float)

    def render(self, model: Model, audio: np.ndarray, early: bool = False) -> Iterator[None]:
        """Fill a `blank` with the source images, and yield after each part."""
        part = self._part
        for start in range(0, self._length, part):
            first = max(start - self._margin, 0)
            signal = self.recording.samples[first : start + part + self._margin].T
            problem, heard, fitted = self._whole_band(signal), sounding(signal), model
            if isinstance(model, FcaModel) and self._in_parts:
                fitted = extend.to_frames(model, problem.band(0, model.bins))
            for n, image in enumerate(self._images(fitted, problem, early)):
                waves = self.stft.inverse(image, len(heard)) * heard  # silence stays silent
                self._restore(waves[:, start - first :][:, :part], audio[n, start : start + part])
            yield

    def render_excerpt(self, model: Model, audio: np.ndarray, early: bool = False) -> None:
        """Fill a `blank` with only what the stages have heard."""
        for n, image in enumerate(
            model.early() if early and isinstance(model, FcaModel) else model.images()
        ):
            waves = self.stft.inverse(image, self.excerpt.samples)
            self._restore(self.excerpt.spread(waves), audio[n])

    def _images(self, model: Model, problem: Problem, early: bool) -> Iterator[np.ndarray]:
        """Each source's spectra in all bins. Above the fitted band all sound counts as early."""
        lower = model.images()
        bins = lower.shape[-1]
        bands = [lower]
        if bins < problem.bins:
            bands.append(extend.to_upper_band(lower, problem.band(bins, problem.bins)))
        if self._reduced:
            for images, observed in zip(bands, np.split(problem.spectra, [bins], -1), strict=False):
                share_out(images, observed)
        if early and isinstance(model, FcaModel):
            bands[0] = model.early()
        for parts in zip(*bands, strict=True):
            yield np.concatenate(parts, axis=-1) if len(parts) > 1 else parts[0]

    def _restore(self, waves: np.ndarray, audio: np.ndarray) -> None:
        """Put (used channels, samples) back at the input's scale and in its channels."""
        np.matmul(waves.T, self.recording.restore.T, out=audio)
        audio *= self.recording.scale
