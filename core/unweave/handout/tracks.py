"""The sound in a handout. A track that several runs share is in it once."""

import io
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from typing import NamedTuple

import numpy as np
import soundfile as sf
from matplotlib.image import imsave

from .. import audio, listening
from ..charts import Scale
from ..errors import InputError
from ..io.recording import first_live_channel
from ..listening import Monitor
from ..parallel import in_parallel
from ..saved import SavedRun

_LOSSLESS = 8_000_000  # samples of all tracks together, beyond which they are MP3
_LONGEST = 10 * 3600  # s of all tracks together: about 400 MB, and as much as a browser opens


class Track(NamedTuple):
    source: int | None  # None for the mixture and the noise
    name: str
    samples: Callable[[], np.ndarray]


class Encoded(NamedTuple):
    sound: str  # a data address, as is the picture
    picture: str
    axes: str


def tracks_of(run: SavedRun) -> list[Track]:
    scene, result = run.scene, run.result
    tracks = [
        Track(None, "Mixture", lambda: scene.mixture),
        Track(None, "Noise", lambda: result.noise),
    ]
    for source in range(len(result.tracks)):
        for name in listening.versions(result, source):
            if name != "truth":
                tracks.append(
                    Track(
                        source, name.capitalize(), partial(listening.version, result, source, name)
                    )
                )
            elif scene.references is not None:
                truth = partial(scene.references.__getitem__, listening.reference(result, source))
                tracks.append(Track(source, "Truth", truth))
    return tracks


def encode_all(runs: Sequence[SavedRun]) -> tuple[list[Encoded], list[list[tuple[Track, int]]]]:
    """The different sounds, and each run's tracks with the index of theirs."""
    tracks = list(map(tracks_of, runs))
    lengths = [len(own) * len(run.scene.mixture) for own, run in zip(tracks, runs, strict=True)]
    if sum(n / run.scene.rate for n, run in zip(lengths, runs, strict=True)) > _LONGEST:
        raise InputError(
            f"The tracks of a handout may last {_LONGEST // 3600} hours together. Use fewer or "
            "shorter runs."
        )
    found: dict[bytes, Encoded] = {}
    keys: list[list[bytes]] = []
    for (scene, result, *_), own in zip(runs, tracks, strict=True):
        channel = first_live_channel(scene.mixture, "The mixture", "mixture")
        monitor = Monitor(np.asarray(scene.mixture, result.images.dtype), scene.rate, channel)
        _ = result.dry, result.early  # once, and not by each thread
        encode = partial(_encode, monitor, found, sum(lengths) > _LOSSLESS)
        keys.append(list(in_parallel(encode, own)))
    order = list(dict.fromkeys(key for own in keys for key in own))
    indexed = [
        list(zip(own, map(order.index, k), strict=True))
        for own, k in zip(tracks, keys, strict=True)
    ]
    return [found[key] for key in order], indexed


def _encode(monitor: Monitor, found: dict[bytes, Encoded], lossy: bool, track: Track) -> bytes:
    samples = track.samples()
    mono, rate = monitor.playable(samples).astype(np.float32), monitor.rate
    if (key := sha256(mono.data).digest() + bytes(str(rate), "ascii")) in found:
        return key
    sound, picture = io.BytesIO(), io.BytesIO()
    if lossy:
        usual = 16_000 if rate <= 16_000 else 44_100
        with sf.SoundFile(
            sound, "w", usual, 1, format="MP3", compression_level=0.75, bitrate_mode="AVERAGE"
        ) as file:
            whole = audio.resample(mono, rate, usual)
            for block in np.array_split(whole, 1 + len(whole) // 500_000):
                file.write(block)
    else:
        sf.write(sound, mono, rate, "PCM_16", format="FLAC")
    rgb = Scale("", 0, 255, listening.HEAT).paint(np.arange(256))[monitor.shades(samples)[::-1]]
    imsave(picture, rgb, format="jpeg", pil_kwargs={"quality": 60})
    axes = f"0 to {monitor.seconds:.1f} s, and 0 to {monitor.top_hz / 1000:g} kHz"
    found[key] = Encoded(
        _address("audio/mpeg" if lossy else "audio/flac", sound),
        _address("image/jpeg", picture),
        axes,
    )
    return key


def _address(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{b64encode(file.getbuffer()).decode()}"
