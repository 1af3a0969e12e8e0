"""Random conditions and expressions over some attributes, with every variable bound."""

from datetime import date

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
    Unless,
    Var,
)

PARENTS = {"site": "", "room": "site", "unit": "room"}
SORTS = {
    "thing": ("a", "b", "c"),
    "hue": ("red", "green", "blue"),
    "number": (0, 1, 2, 3, 4),
    "site": ("s1", "s2"),
    "room": ("r1", "r2"),
    "unit": ("u1", "u2", "u3"),
}
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
MOST_VARIABLES = 3  # the reference tries every tuple of constants
_X, _Y = Var("x", "number"), Var("y", "number")
FORMULAS = (
    Formula("share", (_X, _Y), If(Compare("=", _Y, 0), 1, Op("/", _X, _Y))),
    Formula("excess", (_X, _Y), If(Compare(">", _X, _Y), Op("-", _X, _Y), 0)),
    Formula("blend", (_X, _Y), Op("+", Call("excess", (_Y, 1)), Op("*", _X, 2))),
)


def conjoin(parts):
    return parts[0] if len(parts) == 1 else And(tuple(parts))


class Conditions:
    """A `scope` is the list of the variables bound so far. Methods that bind more append to it."""

    def __init__(self, random, features, attributes, scores=()):
        self.random, self.features, self.attributes, self.scores = random, features, attributes, scores
        self.pick = random.choice

    def chance(self, probability, feature=None):
        return (feature is None or feature in self.features) and self.random.random() < probability

    def attribute(self, *kinds):
        """An attribute of one of these kinds, or None. Later ones are likelier, for deeper theories."""
        found = [each for each in self.attributes if not kinds or each.kind in kinds]
        return self.pick(found + found[-2:]) if found else None

    def argument(self, sort, scope, computed=True):
        if sort in PARENTS:
            return Var(sort, sort, implicit=True) if self.chance(0.85) else self.pick(SORTS[sort])
        bound = [each for each in scope if each.sort == sort]
        if not bound or self.chance(0.15):
            return self.pick(SORTS[sort][:3])
        if sort == "number" and computed and self.chance(0.4):
            return Op(self.pick("+-"), self.pick(bound), 1)
        return self.pick(bound)

    def ref(self, attribute, scope, computed=True):
        return Ref(attribute.name, tuple(self.argument(sort, scope, computed) for sort in attribute.labels))

    def fresh(self, sort, scope):
        scope.append(Var(f"v{len(scope)}", sort))
        return scope[-1]

    def binding_ref(self, attribute, scope):
        def argument(sort):
            shared = any(each.sort == sort for each in scope)
            if sort not in PARENTS and len(scope) < MOST_VARIABLES and self.chance(0.4 if shared else 0.9):
                return self.fresh(sort, scope)
            return self.argument(sort, scope, computed=False)

        return Ref(attribute.name, tuple(map(argument, attribute.labels)))

    def literal(self, attribute, ref):
        if attribute.kind == "yes/no":
            return Is(ref)
        return Is(ref, self.pick(attribute.values or SORTS["number"]))

    def test(self, attribute, ref):
        """A condition on `ref` that no key without evidence meets, unless by `closed` or `default`."""
        if self.chance(0.12, "known"):
            return Known(ref)
        if attribute.terms and self.chance(0.5):
            found = Fuzzy(ref, self.pick(attribute.terms)[0], self.pick(["", "", "very", "somewhat"]))
        elif attribute.kind == "number" and self.chance(0.85):
            found = Compare(self.pick(COMPARISONS), ref, self.pick(SORTS["number"]))
        elif attribute.values and self.chance(0.2):
            found = In(ref, tuple(self.random.sample(attribute.values, 2)))
        else:
            found = self.literal(attribute, ref)
        return Not(found) if self.chance(0.25, "not") else found

    def binder(self, scope):
        """A condition that may bind new variables. An interview asks nothing with unbound arguments."""
        able = [each for each in self.attributes if each.default is None and not (each.ask and each.labels)]
        attribute = self.pick([each for each in able if each.labels] * 3 + able or [None])
        if attribute is None:
            return self.condition(scope, 0)
        ref = self.binding_ref(attribute, scope)
        if attribute.kind != "yes/no" and len(scope) < MOST_VARIABLES and self.chance(0.5, "value variables"):
            return Is(ref, self.fresh("hue" if attribute.values else "number", scope))
        if attribute.closed:
            return self.literal(attribute, ref)
        twins = [each for each in able if each.labels == attribute.labels and not each.closed]
        tests = [self.test(each, Ref(each.name, ref.args)) for each in self.random.choices(twins, k=2)]
        if self.chance(0.2, "or"):
            return Or(tuple(tests))
        if self.chance(0.1, "at least"):
            return AtLeast(self.pick([1, 2]), (self.test(attribute, ref), *tests))
        return self.test(attribute, ref)

    def premise(self, scope, depth=2):
        parts = [self.binder(scope) for _ in range(self.pick([1, 1, 2]))]
        if self.chance(0.5):
            parts.append(self.condition(scope, depth))
        if not any(each.ask for each in self.attributes):
            self.random.shuffle(parts)
        if depth and self.chance(0.35, "unless"):
            return Unless(conjoin(parts), self.exception(scope, depth - 1))
        return conjoin(parts)

    def exception(self, scope, depth):
        return self.premise(list(scope), 0) if self.chance(0.4) else self.condition(scope, depth)

    def condition(self, scope, depth):
        def parts(count):
            return tuple(self.condition(scope, depth - 1) for _ in range(count))

        if depth:
            if self.chance(0.25, "or"):
                return Or(parts(2))
            if self.chance(0.15):
                return And(parts(2))
            if self.chance(0.15, "at least"):
                return AtLeast(self.pick([1, 2, 2, 3]), parts(3))
            if self.chance(0.15, "not"):
                return Not(*parts(1))
            if self.chance(0.1, "unless"):
                return Unless(*parts(1), self.exception(scope, depth - 1))
            if self.chance(0.4, "arithmetic") or self.chance(0.4, "aggregates"):
                return Compare(self.pick(COMPARISONS), self.number(scope, depth), self.number(scope, 0))
        return self.leaf(scope)

    def leaf(self, scope):
        if self.scores and self.chance(0.4):
            return Compare(self.pick(COMPARISONS), Ref(self.pick(self.scores)), self.pick([0, 1, 2, 3]))
        alike = [(x, y) for x in scope for y in scope if x != y and x.sort == y.sort]
        if alike and self.chance(0.2):
            pair = self.pick(alike)
            ordered = pair[0].sort == "thing" and self.chance(0.5, "texts")
            return Compare(self.pick(COMPARISONS if ordered else ["=", "!=", "!="]), *pair)
        attribute = self.attribute()
        ref = self.ref(attribute, scope)
        hues = [each for each in scope if each.sort == "hue"]
        if attribute.values and hues and self.chance(0.4):
            return Is(ref, self.pick(hues))
        if self.chance(0.15, "known"):
            return Known(ref, wanted=False)
        if self.chance(0.25, "consistent-with"):
            return Consistent(self.literal(attribute, ref), self.chance(0.7))
        return self.test(attribute, ref)

    def number(self, scope, depth):
        if depth and self.chance(0.3, "choices"):
            return If(self.condition(scope, depth - 1), self.number(scope, 0), self.number(scope, depth - 1))
        if depth and self.chance(0.2, "functions"):
            return Call(self.pick(FORMULAS).name, (self.number(scope, depth - 1), self.number(scope, 0)))
        if depth and self.chance(0.5, "aggregates"):
            return self.aggregate(scope, depth)
        if depth and self.chance(0.25, "dates"):
            start, unit = date(2024, 1, 31), self.pick(["+days", "+weeks", "+months", "+years"])
            moved = BuiltIn(unit, (start, Op("-", self.number(scope, depth - 1), 1)))
            return self.pick([BuiltIn("weekday", (moved,)), BuiltIn("months", (start, moved))])
        if depth and self.chance(0.15, "texts"):
            return BuiltIn("length", (BuiltIn("substring", ('"abc"', self.number(scope, depth - 1))),))
        if depth and self.chance(0.6, "arithmetic"):
            if self.chance(0.1):
                return Op("^", self.number(scope, 0), 2)
            return Op(self.pick("++--*/"), self.number(scope, depth - 1), self.number(scope, 0))
        numbers = [each for each in scope if each.sort == "number"]
        if numbers and self.chance(0.5):
            return self.pick(numbers)
        attribute = self.attribute("number")
        return self.ref(attribute, scope) if attribute and self.chance(0.65) else self.pick(SORTS["number"])

    def aggregate(self, scope, depth):
        inner = list(scope)
        where = self.premise(inner, depth - 1)
        if inner == scope:
            return self.number(scope, 0)
        if self.chance(0.5):
            return Aggregate("count", inner[-1], where)
        return Aggregate(self.pick(["sum", "sum", "min", "max", "mean"]), self.number(inner, depth - 1), where)

    def rule_cf(self, scope):
        if self.chance(0.25, "computed cfs"):
            attribute = self.attribute()
            literal = self.literal(attribute, self.ref(attribute, scope))
            return self.pick(
                [
                    Op("/", Op("-", self.number(scope, 0), 1), 4),
                    Op("*", Measure("certainty", self.leaf(scope)), 0.5),
                    Measure(self.pick(["certainty", "belief", "disbelief"]), literal),
                ]
            )
        return self.pick([1, 0.9, 0.8, 0.6, 0.5, 0.5, 0.3, 0.1]) if self.chance(0.75, "cfs") else 1
