"""A scene and a recipe that run in a moment, and ways to call the command line."""

import io
import os
import zipfile
from functools import cache
from pathlib import Path

import soundfile as sf

from unweave import Recipe
from unweave.cli import main
from unweave.scenes import Room, simulate
from unweave.stages import Fca, Manifold, Sawada

ROOM = Room.around(2, 2, seconds=0.5, rt60=0.12, size=(3, 2.5, 2.2))
STAGES = (Fca(iterations=10), Sawada(), Manifold(iterations=3))
RECIPE = Recipe(
    stages=(*STAGES, Fca(lags=(2,), update="mu", iterations=5, share=4)), window_ms=32, hop_ms=16
)


@cache
def small_scene():
    return simulate(ROOM, name="Two talkers")


def write_scene(folder, scene):
    folder.mkdir(exist_ok=True)
    sf.write(folder / "mixture.wav", scene.mixture, scene.rate, "FLOAT")
    for number, image in enumerate(scene.references, start=1):
        sf.write(folder / f"source_{number}.wav", image, scene.rate, "FLOAT")
    return folder


def zipped(folder, rename=str, extra=None):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in filter(Path.is_file, folder.rglob("*")):
            archive.writestr(rename(path.relative_to(folder.parent).as_posix()), path.read_bytes())
        for name, content in (extra or {}).items():
            archive.writestr(name, content)
    return file.getvalue()


def local_cluster():
    """Dask in this process, on loopback."""
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    loopback |= {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    return LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback)


def command(*arguments):
    return main(list(map(str, arguments)))


def contents(folder):
    """Everything under a folder, hidden files and empty folders included."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def as_package(folder, *modules):
    """The environment in which these modules are an installed package's stages."""
    info = folder / "own_stages-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: own-stages\nVersion: 1\n")
    entries = (f"{module} = {module}" for module in modules)
    (info / "entry_points.txt").write_text("\n".join(["[unweave.stages]", *entries]))
    return {"PYTHONPATH": os.pathsep.join(map(str, (folder, Path(__file__).parent)))}
