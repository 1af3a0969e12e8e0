"""Puts beliefs, conditions and expressions into words: formally, or in English through `means` texts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, assert_never

from educe.calculus.arithmetic import TEXT_FUNCTIONS, WRITTEN_AS, Interval, is_number, show
from educe.calculus.digits import headline, rounded, with_decimals
from educe.calculus.series import Series
from educe.compiler.program import Program
from educe.compiler.schema import EMPTY
from educe.explain.denial import deny
from educe.language.ir import rulebase as ir
from educe.language.ir.copies import original, over_all, strictest
from educe.language.ir.matching import ValueCases, cases_of
from educe.language.ir.templates import pieces, refilled
from educe.language.ir.values import Spellings, quote, spell, write
from educe.language.ir.vocabulary import QUERIES
from educe.language.ir.walking import conjoin, negate, own_variables, parts
from educe.names import fold
from educe.tms.store import Store
from educe.translation import ENGLISH, Language

Bound = Mapping[str, Any]

_TESTS = [function for function, kind in QUERIES.items() if kind == ir.YES_NO]
_READINGS = 12
_COMPARED = 1
_TIGHTNESS = {"+": 2, "-": 2, "*": 3, "/": 3, "^": 4}


def figure(cf: float, noise: float = 1e-9) -> str:
    """A CF to three places. Only certainty shows as 1, and only what is within `noise` of its absence as 0."""
    text = f"{round(cf, 9):.3f}".rstrip("0").rstrip(".")
    if text in ("0", "-0") and abs(cf) > noise:
        return f"{cf:.2g}"
    if text in ("1", "-1") and abs(cf) < 1:
        return f"{'-' * (cf < 0)}0.999..."
    return "0" if text == "-0" else text


def _figures(value: Any, decimals: int | None, brief: bool) -> str:
    """A number for a reader, or nothing if it is no number or has no form of its own."""
    if type(value) is Interval and decimals is not None:
        return "..".join(with_decimals(end, decimals) for end in (value.low, value.high))
    if is_number(value) and decimals is not None:
        return with_decimals(value, decimals)
    return headline(value) if brief and isinstance(value, float) else ""


class Words:
    language = ENGLISH  # which leaves the author's texts and figures as they are written

    def __init__(self, program: Program, store: Store, spellings: Spellings, english: bool = True) -> None:
        self.program, self.store, self.spellings, self.english = program, store, spellings, english
        self.attributes = program.attributes
        self.abridged = True  # a long series shows only its end
        self.exact = False  # numbers keep every digit
        self.brief = False  # an amount has at most six digits of a fraction, as in a headline
        self.twins: dict[str, Callable[[Any], str]] = {}

    def noted(self, word: Callable[[Any], str], text: str = "") -> str:
        """A text that records keep only as a string. The plain wording finds `word` by it, and calls that again."""
        text = text or word(self)
        self.twins[text] = word
        return text

    def formal(self) -> Words:
        return Words(self.program, self.store, self.spellings, False)

    def translated(self, language: Language | None = None) -> Words:
        """For the author's questions, choices and advice, as the person who is advised reads them."""
        words = Words(self.program, self.store, self.spellings)
        words.language = language or self.program.language
        return words

    @property
    def comma(self) -> str:
        """Between the items of a list, which may be numbers."""
        return "; " if self.language.decimal == "," else ", "

    def _spelled(self, value: Any) -> str:
        """Of names, only those that the author wrote are translated."""
        text, language = spell(value, self.spellings), self.language
        if language is ENGLISH:
            return text
        if isinstance(value, date):
            return language.day(value)
        if value is None or type(value) is str and value in ("yes", "no"):
            return language.gettext(text)
        if isinstance(value, Interval) and value.high == math.inf:
            return language.gettext("{amount} or more").format(amount=self._spelled(value.low))
        if not isinstance(value, str):
            return language.number(text)
        if type(value) is not str:
            return text
        rulebase, (kind, _, number) = self.program.rulebase, text.rpartition("-")
        if number.isdecimal() and self.attributes[rulebase.names.get(fold(kind), 0)].role == ir.ENTITY:
            return f"{language.text(kind)}-{number}"  # an instance that has no name of its own
        return language.text(text) if fold(text) in rulebase.spellings else text

    def _label(self, attribute: ir.Attribute, value: Any) -> str:
        """A value's wording, or the translation of a text that rules conclude. What a user typed has neither."""
        if not isinstance(value, str | int | float):
            return ""
        if wording := attribute.wordings.get(value):
            return self.language.text(wording)
        concluded = attribute.slot and attribute.kind == ir.TEXT and not attribute.ask
        return self.language.text(str(value)) if concluded and self.language is not ENGLISH else ""

    def value(self, value: Any) -> str:
        if isinstance(value, Series):
            if self.abridged and len(value) > _READINGS:
                return f"[..., {self.value(value.readings(len(value) - _READINGS))[1:]} ({len(value):,} readings)"
            value = value.readings()
        if self.exact and type(value) is float and float(show(value)) != value:
            return repr(value)
        if isinstance(value, list):
            return f"[{', '.join([*map(self.value, value), *['... and more'] * getattr(value, 'cut', False)])}]"
        return self._spelled(value) if self.english else write(value, self.spellings)

    def amount(self, attribute: ir.Attribute, value: Any) -> str:
        """One of an attribute's values: in English, with its unit or by its wording."""
        if not self.english or value is None:
            return self.value(value)
        if label := self._label(attribute, value):
            return label
        if isinstance(value, list) and self.language is not ENGLISH:
            return self.value([self._label(attribute, item) or item for item in value])
        figures = self.language.number(_figures(value, attribute.decimals, self.brief))
        return f"{figures or self.value(value)} {self.language.text(attribute.unit)}".rstrip()

    def fill(self, text: str, attribute: ir.Attribute, arguments: Sequence[Any], shown: Sequence[str] = ()) -> str:
        """A question, help or `means` text, with its arguments and the instances that they lie in."""
        text = self.language.text(text)
        if "{" not in text and "}" not in text:
            return text
        shown = shown or list(map(self._spelled, arguments))
        by_label: dict[str, list[str]] = {}
        for label, name in zip(attribute.labels, shown, strict=True):
            by_label.setdefault(fold(label), []).append(name)
        for slot, instance in zip(attribute.entities, arguments, strict=False):
            while slot and self.attributes[slot].parent:
                parents = self.store.cells[slot].get(instance, EMPTY)
                instance = next((parent for parent, cf in parents.items() if cf > self.program.threshold), None)
                slot = self.attributes[slot].parent
                name = self.attributes[slot].name
                by_label.setdefault(fold(name), [self.unnamed(name) if instance is None else self._spelled(instance)])
        parts = pieces(text)
        for position in range(1, len(parts), 2):
            names = by_label.get(fold(parts[position].strip().lstrip("?")), [parts[position]])
            parts[position] = names.pop(0) if len(names) > 1 else names[0]  # a repeated label takes each in turn
            if parts[position - 1].lower().endswith("the "):  # an instance with no name yet is "the room"
                parts[position] = parts[position].removeprefix("the ")
        return "".join(parts)

    def unnamed(self, label: str) -> str:
        """What stands in a text for an argument that has no value yet."""
        return self.language.gettext("the {name}").format(name=self.language.text(label))

    def advice(self, attribute: ir.Attribute, arguments: Sequence[Any], unknown: str = "unknown") -> str:
        """With its holes filled. One that has no value yet gets `unknown`, or if that is empty stays as written."""
        bound = {name: value for name, value in zip(attribute.labels, arguments, strict=True) if value is not None}
        return self._filled(attribute.written, attribute.template, bound, unknown)

    def objection(self, never: ir.Never, bound: Bound) -> str:
        """The author's words for one way in which it is broken."""
        return self._filled(never.text, never.template, bound, "unknown").strip()

    def _filled(self, written: str, template: Sequence[str | ir.Expression], bound: Bound, unknown: str) -> str:
        def filled(hole: ir.Expression) -> str:
            ready = own_variables(hole) <= bound.keys()
            value = self.program.parts.value(self.store, hole, bound)[0] if ready else None
            if value is None:
                return self.language.gettext(unknown) or f"{{{self.formal().expression(hole, bound)}}}"
            return self.hole(hole, value)

        parts = [part if isinstance(part, str) else filled(part) for part in template]
        translation = self.language.text(written)
        return "".join(parts) if translation is written else refilled(translation, written, parts[1::2])

    def hole(self, node: ir.Expression, value: Any) -> str:
        """An expression's value, inside an author's text."""
        if isinstance(value, list):
            return self.comma.join(self.hole(node, item) for item in value) or self.language.gettext("none")
        if type(node) is ir.Call and node.function == "format" and not node.declared:
            return self.language.number(self._spelled(value))
        owner = self._owner(node)
        figures = self.language.number(_figures(value, owner.decimals, True))
        return self._label(owner, value) or figures or self._spelled(value)

    def _owner(self, node: ir.Node) -> ir.Attribute:
        """The attribute whose values an expression or a literal has, or else the blank one."""
        node = node.literals[0] if type(node) is ir.Members else node
        node = node.operands[0] if type(node) is ir.Call and node.function in ("last", "readings") else node
        attribute = self.attributes[node.slot if isinstance(node, ir.Read | ir.Literal) else 0]
        return self.attributes[attribute.owner]

    def _beside(self, node: ir.Expression, other: ir.Node, bound: Bound, tightness: int = 0) -> str:
        """An expression that may name a value of what it is compared with."""
        value = node.value if type(node) is ir.Constant else bound.get(node.name) if type(node) is ir.Variable else None
        owner = self._owner(other)
        worded = owner.wordings and value in owner.values
        return self.amount(owner, value) if worded else self.expression(node, bound, tightness)

    def subject(self, slot: int, arguments: Sequence[Any], shown: Sequence[str] = (), negated: bool = False) -> str:
        """`negated` counts only where the subject is a sentence of ours: that a rule applies, or a row matches."""
        attribute = self.attributes[slot]
        if attribute.role == ir.MEMBER:
            attribute = self.attributes[attribute.parent]
        if attribute.role == ir.ABDUCED and not self.english:
            return f"abduced({attribute.name})"
        if self.english and attribute.means:
            return self.fill(attribute.means, attribute, arguments, shown)
        names = shown or [write(argument, self.spellings) for argument in arguments]
        if self.english and attribute.role == ir.ENTITY:
            return f"{names[0]} is {'an' if attribute.name[0] in 'aeiouAEIOU' else 'a'} {attribute.name}" + "".join(
                f" in {n}" for n in names[1:]
            )
        if attribute.role == ir.APPLIES:
            return f"rule {attribute.name} {'does not apply' if negated else 'applies'}{_listed(' to', names)}"
        if attribute.role == ir.ADVICE and (self.english or self.program.rulebase.privacy):  # its arguments may be rows
            return f'the advice "{self.advice(attribute, arguments, "")}"'
        if attribute.role == ir.ADVICE:
            return f'the advice "{attribute.clauses[0].rule.name}"' + _listed(" for", names)
        if attribute.role == ir.GATE:
            return f"{attribute.name} {'does not apply' if negated else 'applies'}{_listed(' to', names)}"
        if attribute.role == ir.MATCHED:
            return f"{'no' if negated else 'some'} row of {attribute.name} matches{_listed('', names)}"
        return f"{attribute.name}({', '.join(names)})" if names else attribute.name

    def statement(self, slot: int, arguments: Sequence[Any], value: Any = None, negated: bool = False) -> str:
        """That a yes/no attribute holds, or that another has a value."""
        attribute = self.attributes[slot]
        if attribute.origin:
            return self.without(self.statement(attribute.origin, arguments, value, negated), attribute.aside)
        text = None if value is None else self.amount(attribute, value)
        return self._statement(attribute, self.subject(slot, arguments, negated=negated), text, negated)

    def _statement(self, attribute: ir.Attribute, subject: str, value: str | None, negated: bool) -> str:
        if attribute.role == ir.MEMBER:
            whole = self.attributes[attribute.parent]
            value = value or self.amount(whole, attribute.values[0])
            if self.english and whole.means and whole.wordings:  # a wording may be a plural
                return f"{subject} {'do not ' * negated}include {value}"
            if self.english and whole.means:
                return f"{value} is {'not ' * negated}among {subject}"
        elif attribute.role in (ir.APPLIES, ir.MATCHED, ir.GATE):
            return subject
        if value is None:
            sentence = self.english and (attribute.means or attribute.role == ir.ENTITY)
            return (deny(subject) if sentence else f"not {subject}") if negated else subject
        if attribute.kind in (ir.NUMBER, *ir.DATED, ir.SERIES, ir.LIST) and not (self.english and attribute.means):
            return f"{subject} {'!=' if negated else '='} {value}"
        return f"{subject} is {'not ' * negated}{value}"

    def fact(self, slot: int, arguments: Sequence[Any], answer: Any) -> str:
        """A given fact, as after `given`."""
        subject, many = self.subject(slot, arguments), self.attributes[slot].kind == ir.ANY_OF
        if not answer:
            return f"unknown {subject}"
        pairs = answer if type(answer) is tuple else [(None, answer)]
        if many and len(pairs) == len(self.attributes[slot].values) and all(abs(cf) == 1 for _, cf in pairs):
            return f"{subject} = {self.value([value for value, cf in pairs if cf > 0])}"
        if many and any(cf > 0 for _, cf in pairs):
            pairs = [(value, cf) for value, cf in pairs if cf != -1]
        return ", ".join(
            self.statement(slot, arguments, value, cf < 0) + ("" if abs(cf) == 1 else f" cf {show(abs(cf))}")
            for value, cf in pairs
        )

    def term(self, term: Any) -> str:
        doublings = round(math.log2(term.power))
        return f"{'not ' * term.negated}{'very ' * doublings}{'somewhat ' * -doublings}{self.value(term.name)}"

    def weighted(self, attribute: ir.Attribute, number: float) -> str:
        """A number that a rule gives a Sugeno block, with the name of a singleton that stands for it."""
        text = self.amount(attribute, rounded(number, 6) or number)
        names = (name for name, shape in attribute.terms.items() if shape.parameters == (number,))
        return next((f"{self.value(name)} ({text})" for name in names), text)

    def read(self, node: ir.Read | ir.Literal, bound: Bound) -> str:
        arguments = self.program.parts.arguments(self.store, node.arguments, bound)
        inner = self if self.english and self.attributes[node.slot].means else self.formal()
        shown = [
            inner.expression(written, bound) if value is None else inner.value(value)
            for written, value in zip(node.arguments, arguments, strict=True)
        ]
        return self.subject(node.slot, arguments, shown, type(node) is ir.Literal and node.negated)

    def expression(self, node: ir.Expression, bound: Bound, tightness: int = 0) -> str:
        match node:
            case ir.Constant(value):
                return self.value(None if value == () else value)
            case ir.Variable(name):
                return (
                    self.value(bound[name]) if name in bound else name.rstrip("'") if name[0] == "?" else f"the {name}"
                )
            case ir.Read():
                return self.read(node, bound)
            case ir.Arithmetic(("*",), (ir.Constant(-1), operand)):
                return "-" + self.expression(operand, bound, _TIGHTNESS["^"])
            case ir.Arithmetic(operators, operands):
                own = _TIGHTNESS[operators[0]]
                first, *rest = (self.expression(operand, bound, own) for operand in operands)
                text = first + "".join(f" {operator} {each}" for operator, each in zip(operators, rest, strict=True))
                return f"({text})" if own <= tightness else text
            case ir.Call("amount", (count, ir.Constant(unit))):
                text = self.expression(count, bound, _TIGHTNESS["+"])
                return f"({text}) {unit}" if " " in text and type(count) is ir.Read else f"{text} {unit}"
            case ir.Call("readings", (series,)):
                return self.expression(series, bound)
            case ir.Call(_, operands, ir.Function(name)):
                return f"{name}({', '.join(self.formal().expression(operand, bound) for operand in operands)})"
            case ir.Call(function, operands):
                function = WRITTEN_AS.get(function, function)
                inside = ", ".join(
                    quote(str(each.value))
                    if function in TEXT_FUNCTIONS and type(each) is ir.Constant and isinstance(each.value, str)
                    else self.expression(each, bound)
                    for each in operands
                )
                return f"[{inside}]" if function == "list" else f"{function}({inside})"
            case ir.Aggregate() if self.english and tightness:
                return f"({self.expression(node, bound)})"
            case ir.Aggregate("count", ir.Variable() as each, where) if self.english:
                return f"the number of {self.expression(each, bound)} for which {self.condition(where, bound)}"
            case ir.Aggregate(function, expression, where) if self.english:
                word = {"min": "least", "max": "greatest"}.get(function, function)
                return f"the {word} of {self.expression(expression, bound)} where {self.condition(where, bound)}"
            case ir.Aggregate(function, expression, where):
                return f"{function}({self.expression(expression, bound)} where {self.condition(where, bound)})"
            case ir.Applied(name, operands):
                return f"{name}({', '.join(self.expression(operand, bound) for operand in operands)})"
            case ir.Choice(conditions, values):
                *branches, last = (self.expression(value, bound, _COMPARED) for value in values)
                pairs = zip(conditions, branches, strict=True)
                text = "".join(f"if {self.condition(test, bound)} then {each} else " for test, each in pairs) + last
                text = self.condition(conditions[0], bound) if values == ir.YES_OR_NO else text
                return f"({text})" if tightness else text
            case ir.Measure(ir.LEAD, rivals):
                return f"lead({', '.join(self.formal().rivals(rivals, bound))})"
            case ir.Measure(function, condition):
                return f"{function}({self.condition(condition, bound)})"
            case ir.Members(literals):
                return self.read(literals[0], bound)
            case ir.Lookup(table):
                return f"the result of table {table.rule.name}"
            case ir.Points():
                return "the points"
            case ir.Query(model, question, operands):
                shown = (self.expression(operand, bound) for operand in operands)
                return question.text.format(*shown, model=self.formal().read(model, bound))
            case ir.Report(function, subject, slots):
                asked = [self.condition(subject, {})] if subject else []
                return f"{function}({', '.join([*asked, *(self.attributes[slot].name for slot in slots)])})"
        assert_never(node)

    def rivals(self, node: ir.Condition, bound: Bound) -> list[str]:
        """What a `lead` compares. An attribute's name stands for all its values."""
        if type(node) is ir.Known and type(node.subject) is ir.Read:
            return [self.read(node.subject, bound)]
        items: Any = parts(node)
        if all(type(each) is ir.Literal and not each.negated for each in items):
            wholes = {(self.attributes[each.slot].owner, each.arguments) for each in items}
            if len(wholes) == 1 and len(items) == len(self.attributes[self.attributes[items[0].slot].owner].values):
                return [self.read(ir.Read(*wholes.pop()), bound)]
        return [self.condition(each, bound) for each in items]

    def condition(self, node: ir.Condition, bound: Bound, tightness: int = 0) -> str:
        node = self.matched(node, bound)
        if self.program.rulebase.copies and (text := self._copied(node, bound, tightness)):
            return text
        match node:
            case ir.Literal(slot, _, ir.Constant(number), negated) if self.attributes[slot].kind == ir.NUMBER:
                attribute = self.attributes[slot]
                return self._statement(attribute, self.read(node, bound), self.amount(attribute, number), negated)
            case ir.Literal(slot, _, value, negated):
                attribute = self.attributes[slot]
                held = None if value is None else self._beside(value, node, bound)
                held = held and (f"{held} {attribute.unit}".rstrip() if self.english else held)
                return self._statement(attribute, self.read(node, bound), held, negated)
            case ir.Comparison(operator, ir.Call("includes", (items, item)), ir.Constant("yes")):
                subject, member, denied = self.expression(items, bound), self.expression(item, bound), operator != "="
                return (
                    f"{member} is {'not ' * denied}among {subject}"
                    if self.english
                    else f"{subject} is {'not ' * denied}{member}"
                )
            case ir.Comparison(operator, ir.Query() as query, ir.Constant("yes")) if query.question.function in _TESTS:
                return "not " * (operator != "=") + self.expression(query, bound)
            case ir.Comparison(operator, ir.Call() as call, ir.Constant("yes")) if call.declared or is_test(call):
                return "not " * (operator != "=") + self.expression(call, bound)
            case ir.Comparison("=" | "!=" as operator, ir.Applied() as call, ir.Constant("yes")):
                return "not " * (operator != "=") + self.expression(call, bound)
            case ir.Comparison(operator, ir.Report("circumscribed" | "corroborated") as report, ir.Constant("yes")):
                return "not " * (operator != "=") + self.expression(report, bound)
            case ir.Comparison(operator, left, right):
                sides = (self._beside(one, other, bound, _COMPARED) for one, other in ((left, right), (right, left)))
                return f" {operator} ".join(sides)
            case ir.Fuzzy(read, term):
                return f"{self.read(read, bound)} is {self.term(term)}"
            case ir.Known(subject, negated):
                return self._known(subject, bound, "unknown" if negated else "known")
            case ir.Degree(expression, negated):
                return "not " * negated + self.expression(expression, bound)
            case ir.Stored(read):
                return f"something is said of {self.formal().read(read, bound)}"
            case ir.Undecided(condition, negated):
                return f"{'not ' * negated}undecided({self.condition(condition, bound)})"
            case ir.Consistent():
                return self.consistent(node, bound)
            case ir.All(()):
                return "always" if self.english else "yes"
            case ir.All(items):
                written = [item for item in visible(items) if not is_implied(item)] or visible(items)
                if len(written) == 1:
                    return self.condition(written[0], bound, tightness)
                own, text = 3, " and ".join(self.condition(item, bound, 2) for item in written)
            case ir.AtLeast() if cases := self._cases(node):
                first, name = next(iter(cases.values())), self.expression(ir.Variable(cases.variable), bound)
                return self._statement(self.attributes[first.slot], self.read(first, bound), name, first.negated)
            case ir.AtLeast(1, items) if self.english and (choice := self._choice(items, bound)):
                own, text = 2, choice
            case ir.AtLeast(1, items):
                own, text = 2, " or ".join(self.condition(item, bound, 1) for item in items) or "no"
            case ir.AtLeast(least, items):
                return f"at least {least} of ({', '.join(self.condition(item, bound) for item in items)})"
            case ir.Unless(condition, exception):
                lead = "" if condition == ir.ALWAYS else self.condition(condition, bound) + " "
                own, text = 1, f"{lead}unless {self.condition(exception, bound, 1)}"
            case _:
                assert_never(node)
        return f"({text})" if own <= tightness else text

    def _copied(self, node: ir.Condition, bound: Bound, tightness: int) -> str:
        """A condition that reads copies, as the `without` that it stands for. Otherwise nothing."""
        if type(node) is ir.All and len(kept := strictest(node.items, self.attributes)) < len(node.items):
            return self.condition(conjoin(kept), bound, tightness)
        if isinstance(node, ir.Leaf) and (names := over_all(node, self.attributes)):
            return self.without(self.condition(original(node, self.attributes), bound), names)
        return ""

    def without(self, clause: str, names: Sequence[str]) -> str:
        written = [self.program.rulebase.endorsements[name].name for name in names]
        if not self.english and clause.startswith(("not ", "known ", "unknown ", "consistent-with ")):
            clause = f"({clause})"
        return f"{clause} without ({', '.join(written)})" if written[1:] else f"{clause} without {written[0]}"

    def _cases(self, node: ir.Condition) -> ValueCases | None:
        """What `x is ?v` became, where x is an `any of` or a yes/no."""
        cases = cases_of(node)
        owners = {self._owner(literal) for literal in cases.values()} if cases else set()
        if not cases or len(owners) != 1:
            return None
        owner = owners.pop()
        slots = owner.members or dict.fromkeys(("yes", "no"), owner.slot if owner.kind == ir.YES_NO else 0)
        return cases if {value: literal.slot for value, literal in cases.items()} == slots else None

    def matched(self, node: ir.Condition, bound: Bound) -> ir.Condition:
        """The one case of `x is ?v` that counts once the variable has a value. Any other condition is itself."""
        cases = self._cases(node) if type(node) is ir.AtLeast else None
        return cases and cases.literal(bound.get(cases.variable)) or node

    def _choice(self, items: Sequence[ir.Condition], bound: Bound) -> str:
        """`x is a or b`, if the alternatives are all values of one attribute."""
        literals = [item for item in items if type(item) is ir.Literal and not item.negated]
        subjects = {(self._owner(item), repr(item.arguments)) for item in literals}
        if len(literals) < len(items) or len(subjects) != 1 or not items[1:]:
            return ""
        owner, first = subjects.pop()[0], literals[0]
        if owner.members and owner.wordings:
            values = [self.amount(owner, self.attributes[item.slot].values[0]) for item in literals]
        elif not (values := [self._beside(item.value, item, bound) for item in literals if item.value]):
            return ""
        verb = "include" if owner.members and owner.means else "is"
        return f"{self.read(first, bound)} {verb} {', '.join(values[:-1])} or {values[-1]}"

    def _known(self, subject: ir.Node, bound: Bound, word: str) -> str:
        whether = isinstance(subject, ir.Condition)
        text = (
            self.condition(subject, bound, 3) if isinstance(subject, ir.Condition) else self.expression(subject, bound)
        )
        if type(subject) is ir.Read:
            attribute = self.attributes[subject.slot]
            whether = attribute.kind == ir.YES_NO and bool(attribute.means)
        if not self.english:
            return f"{word} {text}"
        verb = "are" if type(subject) is ir.Members and self._owner(subject).means else "is"
        return f"it is {word} whether {text}" if whether else f"{text} {verb} {word}"

    def conclusion(self, clause: ir.Clause, bound: Bound) -> str:
        attribute = self.attributes[clause.slot]
        subject = self.read(read := ir.Read(clause.slot, clause.arguments), bound)
        if clause.term:
            return f"{subject} is {self.term(clause.term)}"
        if type(clause.value) is ir.Points:
            return subject
        cf = clause.cf.value if type(clause.cf) is ir.Constant else 1.0
        value = None if clause.value is None else self._beside(clause.value, read, bound)
        text = self._statement(attribute, subject, value, cf < 0)
        if type(clause.cf) is not ir.Constant:
            return f"{text} (cf {self.expression(clause.cf, bound)})"
        return text if abs(cf) == 1 else f"{text} (cf {figure(abs(cf))})"

    def assumption(self, exceptions: Sequence[ir.Condition], bound: Bound) -> str:
        """That they do not all hold; or that one with variables of its own holds for nothing."""
        if names := sorted(own_variables(exceptions[0]) - bound.keys()):
            return f"there is no {', '.join(names)} for which {self.condition(exceptions[0], bound)}"
        return " or ".join(self.condition(negate(item), bound, 1) for item in exceptions)

    def consistent(self, node: ir.Consistent, bound: Bound, verdict: str = "nothing contradicts") -> str:
        sentence = self.attributes[node.literal.slot].means or node.literal.value or node.literal.negated
        lead = f"{verdict}{' that' if sentence else ''}" if self.english else "consistent-with"
        return f"{'not ' * node.negated}{lead} {self.condition(node.literal, bound)}"


def _listed(lead: str, names: Sequence[str]) -> str:
    return f"{lead} {', '.join(names)}" if names else ""


def is_implied(item: ir.Node) -> bool:
    """Whether it is the instance fact that naming an entity's attribute adds to a rule."""
    return type(item) is ir.Literal and item.implied


def visible(items: Sequence[ir.Condition]) -> list[ir.Condition]:
    """Without the conditions that were only added to bind a variable."""

    def added(item: ir.Condition) -> bool:
        return type(item) is ir.Stored or (
            type(item) is ir.AtLeast and bool(item.items) and all(map(added, item.items))
        )

    return [item for item in items if not added(item)]


def rule_title(rule: ir.Rule) -> str:
    if rule.kind == "only if":
        return f"the 'only if' of {rule.name}"
    if rule.kind == "row":
        return f"table {rule.table}, {rule.label}"
    return {"define": f"the definition of {rule.name}", "cause": "abduction", "advice": "advice"}.get(
        rule.kind, f"{rule.kind} {rule.name}"
    )


def is_test(call: ir.Call) -> bool:
    """Whether it is a built-in function that says yes or no."""
    return call.function in TEXT_FUNCTIONS and TEXT_FUNCTIONS[call.function].gives == ir.YES_NO
