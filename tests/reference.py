"""A slow evaluator of the rule language, written to be plainly right. It shares no code with educe.

It tries every rule on every tuple of constants, and repeats until nothing changes.
"""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product

import networkx

from reference_beliefs import Evidence, accumulate
from reference_conditions import World, variables
from reference_syntax import (
    And,
    Compare,
    Consistent,
    Define,
    Entity,
    Fact,
    Fuzzy,
    If,
    In,
    Is,
    Known,
    Measure,
    Never,
    Not,
    Op,
    Or,
    Ref,
    Rule,
    Score,
    Table,
    Then,
    Unless,
    Var,
    children,
    walk,
)

ALWAYS = And(())
ROUNDING = 1e-14  # a computed CF as small as this is what rounding left of zero


class Stated(dict):
    """A fact as the knowledge base gave it."""


def stated(theory):
    """The given facts that a consultation starts with: {(name, args): {value: cf}}."""
    given = {}
    for fact in theory.all(Fact):
        given = tell(theory, given, fact.literal.ref.name, fact.literal.ref.args, {fact.literal.value: fact.cf})
    return {key: Stated(cfs) for key, cfs in given.items()}


def tell(theory, given, name, args, cfs):
    attribute = theory.attributes()[name]
    if all(cf < 0 for cf in cfs.values()):
        kept = given.get((name, args), {})
    else:
        kept = dict.fromkeys(attribute.values, -1) if attribute.kind == "any of" else {}
    return given | {(name, args): kept | cfs}


def retract(theory, given, name, args):
    """A fact that replaced a stated one gives way to it."""
    own = stated(theory)
    if (name, args) in given.keys() & own.keys() and not isinstance(given[name, args], Stated):
        return given | {(name, args): own[name, args]}
    return _without(theory, given, name, args)


def _without(theory, given, name, args):
    """An instance takes its children with it, and what was told about it."""
    entities, own = {each.name for each in theory.all(Entity)}, stated(theory)
    left = {key: cfs for key, cfs in given.items() if key != (name, args)}
    if name in entities and given.get((name, args), {}).get(True, 0) > 0:
        for other, of in list(left):
            if other != name and (name, args[0]) in zip(theory.attributes()[other].labels, of, strict=True):
                left = _without(theory, left, other, of)
                left |= {(other, of): own[other, of]} if (other, of) in own and other not in entities else {}
    return left


def has_conflict(world):
    broken = any(world.holds(And(never.parts), {}, sure=True) for never in world.theory.all(Never))
    return broken or any(world.beliefs(*key).conflict for key in world.stored())


class Reference:
    def __init__(self, theory):
        self.theory = theory
        self.attributes = theory.attributes()
        self._reads = cache(self._reads)
        rules = theory.all(Rule)
        rules += [Rule("", ALWAYS, (Then(Is(each.ref, each.expression)),)) for each in theory.all(Define)]
        rules += [rule for table in theory.all(Table) for rule in _table_rules(table)]
        self.rules = [self._for_each_instance(self._amended(rule)) for rule in rules]
        self.graph, self.strict = self._dependencies()

    def run(self, given):
        """The World that follows from the given facts."""
        applying = given
        while True:  # each round settles the `only if` conditions of one more layer
            world = self._run(applying)
            shut = {a.name for a in self.attributes.values() if a.only_if and not world.holds(a.only_if, {}, sure=True)}
            if applying == (applying := {key: cfs for key, cfs in given.items() if key[0] not in shut}):
                return world

    def _run(self, given):
        evidence = {}
        for group in _groups(self.graph):
            evidence = self._well_founded(group, given, evidence)
        world = World(self.theory, given, evidence)
        world.unspecified = self._unspecified(world)
        return world

    def leaves_open(self, item, world, in_block=False):
        """The language does not say what a measure or a Sugeno block makes of a belief that is in doubt."""
        summaries = (item,) if in_block else tuple(each for each in walk(item) if isinstance(each, Measure))
        if not summaries:
            return False
        doubtful = {
            node
            for name, args in world.stored()
            if any(each.lo != each.hi for each in world.beliefs(name, args).values.values())
            for node in self._nodes(name)
        }
        doubtful |= {name for name in world.scores if doubtful & set(self.graph.predecessors(name))}
        return bool(self._reads(summaries, strict=False) & doubtful)

    def _unspecified(self, world):
        nodes = {score.name for score in world.scores.values() if self.leaves_open(score, world)}
        for rule in self.rules:
            in_block = any(self.attributes[then.literal.ref.name].weighting for then in rule.conclusions)
            if self.leaves_open((rule, *self._all_overriders(rule)), world, in_block):
                nodes |= {each for then in rule.conclusions for each in self._nodes(then.literal.ref.name)}
        nodes |= {each for node in nodes for each in networkx.descendants(self.graph, node)}
        return {name for name in self.attributes if nodes.intersection(self._nodes(name))}

    # What entities and `never` add to a rule

    def _for_each_instance(self, rule):
        parents = {entity.name: entity.parent for entity in self.theory.all(Entity)}
        named = {each.sort for each in walk(rule) if isinstance(each, Var) and each.implicit}
        if not named:
            return rule
        line = max((_ancestry(name, parents) for name in named), key=len)
        top = max(line.index(name) for name in named)
        links = [
            Is(Ref(name, tuple(Var(label, label, True) for label in self.attributes[name].labels)))
            for name in line[: max(top, 1)]
        ]
        return replace(rule, premise=And((*links, rule.premise)))

    def _amended(self, rule):
        if not rule.name or not any(isinstance(each, Unless | Consistent) for each in walk(rule.premise)):
            return rule
        premise = rule.premise
        for never in self.theory.all(Never):
            for then in rule.conclusions:
                for part in never.parts:
                    if _concludes(then, part):
                        pairs = zip(_places(part), _places(then.literal), strict=True)
                        same = [Compare("=", _apart(ours), theirs) for ours, theirs in pairs]
                        others = [_apart(other) for other in never.parts if other is not part]
                        premise = Unless(premise, And((*same, *others)))
        return replace(rule, premise=premise)

    # The order of evaluation. A node is an attribute, or one value of an `any of`.

    def _nodes(self, name, value=None):
        attribute = self.attributes[name]
        if attribute.kind != "any of":
            return [name]
        return [(name, each) for each in attribute.values if each == value or not isinstance(value, str)]

    def _reads(self, item, strict):
        """The nodes that `item` reads; if `strict`, less those behind `unless` and `consistent-with`."""
        match item:
            case Consistent() if strict:
                return set()
            case Unless(part) if strict:
                return self._reads(part, strict)
            case Is(ref, value):
                return {*self._nodes(ref.name, value), *self._reads(value, strict)}
            case In(ref, values):
                return {each for value in values for each in self._nodes(ref.name, value)}
            case Ref(name):
                return set(self._nodes(name))
        return {each for child in children(item) for each in self._reads(child, strict)}

    def _overriders(self, rule):
        return [other for other in self.rules if rule.name in other.overrides]

    def _all_overriders(self, rule):
        return [each for other in self._overriders(rule) for each in (other, *self._all_overriders(other))]

    def _exceptions(self, rule):
        found = set()
        for other in self._overriders(rule):
            found |= self._reads(_applying(other, rule), strict=False) | self._exceptions(other)
        return found

    def _dependencies(self):
        graph, strict = networkx.DiGraph(), networkx.DiGraph()
        for each in (graph, strict):
            each.add_nodes_from(node for name in self.attributes for node in self._nodes(name))
            for score in self.theory.all(Score):
                each.add_edges_from((node, score.name) for node in self._reads(score.items, strict=False))
        for rule in self.rules:
            for then in rule.conclusions:
                used = (rule.premise, then.literal.value, then.cf)
                for head in self._nodes(then.literal.ref.name, then.literal.value):
                    strict.add_edges_from((node, head) for node in self._reads(used, strict=True))
                    everything = self._reads(used, strict=False) | self._exceptions(rule)
                    graph.add_edges_from((node, head) for node in everything)
        return graph, strict

    # Fixed points

    def _well_founded(self, group, given, earlier):
        """Start with every exception in the group open, and narrow them a round at a time."""
        loops = _groups(self.strict.subgraph(group))
        assumed, last = World(self.theory, given, earlier, pending=group), None
        while True:
            evidence = earlier
            for loop in loops:
                evidence = self._least(loop, given, evidence, assumed)
            if evidence == last or not self.graph.subgraph(group).edges:
                return evidence
            assumed, last = World(self.theory, given, evidence), evidence

    def _least(self, loop, given, earlier, assumed):
        """Start with no evidence in the loop, and run its rules until they add none."""
        evidence = earlier
        while True:
            found = self._evidence(loop, World(self.theory, given, evidence, assumed))
            found = earlier | {key: earlier.get(key, {}) | values for key, values in found.items()}
            if _same(found, evidence) or not self.strict.subgraph(loop).edges:
                return found
            evidence = found

    def _evidence(self, loop, world):
        contributions, blocks = defaultdict(list), defaultdict(list)
        # Numbers that come from other instances are no loop of beliefs, so their evidence adds up as usual.
        computed = any(node in self.attributes and self.attributes[node].kind == "number" for node in loop)
        for rule in self.rules:
            looping = not computed and bool(self._reads(rule.premise, strict=True) & loop)
            for then in rule.conclusions:
                if loop.isdisjoint(self._nodes(then.literal.ref.name, then.literal.value)):
                    continue
                if self.attributes[then.literal.ref.name].weighting:
                    for key, number, strength in self._strengths(rule, then, world):
                        blocks[key].append((number, strength))
                    continue
                for sure in (True, False):
                    for key, value, cf in self._contributions(rule, then, world, sure):
                        if loop.issuperset(self._nodes(key[0], value)):
                            contributions[key, value].append((cf, sure, looping))
        for key, pairs in blocks.items():
            attribute = self.attributes[key[0]]
            if all(number is not None for number, _ in pairs):
                whole = sum(strength for _, strength in pairs) if attribute.weighting == "weighted-mean" else 1
                value = sum(number * strength for number, strength in pairs) / whole
                if _fits(attribute, value):
                    contributions[key, value] = [(1, sure, False) for sure in (True, False)]
        evidence = defaultdict(dict)
        for (key, value), found in contributions.items():
            evidence[key][value] = Evidence(*_measures(found, sure=True), *_measures(found, sure=False))
        return evidence

    def _strengths(self, rule, then, world):
        """In a Sugeno block: each firing's number, or None if that is unknown, and its strength."""
        ref = then.literal.ref
        for bound in world.bindings(rule.premise, {}):
            if (premise := world.cf(rule.premise, bound)) > ROUNDING:
                [(number, cf)] = world.candidates(then.literal.value, bound, True) or [(None, 1)]
                strength = Fraction(min(premise, cf) * then.cf).limit_denominator(10**9)
                yield (ref.name, world.arguments(ref, bound)), number, strength

    def _contributions(self, rule, then, world, sure):
        ref = then.literal.ref
        for bound in world.matches(rule.premise, {}, sure):
            premise, args = world.cf(rule.premise, bound, sure), world.arguments(ref, bound)
            if self._overridden(rule, args, world.assumed, not sure):
                continue
            # Of the ways in which values in doubt may turn out, the strongest counts for each result.
            strongest = {}
            choices = (world.candidates(each, bound, sure) for each in (then.literal.value, then.cf))
            for (value, value_cf), (cf, cf_cf) in product(*choices):
                if ROUNDING < abs(cf) <= 1 and _fits(self.attributes[ref.name], value):
                    result = (value, 1 if (cf > 0) == then.positive else -1)
                    strength = min(premise, value_cf, cf_cf) * abs(float(cf))
                    strongest[result] = max(strength, strongest.get(result, 0))
            for (value, sign), strength in strongest.items():
                yield (ref.name, args), value, sign * strength

    def _overridden(self, rule, args, world, sure):
        for other in self._overriders(rule):
            premise = _applying(other, rule)
            applies = any(
                world.arguments(then.literal.ref, bound) == args and world.believed(world.cf(premise, bound, sure))
                for bound in world.bindings(other.premise, {})
                for then in other.conclusions
            )
            if applies and not self._overridden(other, args, world, not sure):
                return True
        return False


def _groups(graph):
    """The graph's strongly connected components, each after those that it depends on."""
    condensed = networkx.condensation(graph)
    return [condensed.nodes[each]["members"] for each in networkx.topological_sort(condensed)]


def _same(new, old):
    """Equal but for rounding, on which a loop could otherwise creep for ever."""

    def flat(evidence):
        return {
            (key, value): [round(measure, 13) for measure in children(each)]
            for key, values in evidence.items()
            for value, each in values.items()
        }

    return flat(new) == flat(old)


def _measures(contributions, sure):
    cfs = [(cf, looping) for cf, surely, looping in contributions if surely == sure]
    mb = accumulate([cf for cf, looping in cfs if cf > 0 and not looping])
    md = accumulate([-cf for cf, _ in cfs if cf < 0])
    return max([mb] + [cf for cf, looping in cfs if looping]), md


def _fits(attribute, value):
    if attribute.bounds:
        return attribute.bounds[0] <= value <= attribute.bounds[1]
    return not attribute.values or value in attribute.values


def _ancestry(name, parents):
    return [name, *_ancestry(parents[name], parents)] if name else []


def _concludes(then, part):
    positive = then.positive == (not isinstance(then.cf, int | float) or then.cf > 0)
    alike = then.literal.value == part.value or isinstance(then.literal.value, Var)
    return positive and alike and then.literal.ref.name == part.ref.name


def _places(literal):
    return (*literal.ref.args, literal.value)


def rewrite(item, change):
    """`item` with `change` applied to each of its nodes, from the leaves up."""
    parts = [rewrite(child, change) for child in children(item)]
    if isinstance(item, tuple):
        return tuple(parts)
    return change(type(item)(*parts) if parts else item)


def _apart(item):
    """`item` with variables that no rule has."""
    return rewrite(item, lambda each: replace(each, name=f"never {each.name}") if type(each) is Var else each)


def _applying(winner, loser):
    """The winner's premise, less its `consistent-with` on what both rules conclude."""
    both = set.intersection(*({then.literal.ref.name for then in r.conclusions} for r in (winner, loser)))
    return rewrite(
        winner.premise, lambda each: ALWAYS if isinstance(each, Consistent) and each.literal.ref.name in both else each
    )


def _table_rules(table):
    def matches(cells):
        return And(tuple(_cell_condition(*pair) for pair in zip(table.inputs, cells, strict=True)))

    if table.first:
        value = Op("/", 1, 0)  # which has no value
        for cells, result, _ in reversed(table.rows):
            tests = tuple(each for each in matches(cells).parts if each != ALWAYS)
            value = If(And(tests), result, value) if tests else result
        instances = tuple(Compare("=", each, each) for each in variables(table.inputs))
        yield Rule("", And(instances), (Then(Is(table.output, value)),))
        return
    any_row = Or(tuple(matches(cells) for cells, _, _ in table.rows if cells))
    otherwise = Unless(And(tuple(map(Known, table.inputs))), any_row)
    for cells, value, cf in table.rows:
        then = Then(Is(table.output), cf, False) if value is False else Then(Is(table.output, value), cf)
        premise = matches(cells) if cells else otherwise
        # A row is run for each instance that the table names, even where its own cell is `any`.
        instances = tuple(Compare("=", each, each) for each in variables(table.inputs))
        yield Rule("", And((premise, *instances)), (then,))


def _cell_condition(ref, cell):
    match cell:
        case ("any",):
            return ALWAYS
        case ("is", False):
            return Not(Is(ref))
        case ("is", value):
            return Is(ref, value)
        case ("term", name):
            return Fuzzy(ref, name)
        case ("..", low, high):
            return And((Compare(">=", ref, low), Compare("<=", ref, high)))
    return Compare(cell[0], ref, cell[1])
