"""The stages that recipes are made of, and the classes to derive your own from.

See docs/contributing.md. Importing this module registers the built-in stages.
"""

from pydantic import Field

from .methods.fca.stage import Fca  # isort: skip (menus have the order of registration)
from .methods.ica.fdica import Fdica  # isort: skip
from .methods.ica.baselines import Baseline  # isort: skip
from .methods.alignment.rule import AlignmentStage, Bins
from .methods.alignment.stages import Manifold, Sawada
from .methods.clean import Clean
from .methods.conversation.stage import Survey
from .methods.fca.reseed import Reseed
from .methods.order import Order
from .methods.plain import Heard, SeparationStage
from .methods.start import Onsets
from .methods.synchronise import Synchronise
from .pipeline.explanation import Explanation, Symbol
from .pipeline.fields import Iterations, searched
from .pipeline.kinds import kinds
from .pipeline.stage import AfterFit, BeforeFit, FitStage, Prepared, Progress, Stage

__all__ = [
    "AfterFit",
    "AlignmentStage",
    "Baseline",
    "BeforeFit",
    "Bins",
    "Clean",
    "Explanation",
    "Fca",
    "Fdica",
    "Field",
    "FitStage",
    "Heard",
    "Iterations",
    "Manifold",
    "Onsets",
    "Order",
    "Prepared",
    "Progress",
    "Reseed",
    "Sawada",
    "SeparationStage",
    "Stage",
    "Survey",
    "Symbol",
    "Synchronise",
    "kinds",
    "searched",
]
