"""The cells of a decision table as a file has them."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from educe.language.check.qualifying import qualified
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.language.syntax import parser
from educe.language.syntax import tree as syntax
from educe.names import fold
from educe.reading.values import declared

if TYPE_CHECKING:
    from educe.language.check.sheet_rows import Columns
    from educe.reading.sheets import Cell

ANYTHING = ("any", "*", "-", "–", "—")

_FLAGS = re.IGNORECASE | re.DOTALL
_COMPARISON = re.compile(r"(<=|>=|!=|<>|≤|≥|≠|<|>|=)\s*(\S.*)", _FLAGS)
_OPERATORS = {"<>": "!=", "≤": "<=", "≥": ">=", "≠": "!="}
_RANGE = re.compile(r"(.*?[^\s<])\s*(<?)(?:\.\.\.?|…)(<?)\s*(\S.*)", _FLAGS)
_INTERVAL = re.compile(r"([\[\](])\s*([^()]+?|\(.*\))\s*(?:\.\.\.?|…)\s*([^()]+?|\(.*\))\s*([\[\])])", _FLAGS)
_AMONG = re.compile(r"(?:(not)\s*(?:in\s*)?|in\s*)\((.*)\)", _FLAGS)
_WORDING = re.compile(r"(not\s+)?((?:(?:very|somewhat)\s+)*)(.*?)(?:(?<!\s)\s+cf\s+(\S+))?", _FLAGS)
_QUOTED = re.compile(r'["“„]([^"“”]*)["”“]')
_ACCOUNTED = re.compile(r"\(\W?\s*[\d.,'\s]+[^\d()*/^+-]*\)")  # (12) is how accounts write -12
_TOKEN = re.compile(r'["“„][^"“”]*["”“]|[\[\](][^()\[\],;]*(?:\.\.|…)[^()\[\]]*[\[\])]|[()]|[,;]\s?')
_WHOLE_DATE = re.compile(r"\d+\D\w+\D\d+|unknown", _FLAGS)

_NONE_OF, _ONE_RANGE = "Write: not in (a, b)", "Write one range: LOW..HIGH, LOW..<HIGH or LOW<..HIGH."
_N = r"(-?\d+(?:[.,]\d+)*+)"
# What people write for a number's range, and how a cell says it.
_HABITS = [
    (re.compile(pattern, _FLAGS), hint)
    for pattern, hint in {
        rf"{_N} *(?:[-–—]|to) *{_N}": "Write a range as {}..{}.",
        rf"{_N} *(?:\+|\.\.)": "Write: >= {}",
        rf"=([<>]) *{_N}": "Write: {}= {}",
        rf">(=?) *{_N} *(?:and|&&?)? *<(=?) *{_N}": _ONE_RANGE,
        r"[\[\](] *(-?\d+(?:\.\d+)?) *[,;] *(-?\d+(?:\.\d+)?) *[\[\])]": "Write a range with dots, as [{}..{}).",
    }.items()
]
_BRACKETED_LIST = re.compile(r"(?:(?:not\s*)?in\s*|not\s*)?[\[{].*[\]}]", _FLAGS)


def _items(text: str, attribute: ir.Attribute | None, listed: bool = False) -> list[str]:
    """The alternatives in a cell. A comma between digits is part of a number, unless a list has no other commas."""
    numeric = attribute.kind == ir.NUMBER if attribute else bool(re.fullmatch(r"[^a-z]*", text, _FLAGS))
    numeric = numeric and not (listed and not re.search(r";|,\s|\.\.", text))
    items, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        inside = numeric and token[0] == "," and text[token.start() - 1 : token.end() + 1 : 2].isdigit()
        if not depth and token[0][0] in ",;" and not inside:
            items.append(text[start : token.start()].strip())
            start = token.end()
    items.append(text[start:].strip())
    worded_date = attribute and attribute.kind in ir.DATED and not all(map(_WHOLE_DATE.search, items))  # Dec 31, 2024
    return [text] if worded_date else items


class CellReader:
    def __init__(self, columns: Columns, attribute: ir.Attribute | None, cell: Cell, place: int) -> None:
        """`place` is where the table is written."""
        self.columns, self.attribute, self.cell, self.pos, self.place = (
            columns,
            attribute,
            cell,
            columns.pos(cell),
            place,
        )
        self._depth = 0

    def _is_declared(self, text: str) -> bool:
        return self.attribute is not None and declared(self.attribute, text) is not None

    def _limit(self, text: str) -> syntax.Word | syntax.Bracketed:
        attribute, text = self.attribute, text.strip()
        if self._is_declared(text):
            pass
        elif quoted := _QUOTED.fullmatch(text):
            word = self.columns.word(attribute, self.cell, quoted[1], self.pos)
            return (
                word._replace(text=f'"{quoted[1]}"') if isinstance(word.value, str) else word._replace(text=quoted[1])
            )
        elif text.lower() == "unknown":
            return syntax.Word(text, text, self.pos)
        elif text[:1] + text[-1:] == "()" and not _ACCOUNTED.fullmatch(text):
            try:
                node = parser.parse_query(text)
            except Fault as fault:
                hint = f'What is in brackets is an expression. If it is a text, write "{text}".'
                raise Fault(self.pos, fault.message, hint) from None
            rulebase = self.columns.vocabulary.rulebase
            node = qualified(rulebase, node, rulebase.module_at(self.place))
            return syntax.Bracketed(syntax.placed(node, self.pos), self.pos)
        return self.columns.word(attribute, self.cell, text, self.pos)

    def result(self, text: str) -> tuple[syntax.Wording | syntax.Bracketed, syntax.Word | None]:
        attribute, found = self.attribute, _WORDING.fullmatch(text)
        hedges: tuple[str, ...] = ()
        negated, cf = False, ""
        if not attribute:
            text, _, cf = text.partition(" cf ")
        elif found and attribute.kind not in (ir.TEXT, ir.CODE) and not self._is_declared(text):
            negated, hedges, text, cf = bool(found[1]), tuple(found[2].lower().split()), found[3], found[4]
        value, weight = self._limit(text), self.columns.cf(self.cell, cf) if cf else None
        if isinstance(value, syntax.Word):
            return syntax.Wording(negated, hedges, value), weight
        if negated or hedges:
            raise Fault(self.pos, "an expression takes no 'not' or hedge here", "Put it inside the brackets.")
        return value, weight

    def test(self, text: str) -> syntax.Cell:
        pos = self.pos
        if not self._is_declared(text) or fold(text) == "any":
            if not text:
                raise Fault(pos, "this cell is empty", "Write the value, or 'any' to match everything.")
            if fold(text) in ANYTHING:
                return syntax.Bounds((), pos)
            self._refuse_habits(text)
            if len(items := _items(text, self.attribute)) > 1:
                return self._alternatives(text, items)
            if found := _AMONG.fullmatch(text):
                return self._among(bool(found[1]), _items(found[2].strip(), self.attribute, True))
            if found := _COMPARISON.fullmatch(text):
                return syntax.Bounds(((_OPERATORS.get(found[1], found[1]), self._limit(found[2])),), pos)
            if not _QUOTED.fullmatch(text) and (bounds := self._range(text)):
                return bounds
            if fold(text) == "not unknown":
                return syntax.Wording(True, (), syntax.Word("unknown", "unknown", pos))
            if "\n" in text and text[0] != "(" and not _QUOTED.fullmatch(text):
                hint = 'Put commas between alternatives. If the cell is one text, put it in "quotes".'
                raise Fault(pos, "this cell has several lines", hint)
        value, cf = self.result(text)
        if cf:
            raise Fault(pos, "only a result can have a cf")
        return syntax.Bounds((("=", value),), pos) if isinstance(value, syntax.Bracketed) else value

    def _refuse_habits(self, text: str) -> None:
        for pattern, hint in _HABITS if self.attribute and self.attribute.kind == ir.NUMBER else ():
            if found := pattern.fullmatch(text):
                raise Fault(self.pos, f"{text} is not a number, a comparison or a range", hint.format(*found.groups()))

    def _alternatives(self, text: str, items: list[str]) -> syntax.Among:
        """A comma means `or`. Where that would let everything through, `and` was meant."""
        if _BRACKETED_LIST.fullmatch(text) and not _INTERVAL.fullmatch(items[0]):
            raise Fault(self.pos, "a list takes round brackets, or none", "Write: in (a, b)")
        among = self._among(False, items)
        bounds = [each.tests[0] for each in among.items if isinstance(each, syntax.Bounds) and len(each.tests) == 1]
        if any(sign == "!=" for sign, _ in bounds):
            raise Fault(self.pos, "a comma means 'or', which leaves this '!=' too little to exclude", _NONE_OF)
        ends: dict[str, Any] = {sign[0]: end.value for sign, end in bounds if isinstance(end, syntax.Word)}
        with suppress(KeyError, TypeError):  # ends of two kinds are reported later
            if not isinstance(ends[">"], str) and ends[">"] < ends["<"]:
                raise Fault(self.pos, "a comma means 'or', so this cell matches every value", _ONE_RANGE)
        return among

    def _among(self, negated: bool, items: list[str]) -> syntax.Among:
        if "" in items:
            raise Fault(self.pos, "this list has an empty item", 'If the cell is one text, put it in "quotes".')
        if not negated and len(items) > 1 and items[0].lower().startswith("not ") and not self._is_declared(items[0]):
            raise Fault(self.pos, "it is not clear how far this 'not' reaches", _NONE_OF)
        if self._depth == syntax.MAX_LIST_DEPTH:
            raise Fault(self.pos, syntax.TOO_DEEP)
        self._depth += 1
        tests = tuple(map(self.test, items))
        self._depth -= 1
        return syntax.Among(negated, tests, self.pos)

    def _range(self, text: str) -> syntax.Bounds | None:
        if found := _INTERVAL.fullmatch(text):
            low, high, with_low, with_high = found[2], found[3], found[1] == "[", found[4] == "]"
        elif found := _RANGE.fullmatch(text):
            low, high, with_low, with_high = found[1], found[4], not found[2], not found[3]
        else:
            return None
        tests = (">" + "=" * with_low, self._limit(low)), ("<" + "=" * with_high, self._limit(high))
        return syntax.Bounds(tests, self.pos)
