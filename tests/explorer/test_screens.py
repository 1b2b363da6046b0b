"""The page on a projector and a phone, in the dark, and without a mouse."""

import re

import pytest
from driving import wait_until
from playwright.sync_api import expect
from small_pages import QUICK
from test_browser_faults import pixels

from unweave_explorer.views.tabs import TABS


def test_a_lesson_and_what_it_points_at_fit_a_projector_and_any_part_fills_it(visit, url):
    tab = visit(url, width=1280, height=720)
    tab.select("lessons", "4. The permutation problem")
    for label in ("Next", "Over 10 dB"):
        tab.button(label).click()
    tab.button("With alignment").click()
    figures = tab.page.locator(".bk-Figure:visible")
    expect(figures).to_have_count(7)
    for part in (tab.control("question"), tab.page.locator(".screen"), *figures.all()):
        expect(part).to_be_in_viewport(ratio=0.99)
    for name, part in (("SDR", figures.nth(2)), ("the player", tab.page.locator(".screen"))):
        tab.button(f"Enlarge {name}").click()
        wait_until(lambda part=part: part.bounding_box()["height"] > 500)
        tab.page.keyboard.press("Escape")
    tab.button("Settings").click()
    expect(tab.control("recipe")).to_be_hidden()
    tab.button("Presenter type").click()
    expect(tab.control("question")).to_have_css("font-size", "16.1px")


@pytest.mark.parametrize(("width", "height"), [(390, 760), (853, 480)])
def test_a_small_screen_has_run_and_the_player_in_reach(visit, url, width, height):
    tab = visit(f"{url}?{QUICK}", width=width, height=height, has_touch=True)
    tab.run(1)
    for part in (tab.button("Run"), tab.button("Play"), tab.control("track")):
        expect(part).to_be_in_viewport(ratio=1)
    tab.button("Settings").tap()
    tab.control("main rt60").locator("label").tap()
    expect(tab.page.get_by_text("How long the room's echoes")).to_be_in_viewport(ratio=1)
    tab.button("Settings").tap()
    for name in TABS:
        tab.choose("tab", name)
        assert tab.page.locator(".main").evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_dark_follows_the_system_plots_included_until_it_is_switched(visit, url):
    def shade():
        return pixels(tab.page.locator(".bk-Figure").first).mean()

    tab = visit(f"{url}?{QUICK}", color_scheme="dark")
    tab.run(1)
    wait_until(lambda: shade() < 60)
    assert pixels(tab.control("recipe")).mean() < 60
    tab.button("Light theme").click()
    wait_until(lambda: shade() > 220)
    tab.page.reload()
    expect(tab.button("Dark theme")).to_be_visible()


def test_keys_run_choose_and_play_and_every_control_has_a_name(visit, url):
    tab = visit(f"{url}?{QUICK}")
    tab.wait("ready")
    keys = tab.page.keyboard
    keys.press("s")
    tab.wait("paused", "iteration 0")
    keys.press("r")
    tab.wait("finished")
    keys.press("2")
    expect(tab.page.locator(".screen")).to_contain_text("Source 2, estimate")
    keys.press(" ")
    wait_until(lambda: tab.audio("!audio.paused"))
    keys.press(" ")
    keys.press("?")
    tab.button("Run").click()
    expect(tab.page.get_by_text("Separate with the settings")).to_be_visible()
    keys.press("Escape")
    tab.wait("finished", "#1 ")
    tab.button("Advanced").click()
    for name in TABS:
        tab.choose("tab", name)
        tab.page.wait_for_timeout(300)
        tree = tab.page.locator("body").aria_snapshot()
        assert not re.findall(r"- (?:button|textbox|combobox|slider|checkbox)(?! \")\b.*", tree)
