"""Conditions and expressions, read against fixed evidence. Numbers are exact fractions."""

import operator
from fractions import Fraction
from functools import cache
from itertools import product

from reference_beliefs import OPEN, SLACK, judge
from reference_functions import called
from reference_scores import bounds
from reference_syntax import (
    Aggregate,
    And,
    AtLeast,
    BuiltIn,
    Call,
    Compare,
    Consistent,
    Formula,
    Fuzzy,
    If,
    In,
    Is,
    Known,
    Measure,
    Not,
    Op,
    Or,
    Ref,
    Score,
    Threshold,
    Unless,
    Var,
    children,
)

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": pow}
COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
AGGREGATES = {"count": len, "sum": sum, "min": min, "max": max, "mean": lambda xs: Fraction(sum(xs), len(xs))}
HEDGES = {"": 1, "very": 2, "somewhat": 0.5}
UNKNOWN = (None, 0)


@cache
def variables(item):
    """The variables of `item`, less those that only an aggregate or an exception inside it has."""
    if isinstance(item, Var):
        return (item,)
    if isinstance(item, Aggregate):
        return ()
    parts = [item.part] if isinstance(item, Unless) else children(item)
    return tuple(dict.fromkeys(each for part in parts for each in variables(part)))


def _put(item, operands):
    if isinstance(item, Var):
        return operands[item]
    parts = [_put(child, operands) for child in children(item)]
    return tuple(parts) if isinstance(item, tuple) else type(item)(*parts) if parts else item


def membership(shape, corners, x):
    rises = 1 if shape == "falling" else (x - corners[0]) / (corners[1] - corners[0])
    falls = 1 if shape == "rising" else (corners[-1] - x) / (corners[-1] - corners[-2])
    return float(max(0, min(1, rises, falls)))


def denial(item, negated=True):
    """What rules a score's item out. A term and its negation can both be believed, and then the item stands."""
    match item:
        case Not(part):
            return denial(part, not negated)
        case Unless(part, exception):
            return Unless(denial(part, negated), exception)
        case And(parts) | Or(parts) | AtLeast(_, parts):
            count = item.count if isinstance(item, AtLeast) else len(parts) if isinstance(item, And) else 1
            return AtLeast(len(parts) + 1 - count if negated else count, tuple(denial(x, negated) for x in parts))
        case Fuzzy():
            return Unless(Not(item), item) if negated else Unless(item, Not(item))
    return Not(item) if negated else item


class World:
    """What a theory believes, given facts and the rules' evidence: both {(name, args): {value: ...}}.

    Exceptions and `consistent-with` are read from `assumed`, which in a default loop is the round
    before. Nothing is decided yet about the attributes and `any of` values in `pending`.
    """

    def __init__(self, theory, given, evidence, assumed=None, pending=()):
        self.theory, self.given, self.evidence, self.pending = theory, given, evidence, pending
        self.assumed = assumed or self
        self.unspecified = set()  # attributes whose beliefs the language leaves open
        self.attributes = theory.attributes()
        self.scores = {score.name: score for score in theory.all(Score)}
        self.threshold = next((each.level for each in theory.all(Threshold)), 0.2)
        self.beliefs = cache(self._beliefs)
        self.domain = cache(self._domain)
        self.intervals = cache(self._intervals)

    def believed(self, cf):
        return cf > self.threshold + SLACK

    def stored(self):
        return list(self.given | self.evidence)

    def _beliefs(self, name, args):
        given = self.given.get((name, args), {})
        if name in self.scores:
            [(low, high)] = self.intervals(name, sure=True)
            given = {low: 1} if low == high else {}
        return judge(self.attributes[name], self.evidence.get((name, args), {}), given, self.threshold)

    def belief(self, name, args, value):
        if name in self.pending or (name, value) in self.pending:
            return OPEN
        return self.beliefs(name, args)[value]

    def _intervals(self, name, sure):
        """A score's interval; or each that it may have, as its items in doubt turn out."""

        def level(world, cf):
            return world.believed(cf) - world.believed(-cf)

        def surely(world, test, sign):
            item = test if sign > 0 else Not(test)
            return 1 if world.believed(world.cf(item)) else -world.believed(world.cf(denial(item)))

        def at_most(world, test, sign):
            return level(world, world.cf(test, None, False, sign))

        def at_least(world, test, sign):
            return -at_most(world, test, -sign)

        ways = [surely] if sure else [surely, at_most, at_least]
        return [bounds(self, self.scores[name].items, way, COMPARISONS) for way in ways]

    def split(self, refs):
        """A world for each choice of one believed value of each of these."""
        choices = []
        for key in dict.fromkeys((ref.name, self.arguments(ref, {})) for ref in refs):
            beliefs = self.beliefs(*key).values
            alone = [{key: {value: each.cf}} for value, each in beliefs.items() if self.believed(each.cf)]
            if alone[1:] and self.attributes[key[0]].kind != "any of":
                choices.append(alone + [{}] * any(each.lo != each.hi for each in beliefs.values()))
        for choice in product(*choices):
            given = {key: cfs for each in choice for key, cfs in each.items()}
            yield World(self.theory, self.given | given, self.evidence, pending=self.pending) if given else self

    # Variables

    def _domain(self, sort):
        constants = list(self.theory.sorts.get(sort, ()))
        if sort == "number":
            for (_, args), values in [*self.given.items(), *self.evidence.items()]:
                constants += [each for each in (*args, *values) if not isinstance(each, str | bool)]
        return list(dict.fromkeys(constants))

    def bindings(self, item, bound):
        """Every way to give constants to the variables of `item` that `bound` leaves free."""
        free = [each for each in variables(item) if each not in bound]
        for constants in product(*(self.domain(each.sort) for each in free)):
            yield bound | dict(zip(free, constants, strict=True))

    def believes(self, condition, bound, sure):
        """Whether its CF is above the threshold, found with no need to read past a part that fails."""
        if isinstance(condition, And):
            return all(self.believes(part, bound, sure) for part in condition.parts)
        if isinstance(condition, Unless) and not self.believes(condition.part, bound, sure):
            return False
        return self.believed(self.cf(condition, bound, sure))

    def matches(self, condition, bound, sure):
        return (each for each in self.bindings(condition, bound) if self.believes(condition, each, sure))

    def holds(self, condition, bound, sure):
        return any(True for _ in self.matches(condition, bound, sure))

    def arguments(self, ref, bound):
        return tuple(self.value(arg, bound)[0] for arg in ref.args)

    # Conditions

    def cf(self, condition, bound=None, sure=True, sign=1):
        """The CF of `condition`, or with a `sign` of -1 of its negation, which is pushed inward."""
        bound = bound or {}
        match condition:
            case Is(ref, value):
                place, value = (ref.name, self.arguments(ref, bound)), self.value(value, bound)[0]
                belief = self.belief(*place, value)
                if sign > 0:
                    return belief.cf if sure else belief.hi
                return max(-(belief.cf if sure else belief.lo), self.outweighed(*place, value, sure))
            case In(ref, values):
                return self.cf(Or(tuple(Is(ref, value) for value in values)), bound, sure, sign)
            case Not(part):
                return self.cf(part, bound, sure, -sign)
            case And(parts):
                return self.cf(AtLeast(len(parts), parts), bound, sure, sign) if parts else sign
            case Or(parts):
                return self.cf(AtLeast(1, parts), bound, sure, sign) if parts else -sign
            case AtLeast(count, parts):
                ranked = sorted(self.cf(part, bound, sure, sign) for part in parts)
                return ranked[-count] if sign > 0 else ranked[count - 1]
            case Known(ref, wanted):
                args, asks_if_known = self.arguments(ref, bound), wanted == (sign > 0)
                return 1 if self.known(ref.name, args, sure or not asks_if_known) == asks_if_known else -1
            case Compare():
                return self._compare(condition, bound, sure, sign)
            case Fuzzy():
                return self._fuzzy(condition, bound, sure, sign)
            case Unless(part, exception):
                blocked = self.assumed.holds(exception, bound, not sure)
                return 0 if blocked else self.cf(part, bound, sure, sign)
            case Consistent():  # under a tie it is shown at 0, and so is its negation, which can be no more than that
                return 0 if self.assumed.contradicted(condition, bound, sign > 0 and not sure) else sign
        raise TypeError(condition)

    def outweighed(self, name, args, value, sure):
        """The CF of a rival that is believed more strongly than the value; 0 if as strongly, and otherwise -1."""
        if self.attributes[name].kind in ("yes/no", "any of") or name in self.pending:
            return -1
        beliefs = self.beliefs(name, args)
        rival = max((each.cf if sure else each.hi for v, each in beliefs.values.items() if v != value), default=0)
        own = beliefs[value]
        if not self.believed(rival) or rival < (own.cf if sure else own.lo) - SLACK:
            return -1
        return rival if rival > (own.hi if sure else own.lo) + SLACK else 0

    def known(self, name, args, sure=True):
        sides = (1, -1) if self.attributes[name].kind == "yes/no" else (1,)
        literals = [Is(Ref(name, args), value) for value in self.beliefs(name, args).values]
        return any(self.believed(self.cf(each, {}, sure, sign)) for each in literals for sign in sides)

    def contradicted(self, condition, bound, sure):
        name, args = condition.literal.ref.name, self.arguments(condition.literal.ref, bound)
        value = self.value(condition.literal.value, bound)[0]

        def measures(value):
            evidence = self.belief(name, args, value).evidence
            return (evidence.mb, evidence.md) if sure else (evidence.possible_mb, evidence.possible_md)

        if not condition.positive:
            return self.believed(measures(value)[0])
        rivals = [] if self.attributes[name].kind == "any of" else self.beliefs(name, args).values
        against = [measures(value)[1]] + [measures(rival)[0] for rival in rivals if rival != value]
        return self.believed(max(against))

    def _compare(self, condition, bound, sure, sign):
        test = COMPARISONS[condition.symbol]
        if isinstance(condition.left, Ref) and condition.left.name in self.scores:
            # The right side is a constant, and points are whole, so halves try every case.
            verdicts = [
                {test(Fraction(half, 2), condition.right) for half in range(2 * low, 2 * high + 1)}
                for low, high in self.intervals(condition.left.name, sure)
            ]
            return max(0 if len(each) > 1 else sign if True in each else -sign for each in verdicts)
        pairs = product(*(self.candidates(each, bound, sure) for each in (condition.left, condition.right)))
        cfs = [min(x_cf, y_cf) * (sign if test(x, y) else -sign) for (x, x_cf), (y, y_cf) in pairs]
        return max(cfs, default=0)

    def _fuzzy(self, condition, bound, sure, sign):
        terms = {name: shape for name, *shape in self.attributes[condition.ref.name].terms}
        cfs = [0]
        for x, cf in self.candidates(condition.ref, bound, sure):
            degree = membership(*terms[condition.term], Fraction(x)) ** HEDGES[condition.hedge]
            cfs.append(cf * (degree if sign > 0 else 1 - degree))
        return max(cfs)

    # Expressions

    def value(self, expression, bound=None):
        """The value of `expression`, None if unknown, and the least CF among the values it uses."""
        return next(iter(self.candidates(expression, bound or {}, sure=True)), UNKNOWN)

    def candidates(self, expression, bound, sure):
        """The (value, CF) that `expression` surely has, if any; or each that it possibly has."""
        match expression:
            case Var():
                return [(bound[expression], 1)]
            case Ref(name):
                return self._strongest(name, self.arguments(expression, bound), sure)
            case Op(symbol, left, right):
                pairs = product(self.candidates(left, bound, sure), self.candidates(right, bound, sure))
                return [
                    (ARITHMETIC[symbol](Fraction(x), Fraction(y)), min(x_cf, y_cf))
                    for (x, x_cf), (y, y_cf) in pairs
                    if symbol != "/" or y != 0
                ]
            case BuiltIn(function, operands):
                choices = product(*(self.candidates(each, bound, sure) for each in operands))
                found = [(called(function, *(x for x, _ in each)), min(cf for _, cf in each)) for each in choices]
                return [(value, cf) for value, cf in found if value is not None]
            case Aggregate():
                return self._aggregate(expression, bound, sure)
            case If(condition, then, otherwise):
                ways = ((self.cf(condition, bound, sure), then), (self.cf(denial(condition), bound, sure), otherwise))
                return [
                    (value, min(cf, strength))
                    for strength, branch in ways
                    if self.believed(strength)
                    for value, cf in self.candidates(branch, bound, sure)
                ]
            case Call(name, operands):
                [formula] = [each for each in self.theory.all(Formula) if each.name == name]
                given = dict(zip(formula.parameters, operands, strict=True))
                return self.candidates(_put(formula.body, given), bound, sure)
            case Measure("lead", ref):
                cfs = (self.belief(ref.name, ref.args, value).cf for value in self.attributes[ref.name].values)
                second, best = sorted(cfs)[-2:]
                lead = best - second * (1 - best) if second < 0 else (best - second) / (1 - second) if second < 1 else 0
                return [(lead if self.believed(best) else 0, 1)]
            case Measure("certainty", part):
                return [(self.cf(part, bound), 1)]
            case Measure(function, Is(ref, value)):
                evidence = self.belief(ref.name, self.arguments(ref, bound), value).evidence
                return [(evidence.mb if function == "belief" else evidence.md, 1)]
        return [(expression, 1)]

    def _strongest(self, name, args, sure):
        beliefs = self.beliefs(name, args).values
        best = {value: each.cf if sure else each.hi for value, each in beliefs.items()}
        worst = {value: each.cf if sure else each.lo for value, each in beliefs.items()}
        return [
            (value, cf)
            for value, cf in best.items()
            if self.believed(cf)
            # Two certain rivals would be a conflict, in which each is possible.
            and (cf == 1 or all(cf > worst[other] + SLACK for other in worst if other != value))
        ]

    def _aggregate(self, aggregate, bound, sure):
        """It has no sure value while a case is only possible."""
        choices = []
        for each in self.matches(aggregate.where, bound, sure=False):
            values = [[value] for value, _ in self.candidates(aggregate.expression, each, sure)]
            if self.believes(aggregate.where, each, sure=True):
                choices.append(values)
            else:
                choices.append([] if sure else [*values, []])
        lists = ([value for each in choice for value in each] for choice in product(*choices))
        function = aggregate.function
        return [(AGGREGATES[function](items), 1) for items in lists if items or function in ("count", "sum")]
