"""Names that two files conclude, perhaps without either author knowing of the other."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from educe.authoring.lint.findings import Finding
from educe.authoring.lint.survey import Survey
from educe.language.ir import rulebase as ir
from educe.language.ir.components import components


def names_that_files_share(survey: Survey) -> Iterator[Finding]:
    sources = survey.rulebase.sources
    if len(sources.names) < 3:
        return

    @cache
    def included(file: int) -> set[int]:
        return {each for part in components([file], lambda at: sources.includes.get(at, ())) for each in part}

    for attribute in (survey.attributes[slot] for slot in survey.rulebase.names.values()):
        files: dict[int, ir.Rule] = {}
        for clause in () if attribute.declared else attribute.clauses:
            files.setdefault(sources.file(clause.rule.pos), clause.rule)
        for file, rule in files.items():
            apart = (
                each for each in files if each < file and each not in included(file) and file not in included(each)
            )
            if (other := next(apart, None)) is not None and not survey.place(files[other]).accepted:
                message = (
                    f"{survey.title(rule)} and {survey.cite(files[other])} both conclude {attribute.name}, "
                    "and neither file includes the other"
                )
                hint = f'If they mean one thing, declare {attribute.name}. If not, write include "FILE" as NAME.'
                yield Finding(survey.place(rule), message, hint)
