"""What people bring, from end to end: it separates like a clean recording, or is refused."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf

import unweave
from small_runs import command, contents
from unweave.audio import resample
from unweave.metrics import Scorer
from unweave.scenes import Room, simulate

RATE = 8000
MARGIN = 2.0  # dB that a blemished recording may score below the clean one


@cache
def scene(microphones=2):
    return simulate(Room.around(2, microphones, seconds=3, rt60=0.15, size=(4, 3, 2.4)))


def separate(mixture, rate=RATE, **options):
    return unweave.separate(mixture, rate, 2, "fast", **options)


def score(images, references, rate=RATE):
    """The mean SDR at the first microphone, in the band that the scene was simulated in."""
    estimates = resample(np.ascontiguousarray(images[..., 0].T, float), rate, RATE).T
    length = min(estimates.shape[1], references.shape[1])
    return Scorer(references[:, :length, 0]).sdr(estimates[:, :length])[0].mean()


@cache
def clean_score():
    return score(separate(scene().mixture).images, scene().references)


def assert_separated(images, mixture, references, rate=RATE, margin=MARGIN):
    """The sources have the mixture's shape and level, and are about as good as a clean run's."""
    assert images.shape == (2, *mixture.shape) and np.isfinite(images).all()
    assert np.std(images.sum(axis=0, dtype=float) - mixture, axis=0).max() < 0.15 * np.std(mixture)
    assert score(images, references, rate) > clean_score() - margin


def run_command(*arguments, out="out"):
    assert command("separate", *arguments, "--sources", 2, "--recipe", "fast", "--out", out) == 0
    paths = sorted(Path(out).glob("source_*"))
    assert {sf.info(path).subtype for path in paths} == {"FLOAT"}
    return np.stack([sf.read(path)[0] for path in paths]), sf.info(paths[0]).samplerate


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_clean_recording_separates():
    assert clean_score() > 10


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("take.wav", "PCM_16", 8000),
        ("Réunion n° 1 (final).WAV", "PCM_24", 22_050),
        ("-take.wav", "FLOAT", 96_000),
        ("会議.Flac", "PCM_16", 16_000),
        ("take.aiff", "PCM_16", 11_025),
        ("take.ogg", "VORBIS", 44_100),
        ("take.mp3", "MPEG_LAYER_III", 48_000),
    ],
)
def test_formats_names_and_rates(here, name, subtype, rate):
    lossy = {"compression_level": 0.0} if subtype in ("VORBIS", "MPEG_LAYER_III") else {}
    sf.write(here / name, resample(scene().mixture, RATE, rate), rate, subtype, **lossy)
    images, written_rate = run_command(here / name, out="Résultats 1")
    assert written_rate == rate
    margin = 2 * MARGIN if lossy else MARGIN  # the codec's own noise counts as distortion
    assert_separated(images, sf.read(name)[0], scene().references, rate, margin)


@pytest.mark.parametrize("microphones", [3, 16])
def test_one_mono_file_per_microphone(microphones):
    array, names = scene(microphones), [f"mic {n}.flac" for n in range(microphones)]
    for name, channel in zip(names, array.mixture.T, strict=True):
        sf.write(name, channel, RATE)
    assert_separated(run_command(*names)[0], array.mixture, array.references)


BLEMISHES = {
    "int16": lambda x: (32_767 * x).astype(np.int16),
    "int32": lambda x: (2**31 * x).astype(np.int32),
    "uint16": lambda x: (32_768 + 32_767 * x).astype(np.uint16),
    "very quiet": lambda x: 1e-9 * x,
    "quiet 16-bit": lambda x: np.round(1000 * x).astype(np.int16),
    "very loud": lambda x: 1e9 * x,
    "clipped": lambda x: np.clip(x, *np.quantile(x, [0.001, 0.999])),
    "DC offset": lambda x: x + np.array([0.3, -0.1]),
}


@pytest.mark.parametrize("blemish", BLEMISHES)
def test_levels_and_types(blemish):
    mixture = BLEMISHES[blemish](scene().mixture)
    margin = MARGIN + (blemish == "clipped")  # which counts as distortion itself
    assert_separated(separate(mixture).images, mixture, scene().references, margin=margin)


def test_digital_silence_stays_silent():
    references = np.insert(scene().references, np.repeat([0, 12_000, 24_000], RATE), 0, axis=1)
    mixture = references.sum(axis=0)
    images = separate(mixture).images
    assert_separated(images, mixture, references)
    assert np.abs(images[:, : RATE // 4]).max() < 1e-4


def test_an_empty_band_in_the_middle_stays_empty():
    spectra = np.fft.rfft(scene().references, axis=1)
    hz = np.fft.rfftfreq(len(scene().mixture), 1 / RATE)
    spectra[:, (hz > 2000) & (hz < 3000)] = 0
    references = np.fft.irfft(spectra, axis=1)
    images = separate(references.sum(axis=0)).images
    assert_separated(images, references.sum(axis=0), references)
    power = np.abs(np.fft.rfft(images, axis=1)) ** 2
    assert power[:, (hz > 2100) & (hz < 2900)].sum() < 1e-4 * power.sum()


def test_dead_and_duplicated_channels_keep_their_place(capsys):
    mixture = scene().mixture[:, [0, 0, 1, 0]] * [1, 0, 1, 1]
    sf.write("four.wav", mixture, RATE)
    images, _ = run_command("four.wav")
    assert_separated(images, mixture, scene().references)
    assert not images[..., 1].any()
    np.testing.assert_allclose(images[..., 3], images[..., 0], atol=1e-6)
    notices = capsys.readouterr().err
    assert "Channel 2 is silent" in notices and "Channel 4 is a copy of channel 1" in notices


def test_references_that_are_mono_longer_or_of_another_rate(capsys):
    first, second = scene().references
    sf.write("mixture.wav", scene().mixture, RATE, "FLOAT")
    sf.write("mono.wav", resample(first[:, 0].copy(), RATE, 44_100), 44_100)
    sf.write("long.flac", np.vstack([second, first]), RATE)
    run_command("mixture.wav", "--reference", "mono.wav", "long.flac", "--save", "run.unweave")
    mean = capsys.readouterr().out.splitlines()[3].split()[2]
    assert float(mean) == pytest.approx(clean_score(), abs=MARGIN)
    assert unweave.load("run.unweave").scene.references.shape == scene().references.shape


def test_a_silent_reference_scores_not_applicable(capsys):
    sf.write("mixture.wav", scene().mixture, RATE, "FLOAT")
    sf.write("short.wav", scene().references[0, :-20], RATE)
    sf.write("silent.wav", np.zeros(RATE), RATE)
    run_command("mixture.wav", "--reference", "silent.wav", "--reference", "short.wav")
    scores = {line.split()[-1]: line.split()[1] for line in capsys.readouterr().out.splitlines()}
    assert scores["silent.wav"] == "n/a" and float(scores["short.wav"]) > 8


def test_its_own_output_works_as_input():
    sf.write("mixture.wav", scene().mixture, RATE)
    first, _ = run_command("mixture.wav")
    again, _ = run_command("out/source_1.wav", "--reference", "out/source_1.wav", out="again")
    assert np.std(again.sum(axis=0) - first[0]) < 0.15 * np.std(first[0])


UNUSABLE = {
    "mono": lambda x: x[:, 0],
    "identical": lambda x: x[:, [0, 0, 0]],
    "one usable channel": lambda x: x * [1, 0],
    "silent": lambda x: 0 * x,
    "too short": lambda x: x[:400],
    "NaN": lambda x: np.where(x == x.max(), np.nan, x),
}


def assert_refused(here, capsys, name, message):
    before = contents(here)
    assert command("separate", name, "--sources", 2, "--out", "new/out") == 1
    err = capsys.readouterr().err
    assert message in err and err.count("\n") == 1
    assert contents(here) == before


@pytest.mark.parametrize("cause", UNUSABLE)
def test_unusable_recordings_are_refused_alike(here, capsys, cause):
    mixture = UNUSABLE[cause](scene().mixture)
    with pytest.raises(unweave.InputError, match=cause) as refusal:
        unweave.separate(mixture, RATE, 2)
    sf.write("take.wav", mixture, RATE, "FLOAT")
    assert_refused(here, capsys, "take.wav", str(refusal.value))


def test_a_transposed_array_is_refused():
    with pytest.raises(unweave.InputError, match="transposed"):
        separate(scene().mixture.T)


def test_unusable_files_are_refused(here, capsys):
    sf.write("phone.wav", scene().mixture, 4000)
    Path("cut.wav").write_bytes(Path("phone.wav").read_bytes()[:5000])
    Path("memo.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(200))
    causes = {
        "phone.wav": "resample",
        "cut.wav": "damaged",
        "memo.m4a": "damaged",
        "no.wav": "opened",
    }
    for name, cause in causes.items():
        assert_refused(here, capsys, name, cause)
