"""A loaded knowledge base."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from educe.api.consultation import Consultation
from educe.consultation.bare_case import BareCase
from educe.consultation.base import Base
from educe.consultation.facts import find, new_case, reported, tell_all
from educe.consultation.records import Attribute
from educe.errors import Diagnostic, Error, as_text, brief, one_line
from educe.families.networks import view as networks
from educe.files import as_path, read_json
from educe.language.ir import rulebase as ir
from educe.names import did_you_mean, fold
from educe.reading.scalars import is_narrow, plain
from educe.translation import ENGLISH, Language

if TYPE_CHECKING:
    from educe.authoring.testing.coverage import Coverage
    from educe.authoring.testing.runner import Result
    from educe.compiler.host import Functions
    from educe.models.network import Network


class KnowledgeBase:
    """Immutable and picklable. Threads may share one, each with consultations of its own."""

    __slots__ = ("_base", "_path")

    def __init__(
        self,
        rulebase: ir.RuleBase,
        path: Path | None = None,
        functions: Functions | None = None,
        language: Language = ENGLISH,
    ) -> None:
        self._base, self._path = Base(rulebase, functions, language), path

    def __reduce__(self) -> tuple[Any, ...]:
        return KnowledgeBase, (self._base.rulebase, self._path, self._base.functions, self._base.language)

    def __repr__(self) -> str:
        return f"<KnowledgeBase {self.title or self._base.rulebase.sources.names[0]!r}>"

    def _repr_html_(self) -> str:
        from educe.api.notebook import knowledge_base

        return knowledge_base(self)

    @property
    def title(self) -> str:
        return self._base.language.text(self._base.rulebase.title)

    @property
    def language(self) -> str:
        """The code of the language that it advises in, such as en or de-CH."""
        return self._base.language.tag

    @property
    def path(self) -> Path | None:
        return self._path

    @property
    def files(self) -> list[Path]:
        """Every file that it was read from: its own, those that it includes, and its tables."""
        return list(
            dict.fromkeys([*([self._path.resolve()] if self._path else []), *map(Path, self._base.rulebase.files)])
        )

    @property
    def notes(self) -> list[Diagnostic]:
        """What imported files held, other than layout, that was left out or reworked."""
        return list(self._base.rulebase.notes)

    def warnings(self) -> list[Diagnostic]:
        """The `notes`, and what is legal but probably a mistake, in file order. Each call works them out anew."""
        from educe.authoring.lint.checks import lint

        return lint(self._base.rulebase)

    @property
    def threshold(self) -> float:
        return self._base.rulebase.threshold

    @property
    def goals(self) -> list[str]:
        return list(dict.fromkeys(self._base.attributes[goal.slot].name for goal in self._base.rulebase.goals))

    def networks(self) -> dict[str, Network]:
        """Each network, as `educe.models` has it."""
        return {source.name: source.network for source in networks.sources(self._base.rulebase)}

    def attributes(self) -> list[Attribute]:
        return [self._described(self._base.attributes[slot]) for slot in self._base.rulebase.names.values()]

    @reported
    def attribute(self, name: str) -> Attribute:
        return self._described(find(self._base, name))

    def _described(self, a: ir.Attribute) -> Attribute:
        spellings, item = self._base.rulebase.spellings, a.item or a
        written = [spellings.get(value, value) if isinstance(value, str) else value for value in item.values]
        values = [True, False] if item.kind == ir.YES_NO else written
        concluded = any(self._base.attributes[slot].concluded for slot in (a.slot, *a.members.values()))
        kind, terms = ("entity" if a.role == ir.ENTITY else a.kind, [spellings.get(term, term) for term in a.terms])
        return Attribute(a.name, kind, a.labels, values, terms, item.unit, item.limits, a.ask, a.help, concluded)

    def rules(self) -> list[str]:
        """The names of the rules, tables, definitions and scores, in file order."""
        return list(dict.fromkeys(name for name, _ in self._base.rulebase.rules))

    def rule(self, name: str) -> str:
        """A rule, table, definition or score as it is written, under a comment that says where."""
        sources = self._base.rulebase.sources
        wanted = fold(as_text(name))
        spans = [span for each, span in self._base.rulebase.rules if fold(each) == wanted]
        if not spans:
            raise Error(f"there is no rule {name}. {did_you_mean(name, self.rules())}".rstrip())
        return "\n".join(f"# {one_line(sources.place(start))}\n{sources.excerpt(start, end)}" for start, end in spans)

    def consult(self, facts: Mapping[str, Any] | None = None) -> Consultation:
        """Start a consultation. It asks nothing until `question` is called.

        Each fact's value is as for `tell`, or a pair of it and its CF. A key may have arguments, as in
        `"floor(lounge)"`; or the value for an attribute with arguments is a list of rows, as for `tell_rows`.
        """
        base = self._base
        if type(facts) is dict:
            if (fusion := base.fused) and fusion.suffices:
                bare = BareCase(base, fusion)
                if others := base.inputs.enter(bare, facts):  # type: ignore[arg-type]  # it writes only `cells` and `ground`
                    tell_all(bare.opened(), others)
                return Consultation(self, bare)
        elif facts is not None and is_narrow(facts) and hasattr(facts, "keys"):
            # A pandas row, which would widen them.
            facts = dict(zip(facts.keys(), plain(facts), strict=True))
        return Consultation(self, new_case(base, facts))

    def batch(
        self,
        columns: Any,
        show: Sequence[str] | None = None,
        *,
        instances: Mapping[str, Any] | None = None,
        per: str | None = None,
    ) -> Any:
        """One consultation a row. A dict of columns or a DataFrame comes back with a column for each
        `show` expression or, with none, for each goal's value and certainty.

        `instances` has a table for each entity, which joins the cases on the one column that they share. With `per`,
        it is that entity's table that comes back, with results about each instance.
        """
        from educe.batch.running import run

        return run(self._base, columns, show, instances, per)

    def resume(self, path: str | os.PathLike[str]) -> Consultation:
        """Reopen a saved consultation. Facts that no longer fit are named in a warning, and in its `dropped`."""
        consultation = self.restore(read_saved(path), str(path))
        if consultation.dropped:
            warnings.warn(f"{path}: these no longer fit: {'; '.join(consultation.dropped)}", stacklevel=2)
        return consultation

    def restore(self, data: Any, name: str = "this") -> Consultation:
        """As `resume`, from what `Consultation.to_dict` gave, and with no warning."""
        from educe.consultation.resuming import restore

        case, dropped = restore(self._base, data, name)
        return Consultation(self, case, tuple(dropped))

    def tests(self) -> list[str]:
        return [test.name for test in self._base.rulebase.tests]

    def test(self, number: int | None = None) -> list[Result]:
        """Run the `test` blocks, or only the one at a position in `tests()`."""
        from educe.authoring.testing.runner import run_test

        tests = self._base.rulebase.tests
        if number is not None and not (isinstance(number, int) and -len(tests) <= number < len(tests)):
            raise Error(f"there is no test at position {brief(number)}; there are {len(tests)}, counted from 0")
        return [run_test(self._base, test) for test in (tests if number is None else [tests[number]])]


def read_saved(path: str | os.PathLike[str]) -> Any:
    return read_json(as_path(path), "a saved consultation")


def coverage(*kbs: KnowledgeBase) -> Coverage:
    """Run the tests of each knowledge base. A file that several include is counted once, with all their tests."""
    from educe.authoring.testing.coverage import Meter

    meter = Meter()
    for kb in kbs:
        if not isinstance(kb, KnowledgeBase):
            raise Error(f"coverage takes knowledge bases, as educe.load gives them, and not a {type(kb).__name__}")
        meter.run(kb._base)
    return meter.coverage()
