"""After any use at all, a page displays what the library computes from the settings on display."""

import io
import random
from itertools import islice

import numpy as np
import pytest
import soundfile as sf
from hands import Hands
from small_pages import QUICK, files

import unweave
from unweave import audio
from unweave.metrics import show
from unweave.scenes import simulate
from unweave_explorer.sharing import links

TYPED = {
    **{"mu": ["0.5", "8", "x"], "talkers": ["2", "3"], "main rt60": ["0.12", "0.15", "2"]},
    **{"From (s)": ["0", "0.5", "1"], "To (s)": ["0.9", "1.6", ""], "n_sources": ["2", "3"]},
    **{"scene": ["room", "file"], "tab": ["Model", "Runs", "Room"], "track": [None, 0, 1]},
}
FILES = {name: data for seed in (0, 1) for group in files(seed) for name, data in group.items()}


def use(hands, rng, uploads):
    """One deed, without waiting for the last to take effect. Returns the page as it then is."""
    deed = rng.choice(
        ["type"] * 6 + ["click"] * 5 + ["upload", "upload", "lag", "reload", "old run"]
    )
    name = rng.choice(list(TYPED))
    if deed == "type" and (widget := hands.widget(name)) is not None:
        value = rng.choice(TYPED[name])
        if name != "track" or value in widget.values:
            hands[name] = value
    elif deed == "click":
        hands.click(rng.choice(["run", "run", "step", "step", "pause", "stop", "undo", "redo"]))
    elif deed == "upload" and hands.widget(name := rng.choice(["mixture", "references"])):
        uploads.append(hands.begin_upload(name, files(rng.randrange(2))[name == "references"]))
    elif deed == "lag":
        hands.send("lags", rng.choice([{"add": "1"}, {"remove": 1}]))
    elif deed == "old run" and (records := hands.work.history.records):
        record = rng.choice(records)
        hands.page.act(None, lambda: hands.work.edit(*hands.work.showing(record)))
    elif deed == "reload":
        return hands.reloaded()
    if uploads and rng.random() < 0.5:
        uploads.pop(rng.randrange(len(uploads)))()
    return hands


def computed(hands, steps):
    """From the address bar and the sidebar's words alone."""
    setup, _ = links.from_query(hands.page.browser.query)
    if setup.scene == "room":
        scene = simulate(setup.room)
        mixture, references = scene.mixture, scene.references
        assert (hands["talkers"], hands["main rt60"]) == (
            str(len(references)),
            str(setup.room.rt60),
        )
    else:
        crop = slice(*(round(8000 * float(hands[name])) for name in ("From (s)", "To (s)")))
        names = hands.widget("mixture").text.split(", ")
        mixture = audio.read_microphones([FILES[name] for name in names])[0][crop]
        names = hands.widget("references").text.partition("References: ")[2]
        references = [
            audio.read(FILES[name])[0][crop] for name in names.split(", ") if name
        ] or None
    run = unweave.run(mixture, 8000, setup.sources, setup.method, references=references)
    assert [row[0] for row in hands.widget("stages").rows] == [s.label for s in run.recipe.stages]
    assert float(hands["mu"]) == run.recipe.stages[1].mu
    list(islice(run, steps))
    return run.snapshot(), mixture


def check(hands):
    result, mixture = computed(hands, len(hands.work.shown.steps))
    assert (hands.state == "finished") == result.finished
    scored = [np.nanmean(step.sdr) for step in result.steps if step.sdr is not None]
    curves = [[getattr(s, name) for s in result.steps] for name in ("log_likelihood", "j")]
    for index, values in enumerate([*curves, scored]):
        np.testing.assert_allclose(
            hands.curve(index), [v for v in values if v is not None], atol=1e-3
        )
    labels = list(hands.widget("track").options)[1:-1]
    assert len(labels) == len(result.images)
    if result.scores:
        assert [label.split()[2] for label in labels] == list(map(show, result.scores.sdr))
    expected = mixture if hands["track"] is None else result.images[hands["track"]]
    heard = sf.read(io.BytesIO(hands.layout.player.player.clip["wav"]))[0]
    assert np.corrcoef(heard, expected[:, 0])[0, 1] > 0.9999 and not hands.layout.player.player.note


@pytest.mark.parametrize("seed", range(12))
def test_the_page_shows_what_its_settings_give(seed):
    rng, hands, checked = random.Random(seed), Hands(QUICK + "&n_sources=2"), 0
    for _ in range(8):
        uploads = []
        for _ in range(rng.randrange(1, 9)):
            hands = use(hands, rng, uploads)
        for finish in uploads:
            finish()
        hands.settle()
        if hands.state in ("ready", "outdated"):
            hands.run()
        assert hands.state in ("finished", "stopped", "paused", "empty", "blocked")
        assert "unexpectedly" not in str(hands.work.problem)
        if hands.state in ("finished", "stopped", "paused") and hands.work.shown.steps:
            check(hands)
            checked += 1
    assert checked
