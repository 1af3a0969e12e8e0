"""Makes each kind of model of time from its written parts. Each function is named for its keyword."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from educe.families.networks.tables import (
    TableChecker,
    find_node,
    find_state,
    number,
    outline,
    probability,
    slips,
    state_name,
)
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.language.syntax.tree import PREVIOUS
from educe.models import temporal
from educe.models.network import ModelError, Node
from educe.names import fold

Words = Sequence[syntax.Word]
_Section = tuple[syntax.Clause, list[Any]]  # a word's heading and its parts


class Built(NamedTuple):
    model: Any
    states: dict[str, tuple[str, ...]]  # by node; "" for the one hidden state, the words, or a filter's variables
    symbols: list[Sequence[str] | None]  # for each observed series; None if it is of numbers


def _word(text: str, pos: int) -> syntax.Word:
    return syntax.Word(text, text, pos)


def _rows(parts: Sequence[Any], word: str) -> list[syntax.Moves]:
    return [part for part in parts if isinstance(part, syntax.Moves) and part.word == word]


def _needed(written: syntax.Timed, word: str, form: str) -> list[syntax.Moves]:
    rows = _rows(written.parts, word)
    if not rows:
        raise Fault(written.name.pos, f"{written.name.text} has no '{word}'", f"Add: {word} {form}")
    if word == "start" and rows[1:]:
        raise Fault(rows[1].line.pos, f"{written.name.text} has 'start' twice", "Keep one.")
    return rows


def _table(what: str, rows: Sequence[syntax.Moves], own: Node | None, hidden: Node | None, faults: list[Fault]) -> Node:
    """Rows are checked as a network's are: as the table of a node whose one parent is the hidden state."""
    pos = rows[0].line.pos
    parents = (_word(hidden.name, pos),) if hidden else ()
    written = syntax.NetworkNode("chance", _word(what, pos), None, parents, tuple(row.line for row in rows))
    nodes = {what: own._replace(name=what) if own else outline(written)}
    if hidden:
        nodes[fold(hidden.name)] = hidden
    return TableChecker(written, nodes, faults).complete()


def _markov(written: syntax.Timed, faults: list[Fault]) -> tuple[Node, Any, Any]:
    """The states are those that have a `move` row, or that `start` names."""
    start, moves = _needed(written, "start", "STATE 0.5, STATE 0.5"), _needed(written, "move", "STATE -> STATE 1")
    shares: Any = start[0].line.result
    named = [state for state, _ in shares]
    states: dict[str, str] = {}
    for word in (*named, *(cell for row in moves for cell in row.line.cells if cell)):
        states.setdefault(fold(state_name(word)), state_name(word))
    hidden = Node("the model", "chance", tuple(states.values()))
    tables = [_table("start", start, hidden, None, faults), _table("move", moves, hidden, hidden, faults)]
    return hidden, tables[0].table, tables[1].table


def emission_slips(written: syntax.Timed) -> Iterator[Fault]:
    """Warnings of readings that may be misspelled."""
    lines = tuple(row.line for row in _rows(written.parts, "emit") if written.kind == "hmm" and not row.normals)
    yield from slips(syntax.NetworkNode("chance", _word("emit", written.pos), None, (), lines))
    for part in written.parts:
        if isinstance(part, syntax.NetworkNode):
            yield from slips(part)


def _one_series(written: syntax.Timed, observed: Words) -> None:
    if observed[1:]:
        raise Fault(observed[1].pos, f"{written.name.text} reads one series", "For several, write a dynamic network.")


def chain(written: syntax.Timed, observed: Words, faults: list[Fault]) -> Built:
    _one_series(written, observed)
    before = len(faults)
    hidden, start, move = _markov(written, faults)
    model = temporal.MarkovChain(start, move, hidden.states) if len(faults) == before else None
    return Built(model, {"": hidden.states}, [hidden.states] * len(observed))


def hmm(written: syntax.Timed, observed: Words, faults: list[Fault]) -> Built:
    before = len(faults)
    hidden, start, move = _markov(written, faults)
    rows = _needed(written, "emit", "STATE -> READING 0.9, READING 0.1")
    if any(row.normals for row in rows):
        means, deviations = _normals(rows, hidden, len(observed))
        model = None if faults[before:] else temporal.GaussianHMM(start, move, means, deviations, hidden.states)
        return Built(model, {"": hidden.states}, [None] * len(observed))
    _one_series(written, observed)
    emit: Any = _table("emit", rows, None, hidden, faults)
    discrete = None if faults[before:] else temporal.HMM(start, move, emit.table, hidden.states, emit.states)
    return Built(discrete, {"": hidden.states}, [emit.states])


def _normals(rows: Sequence[syntax.Moves], hidden: Node, sensors: int) -> Any:
    found = np.full((2, len(hidden.states), sensors), np.nan)
    for row in rows:
        cells, pos = row.line.cells, row.line.pos
        if len(cells) != 1 or cells[0] is None or len(row.normals) != sensors:
            hint = f"Write one for each observed series: emit STATE -> {', '.join(['gaussian(MEAN, SD)'] * sensors)}"
            raise Fault(pos, f"this row needs a state and {sensors} gaussian{'s' * (sensors != 1)}", hint)
        state = find_state(hidden, cells[0])
        if not np.isnan(found[0, state, 0]):
            raise Fault(pos, "an earlier row covers this state too", "Each state has one row.")
        for sensor, normal in enumerate(row.normals):
            found[:, state, sensor] = [number(word) for word in normal.arguments or () if isinstance(word, syntax.Word)]
            if fold(normal.name) not in ("gaussian", "normal") or found[1, state, sensor] <= 0:
                raise Fault(normal.pos, "a numeric reading is gaussian(MEAN, SD), with an SD above 0")
    for missing in np.flatnonzero(np.isnan(found[0, :, 0])):
        raise Fault(rows[0].line.pos, f"emit has no row for {hidden.states[missing]}", "Add it.")
    return found


def kalman(written: syntax.Timed, observed: Words, faults: list[Fault]) -> Built:
    name = written.name
    words = [word for part in written.parts if isinstance(part, syntax.Clause) for word in part.values]
    variables = tuple(map(state_name, words))
    if not variables or len(set(map(fold, variables))) < len(variables):
        raise Fault(name.pos, f"{name.text} needs its state's variables, each once", "Write: state position, speed")
    size, sensors, matrices = len(variables), len(observed), {}
    shapes = {"start": ((size,), size), "move": ((size, size), size), "emit": ((sensors, size), sensors)}
    for word, (shape, noise) in shapes.items():
        found = [part for part in written.parts if isinstance(part, syntax.Linear) and part.word == word]
        if len(found) != 1:
            raise Fault(found[1].pos if found else name.pos, f"{name.text} needs one '{word} ... noise ...'")
        matrices[word] = (found[0].matrix, _shaped(word, found[0].matrix, shape, faults))
        matrices[f"{word} noise"] = (found[0].noise, _shaped(f"{word} noise", found[0].noise, (noise, noise), faults))
    if any(values is None for _, values in matrices.values()):
        return Built(None, {}, [])
    try:
        model = temporal.Kalman(*(values for _, values in matrices.values()))
    except ModelError as error:
        named = matrices.get(error.node.replace("_", " "))
        raise Fault(named[0].pos if named else name.pos, str(error).replace("_", " ")) from None
    return Built(model, {"": variables}, [None] * sensors)


def _shaped(what: str, matrix: syntax.Matrix, shape: tuple[int, ...], faults: list[Fault]) -> Any:
    """A bare number stands for a matrix of one."""
    try:
        values = np.array(matrix.value, float)
    except ValueError:
        faults.append(Fault(matrix.pos, f"{what} is not a matrix with rows of one length"))
        return None
    if values.shape == shape or values.size == 1 == np.prod(shape):
        return values.reshape(shape)
    found, wanted = (
        " by ".join(map(str, each)) if each[1:] else f"a list of {each[0]}" if each else "a number"
        for each in (values.shape, shape)
    )
    hint = "It has a row for each observed series." if what.startswith("emit") else "It follows the state's variables."
    faults.append(Fault(matrix.pos, f"{what} is {found}, and must be {wanted}", hint))
    return None


def dynamic(written: syntax.Timed, observed: Words, faults: list[Fault]) -> Built:
    parts = [part for part in written.parts if isinstance(part, syntax.NetworkNode)]
    nodes: dict[str, Node] = {}
    for part in (part for part in parts if part.kind != "first"):
        if fold(part.name.text) in nodes:
            raise Fault(part.name.pos, f"there are two nodes named {part.name.text}", "Rename one.")
        nodes[fold(part.name.text)] = outline(part)
    earlier = {PREVIOUS + name: node._replace(name=temporal.previous(node.name)) for name, node in nodes.items()}
    before = len(faults)
    made: dict[str, list[Node]] = {"chance": [], "first": []}
    for part in parts:
        find_node(nodes, part.name)
        _check_lags(part, nodes)
        checker = TableChecker(part, nodes if part.kind == "first" else nodes | earlier, faults)
        checker.size()
        made[part.kind].append(checker.complete())
    sensors = [find_node(nodes, word) for word in observed]
    names = [node.name for node in sensors]
    try:
        model = None if faults[before:] else temporal.DynamicNetwork(made["chance"], made["first"], names)
    except ModelError as error:
        places = [part.name.pos for part in parts if part.name.text == error.node]
        raise Fault(places[0] if places else written.name.pos, str(error)) from None
    return Built(model, {node.name: node.states for node in nodes.values()}, [node.states for node in sensors])


def _check_lags(part: syntax.NetworkNode, nodes: dict[str, Node]) -> None:
    for word in (word for word in part.parents if word.text.startswith(PREVIOUS)):
        if part.kind == "first":
            raise Fault(word.pos, "the first step has no previous one", "Give it parents in its own step, or none.")
        find_node(nodes, word._replace(text=word.text.removeprefix(PREVIOUS)))


def words(written: syntax.Timed, observed: Words, faults: list[Fault]) -> Built:
    _one_series(written, observed)
    model = word_model(written)
    return Built(model, {"": model.words}, [model.phones])


# Word models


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
