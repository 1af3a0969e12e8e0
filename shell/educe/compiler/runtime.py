"""What compiled rules call."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from itertools import product
from typing import TYPE_CHECKING, Any

from educe.calculus import arithmetic
from educe.calculus.arithmetic import FAILURES, Bag, Interval, Listing, is_number, show
from educe.calculus.certainty import SLACK
from educe.calculus.digits import approximate
from educe.compiler.scores import ends
from educe.errors import LimitError
from educe.language.ir import rulebase as ir
from educe.language.ir.texts import as_text
from educe.language.ir.values import in_period, within

if TYPE_CHECKING:
    from educe.calculus.mamdani import Term
    from educe.calculus.shapes import Shape
    from educe.families.protocol import Question, Situation
    from educe.tms.store import Store

Guarded = Callable[..., Any]
Site = tuple[int, int] | None  # the attribute and the clause that arithmetic belongs to
Options = dict[Any, float]  # the values that an expression may possibly have, with their CFs

_MOST_WAYS = 256  # of settling the doubtful cases of one aggregate


def guard(function: Callable[..., Any], site: Site) -> Guarded:
    """The function of unknown is unknown, and so is a failure, which is noted in the store."""

    def guarded(store: Store, *operands: Any) -> Any:
        if None in operands:
            return None
        try:
            return function(*operands)
        except FAILURES as failure:
            if site is None and isinstance(failure.__cause__, LimitError):  # a query has no remarks to report it in
                raise failure.__cause__ from None
            store.failures[site] = arithmetic.cause(failure)
            return None

    return guarded


def lift(store: Store, guarded: Guarded, *operands: Options) -> Options:
    """Apply a function to every combination of possible operands."""
    results: Options = {}
    for combination in product(*[operand.items() for operand in operands]):
        value = guarded(store, *[v for v, _ in combination])
        if value is not None:
            value = Listing(value) if type(value) is list else value
            results[value] = max(results.get(value, 0.0), min([cf for _, cf in combination], default=1.0))
    return results


def add_options(results: Options, options: Options, strength: float) -> None:
    for value, cf in options.items():
        results[value] = max(results.get(value, 0.0), min(cf, strength))


def unshift(value: Any, step: int) -> Any:
    """The argument that is `step` less, or None."""
    try:
        return arithmetic.as_argument(arithmetic.OPERATORS["-"](value, step))
    except FAILURES:
        return None


def likeliest(options: Options) -> float:
    """The most that a comparison or a fuzzy term may be believed."""
    return max([degree * cf for degree, cf in options.items()], default=0.0)


def only(*values: Any) -> Options:
    return {Listing(v) if type(v) is list else v: 1.0 for v in values if v is not None}


def least_share(share: Any) -> float:
    """A share as a condition holds as strongly as it does over the whole of its interval."""
    return share.low if type(share) is Interval else share or 0.0


def most_share(options: Options, negated: bool) -> float:
    ends = [end for each in options for end in ((each.low, each.high) if type(each) is Interval else (each,))]
    return max([-end if negated else end for end in ends], default=0.0)


def ask(situation: Situation, question: Question, *operands: Any) -> Any:
    answer = situation.answer(question, *operands)
    return approximate(answer) if type(answer) is float else answer


def make_list(*items: Any) -> list[Any]:
    return [None if item == () else item for item in items]


def includes(items: list[Any], value: Any) -> str:
    return "yes" if any(arithmetic.equal(item, value) for item in items) else "no"


def members(values: Sequence[ir.Value], cfs: Sequence[float], threshold: float) -> tuple[Any, float]:
    """An `any of` as a list, with the least CF in it. It is empty only if every value is disbelieved."""
    believed = {value: cf for value, cf in zip(values, cfs, strict=True) if cf > threshold}
    if believed:
        return Bag(believed), min(believed.values())
    return (Bag(), -max(cfs)) if max(cfs) < -threshold else (None, 0.0)


def score(threshold: float, cfs: Sequence[float], *points: float) -> Any:
    return arithmetic.interval(*ends(threshold, cfs, points))


def aggregates(store: Store, function: Guarded, counting: bool, cases: Sequence[tuple[bool, Options]]) -> list[Any]:
    """What an aggregate may come to. Each case is sure or only possible, and has the values that it may give."""
    if not cases or any(sure and not options for sure, options in cases):
        return []
    if counting:
        return [*range(sum(sure for sure, _ in cases), len(cases) + 1)]
    choices = [[(value,) for value in options] + [()] * (not sure) for sure, options in cases]
    fixed = [value for each in choices if len(each) == 1 for value in each[0]]
    ways: set[tuple[Any, ...]] = {()}  # two that have the same values are one
    for each in (each for each in choices if len(each) > 1):
        ways = {tuple(sorted(way + pick, key=arithmetic.sort_key)) for way in ways for pick in each}
        if len(ways) > _MOST_WAYS:  # then only the extremes, with a case that is left out taken as the least, or as 0
            keys = arithmetic.sort_key, lambda value: arithmetic.sort_key(value or (0,))
            picks = ([pick(each, key=key) for each in choices] for pick in (min, max) for key in keys)
            return [function(store, [value for each in way for value in each]) for way in picks]
    return [function(store, [*fixed, *way]) for way in sorted(ways, key=arithmetic.sort_key)]


def degree(shape: Shape, term: Term) -> Callable[[Any], float]:
    membership, power = shape.membership, term.power

    def hedged(value: Any) -> float:
        if type(value) is Interval:
            return 0.0
        grade = membership(value) ** power if power != 1.0 else membership(value)
        return 1.0 - grade if term.negated else grade

    return hedged


def admitter(attribute: ir.Attribute, spellings: Mapping[str, str]) -> Callable[[Any], Any]:
    """Checks a computed conclusion against its attribute's type."""
    kind = attribute.kind

    def admit(value: Any) -> Any:
        if type(value) is Interval:
            return value if attribute.role == ir.SCORE else None
        if kind == ir.NUMBER:
            fits = is_number(value) and within(attribute, value)
        elif kind in (ir.ONE_OF, ir.SCALE):
            value = arithmetic.as_argument(value)
            fits = value in attribute.values
        elif kind in ir.DATED:
            fits = isinstance(value, date) and isinstance(value, datetime) == (kind == ir.DATETIME)
            fits = fits and in_period(attribute, value)
        else:
            fits = isinstance(value, list) == (kind == ir.LIST)
        if not fits:
            raise ValueError(f"{attribute.name} cannot be {spellings.get(show(value), show(value))}")
        return as_text(show(value)) if kind == ir.TEXT and not isinstance(value, str) else value

    return admit


def settled_number(value: Any) -> Any:
    return None if type(value) is Interval else arithmetic.number(value)


def rule_cf(lowest: float) -> Callable[[Any], float | None]:
    def checked(cf: Any) -> float | None:
        if type(cf) is Interval:
            return None
        if not lowest - SLACK <= arithmetic.number(cf) <= 1 + SLACK:
            raise ValueError(f"its cf of {show(cf)} is not between {show(lowest)} and 1")
        return float(max(lowest, min(cf, 1.0)))

    return checked
