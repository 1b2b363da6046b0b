"""Copy the stages' own equations into docs/methods.md, each after a comment that names its stage.

python scripts/write_equations.py
"""

import json
import re
from pathlib import Path

from unweave.stages import kinds

PAGE = Path(__file__).parents[1] / "docs" / "methods.md"
BLOCK = re.compile(r"(<!-- equations: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_equations(page: str) -> str:
    """An equation or a symbol is written only the first time that it comes."""
    written: set[object] = set()

    def is_new(thing: object) -> bool:
        return not (thing in written or written.add(thing))

    def block(found: re.Match[str]) -> str:
        fields = json.loads(found[2])
        explanation = kinds()[fields.pop("kind")](**fields).explain()
        rows = [f"| {name} | $`{tex}`$ |" for name, tex in explanation.equations if is_new(tex)]
        rows = [re.sub(r"`.*`", lambda tex: tex[0].replace("|", r"\vert "), row) for row in rows]
        meanings = ((s.tex, re.split(r";|, of \{", s.meaning)[0]) for s in explanation.symbols)
        symbols = "; ".join(f"$`{tex}`$: {words}" for tex, words in meanings if is_new(tex))
        parts = ["\n".join(["| Step | Equation |", "|---|---|", *rows]), symbols and f"{symbols}."]
        return found[1] + "".join(f"\n{part}\n" for part in parts if part) + f"\n{found[3]}"

    return BLOCK.sub(block, page)


if __name__ == "__main__":
    PAGE.write_text(with_equations(PAGE.read_text("utf-8")), "utf-8")
