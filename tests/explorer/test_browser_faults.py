"""Quick hands, large files, zooms and broken connections, in Chromium."""

import io
import re
from urllib.parse import urlsplit

import numpy as np
import pytest
from driving import EXPLORER, SDR, J, Visit, serving, wait_until
from PIL import Image
from playwright.sync_api import expect
from proxy import Proxy
from small_pages import ENDLESS, QUICK, files

from unweave import audio, saved
from unweave.scenes import Room, simulate


@pytest.fixture(scope="module")
def long_files(tmp_path_factory):
    """Three microphones for two minutes, 23 MB, and two references."""
    scene = simulate(Room.around(2, 3, rt60=0.15, seconds=20, rate=16_000))
    folder, sounds = tmp_path_factory.mktemp("long"), [*scene.mixture.T, *scene.references[..., 0]]
    for n, sound in enumerate(sounds):
        audio.write_wav(folder / f"{n}.wav", np.tile(sound, 6), scene.rate)
    return sorted(folder.iterdir())


def pixels(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), int)


def test_nothing_is_lost_between_uploads_typing_and_run(visit, url, long_files):
    tab = visit(f"{url}?{QUICK}&scene=file&n_sources=2")
    tab.upload("mixture", *long_files[:3])
    expect(tab.control("references")).to_be_visible()
    tab.upload("references", *long_files[3:])
    tab.field("From (s)").click()
    tab.page.keyboard.press("Control+A")
    for key in ("1", "0", "Tab", "1", "8"):
        tab.page.keyboard.press(key)
    tab.run(1)  # by a click that also ends the typing
    tab.says("summary", "3 microphones, 8 s")
    tab.choose("tab", "Runs")
    run = saved.load(tab.download("Save").path())
    expected = audio.read(long_files[1])[0][160_000:288_000, 0]
    np.testing.assert_array_equal(run.scene.mixture[:, 1], expected)
    assert run.result.scores.sdr.min() > 0


def test_quick_clicks_do_what_one_would_think(visit, url):
    tab = visit(f"{url}?{QUICK}")
    tab.wait("ready")
    tab.button("Step").click(click_count=3)
    tab.wait("paused", "iteration 2")
    tab.field("mu").fill("7")
    tab.button("Resume").click()
    tab.wait("finished")
    tab.page.wait_for_timeout(1500)  # the typed run may have ended in time for the click's own
    tab.wait("finished")
    runs = 1 + int(re.search(r"\d+", tab.control("tab").get_by_text("Runs").inner_text())[0])
    tab.button("Remove stage 2, Manifold").dblclick()
    tab.says("stages", "Its 2 stages")
    tab.field("lags").fill("3")
    tab.button("Add a lag").click()
    expect(tab.control("lags").locator("b")).to_have_text(["2", "3"])
    tab.says("stages", "Its 2 stages")
    tab.field("main rt60").fill("slow")
    tab.button("Run").click()
    tab.says("error", "RT60 (s) cannot be slow")
    expect(tab.field("main rt60")).to_have_value("0.12")
    tab.wait("outdated")
    tab.run(runs)
    tab.choose("tab", "Room")
    box = tab.button("Talker 1").bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] - 4)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] / 2 + 1, box["y"] + box["height"] - 4)
    tab.page.mouse.up()
    tab.choose("tab", "Runs")
    tab.wait("finished", f"#{runs} ")
    tab.button(f"Delete #{runs} custom").dblclick()
    tab.says("tab", f"Runs ({runs - 1})")
    tab.button("Undo").click()
    tab.says("tab", f"Runs ({runs})")


def test_a_field_shows_what_was_typed_while_another_value_was_on_its_way(visit, url):
    tab = visit(f"{url}?{QUICK}")
    tab.choose("tab", "Sweep")
    tab.control("Vary").locator("select").evaluate(
        """(menu, field) => {
          menu.selectedIndex = 1;
          menu.dispatchEvent(new Event("change"));
          for (const end = Date.now() + 1000; Date.now() < end; );  // the answer is on its way
          field.value = "7, 8";
          field.dispatchEvent(new Event("change"));
        }""",
        tab.field("values 0").element_handle(),
    )
    tab.button("Start the sweep").click()
    tab.says("about sweep", "8 of 8 runs")
    expect(tab.field("values 0")).to_have_value("7, 8")


def test_a_zoomed_plot_shows_the_new_run_and_nothing_outside_its_frame(visit, url):
    def black(plot):
        return (abs(pixels(plot) - (0x1B, 0x24, 0x37)).sum(axis=2) < 40).sum(axis=0)

    tab = visit(f"{url}?preset=fdica-manifold&room={{%22talkers%22:2}}&start=random&mu=4")
    tab.run(1)
    plot = tab.page.locator(".bk-Figure").nth(1)
    box = plot.bounding_box()
    tab.page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 6)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 0.4 * box["height"], steps=4)
    tab.page.mouse.up()
    tab.page.mouse.move(0, 0)
    wait_until(lambda: (black(plot) > 0).mean() > 0.7)
    assert not black(plot)[:45].any()
    tab.enter("mu", 0.001)
    tab.wait("finished", "#2 ")
    assert tab.curve(J)[-1] < 0.1
    wait_until(lambda: not black(plot).any())  # it runs below the part in view


def test_every_point_of_a_sweep_is_within_its_axes(visit, url):
    tab = visit(url)
    tab.select("lessons", "5. μ too small and too large")
    tab.says("text", "size μ")
    tab.choose("tab", "Sweep")
    tab.enter("scenes", 1)
    tab.button("Start the sweep").click()
    tab.says("about sweep", "5 of 5 runs done")
    tab.page.wait_for_function(
        """() => [...Bokeh.index.all_views()].some(({ model, el }) => {
          const source = el?.checkVisibility?.() && model.renderers?.at(-1)?.data_source;
          const ys = source && [...(source.data.y ?? [])];
          return ys?.length === 5 && ys.every((y) => y > model.y_range.start)
            && ys.every((y) => y < model.y_range.end) && Math.max(...ys) > Math.min(...ys) + 5;
        })"""
    )


def test_reload_back_and_a_second_tab_lose_nothing(visit, url, tmp_path):
    tab = visit(f"{url}?{ENDLESS}")
    tab.button("Run").click()
    tab.wait("running")
    tab.page.reload()
    tab.wait("running")
    tab.button("Stop").click()
    tab.wait("stopped", "#1 ")
    stopped = tab.curve(SDR)
    tab.preset("fca")
    tab.run(2)
    tab.choose("tab", "Model")
    other = visit(url, beside=tab)
    other.says("tab", "Runs (2)")
    other.choose("scene", "Your recording")
    other.upload("mixture", *(write(tmp_path / name, data) for name, data in files()[0].items()))
    other.wait("ready", "count")
    tab.page.reload()
    tab.wait("finished", "#2 ")
    tab.says("about model", "Ā says")
    tab.page.go_back()
    tab.wait("stopped", "#1 ")
    assert tab.curve(SDR) == stopped
    tab.page.go_forward()
    tab.wait("finished", "#2 ")


def write(path, data):
    path.write_bytes(data)
    return path


def test_the_page_says_when_its_connection_is_lost_and_comes_back_by_itself(browser):
    proxy = Proxy()
    command = [*EXPLORER, "--allow-origin", f"localhost:{proxy.port}"]
    with serving(command) as url:
        proxy.target = urlsplit(url).port
        tab = Visit(browser, f"http://localhost:{proxy.port}/?{QUICK}")
        tab.run(1)
        lost, curve = tab.page.get_by_text("The connection to the server is lost"), tab.curve(SDR)
        for number, fail in enumerate(
            (proxy.cut, lambda: setattr(proxy, "mode", "silent")), start=2
        ):
            fail()
            expect(lost).to_be_visible()
            with tab.page.expect_navigation():
                proxy.mode = "open"
            tab.wait("finished", f"#{number - 1} ")
            assert tab.curve(SDR) == curve
            tab.run(number)
    expect(lost).to_be_visible()
    with serving(command) as url:
        proxy.target = urlsplit(url).port
        tab.says("notice", "has been restarted")
        tab.run(1)
        assert tab.curve(SDR) == curve
    tab.page.context.close()
    proxy.close()
