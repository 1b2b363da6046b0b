"""Starting the explorer and driving it in Chromium, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
# In seconds. A loaded machine may also be compiling kernels.
PATIENCE = float(os.environ.get("UNWEAVE_PATIENCE", 90))
SDR, J, LIKELIHOOD = "SDR (dB)", "Mean correlation", "Nats per dimension"
EXPLORER = [shutil.which("unweave-explorer", path=Path(sys.executable).parent), "--no-browser"]
APP = Path(__file__).parents[2] / "explorer" / "app.py"
PANEL_SERVE = [sys.executable, "-m", "panel", "serve", APP, "--address", "127.0.0.1"]

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]

expect.set_options(timeout=1000 * PATIENCE)


@contextmanager
def serving(command, **environment):
    """Run a server on a free port of this computer, and yield its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([*command, "--port", str(port)], env=os.environ | environment) as process:
        try:
            wait_until(lambda: process.poll() is not None or _listens(port))
            assert process.poll() is None, "the server did not start"
            yield f"http://localhost:{port}/"
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


class Visit:
    """One tab. `faults` collects console errors and requests to other hosts.

    It is a new visitor's, unless it is opened `beside` another tab.
    """

    def __init__(self, browser, url, width=1366, height=768, beside=None, **options):
        size = {"width": width, "height": height}
        context = beside.page.context if beside else browser.new_context(viewport=size, **options)
        self.page = page = context.new_page()
        self.faults = []
        self._host = urlsplit(url).netloc
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._check_host)
        page.on("websocket", self._check_host)
        page.goto(url)
        page.locator("[data-root-id] > :not([inert]) .bar").wait_for()

    def _check_host(self, request):
        if urlsplit(request.url.removeprefix("blob:")).netloc not in ("", self._host):
            self.faults.append(request.url)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def control(self, name):
        return self.page.locator(f'[data-name="{name}"]')

    def choose(self, control, option):
        button = self.control(control).get_by_role("button", name=option)
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")

    def select(self, control, label):
        self.control(control).locator("select").select_option(label=label)

    def preset(self, name):
        menu = self.control("recipe").locator("select")
        menu.select_option(label=menu.get_by_text(f"({name})").text_content())

    def field(self, control):
        return self.control(control).locator("input")

    def enter(self, control, value):
        self.field(control).fill(str(value))
        self.field(control).press("Enter")

    def upload(self, control, *paths):
        self.field(control).set_input_files(paths)

    def download(self, name):
        with self.page.expect_download() as started:
            self.button(name).click()
        return started.value

    def wait(self, state, words=""):
        expect(self.page.locator(f'[data-state="{state}"]')).to_contain_text(words)

    def says(self, control, words):
        expect(self.control(control)).to_contain_text(words)

    def run(self, number):
        self.button("Run").click()
        self.wait("finished", f"#{number} ")

    def curve(self, plot):
        """The points of a live plot's main line, which come a moment after the status."""
        read = "name => [...Bokeh.documents[0].get_model_by_name(name).data.y0]"
        readings = [None]
        while len(readings) < 6 and readings[-1] not in readings[:-1]:  # a run may be going on
            self.page.wait_for_timeout(300)
            readings.append([y for y in self.page.evaluate(read, plot) if y == y])
        return readings[-1]

    def draws(self, plot, points):
        wait_until(lambda: self.curve(plot) == points)

    def audio(self, expression):
        return self.page.locator("audio").evaluate(f"audio => {expression}")
