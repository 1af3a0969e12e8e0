"""What may truly be said of a condition as it stands, so that no sentence needs a figure to negate it.

    wet, at  0.8        holds: wet, at 0.8
    wet, at -1          holds: not wet, at 1
    wet, at  0.1        weak: wet, at 0.1
    wet, at  0          unknown: wet

Both wordings start from these.
"""

from __future__ import annotations

from typing import Literal

from educe.calculus.arithmetic import is_number
from educe.explain.data import Belief, Condition
from educe.explain.wording import Bound, Words, figure
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import negate
from educe.tuples import NamedTuple

_FORMS = {
    "holds": "{}",
    "weak": "there is too little evidence that {}",
    "slight": "it is only slightly so that {}",
    "unknown": "it is unknown whether {}",
    "unmet": "it is not believed that {}",
}


class Claim(NamedTuple):
    """A fuzzy term is `slight` where anything else is `weak`. A default or a search that fails is `unmet`."""

    stance: Literal["holds", "weak", "slight", "unknown", "unmet"]
    node: ir.Condition
    bound: Bound
    cf: float  # never negative
    denied: bool = False  # the node is the negation of the one that was traced
    contested: bool = False  # it goes by the strongest value, and a weaker one is believed too

    def text(self, words: Words) -> str:
        lead = "going by the strongest value, " * self.contested
        return lead + _FORMS[self.stance].format(words.condition(self.node, self.bound))

    def with_cf(self, words: Words) -> str:
        return self.text(words) + (f" (cf {figure(self.cf)})" if self.cf else "")


def of_cf(node: ir.Condition, bound: Bound, cf: float, threshold: float) -> Claim:
    if not cf:
        return Claim("unknown" if isinstance(node, ir.Leaf) else "unmet", node, bound, 0.0)
    stance: Literal["holds", "weak"] = "holds" if abs(cf) > threshold else "weak"
    return Claim(stance, negate(node) if cf < 0 else node, bound, abs(cf), cf < 0)


def of_condition(condition: Condition, threshold: float) -> Claim:
    node, bound, cf = condition.node, condition.bound, condition.cf
    assert isinstance(node, ir.Condition)
    if condition.kind == "some" and cf <= threshold:
        return Claim("unmet", node, bound, 0.0)
    if type(node) is ir.Fuzzy and 0 <= cf <= threshold and is_number(condition.parts[0].value):
        if cf:
            return Claim("slight", node, bound, cf)
        return Claim("holds", negate(node), bound, condition.parts[0].cf, True)
    return of_cf(node, bound, cf, threshold)._replace(contested=condition.contested)


def of_belief(belief: Belief, words: Words) -> Claim:
    slot, key, value = belief.node
    arguments = tuple(map(ir.Constant, ir.unpack(key)))
    if value is None and words.attributes[slot].kind != ir.YES_NO:
        return Claim("holds", ir.Known(ir.Read(slot, arguments), True), {}, 0.0)
    literal = ir.Literal(slot, arguments, None if value is None else ir.Constant(value))
    return of_cf(literal, {}, belief.cf, words.program.threshold)
