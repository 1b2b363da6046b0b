import io

import numpy as np
import pytest
import soundfile as sf

from unweave import audio
from unweave.errors import InputError

FORMATS = ["WAV", "FLAC", "AIFF", "OGG", "MP3"]


def tones(rate=16_000, seconds=1.0):
    return 0.5 * np.sin(2 * np.pi * np.arange(int(rate * seconds))[:, None] * [220, 330] / rate)


def encode(samples, format):
    buffer = io.BytesIO()
    sf.write(buffer, samples, 16_000, format=format)
    return buffer.getvalue()


@pytest.mark.parametrize("format", FORMATS)
def test_reads_paths_bytes_and_file_objects(tmp_path, format):
    path = tmp_path / f"Café take 1.{format}"
    path.write_bytes(encode(tones(), format))
    for source in (path, str(path), path.read_bytes(), io.BytesIO(path.read_bytes())):
        samples, rate = audio.read(source)
        assert (samples.dtype, rate) == (np.float32, 16_000)
        assert np.std(samples - tones()) < 0.02


def test_wav_is_never_clipped(tmp_path):
    loud = np.float32(1000 * tones())
    audio.write_wav(tmp_path / "loud", loud, 16_000)
    np.testing.assert_array_equal(audio.read(tmp_path / "loud")[0], loud)


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFF000, 0x80000000, 0])
def test_reads_a_piped_wav_without_a_length(size):
    data = bytearray(encode(tones(), "WAV"))
    data[4:8] = data[40:44] = size.to_bytes(4, "little")
    assert audio.read(bytes(data))[0].shape == tones().shape


@pytest.mark.parametrize("name", ["missing.wav", "folder", "memo.m4a", "empty.wav", "dump.raw"])
def test_unreadable_files_are_named(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "memo.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(200))
    (tmp_path / "empty.wav").touch()
    (tmp_path / "dump.raw").write_bytes(bytes(200))
    with pytest.raises(InputError, match=name):
        audio.read(tmp_path / name)


def test_joins_microphones_of_different_rates_and_lengths():
    left = audio.encode_wav(tones(8000, 1.1)[:, 0], 8000)
    right = audio.encode_wav(tones()[:, 1], 16_000)
    samples, rate = audio.read_microphones([left, right])
    assert rate == 16_000
    np.testing.assert_allclose(samples[200:], tones()[200:], atol=1e-3)


def test_files_of_separate_recorders_keep_all_their_sound():
    files = [audio.encode_wav(tones(seconds=seconds)[:, 0], 16_000) for seconds in (1, 3)]
    samples, _ = audio.read_microphones(files)
    np.testing.assert_array_equal(samples[:, 1], tones(seconds=3)[:, 0].astype("f4"))
    assert samples[:16_000, 0].any() and not samples[16_000:, 0].any()
