"""Syntax tree to checked knowledge base, in the passes that `_Checker.run` lists. One run finds every fault."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from educe.errors import Diagnostic, LoadError
from educe.language import registry
from educe.language.check.actions import check_action
from educe.language.check.assumptions import check_consequences, declare_assumables
from educe.language.check.codes import spread_codes
from educe.language.check.declarations import Declarer, name_clashes
from educe.language.check.defaults import Overrides, apply_nevers
from educe.language.check.definitions import check_function, take_functions
from educe.language.check.endorsements import add_copies, declare_endorsements, named
from educe.language.check.gates import ONLY_IF, check_gate
from educe.language.check.models import FamilyChecker
from educe.language.check.modules import join_modules
from educe.language.check.planning import default_goals, plan
from educe.language.check.rechecking import RuleChecker
from educe.language.check.resolver import Resolver
from educe.language.check.rules import check_advice, check_never, check_rule, check_score
from educe.language.check.scoping import close_scope, closed_condition
from educe.language.check.sheet_rows import SheetReader
from educe.language.check.statements import FactGroup
from educe.language.check.tables import TableChecker, as_rule, fitting_rows, make_lists, with_items_declared
from educe.language.check.types import EXPECT
from educe.language.check.undeclared import infer, subjects
from educe.language.check.units import check_units
from educe.language.ir import rulebase as ir
from educe.language.ir.values import strength
from educe.language.ir.vocabulary import Vocabulary
from educe.language.recent import worth_keeping
from educe.language.sources import MAX_ERRORS, Fault
from educe.language.syntax import tree as syntax
from educe.language.syntax.includes import Reader
from educe.names import did_you_mean, fold

T = TypeVar("T")


def check(text: str, name: str, path: Path | None, folder: Path) -> tuple[ir.RuleBase, dict[Path, bytes]]:
    """The knowledge base, and the other files that it read. Raises LoadError."""
    rulebase, files, errors = examine(text, name, path, folder)
    if errors:
        raise LoadError(errors)
    return rulebase, files


def examine(
    text: str, name: str, path: Path | None, folder: Path, buffers: Mapping[Path, str] | None = None
) -> tuple[ir.RuleBase, dict[Path, bytes], list[Diagnostic]]:
    """As much of the knowledge base as could be made, the other files that it read, and its errors."""
    rulebase = ir.RuleBase()
    reader = Reader(rulebase.sources, buffers)
    checker = _Checker(rulebase, reader, path or name)
    checker.run(reader.read(text, name, path, folder))
    errors = checker.diagnostics()
    if not errors:
        rulebase.sources.cells.clear()
    rulebase.files = [str(file.resolve()) for file in reader.files]
    return rulebase, reader.files, errors


def check_selection(
    reader: Reader, declarations: list[syntax.Declaration]
) -> tuple[ir.RuleBase | None, dict[int, list[syntax.Row]]]:
    """The knowledge base that some of a reader's declarations make, if they load; and the rows of each table."""
    rulebase = ir.RuleBase()
    rulebase.sources, reader.faults = reader.sources, []
    for module in reader.modules.values():
        module.own.clear()
    checker = _Checker(rulebase, reader)
    checker.run(declarations)
    rows = {pos: [row for _, row in own] for pos, own in checker.rows.items()}
    return None if checker.faults or checker.sheets.diagnostics else rulebase, rows


class _Checker:
    def __init__(self, rulebase: ir.RuleBase, reader: Reader, key: Hashable = None) -> None:
        self.rulebase, self.reader, self.faults = rulebase, reader, reader.faults
        self.key = key  # under which its rules are kept for the next load
        self.rule_checker: RuleChecker | None = None
        self.vocabulary = Vocabulary(rulebase, rulebase.spellings, reader.skipped)
        self.vocabulary.loading = True
        # What only a test names is no part of the knowledge base.
        self.testing = Vocabulary(rulebase, ChainMap({}, rulebase.spellings), reader.skipped)
        self.testing.loading, self.testing.faulty = True, self.vocabulary.faulty
        self.sheets = SheetReader(self.vocabulary, reader.open, self.faults)
        self.clauses: list[ir.Clause] = []
        self.rules: dict[str, syntax.Word] = {}
        self.overrides: list[tuple[str, syntax.Word]] = []
        self.untils: list[tuple[ir.Condition, int]] = []
        self.stated = FactGroup(self.vocabulary)
        self.threshold: syntax.Word | None = None
        self.families: dict[type, FamilyChecker] = {}  # those that are declared, by their kind of declaration
        self.rows: dict[int, list[tuple[str, syntax.Row]]] = {}

    def run(self, declarations: list[syntax.Declaration]) -> None:
        if self.reader.incomplete:
            return
        if self.reader.modules:
            self.rulebase.modules, self.rulebase.file_modules = self.reader.modules, self.reader.file_modules
            declarations = join_modules(self.rulebase, self.reader, declarations)
        declarations = with_items_declared(declarations)
        self._declare(declarations)
        reserved = self._declare_families(declarations)
        declarations = take_functions(self.vocabulary, declarations, subjects(declarations), self.faults)
        infer(self.vocabulary, list(self._with_rows(declarations)), reserved)
        self.faults += make_lists(self.vocabulary, declarations)
        if self.rulebase.has_codes:
            self.faults += spread_codes(self.vocabulary, declarations)
        self._build_models(declarations)  # before the rules, which may read the attributes that `observe` declares
        self.faults += name_clashes(self.rulebase)
        for definition in self.rulebase.definitions.values():
            self._try(self._function, definition)
        # In a module, what a name means depends on the other files.
        if self.key and not self.reader.modules and worth_keeping(sum(map(len, self.rulebase.sources.texts))):
            self.rule_checker = RuleChecker(self.key, self.vocabulary, self.reader.ends)
        for node in declarations:
            if step := _CHECKS.get(type(node)):
                self._try(step, self, node)
            if len(self.faults) > MAX_ERRORS:
                return
        if self.rule_checker:
            self.rule_checker.keep()
        self._finish()
        self._add_exceptions()
        if self.rulebase.endorsements:
            add_copies(self.rulebase, self.clauses, self.untils)
        self._plan()
        self.faults += check_units(self.rulebase, self.untils)

    def _declare(self, declarations: list[syntax.Declaration]) -> None:
        self.faults += declare_endorsements(self.rulebase, declarations)
        Declarer(self.vocabulary, self.faults).declare(declarations)
        self.faults += declare_assumables(self.vocabulary, declarations)

    def _declare_families(self, declarations: list[syntax.Declaration]) -> set[str]:
        """Gives the names of the attributes that their models will declare."""
        reserved: set[str] = set()
        for name, family in registry.FAMILIES.items():
            kind = getattr(syntax, name)
            if written := [node for node in declarations if type(node) is kind]:
                self.families[kind] = registry.module(family, "check").Checker(
                    self.vocabulary, self.sheets, self._header
                )
                reserved.update(self.families[kind].declare(written))
        return reserved

    def _build_models(self, declarations: list[syntax.Declaration]) -> None:
        for node in declarations:
            if family := self.families.get(type(node)):
                try:
                    self.clauses += family.build(node)
                except Fault as fault:
                    self.faults.append(fault)

    def _finish(self) -> None:
        rulebase = self.rulebase
        rulebase.facts, rulebase.loaded = list(self.stated.facts(placed=True)), self.sheets.loaded
        self.faults += self.stated.faults
        rulebase.aimed = bool(rulebase.goals)
        for family in self.families.values():
            self.clauses += family.finish(self.clauses)

    def _add_exceptions(self) -> None:
        rulebase = self.rulebase
        apply_nevers(self.clauses, rulebase)
        unread = self.reader.skipped - self.rules.keys()
        if overrides := [pair for pair in self.overrides if fold(pair[1].text) not in unread]:
            Overrides(rulebase, self.clauses, self.faults).apply(overrides, self.rules)

    def _plan(self) -> None:
        rulebase = self.rulebase
        self.faults += plan(rulebase, self.clauses)
        self.faults += check_consequences(rulebase)
        if not rulebase.goals:
            unread = default_goals(rulebase, self.clauses)
            rulebase.goals = list(map(self._open_goal, [each for each in unread if "." not in each.name] or unread))
        for module in rulebase.modules.values():
            if not module.goals:
                module.goals = list(map(self._open_goal, default_goals(rulebase, self.clauses, f"{module.name}.")))

    def diagnostics(self) -> list[Diagnostic]:
        sources = self.rulebase.sources
        found = [sources.diagnostic(f.pos, f.message, f.suggestion) for f in self.faults if f.message]
        order = {name: position for position, name in enumerate(sources.names)}
        found = sorted(
            dict.fromkeys(found + self.sheets.diagnostics),
            key=lambda d: (order.get(d.file, len(order)), d.file, d.line, d.column),
        )
        if len(found) > MAX_ERRORS:
            found[MAX_ERRORS:] = [Diagnostic(f"there are more errors; these are the first {MAX_ERRORS}", found[0].file)]
        return found

    def _try(self, step: Callable[..., object], *arguments: Any) -> None:
        try:
            step(*arguments)
        except Fault as fault:
            self.faults.append(fault)

    def _with_rows(self, declarations: list[syntax.Declaration]) -> Iterator[syntax.Declaration]:
        for node in declarations:
            yield node
            if isinstance(node, syntax.Table):
                self.rows[node.pos] = fitting_rows(self.sheets.table(node), self.faults)
                yield from [as_rule(node, self.rows[node.pos])] if self.rows[node.pos] else ()

    def _setting(self, node: syntax.Setting) -> None:
        value = node.value.value
        if node.word == "title":
            if self.rulebase.sources.file(node.pos) == 0 or not self.rulebase.title:
                self.rulebase.title = str(value)
        elif node.word == "language":
            self._language(node.value)
        elif not isinstance(value, int | float) or not 0 <= value < 1:
            raise Fault(node.value.pos, "a threshold is at least 0 and less than 1", "The usual one is 0.2.")
        elif self.threshold and self.threshold.value != value:
            hint = f"It is {self.threshold.text} at {self.rulebase.sources.place(self.threshold.pos)}. Keep one."
            raise Fault(node.value.pos, "the threshold is set twice", hint)
        else:
            self.threshold, self.rulebase.threshold = node.value, value

    def _attribute(self, node: syntax.Attribute) -> None:
        if option := next((each for each in node.options if each.word == ONLY_IF), None):
            self._add(check_gate, self.vocabulary.attribute(node.name.text, node.name.pos), option)

    def _language(self, word: syntax.Word) -> None:
        """As with the title, the first file's stands over those of what it includes."""
        rulebase, file = self.rulebase, self.rulebase.sources.file
        if rulebase.language and file(rulebase.language_pos) == file(word.pos):
            hint = f"It is {rulebase.language} at {rulebase.sources.place(rulebase.language_pos)}. Keep one."
            raise Fault(word.pos, "the language is set twice", hint)
        if file(word.pos) == 0 or not rulebase.language:
            rulebase.language, rulebase.language_pos = word.text, word.pos

    def _facts(self, node: syntax.Facts) -> None:
        self.stated.read(node.claims)

    def _facts_from(self, node: syntax.FactsFrom) -> None:
        self.sheets.facts(node, self.stated)

    def _header(
        self, name: str, kind: str, pos: int, notes: Sequence[syntax.Clause] = (), takes: Sequence[str] = ()
    ) -> ir.Rule:
        """Anything with notes may have a description, a source and endorsements. It `takes` any others."""
        end = self.reader.ends.get(pos, pos)
        if kind not in ("advice", "never"):
            self.rulebase.rules.append((name, (pos, end)))
        if not notes:
            return ir.Rule(name, kind, pos, end)
        texts = {note.word: str(note.values[0].value) for note in notes}
        for note in notes:
            if note.word not in ("description", "source", "endorsed", *takes):
                raise Fault(note.pos, f"this {kind} cannot have '{note.word}'")
        endorsed = named(self.vocabulary, (word for note in notes if note.word == "endorsed" for word in note.values))
        return ir.Rule(name, kind, pos, end, texts.get("description", ""), texts.get("source", ""), endorsed=endorsed)

    def _name(self, name: syntax.Word, notes: tuple[syntax.Clause, ...]) -> None:
        folded = fold(name.text)
        if earlier := self.rules.get(folded):
            hint = f"The first is at {self.rulebase.sources.place(earlier.pos)}. Rename one."
            self.faults.append(Fault(name.pos, f"two rules are named {name.text}", hint))
        self.rules[folded] = name
        for note in notes:
            if note.word == "overrides":
                self.overrides += ((folded, word) for word in note.values)

    def _resolved(self, check: Callable[[Resolver, Any, Any], T], rule: ir.Rule | ir.Attribute, node: object) -> T:
        resolver = Resolver(self.vocabulary)
        try:
            return check(resolver, rule, node)
        finally:
            self.faults += resolver.faults

    def _add(self, check: Callable[..., list[ir.Clause]], rule: ir.Rule | ir.Attribute, node: object) -> None:
        self.clauses += self._resolved(check, rule, node)

    def _rule(self, node: syntax.Rule) -> None:
        if node.premise is not None:
            self._name(node.name, node.notes)
        kind = "define" if node.premise is None else "rule"
        rule, checker = self._header(node.name.text, kind, node.pos, node.notes, ("overrides",)), self.rule_checker
        clauses = checker and checker.reuse(rule)
        self.clauses += clauses or self._resolved(checker.check if checker else check_rule, rule, node)

    def _function(self, definition: ir.Definition) -> None:
        self._resolved(check_function, self._header(definition.name, "define", definition.pos), definition)

    def _score(self, node: syntax.Score) -> None:
        self._add(check_score, self._header(node.head.name, "score", node.pos, node.notes), node)

    def _advice(self, node: syntax.Advice) -> None:
        self._add(check_advice, self._header(str(node.text.value), "advice", node.pos), node)

    def _action(self, node: syntax.Action) -> None:
        self._name(node.name, node.notes)
        rule = self._header(node.name.text, "action", node.pos, node.notes, ["priority"])
        if action := self._resolved(check_action, rule, node):
            self.rulebase.actions.append(action)

    def _table(self, node: syntax.Table) -> None:
        self._name(node.name, node.notes)
        rule = self._header(node.name.text, "table", node.pos, node.notes, ["from", "overrides"])
        if rows := self.rows[node.pos]:
            self.clauses += TableChecker(self.vocabulary, node, self.faults).clauses(rule, rows)

    def _condition(self, node: syntax.Node) -> ir.Condition:
        resolver = Resolver(self.vocabulary)
        condition = resolver.condition(node)
        self.faults += resolver.faults
        return condition if resolver.faults else close_scope(resolver, condition)[0]

    def _never(self, node: syntax.Never) -> None:
        rule = self._header("", "never", node.pos)
        written = self.rulebase.sources.excerpt(rule.pos, node.text.pos if node.text else rule.end)
        text = " ".join(written.partition("#")[0].split()).rstrip(": ")
        resolver = Resolver(self.vocabulary)
        never = check_never(resolver, rule._replace(description=text), node)
        self.faults += resolver.faults
        self.rulebase.nevers.append(never)

    def _goal(self, node: syntax.Goal) -> None:
        aiming = self.rulebase.module_at(node.pos) or self.rulebase
        start = len(aiming.goals)
        for target in node.targets:
            self._try(self._target, target)
        if node.best_first:
            aiming.best_first.append(aiming.goals[start:])
        if node.until:
            self.untils.append((self._condition(node.until), node.until.pos))
            aiming.until.append(self.untils[-1][0])

    def _stop(self, node: syntax.Stop) -> None:
        # A family's only model has no name of its own, and is filed as "the causes", for one.
        models, name = {key.removeprefix("the "): slot for key, slot in self.rulebase.models.items()}, node.model
        if fold(name.text) not in models:
            hint = did_you_mean(name.text, models, "Name a network or another model, or write: causes")
            raise Fault(name.pos, f"there is no model {name.text}", hint)
        self.rulebase.stops.append((models[fold(name.text)], self._condition(node.condition)))

    def _target(self, target: syntax.Reference) -> None:
        aiming = self.rulebase.module_at(target.pos) or self.rulebase
        for family in self.families.values():
            if goals := family.goals(target):
                aiming.goals += goals
                return
        attribute = self.vocabulary.attribute(target.name, target.pos)
        goal = self._open_goal(attribute)
        if target.arguments is not None:
            goal = ir.Goal(attribute.slot, Resolver(self.vocabulary).arguments(attribute, target))
            if any(type(argument) not in (ir.Constant, ir.Variable) for argument in goal.arguments):
                raise Fault(target.pos, "a goal's arguments are constants or variables")
        aiming.goals.append(goal)

    def _open_goal(self, attribute: ir.Attribute) -> ir.Goal:
        return ir.Goal(attribute.slot, tuple(ir.Variable(f"?{n}") for n in range(len(attribute.labels))))

    def _test(self, node: syntax.Test) -> None:
        self.rulebase.tests.append(ir.Test(str(node.name.value), node.pos, tuple(map(self._step, node.steps))))

    def _step(self, step: syntax.Clause) -> ir.Step:
        if step.word == "expect":
            return ir.Step(step.word, step.pos, (), tuple(filter(None, map(self._expectation, step.claims))))
        group = FactGroup(self.testing, step.word == "append").read(step.claims, bare=step.word == "retract")
        facts = group.facts()
        self.faults += group.faults
        return ir.Step(step.word, step.pos, facts)

    def _expectation(self, claim: syntax.Claim) -> ir.Expectation | None:
        resolver, cf = Resolver(self.testing, EXPECT), None
        try:
            if isinstance(claim.cf, syntax.Word):
                strength(claim.cf.value, claim.cf.pos)
                cf = ir.Constant(resolver.rounded(claim.cf, resolver.expression(claim.cf)).expression[0])
            return ir.Expectation(closed_condition(resolver, claim.statement), cf, claim.statement.pos)
        except Fault as fault:
            self.faults += [fault, *resolver.faults]
            return None


_CHECKS: dict[type, Callable[[_Checker, Any], None]] = {
    syntax.Setting: _Checker._setting,
    syntax.Attribute: _Checker._attribute,
    syntax.Facts: _Checker._facts,
    syntax.FactsFrom: _Checker._facts_from,
    syntax.Rule: _Checker._rule,
    syntax.Score: _Checker._score,
    syntax.Table: _Checker._table,
    syntax.Advice: _Checker._advice,
    syntax.Action: _Checker._action,
    syntax.Never: _Checker._never,
    syntax.Stop: _Checker._stop,
    syntax.Goal: _Checker._goal,
    syntax.Test: _Checker._test,
}
