"""Other libraries' separators, each from a mixture to estimates (sources, samples) at microphone 1.

They get the frames that the papers use for such a scene: 128/32 ms when the talkers outnumber
the microphones, and 192/96 ms otherwise.
"""

import numpy as np
from pyroomacoustics import bss
from ssspy.bss.cacgmm import CACGMM

from unweave.pipeline.stft import Stft


def _peer(method):
    def separate(mixture, rate, sources):
        stft = Stft.at(rate, *((128, 32) if sources > mixture.shape[1] else (192, 96)))
        np.random.seed(0)  # noqa: NPY002 (pyroomacoustics draws from the global generator)
        spectra = stft.forward(mixture.T).transpose(1, 2, 0).astype(complex, order="C")
        return stft.inverse(method(spectra, sources).transpose(2, 0, 1), len(mixture))

    return separate


def _cacgmm(spectra, sources):
    model = CACGMM(n_sources=sources, record_loss=False, rng=np.random.default_rng(0))
    return model(spectra.T + 1e-12, n_iter=50).T


PEERS = {
    "cACGMM": _peer(_cacgmm),
    "FastMNMF2": _peer(lambda x, sources: bss.fastmnmf2(x, n_src=sources, n_iter=100)),
    "AuxIVA": _peer(lambda x, sources: bss.auxiva(x, n_src=sources, n_iter=100)),
    "ILRMA": _peer(lambda x, sources: bss.ilrma(x[..., :sources], n_iter=100)),
}
