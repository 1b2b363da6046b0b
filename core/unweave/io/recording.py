"""The one input check, shared by the library, the command line and the explorer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from unweave import limits
from unweave.errors import InputError, apart
from unweave.io.lossy_mono import check_not_lossy_mono
from unweave.io.samples import Centred, check_orientation, columns, numeric
from unweave.io.streams import Sound, Stream, Tracks, keep, keep_tracks, mapped, pick
from unweave.pipeline.turns import Turns

Undo = Callable[[Any], Any]  # from a `Sound` to another

_DEAD = 1e-6  # power of a dead channel, relative to the loudest: -60 dB
_EXACT_COPY = 1e-9  # what other channels leave unexplained of a copy, relative to its power
_ROUNDED_COPY = 3e-4  # the most that rounding may account for; close microphones differ by more


@dataclass(frozen=True)
class Recording:
    """A mixture that is fit to separate.

    `scale * samples @ restore.T` is the input again, without its DC offset and dead channels.
    """

    samples: Sound  # float32 (samples, len(used)), with a peak of 1
    rate: int
    scale: float  # the peak, in the input's own units
    used: tuple[int, ...]  # the input's channels that `samples` holds
    restore: np.ndarray  # float32 (channels, len(used))
    notices: tuple[str, ...]  # one sentence for each channel left out, or repair made
    undo: tuple[Undo, ...] = ()  # of each preparation, for a source (samples, len(used))
    memories: tuple[np.ndarray | None, ...] = ()  # of each stage before the fit
    talkers: int | None = None  # as given, or once they are counted
    turns: Turns | None = None
    surveyed: bool = False  # whether a stage has looked for turns

    def prepared(
        self, samples: Sound, rate: int, undo: Undo | None, notices: tuple[str, ...]
    ) -> "Recording":
        """With other samples to separate."""
        return replace(
            self,
            samples=keep(samples)
            if isinstance(samples, Stream)
            else np.ascontiguousarray(samples, "f4"),
            rate=rate,
            notices=(*self.notices, *notices),
            undo=(*self.undo, undo) if undo else self.undo,
        )

    @property
    def dtype(self) -> type:
        """Of audio at the input's scale."""
        return np.float32 if 1e-30 < self.scale < 1e30 else np.float64

    def give_back(self, waves: np.ndarray) -> np.ndarray:
        """(used channels, samples) as (samples, channels), at the input's scale."""
        return np.matmul(waves.T, self.restore.T.astype(self.dtype) * self.scale, dtype=self.dtype)

    def unprepared(self, tracks: Tracks) -> Tracks:
        """Sources (sources, samples, channels) as they are in the input itself."""

        def undone(track: Sound) -> Sound:
            track = pick(track, list(self.used))
            for undo in reversed(self.undo):
                track = undo(track)
            return mapped(lambda used: (used @ self.restore.T).astype(self.dtype), track)

        return keep_tracks([undone(track) for track in tracks]) if self.undo else tracks


def check_recording(mixture: ArrayLike | Stream, rate: float) -> Recording:
    """Prepare a mixture (samples, channels) for separation, or raise `InputError` saying why not.

    Dead and duplicated channels are left out with a notice.
    """
    rate = check_rate(rate)
    array = numeric(mixture, "The recording", "mixture")
    _check_shape(array)
    most = np.inf if isinstance(array, Stream) else None
    check_size(len(array), array.shape[1], rate, most=most)
    signal = Centred.of(array, "The recording", "mixture")
    covariance, steps, peaks = signal.statistics()
    used, restore, notices = _choose_channels(covariance, steps)
    peak = peaks[used].max()
    samples = signal.to_float32(used, 1 / peak)
    check_not_lossy_mono(samples, rate)
    return Recording(samples, rate, float(peak * signal.unit), tuple(used), restore, notices)


def check_more(
    mixture: ArrayLike, rate: float, used: tuple[int, ...], restore: np.ndarray
) -> Recording:
    """More audio from the microphones of an earlier recording. It may be short, or silent."""
    rate, array = check_rate(rate), columns(mixture, "The audio", "mixture")
    if array.shape[1] != len(restore):
        raise InputError(
            f"The fit is for {len(restore)} channels, and this audio has {array.shape[1]}. Pass "
            "(samples, channels) from the same microphones.",
            "mixture",
        )
    check_size(len(array), array.shape[1], rate)
    signal = Centred.of(array, "The audio", "mixture")
    covariance, _, peaks = signal.statistics()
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


def first_live_channel(sound: Sound, what: str, setting: str) -> int:
    """The first that is not dead, and so the one at which sources are scored."""
    power = Centred.of(sound, what, setting).statistics()[0].diagonal()
    return int((power > _DEAD * power.max()).argmax())


def check_clip(clip: ArrayLike, rate: float, seconds: float, what: str) -> np.ndarray:
    """Return the first `seconds` of a talker's clip: its loudest channel, with a peak of 1."""
    if not (isinstance(rate, Real) and limits.MIN_CLIP_RATE <= rate <= limits.MAX_CLIP_RATE):
        raise InputError(f"{what} has a sample rate of {rate!r}. Give the rate in hertz.", "clips")
    array = columns(clip, what, "clips")[: int(np.ceil(seconds * rate))]
    check_size(len(array), array.shape[1], int(rate), what, "clips")
    signal = Centred.of(array, what, "clips")
    covariance, _, peaks = signal.statistics()
    loudest = int(covariance.diagonal().argmax())
    if not peaks[loudest]:
        raise InputError(
            f"{what} is silent for its first {seconds:g} s. Trim it, or choose another.", "clips"
        )
    return signal.to_float32([loudest], 1 / peaks[loudest])[:][:, 0]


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
    samples: int,
    channels: int,
    rate: int,
    what: str = "The recording",
    setting: str = "mixture",
    most: float | None = None,
    known: bool = True,
) -> None:
    """Refuse audio beyond the limits, from its dimensions alone.

    `most` replaces the limit on samples × channels. Unless they are `known`, more samples follow.
    """
    if channels > limits.MAX_CHANNELS:
        raise InputError(
            f"{what} has {channels} channels, and the limit is {limits.MAX_CHANNELS}. "
            "Keep fewer channels.",
            setting,
        )
    longest = min(limits.MAX_SECONDS, (most or limits.MAX_VALUES) // channels / rate)
    if samples / rate > longest:
        length, limit = apart(samples / rate, longest)
        streamed = ", or use `unweave separate`" * (samples / rate <= limits.MAX_SECONDS)
        raise InputError(
            f"{what} lasts {'over ' * (not known)}{length} s, and the limit for {channels} "
            f"channels at {rate} Hz is {limit} s. Cut it into shorter parts{streamed}.",
            setting,
        )


def _check_shape(mixture: Sound) -> None:
    if mixture.ndim == 1 or mixture.shape[1] == 1 or _is_row(mixture):
        raise InputError(
            "The recording is mono, and separation needs two or more microphones. Use a "
            "multichannel recording, or one file per microphone.",
            "mixture",
        )
    check_orientation(mixture, "The recording", "mixture")


def _is_row(audio: Sound) -> bool:
    return len(audio) == 1 and audio.shape[1] > limits.MAX_CHANNELS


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
