"""A page's state, without a browser."""

import io
import shutil
import subprocess
import sys
from base64 import b64encode
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

import numpy as np
import pytest
import soundfile as sf
from driving import wait_until

from own_stages import Endless
from unweave import InputError, StageCache, audio, limits
from unweave.scenes import DEMO, demo_scene
from unweave.stages import Fca, Manifold
from unweave_explorer import Explorer, links, reopening, tracks, worker
from unweave_explorer.components.inbox import Inbox
from unweave_explorer.differences import differences
from unweave_explorer.session import Session
from unweave_explorer.setups import Setup
from unweave_explorer.takes import Sound, Uploads
from unweave_explorer.visitors import VISITORS, Visitors
from unweave_explorer.worker import QUEUE

QUICK = Setup().change(preset="fca", stages=(Fca(iterations=3), Manifold(iterations=3)))


def settle(session):
    def idle():
        was_busy = session.busy
        session.tick()
        return not (was_busy or session.busy)

    wait_until(idle)
    return session.shown


def started(setup=QUICK, **params):
    session = Session(setup=setup, **params)
    session.load_scene()
    session.run()
    return session


def test_thirty_identical_runs_are_computed_once(monkeypatch):
    monkeypatch.setattr(worker, "STAGES", StageCache())
    sessions = [started() for _ in range(30)]
    wait_until(lambda: all([session.tick() or session.shown for session in sessions]))  # noqa: C419
    computed = [
        step for s in sessions for step in s.trace.steps[: QUICK.recipe().steps] if not step.reused
    ]
    assert len(computed) == QUICK.recipe().steps


def test_closing_a_page_stops_its_work():
    session = started(Setup().change(stages=(Endless(),)))
    wait_until(lambda: session.tick() or session.trace)
    job = session.job
    session.close()
    wait_until(lambda: job not in QUEUE)
    assert job.over and not job.error and not job.result


def test_the_two_latest_runs_stay_in_grey_with_those_that_were_ticked():
    session = started()
    session.overlay(settle(session), True)
    for mu in (2, 3, 4, 5):
        session.change(mu=mu)
        session.run()
        settle(session)
    assert [record.number for record in session.overlaid] == [1, 3, 4]
    assert differences(session.records)[-2:] == ["μ 4", "μ 5"]


def test_only_the_same_browser_gets_its_runs_and_audio_back():
    secret, uploads = token_hex(16), Uploads.of(demo_scene())
    first = Session(setup=QUICK.change(scene="file"))
    first.greet(secret)
    first.load_scene(lambda _: uploads)
    first.run()
    record = settle(first)
    again, other = Session(setup=first.setup), Session(setup=first.setup)
    again.greet(secret)
    other.greet(token_hex(16))
    assert again.shown is record
    assert (other.records, other.uploads.recording) == ([], None)


def test_a_room_with_an_own_voice_survives_a_reload_and_is_refused_to_others():
    talkers = [DEMO.talkers[0].model_copy(update={"voice": "clip 1"}), DEMO.talkers[1]]
    setup = QUICK.change(scene="room", room={"talkers": talkers, "rt60": 0.15})
    secret, clip = token_hex(16), Sound(demo_scene().references[2], 8000, ("me.wav",))
    VISITORS.greet(secret).uploads = Uploads(clips={"clip 1": clip})
    session = Session(setup=setup)
    session.load_scene()
    settle(session)
    assert "no voice" in str(session.problem) and session.take.scene.room == DEMO
    session.greet(secret)
    settle(session)
    assert (session.take.scene.room, session.problem) == (setup.room, None)


def test_memory_is_taken_from_those_who_left_and_then_from_whoever_holds_most():
    session = started()
    record, visitors = settle(session), Visitors()
    secrets = [token_hex(16) for _ in range(3)]
    _, heavy, light = everyone = [visitors.greet(secret) for secret in secrets]
    for visitor, runs in zip(everyone, (1, 5, 1), strict=True):
        for _ in range(runs):
            visitor.add(replace(record))
    heavy.pages.add(session)
    light.pages.add(session)
    visitors.max_bytes = heavy.nbytes
    visitors.trim()
    assert heavy.nbytes + light.nbytes <= visitors.max_bytes
    assert (len(light.records), heavy.dropped, heavy.records[-1].number) == (1, 2, 5)
    assert visitors.greet(secrets[0]).records == []


def test_a_bad_upload_leaves_the_scene_and_the_result():
    session = started(QUICK.change(scene="file"), uploads=Uploads.of(demo_scene()))
    record, mono = settle(session), audio.encode_wav(demo_scene().mixture[:, 0], 8000)
    session.load_scene(lambda _: Uploads(Sound.read([("mono.wav", mono)])), "mixture")
    assert settle(session) is record and session.uploads is record.take.uploads
    assert "mono" in str(session.problem) and session.problem.setting == "mixture"


def test_the_size_of_an_upload_is_counted_and_not_believed(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 10)
    inbox, data = Inbox(), b64encode(b"1234").decode()
    inbox.add("a", 0, 0, data, 1, False)
    assert inbox.add("a", 0, 4, data, 1, True) == [("a", b"12341234")]
    inbox.add("a", 0, 0, data, 1, False)
    inbox.add("b", 1, 0, data, 1, False)
    with pytest.raises(InputError, match="limit for an upload"):
        inbox.add("b", 1, 4, data, 1, True)


def test_tracks_share_a_gain_and_never_clip():
    take = settle(started()).take

    def peak(gain):
        clip = tracks.clip(take, gain * take.scene.mixture)
        return np.abs(sf.read(io.BytesIO(clip["wav"]))[0]).max()

    assert peak(0.5) == pytest.approx(peak(1) / 2, abs=1e-3)
    assert peak(1) < peak(50) < 1


def test_a_saved_run_reopens_with_its_settings():
    record = settle(started(QUICK.change(mu=3, seed=5)))
    reopened = reopening.from_file(reopening.to_file(record))
    assert reopened.setup == record.setup
    np.testing.assert_array_equal(reopened.result.images, record.result.images)


def test_the_copied_python_repeats_the_run():
    record, names = settle(started()), {}
    exec(links.python_code(record), names)
    np.testing.assert_allclose(names["result"].images, record.result.images, atol=1e-4)


@pytest.mark.skipif(not shutil.which("bash"), reason="the command is for bash")
def test_the_copied_command_repeats_the_run_whatever_the_file_is_called(tmp_path):
    name, scene = "-it's $(touch oops) é.wav", demo_scene()
    audio.write_wav(tmp_path / name, scene.mixture, scene.rate)
    uploads = Uploads(Sound.read([(name, (tmp_path / name).read_bytes())]))
    record = settle(started(QUICK.change(scene="file"), uploads=uploads))
    script = f'PATH="{Path(sys.executable).parent}:$PATH"; {links.command(record)}'
    subprocess.run(["bash", "-c", script], cwd=tmp_path, check=True)
    image, _ = audio.read(tmp_path / "separated" / "source_1.wav")
    np.testing.assert_allclose(image, record.result.images[0], atol=1e-4)
    assert not (tmp_path / "oops").exists()


def test_the_explorer_takes_arrays_and_hands_back_results():
    scene = demo_scene()
    explorer = Explorer(scene.mixture, scene.rate, 3, QUICK.recipe(), references=scene.references)
    explorer.run()
    explorer.wait()
    assert explorer.result.images.shape == scene.references.shape
    assert explorer.result.recipe == QUICK.recipe()
    assert list(explorer.results.values()) == [explorer.result]
