"""A consultation as a program sees it. Each method checks its arguments, and hands the work to `educe.consultation`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from functools import partial
from itertools import takewhile
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from educe.calculus.certainty import BEST
from educe.collector import collector_paused
from educe.consultation import evaluation, history, interview, results
from educe.consultation.bare_case import BareCase
from educe.consultation.case import Case, finish
from educe.consultation.facts import answer_of, error, find, parse, place, reported, series_place, tell_all, tell_rows
from educe.consultation.goals import Alternative, alternatives
from educe.consultation.records import (
    Advice,
    Conclusion,
    Conflict,
    Extensions,
    Fact,
    Instance,
    Match,
    Progress,
    Question,
)
from educe.engine.extensions import MAX_EXTENSIONS
from educe.errors import Error, as_text, brief
from educe.families.cases import view as cases
from educe.families.networks import view as networks
from educe.families.temporal import view as timelines
from educe.files import as_path, write_atomically
from educe.language.ir import rulebase as ir
from educe.language.ir.values import constant
from educe.language.ir.walking import own_variables
from educe.language.registry import SIGNATURES
from educe.language.sources import Fault
from educe.tms.jtms import CURRENT
from educe.translation import speaking

if TYPE_CHECKING:
    from educe.api.knowledge_base import KnowledgeBase
    from educe.consultation.plainly import Plainly
    from educe.explain.abduction import Abduction
    from educe.explain.changes import Changes, Snapshot
    from educe.explain.how import Proof
    from educe.explain.why import Why
    from educe.explain.why_not import WhyNot
    from educe.maintenance.how_to.ways import Ways
    from educe.models.inference import Clique
    from educe.plots import FuzzyPlot, NetworkPlot, TimePlot


class Consultation:
    """Made by `KnowledgeBase.consult`. It belongs to one thread at a time. An Error leaves it as it was."""

    __slots__ = ("kb", "_state", "dropped", "_retained")
    _retained: cases.Retained  # set by the first `retain`

    def __init__(self, kb: KnowledgeBase, case: Case | BareCase, dropped: tuple[str, ...] = ()) -> None:
        self.kb, self._state = kb, case
        self.dropped = dropped  # the saved facts that no longer fitted when it was resumed

    @property
    def _case(self) -> Case:
        state = self._state
        if isinstance(state, BareCase):
            state = self._state = state.opened()
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return self.kb.restore, (self.to_dict(),)

    def _repr_html_(self) -> str:
        from educe.api.notebook import consultation

        return consultation(self)

    # Facts

    def tell(self, attribute: str, value: Any = True, *, of: Any = (), cf: float = 1.0) -> None:
        """Give a fact, in place of any that was given before.

        The value is a list for an `any of`, a dict of CFs for a split answer, and None for unknown.
        """
        case = state if type(state := self._state) is Case else self._case
        try:
            found, key = place(case, attribute, of)
            simple = value is True and type(cf) is float and cf == 1.0 and found.kind == ir.YES_NO
            answer = 1.0 if simple else answer_of(found, value, cf, case.spellings)
        except Fault as fault:
            raise error(fault) from None
        if case.history or case.base.relative_dates:
            history.tell(case, [ir.Fact(found.slot, key, answer)])
            return
        try:  # as `whole` does, without the cost of a call
            case.give(found.slot, key, answer)
        except KeyboardInterrupt:
            finish(case, case.give, found.slot, key, answer)
            raise

    @reported
    def tell_rows(self, attribute: str, rows: Iterable[Any], *, cf: float = 1.0) -> None:
        """Give many facts. A row holds the arguments, then the value unless the attribute is yes/no."""
        tell_rows(self._case, find(self._case.base, attribute), rows, cf)

    def give(self, text: str) -> None:
        """Give facts in the rule language, as after `given`: `"not lit, pressure = 0.5 cf 0.8"`."""
        history.tell(self._case, parse(self._case, text))

    @reported
    def read_series(
        self, attribute: str, path: str | os.PathLike[str], column: str | None = None, *, of: Any = ()
    ) -> list[Any]:
        """A column of a CSV file or a workbook, as readings for `tell`, `answer` or `append`."""
        from educe.consultation.fact_files import read_column

        heading = None if column is None else as_text(column, "a column's heading")
        return read_column(self._case, *series_place(self._case, attribute, of, noting=False), as_path(path), heading)

    @reported
    def append(self, attribute: str, value: Any = True, *, of: Any = ()) -> None:
        """Add a reading, or a list of them, to the end of a series. None is a gap."""
        found, key = series_place(self._case, attribute, of)
        readings = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        fact = ir.Fact(found.slot, key, answer_of(found, readings, 1.0, self._case.spellings))
        history.append(self._case, [fact])

    def extend(self, text: str) -> None:
        """Add readings that are written in the rule language, as after `append`."""
        history.append(self._case, parse(self._case, text, appending=True))

    def give_file(self, path: str | os.PathLike[str]) -> None:
        """Give the facts in a CSV file, a workbook, a JSON file or a text in the rule language."""
        from educe.consultation.fact_files import more_than_facts, read_facts, saved_in

        case, path = self._case, as_path(path)
        if (data := saved_in(path)) and not case.history and set(case.facts()) == set(case.base.stated.values()):
            resumed = self.kb.restore(data, str(path))
            if more_than_facts(resumed._case) and not resumed.dropped:
                self._state = resumed._case
                return
        history.tell(case, read_facts(case, path))

    def supply_today(self, today: date | None = None) -> None:
        """Give `today`, if the knowledge base reads it and it is not given already."""
        history.supply_today(self._case, _day(today))

    def stale_today(self, today: date | None = None) -> date | None:
        """The date that was supplied on an earlier day, and that it still advises for; or None."""
        return history.stale_today(self._case, _day(today))

    def renew_today(self, today: date | None = None) -> None:
        """Put today's date in place of a stale one."""
        history.renew_today(self._case, _day(today))

    def retract(self, attribute: str, *, of: Any = ()) -> bool:
        """Withdraw a given fact, and say whether there was one. If it replaced a stated one, that comes back."""
        case = state if type(state := self._state) is Case else self._case
        try:
            found, key = place(case, attribute, of, noting=False)
        except Fault as fault:
            raise error(fault) from None
        if case.history or (found.slot, key) in case.base.stated:
            return history.retract(case, [ir.Fact(found.slot, key, None)])
        try:
            return case.withdraw(found.slot, key)
        except KeyboardInterrupt:
            finish(case, case.withdraw, found.slot, key)
            raise

    def withdraw(self, text: str) -> bool:
        """Withdraw facts that are named in the rule language, as after `retract`."""
        return history.retract(self._case, parse(self._case, text, bare=True))

    def forget(self, text: str) -> bool:
        """As `withdraw`, but as if the facts had never been given: what actions made of them is undone."""
        return history.retract(self._case, parse(self._case, text, bare=True), slip=True)

    def facts(self) -> list[Fact]:
        """The given facts, with the answers last and in the order in which they were given."""
        return results.facts(self._case)

    def update(self) -> None:
        """Bring beliefs up to date now. Every read does this for itself."""
        self._case.engine.update()

    @reported
    def refresh(self, name: str | None = None, *, of: Any = None) -> None:
        """Forget what the host answered: all, one source's answers, or one for the arguments `of`."""
        from educe.consultation.functions import refresh

        refresh(self._case, name, of)

    # Results

    def cf(self, condition: str, *, of: Any = None) -> float:
        """A condition's certainty. With `of`, the condition is the name of a yes/no attribute."""
        case = self._state
        if isinstance(case, BareCase):
            if of is None and type(condition) is str and (slot := case.base.flags.get(condition)) and case.draw():
                return case.cells[slot] + 0.0  # type: ignore[no-any-return]
            case = self._case
        engine = case.engine
        if engine.state != CURRENT:
            engine.update()
        if of is not None:
            try:
                attribute, key = place(case, condition, of, noting=False)
            except Fault as fault:
                raise error(fault) from None
            if attribute.kind != ir.YES_NO:
                raise Error(f"{attribute.name} is not yes/no; ask for {attribute.name}(...) is VALUE")
            return engine.store.get(attribute.slot, key) + 0.0  # type: ignore[no-any-return]
        slot = case.base.flags.get(condition) if type(condition) is str else None
        if slot:
            return engine.store.cells[slot] + 0.0  # type: ignore[no-any-return]
        if (atom := case.base.queries.atom(condition)) and atom[0].kind == ir.YES_NO:
            return engine.store.get(atom[0].slot, atom[1]) + 0.0  # type: ignore[no-any-return]
        case = case.ready_for(condition)
        cf: float = evaluation.of_query(case, case.base.parts.cf, case.base.queries.check("condition", condition))
        return cf

    def value(self, expression: str) -> Any:
        """An expression's value, or None if it is unknown. A condition's is True, False or None."""
        case = self._state
        if type(case) is BareCase and type(expression) is str and expression in case.base.valued and case.draw():
            return results.shown(case, case.cells[case.base.valued[expression]][BEST])
        return evaluation.value(self._case, expression)

    def show(self, expression: str) -> str:
        """An expression's value as people write it: with its unit, and an open score as its interval."""
        case = self._case.ready_for(expression)
        return evaluation.show(case, case.base.queries.check("expression", expression).node)

    @reported
    def rows(self, attribute: str) -> list[tuple[Any, ...]]:
        """An attribute's believed rows, sorted, in the form that `tell_rows` takes."""
        self._case.engine.update()
        with collector_paused():
            return results.rows(self._case, find(self._case.base, attribute))

    def conclusions(self, *, plain: bool = False) -> list[Conclusion]:
        """The goals' believed values, strongest first. A yes/no goal that is disbelieved has the value False."""
        case = self._state
        if isinstance(case, BareCase) and not plain:
            return results.bare_conclusions(case)
        return self._plainly().goal_conclusions() if plain else results.goal_conclusions(self._case)

    def _plainly(self) -> Plainly:
        from educe.consultation.plainly import Plainly

        return Plainly(self._case)

    @reported
    def beliefs(self, attribute: str | None = None) -> list[Conclusion]:
        """As `conclusions`, for any attribute, or for all."""
        case = self._case
        case.engine.update()
        slots = case.base.rulebase.names.values() if attribute is None else [find(case.base, attribute).slot]
        return results.conclusions(case, results.ranked(case, (h for slot in slots for h in results.held(case, slot))))

    def advice(self, *, plain: bool = False) -> list[Advice]:
        return self._plainly().advice_given() if plain else results.advice_given(self._case)

    def conflicts(self, *, plain: bool = False) -> list[Conflict]:
        """Certainty both ways or for two rivals, and each `never` that is believed."""
        return self._plainly().conflicts() if plain else results.conflicts(self._case)

    def undecided(self, *, plain: bool = False) -> list[str]:
        """The statements that turn on a tie between defaults, or on a conflict."""
        return self._plainly().ties() if plain else results.ties(self._case)

    def extensions(self, cap: int = MAX_EXTENSIONS, *, plain: bool = False) -> Extensions:
        """Each consistent way to settle the ties, as the undecided statements that hold in it."""
        if not isinstance(cap, int) or cap < 1:
            raise Error(f"the cap must be a whole number of at least 1, not {brief(cap)}")
        models, cut = self._plainly().extensions(cap) if plain else evaluation.stable_models(self._case, cap)
        found = Extensions([str(statement) for statement in model] for model in models)
        found.cut = cut
        return found

    def remarks(self, *, plain: bool = False) -> list[str]:
        """Rules that disagree with a given fact, facts about no instance, and arithmetic or calls that failed."""
        return self._plainly().remarks() if plain else results.remarks(self._case)

    # Actions

    def run(self, most: int | None = None) -> int:
        """Fire actions until none is left, one halts, or `most` have fired. Returns how many did."""
        if most is not None and (type(most) is not int or most < 0):
            raise Error(f"the number of firings must be a whole number, not {most!r}")
        return history.run(self._case, most)

    def agenda(self) -> list[Match]:
        """The matches that have yet to fire, the next first."""
        actor = self._case.actor
        self._case.engine.update()
        return [actor.record(match) for match in actor.agenda.waiting()] if actor else []

    def fired(self) -> list[Match]:
        """The firings of the last run, with their steps."""
        actor = self._case.actor
        return [actor.record(*firing) for firing in actor.fired] if actor else []

    def said(self) -> list[str]:
        """All that actions have said, in order."""
        return results.heard(self._case)

    # The interview

    def question(self, about: str | None = None) -> Question | None:
        """The next question, or None when there is nothing more to ask.

        With `about`, as in `"floor(lounge)"`, that becomes the open question, even if it has an answer.
        """
        if about is not None:
            return interview.call_up(self._case, about)
        pending = self._case.next()
        return pending and interview.question(self._case, pending.inquiry)

    @reported
    def answer(self, value: Any, cf: float = 1.0) -> None:
        """Answer the open question, as for `tell`. To "is there another?", a name says yes and names it."""
        interview.answer(self._case, value, cf)

    def progress(self, *, plain: bool = False) -> Progress | None:
        """The leading candidates and roughly how much is left, while the open question is for a `best-first` goal."""
        from educe.consultation.progress import progress

        return progress(self._case, plain) if self._case.rulebase.best_first else None

    def instances(self) -> list[Instance]:
        """Those that can be renamed: all that are given, other than by the knowledge base."""
        from educe.consultation.instances import instances

        return instances(self._case)

    @reported
    def rename(self, old: Any, new: Any, *, entity: str | None = None) -> None:
        """Give an instance another name, in all that is said of it. `back` does not undo this."""
        from educe.consultation.instances import renamed

        self._state = renamed(self._case, old, new, entity)

    def skip(self) -> None:
        """Drop a question that was called up by name, and go on with the interview."""
        self._case.dialogue.pending = None

    def back(self) -> Question | None:
        """Undo the last thing done since the first question, with the firings that followed from it.

        Returns the question that it answered, or one about its fact; None if there is nothing to undo.
        """
        move = history.back(self._case)
        return move and interview.question(self._case, interview.inquiry_of(move))

    def last_done(self) -> interview.Done | None:
        """What `back` would undo."""
        return interview.last_done(self._case)

    def earlier(self) -> interview.Earlier | None:
        """What the open question was answered before it was reopened, if it was."""
        return interview.earlier(self._case)

    # Explanations

    def why(self) -> Why:
        """Why the open question is asked."""
        from educe.consultation.explanations import why

        return why(self._case)

    def _subject(self, text: str) -> ir.Node:
        """A cause that is neither given nor concluded stands for how far it is abduced."""
        case, node = self._case, self._case.base.queries.check("subject", text).node
        if type(node) is ir.Read and case.base.is_bare_cause(node.slot) and not case.given(node.slot, ()):
            return self._case.base.queries.check("subject", f"abduced({case.base.attributes[node.slot].name})").node
        return node

    def how(self, subject: str | None = None) -> Proof:
        """The proof of a condition, an attribute or an expression; with none, of the conclusions."""
        return self._how(subject)

    def _how(self, subject: str | None, on_demand: bool = False) -> Proof:
        from educe.consultation import explanations

        if (case := self._case.ready_for(subject)) is not self._case:
            return Consultation(self.kb, case)._how(subject, on_demand)
        how = partial(explanations.how, on_demand=on_demand)
        case.engine.update()
        if subject is None:
            return how(case, *(results.literal(case, *held[:3]) for held in results.goal_values(case)))
        wanted = as_text(subject, "a text in the rule language").strip().lower()
        if wanted == "advice" and "advice" not in case.base.rulebase.names:
            return how(case, *(literal for _, literal in results.advice(case)))
        node = self._subject(subject)
        return evaluation.evaluate(case, lambda _: how(case, node))  # type: ignore[no-any-return]

    @property
    def abductive(self) -> bool:
        """Whether there are causes or assumables, so that `explain` has more to say than `how`."""
        return self._case.base.abductive

    def explain(self, condition: str | None = None) -> Abduction | Proof:
        """The competing covers and the diagnoses, or the assumptions that explain a condition; or else `how`."""
        if not self.abductive:
            return self.how(condition)
        from educe.consultation.abduction import explain

        return explain(self._case.ready_for(condition), condition) or self.how(condition)

    def why_not(self, condition: str) -> WhyNot:
        """Each rule that could have concluded it, and what stopped it."""
        from educe.consultation.explanations import why_not

        if (case := self._case.ready_for(condition)) is not self._case:
            return Consultation(self.kb, case).why_not(condition)
        node = self._subject(condition)
        if type(node) is ir.Read and case.base.attributes[node.slot].kind == ir.YES_NO:
            node = self._case.base.queries.check("condition", condition).node
        elif type(node) is ir.Read and own_variables(node):
            node = self._case.base.queries.check("condition", f"known {condition}").node
        elif type(node) is ir.Query and SIGNATURES[node.question.function].condition:
            node = ir.Degree(node)
        asked = node if isinstance(node, ir.Condition) else ir.Known(node)
        return evaluation.evaluate(case, lambda _: why_not(case, asked))  # type: ignore[no-any-return]

    def how_to(self, condition: str, *, vary: Iterable[str] | None = None, most: int = 3) -> Ways:
        """The cheapest changes of answers that would make it believed. Nothing does change.

        `vary` names the attributes that may change: by default, all inputs but those that are `fixed`.
        """
        return self._how_to(condition, vary, most)

    def _how_to(self, condition: str, vary: Any = None, most: int = 3, seconds: float | None = None) -> Ways:
        from educe.maintenance.how_to.ways import how_to

        case = self._case.ready_for(condition)
        node = case.base.queries.check("subject", condition).node
        valued = type(node) is ir.Read and case.base.attributes[node.slot].kind != ir.YES_NO
        goal = case.base.queries.check("condition", f"known {condition}" if valued else condition).node
        assert isinstance(goal, ir.Condition)
        return how_to(case, goal, vary, most, seconds)

    def near_misses(self, *, plain: bool = False) -> list[Alternative]:
        """The goals' values that were nearly concluded, the nearest first. Each `statement` suits `why_not`."""
        with speaking(self._case.language):
            return list(takewhile(attrgetter("near"), alternatives(self._case, plain)))

    def what_if(self, facts: str | Mapping[str, Any]) -> Changes:
        """What would change with these facts, given as for `give` or `consult`. Nothing does change."""
        other = Consultation(self.kb, self._case.copy())
        if isinstance(facts, Mapping):
            tell_all(other._case, facts.items())
        else:
            other.give(facts)
        return other.changes_since(self.snapshot())

    def snapshot(self) -> Snapshot:
        """What rules conclude now, to give to `changes_since` later."""
        from educe.consultation.explanations import snapshot

        return snapshot(self._case)

    def changes_since(self, snapshot: Snapshot) -> Changes:
        from educe.explain.changes import Snapshot, compare

        if not isinstance(snapshot, Snapshot):
            raise Error(f"what `snapshot` returned is needed, not {brief(snapshot)}")
        return compare(snapshot, self.snapshot())

    # Networks and models of time

    def posteriors(self, network: str) -> dict[str, dict[str, float]]:
        """Each node's distribution, by state. Raises Error if the evidence is impossible."""
        return networks.posteriors(self._case, as_text(network))

    def next_tests(self, subject: str) -> list[networks.NextTest]:
        """What a network could still observe, best first.

        For a network with decisions, `subject` is its name, and the order is by value of information less cost.
        For `"NETWORK.NODE"` it is by the bits that each tells about the node, for its cost.
        """
        return networks.next_tests(self._case, as_text(subject))

    def policies(self, network: str) -> dict[str, list[tuple[dict[str, str], str]]]:
        """For each decision that is still open: what it may come to know, each with the best act."""
        return networks.policies(self._case, as_text(network))

    def choices(self, network: str) -> list[networks.Choice]:
        """Each decision in sequence, with its acts' expected utilities, the best act and dominance."""
        return networks.choices(self._case, as_text(network))

    def cliques(self, network: str) -> list[Clique]:
        """The junction tree, parents first."""
        return networks.cliques(self._case, as_text(network))

    def time_models(self) -> list[timelines.TimeModel]:
        return timelines.models(self._case.rulebase)

    def estimate(self, model: str) -> timelines.Estimate:
        """The present estimate and the likeliest path of MODEL, MODEL(instance) or MODEL.NODE."""
        return timelines.estimate(self._case, as_text(model))

    def trellis(self, model: str) -> timelines.Trellis:
        """The Viterbi trellis of an HMM or a chain."""
        return timelines.trellis(self._case, as_text(model))

    def plot(self, name: str) -> FuzzyPlot | NetworkPlot | TimePlot:
        """For `educe.plots.to_text` or `save`: a number's terms, a series, a network or a model of time."""
        from educe.consultation.plots import plot

        return plot(self._case, as_text(name))

    # Past cases

    @reported
    def retain(self, name: str, outcome: Any) -> str | int:
        """Add this case, with its confirmed outcome, to the file of past cases, and give its name there.

        It counts once the knowledge base is loaded again.
        """
        self._retained = getattr(self, "_retained", {})
        return cases.retain(self._case, as_text(name), outcome, self._retained)

    # Saving

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes."""
        from educe.consultation.saving import dump

        return dump(self._case)

    def save(self, path: str | os.PathLike[str]) -> None:
        import json

        text = json.dumps(self.to_dict(), indent=1, ensure_ascii=False)
        write_atomically(as_path(path), text.encode("utf-8", "backslashreplace") + b"\n")

    def as_test(self, name: str) -> str:
        """A `test` block that replays this consultation and expects what it has come to."""
        from educe.authoring.testing.recording import record

        return record(self._case, as_text(name))


@reported
def _day(today: date | None) -> Any:
    if not isinstance(today, date | None):
        raise Error(f"a date is needed, not {brief(today)}")
    return date.today() if today is None else constant(today.date() if isinstance(today, datetime) else today, {})
