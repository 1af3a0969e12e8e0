"""Why something is not believed: the records that `attempts` finds, and their wording."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from educe.explain import claims
from educe.explain.data import BASES, Belief, Condition, Explanation, RuleNote
from educe.explain.how import WIDTH
from educe.explain.outline import Branch, lines, to_text
from educe.explain.plain.why_not import PlainWhyNot
from educe.explain.wording import Bound, Words, figure
from educe.language.ir import rulebase as ir

_ATTEMPTS = 100  # that are shown for one failure
_FEW = 3  # that are shown further down
_OUTCOMES = {
    "stopped": "needs that {}, which is {}",
    "blocked": "is {}",
    "failed": "gets no value from {}",
    "private": "does not hold, and rests on {}",
    "fired": "{2} {0}",
    "set aside": "is set aside: {}",
    "against": "speaks against it: it {2} {0}",
}
_REASONS = {
    "": "{text}",
    "no instance": "{text}, for some {detail}",
    "contradicted": "blocked, since it needs that {text}",
    "another row": "passed over, since another row matches",
    "beaten": "passed over: it matches, but does not give the result",
    "overridden": "overridden: {text}",
    "never": "blocked by '{detail}': {text}",
    "exception": "blocked by its exception: {text}",
    "concluded": "{text} (cf {cf})",
    "weak": "{text} (cf {cf})",
}
_REMARKS = {"settled": "a given fact settles it, so its rules do not count", "no rule": "no rule concludes it"}


class Remark(NamedTuple):
    """Something that bears on a failure. `_worded` has the kinds."""

    kind: str
    about: Belief | Condition | None = None
    text: str = ""
    parts: Sequence[Remark] = ()
    attempts: Sequence[Attempt] = ()


@dataclass(slots=True)
class Attempt:
    EXPORTED = "rule outcome condition cf actual"

    clause: ir.Clause = field(repr=False)
    bound: Bound
    outcome: str  # a key of `_OUTCOMES`
    reason: str  # a key of `_REASONS`
    text: str  # what stopped or blocked it, or what it concluded
    cf: float = 0.0
    remarks: Sequence[Remark] = field(default=(), repr=False)
    node: ir.Condition | None = field(default=None, repr=False)  # what stopped or blocked it, or what it concluded
    standing: str = ""  # of what stopped it
    exceptions: Sequence[Condition] = field(default=(), repr=False)  # that block it
    detail: str = ""  # the variables that have no instance, or the `never` that blocks it

    @property
    def rule(self) -> RuleNote:
        return RuleNote.of(self.clause.rule)

    @property
    def condition(self) -> str:
        return _REASONS[self.reason].format(text=self.text, detail=self.detail, cf=figure(abs(self.cf)))

    @property
    def actual(self) -> list[str]:
        return _flat(self.remarks)

    def branch(self) -> Branch:
        verb = "adds evidence that" if self.reason == "weak" else "concludes"
        number = count()
        below = _kept([each._replace(indent=4) for each in _worded(self.remarks)], lambda *_: next(number) < WIDTH)
        return Branch(
            f"{self.rule} {_OUTCOMES[self.outcome].format(self.condition, self.standing, verb)}", below, 0, "-"
        )


@dataclass(slots=True)
class Failure:
    EXPORTED = "statement text cf notes attempts"

    node: ir.Condition = field(repr=False)
    bound: Bound
    statement: str
    text: str
    cf: float
    remarks: list[Remark] = field(repr=False)
    attempts: list[Attempt]
    contested: bool = False  # it goes by the strongest value, and a weaker one is believed too

    @property
    def notes(self) -> list[str]:
        return _flat(self.remarks)

    def branch(self, words: Words) -> Branch:
        more = [f"... and {len(self.attempts) - _ATTEMPTS} more rules"] * (len(self.attempts) > _ATTEMPTS)
        below = [attempt.branch() for attempt in self.attempts[:_ATTEMPTS]]
        below += (Branch(note, indent=0, mark="-") for note in more + self.notes)
        return Branch(_unbelieved(words, self.node, self.bound, self.cf, self.contested), below)


@dataclass(repr=False)
class WhyNot(Explanation):
    EXPORTED = "text cf believed failures questions"

    node: ir.Condition
    text: str
    cf: float
    believed: bool
    failures: list[Failure]
    words: Words = field(compare=False)
    more: int = 0  # instances whose failures are not described
    questions: Sequence[str] = ()  # that could give the better grounds that a `without` wants

    def outline(self, *, whole: bool = False, plain: bool = False) -> list[Branch]:
        """The nearest misses come first. The plain wording has only those, unless it is to be `whole`."""
        more = [Branch(f"... and {self.more} more")] * bool(self.more)
        more += (Branch(f'This question could give better grounds: "{each}"') for each in self.questions)
        if plain:
            return PlainWhyNot(self, whole).outline()
        if self.believed:
            return [Branch(f"But it is believed that {self.text} (cf {figure(self.cf)}). Ask how.")]
        heading = [Branch(f"It is not believed that {self.text}.")] * (len(self.failures) != 1)
        return heading + [failure.branch(self.words) for failure in self.failures] + more

    def render(self, *, whole: bool = False, plain: bool = False) -> str:
        return to_text(self.outline(whole=whole, plain=plain))


def _unbelieved(words: Words, node: ir.Condition, bound: Bound, cf: float, contested: bool) -> str:
    threshold = words.program.threshold
    lead = "Going by the strongest value, it" if contested else "It"
    text = f"{lead} is not believed that {words.condition(node, bound)}"
    if cf < -threshold:
        denial = claims.of_cf(node, bound, cf, threshold).with_cf(words)
        return f"{text}. In fact, {denial}."
    if cf > 0:
        return f"{text}: its cf of {figure(cf)} is not above the threshold of {figure(threshold)}."
    return f"{text}."


def _worded(remarks: Sequence[Remark]) -> Iterator[Branch]:
    for remark in remarks:
        match remark.kind, remark.about:
            case "belief", Belief() as belief:
                yield Branch(_described(belief, remark.text), list(_worded(remark.parts)))
            case "item", Condition() as item:
                yield Branch(item.text)
            case "basis", Belief() as belief:
                yield Branch(f"{BASES[belief.basis]} {belief.note}".strip())
            case "arithmetic", Belief() as belief:
                yield from map(Branch, belief.arithmetic)
            case "attempts", Belief() as belief:  # of the rules for something that is unknown
                yield from (attempt.branch() for attempt in remark.attempts[:_FEW])
                if remark.attempts[_FEW:]:
                    yield Branch(f"and more: see why not {belief.statement}", mark="-")
            case "since", Condition() as premise:  # of an overriding rule
                yield Branch(f"since {premise.text}")
            case "value", Condition(kind="host") as call:
                yield Branch(call.text + (f" (cf {figure(call.cf)})" if call.cf else "") + f": {call.note}")
            case "value", Condition() as value:
                yield Branch(value.text)
            case "parts", _:
                yield from _distinct(list(_worded(remark.parts)))
            case kind, _:
                yield Branch(remark.text if kind == "error" else _REMARKS[kind])


def _described(belief: Belief, text: str) -> str:
    why = belief.note if belief.basis in ("given", "nothing") else BASES.get(belief.basis, "")
    if belief.basis == "rules":
        why = "by " + ", ".join(dict.fromkeys(each.rule.title for each in belief.justifications[:_FEW]))
    return text + (f" (cf {figure(abs(belief.cf))})" if belief.cf else "") + (f": {why}" if why else "")


def _flat(remarks: Sequence[Remark]) -> list[str]:
    return list(map(str, lines(list(_worded(remarks)))))


def _kept(branches: Sequence[Branch], keep: Callable[[str, int], bool], depth: int = 0) -> list[Branch]:
    """`keep` is asked of each text, with its depth, in the order of reading."""
    return [each._replace(below=_kept(each.below, keep, depth + 1)) for each in branches if keep(each.text, depth)]


def _distinct(branches: Sequence[Branch]) -> list[Branch]:
    first: dict[tuple[str, int], int] = {}
    number = count()
    return _kept(branches, lambda text, depth: first.setdefault((text, depth), n := next(number)) == n)
