"""Finding the clocks: a glance for most recordings, and a search where that leaves a doubt."""

from itertools import pairwise

import numpy as np
from scipy import fft

from ..io.streams import Sound
from .clock import Clock, Clocks, cut
from .comparison import CLEAR, SEARCH_RATE, Channel, Comparison, loudest

_MAX_OFFSET = 62.0  # s
_MAX_DRIFT = 120e-6
_ACOUSTIC = 0.025  # s: a delay that may be the array's own, 8.5 m of air
_SHORTEST = 3  # s of sound; less says nothing about clocks
_GLANCE = (24, 4000)  # blocks and hertz that tell whether there is anything to undo
_STUDY = (96, 7000)  # and those that measure it
_PROBES, _PROBE_SECONDS = 16, 4  # the pieces that are looked for in the other channel
_BETTER = 1.2  # how much better a correction must explain the channels than none does


def find_clocks(audio: Sound, rate: int) -> Clocks:
    """Measure the clocks of finite audio (samples, channels). Silent channels are left alone."""
    channels = Channel.all_of(audio, rate)
    live = [n for n, channel in enumerate(channels) if len(channel.sounding) >= _SHORTEST]
    clocks = _relate(channels, live, rate)
    if clocks.unrelated:  # a microphone that gives only hiss is no reason to refuse the others
        return _relate(channels, [n for n in live if not channels[n].steady], rate)
    return clocks


def _relate(channels: list[Channel], live: list[int], rate: int) -> Clocks:
    clocks, unrelated = [Clock()] * len(channels), []
    recorders = live[:1]  # the first channel of each
    for previous, n in pairwise(live):
        likely = dict.fromkeys([previous, *recorders])
        twin = next((k for k in likely if _agree(channels[k], channels[n])), None)
        if twin is not None:
            clocks[n] = clocks[twin]
            continue
        for k in likely:
            if (clock := _measure(channels[k], channels[n])) is not None:
                clocks[n] = clocks[k].then(clock) if clock else clocks[k]
                break
        else:
            unrelated.append(n)
        if clock is None or clock:
            recorders.append(n)
    return Clocks(rate, tuple(clocks), tuple(unrelated))


def _agree(a: Channel, b: Channel) -> bool:
    """Whether a glance shows two channels to be on one clock."""
    glance = Comparison(a, b, Clock(), *_GLANCE)
    long = _MAX_DRIFT * len(a.levels) > 2 * _ACOUSTIC  # it may agree at one end only
    paths = [glance.delay(part=part) for part in (np.s_[:3, -3:] if long else [np.s_[:]])]
    near = all(height > CLEAR and abs(delay) < _ACOUSTIC for delay, height in paths)
    return near and glance.drift(_MAX_DRIFT)[1] < _BETTER


def _measure(a: Channel, b: Channel) -> Clock | None:
    """The clock of `b` against `a`, or None if they share no sound."""
    clock = _search(a, b)
    for effort, most in ((_GLANCE, 2 * _MAX_DRIFT), (_STUDY, 2e-4 / len(a.levels))):
        comparison = Comparison(a, b, clock, *effort)
        drift, _ = comparison.drift(most)
        clock = Clock(clock.offset + comparison.delay(drift)[0], clock.drift + drift)
    given, moved = (Comparison(a, b, each, *_STUDY) for each in (Clock(), clock))
    if not moved.related():
        return Clock() if given.related() else None
    if max(abs(clock.offset), abs(clock.at(len(a.levels)) - len(a.levels))) < _ACOUSTIC:
        return Clock(0.0, clock.drift) if given.drift(_MAX_DRIFT)[1] > _BETTER else Clock()
    better = moved.coherence().mean() - 1 > _BETTER * (given.coherence().mean() - 1)
    whole = Clock(round(clock.offset * a.rate) / a.rate, clock.drift)
    return whole if better or not given.related() else Clock()


def _search(a: Channel, b: Channel) -> Clock:
    """The clock to within a few milliseconds: the line along which pieces of `a` turn up in `b`."""
    reach, pool = min(int(_MAX_OFFSET), len(a.levels)), 16
    levels = a.levels[: b.sounding[-1] + reach]
    pieces = np.add.reduceat(levels, range(0, len(levels), _PROBE_SECONDS))
    times = _PROBE_SECONDS * loudest(pieces, _PROBES)
    if not len(times):
        return Clock()
    span = 2 * reach + _PROBE_SECONDS
    size = fft.next_fast_len(span * SEARCH_RATE, real=True)
    whole = b.whitened(0, len(b.levels) + 1) if len(b.levels) < len(times) * span else None
    matches = []
    for time in times:
        if whole is None:
            around = b.whitened(time - reach, span)
        else:
            around = cut(whole, (time - reach) * SEARCH_RATE, span * SEARCH_RATE)
        cross = fft.rfft(around, size) * fft.rfft(a.whitened(time, _PROBE_SECONDS), size).conj()
        match = fft.irfft(cross, size)[: 2 * reach * SEARCH_RATE] ** 2
        matches.append(match.reshape(-1, pool).max(axis=1))
    step, best = pool / SEARCH_RATE, (-1.0, Clock())
    count = int(_MAX_DRIFT * times[-1] / step)
    for drift in np.arange(-count, count + 1) * step / max(times[-1], 1):
        shifts = np.rint(drift * times / step).astype(int)
        total = np.sum([np.roll(m, -shift) for m, shift in zip(matches, shifts, strict=True)], 0)
        if total.max() > best[0]:
            best = total.max(), Clock(float((total.argmax() + 0.5) * step - reach), float(drift))
    return best[1]
