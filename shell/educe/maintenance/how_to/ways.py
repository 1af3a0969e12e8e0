"""The ways as a program and a reader get them, or what stands in the way."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from educe.calculus.arithmetic import is_number
from educe.calculus.calendar import written
from educe.consultation import evaluation, results
from educe.consultation.case import Case
from educe.consultation.explanations import why_not
from educe.consultation.facts import find, reported, tell_all
from educe.consultation.moves import Place
from educe.errors import Error, brief
from educe.explain.outline import Branch, to_text
from educe.explain.plain import phrases
from educe.explain.plain.words import PlainWords
from educe.explain.why_not import WhyNot
from educe.explain.wording import Words
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import own_variables
from educe.limits import limit_setting
from educe.maintenance.how_to.onward import onward
from educe.maintenance.how_to.search import Search
from educe.maintenance.how_to.trial import Changes, Trial, can_vary, inputs
from educe.translation import ENGLISH, _, speaking

MAX_SECONDS = 5
_FINER = (0, 2, 6, 12)  # the further decimals that are tried in turn, while there is no way


class Way(NamedTuple):
    changes: dict[str, Any]  # as `what_if` takes them
    cost: float
    cf: float  # that the condition then has
    text: str

    def __str__(self) -> str:
        return self.text


class _Wording(NamedTuple):
    texts: list[str]  # one for each way
    obstacles: list[str]
    outlines: list[list[Branch]]  # folded, and whole


class Ways(list[Way]):
    """The cheapest first. If the condition is believed already, its one way has no changes."""

    def __init__(self, ways: Iterable[Way], cut: bool, obstacles: list[str], wordings: Sequence[_Wording]) -> None:
        super().__init__(ways)
        self.cut = cut  # the search was not complete
        self.obstacles = obstacles  # what stands in the way, if there is none
        self._wordings = wordings  # the author's and the plain one

    def outline(self, plain: bool = False, whole: bool = False) -> list[Branch]:
        return self._wordings[plain].outlines[whole]

    def __str__(self) -> str:
        return to_text(self.outline())

    def to_dict(self, plain: bool = False) -> dict[str, Any]:
        texts, obstacles = self._wordings[True][:2] if plain else ([way.text for way in self], self.obstacles)
        ways = [
            way._asdict() | {"changes": {name: _for_json(v) for name, v in way.changes.items()}, "text": text}
            for way, text in zip(self, texts, strict=True)
        ]
        return {"ways": ways, "cut": self.cut, "obstacles": obstacles}


def _for_json(value: Any) -> Any:
    return written(value) if hasattr(value, "isoformat") else value


@reported
def _slots(case: Case, vary: Any) -> set[int]:
    if vary is None:
        return {slot for slot in inputs(case) if not case.base.attributes[slot].fixed}
    if not isinstance(vary, Iterable):
        raise Error(f"vary takes a list of attributes' names, not {brief(vary)}")
    attributes = [find(case.base, name) for name in ([vary] if isinstance(vary, str) else vary)]
    if unfit := next((each for each in attributes if not can_vary(each)), None):
        raise Error(f"{unfit.name} cannot be varied: how_to adds no instance, and changes no series or list")
    return {each.slot for each in attributes}


def _search(case: Case, goal: ir.Condition, slots: set[int], named: bool, deadline: float, most: int) -> Search:
    trial = Trial(case, goal, slots, named, deadline)
    for finer in _FINER:
        search: Search = evaluation.evaluate(trial.case, lambda _store: Search(trial, finer).run(most))  # noqa: B023
        if search.found or search.cut or not search.coarse:
            break
    return search


def how_to(case: Case, goal: ir.Condition, vary: Any = None, most: int = 3, seconds: float | None = None) -> Ways:
    if type(most) is not int or most < 1:
        raise Error(f"most must be a whole number of at least 1, not {brief(most)}")
    slots, limit = _slots(case, vary), limit_setting("EDUCE_HOW_TO_SECONDS", MAX_SECONDS)
    deadline = monotonic() + min(limit, seconds or limit)
    seek = partial(_search, case, named=vary is not None, deadline=deadline)
    search = seek(goal, slots, most=most)
    checked = [(changes, cf) for changes in search.found if (cf := _checked(case, goal, changes))]
    cut = search.cut = search.cut or len(checked) < len(search.found) or (search.traded and not checked)
    locked = nearest = None
    if not checked:
        if (others := inputs(case) - slots) and not others.isdisjoint(search.trial.cone(goal)):
            locked = seek(goal, slots | others, most=1)
        if passing := _passing(case, goal):
            nearest = seek(passing, slots, most=1)

    standing = None if checked else evaluation.evaluate(case, lambda _store: why_not(case, goal))
    beyond = evaluation.evaluate(search.trial.case, lambda _store: [onward(search, way) for way, _cf in checked])

    def report(words: Words) -> _Wording:
        texts = [_worded(words, search, way, further) for (way, _cf), further in zip(checked, beyond, strict=True)]
        obstacles = [] if checked else _obstacles(words, search, locked, nearest)
        outlines = [_outline(words, goal, texts, obstacles, cut, standing, whole) for whole in (False, True)]
        return _Wording(texts, obstacles, outlines)

    with speaking(ENGLISH):
        author = report(case.words())
    with speaking(case.language):
        plain = report(PlainWords(case.words()))
    texts, obstacles, _branches = author if case.language.english else plain
    ways = [
        Way(_as_facts(case, changes), search.cost(changes), cf, text)
        for (changes, cf), text in zip(checked, texts, strict=True)
    ]
    return Ways(ways, cut, obstacles, (author, plain))


def _as_facts(case: Case, changes: Changes) -> dict[str, Any]:
    facts = {}
    for (slot, key), value in sorted(changes.items(), key=lambda change: change[0][0]):
        attribute = case.base.attributes[slot]
        value = [each for each in attribute.values if each in value] if attribute.members else value
        facts[case.title(slot, key)] = results.as_typed(results.shown(case, value), attribute.kind == ir.YES_NO)
    return facts


def _checked(case: Case, goal: ir.Condition, changes: Changes) -> float:
    """The condition's CF when the changes are given afresh, as a user would give them; 0 if it is not believed."""
    other = case.copy()
    try:
        tell_all(other, _as_facts(case, changes).items())
    except Error:  # such as a `today` that comes before a given date
        return 0.0
    cf: float = evaluation.evaluate(other, lambda store: case.base.parts.cf(store, goal, {}))
    return cf if cf > case.base.threshold else 0.0


def _passing(case: Case, goal: ir.Condition) -> ir.Condition | None:
    """For an equality of numbers, that it is reached or passed. For a belief's denial, that the belief goes."""
    if type(goal) is ir.Literal and goal.negated and not own_variables(goal):
        cf, threshold = ir.Measure("certainty", goal._replace(negated=False)), case.base.threshold
        believed = evaluation.evaluate(case, partial(case.base.parts.value, expression=cf, bound={}))[0] > threshold
        return ir.Comparison("<=", cf, ir.Constant(threshold)) if believed else None
    if type(goal) is not ir.Comparison or goal.operator != "=":
        return None
    left, right = (
        evaluation.evaluate(case, partial(case.base.parts.value, expression=side, bound={}))[0] for side in goal[1:3]
    )
    return goal._replace(operator=">=" if left < right else "<=") if is_number(left) and is_number(right) else None


# Wording


def _change(words: Words, search: Search, place: Place, value: Any, further: int) -> str:
    attribute, arguments, now = words.attributes[place[0]], ir.unpack(place[1]), search.now(place)
    if attribute.members:
        turned = [each for each in attribute.values if each in value ^ now]
        named = turned or [each for each in attribute.values if each in value]
        clauses = [words.statement(attribute.members[each], arguments, None, each not in value) for each in named]
        return phrases.all_of(clauses) or _("{subject}: none").format(subject=words.subject(place[0], arguments))
    if attribute.kind == ir.YES_NO:
        return words.statement(place[0], arguments, None, value == "no")
    words.brief = False  # a turning point keeps all its digits
    clause = words.statement(place[0], arguments, value)
    if further:
        form = _("{amount} or more") if further > 0 else _("{amount} or less")
        amount = form.format(amount=words.amount(attribute, value))
        clause = words._statement(attribute, words.subject(place[0], arguments), amount, False)
    if now in (None, value):
        return clause
    return _("{clause} (now {value})").format(clause=clause, value=words.amount(attribute, now))


def _worded(words: Words, search: Search, changes: Changes, further: Mapping[Place, int] = {}) -> str:
    ordered = sorted(changes.items(), key=lambda change: change[0][0])
    clauses = [_change(words, search, place, value, further.get(place, 0)) for place, value in ordered]
    return phrases.all_of(clauses) or _("nothing needs to change")


def _obstacles(words: Words, search: Search, locked: Search | None, nearest: Search | None) -> list[str]:
    found, rulebase = [], search.trial.base.rulebase
    if nearest and nearest.found:
        way = _worded(words, nearest, nearest.found[0])
        if type(search.trial.goal) is ir.Literal:
            found.append(_("The opposite would no longer be concluded with this: {way}").format(way=way))
        else:
            found.append(_("It cannot be met exactly. It is first passed with this: {way}").format(way=way))
    if locked and locked.found:
        changes = {place: value for place, value in locked.found[0].items() if place[0] not in search.trial.slots}
        if changes:
            way = _worded(words, locked, changes)
            found.append(_("It would take a change to what is fixed: {way}").format(way=way))
    for never in search.breaches.values():
        if never.text:
            found.append(_("It would go against this: {text}").format(text=words.language.text(never.text)))
        elif not rulebase.unseen(never.condition):
            clause = words.condition(never.condition, {})
            found.append(_("It would need something that is ruled out: {clause}").format(clause=clause))
    if not found and (names := _unvaried(words, search.trial)):
        found.append(_("It rests on these, and none was added or changed: {names}").format(names=phrases.all_of(names)))
    usual = [] if search.cut else [_("No answers within their ranges lead to it.")]
    return list(map(phrases.sentence, found)) or usual


def _unvaried(words: Words, trial: Trial) -> list[str]:
    """The entities, series and lists that the condition rests on, and that the user gives."""
    attributes = (trial.attributes[slot] for slot in sorted(trial.cone(trial.goal)))
    given = (each for each in attributes if not (each.hidden or each.concluded or trial.base.rulebase.hides(each.slot)))
    return [words.language.text(each.name) for each in given if not can_vary(each)]


def _outline(
    words: Words,
    goal: ir.Condition,
    texts: list[str],
    obstacles: list[str],
    cut: bool,
    standing: WhyNot | None,
    whole: bool,
) -> list[Branch]:
    clause, plain = words.condition(goal, {}), isinstance(words, PlainWords)
    if texts == [_("nothing needs to change")]:
        return [Branch(phrases.sentence(_("This holds already: {clause}").format(clause=clause)))]
    if standing is None:
        heading = _("Any one of these would do it:") if texts[1:] else _("This would do it:")
        found = [Branch(heading, [Branch(phrases.sentence(text) if plain else text) for text in texts])]
    else:
        heading = _("No way was found to this: {clause}") if cut else _("There is no way to this: {clause}")
        found = [Branch(phrases.sentence(heading.format(clause=clause)), list(map(Branch, obstacles)))]
        found.append(Branch(_("As things stand:"), standing.outline(whole=whole, plain=plain)))
    return found + [Branch(_("Not everything could be tried, so there may be other ways."))] * cut
