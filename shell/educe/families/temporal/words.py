"""Makes a word model from its written parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from educe.families.networks.tables import number, probability, state_name
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models import temporal
from educe.models.network import ModelError
from educe.names import fold

_Section = tuple[syntax.Clause, list[Any]]  # a word's heading and its parts


def word_model(written: syntax.Timed) -> temporal.WordModel:
    sections = _sections(written)
    made = [_machine(*section, prior) for section, prior in zip(sections, _priors(sections), strict=True)]
    try:
        return temporal.WordModel(made)
    except ModelError as error:
        places = [_place(*section, error) for section in sections if state_name(section[0].values[0]) == error.node]
        raise Fault(places[0] if places else written.name.pos, str(error)) from None


def _sections(written: syntax.Timed) -> list[_Section]:
    sections: dict[str, _Section] = {}
    parts = None
    for part in written.parts:
        if isinstance(part, syntax.Clause) and part.word == "word":
            name, parts = part.values[0], list[Any]()
            if sections.setdefault(_state(name), (part, parts))[0] is not part:
                hint = "Put both pronunciations in one word, as a branch of its moves."
                raise Fault(name.pos, f"there are two words named {name.text}", hint)
        elif not isinstance(part, syntax.Pairs):
            if parts is None:
                hint = "Write first: word NAME:"
                raise Fault(written.name.pos, "each start, move, emit and end belongs to a word", hint)
            parts.append(part)
    if not sections:
        raise Fault(written.name.pos, f"{written.name.text} has no words", "Write: word NAME prior 0.5: start ...")
    return list(sections.values())


def _priors(sections: Sequence[_Section]) -> list[float]:
    """Words with no prior share what the others leave."""
    stated = [head.values[1] for head, _ in sections if head.values[1:]]
    for word in stated:
        if number(word) < 0:
            raise Fault(word.pos, "a prior cannot be negative")
    others, left = [head.values[0] for head, _ in sections if not head.values[1:]], 1 - sum(map(number, stated))
    if others and left < 1e-12:
        raise Fault(others[0].pos, f"the other words leave no prior for {others[0].text}", "Give it one.")
    return [number(head.values[1]) if head.values[1:] else left / len(others) for head, _ in sections]


def _state(word: syntax.Word) -> str:
    return fold(state_name(word))


def _machine(head: syntax.Clause, parts: Sequence[Any], prior: float) -> temporal.Word:
    tables: dict[str, dict[str, dict[str, float]]] = {"start": {}, "move": {}, "emit": {}}
    for row in (part for part in parts if isinstance(part, syntax.Moves)):
        cells = row.line.cells
        if row.normals or None in cells or len(cells) != (row.word != "start"):
            form = f"Write: {row.word} STATE -> {'STATE' if row.word == 'move' else 'PHONE'} 1"
            raise Fault(row.line.pos, "in a word, a row has one state and then probabilities", form)
        state = "".join(_state(cell) for cell in cells if cell)
        if state in tables[row.word]:
            raise Fault(row.line.pos, f"this word has that '{row.word}' row already", "Join the two.")
        tables[row.word][state] = _chances(row.line.result)
    ends = [_state(word) for part in parts if isinstance(part, syntax.Clause) for word in part.values]
    name = head.values[0]
    if not tables["start"] or not ends:
        raise Fault(name.pos, f"the word {name.text} needs a 'start' and an 'end'")
    return temporal.Word(state_name(name), prior, tables["start"][""], tables["move"], ends, tables["emit"] or None)


def _chances(shares: Any) -> dict[str, float]:
    found: dict[str, float] = {}
    for state, chance in shares:
        if _state(state) in found:
            raise Fault(state.pos, f"this row has {state.text} twice", "Remove one.")
        found[_state(state)] = probability(chance)
    return found


def _place(head: syntax.Clause, parts: Sequence[Any], error: ModelError) -> int:
    """The row that is at fault, or else where its state is first written, or else the word."""
    rows = [part for part in parts if isinstance(part, syntax.Moves)]
    table = getattr(error.__context__, "node", None)
    for row in rows:
        if row.word == table and tuple(_state(cell) for cell in row.line.cells if cell) == tuple(error.row or ()):
            return row.line.pos
    written: list[Any] = [part.values for part in parts if isinstance(part, syntax.Clause)]
    for line in (row.line for row in rows):
        shares: Any = line.result
        written += [line.cells, [state for state, _ in shares]]
    places = [word.pos for words in written for word in words if _state(word) in (error.row or ())]
    return min(places, default=head.values[0].pos)
