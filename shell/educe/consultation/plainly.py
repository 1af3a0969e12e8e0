"""What `results` gives, in the plain wording."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date
from typing import Any

from educe.consultation import conflicts, facts, interview, results
from educe.consultation.case import Case
from educe.consultation.records import Advice, Conclusion, Conflict, Fact, Question
from educe.consultation.saving import Record
from educe.consultation.weak_answers import is_measured, weak_answers, weak_remarks
from educe.engine.extensions import extensions as stable_models
from educe.errors import Error, LoadError
from educe.explain.plain import phrases
from educe.explain.plain.models import spaced, spaced_name
from educe.explain.plain.results import answer, conflict
from educe.explain.plain.words import PlainWords
from educe.language.ir import rulebase as ir
from educe.names import fold
from educe.translation import _, in_its_language, spoken


class Plainly:
    """For one state of a case."""

    def __init__(self, case: Case) -> None:
        self.case, self.prover, self.language = case, case.prover(), case.language
        self.words = PlainWords(self.prover.words)

    def _assuming(self, literal: ir.Literal) -> list[str]:
        texts = self.prover.assumptions(self.prover.tracer.condition(literal, {}))
        return list(dict.fromkeys(map(self.words.again, texts)))

    @in_its_language
    def goal_conclusions(self) -> list[Conclusion]:
        return list(map(self._conclusion, results.goal_conclusions(self.case)))

    def _conclusion(self, found: Conclusion) -> Conclusion:
        literal = results.literal(self.case, *found._place[:3])
        worded: dict[str, Any] = {"text": self.words.condition(literal, {}), "statement": found.statement}
        worded["assuming"] = self._assuming(literal) if found.assuming else []
        worded["endorsements"] = found.endorsements
        return Conclusion(
            found.attribute, found.of, found.value, found.cf, found._place, lambda aspect, _place: worded[aspect]
        )

    @in_its_language
    def advice_given(self) -> list[Advice]:
        return results.advice_given(self.case, lambda _case, literal: self._assuming(literal))

    @in_its_language
    def conflicts(self) -> list[Conflict]:
        return [
            Conflict(conflict(self.words, clash), [results.fact(self.case, *place) for place in clash.facts])
            for clash in conflicts.conflicts(self.case)
        ]

    @in_its_language
    def ties(self) -> list[str]:
        clauses = (
            self.words.statement(slot, ir.unpack(key), value) for slot, key, value in results.undecided(self.case)
        )
        return [phrases.sentence(phrases.UNDECIDED[0].format(clause=clause)) for clause in clauses]

    @in_its_language
    def extensions(self, cap: int) -> tuple[list[list[str]], bool]:
        models, cut = stable_models(self.case.engine, cap)

        def clause(slot: int, key: ir.Key, value: Any, believed: bool) -> str:
            yes_no = self.words.attributes[slot].kind == ir.YES_NO
            return self.words.statement(slot, ir.unpack(key), None if yes_no else value, not believed)

        return sorted(sorted(clause(*each) for each in model) for model in models), cut

    @in_its_language
    def remarks(self) -> list[str]:
        """What only the rules' author could act on, such as a division by zero, is summed up in one sentence."""
        case, worded = self.case, (conflicts.disagreements, conflicts.strays, conflicts.circles)
        others = set(results.remarks(case)).difference(weak_remarks(case), *(find(case) for find in worded))
        found = [text for find in worded for text in find(case, plain=True)]
        return found + self.weak_remarks() + [phrases.SOMETHING_FAILED] * bool(others)

    @in_its_language
    def weak_remarks(self) -> list[str]:
        found = []
        for slot, key, value, cf in weak_answers(self.case):
            phrase = phrases.ONLY_SUSPECTED if cf > 0 and is_measured(self.case.base, slot) else phrases.TOO_UNSURE
            clause = self.words.statement(slot, ir.unpack(key), value, cf < 0)
            found.append(phrases.sentence(phrase.format(clause=clause)))
        return found

    @in_its_language
    def answers(self) -> list[interview.Answered]:
        found = interview.answers(self.case)
        for number, each in enumerate(found):
            if each.kind == "value" and each.fact:
                attribute, key = facts.place(self.case, each.fact.attribute, each.fact.of, noting=False)
                if not attribute.ask:
                    found[number] = each = each._replace(question=self._named(attribute.slot, key))
                if not attribute.item or not self.language.english:
                    found[number] = each._replace(
                        answer=answer(self.words, attribute, self.case.given(attribute.slot, key))
                    )
            elif each.kind == "instance" and each.fact and each.question == each.fact.subject:
                attribute, key = facts.place(self.case, each.fact.attribute, each.fact.of, noting=False)
                found[number] = each._replace(question=self._named(attribute.slot, key))
            if each.kind == "instance" and each.answer == "yes":
                found[number] = found[number]._replace(answer=_("yes"))
        return found

    @in_its_language
    def fact(self, fact: Fact) -> str:
        """As a question and its answer."""
        attribute, key = facts.place(self.case, fact.attribute, fact.of, noting=False)
        asked = attribute.ask and attribute.role != ir.ENTITY
        question = self.words.question(attribute, ir.unpack(key)) if asked else f"{self._named(attribute.slot, key)}:"
        text = f"{question} {answer(self.words, attribute, self.case.given(attribute.slot, key))}"
        return text if fact.applies else _("{text} (does not apply)").format(text=text)

    @in_its_language
    def dropped(self, count: int) -> list[str]:
        """Of the `count` things that no longer fit, those that are not facts came from the host's evidence."""
        return [*map(self._unfit, self.case.unfit), *[phrases.LOOKED_UP] * (count > len(self.case.unfit))]

    def _unfit(self, record: Record) -> str:
        slot, of = self.case.rulebase.names.get(fold(record["attribute"]), 0), list(map(_saved_value, record["of"]))
        attribute, said = self.words.attributes[slot], _saved_answer(record)
        if not slot or len(of) != len(attribute.labels):
            name = spaced_name(record["attribute"]) + f" ({', '.join(of)})" * bool(of)
            return phrases.sentence(phrases.NO_LONGER_USED.format(name=name, answer=said))
        if attribute.ask and attribute.role != ir.ENTITY:
            question = self.words.question(attribute, of, of)
        else:
            question = phrases.ASKING[attribute.kind == ir.YES_NO].format(subject=self.words.subject(slot, of, of))
        return phrases.sentence(phrases.NO_LONGER_FITS.format(question=question, answer=said))

    def _named(self, slot: int, key: ir.Key) -> str:
        return phrases.sentence(self.words.subject(slot, ir.unpack(key))).removesuffix(".")


def _saved_value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(phrases.GAP if each is None else _saved_value(each) for each in value)
    if isinstance(value, bool):
        return phrases.YES_NO[not value]
    if isinstance(value, str) and value.islower() and value.replace("-", "").isalpha():  # a name, and no code
        return spaced(value)
    return (
        spoken().number(str(value))
        if isinstance(value, float)
        else str(value["date"] if isinstance(value, dict) else value)
    )


def _saved_answer(record: Record) -> str:
    """From the record alone, since its attribute may be gone, or may now have another type or unit."""
    held = [_saved_value(each["value"]) for each in record["values"] if each["cf"] > 0]
    denied = [_saved_value(each["value"]) for each in record["values"] if each["cf"] < 0]
    if held:
        return f"{phrases.all_of(held)} {spoken().text(str(record.get('unit', '')))}".rstrip()
    return phrases.NOT_THESE.format(values=phrases.any_of(denied)) if denied else phrases.UNKNOWN


def _misfit(value: str) -> str:
    """A typed text stands in quotes, where a number has a point by now. What is described in English gives nothing."""
    if re.fullmatch(r"“?[-+]?[0-9]+(\.[0-9]+)?”?", value):
        return spoken().number(value.strip("“”"))
    with suppress(ValueError):
        return spoken().day(date.fromisoformat(value))
    return _("“{text}”").format(text=value[1:-1]) if value.startswith("“") else ""


def refusal(question: Question, error: Error) -> Error:
    """An error in an answer, on one line, and naming the question in place of its attribute."""
    if error.objection:
        return error
    if error.misfit:
        value, takes = error.misfit
        if not spoken().english:
            value, takes = _misfit(value), question.takes
        form = phrases.CANNOT_ANSWER if value else _("That answer is not possible. It takes {takes}.")
        problem = form.format(value=value, takes=phrases.any_of(question.wordings) or takes)
    else:
        problem = error.diagnostics[0].message if isinstance(error, LoadError) else error.args[0]
    return Error(" ".join(phrases.REFUSED.format(question=question.text, problem=phrases.sentence(problem)).split()))
