"""Playback, seeking and downloads in Firefox, through Marionette."""

import os
import shutil
import socket

import numpy as np
import pytest
from driving import wait_until
from marionette_driver.marionette import Marionette
from small_pages import QUICK

from unweave import audio, saved

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
FIND = """
const all = (root) => [...root.querySelectorAll("*")].flatMap(
  (node) => [node, ...(node.shadowRoot ? all(node.shadowRoot) : [])]);
const [selector, words] = arguments;
return all(document).find((node) => node.matches(selector) && node.textContent.includes(words));
"""


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        reason = "this test needs `firefox` on the PATH"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    prefs |= {"browser.download.alwaysOpenPanel": False, "media.cubeb.force_mock_context": True}
    options = {"headless": True, "prefs": prefs, "gecko_log": os.devnull}
    browser = Marionette(bin=FIREFOX, port=port, **options)
    browser.start_session()
    browser.set_window_rect(width=1366, height=860)
    yield browser
    browser.cleanup()


def test_firefox_plays_seeks_and_downloads(firefox, url, tmp_path):
    def find(selector, words=""):
        wait_until(lambda: firefox.execute_script(FIND, [selector, words]))
        return firefox.execute_script(FIND, [selector, words])

    def position():
        return find("audio").get_property("currentTime")

    firefox.navigate(f"{url}?{QUICK}")
    find("[data-state=ready]")
    find("button", "Run").click()
    find(".caption", "Source 1, estimate")
    find(".screen").click()
    wait_until(lambda: position() == pytest.approx(1, abs=0.05))
    find("button", "Source 2").click()
    find(".caption", "Source 2, estimate")
    wait_until(lambda: position() == pytest.approx(1, abs=0.05))
    find("button.toggle").click()
    wait_until(lambda: position() > 1.2)
    find("button", "Download this track").click()
    find("button", "Runs").click()
    find("button", "Save").click()
    run, track = tmp_path / "1_custom.unweave", tmp_path / "1_custom_source_2.wav"
    wait_until(lambda: run.exists() and run.stat().st_size and not any(tmp_path.glob("*.part")))
    np.testing.assert_array_equal(audio.read(track)[0], saved.load(run).result.images[1])
