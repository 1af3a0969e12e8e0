"""A consultation's explanations."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from operator import methodcaller

from educe.calculus.arithmetic import Interval
from educe.collector import collector_paused
from educe.compiler.parts import unify
from educe.consultation import conflicts, interview, results
from educe.consultation.case import Case
from educe.errors import Error
from educe.explain import attempts
from educe.explain import why as reasons
from educe.explain.changes import Snapshot, Standing
from educe.explain.data import Condition
from educe.explain.how import Proof
from educe.explain.plain.phrases import sentence
from educe.explain.plain.results import conflict
from educe.explain.proofs import OnDemand, Prover
from educe.explain.why_not import WhyNot
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import own_variables
from educe.translation import in_its_language


def _readings(case: Case, prover: Prover, node: ir.Expression) -> list[Condition]:
    """An expression's value, or every believed value of an attribute, for any arguments that are left open."""
    if not isinstance(node, ir.Read | ir.Members):
        found = prover.tracer.values([node], {})
        if isinstance(node, ir.Aggregate | ir.Measure | ir.Query | ir.Applied) or (
            type(node) is ir.Call and node.declared
        ):
            return found
        value, cf = case.base.parts.value(prover.store, node, {})
        return [replace(prover.tracer.equation("expression", node, {}, value, +cf), parts=found)]
    read = node if isinstance(node, ir.Read) else node.literals[0]
    slot = read.slot if isinstance(node, ir.Read) else case.base.attributes[read.slot].parent
    keys = None if own_variables(node) else [ir.pack(case.base.parts.arguments(prover.store, read.arguments, {}))]
    values = results.held(case, slot, keys)
    held = results.ranked(case, (h for h in values if unify(read.arguments, ir.unpack(h[1]), {}) is not None))
    found = [prover.tracer.condition(results.literal(case, *each[:3]), {}) for each in held]
    if found or own_variables(node):
        return found
    if type(node) is ir.Read and case.base.attributes[slot].kind == ir.YES_NO:
        return [prover.tracer.condition(ir.Literal(*node), {})]
    return prover.tracer.values([node], {})


def how(case: Case, *subjects: ir.Node, on_demand: bool = False) -> Proof:
    """A proof `on_demand` costs only what is shown of it, and is for one outline, made at once."""
    case.engine.update(detailed=True)
    case.engine.demand(node.slot for node in subjects if type(node) is ir.Literal and node.slot in case.base.abduced)
    prover, roots, texts = case.prover(), [], []
    with collector_paused():
        for node in subjects:
            if isinstance(node, ir.Condition):
                found = prover.tracer.whole(node, {})
                texts.append(found.text)
                roots += _cases(found)
            else:
                texts.append(prover.words.expression(node, {}))
                roots += _readings(case, prover, node)
        beliefs = OnDemand(prover, roots) if on_demand else {each.statement: each for each in prover.reach(roots)}
        assuming = prover.assumptions(Condition("and", "", 1.0, roots))
    cf = max((root.cf for root in roots), default=0.0)
    return Proof(", ".join(texts), cf, assuming, roots, beliefs, prover.words, _reasons(case, roots))


@in_its_language
def _reasons(case: Case, roots: list[Condition]) -> list[str]:
    if not case.rulebase.endorsements:
        return []
    from educe.consultation.endorsements import in_words, of_proof

    return [sentence(str(each).rstrip(".")) for each in in_words(case, of_proof(case, roots))]


def assumed(case: Case, subjects: Iterable[ir.Node]) -> list[str]:
    """What is taken for granted by those of the conditions and expressions that have an answer."""
    prover, roots = case.prover(), []
    for node in subjects:
        roots += [prover.tracer.whole(node, {})] if isinstance(node, ir.Condition) else _readings(case, prover, node)
    answered = [each for each in roots if abs(each.cf) > case.base.threshold and type(each.value) is not Interval]
    return prover.assumptions(Condition("and", "", 1.0, answered))


def _cases(found: Condition) -> list[Condition]:
    """A condition that was asked of no one instance is shown for each in which it holds."""
    if found.kind != "some" or not found.parts:
        return [found]
    cases = [
        [part for part in case.parts if part.kind != "instance"] if case.kind == "and" else [] for case in found.parts
    ]
    shown = [written[0] if len(written) == 1 else case for case, written in zip(found.parts, cases, strict=True)]
    return sorted(shown, key=lambda case: -case.cf)


def why(case: Case) -> reasons.Why:
    inquiry, waiting_rules, goal = interview.pending(case)
    searching = case.dialogue.interview
    if goal is None or searching is None:
        raise Error("this question is open only because it was asked for by name")
    text = interview.question(case, inquiry).text
    found = reasons.why(
        case.prover(), text, inquiry, waiting_rules, goal, lambda node, bound: searching.is_open(node, (), dict(bound))
    )
    found.apart = [each.literal for each in searching.choice.rivals] if searching.choice else ()
    return found


def why_not(case: Case, condition: ir.Condition) -> WhyNot:
    found = attempts.why_not(case.prover(), condition)
    if case.rulebase.copies and not found.believed:
        from educe.consultation.better_grounds import questions

        found.questions = questions(case, found.failures)
    return found


def snapshot(case: Case) -> Snapshot:
    case.engine.update(detailed=True)
    case.engine.demand(case.base.abduced)
    prover, base = case.prover(), case.base
    prover.words.brief = True
    goals, beliefs = {goal.slot for goal in base.rulebase.goals}, {}
    concluded = (base.attributes[slot] for group in base.rulebase.groups for slot in group.slots)
    slots = {a.owner for a in concluded if a.role <= ir.MEMBER and not a.origin} | goals
    for slot in slots:
        for _, key, value, cf in results.held(case, slot):
            literal = results.literal(case, slot, key, value)
            assuming: tuple[str, ...] = ()
            if slot in goals and base.attributes[literal.slot].defeasible:
                assuming = tuple(prover.assumptions(prover.tracer.condition(literal, {})))
            text = prover.words.noted(methodcaller("condition", literal, {}))
            beliefs[prover.formal.condition(literal, {})] = Standing(
                (slot, key, value), text, cf, slot in goals, assuming
            )
    for slot, key, value in results.undecided(case):
        word = methodcaller("statement", slot, ir.unpack(key), value)
        statement, text = word(prover.formal), prover.words.noted(word, f"it is undecided whether {word(prover.words)}")
        beliefs[f"undecided({statement})"] = Standing((slot, key, value), text, 1.0, slot in goals, undecided=True)
    clashes = [prover.words.noted(partial(conflict, clash=each), each.text) for each in conflicts.conflicts(case)]
    return Snapshot(beliefs, [results.as_read(case, *each) for each in results.advice(case)], clashes, prover.words)
