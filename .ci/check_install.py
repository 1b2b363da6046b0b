"""Try an installed Unweave as a user would. Run it with that Python, in an empty folder."""

import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import unweave
from unweave import audio
from unweave.scenes import VOICES, Room, simulate

SCRIPTS = Path(sys.executable).parent


def check_voices() -> None:
    assert Path(unweave.__file__).is_relative_to(sys.prefix), "this is not the installed copy"
    scene = simulate(Room.around(talkers=len(VOICES), seconds=1))
    assert {talker.voice for talker in scene.room.talkers} == set(VOICES)


def check_command_line() -> None:
    scene = simulate(Room.around(talkers=2, seconds=4))
    names = ["mixture.wav", "first.wav", "second.wav"]
    for name, samples in zip(names, (scene.mixture, *scene.references), strict=True):
        audio.write_wav(name, samples, scene.rate)
    options = ["--sources", "2", "--out", "out", "--save", "run.unweave", "--quiet", "--reference"]
    command = [SCRIPTS / "unweave", "separate", names[0], "--format", "flac24"]
    subprocess.run([*command, *options, *names[1:]], check=True)
    assert audio.read("out/source_2.flac")[0].shape == scene.mixture.shape
    assert unweave.load("run.unweave").result.sdr_improvement.mean() > 5
    subprocess.run([SCRIPTS / "unweave", "report", "run.unweave", "--out", "run.html"], check=True)
    assert "<svg" in Path("run.html").read_text("utf-8")
    rooms = ["--rooms", "3", "--talkers", "2", "--duration", "1", "--recipe", "fdica-manifold"]
    options = ["--trials", "2", "--measure", "stoi", "--out", "best.json", "--quiet"]
    subprocess.run([SCRIPTS / "unweave", "tune", *rooms, *options], check=True)


def check_lessons() -> None:
    from unweave_explorer.lessons import bundled

    assert len(bundled()) == 12


def check_explorer() -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [SCRIPTS / "unweave-explorer", "--port", str(port), "--no-browser"]
    with subprocess.Popen(command) as server:
        try:
            assert "Unweave" in fetch(f"http://127.0.0.1:{port}/", server)
        finally:
            server.kill()


def fetch(url: str, server: subprocess.Popen) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(240):
        assert server.poll() is None, "the explorer has stopped"
        try:
            with opener.open(url, timeout=120) as page:
                return page.read().decode()
        except urllib.error.URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError):
                raise
        time.sleep(0.5)
    raise TimeoutError("the explorer has not started")


if __name__ == "__main__":
    for check in (check_voices, check_command_line, check_lessons, check_explorer):
        check()
        print(f"{check.__name__}: passed", flush=True)
