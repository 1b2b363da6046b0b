"""Writing audio of any length."""

from collections.abc import Callable
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile as sf

from .streams import Sound, spans

FLAC_CHANNELS = 8  # the most that the format holds
_WAV_BYTES = 2**32 - 4096  # beyond which it takes RF64, the WAV with longer counts


class Format(NamedTuple):
    container: str
    subtype: str
    bytes: int  # of a sample, before any compression

    @property
    def suffix(self) -> str:
        return f".{self.container.lower()}"

    @property
    def clips(self) -> bool:
        return self.subtype.startswith("PCM")

    def gain(self, peak: float) -> float:
        """What keeps such a peak from clipping."""
        most = 1 - 2.0 ** (1 - 8 * self.bytes)
        return 0.999 / peak if peak > most else 1.0


FLOAT, DOUBLE = Format("WAV", "FLOAT", 4), Format("WAV", "DOUBLE", 8)
FORMATS = {
    "float": FLOAT,
    "wav16": Format("WAV", "PCM_16", 2),
    "wav24": Format("WAV", "PCM_24", 3),
    "flac16": Format("FLAC", "PCM_16", 2),
    "flac24": Format("FLAC", "PCM_24", 3),
}


class _Watched:
    """A file that keeps its first error, which would be lost in libsndfile's callbacks."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: BaseException | None = None

    def write(self, data: bytes) -> int:
        self._try(self._file.write, data)
        return len(data)

    def seek(self, *place: int) -> None:
        self._try(self._file.seek, *place)

    def tell(self) -> int:
        return self._try(self._file.tell)

    def _try(self, method: Callable[..., int], *arguments: object) -> int:
        try:
            return method(*arguments)
        except BaseException as error:
            self.error = self.error or error
            return 0


def encode(file: BinaryIO, sound: Sound, rate: int, form: Format = FLOAT, gain: float = 1) -> None:
    """Write (samples,) or (samples, channels) to a new, seekable file. May raise `OSError`."""
    huge = form.container == "WAV" and sound.size * form.bytes > _WAV_BYTES
    channels, watched = (*sound.shape, 1)[1], _Watched(file)
    container = "RF64" if huge else form.container
    with sf.SoundFile(watched, "w", int(rate), channels, form.subtype, format=container) as out:
        for span in spans(sound):
            block = np.asarray(sound[span], np.float64 if form == DOUBLE else np.float32)
            out.write(block if gain == 1 else np.multiply(gain, block))
            if watched.error:
                break
    if watched.error:
        raise watched.error
