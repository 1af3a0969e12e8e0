"""What all the checks share: which clauses can fire, what reads what, and places and words for them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from educe.authoring.lint import spans
from educe.authoring.lint.chains import ArithmeticTheory, RuleTheory
from educe.authoring.lint.findings import Finding, Site
from educe.authoring.lint.logic import Logic, instance
from educe.authoring.lint.reach import Reach, bands, constant, free_variables, needed_reads
from educe.authoring.lint.search import Theory, TooHard, every, solution
from educe.authoring.lint.terms import FULLY
from educe.consultation.base import Base
from educe.errors import Diagnostic
from educe.explain.wording import Bound, Words, rule_title
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjuncts, head, lookup_of, roots, walk
from educe.tms.store import Store

_MAX_ITEMS = 60  # of a score whose totals are listed
_MAX_TOTALS = 1000


def is_otherwise(rule: ir.Rule) -> bool:
    return rule.label == ir.OTHERWISE


def requirements(clause: ir.Clause) -> list[ir.Condition]:
    """All that a clause needs in order to fire."""
    clause = instance(clause, {})
    return [*conjuncts(clause.premise), *map(ir.Known, needed_reads(head(clause)))]


class _AsWritten(Words):
    """An entity's attribute stands with no arguments where it means the current instance."""

    def read(self, node: ir.Read | ir.Literal, bound: Bound) -> str:
        if all(type(argument) is ir.Variable and argument.name[0] != "?" for argument in node.arguments):
            return self.subject(node.slot, ())
        return super().read(node, bound)

    def formal(self) -> Words:
        return self


def _names_kinds(attribute: ir.Attribute) -> bool:
    """Whether its rules only say that other things are such a thing, as a penguin is a bird."""
    premises = (clause.premise for clause in attribute.clauses)
    return attribute.kind == ir.YES_NO and all(type(each) is ir.Literal and not each.negated for each in premises)


class Survey:
    def __init__(self, rulebase: ir.RuleBase, now_and_then: Callable[[], None] = lambda: None) -> None:
        self.rulebase, self.attributes = rulebase, rulebase.attributes
        self.base = Base(rulebase)  # with none of the host's functions, so a check calls none
        self.words = _AsWritten(self.base, Store(self.base.schema), rulebase.spellings, english=False)
        self.reach = reach = Reach(rulebase, self._exclude_each_other)
        self.logic = Logic(reach, reach.threshold)
        self.arithmetic = ArithmeticTheory(self.logic)
        # A program that gives the facts may give a bird, and not say what kind.
        kinds = (a.slot for a in self.attributes if not reach.interviews and a.declared and _names_kinds(a))
        self.chains = RuleTheory(self.logic, 16, 8, reach.inputs.union(kinds))
        self.too_hard: dict[ir.Rule, None] = {}
        for group in rulebase.groups:
            now_and_then()
            self._work_out(group)
        self.certain = self.cases(FULLY)

    def cases(self, level: float) -> RuleTheory:
        """A theory in which to look for a case."""
        return RuleTheory(Logic(self.reach, level, definite=True), 100, 100, self.reach.inputs)

    def _work_out(self, group: ir.Group) -> None:
        reach = self.reach
        clauses = [clause for slot in group.slots for clause in self.attributes[slot].clauses]
        reach.dead.update(id(clause) for clause in clauses if not self.can_hold(clause, requirements(clause)))
        reach.work_out(group)
        if group.kind != ir.ACYCLIC:
            reach.dead.update(id(c) for c in clauses if not c.in_block and reach.highest(c.premise) <= reach.threshold)
        elif len(clauses) == 1 and type(clauses[0].value) is ir.Points and clauses[0].slot not in reach.inputs:
            self._list_totals(clauses[0])

    def can_hold(self, clause: ir.Clause, conditions: list[ir.Condition], theory: Theory | None = None) -> bool:
        """Whether some of a clause's conditions may hold together. In doubt, they may."""
        # A complete table has rows for combinations that other rules keep apart.
        theory = theory or (self.arithmetic if clause.rule.kind == "row" and not self._overridden(clause) else None)
        formula = every(map(self.logic.strength if clause.in_block else self.logic.believed, conditions))
        try:
            return solution(formula, theory or self.chains) is not None
        except TooHard:
            self.too_hard[clause.rule] = None
            return True

    def _exclude_each_other(self, first: ir.Clause, second: ir.Clause) -> bool:
        if repr(first.arguments) != repr(second.arguments) or free_variables(first) or free_variables(second):
            return False
        return not self.can_hold(first, [*requirements(first), *requirements(second)], self.arithmetic)

    def _overridden(self, clause: ir.Clause) -> bool:
        return type(clause.premise) is ir.Unless and clause.premise.reason != ir.OTHERWISE

    def _list_totals(self, clause: ir.Clause) -> None:
        """Items that exclude each other, such as the bands of one measurement, count once."""
        score = instance(clause, {}).value
        assert type(score) is ir.Points
        points = [constant(each) for each in score.points]
        if None in points or len(points) > _MAX_ITEMS:
            return
        items, totals = score.items, {0}
        for band in bands(len(items), lambda a, b: not self.can_hold(clause, [items[a], items[b]], self.arithmetic)):
            totals |= {round(total + points[number], 9) for total in totals for number in band}
            if len(totals) > _MAX_TOTALS:
                return
        bounds = self.reach.bounds[clause.slot]
        bounds.values = spans.meet(bounds.values, spans.join(map(spans.point, totals)))
        bounds.whole = all(total % 1 == 0 for total in totals)

    # The text

    @cached_property
    def originals(self) -> list[ir.Attribute]:
        """All the attributes but the copies that `without` made."""
        return [each for each in self.attributes if not each.origin]

    @cached_property
    def rules(self) -> dict[ir.Rule, list[ir.Clause]]:
        """Each rule, row, definition, score and advice with its conclusions, in file order."""
        written = (a for a in self.originals if a.role not in (ir.APPLIES, ir.MATCHED, ir.MODEL, ir.ABDUCED))
        rules: dict[ir.Rule, list[ir.Clause]] = {}
        for clause in (clause for attribute in written for clause in attribute.clauses):
            rules.setdefault(clause.rule, []).append(clause)
        return dict(sorted(rules.items(), key=lambda item: (item[0].pos, item[0].row or ())))

    @cached_property
    def policy_tables(self) -> list[list[ir.Table]]:
        """Each table with a hit policy, as it is held for each of its results."""
        lookups = (filter(None, map(lookup_of, clauses)) for clauses in self.rules.values())
        return [
            tables
            for own in lookups
            if (tables := list({each.table.rows[0].slot: each.table for each in own}.values()))
        ]

    @cached_property
    def overriding(self) -> set[ir.Rule]:
        return {clause.rule for a in self.attributes if a.role == ir.APPLIES for clause in a.clauses}

    @cached_property
    def nodes(self) -> list[tuple[ir.Rule, ir.Node]]:
        """Every part of what rules, advice, actions and `never` lines read."""
        return [(rule, node) for rule, own in self._roots() for node in walk(own)]

    def _roots(self) -> Iterator[tuple[ir.Rule, list[ir.Node]]]:
        for rule, clauses in self.rules.items():
            for clause in clauses:
                holes = (part for part in self.attributes[clause.slot].template if not isinstance(part, str))
                yield rule, [*roots(clause), *holes]
                if lookup := lookup_of(clause):
                    cells = (cell for row in lookup.table.rows for cell in conjuncts(row.premise))
                    yield rule, list({id(cell): cell for cell in cells}.values())
        for action in self.rulebase.actions:
            yield action.rule, [action.condition, *(part for each in action.operations for part in each.operands)]
        for never in self.rulebase.nevers:
            yield never.rule, never.nodes

    def at(self, pos: int) -> Site:
        return Site(self.rulebase.sources.diagnostic(pos))

    def place(self, rule: ir.Rule) -> Site:
        line = self.rulebase.sources.diagnostic(rule.pos)
        return Site(Diagnostic("", *rule.row), line) if rule.row else Site(line)

    def place_of(self, pattern: str, rule: ir.Rule) -> Site:
        """Where a pattern's group first stands in a rule, or else the rule."""
        found = re.search(pattern, self.rulebase.sources.excerpt(rule.pos, rule.end), re.IGNORECASE)
        if found is None:
            return self.place(rule)
        first = self.at(rule.pos)
        return first if first.accepted else self.at(rule.pos + found.start(1))

    def title(self, rule: ir.Rule) -> str:
        if rule.kind == "row":
            return f"{'the otherwise row' if is_otherwise(rule) else rule.label} of table {rule.table}"
        return f"this {rule.kind}" if rule.kind in ("advice", "never") else rule_title(rule)

    def cite(self, rule: ir.Rule) -> str:
        return f"{self.title(rule)} ({rule.place or self.rulebase.sources.place(rule.pos)})"

    def statement(self, clause: ir.Clause) -> str:
        """What a clause concludes, with no CF."""
        return self.words.conclusion(clause._replace(cf=ir.Constant(-1 if clause.against else 1)), {})

    def cut_short(self, rule: ir.Rule, check: str) -> Finding:
        message = f"the check for {check} reached its limit at {self.title(rule)}, and may have missed some"
        hint = "Mend any warnings above. Simpler conditions, or fewer rules for one conclusion, are checked in full."
        return Finding(self.place(rule), message, hint, cut_short=True)
