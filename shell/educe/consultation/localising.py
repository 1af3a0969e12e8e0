"""A question in a language other than plain English: what it takes, its unit, and a wording for every choice."""

from __future__ import annotations

from datetime import date, datetime

from educe.consultation.case import Case
from educe.consultation.records import Question
from educe.engine.inquiries import VALUE, Inquiry
from educe.explain.plain import phrases
from educe.explain.plain.words import PlainWords
from educe.language.ir import rulebase as ir
from educe.translation import _, in_its_language


@in_its_language
def localised(case: Case, inquiry: Inquiry, question: Question) -> Question:
    if inquiry.kind != VALUE:
        return question._replace(takes=_("yes or no, or a name for it"))
    words, attribute = PlainWords(case.words()), case.base.attributes[inquiry.slot]
    item, text = attribute.item or attribute, question.text
    if not attribute.ask:
        subject = words.subject(attribute.slot, inquiry.arguments)
        text = phrases.ASKING[attribute.kind == ir.YES_NO].format(subject=subject)
    wordings = phrases.YES_NO if item.kind == ir.YES_NO else tuple(words.amount(attribute, v) for v in item.values)
    takes = phrases.any_of(wordings) or _takes(words, item)
    if attribute.item:
        takes = _("a list of readings, each {reading}, or unknown for a gap").format(reading=takes)
    return question._replace(text=text, takes=takes, unit=words.text(item.unit), wordings=wordings)


def _takes(words: PlainWords, item: ir.Attribute) -> str:
    if item.kind == ir.NUMBER:
        low, high = map(words.value, item.limits or (0, 0))
        text = _("a number from {low} to {high}").format(low=low, high=high) if item.limits else _("a number")
        return f"{text} ({words.text(item.unit)})" if item.unit else text
    timed = item.kind == ir.DATETIME
    if item.period:
        first, last = (words.value(end) if end else _("today") for end in item.period)
        form = _("a date and time from {first} to {last}") if timed else _("a date from {first} to {last}")
        return form.format(first=first, last=last)
    if timed or item.kind == ir.DATE:
        form = _("a date and time, such as {example}") if timed else _("a date, such as {example}")
        return form.format(example=words.value(datetime(2024, 12, 31, 9) if timed else date(2024, 12, 31)))
    return (
        _("a text")
        if item.kind == ir.TEXT
        else _("a code")
        if item.kind == ir.CODE
        else _("a name, a number or a date")
    )
