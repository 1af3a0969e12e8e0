"""Checks a file of facts against a knowledge base that is already loaded."""

from __future__ import annotations

import copy
import re
from pathlib import Path

from educe.errors import LoadError
from educe.files import read_bytes, read_text
from educe.language.check.qualifying import qualified
from educe.language.check.sheet_rows import SheetReader
from educe.language.check.statements import FactGroup
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import Vocabulary
from educe.language.sources import MAX_ERRORS, Fault, Sources
from educe.language.syntax import tree as syntax
from educe.language.syntax.parser import parse_claims

_KEYWORD = re.compile(r"\s*(?:fact|given)\s+(?![=(]|is\s)", re.IGNORECASE)
_QUOTED_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|#.*')


def vocabulary_for(vocabulary: Vocabulary, path: Path, text: str) -> Vocabulary:
    """The same names, with positions that lie in the file."""
    rulebase = copy.copy(vocabulary.rulebase)
    rulebase.sources = Sources()
    rulebase.sources.add(str(path), text)
    return Vocabulary(rulebase, vocabulary.spellings)


def _finish(group: FactGroup, reader: SheetReader | None = None) -> tuple[ir.Fact, ...]:
    facts, sources = group.facts(placed=True), group.vocabulary.rulebase.sources
    found = [sources.diagnostic(f.pos, f.message, f.suggestion) for f in group.faults[:MAX_ERRORS]]
    if found := found + (reader.diagnostics if reader else []):
        raise LoadError(sorted(found, key=lambda each: (each.line, each.column)))
    return facts


def text_facts(vocabulary: Vocabulary, path: Path) -> tuple[ir.Fact, ...]:
    """Facts as after `fact`, one or more to a line. The keyword may be left out."""
    lines = read_text(path).splitlines()
    group, start = FactGroup(vocabulary_for(vocabulary, path, "\n".join(lines))), 0
    for line in lines:
        body = _QUOTED_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else found[0], line).rstrip(" \t,")
        skipped = found.end() if (found := _KEYWORD.match(body)) else 0
        try:
            claims = parse_claims(body[skipped:], start + skipped) if body.strip() else ()
            group.read(qualified(vocabulary.rulebase, claims))
        except Fault as fault:
            group.faults.append(fault)
        start += len(line) + 1
    return _finish(group)


def sheet_facts(vocabulary: Vocabulary, path: Path) -> tuple[ir.Fact, ...]:
    """As `fact from "FILE"`."""
    group, data = FactGroup(vocabulary_for(vocabulary, path, "")), read_bytes(path)
    reader = SheetReader(group.vocabulary, lambda _: (path, data), group.faults)
    reader.facts(syntax.FactsFrom(None, syntax.Word(str(path), str(path), 0), 0), group)
    return _finish(group, reader)
