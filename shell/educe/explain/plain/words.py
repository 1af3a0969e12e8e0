"""Values, conditions and expressions in plain words."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import date
from typing import Any, assert_never

from educe.calculus.arithmetic import TEXT_FUNCTIONS, Interval, is_number
from educe.calculus.calendar import Amount
from educe.calculus.series import Series
from educe.explain.claims import Claim
from educe.explain.plain import phrases
from educe.explain.plain.models import ModelWords, spaced, spaced_name
from educe.explain.wording import Bound, Words, is_implied, is_test, visible
from educe.language.ir import rulebase as ir
from educe.language.ir.texts import Code, Text
from educe.language.ir.vocabulary import TODAY
from educe.language.ir.walking import negate, own_variables

_READINGS = 6


class PlainWords(Words):
    """It stands wherever `Words` does. `author` is the wording that it is the twin of."""

    def __init__(self, author: Words) -> None:
        super().__init__(author.program, author.store, author.spellings)
        self.author, self.threshold, self.models = author, author.program.threshold, ModelWords(self)
        self.brief, self.language = True, author.program.language

    def text(self, written: str) -> str:
        """One of the author's texts, on one line."""
        return " ".join(self.language.text(written).split())

    def again(self, text: str) -> str:
        """The plain form of a text that the author's wording has `noted`."""
        return self.author.twins[text](self) if text in self.author.twins else text

    def claim(self, claim: Claim) -> str:
        text = phrases.STANCES[claim.stance].format(clause=self.condition(claim.node, claim.bound))
        text = phrases.STRONGEST.format(clause=text) if claim.contested else text
        return qualified(text, claim.cf, type(claim.node) is ir.Fuzzy) if claim.stance == "holds" else text

    # Values and things

    def value(self, value: Any) -> str:
        if isinstance(value, Series):
            last = self.value(value.readings(max(len(value) - _READINGS, 0)))
            return phrases.READINGS.format(count=len(value), last=last) if len(value) > _READINGS else last
        if isinstance(value, Interval):
            return phrases.BETWEEN.format(low=self.value(value.low), high=self.value(value.high))
        if isinstance(value, list):
            items = [phrases.GAP if item is None else self.value(item) for item in value]
            return self.comma.join(items + [phrases.AND_MORE] * getattr(value, "cut", False)) or phrases.NO_VALUES
        return super().value(value)

    def amount(self, attribute: ir.Attribute, value: Any) -> str:
        if attribute.element and value:
            return phrases.all_of([self.amount(attribute.element, item) for item in value])
        named = type(value) is str and value in attribute.values and value not in attribute.wordings
        return spaced(self.author.value(value)) if named else super().amount(attribute, value)

    def question(self, attribute: ir.Attribute, arguments: Sequence[Any], shown: Sequence[str] = ()) -> str:
        return " ".join(self.fill(attribute.ask, attribute, arguments, shown).split())

    def subject(self, slot: int, arguments: Sequence[Any], shown: Sequence[str] = (), negated: bool = False) -> str:
        """A yes/no attribute's is a clause, and any other's a thing."""
        attribute = self.attributes[self.attributes[slot].owner]
        names = shown or [self.value(argument) for argument in arguments]
        if attribute.means:
            text = self.fill(attribute.means, attribute, arguments, shown)
            return phrases.deny(text) if negated and attribute.kind == ir.YES_NO else text
        if attribute.role == ir.ENTITY:
            kind = phrases.one(spaced(attribute.name))
            form = (
                phrases.SOME_INSTANCE
                if arguments[0] is None
                else phrases.INSTANCE_IN
                if names[1:]
                else phrases.INSTANCE
            )
            text = form.format(name=names[0], kind=kind, parent=names[-1])
            return phrases.deny(text) if negated else text
        if attribute.role == ir.ADVICE:
            return phrases.ADVISED[negated].format(text=self.advice(attribute, arguments, phrases.UNKNOWN))
        if attribute.role == ir.APPLIES:
            text = self.text(attribute.clauses[0].rule.description)
            return (phrases.EXCEPTION if text else phrases.AN_EXCEPTION)[negated].format(text=text)
        if attribute.role == ir.GATE:
            return phrases.FOLLOW_UP[negated]
        if attribute.role == ir.MATCHED:
            return phrases.ROW_FITS[negated]
        if attribute.ask:
            text = phrases.ANSWER_TO.format(question=self.question(attribute, arguments, shown))
            yes_no = attribute.kind == ir.YES_NO
            return phrases.IS[0].format(subject=text, value=phrases.YES_NO[negated]) if yes_no else text
        if attribute.name == TODAY and attribute.kind == ir.DATE:
            return phrases.TODAY
        if attribute.kind == ir.YES_NO:
            form = (phrases.HOLDS_FOR if names else phrases.HOLDS)[negated]
        else:
            form = phrases.NAMED_OF if names else phrases.NAMED
        return form.format(name=spaced_name(attribute.name), arguments=phrases.all_of(names))

    def _statement(self, attribute: ir.Attribute, subject: str, value: str | None, negated: bool) -> str:
        if attribute.role == ir.MEMBER:
            whole = self.attributes[attribute.parent]
            forms = phrases.LISTED if not whole.means else phrases.INCLUDE if whole.wordings else phrases.AMONG
            return forms[negated].format(subject=subject, value=value or self.amount(whole, attribute.values[0]))
        if attribute.element and value is not None:
            return phrases.LIST_IS[negated].format(subject=subject, value=value)
        return subject if value is None else phrases.IS[negated].format(subject=subject, value=value)

    def sought(self, slot: int, arguments: tuple[ir.Expression, ...], bound: Bound) -> str:
        """What finding out an attribute finds out."""
        subject, yes_no = self.read(ir.Read(slot, arguments), bound), self._is_clause(slot)
        return phrases.WHETHER.format(clause=subject) if yes_no else subject

    def _is_clause(self, slot: int) -> bool:
        return self.attributes[self.attributes[slot].owner].kind == ir.YES_NO

    def term(self, term: Any) -> str:
        """Without its `not`, which belongs to the clause."""
        text, doublings = spaced(self.value(term.name)), round(math.log2(term.power))
        for _ in range(abs(doublings)):
            text = (phrases.VERY if doublings > 0 else phrases.SOMEWHAT).format(term=text)
        return text

    def read(self, node: ir.Read | ir.Literal, bound: Bound) -> str:
        attribute = self.attributes[self.attributes[node.slot].owner]
        arguments = self.program.parts.arguments(self.store, node.arguments, bound)
        shown = [
            self.value(value)
            if value is not None
            else phrases.one(spaced(label.lstrip("?")))
            if type(written) is ir.Variable
            else self.expression(written, bound)
            for written, value, label in zip(node.arguments, arguments, attribute.labels, strict=True)
        ]
        return self.subject(node.slot, arguments, shown, type(node) is ir.Literal and node.negated)

    # Expressions

    def expression(self, node: ir.Expression, bound: Bound, tightness: int = 0) -> str:
        match node:
            case ir.Constant(Amount(count, unit)):
                return phrases.AMOUNTS[unit][count != 1].format(count=self.value(count))
            case ir.Call("amount", (count, ir.Constant(unit))):
                return phrases.AMOUNTS[unit][1].format(count=f"({self.expression(count, bound)})")
            case ir.Call(function, operands) if function in TEXT_FUNCTIONS or function == "date":
                return self._of_texts(function, operands, bound)
            case ir.Constant() | ir.Read() | ir.Members():
                return super().expression(node, bound)
            case ir.Variable(name):
                return self.value(bound[name]) if name in bound else phrases.SOME_VALUE
            case ir.Arithmetic(("*",), (ir.Constant(-1), operand)):
                return phrases.NEGATIVE.format(self.expression(operand, bound, 1))
            case ir.Arithmetic(operators, operands):
                first, *rest = (self.expression(operand, bound, 2) for operand in operands)
                pairs = zip(operators, rest, strict=True)
                text = first + "".join(f" {phrases.OPERATORS[operator]} {each}" for operator, each in pairs)
                return f"({text})" if tightness > 1 else text
            case ir.Call(function, operands, declared):
                texts = [self.expression(operand, bound, 2) for operand in operands]
                if function == "list":
                    return ", ".join(texts) or phrases.NO_VALUES
                if function in phrases.FUNCTIONS:
                    return phrases.FUNCTIONS[function].format(*texts)
                return self.called(declared.name if declared else function, texts)
            case ir.Aggregate(function, expression, where):
                form = phrases.COUNT if function == "count" else phrases.AGGREGATE
                name, amount = phrases.FUNCTION_NAMES.get(function, function), self.expression(expression, bound)
                text = form.format(name=name, amount=amount, clause=self.condition(where, bound))
                return f"({text})" if tightness > 1 else text
            case ir.Applied(name, operands):
                texts = [self.expression(operand, bound, 2) for operand in operands]
                return phrases.FUNCTION.format(name=spaced_name(name), operands=phrases.all_of(texts))
            case ir.Choice((condition,), ir.YES_OR_NO):
                return phrases.WHETHER.format(clause=self.condition(condition, bound))
            case ir.Choice(conditions, values):
                *branches, text = (self.expression(value, bound, 1) for value in values)
                for condition, each in zip(conditions[::-1], branches[::-1], strict=True):
                    text = phrases.CHOICE.format(amount=each, clause=self.condition(condition, bound), other=text)
                return f"({text})" if tightness else text
            case ir.Measure(ir.LEAD, rivals):
                return phrases.LEAD.format(rivals=phrases.any_of(self.rivals(rivals, bound)))
            case ir.Measure(function, condition):
                return phrases.MEASURES[function].format(clause=self.condition(condition, bound))
            case ir.Lookup():
                return phrases.TABLE_RESULT
            case ir.Points():
                return phrases.POINTS
            case ir.Query():
                return self.models.query(node, bound)
            case ir.Report(function):
                return self.called(function, [])
        assert_never(node)

    def _of_texts(self, function: str, operands: Sequence[ir.Expression], bound: Bound, negated: bool = False) -> str:
        texts = [
            phrases.QUOTED.format(text=each.value)
            if type(each) is ir.Constant and isinstance(each.value, str)
            else self.expression(each, bound, 2)
            for each in operands
        ]
        if function in phrases.TEXT_TESTS:
            return phrases.TEXT_TESTS[function][negated].format(*texts)
        if function == "code" or (function == "join" and len(texts) == 1):
            return texts[0]
        if function == "join":
            return phrases.JOINED.format(operands=phrases.all_of(texts))
        return (phrases.FUNCTIONS.get(function) or phrases.WITH_OPERANDS[f"{function} {len(texts)}"]).format(*texts)

    def called(self, function: str, operands: Sequence[str]) -> str:
        name = phrases.FUNCTION_NAMES.get(function, spaced(function))
        return (phrases.FUNCTION if operands else phrases.NAMED).format(name=name, operands=phrases.all_of(operands))

    def measured(self, node: ir.Node, value: Any) -> str:
        """A value as that of an expression: with its unit or its wording, or as a percentage."""
        if isinstance(value, Interval):
            return phrases.BETWEEN.format(low=self.measured(node, value.low), high=self.measured(node, value.high))
        if is_number(value) and (type(node) is ir.Measure or type(node) is ir.Query and self.models.is_share(node)):
            return phrases.percent(value) if 0 <= value <= 1 else self.language.percent(f"{100 * value:.0f}")
        if type(node) is ir.Query:
            return self.models.value(node, value)
        if type(node) is ir.Arithmetic and node.operators[0] in "+-":
            return self.measured(node.operands[0], value)
        owner = self._owner(node)
        return self.amount(owner, value) if owner.slot else self.value(value)

    def _beside(self, node: ir.Expression, other: ir.Node, bound: Bound, tightness: int = 0) -> str:
        value = node.value if type(node) is ir.Constant else bound.get(node.name) if type(node) is ir.Variable else None
        return self.expression(node, bound, tightness) if value in (None, ()) else self.measured(other, value)

    # Conditions

    def condition(self, node: ir.Condition, bound: Bound, tightness: int = 0) -> str:
        node = self.matched(node, bound)
        if self.program.rulebase.copies and (text := self._copied(node, bound, tightness)):
            return text
        match node:
            case ir.Literal(slot, _, value, negated):
                held = None if value is None else self._beside(value, node, bound)
                return self._statement(self.attributes[slot], self.read(node, bound), held, negated)
            case ir.Comparison(operator, ir.Call("includes", (items, item)), ir.Constant("yes")):
                subject, member = self.expression(items, bound), self.expression(item, bound)
                return phrases.AMONG[operator != "="].format(subject=subject, value=member)
            case ir.Comparison():
                return self._comparison(node, bound)
            case ir.Fuzzy(read, term):
                return phrases.IS[term.negated].format(subject=self.read(read, bound), value=self.term(term))
            case ir.Known(subject, negated):
                return self._known_clause(subject, bound, negated)
            case ir.Stored(read):
                return self._known_clause(read, bound, False)
            case ir.Degree(expression, negated):
                told = type(expression) is ir.Query and self.models.degree(expression, bound, negated)
                return told or phrases.SUPPORTS[negated].format(subject=self.expression(expression, bound))
            case ir.Undecided(condition, negated):
                return phrases.UNDECIDED[negated].format(clause=self.condition(condition, bound))
            case ir.Consistent(literal, negated):
                return phrases.CONSISTENT[negated].format(clause=self.condition(literal, bound))
            case ir.All() | ir.AtLeast() | ir.Unless():
                text, compound = self._junction(node, bound)
                return f"({text})" if compound and tightness else text
        assert_never(node)

    def without(self, clause: str, names: Sequence[str]) -> str:
        return phrases.WITHOUT.format(clause=clause, reasons=self.reasons(names))

    def reasons(self, names: Sequence[str]) -> str:
        """Some endorsements, in their own words."""
        return "; ".join(self.text(self.program.rulebase.endorsements[name].text).rstrip(".") for name in names)

    def _junction(self, node: ir.All | ir.AtLeast | ir.Unless, bound: Bound) -> tuple[str, bool]:
        """Its text, and whether that needs brackets inside another."""
        if isinstance(node, ir.Unless):
            exception = self.condition(node.exception, bound)
            if node.condition == ir.ALWAYS:
                return phrases.STANCES["unmet"].format(clause=exception), False
            return phrases.UNLESS.format(clause=self.condition(node.condition, bound), exception=exception), True
        if isinstance(node, ir.All):
            items = [item for item in visible(node.items) if not self._is_instance(item, bound)] or visible(node.items)
            texts = [self.condition(item, bound, len(items) - 1) for item in items]
            return phrases.all_of(texts) or phrases.ALWAYS, len(items) > 1
        if cases := self._cases(node):
            first = next(iter(cases.values()))
            return self._known_clause(ir.Read(first.slot, first.arguments), bound, False), False
        if node.least == 1 and (choice := self._choice(node.items, bound)):
            return choice, False
        texts = [self.condition(item, bound, 1) for item in node.items]
        if node.least > 1:
            return phrases.AT_LEAST.format(least=node.least, clauses="; ".join(texts)), True
        return phrases.any_of(texts) or phrases.NEVER, len(texts) > 1

    def _is_instance(self, item: ir.Condition, bound: Bound) -> bool:
        """Whether it says only what kind of thing a variable stands for."""
        entity = type(item) is ir.Literal and self.attributes[item.slot].role == ir.ENTITY and not item.negated
        return is_implied(item) or (entity and not own_variables(item) <= bound.keys())

    def _choice(self, items: Sequence[ir.Condition], bound: Bound) -> str:
        literals = [item for item in items if type(item) is ir.Literal and not item.negated]
        subjects = {(self._owner(item), repr(item.arguments)) for item in literals}
        if len(literals) < len(items) or len(subjects) != 1 or not items[1:] or self._is_clause(literals[0].slot):
            return ""
        first = literals[0]
        values = [
            self._beside(each.value or ir.Constant(self.attributes[each.slot].values[0]), each, bound)
            for each in literals
        ]
        return self._statement(self.attributes[first.slot], self.read(first, bound), phrases.any_of(values), False)

    def _comparison(self, node: ir.Comparison, bound: Bound) -> str:
        operator, left, right = node[:3]
        if type(left) is ir.Applied and right == ("yes",):
            operands = phrases.all_of([self.expression(operand, bound, 2) for operand in left.operands])
            return phrases.HOLDS_FOR[operator != "="].format(name=spaced(left.name), arguments=operands)
        if type(left) is ir.Query and (told := self.models.test(left, bound, (operator == "=") != (right == ("yes",)))):
            return told
        if isinstance(left, ir.Constant | ir.Variable) and operator in ("=", "!="):
            left, right = right, left
        if type(left) is ir.Call and is_test(left) and right == ("yes",):
            return self._of_texts(left.function, left.operands, bound, operator != "=")
        dated = self._is_ordered(left) or self._is_ordered(right)
        form = (phrases.COMPARED_DATES if dated else phrases.COMPARED)[operator]
        return form.format(subject=self._beside(left, right, bound), value=self._beside(right, left, bound))

    def _is_ordered(self, node: ir.Expression) -> bool:
        """Whether it is a date or a text, which comes before another and is not less."""
        match node:
            case ir.Constant(value):
                return isinstance(value, date | Text | Code)
            case ir.Arithmetic(_, operands):
                return any(isinstance(each[0], Amount) or each[0] == "amount" for each in operands)
            case ir.Call(function):
                return function in ("date", "join", "substring")
        return self._owner(node).kind in (*ir.DATED, ir.TEXT, ir.CODE)

    def _known_clause(self, subject: ir.Node, bound: Bound, negated: bool) -> str:
        if isinstance(subject, ir.Condition):
            return phrases.KNOWN_WHETHER[negated].format(clause=self.condition(subject, bound))
        text = self.expression(subject, bound)
        if type(subject) is ir.Read and self._is_clause(subject.slot):
            return phrases.KNOWN_WHETHER[negated].format(clause=text)
        return (phrases.KNOWN_ANY if self._owner(subject).members else phrases.KNOWN)[negated].format(subject=text)

    def conclusion(self, clause: ir.Clause, bound: Bound) -> str:
        """Without its certainty."""
        read = ir.Read(clause.slot, clause.arguments)
        if clause.term:
            return self.condition(ir.Fuzzy(read, clause.term), bound)
        if clause.value is None or isinstance(clause.value, ir.Constant | ir.Variable):
            return self.condition(ir.Literal(read.slot, read.arguments, clause.value, clause.against), bound)
        return self.condition(ir.Comparison("!=" if clause.against else "=", read, clause.value), bound)

    def assumption(self, exceptions: Sequence[ir.Condition], bound: Bound) -> str:
        if own_variables(exceptions[0]) - bound.keys():
            return phrases.IN_NO_CASE.format(clause=self.condition(exceptions[0], bound))
        return phrases.any_of([self.condition(negate(item), bound, len(exceptions) - 1) for item in exceptions])


def qualified(text: str, cf: float, fuzzy: bool = False) -> str:
    """With its certainty in words, unless it is certain."""
    words = phrases.degree(cf) if fuzzy else phrases.certainty(cf)
    return phrases.QUALIFIED.format(text=text, certainty=words) if 0 < abs(cf) < 1 else text
