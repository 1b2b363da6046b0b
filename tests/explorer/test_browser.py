"""People's paths through the explorer, in Chromium."""

import shutil

import numpy as np
import pytest
import soundfile as sf
from driving import LIKELIHOOD, PANEL_SERVE, SDR, J, serving, wait_until
from playwright.sync_api import expect

from own_stages import Fussy, Loudest
from small_runs import RECIPE, small_scene
from unweave import audio, saved, separate
from unweave.metrics import mean
from unweave.scenes import Room, simulate

NAME = "<img src=x onerror=alert(1)> é.WAV"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Paths of a 48 kHz mixture with a name that looks like markup, and of its two references."""
    scene = simulate(Room.around(talkers=2, rt60=0.2, seconds=3))
    folder = tmp_path_factory.mktemp("recording")
    paths = [folder / name for name in (NAME, "one.wav", "two.wav")]
    audio.write_wav(paths[0], audio.resample(scene.mixture, scene.rate, 48_000), 48_000)
    for path, image in zip(paths[1:], scene.references, strict=True):
        audio.write_wav(path, image[:, 0], scene.rate)
    return paths


def switch_track(tab, control, option):
    before = tab.audio("audio.src")
    tab.choose(control, option)
    wait_until(lambda: tab.audio("audio.readyState > 1 && audio.src") not in (before, False))


def test_a_lecturer_opens_a_lesson_runs_listens_and_changes_mu(visit, url):
    tab = visit(url)
    tab.select("lessons", "5. μ too small and too large")
    expect(tab.control("text")).to_contain_text("steps of size μ")
    tab.run(1)
    slow = tab.curve(J)
    assert (len(tab.curve(LIKELIHOOD)), len(slow), len(tab.curve(SDR))) == (61, 101, 162)
    expect(tab.page.locator(".screen")).to_be_in_viewport(ratio=1)

    switch_track(tab, "track", "Source 2")
    tab.page.locator(".screen").click()  # halfway
    switch_track(tab, "version", "Truth")
    assert tab.audio("audio.currentTime") == pytest.approx(3, abs=0.1)
    tab.button("Play").click()
    wait_until(lambda: tab.audio("audio.played.length && audio.played.end(0)") > 3.2)
    switch_track(tab, "track", "Mixture")
    wait_until(lambda: tab.audio("!audio.paused && audio.played.length"))
    tab.button("Pause playback").click()

    handle = tab.page.get_by_role("slider", name="Step size μ")
    handle.drag_to(tab.control("mu slider"), target_position={"x": 120, "y": 32})
    tab.wait("finished", "#2 ")
    assert tab.curve(J)[-1] > slow[-1] + 0.1
    assert f"mu={tab.field('mu').input_value()}" in tab.page.url
    tab.choose("tab", "Runs")
    expect(tab.control("runs")).to_contain_text("(reused)")


def test_a_researcher_uploads_compares_saves_reloads_reopens_and_sweeps(
    visit, url, recording, tmp_path
):
    stages = '{"kind":"fca","iterations":8},{"kind":"sawada"},{"kind":"fca","lags":[2],"share":4}'
    tab = visit(f"{url}?preset=em-mu&band_hz=2000&stages=[{stages}]")
    tab.choose("scene", "Your recording")
    tab.upload("mixture", recording[0])
    expect(tab.control("mixture")).to_contain_text(NAME)
    tab.run(1)
    assert tab.curve(LIKELIHOOD) and not tab.curve(SDR)
    tab.upload("references", *recording[1:])
    expect(tab.control("references")).to_contain_text("References: one.wav, two.wav")
    tab.enter("lags", 4)
    expect(tab.control("stages")).to_contain_text("EM {0,2,4}")
    tab.run(2)

    tab.choose("tab", "Runs")
    expect(tab.control("runs")).to_contain_text("lags {0,2,4}")
    grey = "Bokeh.documents[0].get_model_by_name('Earlier: Nats per dimension').data.name"
    tab.page.get_by_label("Overlay #1").uncheck()
    tab.page.wait_for_function(f"{grey}.length == 0")
    tab.page.get_by_label("Overlay #1").check()
    tab.page.wait_for_function(f"{grey}[0] == '#1'")
    file = shutil.copy(tab.download("Save").path(), tmp_path / "run.unweave")
    means = [mean(step.sdr) for step in saved.load(file).result.steps]
    sdr = [float(np.float32(value)) for value in means if value is not None]
    assert sdr[-1] > 3
    tab.draws(SDR, sdr)
    track, rate = sf.read(
        tab.download("Download this track with all its channels").path(), dtype="f4"
    )
    assert rate == 48_000
    np.testing.assert_array_equal(track, saved.load(file).result.images[0])

    tab.page.reload()
    tab.wait("finished", "#2 ")
    tab.draws(SDR, sdr)

    other = visit(tab.page.url)
    other.wait("empty", "Upload a recording")
    other.choose("tab", "Runs")
    expect(other.control("open")).to_be_visible()
    expect(other.control("runs")).to_have_count(0)
    other.upload("open", file)
    other.wait("finished", "#1 ")
    other.draws(SDR, sdr)

    other.choose("tab", "Sweep")
    other.enter("values 0", "1; 2,4")
    other.button("Start the sweep").click()
    expect(other.page.get_by_text("2 of 2 runs done")).to_be_visible()
    assert len(other.download("Every run (CSV)").path().read_text().splitlines()) == 3
    plot = other.page.locator(".bk-Figure:visible .bk-events").nth(3)

    def loads_its_run():  # the plot comes after the status, and takes a moment to find its size
        plot.click(position={"x": 0.75 * plot.bounding_box()["width"], "y": 80})
        other.page.wait_for_timeout(1000)
        return "lags {2,4}" in other.control("status").locator("p").inner_text()

    wait_until(loads_its_run)
    other.wait("finished", "lags {2,4}")
    assert other.curve(SDR) == pytest.approx(sdr, abs=0.01)


def test_a_run_can_be_stepped_heard_resumed_and_stopped(visit, url):
    tab = visit(url + '?stages=[{"kind":"endless"}]')
    for iteration in range(2):
        tab.button("Step").click()
        tab.wait("paused", f"iteration {iteration}")
    wait_until(lambda: len(tab.curve(SDR)) == 2)
    tab.choose("track", "Mixture")  # which may still be the track that is loaded
    switch_track(tab, "track", "Source 3")
    tab.button("Resume").click()
    tab.wait("running")
    wait_until(lambda: len(tab.curve(SDR)) > 2)
    tab.button("Stop").click()
    tab.wait("stopped", "Stopped #1 in Endless")


def test_a_step_inside_a_reused_stage_is_what_the_page_shows(visit, url):
    tab = visit(url + "?preset=fca")
    tab.run(1)
    tab.button("Step").click()
    tab.wait("paused", "iteration 0")
    tab.button("Stop").click()
    tab.wait("stopped", f"mean SDR {tab.curve(SDR)[0]:.1f} dB")
    tab.choose("tab", "Permutations")
    expect(tab.page.get_by_text("No alignment stage has run")).to_be_visible()


def test_own_stages_are_added_edited_plotted_and_swept(visit, url):
    tab = visit(url + "?preset=fca")
    for title in ("Delay", "Loudest", "Fussy"):
        tab.select("add", title)
        expect(tab.control("stages")).to_contain_text(title)
    tab.enter("stage 4 note", "<i>")
    tab.page.wait_for_url(lambda url: "note" in url)
    tab.enter("stage 4 weights", "3; 4.5")
    tab.page.wait_for_url(lambda url: "4.5" in url)
    tab.select("stage 4 mood", "wild")
    tab.page.wait_for_url(lambda url: "wild" in url)
    tab.run(1)
    assert len(tab.curve(J)) == 6
    expect(tab.control("track").get_by_role("button", name="Source")).to_have_count(1)
    tab.choose("tab", "Runs")
    stages = saved.load(tab.download("Save").path()).result.recipe.stages
    assert stages[3:] == (Fussy(note="<i>", weights=[3, 4.5], mood="wild"), Loudest())
    tab.choose("tab", "Sweep")
    tab.select("Vary", "Samples")
    expect(tab.field("values 0")).to_have_value("")
    tab.enter("values 0", "0, 3")
    tab.enter("scenes", 1)
    tab.button("Start the sweep").click()
    expect(tab.page.get_by_text("2 of 2 runs done. Click")).to_be_visible()


def test_a_run_whose_stage_is_not_installed_opens_for_listening(visit, url, tmp_path):
    class Absent(Fussy):
        kind = "absent"

    scene, recipe = small_scene(), RECIPE.replace(stages=(*RECIPE.stages, Absent()))
    saved.save(tmp_path / "a.unweave", scene, separate(scene.mixture, scene.rate, 2, recipe))
    tab = visit(url)
    tab.choose("tab", "Runs")
    tab.upload("open", tmp_path / "a.unweave")
    tab.wait("finished", "#1 ")
    expect(tab.control("notice 0")).to_contain_text("'absent' is not installed")
    switch_track(tab, "track", "Source 2")
    tab.button("Run").click()
    tab.says("problem", "'absent' is not installed")


def test_a_recording_is_counted_and_has_noise_dry_voices_and_a_confidence(visit, url, recording):
    tab = visit(url + "?scene=file&preset=fast")
    for number in (1, 2):
        tab.upload("mixture", recording[0])
        tab.wait("ready", "count and separate")
        tab.run(number)
        expect(tab.control("notice 0")).to_have_text("Counted 2 talkers.")
        expect(tab.page.get_by_role("meter")).to_have_count(2)
        expect(tab.page.locator(".bk-Figure:visible")).to_have_count(2)
    download = "Download this track with all its channels"
    tracks = []
    for name in ("Noise", "Source 2", "Source 1"):
        switch_track(tab, "track", name)
        tracks.append(sf.read(tab.download(download).path())[0])
    np.testing.assert_allclose(sum(tracks), sf.read(recording[0])[0], atol=1e-6)
    switch_track(tab, "version", "Dry")
    assert sf.read(tab.download(download).path())[0].shape == tracks[0].shape[:1]


def test_bad_settings_are_explained_beside_their_controls_and_the_result_stays(visit, url):
    tab = visit(url + "?mu=-1")
    tab.says("notice", "The link is broken")
    tab.preset("fca")
    tab.run(1)
    curve = tab.curve(SDR)
    tab.button("Remove stage 1, FCA").click()
    tab.says("error", "nothing to align")
    tab.preset("auxiva")
    tab.says("obstacle", "a microphone per source")
    tab.choose("tab", "Room")
    tab.button("Talker 1").drag_to(tab.control("tab"))
    tab.says("error", "outside the room")
    tab.enter("room rt60", 2)
    tab.says("error", "too many to simulate")
    assert tab.curve(SDR) == curve


def test_panel_serve_shows_the_same_app(visit):
    with serving(PANEL_SERVE) as url:
        tab = visit(url + "app?preset=fast")
        tab.run(1)
        assert tab.curve(J) and tab.curve(LIKELIHOOD) and tab.curve(SDR)[-1] > 5
        tab.choose("tab", "Model")
        expect(tab.page.locator(".bk-Figure:visible")).to_have_count(5)
        tab.page.goto("about:blank")
