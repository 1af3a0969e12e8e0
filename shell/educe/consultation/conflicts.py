"""What is wrong in a consultation: conflicts, rules that disagree with a given fact, circles, failed arithmetic."""

from __future__ import annotations

from collections.abc import Container, Iterator
from datetime import date
from typing import Any

from educe.calculus.arithmetic import equal, show
from educe.calculus.certainty import BEST, Cell, detail_of
from educe.compiler.clauses import Use
from educe.compiler.procedure import BLOCK
from educe.consultation.case import Case
from educe.explain.circles import in_words
from educe.explain.conditions import ordered
from educe.explain.conflicts import Clash, behind, opposed
from educe.explain.data import RuleNote
from educe.explain.plain import phrases
from educe.explain.plain.models import spaced
from educe.explain.plain.results import told
from educe.explain.plain.words import PlainWords
from educe.explain.proofs import Prover
from educe.explain.wording import figure, rule_title
from educe.language.ir import rulebase as ir
from educe.language.ir.periods import written_premise
from educe.language.ir.values import in_period, write
from educe.language.ir.vocabulary import TODAY
from educe.language.ir.walking import conjoin, roots, walk
from educe.names import listed


def conflicts(case: Case) -> list[Clash]:
    store, base = case.engine.store, case.base
    clashing = [(slot, key) for slot, keys in store.doubts.items() for key in keys if _conflicted(store.get(slot, key))]
    clashing = [place for place in clashing if not base.attributes[place[0]].origin]
    broken = [
        (never, each)
        for never in base.rulebase.nevers
        for each in ordered(base.parts.bindings(store, never.condition, {}))
    ]
    impossible = [
        (slot, key, cell[BEST])
        for slot in base.rulebase.models.values()
        for key, cell in store.items(slot)
        if cell[BEST].clash()
    ]
    if not clashing and not broken and not impossible:
        return []
    prover = case.prover()
    found = [opposed(prover, slot, key) for slot, key in clashing if not base.rulebase.hides(slot)]
    unseen = {(base.rulebase.unseen(ir.Read(each[0], ())), "") for each in (*clashing, *impossible)}
    unseen |= {(base.rulebase.unseen(never.condition), never.rule.description) for never, _ in broken}
    found += (Clash([], [], unseen=text, objection=description) for text, description in unseen if text)
    for slot, key, situation in (each for each in impossible if not base.rulebase.hides(each[0])):
        findings = [each for observed in situation.clash() for each in prover.tracer.finding(observed, key)]
        model = f"{situation.source.kind} {prover.formal.subject(slot, ir.unpack(key))}"
        found.append(Clash(behind(prover, findings), findings, model=model, objection=situation.objection))
    for never, bound in (each for each in broken if not base.rulebase.unseen(each[0].condition)):
        conditions = [prover.tracer.condition(never.condition, bound)]
        objection = prover.words.objection(never, bound) if never.text else ""
        found.append(Clash(behind(prover, conditions), conditions, never=never, objection=objection, bound=bound))
    return sorted(found, key=lambda clash: clash.text)


def _conflicted(cell: Cell) -> bool:
    detail = detail_of(cell)
    return detail is not None and detail.conflict


def disagreements(case: Case, plain: bool = False) -> list[str]:
    """The rules that would conclude otherwise than a given fact has it."""
    store, base = case.engine.store, case.base
    found: list[str] = []
    places = [
        (slot, key)
        for slot in (*store.ground, *store.keyed)
        if base.attributes[slot].concluded and not base.rulebase.hides(slot)
        for key in store.given(slot)
    ]
    prover = case.prover() if places else None
    for slot, key in places:
        answer = store.given(slot)[key]
        if prover and answer:
            given = dict(answer) if type(answer) is tuple else {None: answer}
            found += _disagreeing(case, prover, slot, key, given, plain)
    return sorted(set(found))


def _disagreeing(
    case: Case, prover: Prover, slot: int, key: ir.Key, given: dict[object, float], plain: bool
) -> Iterator[str]:
    words, arguments, attribute = (
        PlainWords(prover.words) if plain else prover.words,
        ir.unpack(key),
        prover.attributes[slot],
    )
    settled = any(cf > 0 for cf in given.values())
    for clause, (_, value, contribution) in prover.firings(slot, key):
        if clause.in_block or abs(contribution) <= prover.program.threshold:
            continue
        stated = next((cf for each, cf in given.items() if equal(each, value)), -1.0 if settled else 0.0)
        lower = attribute.kind == ir.SCALE and any(
            cf > 0 and attribute.values.index(value) < attribute.values.index(v) for v, cf in given.items()
        )
        if stated * contribution < 0 and not lower:
            said = listed([words.statement(slot, arguments, each, cf < 0) for each, cf in given.items()], "and")
            concluded = words.statement(slot, arguments, value, contribution < 0)
            origin, strength = case.origin(slot, key), figure(abs(contribution))
            if plain:
                yield phrases.sentence(
                    phrases.DISAGREES.format(said=told(origin).format(clause=said), clause=concluded)
                )
            else:
                yield f"{said} ({origin}), but {RuleNote.of(clause.rule)} concludes {concluded} (cf {strength})"


def strays(case: Case, plain: bool = False) -> list[str]:
    """Names that have facts as instances of an entity, but were never given as such. Its rules pass them over."""
    store, attributes, found = case.engine.store, case.base.attributes, []
    named: dict[int, set[ir.Value]] = {}
    for slot, facts in store.keyed.items():
        for position, kind in enumerate(attributes[slot].entities):
            if kind and kind != slot and not (case.rulebase.hides(slot) or case.rulebase.hides(kind)):
                named.setdefault(kind, set()).update(ir.unpack(key)[position] for key, said in facts.items() if said)
    for slot, names in named.items():
        entity = attributes[slot]
        parent = f", {attributes[entity.parent].name.upper()}" if entity.parent else ""
        for name in names - {ir.unpack(key)[0] for key, _ in store.items(slot)}:
            shown = write(name, case.spellings)
            found.append(
                phrases.sentence(phrases.STRAY.format(name=shown, kind=phrases.one(spaced(entity.name))))
                if plain
                else f"{shown} has facts, but is no {entity.name} until {entity.name}({shown}{parent}) is given"
            )
    return sorted(found)


def circles(case: Case, plain: bool = False, slots: Container[int] | None = None) -> list[str]:
    """The instances that depend on themselves; with `slots`, only those of these attributes."""
    found = {id(each): each for (slot, _), each in case.engine.store.circles.items() if slots is None or slot in slots}
    written = (each for each in found.values() if not case.base.attributes[each.path[0][0]].origin)
    return sorted({in_words(circle, case.words(), plain) for circle in written})


def failures(case: Case) -> list[str]:
    """The arithmetic and the calls that fail as things stand. Each clause that has failed is run again to see."""
    store, found = case.engine.store, []
    for site in [site for site in store.failures if site and not case.base.attributes[site[0]].origin]:
        procedure = case.base.procedure(site[0])
        del store.failures[site]
        attribute, place = procedure.attribute, case.rulebase.sources.place
        if site[1] == BLOCK:
            procedure.evidence(store, None, Use(every=True))
            clauses, title = procedure.clauses, f"defuzzify {attribute.weighting} ({place(attribute.pos)})"
        else:
            procedure.compiled(site[1], Use(every=True, reporting=True))(store, None, {}, [])
            clauses, rule = (procedure.clauses[site[1]],), procedure.clauses[site[1]].rule
            title = f"{rule_title(rule)} ({rule.place or place(rule.pos)})"
        if site in store.failures:
            unseen = case.rulebase.unseen(*(node for clause in clauses for node in roots(clause)))
            found.append(f"{title}: " + (f"it fails on {unseen}" if unseen else store.failures[site]))
        store.failures.setdefault(site, "")
    return sorted({*found, *(_failed_outside_rules(case) if store.host else ())})


def unconcluded(case: Case) -> list[str]:
    """A remark for each rule that would conclude a date, but for an end of its range at `today`."""
    rulebase, parts, store, found = case.rulebase, case.base.parts, case.engine.store, set()
    today = store.cells[rulebase.names[TODAY]][BEST]
    for attribute in map(rulebase.attributes.__getitem__, rulebase.relative_dates):
        for clause in (each for each in attribute.clauses if each.value and not each.against):
            for bound in parts.bindings(store, parts.kept(_has_date, clause, rulebase), {}):  # type: ignore[arg-type]
                value = parts.value(store, clause.value or ir.ONE, bound)[0]
                if not isinstance(value, date) or (today and in_period(attribute, value, today)):
                    continue
                problem = f"{attribute.name} cannot be {show(value)}, since today is {today}"
                if not today:
                    problem = f"the range of {attribute.name} ends at today, which is not given"
                elif unseen := rulebase.unseen(*roots(clause)):
                    problem = f"it fails on {unseen}"
                rule = clause.rule
                found.add(f"{rule_title(rule)} ({rule.place or rulebase.sources.place(rule.pos)}): {problem}")
    return sorted(found)


def _has_date(clause: ir.Clause, rulebase: ir.RuleBase) -> ir.Condition:
    return conjoin([written_premise(rulebase, clause), ir.Known(clause.value or ir.ONE)])


def _failed_outside_rules(case: Case) -> Iterator[str]:
    """The host's failures that an action, a `never` or an advice's text may have met."""
    rulebase = case.base.rulebase
    readers: list[tuple[ir.Rule, list[Any]]] = [(never.rule, never.nodes) for never in rulebase.nevers]
    for action in rulebase.actions:
        readers.append(
            (
                action.rule,
                [action.condition, *(n for operation in action.operations for n in (*operation.values, operation.cf))],
            )
        )
    for advice in (rulebase.attributes[slot] for slot in rulebase.advice):
        readers.append((advice.clauses[0].rule, [part for part in advice.template if not isinstance(part, str)]))
    failed = [(name, answer.failure) for (name, _), answer in case.engine.store.host.answers.items() if answer.failure]
    for rule, nodes in readers if failed else ():
        names = {node.declared.name for node in walk(nodes) if type(node) is ir.Call and node.declared}
        title = f"{rule_title(rule).strip()} ({rulebase.sources.place(rule.pos)})"
        unseen = "it fails on " * bool(text := case.rulebase.unseen(*nodes)) + text
        yield from (f"{title}: {unseen or failure}" for name, failure in failed if name in names)
