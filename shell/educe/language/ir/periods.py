"""A range's end at `today` is part of a rule's premise, so that the conclusion follows a change of date."""

from __future__ import annotations

from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import TODAY
from educe.language.ir.walking import conjoin, conjuncts


def _tests(rulebase: ir.RuleBase, clause: ir.Clause) -> list[ir.Condition]:
    if clause.slot not in rulebase.relative_dates or clause.value is None:
        return []
    attribute, today = rulebase.attributes[clause.slot], ir.Read(rulebase.names[TODAY], ())
    day = clause.value if attribute.kind == ir.DATE else ir.Call("date", (clause.value,))
    ends = zip((">=", "<="), attribute.period or (), strict=True)
    return [ir.Comparison(operator, day, today) for operator, end in ends if end is None]


def held_to_today(rulebase: ir.RuleBase, clause: ir.Clause) -> ir.Clause:
    tests = _tests(rulebase, clause)
    return clause._replace(premise=conjoin([clause.premise, *tests])) if tests else clause


def written_premise(rulebase: ir.RuleBase, clause: ir.Clause) -> ir.Condition:
    """Without what `held_to_today` added. The author's own test of the same stays."""
    if not (tests := _tests(rulebase, clause)):
        return clause.premise
    items = conjuncts(clause.premise)[::-1]
    for test in filter(items.__contains__, tests):
        items.remove(test)
    return conjoin(items[::-1])
