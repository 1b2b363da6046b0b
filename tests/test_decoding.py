"""Files as phones, browsers and pipes save them, and files that must not be trusted."""

import io
import os
import socket
import threading
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile as sf
from scipy.signal import correlate

from unweave import audio, limits
from unweave.errors import InputError

RATE = 48_000
TIME = np.arange(3 * RATE) / RATE
SOUND = np.float32(0.3 * np.sin(2 * np.pi * np.outer(TIME + 0.2 * TIME**2, [220, 330])))


def muxed(container, codec, sound=SOUND, rate=RATE, piped=False, video=False, **options):
    file = io.BytesIO()
    target = SimpleNamespace(write=file.write) if piped else file
    with av.open(target, "w", format=container, options=options, buffer_size=256) as out:
        pictures = out.add_stream("mpeg4", rate=1, width=64, height=64) if video else None
        stream = None if sound is None else out.add_stream(codec, rate=rate, layout="stereo")
        if video:
            out.mux(pictures.encode(av.VideoFrame(64, 64, "yuv420p")) + pictures.encode())
        if stream:
            frame = av.AudioFrame.from_ndarray(sound.reshape(1, -1), "flt", "stereo")
            frame.rate, frame.pts = rate, 0
            out.mux(stream.encode(frame) + stream.encode())
    return file.getvalue()


def written(sound, **options):
    file = io.BytesIO()
    sf.write(file, sound, options.pop("rate", RATE), **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("ipod", "aac", {}),
        ("ipod", "alac", {}),
        ("mp4", "aac", {"video": True}),
        ("webm", "libopus", {"piped": True}),
        ("ogg", "libopus", {}),
        ("mp3", "libmp3lame", {}),
        ("flac", "flac", {"piped": True}),
        ("wav", "pcm_s16le", {"piped": True}),
        ("w64", "pcm_s24le", {}),
        ("caf", "pcm_f32le", {}),
    ],
)
def test_memos_videos_and_piped_files_are_read_whole_and_in_time(container, codec, options):
    samples, rate = audio.read(muxed(container, codec, **options))
    assert (samples.shape, samples.dtype, rate) == (SOUND.shape, np.float32, RATE)
    assert np.std(samples - SOUND) < 0.03


def test_a_variable_rate_mp3_without_a_length_is_read_whole():
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (RATE, 2))
    for sound in (np.r_[noise, 0 * SOUND, SOUND], np.r_[0 * SOUND, SOUND, noise]):
        data = written(sound, format="MP3", bitrate_mode="VARIABLE", compression_level=0.2)
        samples, _ = audio.read(data.replace(b"Xing", b"\0\0\0\0", 1))
        assert len(sound) <= len(samples) < len(sound) + 4000


@pytest.mark.parametrize("kind", ["OGG", "MP3"])
def test_chained_files_are_read_to_their_end(kind):
    halves = [
        muxed("ogg", "libopus", s) if kind == "OGG" else written(s, format=kind)
        for s in (SOUND, -SOUND)
    ]
    samples, _ = audio.read(b"".join(halves))
    match = correlate(samples[:, 0], -SOUND[:, 0], "valid") / (SOUND[:, 0] ** 2).sum()
    assert abs(match.argmax() - len(SOUND)) < 4000 and match.max() > 0.95


@pytest.mark.parametrize(
    ("kind", "subtype"),
    [
        ("WAV", "FLOAT"),
        ("WAV", "PCM_24"),
        ("FLAC", "PCM_24"),
        ("AIFF", "PCM_24"),
        ("RF64", "FLOAT"),
    ],
)
@pytest.mark.parametrize(("channels", "rate"), [(1, 8000), (6, 44_100), (8, 192_000), (32, RATE)])
def test_lossless_files_stay_exact(kind, subtype, channels, rate):
    channels = min(channels, 8) if kind == "FLAC" else channels
    sound = np.random.default_rng(0).integers(-(2**23), 2**23, (70_001, channels)) / 2**23
    sound = np.float32(sound * (7.3 if subtype == "FLOAT" else 1))
    samples, found = audio.read(written(sound, rate=rate, format=kind, subtype=subtype))
    assert found == rate
    np.testing.assert_array_equal(samples, sound)


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        *[("wav", "pcm_s16le"), ("w64", "pcm_s16le"), ("au", "pcm_s16be"), ("aiff", "pcm_s16be")],
        *[("flac", "flac"), ("mp3", "libmp3lame"), ("ipod", "aac"), ("webm", "libopus")],
    ],
)
def test_half_a_file_is_refused(container, codec):
    data = muxed(container, codec)
    with pytest.raises(InputError, match="'take' is damaged"):
        audio.read(data[: len(data) // 2], "take")


@pytest.mark.parametrize(("container", "codec"), [("flac", "flac"), ("ogg", "libopus")])
def test_a_file_with_a_hole_is_refused(container, codec):
    data = muxed(container, codec, np.tile(SOUND, (3, 1)))
    with pytest.raises(InputError, match="is damaged"):
        audio.read(data[: len(data) // 3] + data[len(data) // 2 :])


def test_a_video_without_sound_is_named():
    with pytest.raises(InputError, match="has no sound track"):
        audio.read(muxed("mp4", None, None, video=True))


def test_a_stream_that_changes_its_format_is_named():
    with pytest.raises(InputError, match="changes its rate or channels"):
        audio.read(muxed("adts", "aac") + muxed("adts", "aac", rate=16_000))


def test_a_playlist_opens_no_other_file_or_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.mp3").write_bytes(muxed("mp3", "libmp3lame"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"
        lists = [("a.m3u8", playlist.format(each)) for each in ("private.mp3", address)]
        for name, text in [*lists, ("a.ffconcat", "ffconcat version 1.0\nfile private.mp3\n")]:
            (tmp_path / name).write_text(text)
            for source in (name, text.encode()):
                with pytest.raises(InputError, match="no audio or video file"):
                    audio.read(source, name)
        for name in (address, "concat:private.mp3|private.mp3"):
            with pytest.raises(InputError, match="cannot be opened"):
                audio.read(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_pipe_is_read_even_if_its_index_comes_last():
    out, into = (os.fdopen(*end) for end in zip(os.pipe(), ("rb", "wb"), strict=True))
    threading.Thread(target=lambda: (into.write(muxed("ipod", "aac")), into.close())).start()
    with out:
        assert audio.read(out)[0].shape == SOUND.shape


@pytest.mark.parametrize(("piped", "told"), [(False, "lasts 3 s"), (True, "lasts over 1.4 s")])
def test_the_limit_holds_whether_or_not_a_length_is_stated(monkeypatch, piped, told):
    monkeypatch.setattr(limits, "MAX_SECONDS", 1)
    data = muxed("flac", "flac")
    with pytest.raises(InputError, match=told):
        audio.read(data[:22] + bytes(4) + data[26:] if piped else data)


def test_tags_in_another_encoding_do_no_harm():
    file = io.BytesIO()
    with sf.SoundFile(file, "w", RATE, 2, "FLOAT", format="WAV") as out:
        out.title = "Caf# interview"
        out.write(SOUND)
    content = file.getvalue().replace(b"Caf# ", "Café ".encode("cp1252"))
    np.testing.assert_array_equal(audio.read(content)[0], SOUND)
