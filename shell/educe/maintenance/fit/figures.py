"""The `cf` figures of a knowledge base as they are written, and its texts with other figures in their place."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from educe.errors import LoadError
from educe.language.check.checker import examine
from educe.language.ir import rulebase as ir
from educe.language.syntax import tree as syntax
from educe.language.syntax.includes import resolved
from educe.language.syntax.parser import parse_file


class Figure(NamedTuple):
    """A numeral, without its sign. Lines and columns count from 0, and hold whatever a line ends in."""

    file: str
    line: int
    column: int
    numeral: str
    negative: bool

    @property
    def size(self) -> float:
        return float(self.numeral)


def is_tunable(cf: object) -> bool:
    """A certain rule stays certain, and 0 has no sign to keep."""
    return isinstance(cf, int | float) and 0 < abs(cf) < 1


def _written(node: syntax.Declaration) -> Iterator[syntax.Node | None]:
    if isinstance(node, syntax.Rule):
        yield from (claim.cf for claim in node.conclusions)
    elif isinstance(node, syntax.Table):
        yield from (result[1] for row in node.rows for result in row.results if result)


def find_figures(file: str, text: str) -> Iterator[Figure]:
    line = passed = 0
    for cf in (cf for node in parse_file(text, 0).declarations for cf in _written(node)):
        if isinstance(cf, syntax.Word) and is_tunable(cf.value):
            at = text.index(numeral := cf.text.lstrip("+-"), cf.pos)
            line, passed = line + text.count("\n", passed, at), at
            yield Figure(file, line, at - text.rfind("\n", 0, at) - 1, numeral, cf.text.startswith("-"))


def rewritten(file: str, text: str, numerals: Mapping[Figure, str]) -> str:
    parts = re.split(r"(\r\n?|\n)", text)  # lines, with their ends between them
    for figure in sorted((figure for figure in numerals if figure.file == file), reverse=True):
        line = parts[2 * figure.line]
        parts[2 * figure.line] = line[: figure.column] + numerals[figure] + line[figure.column + len(figure.numeral) :]
    return "".join(parts)


def reloaded(rulebase: ir.RuleBase, numerals: Mapping[Figure, str]) -> ir.RuleBase:
    sources = rulebase.sources
    texts = {name: rewritten(name, text, numerals) for name, text in zip(sources.names, sources.texts, strict=True)}
    path, buffers = Path(sources.names[0]), {resolved(Path(name)): text for name, text in texts.items()}
    made, _, errors = examine(texts[sources.names[0]], sources.names[0], path, path.parent, buffers)
    if errors:
        raise LoadError(errors)
    return made


def marked(rulebase: ir.RuleBase, figures: Sequence[Figure]) -> tuple[ir.RuleBase, dict[float, int]]:
    """The same rules, in which each figure differs from all others in its last bits; and its number, by that size.

    So a clause shows which figure it came from, whatever the checker made of its rule.
    """
    latest: dict[float, float] = {}
    numbers = {}
    for number, figure in enumerate(figures):
        latest[figure.size] = math.nextafter(latest.get(figure.size, figure.size), 0.0)
        numbers[latest[figure.size]] = number
    return reloaded(rulebase, {figures[number]: repr(size) for size, number in numbers.items()}), numbers
