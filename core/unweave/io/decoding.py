"""Decoding any audio or video file, block by block, with FFmpeg's libraries."""

import io
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import av
import numpy as np

from ..errors import InputError

Source = str | os.PathLike[str] | bytes | BinaryIO

# Only containers that hold their own sound, and no way to open anything else: a playlist or a
# concat list could otherwise make the decoder read other files or addresses.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,ircam,matroska,mov,mp3,mpeg,mpegts,mxf,"
    "nistsphere,ogg,tta,voc,w64,wav,wv"
)
_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
_STATING = {"aiff", "au", "flac", "mov"}  # whose length FFmpeg takes from the header
# For these it also heeds the file's size, which hides a cut or is a guess. Told this size, it
# gives what the header says.
_SIZES = {"mp3": 0, "wav": 2**40}
_TIMED = {"matroska", "mov"}  # whose length counts a recorder's dropouts
_PADDED = {"mov", "ogg"}  # whose last frame may run past the end
_BLOCK = 1 << 16  # samples
_SLACK = 3000  # samples of a codec's delay or padding
_HOLE = 0.1  # s


class Decoder:
    """The main sound track of an open file. `seconds` is the length that it states, or 0."""

    def __init__(self, file: BinaryIO, what: str, stack: ExitStack) -> None:
        self.what, start = what, file.tell()
        self._container = stack.enter_context(_open(file, file.seek))
        self._kind = self._container.format.name.split(",")[0]
        self._stream = self._container.streams.best("audio")
        if not (self._stream and self._stream.codec_context and self._stream.rate):
            raise InputError(f"{what} has no sound track. Choose a file with sound.", "file")
        self.rate: int = self._stream.rate
        self.channels: int = self._stream.channels
        self.seconds = self._stated(file, start)

    def _stated(self, file: BinaryIO, start: int) -> float:
        if self._kind == "matroska" and len(self._container.streams) == 1:
            return float(self._container.duration or 0) / av.time_base
        if self._kind not in _SIZES:
            return _seconds(self._stream) if self._kind in _STATING else 0

        def seek(offset: int, whence: int) -> int:
            return _SIZES[self._kind] if whence == io.SEEK_END else file.seek(offset, whence)

        place = file.tell()
        file.seek(start)
        seconds = 0.0
        with suppress(av.FFmpegError, IndexError, OSError), _open(file, seek) as header:
            seconds = _seconds(header.streams[self._stream.index])
        file.seek(place)
        size = seconds * (self._stream.bit_rate or 0) / 8
        guessed = size > 2**39 or any(0 <= 2**bits + 1e6 - size < 2e7 for bits in (31, 32))
        return 0 if guessed else seconds  # as a program must that writes to a pipe

    def blocks(self) -> Iterator[np.ndarray]:
        """Float32 (samples, channels). Raises `InputError` if some of the sound is missing."""
        converter = av.AudioResampler("flt", rate=self.rate, frame_size=_BLOCK)
        end, done = round(_seconds(self._stream) * self.rate) * (self._kind in _PADDED), 0
        for frame in self._frames():
            try:
                converted = converter.resample(frame)
            except ValueError:
                raise InputError(
                    f"{self.what} changes its rate or channels on the way. Export it in one "
                    "format, or use its parts.",
                    "file",
                ) from None
            for each in converted:
                block = each.to_ndarray().reshape(each.samples, -1)
                if frame is None and done < end < done + len(block) < end + _SLACK:
                    block = block[: end - done]
                done += len(block)
                yield block
        if not done:
            raise self._damaged("it holds no sound")
        if self._kind not in _TIMED and done + _SLACK < self.seconds * self.rate:
            raise self._damaged(f"it holds {done / self.rate:.2f} s of its {self.seconds:.2f} s")

    def _frames(self) -> Iterator[Any]:
        """And None after the last."""
        first, end = 0.0, None
        for packet in self._container.demux(self._stream):
            if self._kind == "w64" and packet.is_corrupt:  # the only sign of a cut that it gives
                raise self._damaged("it ends early")
            try:
                frames = packet.decode()
            except av.InvalidDataError:  # a tag, or damage that the length will show
                continue
            for frame in frames:
                if frame.pts is not None:
                    if self._kind == "ogg" and end is not None and frame.time > end + _HOLE:
                        raise self._damaged(f"sound is missing at {end:.1f} s")
                    first = min(first, frame.time)
                    end = frame.time + frame.samples / frame.rate
                frame.pts = None
                yield frame
        slack = _HOLE + _SLACK / self.rate
        if self._kind in _TIMED and end and end - first + slack < self.seconds:
            raise self._damaged(f"it holds {end:.2f} s of its {self.seconds:.2f} s")
        yield None

    def _damaged(self, sign: str) -> InputError:
        return InputError(f"{self.what} is damaged: {sign}. Copy or export it again.", "file")


@contextmanager
def decoding(
    source: Source, name: str | None = None, folder: Path | None = None
) -> Iterator[Decoder]:
    """`name` is what messages call the file. A pipe is first copied to a file in `folder`."""
    what = f"'{name}'" if name else _describe(source)
    with ExitStack() as stack:
        file = _opened(source, what, stack)
        if not file.seekable():
            piped, file = file, stack.enter_context(tempfile.TemporaryFile(dir=folder))
            shutil.copyfileobj(piped, file)
            file.seek(0)
        try:
            yield Decoder(file, what, stack)
        except av.FFmpegError as error:
            raise InputError(
                f"{what} is damaged, or is no audio or video file. Copy it again, or export it as "
                "WAV or FLAC.",
                "file",
            ) from error


def _opened(source: Source, what: str, stack: ExitStack) -> BinaryIO:
    if not isinstance(source, str | os.PathLike):
        return io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        return stack.enter_context(Path(source).open("rb"))
    except OSError as error:
        raise InputError(
            f"{what} cannot be opened: {error.strerror or error}. Give the path of an audio file.",
            "file",
        ) from error


def _open(file: BinaryIO, seek: Callable[[int, int], int]) -> Any:
    """FFmpeg gets no name, so only the content decides what a file is."""
    nameless: Any = SimpleNamespace(read=file.read, seek=seek, tell=file.tell)
    return av.open(nameless, "r", container_options=_OPTIONS, metadata_errors="replace")


def _seconds(stream: Any) -> float:
    return float((stream.duration or 0) * stream.time_base)


def _describe(source: Source) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return f"'{name}'" if isinstance(name, str | os.PathLike) else "The file"
