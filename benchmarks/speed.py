"""Speed, as ratios measured in one run. Give it the machine to itself.

    python benchmarks/speed.py SCENES [kernel] [avx2] [peers] [counting] [scoring] [start]

SCENES holds the sets under-rt450 and square-n2 to square-n5; the first scene of each is used.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import unweave
from common import print_header, print_row, seconds
from peers import PEERS
from unweave.io.recording import check_recording
from unweave.methods.fca.estimator import Estimator
from unweave.methods.fca.lags import SIZE
from unweave.methods.fca.powers import Pooling
from unweave.methods.fca.stage import as_fca
from unweave.pipeline.analysis import Analysis
from unweave.pipeline.plan import Plan
from unweave.scenes import load_scene
from unweave.simd.memory import allocate, read, write
from unweave.simd.threads import CORES, Kernel, Real1, Work
from unweave.simd.vectors import COMPLEX_TILE, LANES, TILE, real, sum_frames

SQUARES = [f"square-n{n}" for n in (2, 3, 4, 5)]


@Kernel
def multiply_add(work: Work, result: Real1, repeats: int) -> None:
    """Nothing but independent multiply-adds in registers, on every core."""
    start, factor = allocate(work, 2, COMPLEX_TILE), read(result, 0)
    start[0] += factor
    a, b = start[0], real(start[1])  # twelve sums, which fit the registers of AVX2 too
    for _ in range(repeats):
        a, b = a * factor + 0.5, b * factor + 0.25
    write(result, LANES, sum_frames(real(a * b)))


def flops(model, update):
    """Floating-point operations in an iteration's two passes, leaving out the eigenproblems."""
    size, sources = model.size, len(model.powers)
    entries = sources * int((model.layout.views[:, SIZE] ** 2).sum())  # real numbers in all Ā^(k)
    solve = 2 * sources * size**2 + 4 * size**3 + 11 * size**2  # build X̄; invert it; y and Q
    sums = 4 * sources * size**2 + (2 if update == "em" else 4) * entries
    return (2 * solve + sums) * model.frames * model.bins


def kernel(scenes):
    rng = np.random.default_rng(0)
    batch = rng.normal(size=(513 * 189, 8, 8, 2)).view(complex)[..., 0]
    inverse = seconds(np.linalg.inv, batch, repeats=5)
    repeats = 20_000_000
    took = seconds(multiply_add, rng.random(2 * LANES, np.float32), repeats, repeats=3)
    peak = CORES * repeats * 2 * (3 * TILE * LANES) / took
    print(f"\nnp.linalg.inv: {1e3 * inverse:.0f} ms. Peak: {peak / 1e9:.0f} GFLOP/s.")
    scene, recipe = load_scene(scenes / "under-rt450/0"), unweave.preset("em-mu")
    recording = check_recording(scene.mixture, scene.rate)
    problem = Analysis(Plan(recording, recipe, 3), recording).problem
    print_header("D", "Update", "Iteration (ms)", "inv / iteration", "Share of peak")
    for size in (2, 6, 8, 12, 20):
        for update in ("em", "mu"):
            model = as_fca(problem, None).with_lags(tuple(range(2, size, 2)))
            fit = Estimator(model.pooled(Pooling(4)), update)
            took = seconds(fit.iterate, repeats=40)
            share = flops(model, update) / took / peak
            print_row(
                size, update.upper(), f"{1e3 * took:.1f}", f"{inverse / took:.1f}", f"{share:.0%}"
            )


def avx2(scenes):
    """The same on the vector instructions that most laptops have."""
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}
    subprocess.run(
        [sys.executable, __file__, scenes, "kernel"], env=os.environ | target, check=True
    )


def manifold_seconds(scene):
    steps = list(unweave.run(scene.mixture, scene.rate, len(scene.references), "fdica-manifold"))
    return steps[-1].seconds - steps[-101].seconds


def peers(scenes):
    header = ("FastMNMF2", "default", "fast", "AuxIVA", "fdica-manifold", "100 manifold steps")
    print_header("Seconds (peer / ours)", *header)
    for name in ["under-rt450", *SQUARES]:
        scene = load_scene(scenes / name / "0")
        arguments = scene.mixture, scene.rate, len(scene.references)
        cells = []
        for peer, recipes in (("FastMNMF2", ["default", "fast"]), ("AuxIVA", ["fdica-manifold"])):
            if peer == "AuxIVA" and name not in SQUARES:
                cells += ["n/a"] * 3
                continue
            theirs = seconds(PEERS[peer], *arguments)
            ours = [seconds(unweave.separate, *arguments, r, repeats=2) for r in recipes]
            ours += [manifold_seconds(scene)] if peer == "AuxIVA" else []
            cells += [f"{theirs:.2f}", *(f"{took:.2g} ({theirs / took:.1f}×)" for took in ours)]
        print_row(name, *cells)


def counting(scenes):
    print_header("Seconds", "default", "Counting adds", "Dry voices", "Confidence", "transform")
    for name in ["under-rt450", *SQUARES]:
        scene = load_scene(scenes / name / "0")
        result = unweave.separate(scene.mixture, scene.rate)
        count = next(step for step in result.steps if step.stage == "Count")
        added = count.seconds - result.steps[count.index - 1].seconds
        rest = result.seconds - added
        times = [seconds(getattr, result, track) for track in ("dry", "confidence")]
        times.append(seconds(result.separator.transform, scene.mixture, scene.rate))
        print_row(name, f"{rest:.2f}", f"{added / rest:.0%}", *(f"{took:.2f}" for took in times))


def scoring(scenes):
    scene = load_scene(scenes / "under-rt450/0")
    print_header("em-mu, D = 8", "ms per iteration")
    for label, references in (("unscored", None), ("scored", scene.references)):
        options = {"lags": (2, 4, 6), "references": references}
        steps = list(unweave.run(scene.mixture, scene.rate, 3, "em-mu", **options))
        print_row(label, f"{1e3 * (steps[-1].seconds - steps[-201].seconds) / 200:.1f}")


def start(scenes):
    """Whole processes, from an empty kernel cache."""
    mixture = scenes / "under-rt450/0/mixture.wav"
    peak = "print(next(s for s in open('/proc/self/status') if 'VmHWM' in s), end='')"
    em_mu = f"unweave.separate(*soundfile.read({str(mixture)!r}), 3, 'em-mu', lags=(2, 4, 6))"
    with tempfile.TemporaryDirectory() as folder:
        separate = ["separate", mixture, "--sources", "3", "--out", Path(folder) / "out"]
        commands = {
            "Compiling the kernels": ["-c", "import unweave; unweave.compile_kernels()"],
            "Loading them": ["-c", "import unweave; unweave.compile_kernels()"],
            "`unweave --help`": ["-m", "unweave", "--help"],
            "`unweave separate`, default": ["-m", "unweave", *separate],
            "em-mu at D = 8": ["-c", f"import soundfile, unweave; {em_mu}; {peak}"],
        }
        options = {
            "env": os.environ | {"NUMBA_CACHE_DIR": folder},
            "capture_output": True,
            "text": True,
        }
        print_header("Process", "Seconds")
        for label, arguments in commands.items():
            began = time.perf_counter()
            done = subprocess.run([sys.executable, *arguments], check=True, **options)
            print_row(label, f"{time.perf_counter() - began:.2f}")
    print(f"\nPeak memory of the last: {int(done.stdout.split()[1]) / 1000:.0f} MB.")


def main():
    parts = {part.__name__: part for part in (kernel, avx2, peers, counting, scoring, start)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    args = parser.parse_args()
    unweave.compile_kernels()
    for name in args.parts:
        parts[name](args.scenes)


if __name__ == "__main__":
    main()
