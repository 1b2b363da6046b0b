"""Two stages of one's own in plain NumPy: an alignment rule, and a whole separator.

python own_stage.py            separates, saves, reopens and sweeps with them
python own_stage.py --explore  opens the explorer, where "Add a stage" offers them
"""

import io
import sys

import numpy as np
from scipy.optimize import linear_sum_assignment

import unweave
from unweave.scenes import demo_scene
from unweave.stages import AlignmentStage, Fca, Field, Iterations, SeparationStage


class Chain(AlignmentStage):
    """From the highest bin down, match each bin to a fading memory of those above it."""

    kind = "chain"
    memory: float = Field(0.95, ge=0, le=1, title="Memory", description="What is kept per bin.")

    def align(self, bins):
        sequences = bins.sequences  # (bins, components, frames)
        order = np.empty(sequences.shape[:2], int)
        above = np.zeros_like(sequences[0])
        for f in reversed(range(len(order))):
            order[f] = linear_sum_assignment(above @ sequences[f].T, maximize=True)[1]
            above = self.memory * above + sequences[f, order[f]]
        yield order


class Directions(SeparationStage):
    """In each bin, cluster the frames by the direction of their sound (a Watson mixture)."""

    kind = "directions"
    iterations: Iterations = 20
    sharpness: float = Field(10.0, ge=1, le=100, title="Sharpness κ")

    def separate(self, heard):
        x = heard.spectra  # (bins, frames, channels)
        power, axes = np.linalg.eigh(x.mT @ x.conj())
        z = x @ axes.conj() / np.sqrt(np.abs(power[:, None]) + 1e-12)  # whitened
        z /= np.linalg.norm(z, axis=2, keepdims=True) + 1e-12
        masks = heard.rng.dirichlet(np.full(heard.sources, 0.1), z.shape[:2]).mT
        for _ in range(self.iterations + 1):
            scatter = (masks[:, :, None] * z.mT[:, None]) @ z.conj()[:, None]
            directions = np.linalg.eigh(scatter)[1][..., -1]  # (bins, sources, channels)
            densities = np.exp(self.sharpness * (np.abs(directions.conj() @ z.mT) ** 2 - 1))
            masks = densities / densities.sum(axis=1, keepdims=True)
            yield masks, np.log(densities.mean(axis=1)).mean()  # masks: (bins, sources, frames)


RECIPE = unweave.Recipe(
    stages=(Directions(), Chain(), Fca(lags=(2, 4), update="mu", iterations=30, share=4))
)


def main():
    scene = demo_scene()
    result = unweave.separate(scene.mixture, scene.rate, 3, RECIPE, references=scene.references)
    for stage, step in {step.stage: step for step in result.steps}.items():
        print(f"After {stage:11} {step.sdr.mean():5.1f} dB")

    file = io.BytesIO()
    unweave.save(file, scene, result)
    print("Reopened with", unweave.load(file).result.recipe.stages[1].model_dump())

    for row in unweave.sweep(scene, {"memory": [0, 0.8, 0.95]}, RECIPE, progress=False):
        print(f"Memory {row.settings['memory']:<10} {row.sdr:5.1f} dB")


if __name__ == "__main__":
    if "--explore" in sys.argv:
        from unweave_explorer.server import main as explore

        explore([word for word in sys.argv[1:] if word != "--explore"])
    else:
        main()
