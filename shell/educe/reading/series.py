"""Splits a typed or pasted series into its readings. Their values are left to the consultation to check."""

from __future__ import annotations

import re
from itertools import pairwise

from educe.errors import Error
from educe.patterns import regex
from educe.translation import _, spoken

_BETWEEN_NUMBERS = regex(r"\s*;\s*|\s*,\s+|\s+,\s*|\s+")
_PART = regex(r'(?:"[^"]*"|[^,;])*')
_PARTED = regex(r"[ ;]|,.*,")
WORD = regex(r'"[^"]*"|\S+')


def _inside(line: str) -> str:
    text = line[1:-1] if line[:1] + line[-1:] in ("[]", "()") else line
    return re.sub("[,;]$", "", text.strip()).rstrip()


def _whole(pieces: list[str]) -> list[str]:
    if "" in pieces:
        raise Error(_("Reading {number} is empty. Type ? for a gap.").format(number=pieces.index("") + 1))
    return pieces


def pasted(text: str) -> list[str]:
    """The cells of a pasted column or row, or none if the text was typed. An empty cell is a gap, at an end too."""
    lines = text.splitlines()  # which drops the one line break that a spreadsheet puts after its last cell
    filled = [line for line in lines if line.strip()]
    if len(filled) == 1 and "\t" in filled[0] and not lines[1:]:
        return [cell.strip() for cell in filled[0].split("\t")]
    if wide := next((number for number, line in enumerate(lines, 1) if "\t" in line), 0):
        raise _several(wide)
    one_list = len(filled) == 1 and _PARTED.search(filled[0].strip())
    wrapped = (
        filled[1:] and all(line.rstrip()[-1] in ",;" for line in filled[:-1]) and filled[0].lstrip()[0] not in ",;"
    )
    return [] if not lines[1:] or one_list or wrapped else [line.strip() for line in lines]


def _several(line: int) -> Error:
    return Error(_("Line {number} has more than one cell. Paste only the column of readings.").format(number=line))


def refuse_numbered(cells: list[str]) -> None:
    """`1,70` above `2,72` is as likely two columns of a CSV file, the first counting hours, as decimal commas."""
    pairs = [re.fullmatch(r"([0-9]{1,18}),[0-9]*", cell) for cell in cells if cell]
    steps = {int(b[1]) - int(a[1]) if a and b else 0 for a, b in pairwise(pairs)}
    if len(steps) == 1 and min(steps) > 0:
        raise Error(_("This could be two columns. Paste only the column of readings, with a point for any decimals."))


def one_number(cell: str, line: int, unit: str) -> str:
    """A pasted cell without its unit. A plain space could as well part two columns as group thousands."""
    text = cell.removesuffix(unit).strip()
    if re.search(r"[0-9](?: +|, +| *[;|] *)[-+]?[0-9]", text):
        raise _several(line)
    return text


def names(line: str) -> list[str]:
    """The pieces between commas or semicolons. One may still hold several readings, with spaces between."""
    text, pieces, start = _inside(line), [], 0
    while text and start <= len(text) and (found := _PART.match(text, start)):
        pieces.append(found[0].strip())
        start = found.end() + 1
    return _whole(pieces)


def numbers(line: str, unit: str) -> list[str]:
    """A comma that is left in a piece is a decimal comma: something else parts the readings."""
    text = _inside(line)
    if unit:
        text = re.sub(rf"(?<=[0-9])\s*{re.escape(unit)}(?![^\s,;])", "", text)
    pieces = _whole(_BETWEEN_NUMBERS.split(text)) if text else []
    joined = [piece for piece in pieces if "," in piece]
    if not joined:
        return pieces
    decimal = [piece for piece in joined if re.fullmatch(r"[-+]?[0-9]+,[0-9]+", piece)]
    if (
        (pieces[1:] or spoken().decimal == ",")
        and decimal == joined
        and "." not in text
        or re.fullmatch(r"[-+]?0,[0-9]{2,}", text)
    ):
        return pieces
    if not (
        decimal or re.search(r",0[0-9]", text) or pieces[1:] and re.search(r"(?<![0-9.])[0-9]{1,3},[0-9]{3}\b", text)
    ):
        return _whole([each for piece in pieces for each in piece.split(",")])
    raise Error(
        _("{text} could be one reading or more. Type a point for decimals, a space between readings.").format(
            text=(decimal or joined)[0]
        )
    )
