"""What can be listened to, and its form for the browser.

A *pick* is None for the mixture, a source's index, `NOISE`, or one of these in words:
"microphone 2"; "talkers 1 3", as they truly are; "sources 1 0", where 0 is the noise; "10 dB".
"""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import soundfile as sf

from unweave import audio, listening

from .sharing.files import file_name
from .state.history import Record
from .state.takes import Take

NOISE = -1  # in place of a source's index
Pick = int | str | None

_WORDS = re.compile(r"(microphone|talkers|sources)((?: [0-9]{1,2})*)|(-?[0-9]{1,2}) dB")
_SPOKEN = re.compile(r"mixture|noise|source ([1-9][0-9]?)(?: (truth|dry|early|late))?")


class Track(NamedTuple):
    identity: tuple[object, ...]
    caption: str
    file: str
    take: Take
    samples: Callable[[], np.ndarray]


def parse(words: str) -> tuple[Pick, str] | None:
    """A pick and a version, as a lesson writes them: also "source 2 dry" and "talker 1"."""
    if spoken := _SPOKEN.fullmatch(words):
        pick = int(spoken[1]) - 1 if spoken[1] else NOISE if words == "noise" else None
        return pick, spoken[2] or "estimate"
    words = words.replace("talker ", "talkers ")
    return (words, "estimate") if _WORDS.fullmatch(words) else None


def numbers(pick: Pick, kind: str) -> list[int] | None:
    """Those in a pick of talkers or sources, from 0."""
    words = str(pick).split()
    return [int(word) - 1 for word in words[1:]] if words[0] == kind else None


def mixture(take: Take) -> Track:
    return Track(
        (take,), f"Mixture · {take.scene.name}", "mixture.wav", take, lambda: take.scene.mixture
    )


def noise(record: Record) -> Track:
    names = f"Noise · {record.moment}", file_name(record, "_noise.wav")
    return Track((record.result, NOISE, names), *names, record.take, lambda: record.outcome.noise)


def source(record: Record, index: int, version: str) -> Track:
    ending = f"_source_{index + 1}{f'_{version}' * (version != 'estimate')}.wav"
    result, reference = record.outcome, listening.reference(record.outcome, index)
    parts = [f"Source {index + 1}, {version}", record.moment]
    parts += [f"scored against {record.take.reference_name(reference)}"] if reference >= 0 else []
    parts += ["only the fitted excerpt has sound"] * record.has_gaps
    names = " · ".join(parts), file_name(record, ending)
    samples = partial(listening.version, result, index, version)
    if version == "truth":
        samples = partial(_truth, record.take, reference)
    return Track((result, index, version, names), *names, record.take, samples)


def in_words(pick: str, take: Take, record: Record | None) -> Track | None:
    """None if the scene or the run has no such track."""
    scene, result = take.scene, record.result if record else None
    truth = np.empty((0, 1, 1)) if scene.references is None else scene.references

    def track(caption: str, samples: Callable[[], np.ndarray], owner: object = None) -> Track:
        return Track((take, owner, pick), caption, f"{pick.replace(' ', '_')}.wav", take, samples)

    def total(sounds: Callable[[int], np.ndarray], chosen: list[int]) -> np.ndarray:
        return sum(map(sounds, chosen), np.zeros_like(scene.mixture))

    if (chosen := numbers(pick, "microphone")) and 0 <= chosen[0] < scene.mixture.shape[1]:
        return track(f"Microphone {chosen[0] + 1}", partial(scene.mixture.take, chosen[:1], 1))
    if (chosen := numbers(pick, "talkers")) is not None and all(
        0 <= n < len(truth) for n in chosen
    ):
        caption = _listed([f"Talker {n + 1}" for n in chosen]) + " alone" * (len(chosen) == 1)
        return track(
            f"{caption} · the truth, not a result", partial(total, truth.__getitem__, chosen)
        )
    if (chosen := numbers(pick, "sources")) is not None and record and result:
        names = [f"Source {n + 1}" if n >= 0 else "Noise" for n in chosen]
        sound = lambda n: result.images[n] if n >= 0 else result.noise  # noqa: E731
        made = track(f"{_listed(names)} · {record.moment}", partial(total, sound, chosen), result)
        return made if max(chosen, default=0) < len(result.tracks) else None
    if pick.endswith(" dB") and len(truth) > 1:
        example = partial(listening.at_sdr, truth, float(pick.split()[0]))
        return track(f"Talker 1 at {pick} · an example, not a result", example)
    return None


def counterpart(record: Record, index: int, other: Record) -> int | None:
    """The same talker in another run on the same scene, whose sources may be in another order."""
    ours, theirs = record.take.scene.mixture, other.take.scene.mixture
    if other is record or ours.shape != theirs.shape:
        return None
    glance = slice(None, None, max(1, len(ours) // 10_000))
    if not np.array_equal(ours[glance], theirs[glance]):
        return None
    channel = record.take.checked.used[0]
    voice = record.outcome.images[index, glance, channel]
    return int(np.square(other.outcome.images[:, glance, channel] - voice).sum(axis=1).argmin())


def clip(track: Track) -> dict[str, Any]:
    """For `Player`."""
    monitor, sound, wav = track.take.monitor, track.samples(), io.BytesIO()
    sf.write(wav, monitor.playable(sound), monitor.rate, "PCM_16", format="WAV")
    shades = monitor.shades(sound)
    return {
        "wav": wav.getvalue(),
        "levels": shades[::-1].tobytes(),
        "rows": len(shades),
        "top": monitor.top_hz,
        "seconds": monitor.seconds,
    }


def _listed(names: list[str]) -> str:
    return " + ".join(names) or "Nobody"


def _truth(take: Take, index: int) -> np.ndarray:
    """An uploaded reference keeps its channels, whichever of them was scored."""
    scene, uploads = take.scene, take.uploads
    if not uploads.references:
        assert scene.references is not None
        return scene.references[index]
    sound = uploads.references[index]
    whole = audio.resample(sound.part(uploads.crop), sound.rate, scene.rate)
    return audio.crop(whole, scene.rate, 0, len(scene.mixture) / scene.rate)
