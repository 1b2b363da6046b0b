"""The copied Python and command repeat a run, on every kind of scene."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from hands import Hands
from small_pages import QUICK, ROOM, files, with_recording

import unweave
from small_runs import command
from unweave.metrics import show


def room():
    return Hands(f"preset=em-mu&lags=[1]&iterations=2&room={ROOM.model_dump_json()}")


def preset():
    return Hands("preset=fdica-manifold&seed=3&room={%22talkers%22:2,%22seconds%22:2}")


def cropped():
    hands = with_recording()
    hands["From (s)"], hands["To (s)"] = "0.3", "1.7"
    return hands


def counted():
    hands = with_recording(references=False)
    hands["n_sources"] = ""
    return hands


def own_voices():
    hands = Hands(QUICK)
    hands["tab"] = "Room"
    hands.upload("clips", files()[1])
    return hands


def reopened(make, crop=None):
    def open_again():
        first, hands = make(), Hands()
        before = first.run()
        first["tab"] = hands["tab"] = "Runs"
        name, content = first.download("save")
        Path(name).write_bytes(content)
        hands.upload("open", {name: content})
        assert (
            hands.state == "finished"
            and hands.work.draft.setup.changes() == before.draft.setup.changes()
        )
        np.testing.assert_array_equal(hands.work.shown.outcome.images, before.outcome.images)
        if crop:
            hands["From (s)"] = crop
        return hands

    return open_again


def reopened_with_new_references():
    hands = reopened(cropped, "0.1")()
    hands.upload("references", files()[1])
    return hands


SCENES = {
    **{
        make.__name__: make
        for make in (room, preset, cropped, counted, own_voices, reopened_with_new_references)
    },
    **{"reopened room": reopened(own_voices), "reopened recording": reopened(cropped, "0.2")},
}


@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("scene", SCENES)
def test_the_copied_python_and_command_repeat_the_run(
    tmp_path, monkeypatch, capsys, scene, stopped
):
    monkeypatch.chdir(tmp_path)
    for name, data in (files()[0] | files()[1]).items():
        Path(name).write_bytes(data)
    hands = SCENES[scene]()
    for name in ["step"] * 6 if stopped else ["run"]:
        hands.click(name)
    hands.settle()
    hands.click("stop")
    result, hands["tab"] = hands.settle().outcome, "Runs"
    assert result.finished != stopped
    code, line = (hands.widget(name).html_attributes["data-copy"] for name in ("Python", "command"))
    if "Save the run first" in code:
        name, content = hands.download("save")
        Path(name).write_bytes(content)
    exec(code, names := {})
    np.testing.assert_allclose(names["result"].images, result.images, atol=1e-4)
    assert command(*shlex.split(line, comments=True)[1:]) == 0
    written = unweave.audio.read("separated/source_2.wav")[0]
    np.testing.assert_allclose(written, result.images[1], atol=1e-4)
    if result.scores:
        np.testing.assert_allclose(names["result"].scores.sdr, result.scores.sdr, atol=1e-2)
        assert capsys.readouterr().out.splitlines()[1].split()[1] == show(result.scores.sdr[0])
