"""Explanations as nested data, for a front end that folds them. A branch has `text`, and may have `below`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from educe.errors import Error
from educe.explain.data import Belief, Condition
from educe.explain.how import Branch, Layout, Proof

Json = dict[str, Any]


class _Outliner(Layout):
    """Notes each belief whose grounds are left out, because they lie too deep or are shown already."""

    folds_answers = False  # only a belief can be unfolded later

    def __init__(self, proof: Proof, whole: bool) -> None:
        super().__init__(proof, False, whole)
        self.folded: dict[int, tuple[Branch, str]] = {}

    def _belief(self, belief: Belief, depth: int, reading: Condition | None = None) -> Branch:
        branch = super()._belief(belief, depth, reading)
        if not branch.below and (belief.justifications or belief.rivals):
            text = branch.text.removesuffix(f": folded; see how {belief.statement}").removesuffix(": as shown below")
            branch = Branch(text)
            self.folded[id(branch)] = branch, belief.statement
        return branch

    def plain(self, branch: Branch) -> Json:
        if id(branch) in self.folded:
            return {"text": branch.text, "unfold": self.folded[id(branch)][1]}
        return {"text": branch.text} | ({"below": list(map(self.plain, branch.below))} if branch.below else {})

    def grounds(self, statement: str) -> list[Json]:
        if statement not in self.proof.beliefs:
            raise Error(f"this proof has no belief {statement}")
        return list(map(self.plain, self._belief(self.proof.beliefs[statement], 0).below))


def proof_outline(proof: Proof, unfold: str | None = None, whole: bool = False) -> list[Json]:
    """A folded branch has `unfold`, which gives what lies below it. With `whole`, no long list is cut."""
    outliner = _Outliner(proof, whole)
    if unfold is not None:
        return outliner.grounds(unfold)
    return [*map(outliner.plain, outliner.trees()), *outline(outliner.ending())]


def outline(lines: Iterable[str]) -> list[Json]:
    """An explanation's lines. Each lies below the last that is less indented, and a dash counts as an indent."""
    roots: list[Json] = []
    above: list[tuple[int, Json]] = [(-1, {"below": roots})]
    for line in lines:
        text = line.lstrip(" ").removeprefix("- ")
        depth = len(line) - len(text)
        while above[-1][0] >= depth:
            above.pop()
        branch = {"text": text}
        above[-1][1].setdefault("below", []).append(branch)
        above.append((depth, branch))
    return roots
