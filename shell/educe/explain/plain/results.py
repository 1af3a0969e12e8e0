"""The smaller explanations in plain words: changes, conflicts, covers, diagnoses and uncertain answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

from educe.explain.outline import Branch
from educe.explain.plain import phrases
from educe.explain.plain.phrases import sentence
from educe.explain.plain.standing import ANSWERED, Standing
from educe.explain.plain.words import PlainWords, qualified
from educe.language.ir import rulebase as ir
from educe.translation import in_its_language, speaking

if TYPE_CHECKING:
    from educe.explain.abduction import Abduction, Covers, Diagnosis, Sets
    from educe.explain.changes import Change, Changes
    from educe.explain.conflicts import Clash

_CHANGES = 20
_LEADING = 3  # covers or diagnoses
_FINDINGS = 4  # that a cover predicts


def changes(found: Changes) -> list[Branch]:
    before, after = map(PlainWords, found.words)
    with speaking(after.language):
        return _changes(found, before, after)


def _changes(found: Changes, before: PlainWords, after: PlainWords) -> list[Branch]:
    def again(text: str) -> str:
        return (after if text in after.author.twins else before).again(text)

    branches = [_change(each, again) for each in found.beliefs[:_CHANGES]]
    if found.beliefs[_CHANGES:]:
        branches.append(Branch(phrases.MORE.format(count=len(found.beliefs) - _CHANGES)))
    for form, texts, mark in (
        (phrases.ADVICE_LOST, found.advice_lost, "-"),
        (phrases.ADVICE_GAINED, found.advice_gained, "+"),
        (phrases.CONFLICT_LOST, found.conflicts_lost, "-"),
        (phrases.CONFLICT_GAINED, found.conflicts_gained, "+"),
    ):
        branches += (Branch(form.format(text=again(text)), mark=mark) for text in texts)
    return branches or [Branch(phrases.NO_CHANGE)]


def _change(change: Change, again: Callable[[str], str]) -> Branch:
    clause, mark = again(change.text), "-" if not change.after else "~" if change.before else "+"
    if change.standing.undecided:
        return Branch(
            sentence((phrases.NOW_UNDECIDED if change.after else phrases.NOW_DECIDED).format(clause=clause)), mark=mark
        )
    if not change.after:
        return Branch(sentence(phrases.LOST.format(clause=clause)), mark=mark)
    form = phrases.GAINED if change.assuming or not change.before else phrases.UNASSUMED
    if change.before and change.before != change.after:
        form = phrases.STRONGER if change.after > change.before else phrases.WEAKER
    text = qualified(form.format(clause=clause), change.after)
    if change.assuming:
        text = phrases.WITH_ASSUMPTIONS.format(text=text, clauses=phrases.all_of(list(map(again, change.assuming))))
    return Branch(sentence(text), mark=mark, cf=change.after)


def conflict(words: PlainWords, clash: Clash) -> str:
    if clash.unseen:
        return phrases.PRIVATE_CONFLICT
    if clash.never and clash.objection:
        return words.translated().objection(clash.never, clash.bound or {})
    clauses = phrases.all_of(list(map(Standing(words).holding, clash.conditions)))
    if clash.never or clash.model:
        return sentence((phrases.NEVER_SO if clash.never else phrases.CANNOT_BE).format(clauses=clauses))
    texts = []
    for side in clash.sides:
        slot, key, value = side.belief.node
        form = phrases.FOLLOWS if side.rules else told(side.origin)
        texts.append(form.format(clause=words.statement(slot, ir.unpack(key), value, side.negated)))
    return sentence(phrases.OPPOSED.format(one=texts[0], other=phrases.all_of(texts[1:])))


def told(origin: str) -> str:
    return phrases.YOU_SAID if origin == ANSWERED else phrases.GIVEN


def answer(words: PlainWords, attribute: ir.Attribute, given: Any) -> str:
    """What was said, as it would stand beside its question. Values that are as sure as each other go together."""
    if not given:
        return phrases.UNKNOWN
    if type(given) is not tuple:
        return _sure(phrases.YES_NO[given < 0], given)
    many = attribute.kind == ir.ANY_OF and len(given) == len(attribute.values)
    groups: dict[float, list[str]] = {}
    for value, cf in sorted(given, key=lambda pair: -pair[1]):
        groups.setdefault(cf, []).append(words.amount(attribute, value))
    if many and len(groups) == 1 and (cf := given[0][1]) < 0:
        return _sure(phrases.NONE_OF_THESE, cf)
    return "; ".join(
        _sure(phrases.all_of(texts) if cf > 0 else phrases.NOT_THESE.format(values=phrases.any_of(texts)), cf)
        for cf, texts in groups.items()
        if cf and not (many and cf == -1 and max(groups) > 0)
    )


def _sure(text: str, cf: float) -> str:
    return phrases.QUALIFIED.format(text=text, certainty=phrases.sureness(cf)) if abs(cf) < 1 else text


def abduction(found: Abduction, whole: bool) -> list[Branch]:
    return _abduction(PlainWords(found.words), found, None if whole else _LEADING)


@in_its_language
def _abduction(words: PlainWords, found: Abduction, most: int | None) -> list[Branch]:
    def clauses(names: Iterable[str], negated: bool = False) -> str:
        atoms = (found.atoms[name] for name in names)
        return phrases.all_of([words.statement(slot, ir.unpack(key), None, negated) for slot, key in atoms])

    if found.explanations:
        return list(_explanations(found.explanations, clauses, most))
    covers = _covers(words, found.covers, most) if found.covers else ()
    return [*covers, *(_diagnosis(words, found, found.diagnosis, clauses, most) if found.diagnosis else ())]


def _rest(items: Sequence[object], most: int | None, cut: bool, text: str, capped: str) -> list[Branch]:
    """`text` stands for those that are only folded away, and `capped` for those that were never listed."""
    if most is not None and len(items) > most:
        return [Branch(text, cut=True)]
    return [Branch(capped)] * cut


def _explanations(sets: Sets, clauses: Callable[..., str], most: int | None) -> Iterator[Branch]:
    if not sets.sets or not sets.sets[0]:
        yield Branch(phrases.NEEDS_NO_ASSUMPTION if sets.sets else phrases.NO_ASSUMPTIONS)
        return
    yield from (Branch(sentence(phrases.EXPLAINED_BY.format(clauses=clauses(each)))) for each in sets.sets[:most])
    yield from _rest(
        sets.sets, most, sets.cut, phrases.OTHER_EXPLANATIONS, phrases.SETS_CUT.format(count=len(sets.sets))
    )


def _covers(words: PlainWords, found: Covers, most: int | None) -> Iterator[Branch]:
    def worded(form: str, names: Iterable[str]) -> list[Branch]:
        texts = [words.models.named(name) for name in dict.fromkeys(names)]
        return [Branch(sentence(form.format(clauses=phrases.all_of(texts))))] if texts else []

    for number, cover in enumerate(found.covers[:most]):
        causes = phrases.all_of([words.models.named(role.cause) for role in cover.causes])
        if found.covers[1:] or found.cut:
            chance = phrases.percent(cover.share)
            chance = phrases.AT_LEAST_CHANCE.format(chance=chance) if cover.most else chance
            text = (phrases.OTHERWISE if number else phrases.LIKELIEST).format(clause=causes, chance=chance)
        else:
            text = phrases.ONLY.format(clause=causes)
        expected = sorted((pair for role in cover.causes for pair in role.unknown.items()), key=lambda pair: -pair[1])
        below = worded(phrases.ACCOUNTS_FOR, (name for role in cover.causes for name in role.present))
        below += worded(phrases.PREDICTS_ABSENT, (name for role in cover.causes for name in role.absent))
        below += worded(phrases.PREDICTS, (name for name, _ in expected[: most and _FINDINGS]))
        yield Branch(sentence(text), below, cf=cover.share)
    rest = max(1, ceil(round(100 - 100 * sum(cover.share for cover in found.covers), 6)))  # up, as it is a bound
    capped = phrases.COVERS_CUT.format(count=len(found.covers), chance=words.language.percent(str(rest)))
    yield from _rest(found.covers, most, found.cut, phrases.OTHER_EXPLANATIONS, capped)
    yield from worded(phrases.UNEXPLAINED, found.unexplained)
    if not found.covers and not found.unexplained:
        yield Branch(phrases.NOTHING_TO_EXPLAIN)


def _diagnosis(
    words: PlainWords, whole: Abduction, found: Diagnosis, clauses: Callable[..., str], most: int | None
) -> Iterator[Branch]:
    sets = found.diagnoses.sets
    if not found.nogoods.sets or not sets:
        yield Branch(phrases.NO_DIAGNOSIS if found.nogoods.sets else phrases.ALL_FITS)
        return
    first = phrases.DIAGNOSIS if sets[1:] or found.diagnoses.cut else phrases.ONLY_DIAGNOSIS
    for number, names in enumerate(sets[:most]):
        yield Branch(sentence((phrases.OTHER_DIAGNOSIS if number else first).format(clause=clauses(names, True))))
    yield from _rest(sets, most, found.diagnoses.cut, phrases.OTHER_DIAGNOSES, phrases.SETS_CUT.format(count=len(sets)))
    if found.measurements:
        slot, key = whole.atoms[found.measurements[0]]
        subject = words.sought(slot, tuple(map(ir.Constant, ir.unpack(key))), {})
        yield Branch(sentence(phrases.NEXT_CHECK.format(subject=subject)))
    elif sets[1:] and not found.cut:
        yield Branch(phrases.NO_CHECK)
