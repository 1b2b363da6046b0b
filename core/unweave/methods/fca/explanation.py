"""The FCA stage in words and equations, which are numbered as in Furunaga et al."""

from ...pipeline.explanation import FRAMES, ITERATIONS, SOURCES, Explanation, Symbol

_AIM = (
    "In each frequency bin it learns how every {} the microphones, and how loud they "
    "are at each moment."
)
_RULES = {
    "em": "Expectation-maximisation (EM) shares the sound out by the present guess, and then "
    "improves the guess from those shares.",
    "mu": "Multiplicative updates (MU, which has nothing to do with the step size μ) scale each "
    "guess by how much sound it leaves unexplained.",
    "tied-mu": "Tied multiplicative updates (MU, not the step size μ) gather the evidence of all "
    "lags before they scale each guess.",
    "mffcao": "The earlier multi-frame rule (mfFCAo) is expectation-maximisation on only the "
    "sounds that begin in the present frame.",
}

# <A> is a covariance, <X> and <x> the model and the mixture, <k> a sum over lags, and <+> and <->
# the frames that it shifts to.
_MODEL = (
    ("The model (18)", r"<X>_t = \sum_n <k> s_{n,t<+>} <A> + \beta I"),
    ("What it expects, and hears", r"P_t = <X>_t^{-1}, \quad Q_t = P_t <x>_t <x>_t^H P_t"),
)
_EM = (
    (
        "Powers (22)",
        r"s_{nt} \leftarrow s_{nt} + \frac{s_{nt}^2}{<K>D} "
        r"<k> \mathrm{tr}[<A> (Q_{t<->} - P_{t<->})]",
    ),
    ("Covariances (23)", r"<A> \leftarrow <A> + <A> \frac{1}{T} \sum_t s_{n,t<+>} (Q_t - P_t) <A>"),
)
_MU = (
    (
        "Powers (27)",
        r"s_{nt} \leftarrow s_{nt} \sqrt{<k> \mathrm{tr}[<A> Q_{t<->}] \,/\, "
        r"<k> \mathrm{tr}[<A> P_{t<->}]}",
    ),
    (
        "Covariances (28)",
        r"<A> \leftarrow (\sum_t s_{n,t<+>} P_t)^{-1} \,\sharp\, (<A> \sum_t s_{n,t<+>} Q_t <A>)",
    ),
)
_SINGLE = {"<A>": "A_n", "<X>": "X", "<x>": "x", "<k>": "", "<K>": "", "<+>": "", "<->": ""}
_MULTI = {"<A>": r"\bar{A}_n^{(k)}", "<X>": r"\bar{X}", "<x>": r"\bar{x}", "<k>": r"\sum_k"}
_MULTI |= {"<K>": "|K|", "<+>": "+k", "<->": "-k"}
_FIRST = _SINGLE | {"<A>": r"\bar{A}_n"}  # k = 0
_TIED = (
    "Covariances, with each k's blocks moved onto those of Ā",
    r"\bar{A}_n \leftarrow (\sum_{k,t} s_{n,t+k} P_t)^{-1} \,\sharp\, "
    r"(\bar{A}_n \sum_{k,t} s_{n,t+k} Q_t \bar{A}_n)",
)


def explain(update: str, lagged: bool, smoothed: bool) -> Explanation:
    signs, multiplies = _MULTI if lagged else _SINGLE, update in ("mu", "tied-mu")
    rule = _written(_MU if multiplies else _EM, _FIRST if lagged and update == "mffcao" else signs)
    rule = (rule[0], _TIED) if lagged and update == "tied-mu" else rule
    heard = "what the microphones hear in a frame" + " and its lags" * lagged
    pooling = (
        ("smoothed over so many Hz", "smooth_hz") if smoothed else ("bins that share it", "share")
    )
    symbols = [
        Symbol(f"{signs['<x>']}_t, D", heard, value="{D} numbers"),
        Symbol(
            r"\bar{A}_n" if lagged else "A_n",
            "how source n reaches them",
            value="{D} × {D}, learnt",
        ),
        Symbol("s_{nt}", f"its power at a moment; {pooling[0]}", pooling[1]),
        *[Symbol("k, K", "the differences between the lags L", "lags")] * lagged,
        Symbol(r"\beta", "the noise that is assumed", "beta"),
        *(SOURCES, FRAMES, ITERATIONS),
        *[Symbol(r"\sharp", "the geometric mean of two matrices")] * multiplies,
        Symbol(
            rf"\ln p({signs['<x>']})", "the log-likelihood that it raises", value="{likelihood}"
        ),
    ]
    words = (
        f"{_AIM.format('voice and its echoes reach' if lagged else 'voice reaches')} "
        f"{_RULES[update]}"
    )
    return Explanation(words, (*_written(_MODEL, signs), *rule), tuple(symbols))


def _written(
    equations: tuple[tuple[str, str], ...], signs: dict[str, str]
) -> tuple[tuple[str, str], ...]:
    written = []
    for caption, tex in equations:
        for sign, text in signs.items():
            tex = tex.replace(sign, text)
        written.append((caption, " ".join(tex.replace("{n,t}", "{nt}").split())))
    return tuple(written)


CLUSTERING = (
    (
        "Each frame's share for source n",
        r"\gamma_{nt} \propto \pi_n \,/\, (\det A_n \,(x_t^H A_n^{-1} x_t)^M)",
    ),
    (
        "Its direction",
        r"A_n \propto \sum_t \gamma_{nt}\, x_t x_t^H \,/\, (x_t^H A_n^{-1} x_t)",
    ),
)
CLUSTERED = (
    Symbol("x_t, M", "what the microphones hear in a frame", value="{M} numbers"),
    Symbol("A_n", "how source n reaches them", value="{M} × {M}, learnt"),
    Symbol(r"\pi_n", "its share of all frames", value="learnt"),
    *(SOURCES, FRAMES),
    Symbol(r"\propto", "up to a factor; how often both are repeated", "rounds"),
)
