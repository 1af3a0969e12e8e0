"""Turns a solution into facts on which the engine itself shows that two clauses conflict."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import islice
from typing import Any

from educe.authoring.lint import spans
from educe.authoring.lint.chains import unify
from educe.authoring.lint.logic import instance
from educe.authoring.lint.reach import assumed_value, declared_values
from educe.authoring.lint.search import State, Subject
from educe.authoring.lint.survey import Survey
from educe.calculus.arithmetic import equal, is_number
from educe.consultation.case import Case
from educe.errors import Error
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components
from educe.language.ir.values import answer
from educe.language.ir.walking import reads_in, roots, walk
from educe.language.sources import Fault

_GUESSES = 60  # at the inputs of a computed value, for one solution
_ALL_GUESSES = 10_000  # and for one knowledge base
_MOST_NAMED = 5
_MAX_PARTS = 2000  # of the rules behind a computed value

Facts = dict[tuple[int, tuple[Any, ...]], ir.Value]


def case_in_words(survey: Survey, state: State) -> str:
    """An example of a state, whose variables stay as they are."""
    texts = []
    for subject, span in state.items():
        node, value = subject.node, spans.example(span)
        if value is None or isinstance(node, ir.Condition):
            continue
        if type(node) is ir.Read and survey.attributes[node.slot].kind == ir.YES_NO:
            if survey.attributes[node.slot].role != ir.ENTITY:
                texts.append(survey.words.condition(ir.Literal(node.slot, node.arguments, None, value == "no"), {}))
        elif isinstance(value, str) and spans.is_unnamed(meant := spans.meet(span, spans.NAMES)):
            texts.append(f"{survey.words.expression(node, {})} {_any_but(survey, spans.left_out(meant))}")
        else:
            verb = "is" if isinstance(value, str) else "="
            texts.append(f"{survey.words.expression(node, {})} {verb} {survey.words.value(value)}")
    return ", ".join(texts)


def _any_but(survey: Survey, names: list[str]) -> str:
    if not names:
        return "is anything"
    shown = [survey.words.value(name) for name in names[:_MOST_NAMED]] + ["..."] * (len(names) > _MOST_NAMED)
    return f"not in ({', '.join(shown)})" if names[1:] else f"is not {shown[0]}"


class Witnesses:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.attributes, self.chains = survey, survey.attributes, survey.certain
        self._guessed = 0
        self._namesakes: dict[str, dict[str, int]] = {}

    @cached_property
    def _blank(self) -> Case:
        case = Case(self.survey.base)
        with suppress(Error):
            case.engine.update()
        return case

    def find(self, state: State, clauses: Sequence[ir.Clause], arguments: Sequence[ir.Expression]) -> str | None:
        """Facts, as they are typed, that make the clauses conflict about these arguments."""
        self._namesakes.clear()
        computed = {subject: span for subject, span in state.items() if self._is_computed(subject, span)}
        given = {subject: span for subject, span in state.items() if self._is_given(subject, span)}
        narrowed = {s: span for s, span in given.items() if span != spans.meet(s.domain, spans.KNOWN)}
        apart = self._are_apart(computed, narrowed)
        if apart and all(type(subject.node) is ir.Read for subject in computed):
            tries: Iterator[State] = iter([given | computed])
        else:
            tries = islice(self._guesses(state, given, list(computed)), _GUESSES)
        for told in tries:
            facts = self._facts(told, state)
            if (text := self._confirmed(facts, clauses, self._values(arguments, state))) is not None:
                return text
        # No fact sets what a model, an aggregate or the host works out, so that is only described.
        beyond = (n for n in walk(s.node for s in computed) if isinstance(n, ir.Query | ir.Aggregate) or _is_hosted(n))
        hidden = any(isinstance(subject.node, ir.Condition) for subject in state)
        return case_in_words(self.survey, narrowed | computed) if apart and any(beyond) and not hidden else None

    def _is_computed(self, subject: Subject, span: spans.Span) -> bool:
        node = subject.node
        if isinstance(node, ir.Condition | ir.Variable) or spans.meet(span, spans.UNKNOWN):
            return False
        return type(node) is not ir.Read or not (node.slot in self.chains.supplied or self.chains.explains(node.slot))

    def _is_given(self, subject: Subject, span: spans.Span) -> bool:
        if type(subject.node) is not ir.Read or subject.node.slot not in self.chains.supplied:
            return False
        assumed = assumed_value(self.attributes[subject.node.slot])
        return not spans.meet(span, spans.UNKNOWN if assumed is None else spans.point(assumed))

    def _are_apart(self, computed: State, given: State) -> bool:
        """Whether each computed value rests on attributes that nothing else in the case touches."""
        taken = {subject.node.slot for subject in given if type(subject.node) is ir.Read}
        for subject in computed:
            reads = [read.slot for read in reads_in([subject.node])]
            behind = {slot for part in components(reads, lambda slot: self.attributes[slot].reads) for slot in part}
            behind = {slot for slot in behind if self.attributes[slot].role != ir.ENTITY}
            if behind & taken:
                return False
            taken |= behind
        return True

    def _guesses(self, state: State, given: State, computed: list[Subject]) -> Iterator[State]:
        """Values for the inputs behind the computed subjects, near the numbers that matter to them."""
        inputs: State = {}
        marks = {0, 1, 10, 100, *(number for span in state.values() for number in spans.numbers(span))}
        parts = list(walk(subject.node for subject in computed))
        for node in parts:
            if type(node) is ir.Constant and is_number(node.value):
                marks.add(node.value)
            if not isinstance(node, ir.Read | ir.Literal) or node.slot in self.survey.reach.given:
                continue
            attribute, subject = self.attributes[node.slot], self.chains.logic.subject(ir.Read(*node[:2]))
            if node.slot in self.chains.supplied:
                if attribute.kind != ir.SERIES and attribute.role != ir.MODEL:
                    inputs[subject] = spans.meet(state.get(subject, subject.domain), declared_values(attribute))
                    marks.update(spans.numbers(inputs[subject]))
            elif len(parts) < _MAX_PARTS:
                for clause in attribute.clauses:
                    if match := unify(clause.arguments, node.arguments):
                        clause = instance(clause, match[0])
                        parts += walk(roots(clause))
        chance = random.Random(0)
        yield given
        while inputs and self._guessed < _ALL_GUESSES:
            self._guessed += 1
            yield given | {subject: _guess(span, sorted(marks), chance) for subject, span in inputs.items()}

    def _values(self, arguments: Sequence[ir.Expression], state: State) -> tuple[Any, ...]:
        bound = {node.name: self._value(node, state) for node in walk(arguments) if type(node) is ir.Variable}
        return self.survey.base.parts.arguments(self.survey.words.store, tuple(arguments), bound)

    def _value(self, variable: ir.Variable, state: State) -> ir.Value | None:
        """Unless the case needs some other value, a variable stands for a thing that is named after it."""
        stem = re.sub(r"^\?|['@].*", "", variable.name)
        namesakes = self._namesakes.setdefault(stem, {})
        number = namesakes.setdefault(variable.name, len(namesakes) + 1)
        name = stem if number == 1 and variable.name[0] == "?" else f"{stem}-{number}"
        span = state.get(self.chains.logic.subject(variable), spans.KNOWN)
        return name if spans.meet(span, spans.point(name)) else spans.example(span)

    def _facts(self, told: State, state: State) -> Facts:
        facts: Facts = {}
        for subject, span in told.items():
            assert type(subject.node) is ir.Read
            arguments, value = self._values(subject.node.arguments, state), spans.example(span)
            if value is not None and None not in arguments:
                facts[subject.node.slot, arguments] = value
        return facts

    def _confirmed(self, facts: Facts, clauses: Sequence[ir.Clause], arguments: tuple[Any, ...]) -> str | None:
        groups: dict[tuple[int, tuple[Any, ...]], list[tuple[ir.Value, float]]] = {}
        for (slot, key), value in facts.items():
            attribute = self.attributes[slot]
            pair = (
                (attribute.values[0], 1.0 if value == "yes" else -1.0) if attribute.role == ir.MEMBER else (value, 1.0)
            )
            groups.setdefault((self.survey.reach.owner(slot).slot, key), []).append(pair)
        case, texts = self._blank.copy(), []
        try:
            for (slot, key), pairs in groups.items():
                said = answer(self.attributes[slot], pairs, 0)
                case.give(slot, ir.pack(key), said)
                texts.append(self.survey.words.fact(slot, key, said))
            case.engine.update()
            first, second = (case.base.parts.firings(case.engine.store, clause, arguments) for clause in clauses)
        except (Error, Fault):
            return None
        for a, b in ((a, b) for a in first for b in second):
            alike = equal(a.value, b.value)
            if {a.contribution, b.contribution} == ({1.0, -1.0} if alike else {1.0}):
                return ", ".join(texts)
        return None


def _is_hosted(node: ir.Node) -> bool:
    return type(node) is ir.Call and bool(node.declared or node.function in ("last", "readings", "size"))


def _guess(span: spans.Span, marks: list[float], chance: random.Random) -> spans.Span:
    """A part of the span that starts at a likely value."""
    if not span:
        return span
    start, stop = chance.choice(list(spans.stretches(span)))
    low, high = sorted(chance.choices(marks, k=2))
    near = chance.choice([low + chance.randint(-1, 1), high + 1, round(chance.uniform(low, high), chance.randrange(2))])
    cut = spans.point(near)[0]
    if type(day := spans.example(span)) is date:  # the mark may be days or years, before or after
        cut = (start[0], day.toordinal() + round(near * chance.choice([1, -1, 366, -366])), 0)
    return (cut, stop) if start <= cut < stop else (start, stop)
