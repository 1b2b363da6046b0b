from functools import cache

import numpy as np
import pytest

from conversations import RATE, on_another_clock
from unweave import InputError
from unweave.clocks import extents, find_clocks
from unweave.scenes import Room, simulate


@cache
def images(microphones: int = 2, spacing: float = 0.1, seed: int = 0) -> np.ndarray:
    room = Room.around(2, microphones, spacing=spacing, seconds=10, rt60=0.25, seed=seed)
    return simulate(room).references


def two_recorders(mixture: np.ndarray, offset: float, ppm: float) -> np.ndarray:
    first, second = np.split(mixture, 2, axis=1)
    return np.c_[first, on_another_clock(second, offset, ppm)]


@pytest.mark.parametrize(("offset", "ppm"), [(0.7, 80), (-3, -100), (0.1, 0), (0, 40)])
def test_offset_and_drift_are_found(offset, ppm):
    first, second = find_clocks(two_recorders(images().sum(0), offset, ppm), RATE).clocks
    assert not first
    assert second.offset == pytest.approx(offset, abs=1e-3)
    assert 1e6 * second.drift == pytest.approx(ppm, abs=1)


@pytest.mark.parametrize("spacing", [0.02, 3.0])
@pytest.mark.parametrize("in_turn", [False, True])
def test_an_array_keeps_its_own_delays(spacing, in_turn):
    a, b = images(spacing=spacing)
    mixture = np.r_[a[: 5 * RATE], b[5 * RATE :]] if in_turn else a + b
    clocks = find_clocks(mixture, RATE)
    assert not clocks and not clocks.unrelated and not clocks.notices
    assert clocks.undo(mixture) is mixture


def test_a_stereo_recorder_has_one_clock():
    clocks = find_clocks(two_recorders(images(4).sum(0), -0.4, 60), RATE).clocks
    assert not clocks[1] and clocks[2] and clocks[2] == clocks[3]


def test_redo_reverses_undo_where_both_recorders_ran():
    mixture = two_recorders(images().sum(0), -1, 50)
    clocks = find_clocks(mixture, RATE)
    moved = clocks.undo(mixture)[:]
    assert not find_clocks(moved, RATE)
    assert clocks.spans(extents(mixture))[1, 0] == pytest.approx(RATE, abs=10)
    moved = clocks.redo(moved)[:]
    assert np.array_equal(moved[:, 0], mixture[:, 0])
    assert np.std(moved - mixture) < 0.03 * mixture.std()


def test_two_interviews_are_refused():
    clocks = find_clocks(np.c_[images()[0, :, 0], images(seed=1)[1, :, 0]], RATE)
    with pytest.raises(InputError, match="Channel 2 shares no sound"):
        clocks.check_related()


def test_loud_noise_does_not_make_channels_unrelated():
    mixture = images().sum(0)
    noise = np.random.default_rng(0).normal(0, mixture.std(), mixture.shape)
    assert not find_clocks(mixture + noise, RATE).unrelated


def test_silence_and_short_clips_are_left_alone():
    mixture = images().sum(0)
    for audio in (0 * mixture, mixture * [0, 1], mixture[: RATE // 2]):
        clocks = find_clocks(audio, RATE)
        assert not clocks and not clocks.unrelated


def test_channels_that_sound_at_different_times_are_unrelated():
    a, b = images()[..., 0]
    late = np.arange(len(a)) >= 5 * RATE
    assert find_clocks(np.c_[a * ~late, b * late], RATE).unrelated == (1,)
