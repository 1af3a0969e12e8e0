"""Conclusions that nothing reads, and inputs that nobody can be asked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from educe.authoring.lint.findings import Finding
from educe.authoring.lint.reach import assumed_value, constant
from educe.authoring.lint.survey import Survey
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.vocabulary import TODAY
from educe.language.ir.walking import walk
from educe.names import did_you_mean, fold

_GUESSED = 20  # unread conclusions that are compared with every name
_LONGEST = 60
_MOST_ALIKE = 20  # names that differ in one place; more are a family, such as room-a to room-z


def _slots(survey: Survey, nodes: Iterable[ir.Node]) -> set[int]:
    found = set()
    for node in walk(nodes):
        if isinstance(node, ir.Read | ir.Literal):
            found.add(survey.reach.owner(node.slot).slot)
        elif type(node) is ir.Report:
            found |= _slots(survey, [node.subject] if node.subject else [])
    return found


def _read(survey: Survey) -> set[int]:
    """What something has a use for. A loop's reading of itself does not count."""
    rulebase, attributes, owner = survey.rulebase, survey.attributes, survey.reach.owner
    read = _slots(survey, [*rulebase.until, *(stop for _, stop in rulebase.stops)]) | {
        goal.slot for goal in rulebase.goals if rulebase.aimed
    }
    read.update(goal.slot for module in rulebase.modules.values() for goal in module.goals)
    for rule, node in survey.nodes:
        if isinstance(node, ir.Read | ir.Literal) and (rule.kind in ("advice", "action", "never")):
            read.add(owner(node.slot).slot)
    for attribute in attributes:
        if any(attributes[reader].group != attribute.group for reader in attribute.readers):
            read.add(owner(attribute.slot).slot)
    for group in rulebase.groups:
        if any(owner(slot).slot in read for slot in group.slots):
            read.update(owner(slot).slot for slot in group.slots)
    return read


def unread_conclusions(survey: Survey) -> Iterator[Finding]:
    """With no `goal` line, what nothing reads is a goal, and only a name that looks like a slip is reported."""
    rulebase, reach, read = survey.rulebase, survey.reach, _read(survey)
    expected = [each.condition for test in rulebase.tests for step in test.steps for each in step.expectations]
    tested = _slots(survey, expected)
    named = {name: survey.attributes[slot] for name, slot in rulebase.names.items()}
    concluding: dict[int, list[ir.Rule]] = {}
    for rule, clauses in survey.rules.items():
        for clause in clauses:
            concluding.setdefault(reach.owner(clause.slot).slot, []).append(rule)
    unread = {name: a for name, a in named.items() if a.slot not in read and (a.slot in concluding or not a.declared)}
    slips = Typos(named if unread else ())

    def standing(attribute: ir.Attribute) -> tuple[int, ...]:
        slot = attribute.slot
        return slot in read, attribute.declared, slot in tested, len(concluding.get(slot, ())), -attribute.pos

    for number, (name, attribute) in enumerate(unread.items()):
        rules = concluding.get(attribute.slot, [])
        near = (named[other] for other in slips.of(name, lambda other: named[other].slot in read))
        meant = next((a for a in near if standing(a) > standing(attribute) and not attribute.declared), None)
        if meant and not (attribute.slot in tested and meant.slot not in read):
            hint = f"Did you mean {meant.name}?"
        elif rulebase.aimed and rules and not (attribute.slot in tested or _serves(survey, attribute, rules)):
            known = [a.name for a in named.values() if a.slot in read] if number < _GUESSED else []
            hint = "Read it in a rule, add it to the goals, or remove it."
            hint = hint if attribute.declared else did_you_mean(attribute.name, known, hint)
        else:
            continue
        if not rules:
            yield Finding(survey.at(attribute.pos), f"{attribute.name} is given, and nothing reads it", hint)
        else:
            place = survey.place(rules[0]) if attribute.declared or rules[0].row else survey.at(attribute.pos)
            place = survey.place(rules[0]) if survey.place(rules[0]).accepted else place
            yield Finding(place, f"{survey.title(rules[0])} concludes {attribute.name}, which nothing reads", hint)
    yield from _unread_values(survey)


def _serves(survey: Survey, attribute: ir.Attribute, rules: list[ir.Rule]) -> bool:
    """An exception has to conclude something, and what rests on assumptions is there for nogoods and explanations."""
    return attribute.hypothetical or survey.overriding.issuperset(rules)


def _unread_values(survey: Survey) -> Iterator[Finding]:
    """An undeclared attribute has no list of values, so a slip in one makes a new value."""
    read: dict[int, set[object]] = {}
    for _, node in survey.nodes:
        match node:
            case ir.Literal(slot, _, ir.Constant(value)) | ir.Comparison(_, ir.Read(slot), ir.Constant(value)):
                read.setdefault(slot, set()).add(value)
    for attribute in (each for each in survey.originals if each.kind == ir.OPEN and each.role == ir.PLAIN):
        concluding: dict[str, list[ir.Clause]] = {}
        for clause in attribute.clauses:
            if isinstance(value := constant(clause.value), str):
                concluding.setdefault(value, []).append(clause)
        wanted = {value for value in read.get(attribute.slot, ()) if isinstance(value, str)}
        slips = Typos([*concluding, *sorted(wanted)])
        for value, clauses in concluding.items():
            near = () if value in wanted else slips.of(value, wanted.__contains__)
            if meant := next((v for v in near if v in wanted or len(concluding[v]) > len(clauses)), None):
                message = f"{survey.title(clauses[0].rule)} concludes '{survey.statement(clauses[0])}'"
                hint = f"Did you mean {survey.words.value(meant)}?"
                yield Finding(survey.place(clauses[0].rule), f"{message}, which nothing reads", hint)


def unaskable_inputs(survey: Survey) -> Iterator[Finding]:
    """A knowledge base with no questions gets its facts from a program, and so does an input that tests give."""
    rulebase, attributes, reach = survey.rulebase, survey.attributes, survey.reach
    goals = {goal.slot for goal in rulebase.goals}
    holes = (part for slot in rulebase.advice for part in attributes[slot].template if not isinstance(part, str))
    roots = [*goals, *rulebase.advice, *_slots(survey, [*rulebase.until, *holes])]
    behind = components(roots, lambda slot: (*attributes[slot].reads, *attributes[slot].members.values()))
    needed = {reach.owner(slot).slot for part in behind for slot in part}
    abduced = {name for model in attributes if model.source for name in model.source.abduces}
    for attribute in (
        attributes[slot] for slot in sorted(needed - reach.concluded - reach.given - reach.given_by_tests)
    ):
        if attribute.ask or attribute.role != ir.PLAIN or attribute.assumable or assumed_value(attribute) is not None:
            continue
        if (
            not attribute.origin
            and fold(attribute.name) not in abduced | {TODAY}
            and (reach.interviews or attribute.slot in goals)
        ):
            what = "a goal" if attribute.slot in goals else "needed"
            message = f"{attribute.name} is {what}, but nobody can be asked for it, and no rule or fact gives it"
            hint = """Add a question, as in ask "...?". If a program supplies it, give it in a test."""
            yield Finding(survey.at(attribute.pos), message, hint)


def faults_in_data(survey: Survey) -> Iterator[Finding]:
    for model in map(survey.attributes.__getitem__, survey.rulebase.models.values()):
        for message, hint in model.source.review() if model.source else ():
            yield Finding(survey.at(model.pos), message, hint)


# Tells a slip in typing a name from a different name that only looks like it.


def _shortened(name: str) -> set[str]:
    letters = name.replace("-", "")[:_LONGEST]
    return {letters, *(letters[:at] + letters[at + 1 :] for at in range(len(letters)))}


def _labels(name: str) -> tuple[str, ...]:
    """The numbers and single letters that tell the members of a family apart."""
    return tuple(re.findall(r"\d+|\b\w\b", name))


class Typos:
    """Names are folded."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_form: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        for name in names:
            labels = _labels(name)
            for form in _shortened(name):
                self._by_form.setdefault((form, labels), []).append(name)

    def of(self, name: str, is_read: Callable[[str], bool]) -> Iterator[str]:
        """The names that this one may be a slip for. One that is read is the likelier."""
        alike = (self._by_form.get((form, _labels(name)), []) for form in sorted(_shortened(name)))
        for other in dict.fromkeys(other for names in alike if len(names) <= _MOST_ALIKE for other in names):
            if other != name and _is_slip(name.replace("-", ""), other.replace("-", ""), is_read(other)):
                yield other


def _is_slip(a: str, b: str, likely: bool) -> bool:
    if a == b:
        return True
    if a[0] != b[0] and min(len(a), len(b)) < 8:  # cold and mold, typical and atypical
        return False
    if len(a) != len(b) or sorted(a) == sorted(b):
        return max(len(a), len(b)) >= 4
    changes = sum(x != y for x, y in zip(a, b, strict=True))
    return len(a) >= (5 if likely else 7) if changes == 1 else likely and len(a) >= 8
