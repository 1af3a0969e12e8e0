"""Reads a file of facts for one consultation."""

from __future__ import annotations

from pathlib import Path

from educe.consultation.case import Case
from educe.consultation.knowledge_base import KnowledgeBase
from educe.consultation.saving import FORMAT
from educe.errors import Error
from educe.files import read_json
from educe.language.check.fact_files import sheet_facts, text_facts
from educe.language.ir import rulebase as ir
from educe.language.ir.vocabulary import Vocabulary

_SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


def read_facts(kb: KnowledgeBase, case: Case, path: Path) -> list[ir.Fact]:
    suffix = path.suffix.lower()
    if suffix != ".json":
        read = sheet_facts if suffix in _SHEETS else text_facts
        return list(read(Vocabulary(case.base.rulebase, case.spellings), path))
    data = read_json(path, "JSON")
    try:
        if not isinstance(data, dict):
            raise Error('facts in JSON are one object, such as {"age": 40}. For many cases, use educe batch.')
        if data.get("format") == FORMAT:
            other = kb.restore(data)
            if other.dropped:
                raise Error(f"these no longer fit: {'; '.join(other.dropped)}")
        else:
            other = kb.consult({name: _paired(case, name, value) for name, value in data.items()})
    except Error as error:
        raise Error(f"{path}: {error}") from None
    for name, written in other._case.spellings.own.items():
        case.spellings.setdefault(name, written)
    stated = case.base.stated
    return [f._replace(origin=f"read from {path.name}") for f in other._case.facts() if f != stated.get(f[:2])]


def _paired(case: Case, name: str, value: object) -> object:
    """JSON has no tuples, so `[value, cf]` is a list."""
    attribute = Vocabulary(case.base.rulebase, {}).find(name.partition("(")[0].strip())
    lists = attribute and ((attribute.labels and "(" not in name) or attribute.kind == ir.ANY_OF)
    return tuple(value) if isinstance(value, list) and len(value) == 2 and not lists else value
