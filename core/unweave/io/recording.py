"""The one input check, shared by the library, the command line and the explorer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import soxr
from numpy.typing import ArrayLike

from unweave import limits
from unweave.errors import InputError
from unweave.io.lossy_mono import check_not_lossy_mono
from unweave.pipeline.turns import Turns

Undo = Callable[[np.ndarray], np.ndarray]

_CHUNK = 1 << 16  # samples converted to float64 at a time
_DEAD = 1e-6  # power of a dead channel, relative to the loudest: -60 dB
_EXACT_COPY = 1e-9  # what other channels leave unexplained of a copy, relative to its power
_ROUNDED_COPY = 3e-4  # the most that rounding may account for; close microphones differ by more


@dataclass(frozen=True)
class Recording:
    """A mixture that is fit to separate.

    `scale * samples @ restore.T` is the input again, without its DC offset and dead channels.
    """

    samples: np.ndarray  # float32 (samples, len(used)), with a peak of 1
    rate: int
    scale: float  # the peak, in the input's own units
    used: tuple[int, ...]  # the input's channels that `samples` holds
    restore: np.ndarray  # float32 (channels, len(used))
    notices: tuple[str, ...]  # one sentence for each channel left out, or repair made
    undo: tuple[Undo, ...] = ()  # of each preparation, for a source (samples, len(used))
    memories: tuple[np.ndarray | None, ...] = ()  # of each stage before the fit
    talkers: int | None = None  # as given, or once they are counted
    turns: Turns | None = None

    def prepared(
        self, samples: np.ndarray, rate: int, undo: Undo | None, notices: tuple[str, ...]
    ) -> "Recording":
        """With other samples to separate."""
        return replace(
            self,
            samples=np.ascontiguousarray(samples, np.float32),
            rate=rate,
            notices=(*self.notices, *notices),
            undo=(*self.undo, undo) if undo else self.undo,
        )

    def give_back(self, waves: np.ndarray, audio: np.ndarray) -> None:
        """Put (used channels, samples) into `audio`, at the input's scale and in its channels."""
        np.matmul(waves.T, self.restore.T, out=audio)
        audio *= self.scale

    def unprepared(self, audio: np.ndarray) -> np.ndarray:
        """Sources (sources, samples, channels) as they are in the input itself."""
        for undo in reversed(self.undo):
            tracks = [undo(track[:, self.used]) @ self.restore.T for track in audio]
            audio = np.array(tracks, audio.dtype)
        return audio


def check_recording(mixture: ArrayLike, rate: float) -> Recording:
    """Prepare a mixture (samples, channels) for separation, or raise `InputError` saying why not.

    Dead and duplicated channels are left out with a notice.
    """
    rate = check_rate(rate)
    array = _numeric(mixture, "The recording", "mixture")
    _check_shape(array)
    check_size(len(array), array.shape[1], rate)
    signal = _Centred.of(array, "The recording", "mixture")
    covariance, steps, peaks = _statistics(signal)
    used, restore, notices = _choose_channels(covariance, steps)
    peak = peaks[used].max()
    samples = signal.to_float32(used, 1 / peak)
    check_not_lossy_mono(samples, rate)
    return Recording(samples, rate, float(peak * signal.unit), tuple(used), restore, notices)


def check_more(
    mixture: ArrayLike, rate: float, used: tuple[int, ...], restore: np.ndarray
) -> Recording:
    """More audio from the microphones of an earlier recording. It may be short, or silent."""
    rate, array = check_rate(rate), _columns(mixture, "The audio", "mixture")
    if array.shape[1] != len(restore):
        raise InputError(
            f"The fit is for {len(restore)} channels, and this audio has {array.shape[1]}. Pass "
            "(samples, channels) from the same microphones.",
            "mixture",
        )
    check_size(len(array), array.shape[1], rate)
    signal = _Centred.of(array, "The audio", "mixture")
    covariance, _, peaks = _statistics(signal)
    power = covariance.diagonal()
    for channel in used:
        if power[channel] < _DEAD**2 * power.max():
            raise InputError(
                f"Channel {channel + 1} is silent, but the fit relies on it. Separate this audio "
                "on its own.",
                "mixture",
            )
    peak = peaks[list(used)].max() or 1.0
    samples = signal.to_float32(list(used), 1 / peak)
    return Recording(samples, rate, float(peak * signal.unit), used, restore, ())


def check_references(
    references: np.ndarray | Sequence[ArrayLike],
    recording: Recording,
    reference_rate: int | Sequence[int] | None = None,
) -> np.ndarray:
    """Return the references as float32 (R, samples), at the recording's rate and length.

    Each is mono, or (samples, channels), of which the recording's first used channel is taken.
    They keep their own level.
    """
    _check_reference_count(references)
    rates = _reference_rates(reference_rate, len(references), recording.rate)
    result = np.zeros((len(references), len(recording.samples)), np.float32)
    for index, (reference, rate) in enumerate(zip(references, rates, strict=True)):
        mono = _reference(reference, rate, recording, f"Reference {index + 1}")
        result[index, : len(mono)] = mono
    return result


def check_clip(clip: ArrayLike, rate: float, seconds: float, what: str) -> np.ndarray:
    """Return the first `seconds` of a talker's clip: its loudest channel, with a peak of 1."""
    if not (isinstance(rate, Real) and limits.MIN_CLIP_RATE <= rate <= limits.MAX_CLIP_RATE):
        raise InputError(f"{what} has a sample rate of {rate!r}. Give the rate in hertz.", "clips")
    array = _columns(clip, what, "clips")[: int(np.ceil(seconds * rate))]
    check_size(len(array), array.shape[1], int(rate), what, "clips")
    signal = _Centred.of(array, what, "clips")
    covariance, _, peaks = _statistics(signal)
    loudest = int(covariance.diagonal().argmax())
    if not peaks[loudest]:
        raise InputError(
            f"{what} is silent for its first {seconds:g} s. Trim it, or choose another.", "clips"
        )
    return signal.to_float32([loudest], 1 / peaks[loudest])[:, 0]


def check_rate(rate: object, what: str = "The sample rate", setting: str = "rate") -> int:
    """Return a supported sample rate as an int."""
    value = float(rate) if isinstance(rate, Real) else np.nan
    if not (value.is_integer() and limits.MIN_RATE <= value <= limits.MAX_RATE):
        raise InputError(
            f"{what} is {rate!r}, but must be a whole number from {limits.MIN_RATE} to "
            f"{limits.MAX_RATE} Hz. Give the rate in hertz, or resample the audio.",
            setting,
        )
    return int(value)


def check_size(
    samples: int, channels: int, rate: int, what: str = "The recording", setting: str = "mixture"
) -> None:
    """Refuse audio beyond the limits, from its dimensions alone."""
    if channels > limits.MAX_CHANNELS:
        raise InputError(
            f"{what} has {channels} channels, and the limit is {limits.MAX_CHANNELS}. "
            "Keep fewer channels.",
            setting,
        )
    longest = min(limits.MAX_SECONDS, limits.MAX_VALUES / (channels * rate))
    if samples / rate > longest:
        raise InputError(
            f"{what} lasts {samples / rate:.0f} s, and the limit for {channels} channels at "
            f"{rate} Hz is {int(longest)} s. Cut it into shorter parts.",
            setting,
        )


def _numeric(audio: ArrayLike, what: str, setting: str) -> np.ndarray:
    try:
        array = np.asarray(audio)
    except ValueError as error:
        raise InputError(
            f"{what} has rows of different lengths. Pass one array (samples, channels).", setting
        ) from error
    if array.dtype.kind not in "fiu":
        raise InputError(
            f"{what} holds {array.dtype.name} values. Pass the waveform as an array of real "
            "floats or integers.",
            setting,
        )
    if array.size == 0:
        raise InputError(f"{what} is empty. Pass audio that has samples.", setting)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{what} has {array.ndim} dimensions. Pass an array (samples, channels).", setting
        )
    return array


def _columns(audio: ArrayLike, what: str, setting: str) -> np.ndarray:
    """Mono or multichannel audio as (samples, channels)."""
    array = _numeric(audio, what, setting)
    array = array.reshape(len(array), -1)
    _check_orientation(array, what, setting)
    return array


def _check_shape(mixture: np.ndarray) -> None:
    if mixture.ndim == 1 or mixture.shape[1] == 1 or _is_row(mixture):
        raise InputError(
            "The recording is mono, and separation needs two or more microphones. Use a "
            "multichannel recording, or one file per microphone.",
            "mixture",
        )
    _check_orientation(mixture, "The recording", "mixture")


def _is_row(audio: np.ndarray) -> bool:
    return len(audio) == 1 and audio.shape[1] > limits.MAX_CHANNELS


def _check_orientation(audio: np.ndarray, what: str, setting: str) -> None:
    if len(audio) <= limits.MAX_CHANNELS < audio.shape[1]:
        raise InputError(
            f"{what} has shape {audio.shape}, which looks transposed. Audio is "
            "(samples, channels): pass its transpose, `.T`.",
            setting,
        )


@dataclass(frozen=True)
class _Centred:
    """Audio (samples, channels), seen in float64 chunks without its DC offset.

    Stretches of digital silence carry no offset, so they stay exactly zero.
    """

    array: np.ndarray
    unit: float  # chunks are in multiples of this, so that no level overflows
    offset: np.ndarray  # (channels, 1)
    varies: np.ndarray  # (channels, 1), false for a constant channel

    @classmethod
    def of(cls, array: np.ndarray, what: str, setting: str) -> "_Centred":
        unit = float(np.abs([float(array.min()), float(array.max())]).max())
        if not np.isfinite(unit):
            raise InputError(
                f"{what} has NaN or infinite samples. Export it again, or replace them with zeros.",
                setting,
            )
        unit = unit or 1.0
        total, count = np.zeros((2, array.shape[1]))
        varies = np.zeros(array.shape[1], bool)
        first = next(_chunks(array[:1], unit))
        for chunk in _chunks(array, unit):
            total += chunk.sum(axis=1)
            count += _sounding(chunk).sum(axis=1)
            varies |= (chunk != first).any(axis=1)
        return cls(array, unit, (total / np.maximum(count, 1))[:, None], varies[:, None])

    def __iter__(self) -> Iterator[np.ndarray]:
        for chunk in _chunks(self.array, self.unit):
            yield (chunk - self.offset) * (_sounding(chunk) & self.varies)

    def to_float32(self, channels: list[int], gain: float) -> np.ndarray:
        samples = np.empty((len(self.array), len(channels)), np.float32)
        for start, chunk in zip(range(0, len(samples), _CHUNK), self, strict=True):
            samples[start : start + _CHUNK] = gain * chunk[channels].T
        return samples


def _chunks(array: np.ndarray, unit: float) -> Iterator[np.ndarray]:
    """Pieces (channels, samples) of an array (samples, channels), in multiples of `unit`."""
    for start in range(0, len(array), _CHUNK):
        yield array[start : start + _CHUNK].T.astype(float, order="C") / unit


def _sounding(chunk: np.ndarray) -> np.ndarray:
    """False within digital silence, true elsewhere, even at an isolated zero."""
    nonzero = np.pad(chunk != 0, ((0, 0), (1, 1)), mode="edge")
    return nonzero[:, 1:-1] | (nonzero[:, :-2] & nonzero[:, 2:])


def _statistics(signal: _Centred) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The channels' covariance, and each one's quantisation step and peak."""
    channels = signal.array.shape[1]
    covariance, steps, peaks = np.zeros((channels, channels)), np.ones(channels), np.zeros(channels)
    for chunk in signal:
        covariance += chunk @ chunk.T
        peaks = np.maximum(peaks, np.abs(chunk).max(axis=1))
    for chunk in _chunks(signal.array, signal.unit):
        changes = np.abs(np.diff(chunk))
        steps = np.minimum(steps, np.where(changes > 0, changes, 1).min(axis=1, initial=1))
    return covariance / len(signal.array), steps, peaks


def _choose_channels(
    covariance: np.ndarray, steps: np.ndarray
) -> tuple[list[int], np.ndarray, tuple[str, ...]]:
    """The usable channels, the matrix that restores the others, and notices about those."""
    power = covariance.diagonal()
    if not power.any():
        raise InputError(
            "The recording is silent. Check the microphones, or choose a part with sound.",
            "mixture",
        )
    used: list[int] = []
    faults: list[str] = []
    restore = np.zeros(covariance.shape, np.float32)
    for channel in range(len(power)):
        if power[channel] <= _DEAD * power.max():
            faults.append(f"Channel {channel + 1} is silent")
        elif (gains := _copy_gains(covariance, steps, used, channel)) is not None:
            restore[channel, used] = gains
            originals = np.array(used)[gains**2 * power[used] > _ROUNDED_COPY * power[channel]]
            faults.append(_describe_copy(channel, originals))
        else:
            restore[channel, channel] = 1
            used.append(channel)
    if len(used) < 2:
        raise _too_few_channels(faults, identical=bool(restore.any(axis=1).all()))
    return used, restore[:, used], tuple(f"{fault} and is left out of the fit." for fault in faults)


def _copy_gains(
    covariance: np.ndarray, steps: np.ndarray, used: list[int], channel: int
) -> np.ndarray | None:
    """The gains that make `channel` from the `used` ones up to rounding, if there are any."""
    power = covariance[channel, channel]
    gains = np.linalg.solve(covariance[np.ix_(used, used)], covariance[used, channel])
    residual = power - gains @ covariance[used, channel]
    # Rounding adds step² / 12 to a channel's power, and step² / 4 with dither.
    rounding = (steps[channel] ** 2 + gains**2 @ steps[used] ** 2) / 3
    tolerance = np.clip(rounding, _EXACT_COPY * power, _ROUNDED_COPY * power)
    return gains if residual <= tolerance else None


def _describe_copy(channel: int, originals: np.ndarray) -> str:
    relation = "a copy of channel" if len(originals) == 1 else "a mix of channels"
    return f"Channel {channel + 1} is {relation} {', '.join(map(str, originals + 1))}"


def _too_few_channels(faults: list[str], identical: bool) -> InputError:
    cause = (
        "All channels are identical apart from their level, so the recording is really mono"
        if identical
        else f"{'. '.join(faults)}. That leaves only one usable channel"
    )
    return InputError(f"{cause}. Record with two or more separate microphones.", "mixture")


def _check_reference_count(references: np.ndarray | Sequence[ArrayLike]) -> None:
    if not isinstance(references, np.ndarray | Sequence) or getattr(references, "ndim", 2) < 2:
        raise InputError("Pass the references as a list with one array per source.", "references")
    if isinstance(references, np.ndarray) and len(references) > references.shape[1] > 0:
        raise InputError(
            f"The references have shape {references.shape}, which looks transposed. Pass "
            "(sources, samples) or (sources, samples, channels).",
            "references",
        )
    if not 1 <= len(references) <= limits.MAX_SOURCES:
        raise InputError(
            f"There are {len(references)} references. Pass 1 to {limits.MAX_SOURCES}, one per "
            "source.",
            "references",
        )


def _reference_rates(rates: int | Sequence[int] | None, count: int, default: int) -> list[int]:
    given = np.ravel(default if rates is None else rates).tolist()
    if len(given) not in (1, count):
        raise InputError(
            f"There are {len(given)} rates for {count} references. Give one rate, or one each.",
            "reference_rate",
        )
    checked = [check_rate(rate, "A reference's sample rate", "reference_rate") for rate in given]
    return checked * (count // len(checked))


def _reference(reference: ArrayLike, rate: int, recording: Recording, what: str) -> np.ndarray:
    """One reference as mono at the recording's rate, no longer than the recording."""
    array = _columns(reference, what, "references")
    channel = recording.used[0] if recording.used[0] < array.shape[1] else 0
    needed = -(-len(recording.samples) * rate // recording.rate)
    signal = _Centred.of(array[:needed, channel, None], what, "references")
    mono = signal.to_float32([0], 1)[:, 0]
    if rate != recording.rate:
        mono = soxr.resample(mono, rate, recording.rate)
    return signal.unit * mono[: len(recording.samples)]
