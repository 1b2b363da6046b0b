"""AuxIVA and ILRMA from pyroomacoustics, as stages."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing
from queue import SimpleQueue
from typing import Any, Literal

import numpy as np
from pydantic import Field

from ... import literature
from ...errors import InputError
from ...pipeline.explanation import Explanation, Symbol
from ...pipeline.fields import Iterations, searched
from ...pipeline.problem import Problem, apply
from ...pipeline.stage import Progress
from .model import UNMIXING, Unmixed, Unmixing

_global_generator = threading.Lock()  # ILRMA draws its start from NumPy's global generator


class Baseline(Unmixing):
    """AuxIVA or ILRMA from pyroomacoustics. They need a microphone per source."""

    kind = "baseline"
    gist = "unmixes all bins"
    cites = (literature.PYROOMACOUSTICS,)
    method: Literal["auxiva", "ilrma"] = Field(
        default="auxiva",
        title="Method",
        description="Which of pyroomacoustics' methods to run.",
        json_schema_extra=searched(),
    )
    iterations: Iterations = 100

    def explain(self) -> Explanation:
        how, variance = {
            "auxiva": ("rise and fall together", r"r_{nt} = \sqrt{\sum_f |y_{nt}(f)|^2}"),
            "ilrma": ("follow a few spectral patterns", r"r_{nt}(f) = \sum_j b_{nj}(f)\, h_{njt}"),
        }[self.method]
        return Explanation(
            "In each frequency bin it adds and subtracts the microphones so that each output holds "
            f"one talker. It takes a talker's bins to {how}, and so needs no sorting afterwards.",
            (
                ("Unmixing", r"y_t = W x_t"),
                ("A source's level", variance),
                (
                    "Row n of W",
                    r"w_n \leftarrow (W \frac{1}{T} \sum_t x_t x_t^H / r_{nt})^{-1} e_n",
                ),
            ),
            (*UNMIXING, Symbol("r_{nt}", "how loud source n is taken to be", "method")),
        )

    @property
    def label(self) -> str:
        return {"auxiva": "AuxIVA", "ilrma": "ILRMA"}[self.method]

    @property
    def steps(self) -> int:
        return -(-self.iterations // 10) + 1  # their callback comes every tenth iteration

    def run(self, problem: Problem, model: None) -> Iterator[Progress]:
        return _run(self, problem)


def _run(stage: Baseline, problem: Problem) -> Iterator[Progress]:
    from pyroomacoustics import bss  # slow to import, and only needed here

    x, reduce = problem.spectra, None
    if len(x) > problem.sources:
        reduce = problem.whitening.first(problem.sources).whiten
        x = apply(reduce, x)
    x = x.transpose(1, 2, 0).astype(complex)
    source_model = _spherical_laplace if stage.method == "auxiva" else _low_rank_gauss
    volume = _log_volume(x)

    def separate(report: Callable[[np.ndarray], None]) -> None:
        with ExitStack() as seeded, np.errstate(all="ignore"):
            seeded.enter_context(_global_generator)
            seeded.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
            np.random.seed(problem.seed)  # noqa: NPY002

            def callback(y: np.ndarray) -> None:
                seeded.close()  # the first callback comes after the last draw
                report(y.copy())

            method = getattr(bss, stage.method)
            report(method(x, n_iter=stage.iterations, proj_back=False, callback=callback))

    try:
        with closing(_reports(separate)) as reports:
            for count, y in enumerate(reports):
                if not np.isfinite(y).all():
                    raise np.linalg.LinAlgError
                model = _as_model(y, x, reduce, problem.spectra)
                jacobian = (_log_volume(y) - volume) / problem.sources  # 2 ln |det W|
                iteration = min(10 * count, stage.iterations)
                yield Progress(iteration, model.itself, source_model(y) + jacobian)
    except np.linalg.LinAlgError:
        raise InputError(
            f"{stage.label} met a singular matrix on this recording. Use the recipe default or "
            "fdica-weighted.",
            "recipe",
        ) from None


def _reports(work: Callable[[Callable[[Any], None]], None]) -> Any:
    """Turn a function that calls back into a generator, which can be paused and closed."""
    values: SimpleQueue[Any] = SimpleQueue()
    resume: SimpleQueue[bool] = SimpleQueue()

    def report(value: Any) -> None:
        values.put(value)
        if not resume.get():
            raise CancelledError

    def attempt() -> None:
        try:
            work(report)
            values.put(None)
        except Exception as error:
            values.put(error)

    threading.Thread(target=attempt, daemon=True).start()
    try:
        while (value := values.get()) is not None:
            if isinstance(value, Exception):
                raise value
            yield value
            resume.put(True)
    finally:
        resume.put(False)


def _as_model(
    y: np.ndarray, x: np.ndarray, reduce: np.ndarray | None, spectra: np.ndarray
) -> Unmixed:
    """From outputs y and inputs x (frames, bins, sources), which `reduce` made of the spectra."""
    unmixing = _regress(x, y).transpose(1, 0, 2)
    if reduce is not None:
        unmixing = np.einsum("nmf,mcf->ncf", unmixing, reduce)
    mixing = _regress(y, spectra.transpose(1, 2, 0))
    return Unmixed(y.transpose(2, 0, 1).astype("c8"), unmixing, mixing)


def _regress(inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """The least-squares gains (inputs, outputs, bins) between two arrays (frames, bins, ...)."""
    by_bin = inputs.transpose(1, 2, 0)
    cross = by_bin.conj() @ outputs.transpose(1, 0, 2)
    return np.linalg.solve(by_bin.conj() @ by_bin.mT, cross).transpose(1, 2, 0).astype("c8")


def _log_volume(y: np.ndarray) -> float:
    by_bin = y.transpose(1, 2, 0)
    return float(np.linalg.slogdet(by_bin @ by_bin.conj().mT)[1].mean())


def _spherical_laplace(y: np.ndarray) -> float:
    """AuxIVA's ln p(y) = −‖y‖ across bins, per dimension, at the scale that suits it best."""
    return float(-2 * np.log(np.linalg.norm(y, axis=1).mean(axis=0) / y.shape[1] ** 0.5).mean() - 2)


def _low_rank_gauss(y: np.ndarray) -> float:
    """ILRMA's ln p(y) per dimension. Its callback hides the variances, so we refit them."""
    power = (np.abs(y.transpose(2, 1, 0)) ** 2).astype(np.float32)
    power += 1e-9 * power.mean(axis=(1, 2), keepdims=True)
    tilt = np.linspace(0.1, 0.9, power.shape[1], dtype=np.float32)
    bases = power.mean(axis=2, keepdims=True) * np.c_[tilt, 1 - tilt]
    gains = np.ones((len(power), 2, power.shape[2]), np.float32)
    for _ in range(5):
        inverse = 1 / (bases @ gains)
        gains *= (bases.mT @ (power * inverse * inverse)) / (bases.mT @ inverse)
        inverse = 1 / (bases @ gains)
        bases *= ((power * inverse * inverse) @ gains.mT) / (inverse @ gains.mT)
    variance = bases @ gains
    return float(-(power / variance + np.log(np.pi * variance)).mean())
