"""The alignment stages in words and equations, which are numbered as on Emura's poster."""

from ...pipeline.explanation import BINS, FRAMES, ITERATIONS, SOURCES, Explanation, Symbol

_PROBLEM = "Each frequency bin was separated on its own, so its talkers come in any order."
_ACTIVITY = ("Who is loud when (5)", r"V_n^f(t) = |Y_n(t,f)|^2 \,/\, \sum_j |Y_j(t,f)|^2")
_COMMON = (
    Symbol("Y_n", "source n as its bin has separated it"),
    Symbol("V^f", "when each is loud in bin f", "measure"),
    *(SOURCES, BINS, FRAMES),
)

SAWADA = Explanation(
    f"{_PROBLEM} This stage reorders every bin so that its talkers rise and fall with the average "
    "of all bins.",
    (
        _ACTIVITY,
        ("The average", r"C_n = \frac{1}{F} \sum_f V_{\Pi_f(n)}^f"),
        (
            "The best order (6)",
            r"\Pi_f \leftarrow \mathrm{argmax}_\Pi \sum_n \rho(C_n, V_{\Pi(n)}^f)",
        ),
    ),
    (
        Symbol(r"\Pi_f", "the order of bin f; whether neighbours refine it", "neighbours"),
        Symbol(r"\rho", "correlation; its mean over all pairs of bins", value="{j}"),
        *_COMMON,
    ),
)
MANIFOLD = Explanation(
    f"{_PROBLEM} This stage lets each bin's order be a blend D(f), and moves it in steps of size μ "
    "until the bins agree on who speaks when.",
    (
        _ACTIVITY,
        (
            "Their agreement (9)",
            r"J = \sum_{f \neq g} e^{-|f-g|/\sigma} \,\mathrm{tr}[D(f) V^f (D(g) V^g)^T]",
        ),
        (
            "One step (16)",
            r"D(f) \leftarrow \mathrm{Sinkhorn}(D(f) \odot \exp(\mu \,\partial J / \partial D(f)))",
        ),
    ),
    (
        Symbol(r"\mu", "the step size (not the update rule MU)", "mu"),
        Symbol(r"\sigma", "how far apart bins still count, in Hz", "widths"),
        Symbol("D(f)", "the blend of orders in bin f; its start", "start"),
        Symbol("J", "the agreement that it raises", value="{j}"),
        *(ITERATIONS, *_COMMON),
    ),
)
