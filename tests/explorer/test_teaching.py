"""The opening picture, lanes, equations, the glossary, a lesson's steps and the handout."""

import io
import re
from html import unescape

import numpy as np
import pytest
import soundfile as sf
from driving import SDR, J, wait_until
from hands import Hands
from playwright.sync_api import expect
from small_pages import QUICK

from unweave import PRESETS, preset
from unweave_explorer import lessons
from unweave_explorer.prose import glossary, prose
from unweave_explorer.views.tabs import TABS

PAUSING = QUICK.replace("iterations%22%3A+3", "iterations%22%3A+9")


def heard(hands):
    hands.settle()
    return sf.read(io.BytesIO(hands.layout.player.player.clip["wav"]))[0]


def test_a_student_hears_the_problem_predicts_runs_and_is_answered(visit, url):
    tab = visit(url)
    tab.page.get_by_role("button", name="Microphone 2").click()
    expect(tab.page.locator(".screen")).to_contain_text("Microphone 2")
    wait_until(lambda: tab.audio("!audio.paused"))
    tab.page.get_by_role("button", name="Start lesson 1").click()
    for step in (2, 3):
        tab.button("Next").click()
        tab.says("title", f"Step {step}")
    expect(tab.button("Separate")).to_have_count(0)
    tab.button("Three perfect voices").click()
    tab.button("Separate").click()
    tab.says("feedback", "Not quite. Listen closely")
    expect(tab.button("✓ Three voices, each nearly alone")).to_be_visible()
    assert tab.curve(J) and tab.curve(SDR)[-1] > 10
    for plot in tab.page.locator(".bk-Figure").all()[:3]:
        expect(plot).to_be_in_viewport(ratio=1)

    tab.choose("tab", "Lanes")
    tab.button("Solo Source 3").click()
    expect(tab.page.locator(".screen")).to_contain_text("Source 3")
    area, width = tab.page.locator(".area"), tab.page.locator(".area").bounding_box()["width"]
    start, end = ({"x": share * width, "y": 20} for share in (0.4, 0.5))
    area.drag_to(area, source_position=start, target_position=end)
    expect(tab.field("Loop from")).to_have_value(re.compile(r"^(1\.99|2|2\.01)$"))
    tab.page.wait_for_timeout(1500)
    assert 1.9 < tab.audio("!audio.paused && audio.currentTime") < 2.9
    tab.button("Zoom in").click()
    expect(tab.control("lanes").locator(".times")).to_contain_text("2.2 s")


def test_a_handout_plays_without_a_server_and_names_stay_text(visit, url, tmp_path):
    tab, name = visit(f"{url}?{QUICK}"), "<img src=x onerror=alert(1)>"
    tab.run(1)
    tab.choose("tab", "Runs")
    tab.enter("name", name)
    tab.says("runs", name)
    tab.download("Handout").save_as(tmp_path / "page.html")
    tab.page.context.set_offline(True)
    tab.page.goto((tmp_path / "page.html").as_uri())
    expect(tab.page.locator("h2")).to_contain_text(name)
    expect(tab.page.locator("figure svg")).to_have_count(4)
    tab.page.get_by_role("group", name="Source 2").get_by_text("Estimate").click()
    wait_until(lambda: tab.audio("audio.played.length && audio.played.end(0)") > 0.3)


def test_solo_and_mute_play_what_they_say():
    hands = Hands(QUICK)
    hands["tab"] = "Lanes"
    hands.settle()
    truth = hands.work.draft.take.scene.references
    hands.send("lanes", ["solo", 1])
    assert np.corrcoef(heard(hands), truth[1, :, 0])[0, 1] > 0.9999
    result = hands.run().result
    hands.send("lanes", ["solo", None])
    hands.send("lanes", ["mute", 0])
    assert np.corrcoef(heard(hands), (result.images[1] + result.noise)[:, 0])[0, 1] > 0.9999


@pytest.mark.parametrize("title", ["Lanes", "One bin", "Permutations", "Model"])
def test_a_view_follows_a_run_as_it_goes(title):
    hands, seen = Hands(PAUSING), set()
    hands["tab"] = title
    for _ in range(5):
        for _ in range(4):
            hands.click("step")
        hands.settle()
        seen.add("".join(chart.csv() for chart in hands.layout.tabs.built[title].charts()))
    assert hands.state == "paused" and len(seen - {""}) >= 3


def test_an_equations_symbol_has_its_value_and_its_control_sets_it():
    hands = Hands(QUICK)
    hands["tab"] = "Equations"
    run = hands.run()
    hands["explained"] = 1
    assert "<svg" in hands["equations"] and hands["symbol 2 mu"] == "1"
    assert hands["value 3"].startswith(f"{run.steps[7].j:.3f}")
    hands["symbol 2 mu"] = "7"
    hands.settle()
    assert hands["mu"] == "7" and hands.work.recipe.stages[1].mu == 7


def test_the_glossary_has_every_abbreviation_and_every_stage_on_the_page():
    hands = Hands(QUICK)
    hands.run()
    hands.click("advanced")
    texts = [text for lesson in lessons.bundled() for step in lesson.steps for text in step.texts]
    stages = {stage for name in PRESETS for stage in preset(name).stages}
    texts += [f"{stage.label} {stage.explain().words}" for stage in stages]
    for title in TABS:
        hands["tab"] = title
        hands.settle()
        for view in (*hands.page.parts[1:], *hands.layout.tabs.open):
            for widget in (each for form in view.forms for each in form.widgets.values()):
                fields = ("label", "value", "tip", "text", "options", "groups")
                texts += [str(getattr(widget, name, "")) for name in fields]
    words = re.sub(r"<[^>]*>|\$.*?\$", " ", unescape(" ".join(texts)).replace("$$", "$"))
    known = " ".join(entry.title for entry in glossary())
    found = set(re.findall(r"\b[A-Za-z]*[A-Z][a-z]*[A-Z][A-Za-z0-9]*\b", words))
    assert len(found) > 15 and {word for word in found if word not in known} == set()


def test_a_lessons_prose_has_formulas_and_no_markup_of_its_own():
    html = prose("**SDR** is $x^2$, for $5 or $6. <script>a</script> [b](javascript:c) ![d](e)")
    assert html.count("<svg") == 1 and "<abbr title=" in html and "$5 or $6" in html
    assert not re.search("<(script|a |img)", html)
