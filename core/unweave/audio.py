"""Audio files in and out. Samples are float32 (samples, channels)."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile as sf
import soxr

from unweave.errors import InputError
from unweave.io.recording import check_size

Source = str | os.PathLike[str] | bytes | BinaryIO

_LENGTH_TOLERANCE = 1.0  # seconds by which the files of one recorder may differ
_UNKNOWN_FRAMES = 2**63 - 1  # what libsndfile reports when it cannot find a file's end
_STREAMED_BYTES = 0x7F000000  # from here on, a chunk size is the placeholder of a piped file


def read(source: Source, name: str | None = None) -> tuple[np.ndarray, int]:
    """Decode WAV, FLAC, AIFF, OGG or MP3 from a path, bytes or a file object: (samples, rate).

    `name` is what messages call the file.
    """
    what = f"'{name}'" if name else _describe(source)
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                return _decode(file, what)
        return _decode(io.BytesIO(source) if isinstance(source, bytes) else source, what)
    except OSError as error:
        raise InputError(
            f"{what} cannot be opened: {error.strerror or error}. Give the path of an audio file.",
            "file",
        ) from error
    except (sf.SoundFileError, TypeError) as error:  # TypeError: a headerless .raw file
        raise InputError(
            f"{what} is damaged, or in a format that cannot be read, such as M4A. Export it as "
            "WAV, FLAC, AIFF, OGG or MP3.",
            "file",
        ) from error


def read_microphones(
    sources: Sequence[Source], names: Sequence[str] | None = None
) -> tuple[np.ndarray, int]:
    """Read one multichannel file, or join the channels of several files from their starts.

    The result has the highest of their rates. Files of nearly one length are cut to the shortest;
    otherwise they come from separate recorders, and the shorter ones end in silence.
    """
    if not sources:
        raise InputError("Give one multichannel file, or one file per microphone.", "file")
    takes: list[tuple[np.ndarray, int]] = []
    for index, source in enumerate(sources):
        takes.append(read(source, names[index] if names else None))
        rate = max(take_rate for _, take_rate in takes)
        durations = [len(samples) / take_rate for samples, take_rate in takes]
        channels = sum(samples.shape[1] for samples, _ in takes)
        check_size(round(max(durations) * rate), channels, rate, setting="file")
    if len(takes) == 1:
        return takes[0]
    tracks = [resample(samples, take_rate, rate) for samples, take_rate in takes]
    apart = max(durations) - min(durations) > _LENGTH_TOLERANCE
    length = (max if apart else min)(map(len, tracks))
    padded = [
        np.pad(track[:length], ((0, max(length - len(track), 0)), (0, 0))) for track in tracks
    ]
    return np.hstack(padded), rate


def encode_wav(samples: np.ndarray, rate: int) -> bytes:
    """Encode samples as a 32-bit float WAV file, which does not clip."""
    buffer = io.BytesIO()
    sf.write(buffer, np.asarray(samples, np.float32), rate, "FLOAT", format="WAV")
    return buffer.getvalue()


def write_wav(file: str | os.PathLike[str] | BinaryIO, samples: np.ndarray, rate: int) -> None:
    """Write a 32-bit float WAV file. A failure, such as a full disk, raises `OSError`."""
    write = Path(file).write_bytes if isinstance(file, str | os.PathLike) else file.write
    write(encode_wav(samples, rate))


def resample(samples: np.ndarray, from_rate: float, to_rate: float) -> np.ndarray:
    """Resample (samples,) or (samples, channels)."""
    return samples if from_rate == to_rate else soxr.resample(samples, from_rate, to_rate)


def _describe(source: Source) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return "The file" if name is None else f"'{name}'"


def _decode(file: BinaryIO, what: str) -> tuple[np.ndarray, int]:
    with sf.SoundFile(file) as sound:
        if _is_truncated(sound):
            raise _truncated(what)
        check_size(sound.frames, sound.channels, sound.samplerate, what, "file")
        samples = sound.read(sound.frames, dtype="float32", always_2d=True)
        if len(samples) < 0.9 * sound.frames:  # an MP3's stated length can be an estimate
            raise _truncated(what)
        if not len(samples):
            raise InputError(f"{what} is empty or damaged. Copy or export it again.", "file")
        return samples, sound.samplerate


def _is_truncated(sound: sf.SoundFile) -> bool:
    """libsndfile opens a WAV, AIFF or OGG file that ends early, and says so only in its log."""
    sizes = re.findall(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", sound.extra_info)
    short = any(int(found) < int(stated) < _STREAMED_BYTES for stated, found in sizes)
    mid_page = re.search(r"lacks an end-of-stream bit.*\n.*Junk after", sound.extra_info)
    return short or bool(mid_page) or sound.frames == _UNKNOWN_FRAMES


def _truncated(what: str) -> InputError:
    return InputError(f"{what} is damaged: it ends early. Copy or export it again.", "file")
