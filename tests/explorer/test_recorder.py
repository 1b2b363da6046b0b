"""Recording in Chromium, with its fake microphone."""

from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile as sf
from driving import CHROMIUM, EXPLORER, QUIET, Visit, serving
from playwright.sync_api import expect
from proxy import Proxy
from scipy.signal import correlate
from small_pages import QUICK

from unweave import audio, saved
from unweave.scenes import Room, simulate

SCENE = simulate(Room.around(2, rate=48_000, rt60=0.2, seconds=6))
SPY = """() => {
  const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (wish) => (window.stream = await ask(wish));
}"""


@contextmanager
def started(browser, *flags):
    launched = browser.browser_type.launch(executable_path=CHROMIUM, args=[*QUIET, *flags])
    with closing(launched):
        yield launched


def likeness(part, whole):
    """The highest correlation of a short sound with any stretch of a longer one."""
    start = np.abs(correlate(whole, part, "valid")).argmax()
    return np.corrcoef(part, whole[start : start + len(part)])[0, 1]


@pytest.mark.parametrize(("channels", "words"), [([0], "one microphone"), ([0, 1], "true stereo")])
def test_one_microphone_is_a_talker_and_stereo_a_recording(browser, url, tmp_path, channels, words):
    sf.write(path := tmp_path / "input.wav", SCENE.mixture[:, channels], SCENE.rate)
    fake = ("--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={path}")
    with started(browser, *fake) as own:
        tab = Visit(own, f"{url}?{QUICK}&n_sources=2", permissions=["microphone"])
        tab.page.evaluate(SPY)
        tab.button("Record your voice").click()
        tab.says("record", "Stop recording")
        used = tab.page.evaluate("stream.getAudioTracks()[0].getSettings()")
        assert not (used["echoCancellation"] or used["noiseSuppression"] or used["autoGainControl"])
        tab.page.wait_for_timeout(2500)
        tab.control("record").get_by_role("button").click()
        tab.says("notice", words)
        assert not tab.page.evaluate("stream.active")
        tab.run(1)
        tab.choose("tab", "Runs")
        scene = saved.load(tab.download("Save").path()).scene
        assert not tab.faults
    if len(channels) == 1:
        assert sum(talker.voice.startswith("clip") for talker in scene.room.talkers) == 1
    else:  # a busy machine drops blocks, so one of several short pieces is enough
        sent = audio.resample(SCENE.mixture, SCENE.rate, scene.rate) @ [1, -1]
        pieces = np.array_split(scene.mixture @ [1, -1], 12)[1:]
        assert max(likeness(piece, sent) for piece in pieces) > 0.9


def test_refusal_no_device_and_an_insecure_address_are_each_explained(browser):
    def told(tab, words):
        tab.button("Record your voice").click()
        expect(tab.control("record").get_by_role("alert")).to_contain_text(words)
        expect(tab.button("Record your voice")).to_be_enabled()

    proxy = Proxy()
    flags = ("--use-fake-device-for-media-stream", "--host-resolver-rules=MAP class.test 127.0.0.1")
    command = [*EXPLORER, "--allow-origin", f"class.test:{proxy.port}"]
    with closing(proxy), serving(command) as url, started(browser, *flags) as own:
        proxy.target = urlsplit(url).port
        told(tab := Visit(own, url, permissions=[]), "not allowed to use the microphone")
        absent = "Promise.reject(new DOMException('', 'NotFoundError'))"
        tab.page.evaluate(f"() => {{ navigator.mediaDevices.getUserMedia = () => {absent} }}")
        told(tab, "No microphone was found")
        told(Visit(own, f"http://class.test:{proxy.port}/"), "only on localhost and over HTTPS")
