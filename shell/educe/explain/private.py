"""What stands in an explanation for the part of a rule that a server's client may not see."""

from __future__ import annotations

from collections.abc import Iterable

from educe.calculus.certainty import net, weigh
from educe.explain.conditions import ConditionTracer
from educe.explain.data import Condition
from educe.explain.grounding import Fired
from educe.language.ir import rulebase as ir
from educe.language.ir.privacy import Concealed, Privacy
from educe.language.ir.walking import mentioned, reads_in, walk


def public_reads(tracer: ConditionTracer, concealed: Concealed) -> list[Condition]:
    """What the concealed part reads of the client's own case."""
    privacy = tracer.program.rulebase.privacy
    assert privacy
    return tracer.values((r for r in reads_in(concealed.rest) if not (mentioned(r) or privacy.files([r]))), {})


def concealed_premise(tracer: ConditionTracer, concealed: Concealed, shown: Condition, strength: float) -> Condition:
    """The conditions that are `shown`, and one that names the files in place of all the others."""
    cf = concealed.clause.cf
    factor = abs(cf.value or 1) if isinstance(cf, ir.Constant) else 1
    rest = Condition("private", concealed.text, min(1.0, strength / factor), public_reads(tracer, concealed))
    if any(map(tracer.may_assume, walk(concealed.rest))):
        rest.assuming = [f"any defaults hold for the {concealed.text}"]
    if concealed.clause.premise == ir.ALWAYS:
        return rest
    return Condition("and", f"{shown.text} and {rest.text}", min(shown.cf, rest.cf), [shown, rest])


def merged(privacy: Privacy, fired: Iterable[Fired]) -> list[Fired]:
    """One firing for each concealed rule, since their number would tell how many rows match."""
    groups: dict[object, list[Fired]] = {}
    for number, (clause, firing) in enumerate(fired):
        alike = (id(clause), firing.contribution > 0) if privacy.conceal(clause) else number
        groups.setdefault(alike, []).append((clause, firing))
    found = []
    for (clause, firing), *others in groups.values():
        if others and not clause.in_block:  # in a fuzzy block, the strongest stands for them all
            evidence = weigh(sorted([firing.contribution, *(each.contribution for _, each in others)]))
            firing = firing._replace(contribution=net(evidence, evidence))
        found.append((clause, firing))
    return found
