"""The public interface, end to end."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unweave
from unweave import InputError, Recipe
from unweave.metrics import Scorer
from unweave.pipeline.excerpt import Excerpt
from unweave.pipeline.stft import Stft
from unweave.scenes import Room, demo_scene, simulate
from unweave.stages import Fca, Fdica, Manifold, Reseed, Sawada

SHORT = Recipe(
    stages=(
        Fca(iterations=10),
        Manifold(mu=4, widths=(400, 100), iterations=5),
        Fca(lags=(2, 4), update="mu", iterations=10, share=4),
    )
)


def separate(recipe=SHORT, scene=None, gain=1.0, **options):
    scene = scene or demo_scene()
    return unweave.separate(
        gain * scene.mixture, scene.rate, len(scene.references), recipe, **options
    )


def decibels(error, signal):
    return 20 * np.log10(np.linalg.norm(error) / np.linalg.norm(signal))


@pytest.mark.parametrize(
    ("recipe", "least"),
    [("default", 11), ("fast", 8), ("fca", 3), ("mffcao", 6), ("em-mu", 6), ("mffcao-em", 6)],
)
def test_presets_separate_three_talkers_from_two_microphones(recipe, least):
    scene = demo_scene()
    images = separate(recipe).images
    assert images.shape == scene.references.shape
    assert Scorer(scene.references[..., 0]).sdr(images[..., 0])[0].mean() > least
    assert decibels(images.sum(axis=0) - scene.mixture, scene.mixture) < -33  # the noise term


def test_the_papers_schedule():
    stages = unweave.preset("mffcao-mu", lags=(6, 2, 0, 4)).stages
    assert [(stage.label, getattr(stage, "iterations", None)) for stage in stages] == [
        ("FCA", 40),
        ("Sawada", None),
        ("mfFCAo {0,2}", 40),
        ("mfFCAo {0,2,4}", 40),
        ("mfFCAo {0,2,4,6}", 40),
        ("MU {0,2,4,6}", 240),
    ]


@pytest.mark.parametrize("name", unweave.PRESETS)
def test_presets_round_trip_through_json(name):
    recipe = unweave.preset(name)
    assert Recipe.from_json(recipe.to_json()) == recipe


@pytest.mark.parametrize("gain", [1e-9, 3e4])
def test_level_does_not_matter(gain):
    expected = separate().images
    assert decibels(separate(gain=gain).images / gain - expected, expected) < -35


def test_a_seed_repeats_its_result_in_any_thread_and_references_do_not_steer_it():
    options = [{"seed": 5}, {"seed": 5, "references": demo_scene().references}, {"seed": 6}]
    with ThreadPoolExecutor(3) as pool:
        plain, scored, other = pool.map(lambda chosen: separate(**chosen).images, options)
    np.testing.assert_array_equal(plain, scored)
    np.testing.assert_array_equal(plain, separate(seed=5).images)
    assert not np.allclose(plain, other)


def test_steps_report_what_applies_to_their_stage():
    result = separate(references=demo_scene().references)
    steps = result.steps
    assert [step.index for step in steps] == list(range(steps[0].total))
    assert [step.segment for step in steps] == [0] * 11 + [1] * 6 + [2] * 6 + [3] * 11
    for step in steps:
        assert (
            (step.j is not None)
            == step.stage.startswith("Manifold")
            == (step.log_likelihood is None)
        )
        assert step.sdr.shape == (3,)
    np.testing.assert_allclose(steps[-1].sdr, result.scores.sdr, atol=0.01)
    assert all(step.sdr is None for step in separate().steps)


def test_alignment_is_scored_and_recorded_as_rounded():
    recipe = SHORT.replace(stages=SHORT.stages[:2])
    result = separate(recipe, references=demo_scene().references)
    np.testing.assert_allclose(result.steps[-1].sdr, result.scores.sdr, atol=0.01)
    (alignment,) = result.details.alignments
    as_found = np.sort(alignment.order, axis=1)
    assert alignment.wrong().mean() < 0.3 < 0.6 < alignment.wrong(as_found).mean()
    assert alignment.matrices[0].max() < 0.5 < alignment.matrices[-1].max()


def test_the_early_part_is_drier_than_the_late():
    result = separate("fast")
    scene = demo_scene()
    for talker, match in enumerate(Scorer(scene.references).sdr(result.images)[1]):
        # Of the room's response, the late part holds the tail, and the early part the start.
        image, response = scene.references[match, :, 0], scene.impulse_responses[match, :, 0]
        spectrum = np.fft.rfft(response, 2 * len(image))
        tail = np.fft.rfft(response * (np.arange(len(response)) > 800), 2 * len(image))
        share = tail * spectrum.conj() / (abs(spectrum) ** 2 + 0.01 * np.mean(abs(spectrum) ** 2))
        echo = np.fft.irfft(np.fft.rfft(image, 2 * len(image)) * share)[: len(image)]
        early, late = (
            np.corrcoef(x[talker, :, 0], echo)[0, 1] for x in (result.early, result.late)
        )
        assert late > early + 0.05
    assert -15 < decibels(result.late, result.early) < 0
    assert (result.details.energy_by_lag[:, 0] > 0.5).all()
    assert separate("fca").early is None
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).early, result.early)


def test_a_snapshot_is_not_disturbed_and_does_not_disturb():
    scene = demo_scene()
    run = unweave.run(scene.mixture, scene.rate, 3, SHORT)
    for _ in range(SHORT.steps - 5):
        next(run)
    snapshot, early = run.snapshot(), run.snapshot().early
    np.testing.assert_array_equal(run.result().images, separate().images)
    np.testing.assert_array_equal(snapshot.early, early)
    assert not snapshot.finished


def test_a_cache_reuses_only_the_stages_before_a_change():
    cache, references = unweave.StageCache(), demo_scene().references
    separate(cache=cache, references=references)
    changed = SHORT.replace(stages=(SHORT.stages[0], Manifold(iterations=4), SHORT.stages[2]))
    result = separate(changed, cache=cache, references=references)
    assert {step.stage_index for step in result.steps if step.reused} == {0}
    np.testing.assert_array_equal(result.images, separate(changed).images)
    for other in ({"seed": 1, "references": references}, {"references": references[::-1]}):
        assert not any(step.reused for step in separate(cache=cache, **other).steps)
    small = unweave.StageCache(max_bytes=1)
    separate(cache=small)
    assert not any(step.reused for step in separate(cache=small).steps)


def test_a_multi_frame_stage_improves_on_fdica():
    scene = simulate(Room.around(2, 2, rt60=0.4, seconds=6.0, rate=8000))
    recipe = Recipe(stages=(Fdica(), Sawada(), Fca(lags=(1, 2), update="mu", smooth_hz=25)))
    steps = separate(recipe, scene, references=scene.references).steps
    aligned = next(step for step in reversed(steps) if step.stage == "Sawada")
    assert steps[-1].sdr.mean() > aligned.sdr.mean() + 3


def test_a_fit_on_an_excerpt_and_a_band_carries_to_the_rest():
    scene = simulate(Room.around(3, 2, rt60=0.25, seconds=9.0, rate=16000))
    twice = replace(
        scene, mixture=np.tile(scene.mixture, (2, 1)), references=np.tile(scene.references, (2, 1))
    )
    fast = unweave.preset("fast")
    whole = separate(fast, scene, references=scene.references)
    result = separate(
        fast.replace(excerpt_seconds=10, band_hz=3000), twice, references=twice.references
    )
    assert [step.stage for step in result.steps[-3:]].count("Extend") == 2
    assert result.scores.sdr.mean() > whole.scores.sdr.mean() - 3
    above = np.fft.rfft(np.r_[result.images, twice.references][..., 0])[:, 18 * 3200 :]
    assert decibels(above[:3] - above[3:][result.scores.match], above[3:]) < -5


def test_a_large_array_at_a_high_rate_is_separated_in_short_parts(monkeypatch):
    noise = np.random.default_rng(0).normal(size=(96000, 16)).astype("f4")
    run = unweave.run(np.tile(noise, (28, 1)), 96000, 4)
    assert run.total > run.recipe.steps + 2
    expected = separate("fast", references=demo_scene().references)
    monkeypatch.setattr("unweave.pipeline.plan._PART_BYTES", 10_000_000)
    result = separate("fast", references=demo_scene().references)
    assert [step.stage for step in result.steps].count("Extend") > 2
    assert result.scores.sdr.mean() > expected.scores.sdr.mean() - 1


def test_a_clip_that_breaks_off_in_mid_word_is_clean_to_its_end():
    scene = simulate(Room.around(2, 2, seconds=3, rt60=0.15, size=(4, 3, 2.4)))
    for start in (0, 200):  # the break falls elsewhere in the last frames
        references = scene.references[:, start:]
        result = unweave.separate(references.sum(axis=0), 8000, 2, "fast", references=references)
        assert result.scores.sdr.mean() > 22


def test_an_excerpt_skips_silence_and_spreads_over_the_sound():
    samples = np.random.default_rng(0).normal(size=(100_000, 2)).astype("f4")
    samples[10_000:70_000] = 0
    excerpt = Excerpt.choose(samples, 1000, 8)
    assert [start // 10_000 for start in excerpt.starts] == [0, 7, 8, 9]
    inside = excerpt.spread(excerpt.cut(np.ones(100_000))) > 0
    assert samples[inside].all()


def test_the_excerpt_of_an_hour_is_ordinary_sound_and_not_its_applause():
    samples = np.random.default_rng(0).normal(size=(60, 60_000, 2)).astype("f4")
    samples[:, 20_000:23_000] *= 5
    samples[:, 40_000:] *= 0.03
    excerpt = Excerpt.choose(samples.reshape(-1, 2), 1000, 24)
    levels = excerpt.cut(samples.reshape(-1, 2)).reshape(12, -1).std(axis=1)
    np.testing.assert_allclose(levels, 1, rtol=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_sources": 0}, "source count"),
        ({"n_sources": 2.5}, "whole number"),
        ({"seed": -1}, "seed"),
        ({"recipe": "best"}, "no preset 'best'.*default"),
        ({"recipe": "fca", "lags": (2,)}, "fca has no lags"),
        ({"recipe": unweave.preset("fca"), "lags": (2,)}, "has no lags"),
        ({"lags": (-2,)}, "lags cannot be -2"),
        ({"lags": (500,)}, "too short.*lag of 500.*shorter lags"),
        ({"lags": range(1, 40)}, "D = 80"),
        ({"mixture": demo_scene().mixture[8000:9000]}, "too short.*window"),
        (
            {
                "recipe": SHORT.replace(window_ms=1024, hop_ms=64),
                "rate": 96000,
                "n_sources": 12,
                "mixture": np.tile(demo_scene().mixture, (40, 1)),
            },
            "would need about",
        ),
    ],
)
def test_bad_settings_are_refused_before_the_first_step(options, message):
    with pytest.raises(InputError, match=message):
        unweave.run(**{"mixture": demo_scene().mixture, "rate": 8000, "n_sources": 3} | options)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(16, 600), st.floats(2, 16), st.integers(1, 3000))
def test_the_stft_inverts_exactly(half, overlap, samples):
    stft = Stft(2 * half, int(2 * half / overlap))
    signal = np.random.default_rng(samples).normal(size=(2, samples))
    np.testing.assert_allclose(stft.inverse(stft.forward(signal), samples), signal, atol=1e-5)


fits = st.builds(
    lambda pooling, **fields: Fca(**pooling, **fields),
    st.sampled_from([{}, {"share": 3}, {"share": 256}, {"smooth_hz": 1}, {"smooth_hz": 300}]),
    lags=st.lists(st.integers(0, 9), max_size=3),
    update=st.sampled_from(["em", "mu", "tied-mu", "mffcao"]),
    iterations=st.integers(1, 8),
)
manifolds = st.builds(
    Manifold,
    mu=st.sampled_from([1e-3, 1.0, 1e3]),
    start=st.sampled_from(["sawada", "found", "random"]),
    widths=st.lists(st.sampled_from([1.0, 200.0, 9e4]), max_size=2),
    harmonics=st.sampled_from([0.0, 1.0]),
    iterations=st.just(3),
    measure=st.sampled_from(["power-ratio", "envelope"]),
)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    first=fits | st.just(Fdica(iterations=5)),
    later=st.lists(fits | manifolds | st.sampled_from([Sawada(), Reseed()]), max_size=3),
    sources=st.integers(1, 6),
    channels=st.integers(2, 6),
    samples=st.integers(3000, 7000),
    decades=st.integers(-25, 25),
    window_ms=st.sampled_from([4, 10, 31]),
    band_hz=st.sampled_from([None, 1000]),
    components=st.sampled_from([None, 2]),
    silence=st.floats(0, 0.9),
)
def test_any_schedule_gives_finite_images_that_sum_to_the_mixture(
    first, later, sources, channels, samples, decades, window_ms, band_hz, components, silence
):
    if isinstance(first, Fdica):
        sources = channels
    rng = np.random.default_rng(samples)
    talkers = (
        rng.normal(size=(samples, 8))
        * rng.random((samples // 200 + 1, 8)).repeat(200, 0)[:samples] ** 4
    )
    mixture = talkers @ rng.normal(size=(8, channels))
    mixture[: int(silence * samples)] = 0
    mixture[int(silence * samples) :] -= mixture[int(silence * samples) :].mean(axis=0)
    frames = {"window_ms": window_ms, "hop_ms": window_ms / 4}
    recipe = Recipe(stages=(first, *later), band_hz=band_hz, components=components, **frames)
    result = unweave.separate(mixture * 10.0**decades, 8000, sources, recipe)
    assert result.images.shape == (sources, samples, channels)
    assert result.finished
    assert (result.early is not None) == recipe.has_parts() == bool(result.details.lags)
    rebuilt = result.images.sum(axis=0) + result.noise
    np.testing.assert_allclose(rebuilt / 10.0**decades, mixture, atol=1e-12)
    assert np.isfinite([step.log_likelihood or step.j or 0 for step in result.steps]).all()
    assert decibels(result.images.sum(axis=0) / 10.0**decades - mixture, mixture) < -20
