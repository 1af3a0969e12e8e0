"""Recognises rows of totals, averages and the like. Readers refuse one and never drop it, since it may be data.

A label alone is not enough, for `total` and `average` may be real values, and Max a name. One of the row's
figures must be what its label says of the rows above it, or of all the rows below. At the foot it need only
be near, since a total that was typed in goes stale.
"""

from __future__ import annotations

import math
import re
import statistics
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from educe.names import BLANKS
from educe.reading import numbers, units

SUMMARY = "this row looks like a total or another summary of the other rows"
SUMMARY_ADVICE = "Delete it or, if it is data, give it another label, or declare its label as a value."
SUMMARY_FAULT = f"{SUMMARY}. {SUMMARY_ADVICE}"

_Statistic = Callable[[Sequence[float]], float]
_TOTAL = "(?:grand |sub[- ]?)?totals?|totaal|totale|(?:gesamt|zwischen)?summe|gesamt"
_STATISTICS: dict[str, _Statistic] = {
    f"{_TOTAL}|sum|overall": math.fsum,
    "averages?|avg|mean|mittelwert|durchschnitt|moyenne|gemiddelde|promedio": statistics.fmean,
    "median": statistics.median,
    "min(?:imum)?": min,
    "max(?:imum)?": max,
    "count": len,
    "std|st ?dev|std dev|standard deviation": lambda figures: statistics.stdev(figures) if figures[1:] else 0,
}
_WORDS = "|".join(_STATISTICS)
LABEL = rf"(?i)^\W*(?:{_WORDS})\b|\b(?:{_WORDS})\W*$"  # for polars too

_SURE = re.compile(r"\W*(?:grand total|sub[- ]?total)|.*\bsub-?total\W*$")
_ALSO_NAMES = re.compile(r"\b(?:min|max|count)\b")
_ENDS_IN_TOTAL = re.compile(rf"(?i)\b(?:{_TOTAL})\W*$")  # such a row may hold words too, like a currency
_NEAR = 0.1  # as a share of the figure
_COLUMNS_TRIED, _LAST_ROWS = 8, 16  # these bound the work on a large file


def text_of(cell: object) -> str:
    """A frame's cell as a file would hold it."""
    text = "" if cell is None else str(cell).strip(BLANKS)
    return "" if text in ("nan", "NaT", "<NA>") and not isinstance(cell, str) else text


def has_label(last_row: Iterable[str]) -> bool:
    """A frame or a Parquet file is searched for summaries only if it ends in one, which spares the rest the cost."""
    return any(re.search(LABEL, text) for text in last_row)


def label_of(texts: Sequence[str]) -> int | None:
    """Where a row has a summary's label: in its first full cell, or its second cell."""
    first = next((at for at, text in enumerate(texts) if text), 0)
    for at in (first, 1)[: len(texts)]:
        if re.search(LABEL, texts[at]) and (_ENDS_IN_TOTAL.search(texts[at]) or all(map(_is_figure, texts[at + 1 :]))):
            return at
    return None


def _is_figure(text: str) -> bool:
    return not any(map(str.isalnum, text)) or bool(_readings(text))


def _readings(text: str) -> dict[str, int | float]:
    return numbers.readings(units.split(text)[0])


def summaries(suspects: Mapping[int, Sequence[str]], column: Callable[[int], Iterable[str]]) -> dict[int, int]:
    """Of the rows that have a label, by their positions, those that are summaries, and where each has its label."""
    places = {row: at for row, texts in suspects.items() if (at := label_of(texts)) is not None}
    labels = {row: suspects[row][at].lower() for row, at in places.items()}
    bare = {row for row, label in labels.items() if re.fullmatch(rf"\W*(?:{_WORDS})\W*", label)}
    names = {row for row, label in labels.items() if _ALSO_NAMES.search(label)}

    def is_person(row: int) -> bool:
        """Max is a name, unless a summary of another kind stands beside it."""
        beside = (other for other in (row - 1, row + 1) if labels.get(other, labels[row]) != labels[row])
        return row in names and not any(other not in names or {row, other} <= bare for other in beside)

    labels = {row: label for row, label in labels.items() if not is_person(row)}
    bare &= labels.keys()
    found = {row for row, label in labels.items() if _SURE.match(label)}
    width = max((len(suspects[row]) for row in labels), default=0)
    figured = [at for at in range(width) if any(at > places[row] and suspects[row][at] for row in labels)]
    for at in figured[:_COLUMNS_TRIED]:
        if found != labels.keys():
            found |= _that_fit(labels, bare, column(at))
    for at in range(width):  # a total leaves empty a column that every case fills
        if gaps := {row for row in bare - found if not suspects[row][at]}:
            others = (bool(text) for row, text in enumerate(column(at)) if row not in labels)
            found |= gaps if next(others, False) and all(others) else set()
    # A label is an ordinary value if most of its rows do not fit, and a summary's if it stands beside one.
    fits = Counter(labels[row] for row in found)
    texts = (text.lower() for at in {places[row] for row in found} for text in column(at))
    counts = Counter(text for text in texts if text in fits)
    found = {row for row in labels if 2 * fits[labels[row]] > counts[labels[row]]}
    for row in (*sorted(bare), *sorted(bare, reverse=True)):
        if row - 1 in found or row + 1 in found:
            found.add(row)
    return {row: places[row] for row in sorted(found)}


def _that_fit(labels: Mapping[int, str], bare: set[int], column: Iterable[str]) -> set[int]:
    """The labelled rows whose figure in this column is what their label says, under either decimal mark."""
    figures = {mark: array("d") for mark in ".,"}
    claims: dict[str, list[tuple[int, float, int]]] = {".": [], ",": []}  # a row, its figure, and how many precede it
    for row, text in enumerate(column):
        for mark, number in _readings(text).items():
            if row in labels:
                claims[mark].append((row, number, len(figures[mark])))
            else:
                figures[mark].append(number)
    found = set()
    for mark, others in figures.items():
        start = end = 0
        for index, (row, claimed, above) in enumerate(claims[mark]):
            start, end = (end, above) if above > end else (start, end)
            groups = [others[start:end] if above else others]
            groups += [others[:end]] if start and index >= len(claims[mark]) - _LAST_ROWS else []
            statistic = next(each for words, each in _STATISTICS.items() if re.search(rf"\b(?:{words})\b", labels[row]))
            fewest = 1 if above and row in bare and statistic is math.fsum else 2
            at_foot = row in bare and above == len(others) > 1 and not _ALSO_NAMES.search(labels[row])
            # Zero is the sum of a ledger that balances, but says nothing of a column of zeros.
            groups = [group for group in groups if len(group) >= fewest and any(group)]
            if any(_is_rounded(claimed, statistic, group, _NEAR if at_foot else 1e-3) for group in groups):
                found.add(row)
    return found


def _is_rounded(shown: float, statistic: _Statistic, figures: Sequence[float], share: float) -> bool:
    try:
        exact = statistic(figures)
    except OverflowError:
        return False
    rounding = 0.5 * 10 ** -len(str(shown).partition(".")[2])
    return math.isclose(shown, exact, rel_tol=share, abs_tol=min(rounding, abs(shown) / 20) + 1e-6)
