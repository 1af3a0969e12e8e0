"""The edits between two versions, and the knowledge bases that have only some of them.

An edit is a declaration, a fact or a table's row that differs. They are found in the syntax trees, so neither layout
nor the file that a rule stands in is one.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from educe.language.check.checker import check_selection
from educe.language.check.statements import single_claims
from educe.language.check.undeclared import statements_in
from educe.language.ir import rulebase as ir
from educe.language.sources import Sources
from educe.language.syntax import tree as syntax
from educe.language.syntax.includes import Reader
from educe.names import fold

_RULES = (syntax.Rule, syntax.Table, syntax.Score)
_DECLARING = (syntax.Attribute, syntax.Entity, syntax.Function)
_KINDS = {syntax.Facts: "fact", syntax.FactsFrom: "fact"}


class Edit:
    def __init__(self, name: str, rule: str, old: Any, new: Any) -> None:
        """`rule` is the folded name of the rule or table that it is to, if any. A version that lacks it has None."""
        self.name, self.rule, self.old, self.new = name, rule, old, new
        self.declares = isinstance(old or new, _DECLARING)


class Pair(NamedTuple):
    """One part of the knowledge base, in each version."""

    old: Any
    new: Any
    edit: Edit | None = None
    rows: Sequence[Pair] = ()  # a table's

    def chosen(self, undone: Collection[Edit]) -> Any:
        node = self.old if self.edit in undone else self.new
        if node and self.rows:
            return node._replace(rows=tuple(filter(None, (row.chosen(undone) for row in self.rows))))
        return node


def _nodes(node: Any) -> Iterator[Any]:
    stack = [node]
    while stack:
        if isinstance(node := stack.pop(), tuple):
            yield node
            stack += node


def _read_names(node: Any) -> set[str]:
    found = (each for each in _nodes(node) if isinstance(each, syntax.Reference | syntax.Word))
    return {fold(each[0].rpartition(".")[2]) for each in found if isinstance(each[0], str)}


def _made_names(node: Any) -> set[str]:
    """What would be missing without it."""
    if isinstance(node, syntax.Table):
        names = [column.subject.name for column in node.outputs]
    else:
        names = [said.subject.name for said in statements_in(node)] if node and type(node) is not syntax.Row else []
    return set(map(fold, [*names, *([node.name.text] if getattr(node, "name", None) else [])]))


def _aligned(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int | None, int | None]]:
    """Pairs of positions, in order. None stands opposite what was added or removed."""
    if len(old) == 1 == len(new):
        yield 0, 0
        return
    for _, start, stop, other_start, other_stop in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        yield from zip_longest(range(start, stop), range(other_start, other_stop))


class Versions:
    def __init__(self, old: ir.RuleBase, new: ir.RuleBase) -> None:
        self.reader = Reader(Sources())
        self._files = {*old.files, *new.files}
        self._endings = tuple(Path(file).suffix or Path(file).name for file in self._files)
        self.edits: list[Edit] = []
        before, after = self._read(old), self._read(new)
        self.pairs: list[Pair] = []
        for key in after | before:
            olds, news = before.get(key, []), after.get(key, [])
            for at, other in _aligned(list(map(self._meaning, olds)), list(map(self._meaning, news))):
                self.pairs.append(
                    self._pair(key, None if at is None else olds[at], None if other is None else news[other])
                )
        self._join_renamed()

    # Reading

    def _read(self, rulebase: ir.RuleBase) -> dict[tuple[str, str, str], list[Any]]:
        """By kind, module and name, all that can bear on an outcome."""
        name, found = rulebase.sources.names[0], dict[tuple[str, str, str], list[Any]]()
        written = self.reader.read(rulebase.sources.texts[0], name, Path(name), Path(name).parent)
        written = [node for node in written if not isinstance(node, syntax.Test | syntax.Goal)]
        rows = check_selection(self.reader, written)[1] if any(map(_is_in_sheet, written)) else {}
        for node in written:
            parts: list[Any] = [node]
            if isinstance(node, syntax.Facts):
                parts = [syntax.Facts((claim,), node.pos) for claim in single_claims(node.claims)]
            elif isinstance(node, syntax.Table) and _is_in_sheet(node):
                notes = tuple(note for note in node.notes if note.word != "from")
                parts = [
                    node._replace(
                        notes=notes, rows=(*(row for row in rows.get(node.pos, ()) if row.pos < 0), *node.rows)
                    )
                ]
            module = self.reader.file_modules[self.reader.sources.file(node.pos)]
            for part in parts:
                kind = _KINDS.get(type(part)) or getattr(part, "word", "") or type(part).__name__.lower()
                found.setdefault((kind, f"{module.name}." if module else "", fold(_name(part))), []).append(part)
        return {key: nodes for key, nodes in found.items() if key[0] not in ("title", "language")}

    def _meaning(self, node: Any) -> Hashable:
        """Without positions, and with a file's contents in place of its name."""
        if type(node) is syntax.Word:
            named = node.pos >= 0 and str(node.value).endswith(self._endings)
            if named and str((path := self.reader.path_of(node)).resolve()) in self._files:
                return path.suffix, self.reader.open(node)[1]
            return node.value, node.text.startswith('"')
        if not isinstance(node, tuple):
            return node  # type: ignore[no-any-return]
        fields = getattr(node, "_fields", ())
        parts = (part for field, part in zip_longest(fields, node) if field != "pos")
        return type(node).__name__, *map(self._meaning, parts)

    # Pairing

    def _edit(self, name: str, rule: str, old: Any, new: Any) -> Edit:
        self.edits.append(Edit(name, fold(rule), old, new))
        return self.edits[-1]

    def _pair(self, key: tuple[str, str, str], old: Any, new: Any) -> Pair:
        if self._meaning(old) == self._meaning(new):
            return Pair(new, new)
        kind, node = key[0], new or old
        name = key[1] + _name(node)
        if not isinstance(node, _RULES):
            place = f"at {self.reader.sources.place(node.pos)}" if kind != "threshold" else ""
            title = name if kind == "action" else f"{kind} {name if _name(node) else place}".strip()
            return Pair(old, new, self._edit(title, "", old, new))
        if kind != "table" or not (old and new) or self._columns(old) != self._columns(new):
            return Pair(old, new, self._edit(name, name, old, new))
        heads = [each._replace(rows=()) for each in (old, new)]
        edit = self._edit(name, name, *heads) if self._meaning(heads[0]) != self._meaning(heads[1]) else None
        return Pair(old, new, edit, self._rows(name, old.rows, new.rows))

    def _columns(self, table: syntax.Table) -> Hashable:
        return self._meaning(tuple(tuple(each.subject for each in side) for side in (table.inputs, table.outputs)))

    def _rows(self, table: str, old: Sequence[syntax.Row], new: Sequence[syntax.Row]) -> list[Pair]:
        """Rows are paired by their cells, and else by their order. One that only moved is one edit."""
        pairs, meanings = [], [[self._meaning(row) for row in rows] for rows in (old, new)]
        moved: dict[Hashable, Edit] = {}
        for at, other in _aligned(*([self._meaning(row.cells) for row in rows] for rows in (old, new))):
            before, after = None if at is None else old[at], None if other is None else new[other]
            if at is not None and other is not None and meanings[0][at] == meanings[1][other]:
                pairs.append(Pair(after, after))
                continue
            row, number = (before, at) if other is None else (after, other)
            assert row and number is not None
            name = f"{table} {'otherwise' if row.cells is None else f'row {number + 1}'}"
            if before and after:
                edit = self._edit(name, table, before, after)
            elif twin := moved.pop((before is None, self._meaning(row)), None):
                edit, twin.name = twin, name if after else twin.name
            else:
                edit = self._edit(name + " (removed)" * (not after), table, before, after)
                moved[before is not None, self._meaning(row)] = edit
            pairs.append(Pair(before, after, edit))
        return pairs

    def _join_renamed(self) -> None:
        """A rule that was removed, and added under another name, is one edit."""

        def body(node: syntax.Rule) -> Hashable:
            return self._meaning((node.premise, tuple(claim.statement for claim in node.conclusions)))

        added = {body(edit.new): edit for edit in self.edits if type(edit.new) is syntax.Rule and not edit.old}
        for at, pair in enumerate(self.pairs):
            if type(pair.old) is syntax.Rule and not pair.new and (edit := added.pop(body(pair.old), None)):
                assert pair.edit
                self.edits.remove(pair.edit)
                edit.old, self.pairs[at] = pair.old, pair._replace(edit=edit)

    # Knowledge bases between the two

    def without(self, undone: Collection[Edit]) -> ir.RuleBase | None:
        """The new version with some edits undone, if that loads."""
        return check_selection(self.reader, list(filter(None, (pair.chosen(undone) for pair in self.pairs))))[0]

    def bound_to(self, edit: Edit, applying: bool = False) -> set[Edit]:
        """The edits that must be undone with this one, since one makes a name that another reads; or be applied."""

        def sides(each: Edit) -> tuple[Any, Any]:
            return (each.new, each.old) if applying else (each.old, each.new)

        found, waiting = {edit}, [edit]
        while waiting:
            coming, going = sides(waiting.pop())
            needed, lost = _read_names(coming) - _read_names(going), _made_names(going) - _made_names(coming)
            for other in set(self.edits) - found:
                coming, going = sides(other)
                offered = _made_names(coming) - (set() if other.declares else _made_names(going))
                if needed & offered or lost & _read_names(going):
                    found.add(other)
                    waiting.append(other)
        return found


def _is_in_sheet(node: syntax.Declaration) -> bool:
    return isinstance(node, syntax.Table) and any(note.word == "from" for note in node.notes)


def _name(node: Any) -> str:
    if isinstance(node, syntax.Facts):
        return next(statements_in(node)).subject.name
    if isinstance(node, syntax.Score):
        return node.head.name
    if isinstance(node, syntax.FactsFrom) and not node.name:
        return f"from {Path(str(node.file.value)).name}"
    return str(node.name.text) if getattr(node, "name", None) else ""
