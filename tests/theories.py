"""Hypothesis strategies for random knowledge bases, and for histories of changes to their facts.

Each theory uses a random share of the language's features, so that it is small and its rules fire.
It is built in layers that read only earlier ones, and so it always loads.
"""

from dataclasses import dataclass, replace
from itertools import product

from hypothesis import strategies

from reference_syntax import (
    Aggregate,
    And,
    Attribute,
    Compare,
    Consistent,
    Define,
    Entity,
    Fact,
    Goal,
    If,
    Is,
    Known,
    Never,
    Op,
    Or,
    Ref,
    Rule,
    Score,
    Table,
    Then,
    Theory,
    Threshold,
    Unless,
    Var,
)
from theories_conditions import COMPARISONS, FORMULAS, PARENTS, SORTS, Conditions, conjoin

FEATURES = (
    *("one of", "scale", "any of", "number", "fuzzy", "relations", "entities", "facts", "threshold"),
    *("or", "not", "at least", "known", "arithmetic", "aggregates", "value variables", "dates", "texts"),
    *("cfs", "computed cfs", "against", "recursion", "scores", "tables"),
    *("unless", "consistent-with", "closed", "default", "overrides", "never", "default loops"),
    *("choices", "functions", "roll-ups"),
)
TERMS = (("low", "falling", (0, 3)), ("middling", "triangle", (0, 2, 5)), ("high", "trapezoid", (1, 4, 5, 9)))
LABELS = [(), *[("thing",)] * 4, *[("thing", "thing")] * 3, ("hue",), ("number",), ("thing", "number")]
LABELS += [("thing", "hue"), ("thing", "thing", "thing")]
_IN_GATES = {"or", "not", "at least", "known", "fuzzy", "unless", "consistent-with"}  # features of an `only if`
PARENT_OF = {"r1": "s1", "r2": "s2", "u1": "r1", "u2": "r1", "u3": "r2"}


@dataclass(frozen=True)
class Change:
    call: str  # tell, tell_rows or retract
    name: str
    rows: tuple  # (args, {value: cf})
    reads: tuple = ()  # the attributes to read afterwards


@dataclass
class Case:
    theory: Theory
    history: list
    queries: list  # conditions with no free variable
    seed: int

    def __repr__(self):
        return "\n".join(map(str, ["", self.theory, *self.history, *self.queries]))


class Builder(Conditions):
    def __init__(self, random, features):
        super().__init__(random, features, attributes=[], scores=[])
        self.declarations, self.rules, self.inputs = [], [], []

    def build(self):
        if "entities" in self.features:
            self.declarations += [Entity(name, parent) for name, parent in PARENTS.items()]
        self.declarations += FORMULAS * ("functions" in self.features)
        if self.chance(0.7, "threshold"):
            self.declarations.append(Threshold(self.pick([0, 0.1, 0.4, 0.5])))
        for _ in range(self.random.randint(3, 5)):
            self.inputs.append(self.declare(self.new_attribute(asked=0.75)))
        layers = {"recursion": self.recursion, "default loops": self.default_loop, "scores": self.score}
        layers |= {"tables": self.table, "arithmetic": self.define}
        layers |= {"choices": self.define, "roll-ups": self.roll_up, "fuzzy": self.sugeno}
        able = [self.plain] * 3 + [layer for feature, layer in layers.items() if feature in self.features]
        for _ in range(self.random.randint(2, 4)):
            self.pick(able)()
        self.plain()
        return Theory(self.declarations + self.rules, SORTS)

    def name(self, prefix):
        return f"{prefix}{len(self.declarations)}"

    def declare(self, attribute):
        loose = [each for each in self.attributes if not set(each.labels) & set(PARENTS)]
        if "only if" in self.features and loose and self.chance(0.5):
            condition = Conditions(self.random, self.features & _IN_GATES, loose, []).condition([], 1)
            attribute = replace(attribute, only_if=condition)
        self.declarations.append(attribute)
        self.attributes.append(attribute)
        return attribute

    def labels(self):
        if self.chance(0.5, "entities"):
            return (self.pick(list(PARENTS)),)
        return self.pick(LABELS) if self.chance(0.8, "relations") else ()

    def new_attribute(self, kind=None, asked=0.2):
        kinds = [each for each in ("one of", "scale", "any of", "number") if each in self.features]
        kind = kind or self.pick(["yes/no", "yes/no", *kinds])
        found = Attribute(self.name("x"), kind, self.labels())
        if kind == "number":
            terms = TERMS if self.chance(0.7, "fuzzy") else ()
            found = replace(found, terms=terms, bounds=self.pick([(), (0, 6)]))
        elif kind != "yes/no":
            found = replace(found, values=SORTS["hue"])
        if self.chance(asked, "questions"):
            found = replace(found, ask=self.pick(["ask", "ask", "ask first"]))
        if kind in ("yes/no", "any of") and self.chance(0.3, "closed"):
            return replace(found, closed=True)
        if kind != "any of" and self.chance(0.3, "default"):
            return replace(found, default=self.pick({"yes/no": (True, False)}.get(kind, found.values or (1, 2))))
        return found

    def add_rule(self, premise, *conclusions, rivals=()):
        overrides = ()
        if rivals and self.chance(0.5, "overrides"):
            overrides = tuple(sorted({self.pick(rivals).name, rivals[-1].name}))
        self.rules.append(Rule(f"rule{len(self.rules)}", premise, conclusions, overrides))
        return self.rules[-1]

    def conclusion(self, attribute, scope):
        literal = self.literal(attribute, self.ref(attribute, scope))
        hues = [each for each in scope if each.sort == "hue"]
        if attribute.values and hues and self.chance(0.5):
            literal = Is(literal.ref, self.pick(hues))
        cf = self.rule_cf(scope)
        if self.chance(0.3, "against"):
            return Then(literal, -cf) if type(cf) is float and self.chance(0.5) else Then(literal, cf, False)
        if attribute.kind == "number" and self.chance(0.6):
            literal = Is(literal.ref, self.number(scope, 2))
        return Then(literal, cf)

    def never(self, first, second):
        if any(each.ask and each.labels for each in (first, second)):
            return
        scope = []
        parts = tuple(self.literal(each, self.binding_ref(each, scope)) for each in (first, second))
        if not any(each.default is not None or set(each.labels) & set(PARENTS) for each in (first, second)):
            self.declarations.append(Never(parts))

    # Layers

    def plain(self):
        attribute, rivals = self.new_attribute(), []
        for _ in range(self.random.randint(1, 4)):
            scope = []
            premise, conclusions = self.premise(scope), [self.conclusion(attribute, scope)]
            if "overrides" not in self.features and self.chance(0.2):
                conclusions.append(self.conclusion(attribute, scope))
            rivals.append(self.add_rule(premise, *conclusions, rivals=rivals))
        self.declare(attribute)
        if attribute.kind != "number" and self.chance(0.5, "never") and "computed cfs" not in self.features:
            self.never(attribute, self.pick(self.inputs))

    def define(self):
        attribute = replace(self.new_attribute("number"), labels=())
        self.declarations.append(Define(Ref(attribute.name), self.number([], 2)))
        self.declare(attribute)

    def sugeno(self):
        weighting = self.pick(["weighted-mean", "weighted-mean", "weighted-sum"])
        attribute = replace(self.new_attribute("number", asked=0), weighting=weighting)
        for _ in range(self.random.randint(1, 3)):
            scope = []
            premise = self.premise(scope)
            number = Is(self.ref(attribute, scope), self.number(scope, 1))
            self.add_rule(premise, Then(number, self.pick([1, 1, 0.5])))
        self.declare(attribute)

    def roll_up(self):
        """A number from its own instances that come earlier, by number or by name, so there is never a circle."""
        sort = self.pick(["number", "thing"])
        own, other = Var("own", sort), Var("other", sort)
        link = self.declare(Attribute(self.name("x"), labels=(sort,) * (1 + (sort == "thing"))))
        self.inputs.append(link)
        value = replace(self.new_attribute("number", asked=0), labels=(sort,))
        self.declarations.append(value)
        read = value
        if value.default is None and self.chance(0.5):  # through another attribute, which only the loop lists
            self.declarations.append(read := Attribute(self.name("x"), "number", (sort,)))
            source = Ref(value.name, (own,))
            self.add_rule(Known(source), Then(Is(Ref(read.name, (own,)), Op("+", source, self.number([own], 0)))))
        self.add_rule(self.binder([]), Then(Is(Ref(value.name, (SORTS[sort][0],)), self.number([], 0))))
        head = own
        if sort == "number":
            head, earlier = self.pick([(own, Op("-", own, 1)), (Op("+", own, 1), own)])
            premise, amount = Is(Ref(link.name, (own,))), Ref(read.name, (earlier,))
            if self.chance(0.3):
                amount = If(Known(amount), amount, 0)
        else:
            part = Ref(read.name, (other,))
            where = [Is(Ref(link.name, (own, other))), Compare("<", other, own), *[Known(part)] * self.chance(0.4)]
            premise, amount = And(tuple(where)), part
            if self.chance(0.7):
                premise = Is(Ref(link.name, (own, self.pick(SORTS[sort]))))
                amount = Aggregate(self.pick(["sum", "sum", "max"]), part, And(tuple(where)))
        amount = Op(self.pick("+*"), amount, self.number([own], 0))
        if self.chance(0.3):
            amount = If(self.leaf([own]), amount, self.number([own], 0))
        cf = self.pick([1, 1, 0.9]) if "cfs" in self.features else 1
        self.add_rule(premise, Then(Is(Ref(value.name, (head,)), amount), cf))
        self.attributes += dict.fromkeys([read, value])

    def loop_members(self, kinds):
        labels, members = self.labels(), []
        for _ in range(self.pick([1, 2, 2, 3])):
            member = replace(self.new_attribute(self.pick(kinds)), default=None)
            members.append(replace(member, labels=labels) if self.chance(0.7) else member)
            self.declarations.append(members[-1])
        return members

    def loop_literal(self, members, scope, binds):
        member = self.pick(members)
        binds = binds and not member.ask
        return self.literal(member, self.binding_ref(member, scope) if binds else self.ref(member, scope, False))

    def loop_conclusion(self, member, scope, positive=True):
        cf = self.pick([1, 0.9, 0.9, 0.8, 0.5]) if "cfs" in self.features else 1
        return Then(self.literal(member, self.ref(member, scope, computed=False)), cf, positive)

    def recursion(self):
        members = self.loop_members(["yes/no", "yes/no", *{"any of"} & self.features])
        for member in members + members[:1]:
            scope = []
            self.add_rule(self.premise(scope, 1), self.loop_conclusion(member, scope))
            if self.chance(0.4, "against"):
                scope = []
                self.add_rule(self.premise(scope, 0), self.loop_conclusion(member, scope, positive=False))
        for member in members + self.random.choices(members, k=self.pick([0, 1, 2])):
            scope = []
            parts = [self.loop_literal(members, scope, binds=True) for _ in range(self.pick([1, 1, 2]))]
            if self.chance(0.7):
                parts.append(self.premise(scope, 1) if self.chance(0.3) else self.binder(scope))
            if self.chance(0.3, "or"):
                parts.append(Or((self.loop_literal(members, scope, binds=False), self.leaf(scope))))
            self.add_rule(conjoin(parts), self.loop_conclusion(member, scope))
        self.attributes += members

    def default_loop(self):
        """Members with rival or negative conclusions are read in the loop only by `consistent-with`."""
        members = self.loop_members(["yes/no", "yes/no", *sorted({"any of", "one of"} & self.features)])
        contested = [each for each in members if each.kind == "one of" or self.chance(0.4, "against")]
        simple, rules = [each for each in members if each not in contested], []
        for member in members + self.random.choices(members, k=self.pick([1, 2, 3])):
            scope = []
            parts = [self.binder(scope)]
            then = self.loop_conclusion(member, scope, positive=member not in contested or self.chance(0.5))
            if simple and self.chance(0.3):
                parts.append(self.loop_literal(simple, scope, binds=True))
            if member in contested and self.chance(0.7):
                parts.append(Consistent(then.literal, then.positive))
            elif not simple or self.chance(0.2):
                parts.append(Consistent(self.loop_literal(members, scope, binds=False), self.chance(0.5)))
            premise = conjoin(parts)
            if simple and self.chance(0.7):
                premise = Unless(premise, self.loop_literal(simple, list(scope), binds=self.chance(0.3)))
            rivals = [each for each in rules if each.conclusions[0].literal.ref.name == member.name]
            rules.append(self.add_rule(premise, then, rivals=rivals))
        if len(simple) > 1 and self.chance(0.6, "never"):
            self.never(*self.random.sample(simple, 2))
        self.attributes += members

    def score(self):
        loose = [each for each in self.attributes if not set(each.labels) & set(PARENTS)]
        if loose:
            items = Conditions(self.random, self.features, loose)
            points = self.random.choices([1, 1, 2, -1], k=self.random.randint(2, 4))
            self.scores.append(self.name("total"))
            self.declarations.append(Score(self.scores[-1], tuple((n, items.condition([], 1)) for n in points)))

    def cell(self, attribute):
        if self.chance(0.2):
            return ("any",)
        if attribute.kind != "number":
            return ("is", self.pick(attribute.values or (True, False)))
        low = self.pick(SORTS["number"])
        cells = [("..", low, low + 2), (self.pick(COMPARISONS[2:]), low)]
        return self.pick(cells + [("term", name) for name, _, _ in attribute.terms])

    def table(self):
        output, inputs = self.new_attribute(), self.random.sample(self.attributes, self.pick([1, 2]))
        results = {"yes/no": (True, False), "number": SORTS["number"]}.get(output.kind, output.values)
        cells = [tuple(map(self.cell, inputs)) for _ in range(self.random.randint(1, 4))]
        rows = [(row, self.pick(results), self.pick([1, 1, 0.7])) for row in cells + [()] * self.pick([0, 1])]
        refs = tuple(self.ref(each, []) for each in inputs)
        if first := output.kind in ("number", "one of") and len(cells) % 2 == 0:
            rows = {result: (row, result, 1) for row, result, _ in rows if row}.values()
        self.declarations.append(Table(self.name("table"), refs, self.ref(output, []), tuple(rows), first))
        self.declare(output)

    # Facts

    def keys(self, attribute):
        if attribute.name in PARENTS:
            return [tuple(filter(None, (each, PARENT_OF.get(each)))) for each in SORTS[attribute.name]]
        return list(product(*(SORTS[sort][:3] for sort in attribute.labels)))

    def answer(self, attribute):
        """What someone might say of an attribute: {value: cf}."""
        if attribute.name in PARENTS:
            return {True: 1}
        values = (True,) if attribute.kind == "yes/no" else attribute.values or SORTS["number"]
        cf = self.pick([0.9, 0.8, 0.7, 0.5, 0.3, 0.2, 0.1]) if self.chance(0.4, "cfs") else 1
        if attribute.kind != "number" and self.chance(0.2):
            return {self.pick(values): -cf}
        if attribute.kind == "yes/no" or self.chance(0.7):
            return {self.pick(values): cf}
        first, second = self.random.sample(values, 2)
        return {first: cf, second: self.pick([cf, 0.6])}

    def change(self, attribute, told):
        keys = self.keys(attribute)
        before = [args for name, args in told if name == attribute.name]
        if before and self.chance(0.4):
            return Change("retract", attribute.name, ((self.pick(before), {}),))
        if attribute.labels and attribute.kind != "any of" and self.chance(0.5):
            values = (True,) if attribute.kind == "yes/no" else attribute.values or SORTS["number"]
            chosen = self.random.sample(keys, self.random.randint(1, min(len(keys), 8)))
            return Change("tell_rows", attribute.name, tuple((args, {self.pick(values): 1}) for args in chosen))
        return Change("tell", attribute.name, ((self.pick(keys), self.answer(attribute)),))

    def history(self, theory, length):
        """First something about each input, then changes to anything."""
        attributes = theory.attributes()
        inputs = self.inputs + [attributes[each.name] for each in theory.all(Entity)]
        told = [(fact.literal.ref.name, fact.literal.ref.args) for fact in theory.all(Fact)]
        names, changes = tuple(attributes), []
        for attribute in inputs + self.random.choices(inputs * 3 + self.attributes, k=length):
            change = self.change(attribute, told)
            told += [(change.name, args) for args, _ in change.rows]
            changes.append(replace(change, reads=self.pick([(), (), (self.pick(names),), names, names])))
        return changes

    def facts(self):
        for attribute in self.attributes:
            if self.chance(0.3 if attribute in self.inputs else 0.05, "facts"):
                value, cf = next(iter(self.answer(attribute).items()))
                yield Fact(Is(Ref(attribute.name, self.pick(self.keys(attribute))), value), cf)


def random_case(random, always=(), never=()):
    share = random.choice([0.3, 0.5, 0.8])
    features = {each for each in FEATURES if random.random() < share}.union(always).difference(never)
    builder = Builder(random, features)
    theory = builder.build()
    theory.declarations += builder.facts()
    loose = [each for each in builder.attributes if not set(each.labels) & set(PARENTS)]
    queries = [Conditions(random, features, loose, builder.scores).condition([], 2) for _ in loose[:3]]
    case = Case(theory, builder.history(theory, random.randint(4, 12)), queries, random.getrandbits(32))
    if case.seed % 4 == 0:
        theory.declarations = [replace(d, coded=True) if type(d) is Attribute else d for d in theory.declarations]
    return case


def random_interview(random, never=(), always=()):
    """A case whose history is what is given beforehand, and the answers that the user has ready."""
    features = {each for each in FEATURES if random.random() < 0.5}.union(["questions"], always).difference(never)
    builder = Builder(random, features)
    theory = builder.build()
    concluded = [each for each in builder.attributes if each not in builder.inputs]
    goals = [each.name for each in concluded if not (each.ask and each.labels)]
    goals = [name for name in goals[:-1] if random.random() < 0.3] + goals[-1:]
    if not goals:
        return random_interview(random, never, always)
    theory.declarations.append(Goal(tuple(goals), "best-first" in features))
    history = []
    for attribute in theory.attributes().values():
        if attribute.ask or attribute in builder.inputs or attribute.name in PARENTS:
            keys = [args for args in builder.keys(attribute) if attribute.name in PARENTS or builder.chance(0.8)]
            history += [Change("tell", attribute.name, ((args, builder.answer(attribute)),)) for args in keys]
    return Case(theory, history, [], random.getrandbits(32))


def random_normal_program(random):
    """Rules of the form `if a and b unless c or d then e`, over one or two constants, and changes."""
    builder = Builder(random, {"relations"})
    shapes = random.choice([[()], [(), ("thing",)], [("thing",), ("thing", "thing")]])
    builder.inputs = [builder.declare(Attribute(f"given{n}", labels=random.choice(shapes))) for n in range(2)]
    heads = [Attribute(f"p{n}", labels=random.choice(shapes)) for n in range(random.randint(2, 5))]
    for head in heads:
        builder.declare(head)
    for head in heads + random.choices(heads, k=random.randint(0, 4)):
        scope = []
        parts = [builder.loop_literal(builder.inputs if builder.chance(0.8) else heads, scope, binds=True)]
        parts += [builder.loop_literal(heads, scope, binds=True) for _ in range(random.choice([0, 0, 1]))]
        premise, then = conjoin(parts), builder.loop_conclusion(head, scope)
        for _ in range(random.choice([0, 1, 1, 1, 2])):
            premise = Unless(premise, builder.loop_literal(heads, list(scope), binds=builder.chance(0.2)))
        builder.add_rule(premise, then)
        if isinstance(premise, Unless) and builder.chance(0.4):  # the reverse too, which makes a tie
            rival = premise.exception
            if all(arg in scope for arg in rival.ref.args if isinstance(arg, Var)):
                builder.add_rule(Unless(conjoin(parts), then.literal), Then(rival))
    theory = Theory(builder.declarations + builder.rules, SORTS)
    history = [
        replace(change, rows=tuple((args, {True: 1}) for args, _ in change.rows))
        for change in builder.history(theory, random.randint(3, 8))
    ]
    return Case(theory, history, [], random.getrandbits(32))


def _drawn(make, **options):
    # Hypothesis's own choices favour theories too bare for a rule to fire, so it draws only the seed.
    return strategies.randoms(use_true_random=True).map(lambda random: make(random, **options))


def cases(always=(), never=()):
    return _drawn(random_case, always=always, never=never)


def interviews(always=()):
    return _drawn(random_interview, always=always)


def normal_programs():
    return _drawn(random_normal_program)
