"""The part of a consultation that reads its beliefs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from educe.consultation import evaluation as reports
from educe.consultation import intake, outcomes, views
from educe.consultation.records import Advice, Conclusion, Conflict
from educe.consultation.telling import Telling, reported
from educe.engine.extensions import MAX_EXTENSIONS
from educe.errors import Error, brief
from educe.language.ir import rulebase as ir
from educe.language.sources import Fault
from educe.tms.jtms import CURRENT, collector_paused


class Extensions(list[list[str]]):
    cut = False  # there are more than the cap


class Believing(Telling):
    __slots__ = ()

    def cf(self, condition: str, *, of: Any = None) -> float:
        """A condition's certainty. With `of`, the condition is the name of a yes/no attribute."""
        case = self._case
        engine = case.engine
        if engine.state != CURRENT:
            engine.update()
        if of is not None:
            try:
                attribute, key = self._place(condition, of, noting=False)
            except Fault as fault:
                raise intake.error(fault) from None
            if attribute.kind != ir.YES_NO:
                raise Error(f"{attribute.name} is not yes/no; ask for {attribute.name}(...) is VALUE")
            return engine.store.get(attribute.slot, key) + 0.0  # type: ignore[no-any-return]
        slot = case.base.flags.get(condition) if type(condition) is str else None
        if slot:
            return engine.store.cells[slot] + 0.0  # type: ignore[no-any-return]
        if (atom := self._queries.atom(condition)) and atom[0].kind == ir.YES_NO:
            return engine.store.get(atom[0].slot, atom[1]) + 0.0  # type: ignore[no-any-return]
        node, detailed, _ = self._queries.check("condition", condition)
        cf: float = self._evaluate(case.base.parts.cf, node, detailed)
        return cf

    def _evaluate(self, run: Callable[..., Any], node: ir.Node, detailed: bool) -> Any:
        if detailed:
            return reports.evaluate(self._case, lambda store: run(store, node, {}))
        self._case.engine.update()
        return run(self._case.engine.store, node, {})

    def value(self, expression: str) -> Any:
        """An expression's value, or None if it is unknown. A condition's is True, False or None."""
        case = self._case
        if (atom := self._queries.atom(expression)) and atom[0].kind not in (ir.YES_NO, ir.ANY_OF):
            case.engine.update()
            return outcomes.shown(case, case.engine.store.get(atom[0].slot, atom[1])[0])
        node, detailed, yes_no = self._queries.check("expression", expression)
        if isinstance(node, ir.Condition):
            cf = self._evaluate(case.base.parts.cf, node, detailed)
            return cf > 0 if abs(cf) > case.base.threshold else None
        value = self._evaluate(case.base.parts.value, node, detailed)[0]
        return outcomes.as_typed(outcomes.shown(case, value), yes_no)

    def show(self, expression: str) -> str:
        """An expression's value as people write it: with its unit, and an open score as its interval."""
        node, _, _ = self._queries.check("expression", expression)
        return views.show(self._case, node)

    @reported
    def rows(self, attribute: str) -> list[tuple[Any, ...]]:
        """An attribute's believed rows, sorted, in the form that `tell_rows` takes."""
        self._case.engine.update()
        with collector_paused():
            return views.rows(self._case, intake.find(self._case.base, attribute))

    def conclusions(self) -> list[Conclusion]:
        """The goals' believed values, strongest first. A yes/no goal that is disbelieved has the value False."""
        self._case.engine.update()
        return views.goal_conclusions(self._case)

    @reported
    def beliefs(self, attribute: str | None = None) -> list[Conclusion]:
        """As `conclusions`, for any attribute, or for all."""
        case = self._case
        case.engine.update()
        slots = case.base.rulebase.names.values() if attribute is None else [intake.find(case.base, attribute).slot]
        return views.conclusions(case, outcomes.ranked(case, (h for slot in slots for h in outcomes.held(case, slot))))

    def advice(self) -> list[Advice]:
        case = self._case
        case.engine.update()
        return [
            Advice(text, outcomes.assumptions(case, literal) if case.base.attributes[literal.slot].defeasible else [])
            for text, literal in outcomes.advice(case)
        ]

    def conflicts(self) -> list[Conflict]:
        """Certainty both ways or for two rivals, and each `never` that is believed."""
        case = self._case
        case.engine.update()
        if not case.engine.store.doubts and not case.base.rulebase.nevers and not case.base.rulebase.models:
            return []
        from educe.consultation.conflicts import conflicts

        return [Conflict(text, [views.fact(case, *place) for place in places]) for text, places in conflicts(case)]

    def undecided(self) -> list[str]:
        """The statements that turn on a tie between defaults, or on a conflict."""
        words = self._case.words(english=False)
        return [words.statement(slot, ir.unpack(key), value) for slot, key, value in outcomes.undecided(self._case)]

    def extensions(self, cap: int = MAX_EXTENSIONS) -> Extensions:
        """Each consistent way to settle the ties, as the undecided statements that hold in it."""
        if not isinstance(cap, int) or cap < 1:
            raise Error(f"the cap must be a whole number of at least 1, not {brief(cap)}")
        models, cut = reports.stable_models(self._case, cap)
        found = Extensions([str(statement) for statement in model] for model in models)
        found.cut = cut
        return found

    def remarks(self) -> list[str]:
        """Rules that disagree with a given fact, facts about no instance, and arithmetic or calls that failed."""
        case, store = self._case, self._case.engine.store
        case.engine.update()
        given = [case.base.attributes[slot] for slot in (*store.ground, *store.keyed)]
        idle = case.actor.failures.copy() if case.actor else []
        if not store.failures and all(each.group < 0 and not any(each.entities) for each in given):
            return idle
        from educe.consultation.conflicts import disagreements, failures, strays

        return disagreements(case) + strays(case) + failures(case) + idle
