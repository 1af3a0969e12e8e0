"""Checks a `cases` declaration, and reads its file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import cast

from educe.families.cases import CASE
from educe.families.cases.explaining import Explainer
from educe.families.cases.reading import CaseFile, Wanted
from educe.families.cases.source import CaseSource
from educe.families.causes import FAMILY as CAUSES
from educe.families.causes.source import CauseSource
from educe.families.protocol import models_of
from educe.language.check.models import FamilyChecker, add_model, connect, downstream
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.names import did_you_mean, fold

NEAREST = 3
_WEIGHTS = 1e-4, 1e6


class Checker(FamilyChecker):
    """The file is read before the rules, which name its outcomes. The causes are linked in once they are whole."""

    def declare(self, written: Sequence[syntax.Cases]) -> Iterable[str]:
        self.built: list[tuple[ir.Attribute, CaseSource, ir.Rule]] = []
        return ()

    def build(self, written: syntax.Cases) -> list[ir.Clause]:
        before = len(self.faults) + len(self.sheets.diagnostics)
        self.sheets.attempt(written.pos, partial(self._build, written))
        if len(self.faults) + len(self.sheets.diagnostics) > before:
            self.vocabulary.excused.add(fold(written.name.text))
        return []

    def _build(self, written: syntax.Cases) -> None:
        name, rulebase = written.name, self.rulebase
        rule = self.header(name.text, "cases", written.pos, written.notes, ["from"])
        if fold(name.text) in rulebase.models or self.vocabulary.find(name.text):
            raise Fault(name.pos, f"{name.text} already names an attribute or a model", "Rename one.")
        files = [note.values[0] for note in written.notes if note.word == "from"]
        if len(files) != 1:
            raise Fault(name.pos, "past cases come from one file", f'Write: cases {name.text} from "FILE" given ...')
        most = written.nearest.value if written.nearest else NEAREST
        if written.nearest and not (isinstance(most, int | float) and most >= 1 and most == int(most)):
            raise Fault(written.nearest.pos, f"nearest takes a whole number from 1, and not {written.nearest.text}")
        wanted = [*(self._wanted(*each) for each in written.findings), self._wanted(written.outcome, outcome=True)]
        for number, each in enumerate(wanted):
            if any(other.attribute is each.attribute for other in wanted[:number]):
                raise Fault(each.pos, f"{each.attribute.name} is listed twice", "Keep one.")
        public = frozenset(self._public(each, wanted[:-1]) for each in written.public)
        file = CaseFile(self.sheets, files[0], wanted)
        before = len(self.faults) + len(self.sheets.diagnostics)
        library, sheet = file.library(self.vocabulary.spellings), file.columns.sheet
        if len(library) < len(sheet.rows) and len(self.faults) + len(self.sheets.diagnostics) == before:
            first = min(set(range(1, len(library) + 2)) - set(library.numbers.tolist())) - 1
            others = len(sheet.rows) - len(library) - 1
            message = "this case has no outcome, so it is left out" + f", with {others:,} more" * bool(others)
            rulebase.notes.append(sheet.diagnostic(sheet.rows[first][file.places[-1]], message))
        path = Path(self.sheets.open_file(files[0])[0]).absolute()
        source = CaseSource(library, int(cast(float, most)), path, files[0], wanted, public)
        model, outcome = add_model(rulebase, name.text, written.pos), wanted[-1].attribute
        declared = ("yes", "no") if outcome.kind == ir.YES_NO else outcome.values
        model.source, model.values = source, declared or tuple(library.outcome.values[:-1])
        self.built.append((model, source, rule))

    def _wanted(self, column: syntax.Column, weight: syntax.Word | None = None, outcome: bool = False) -> Wanted:
        subject = column.subject
        if outcome and not self.vocabulary.find(subject.name):  # only `precedent` reads it
            attribute = ir.Attribute(0, subject.name, ir.OPEN, subject.pos)
        else:
            attribute = self.vocabulary.attribute(subject.name, subject.pos)
        if attribute.labels or subject.arguments is not None:
            hint = "Define one with no arguments from it, and list that."
            raise Fault(subject.pos, f"a past case has one value of {attribute.name}, which takes no arguments", hint)
        if attribute.kind in (ir.SERIES, ir.LIST) or (outcome and attribute.kind == ir.ANY_OF):
            role = "an outcome" if outcome else "a finding"
            raise Fault(subject.pos, f"{attribute.name} holds several values, so it cannot be {role} of a past case")
        if weight and not _WEIGHTS[0] <= cast(float, weight.value) <= _WEIGHTS[1]:
            message = f"a weight lies between 0.0001 and 1,000,000, and {weight.text} does not"
            raise Fault(weight.pos, message, "To give a finding no weight, leave it out.")
        heading = str(column.heading.value) if column.heading else subject.written or subject.name
        return Wanted(attribute, heading, float(cast(float, weight.value)) if weight else 1.0, subject.pos)

    def _public(self, subject: syntax.Reference, findings: Sequence[Wanted]) -> str:
        names = [fold(each.attribute.name) for each in findings]
        if fold(subject.name) not in (*names, CASE):
            hint = did_you_mean(subject.name, names, "List findings, and case for the cases' names.")
            raise Fault(subject.pos, f"{subject.name} is no finding of these cases", hint)
        return fold(subject.name)

    def finish(self, clauses: Sequence[ir.Clause]) -> list[ir.Clause]:
        causes = next((cast(CauseSource, each.source) for each in models_of(self.rulebase, CAUSES).values()), None)
        made: list[ir.Clause] = []
        for model, source, rule in self.built:
            if causes:
                following = downstream(model.slot, [*clauses, *made, *self._unlinked(model)])
                source.explain_by(Explainer(causes, source.library.findings, following))
            made.append(connect(model, source, rule))
        return made

    def _unlinked(self, model: ir.Attribute) -> list[ir.Clause]:
        """The other libraries' own findings, through which something may follow from this one."""
        return [connect(*each) for each in self.built if each[0] is not model]
