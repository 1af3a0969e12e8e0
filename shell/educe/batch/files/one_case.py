"""Files of instances for a single consultation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from educe.batch.files.instances import InstanceFile, InstanceFiles, open_instances
from educe.batch.files.job import Job
from educe.batch.files.parts import CaseFile, Part
from educe.batch.files.reading import JSON_LINES, open_cases
from educe.batch.headings import check_near_misses, recognizer
from educe.batch.instances import Population
from educe.batch.joining import entity_named, key_columns, key_text
from educe.consultation import history
from educe.consultation.base import Base
from educe.consultation.case import Case
from educe.consultation.fact_files import SHEETS, facts_from
from educe.consultation.nested import check_unnamed
from educe.errors import Error
from educe.language.check.sheet_rows import ASIDES
from educe.language.ir import rulebase as ir
from educe.language.ir.values import arguments_of
from educe.names import fold_heading

_KEY = "the only case"  # heads a column that is added, so that every row joins that case


def case_file(base: Base, paths: Sequence[Path], instances: Sequence[tuple[str, Path]]) -> Path | None:
    """The file of facts, if any, that shares a key with a file of instances."""
    outermost = [each for each in open_instances(base, instances) if not entity_named(base, each[0]).parent]
    for path in paths:
        if path.suffix.lower() in (*SHEETS, *JSON_LINES, ".parquet"):
            headings = open_cases(path, recognizer(base.rulebase)).headings
            for name, _, rows in outermost:
                if any(
                    fold_heading(headings[at]) != fold_heading(name) for at, _ in key_columns(headings, rows.headings)
                ):
                    return path
    return None


def give_instances(case: Case, instances: Sequence[tuple[str, Path]], path: Path | None) -> None:
    """With no file for the case itself, all the rows are its instances."""
    base = case.base
    if path:
        job = Job(base, path, None, instances=instances)
        if (length := sum(part.length for part in job.cases.parts())) != 1:
            raise Error(f"{path} has {length:,} cases, and not one. Use educe batch, with --row N for one of them.")
        files, other = job.instances, job.case(1)
    else:
        opened = open_instances(base, instances)
        keyed = [(n, p, rows if entity_named(base, n).parent else _keyed(rows)) for n, p, rows in opened]
        only = CaseFile([_KEY], lambda: iter([Part([pl.Series([0])], {}, 1.0)]))
        files, other = InstanceFiles(base, only, "the case", keyed), Case(base)
        ((_, shares),) = files.parts(1 << 30)
        if faults := Population(base, [share.table for share in shares.values()], 1).give(other, 0):
            raise Error("; ".join(faults))
    for file in files.values():
        _check_unread(files, file)
        if not file.naming and len(file.cases):
            (first,) = arguments_of(file.entity, [f"{file.entity.name}-1"], {})
            check_unnamed(case, file.entity, first, f"row 1 of {file.path}")
    names = {slot: file.path.name for slot, file in files.items()}

    def source(fact: ir.Fact) -> str:
        return names.get((*base.attributes[fact.slot].entities, 0)[0]) or (path or instances[0][1]).name

    history.tell(case, facts_from(case, other, source))


def _keyed(rows: CaseFile) -> CaseFile:
    def parts() -> Iterator[Part]:
        for part in rows.parts():
            yield part._replace(columns=[*part.columns, pl.zeros(part.length, pl.Int64, eager=True)])

    return rows._replace(headings=[*rows.headings, _KEY], parts=parts)


def _check_unread(files: InstanceFiles, file: InstanceFile) -> None:
    """A column that is not read may be a misspelt attribute, or may tell several cases apart."""
    base, unread = files.base, files.unread(file)
    read = {fold_heading(file.headings[at]) for at in file.read}
    own = (each for each in base.attributes if each.entities == (file.entity.slot,) and each.role == ir.PLAIN)
    missing = (each for each in own if fold_heading(each.name) not in read)
    check_near_misses([file.headings[at] for at in unread], missing, bare=True)
    entity = fold_heading(file.entity.name)
    for at in unread if _KEY in file.headings else ():
        heading, cells = file.headings[at], [key_text(c) for part in file.rows.parts() for c in part.columns[at]]
        naming = fold_heading(heading).removeprefix(f"{entity}-") in ("name", "id") and len(set(cells)) == len(cells)
        if len(set(cells)) > 1 and not naming and fold_heading(heading) not in ASIDES:
            advice = "If it tells cases apart, use educe batch. If not, leave it out."
            raise Error(f"{file.path}: column {heading} differs between rows, and names no attribute. {advice}")
