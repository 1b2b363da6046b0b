"""Audio files in and out. Samples are float32 (samples, channels)."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
import soxr

from unweave import limits
from unweave.errors import InputError
from unweave.io.decoding import Source, decoding
from unweave.io.encoding import encode
from unweave.io.recording import check_size
from unweave.io.streams import Sound, Spool, Stream, cropped, derive, keep, mapped, piece, resampled

AnySound = TypeVar("AnySound", np.ndarray, Stream)

_LENGTH_TOLERANCE = 1.0  # seconds by which the files of one recorder may differ


def read(source: Source, name: str | None = None) -> tuple[np.ndarray, int]:
    """Decode an audio or video file from a path, bytes or a file object: (samples, rate).

    `name` is what messages call the file.
    """
    return read_microphones([source], [name] if name else None)


def read_microphones(
    sources: Sequence[Source], names: Sequence[str] | None = None, most: float | None = None
) -> tuple[np.ndarray, int]:
    """Read one multichannel file, or join the channels of several files from their starts.

    The result has the highest of their rates. Files of nearly one length are cut to the shortest;
    otherwise they come from separate recorders, and the shorter ones end in silence. `most`
    replaces the limit on samples × channels.
    """
    sound, rate = _joined(sources, names, most or limits.MAX_VALUES, None)
    return np.asarray(sound), rate


def spool(sources: Sequence[Source], folder: Path) -> tuple[Sound, int]:
    """`read_microphones` for any length: the samples stay in a temporary file in `folder`."""
    return _joined(sources, None, np.inf, folder)


def encode_wav(samples: np.ndarray, rate: int) -> bytes:
    """Encode samples as a 32-bit float WAV file, which does not clip."""
    buffer = io.BytesIO()
    encode(buffer, np.asarray(samples), rate)
    return buffer.getvalue()


def write_wav(file: str | os.PathLike[str] | BinaryIO, samples: np.ndarray, rate: int) -> None:
    """Write a 32-bit float WAV file. A failure, such as a full disk, raises `OSError`."""
    write = Path(file).write_bytes if isinstance(file, str | os.PathLike) else file.write
    write(encode_wav(samples, rate))


def crop(samples: AnySound, rate: int, start: float, end: float) -> AnySound:
    """The part between two times in seconds. Beyond the samples' end it is silent."""
    first, last = round(start * rate), round(end * rate)
    if isinstance(samples, np.ndarray):
        return piece(samples, first, last)
    return derive(samples, lambda a, b: piece(samples, first + a, first + b), last - first)


def resample(samples: np.ndarray, from_rate: float, to_rate: float) -> np.ndarray:
    """Resample (samples,) or (samples, channels)."""
    return samples if from_rate == to_rate else soxr.resample(samples, from_rate, to_rate)


def _joined(
    sources: Sequence[Source], names: Sequence[str] | None, most: float, folder: Path | None
) -> tuple[Sound, int]:
    if not sources:
        raise InputError("Give one multichannel file, or one file per microphone.", "file")
    takes: list[tuple[Sound, int]] = []
    for index, source in enumerate(sources):
        takes.append(_decoded(source, names[index] if names else None, most, folder))
        rate = max(take_rate for _, take_rate in takes)
        durations = [len(samples) / take_rate for samples, take_rate in takes]
        channels = sum(samples.shape[1] for samples, _ in takes)
        check_size(round(max(durations) * rate), channels, rate, setting="file", most=most)
    if len(takes) == 1:
        return takes[0]
    tracks = [resampled(samples, take_rate, rate) for samples, take_rate in takes]
    apart = max(durations) - min(durations) > _LENGTH_TOLERANCE
    length = (max if apart else min)(map(len, tracks))
    return keep(mapped(lambda *each: np.hstack(each), *(cropped(t, length) for t in tracks))), rate


def _decoded(
    source: Source, name: str | None, most: float, folder: Path | None
) -> tuple[Sound, int]:
    with decoding(source, name, folder) as decoder:
        rate, channels, length = decoder.rate, decoder.channels, 0
        check_size(round(decoder.seconds * rate), channels, rate, decoder.what, "file", most)
        memory, spooled = io.BytesIO(), Spool((0, channels), np.float32, folder) if folder else None
        for block in decoder.blocks():
            length += len(block)
            check_size(length, channels, rate, decoder.what, "file", most, known=False)
            if spooled is None:
                memory.write(block.data)
            else:
                spooled.append(block)
    if spooled is None:
        return np.frombuffer(memory.getbuffer(), np.float32).reshape(-1, channels), rate
    return spooled, rate
