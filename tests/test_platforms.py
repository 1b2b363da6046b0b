"""The package on other people's machines: consoles, caches, checkouts and dependencies."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import unweave
from small_runs import RECIPE, small_scene, write_scene
from unweave.errors import apart

ROOT = Path(__file__).parents[1]
KERNEL = """
import numpy as np
from unweave.simd.threads import Kernel, Real1, Work, compile_all

@Kernel
def answer(work: Work, result: Real1) -> None:
    result[0] = 42

compile_all(lambda: print("compiled"))
answer(result := np.zeros(1, "f4"))
print(result[0])
"""


def python(*arguments, cwd=None, input=None, **environment):
    options = {"cwd": cwd, "input": input, "env": os.environ | environment, "capture_output": True}
    done = subprocess.run([sys.executable, *map(str, arguments)], **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode("cp1252")


def test_a_windows_console_and_a_pipe_serve(tmp_path):
    def command(*arguments, **options):
        return python("-m", "unweave", *arguments, PYTHONIOENCODING="cp1252", **options)

    assert "\\u03bc" in command("recipe", "default", "--settings")
    write_scene(tmp_path, small_scene()).joinpath("source_1.wav").rename(tmp_path / "話者.wav")
    (tmp_path / "recipe.json").write_text(RECIPE.to_json())
    options = ["--recipe", "recipe.json", "--sources", 2, "--out", "out", "--reference", "話者.wav"]
    mixture = (tmp_path / "mixture.wav").read_bytes()
    assert "\\u8a71" in command("separate", "-", *options, cwd=tmp_path, input=mixture)


def test_a_damaged_kernel_cache_mends_itself(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)

    def output():
        return python(tmp_path / "kernel.py", NUMBA_CACHE_DIR=str(tmp_path / "cache")).split()

    output()
    for pattern in ("*.nbi", "*.nbc"):
        for file in tmp_path.rglob(pattern):
            file.write_bytes(b"")
        assert output() == ["compiled", "42.0"]
    assert output() == ["42.0"]


@pytest.mark.parametrize("method", ["_CacheLocator.ensure_cache_path", "IndexDataCacheFile.save"])
def test_kernels_run_where_nothing_can_be_cached(tmp_path, method):
    fault = f"from numba.core import caching\ndef fail(*_): raise OSError\ncaching.{method} = fail"
    (tmp_path / "kernel.py").write_text(fault + KERNEL)
    assert python(tmp_path / "kernel.py").split() == ["compiled", "42.0"]


def test_a_checkout_has_no_links():
    folders = ("core", "explorer", "demos", "docs", "tests")
    assert not [path for name in folders for path in (ROOT / name).rglob("*") if path.is_symlink()]


def test_all_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["dask"]
    declared = {re.split(r"[^\w-]", each)[0].replace("_", "-") for each in wanted}
    imported = set()
    for file in (*ROOT.glob("core/**/*.py"), *ROOT.glob("explorer/**/*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    others = imported - sys.stdlib_module_names - {"unweave", "unweave_explorer"}
    homes = packages_distributions()
    assert {homes[name][0].lower().replace("_", "-") for name in others} <= declared


def test_the_version_is_stated_and_recorded(tmp_path):
    version, scene = unweave.__version__, small_scene()
    assert python("-m", "unweave", "--version").split() == ["unweave", version]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    unweave.save(tmp_path / "run", scene, unweave.separate(scene.mixture, scene.rate, 2, RECIPE))
    assert unweave.load(tmp_path / "run").result.version == version
    assert unweave.load(ROOT / "tests/fixtures/format_2.unweave").result.version is None
    unweave.sweep(scene, {"mu": [1]}, RECIPE, out=tmp_path / "sweep.csv")
    assert (tmp_path / "sweep.csv").read_text().splitlines()[1].endswith(f",{version}")


def test_a_value_never_looks_like_the_limit_that_it_breaks():
    assert apart(0.7199, 0.72, 2) == ("0.7199", "0.7200") and apart(12.3, 6) == ("12", "6")
    with pytest.raises(unweave.InputError, match=r"lasts 0\.7199 s.* needs 0\.7200 s"):
        recipe = unweave.preset("fca").replace(window_ms=480, hop_ms=120)
        unweave.run(small_scene().mixture.repeat(2, axis=0)[:5759], 8000, 2, recipe)
