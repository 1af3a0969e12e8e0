"""Runs a knowledge base's `test` blocks."""

from __future__ import annotations

import copy
import math
import re
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

from educe.calculus.arithmetic import equal, show
from educe.calculus.certainty import SLACK
from educe.consultation import evaluation as reports
from educe.consultation import history
from educe.consultation.actions import actor
from educe.consultation.base import Base
from educe.consultation.case import Case, Pending
from educe.consultation.results import held
from educe.engine.inquiries import VALUE, Inquiry
from educe.errors import Diagnostic, Error
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import own_variables
from educe.language.sources import Fault
from educe.names import fold


class Failure(NamedTuple):
    diagnostic: Diagnostic
    explanation: str = ""

    def __str__(self) -> str:
        return "\n".join([str(self.diagnostic), *("    " + line for line in self.explanation.splitlines())])


class Result(NamedTuple):
    name: str
    file: str
    line: int
    failures: list[Failure]

    @property
    def passed(self) -> bool:
        return not self.failures


def base_for(base: Base, test: ir.Test) -> Base:
    """A module's test consults for that module's goals and advice, as it does when the file is tested alone."""
    if not (module := base.rulebase.module_at(test.pos)):
        return base
    rulebase = copy.copy(base.rulebase)
    rulebase.goals, rulebase.best_first, rulebase.until = module.goals, module.best_first, module.until
    rulebase.advice = [slot for slot in rulebase.advice if base.attributes[slot].pos in module.advice]
    return Base(rulebase, base.functions)


def run_test(base: Base, test: ir.Test, script: Script | None = None) -> Result:
    script, failures = script or Script(base_for(base, test)), []
    for number, step in enumerate(test.steps):
        try:
            ahead = (each.word for each in islice(test.steps, number + 1, None) if each.word in ("consult", "expect"))
            failures += script.step(step, bool(base.rulebase.actions) and next(ahead, "") == "consult")
        except Error as error:
            failures.append(script.failure(step.pos, str(error)))
            break
        except Fault as fault:
            failures.append(script.failure(step.pos, fault.message, fault.suggestion))
            break
    place = base.rulebase.sources.diagnostic(test.pos)
    return Result(test.name, place.file, place.line, failures)


class Script:
    def __init__(self, base: Base) -> None:
        self.base, self.case = base, Case(base)
        self.held: dict[tuple[int, ir.Key], Any] = {}
        self.case.supply_today(date.today())

    def failure(self, pos: int, message: str, explanation: str = "") -> Failure:
        return Failure(self.base.rulebase.sources.diagnostic(pos, message), explanation)

    def step(self, step: ir.Step, interview_follows: bool = False) -> list[Failure]:
        """What is given on the way to a `consult` is part of its interview, so actions wait for that."""
        if step.word == "given":
            history.tell(self.case, step.facts)
        elif step.word == "append":
            history.append(self.case, step.facts)
        elif step.word == "retract":
            history.retract(self.case, step.facts)
            stated = self.base.stated  # what that brought back goes too, so that a test can leave anything unknown
            back = [fact for fact in step.facts if fact[:2] in stated]
            history.retract(self.case, [fact for fact in back if self.case.given(*fact[:2]) == stated[fact[:2]].answer])
        elif step.word == "answer":
            self.held.update({(fact.slot, fact.key): fact.answer for fact in step.facts})
        elif step.word == "consult":
            self.consult()
        changes = step.word in ("given", "append", "retract") and not interview_follows
        if changes or (step.word == "expect" and self.case.actor is None):
            self.act()
        return [failure for expectation in step.expectations for failure in self._check(expectation)]

    def act(self, interviewing: bool = False) -> None:
        if self.base.rulebase.actions:
            actor(self.case)
            history.run(self.case, None, interviewing)

    def _next(self) -> Pending | None:
        self.case.next(self._first_instance)
        self.act(interviewing=True)
        return self.case.next(self._first_instance)

    def consult(self) -> None:
        case = self.case
        case.dialogue.asked = []
        if self.base.rulebase.actions:
            actor(case)  # before the history begins
        while pending := self._next():
            inquiry = pending.inquiry
            if inquiry.kind != VALUE:
                name = self._instance(inquiry)
                history.offer(case, inquiry, name is not None, name)
            elif (place := (inquiry.slot, ir.pack(inquiry.arguments))) in self.held:
                history.answer(case, inquiry, self.held[place])
            else:
                from educe.consultation.explanations import why

                subject = case.words(english=False).subject(inquiry.slot, inquiry.arguments)
                reason = why(case).step(0)
                raise Fault(0, f"the interview asks for {subject}, which the test does not answer", reason)

    def _instance(self, inquiry: Inquiry) -> ir.Value | None:
        """An instance that the script holds back says yes to "any?" or "another?"."""
        for (slot, key), answer in self.held.items():
            if (
                slot == inquiry.slot
                and ir.unpack(key)[1:] == inquiry.arguments
                and answer > 0
                and self.case.given(slot, key) is None
            ):
                return ir.unpack(key)[0]  # type: ignore[no-any-return]
        return None

    def _first_instance(self, inquiry: Inquiry) -> ir.Value | None:
        """`answer room(room-2)` speaks of a second room, so the first is still made."""
        name = self._instance(inquiry)
        numbered = re.fullmatch(rf"{re.escape(fold(self.base.attributes[inquiry.slot].name))}-\d+", str(name))
        return None if numbered else name

    def _check(self, expectation: ir.Expectation) -> Iterator[Failure]:
        condition, wanted, parts = expectation.condition, expectation.cf, self.base.parts
        cf = reports.evaluate(self.case, lambda store: parts.cf(store, condition, {}))
        if wanted:
            met = any(
                abs(each - wanted.value) <= SLACK or equal(each, wanted.value)
                for each in (cf, *self._rivals(condition))
            )
        else:
            met = cf > self.base.threshold
        if not met:
            yield reports.evaluate(self.case, lambda store: self._explained(expectation, cf))

    def _rivals(self, condition: ir.Condition) -> list[float]:
        """A comparison reads only the strongest value. `x = 10 cf 0.5` may name a weaker one, as conclusions do."""
        match condition:
            case ir.Comparison("=", ir.Read(slot, arguments), ir.Constant(value)) if not own_variables(condition):
                key = ir.pack(self.base.parts.arguments(self.case.engine.store, arguments, {}))
                return [cf for _, _, each, cf in held(self.case, slot, [key]) if equal(each, value)]
        return []

    def _explained(self, expectation: ir.Expectation, cf: float) -> Failure:
        from educe.consultation.explanations import how, why_not

        case, condition, words = self.case, expectation.condition, self.case.words(english=False)
        expected = words.condition(condition, {}) + (
            f" cf {_as_written(expectation.cf.value)}" if expectation.cf else ""
        )
        actual = f"its cf is {show(round(cf, 6))}"
        subject = (
            condition.left
            if type(condition) is ir.Comparison
            else condition.subject
            if type(condition) is ir.Known
            else None
        )
        if (
            subject is not None
            and not isinstance(subject, ir.Condition)
            and not own_variables(subject)
            and not expectation.cf
        ):
            value = self.base.parts.value(case.engine.store, subject, {})[0]
            actual = f"{words.expression(subject, {})} is {words.value(value)}"
        explanation = why_not(case, condition) if type(condition) is ir.Literal and cf == 0 else how(case, condition)
        text = "" if type(subject) is ir.Report else str(explanation)
        return self.failure(expectation.pos, f"expected {expected}, but {actual}", text)


def _as_written(number: Any) -> str:
    """A trailing zero says how closely it must match."""
    tolerance = getattr(number, "tolerance", 0.0)
    return f"{number:.{round(-math.log10(2 * tolerance))}f}" if tolerance else show(number)
