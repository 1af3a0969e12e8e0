"""Writes a value as a file's other cells would have it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import product
from typing import Any

import numpy as np

from educe.calculus.arithmetic import is_number, show
from educe.errors import Error
from educe.families.cases.reading import CaseFile, value_of
from educe.language.ir import rulebase as ir
from educe.language.ir.values import Spellings, spell
from educe.language.sources import Fault
from educe.names import fold
from educe.reading import numbers, units
from educe.reading.sheets import Cell

_PAIRS = ("yes", "no"), ("y", "n"), ("true", "false"), ("1", "0")
_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
_DAYS += [mark.join([*order, "%Y"]) for order in (("%d", "%m"), ("%m", "%d")) for mark in "/.-"]
_TIMES = "", " %H:%M", " %H:%M:%S", "T%H:%M", "T%H:%M:%S"
_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})", re.DOTALL)


def _cased(text: str, model: str) -> str:
    return text.upper() if model.isupper() else text.capitalize() if model[:1].isupper() else text


class Speller:
    def __init__(self, file: CaseFile, spellings: Spellings) -> None:
        self.file, self.spellings = file, spellings
        self.seen: list[dict[Any, str]] = []  # for each column, each value's commonest spelling
        for at, place in enumerate(file.places):
            self.seen.append({})
            for text, _ in Counter(file.texts[place]).most_common():
                self.seen[at].setdefault(self._read(at, text), text)

    def _read(self, at: int, text: str) -> Any:
        columns = self.file.columns
        cell = Cell(text, None, *columns.sheet.headings[self.file.places[at]][2:])
        return value_of(columns, self.file.wanted[at].attribute, cell, {})

    def text(self, at: int, value: Any) -> str:
        """The first likely spelling that reads back as the value."""
        attribute = self.file.wanted[at].attribute
        if value in self.seen[at]:
            return self.seen[at][value]
        for text in self._likely(at, attribute, value):
            with suppress(Error, Fault):
                if self._read(at, text) == value:
                    if isinstance(value, str) and text[0] in "=+-@" and not numbers.readings(text):
                        raise ValueError(f"a spreadsheet would run the {attribute.name} {text} as a formula")
                    return text
        raise ValueError(f"the {attribute.name} {show(value)} cannot be written so that it reads back the same")

    def _likely(self, at: int, attribute: ir.Attribute, value: Any) -> Iterator[str]:
        own = [text for each, text in self.seen[at].items() if each is not None]
        if value is None:
            yield from (seen[None] for seen in self.seen if None in seen)
            yield ""
        elif attribute.kind == ir.YES_NO:
            pairs = zip(self.file.wanted, self.seen, strict=True)
            others = (text for each, seen in pairs if each.attribute.kind == ir.YES_NO for text in seen.values())
            for model, pair in product([*own, *others, "yes"], _PAIRS):
                yield from [_cased(pair[value == "no"], model)] * (model.lower() in pair)
        elif attribute.kind == ir.ANY_OF:
            mark = next((found[0] for text in own if (found := re.search(r"[,;|] ?", text))), "; ")
            written = {fold(piece.strip()): piece.strip() for text in own for piece in re.split("[,;|]", text)}
            yield mark.join(written.get(each) or spell(each, self.spellings) for each in value) or "none"
            yield "[]"
        elif is_number(value):
            plain = np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)
            for mark in self._decimal_marks(own):
                text = plain.replace(".", mark)
                if len(set(numbers.readings(text).values())) < 2 or mark + self.file.columns.sheet.separator == ".,":
                    yield text
                if mark in text:
                    yield text + "0"  # 1,2340 cannot be taken for thousands
        elif isinstance(value, date):
            yield from self._dates(at, value)
        else:
            yield spell(value, self.spellings)

    def _decimal_marks(self, own: Sequence[str]) -> str:
        pairs = zip(self.file.wanted, self.seen, strict=True)
        others = (text for each, seen in pairs if each.attribute.kind == ir.NUMBER for text in seen.values())
        for text in (*own, *others):
            if len(marks := numbers.readings(units.split(text)[0])) == 1:
                return ",." if "," in marks else ".,"
        return ",." if self.file.columns.sheet.separator == ";" else ".,"

    def _dates(self, at: int, value: date) -> Iterator[str]:
        models = [(each, text) for each, text in self.seen[at].items() if each is not None][:100]
        for form, bare in product(map("".join, product(_DAYS, _TIMES)), (False, True)):
            texts = [each.strftime(form) for each in (value, *(each for each, _ in models))]
            texts = [re.sub(r"(?<![0-9:])0(?=[0-9])", "", text) for text in texts] if bare else texts
            if models and texts[1:] == [text for _, text in models]:
                yield texts[0]
        yield show(value) if isinstance(value, datetime) else value.isoformat()


def next_name(names: Sequence[str]) -> str:
    """After c9, c10. Where most names are not numbered alike, the new one is case- and its row's number."""
    numbered = [found for name in names if (found := _NUMBERED.fullmatch(name))]
    prefix, count = next(iter(Counter(found[1] for found in numbered).most_common(1)), ("", 0))
    if 2 * count > len(names):
        last = max((found[2] for found in numbered if found[1] == prefix), key=int)
        number, width = int(last) + 1, len(last)
    else:
        prefix, number, width = "case-", len(names) + 1, 1
    taken = set(map(fold, names))
    while fold(name := f"{prefix}{number:0{width}}") in taken:
        number += 1
    return name
