"""One case: its facts, its interview, its conclusions and their explanations."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from educe.consultation import actions, intake, outcomes, views
from educe.consultation import evaluation as reports
from educe.consultation.believing import Believing
from educe.consultation.case import Case, Pending
from educe.consultation.interrupts import answering
from educe.consultation.queries import Queries
from educe.consultation.records import Estimate, NextTest, Question, TimeModel, Trellis
from educe.consultation.telling import reported
from educe.engine.inquiries import VALUE, Inquiry
from educe.errors import Error, as_text, brief
from educe.families.networks import view as networks
from educe.families.temporal import view as timelines
from educe.files import as_path, write_atomically
from educe.language.ir import rulebase as ir
from educe.language.ir.values import argument
from educe.language.ir.walking import own_variables

if TYPE_CHECKING:
    from educe.consultation.knowledge_base import KnowledgeBase
    from educe.explain.abduction import Abduction
    from educe.explain.changes import Changes, Snapshot
    from educe.explain.how import Proof
    from educe.explain.why import Why
    from educe.explain.why_not import WhyNot
    from educe.models.inference import Clique
    from educe.plots import FuzzyPlot, NetworkPlot, TimePlot


class Consultation(Believing):
    """Made by `KnowledgeBase.consult`. It belongs to one thread at a time. An Error leaves it as it was."""

    __slots__ = ("dropped",)

    def __init__(self, kb: KnowledgeBase, case: Case, queries: Queries, dropped: tuple[str, ...] = ()) -> None:
        self.kb, self._case, self._queries = kb, case, queries
        self.dropped = dropped  # the saved facts that no longer fitted when it was resumed

    def __reduce__(self) -> tuple[Any, ...]:
        return self.kb.restore, (self.to_dict(),)

    def _repr_html_(self) -> str:
        from educe.consultation.notebook import consultation

        return consultation(self)

    # Actions

    def run(self, most: int | None = None) -> int:
        """Fire actions until none is left, one halts, or `most` have fired. Returns how many did."""
        return actions.run(self._case, most)

    def agenda(self) -> list[actions.Match]:
        """The matches that have yet to fire, the next first."""
        return actions.waiting(self._case)

    def fired(self) -> list[actions.Match]:
        """The firings of the last run, with their steps."""
        return actions.fired(self._case)

    def said(self) -> list[str]:
        """All that actions have said, in order."""
        return self._case.actor.said.copy() if self._case.actor else []

    # The interview

    def question(self, about: str | None = None) -> Question | None:
        """The next question, or None when there is nothing more to ask.

        With `about`, as in `"floor(lounge)"`, that becomes the open question, even if it has an answer.
        """
        case = self._case
        if about is None:
            pending = case.next()
        else:
            slot, key, _, _ = self._read_facts(about, bare=True)[0]
            pending = case.course.pending = Pending(Inquiry(VALUE, slot, ir.unpack(key)), [], None)
        return pending and self._question(pending.inquiry)

    def _question(self, inquiry: Inquiry) -> Question:
        question, item = views.question(self._case, inquiry), self._case.base.attributes[inquiry.slot].item
        return question._replace(reading=item.kind) if item else question

    def _pending(self) -> Pending:
        pending = self._case.next()
        if pending is None:
            raise Error("no question is open")
        return pending

    @reported
    def answer(self, value: Any, cf: float = 1.0) -> None:
        """Answer the open question, as for `tell`. To "is there another?", a name says yes and names it."""
        case, inquiry = self._case, self._pending().inquiry
        attribute = case.base.attributes[inquiry.slot]
        with answering(case, inquiry):
            if inquiry.kind == VALUE:
                case.reply(inquiry, intake.answer_of(attribute, value, cf, case.spellings))
            else:
                name = "no" if value is None else argument(value, {})
                named = name not in ("yes", "no", "unknown")
                case.offer(inquiry, name not in ("no", "unknown"), argument(value, case.spellings) if named else None)

    def skip(self) -> None:
        """Drop a question that was called up by name, and go on with the interview."""
        self._case.course.pending = None

    def back(self) -> Question | None:
        """Undo the last answer, and return its question; None if there is no answer to undo."""
        inquiry = self._case.back()
        return inquiry and self._question(inquiry)

    # Explanations

    def why(self) -> Why:
        """Why the open question is asked."""
        from educe.explain.why import why

        inquiry, trails, goal = self._pending()
        if goal is None:
            raise Error("this question is open only because it was asked for by name")
        return why(self._case.words(), views.question(self._case, inquiry).text, trails, goal)

    def _subject(self, text: str) -> ir.Node:
        """A cause that is neither given nor concluded stands for how far it is abduced."""
        case, node = self._case, self._queries.check("subject", text).node
        if type(node) is ir.Read and case.base.is_bare_cause(node.slot) and not case.given(node.slot, ()):
            return self._queries.check("subject", f"abduced({case.base.attributes[node.slot].name})").node
        return node

    def how(self, subject: str | None = None) -> Proof:
        """The proof of a condition, an attribute or an expression; with none, of the conclusions."""
        from educe.consultation.explanations import how

        case = self._case
        case.engine.update()
        if subject is None:
            return how(case, *(outcomes.literal(case, *held[:3]) for held in outcomes.goal_values(case)))
        wanted = as_text(subject, "a text in the rule language").strip().lower()
        if wanted == "advice" and "advice" not in case.base.rulebase.names:
            return how(case, *(literal for _, literal in outcomes.advice(case)))
        node = self._subject(subject)
        return reports.evaluate(case, lambda _: how(case, node))  # type: ignore[no-any-return]

    @property
    def abductive(self) -> bool:
        """Whether there are causes or assumables, so that `explain` has more to say than `how`."""
        return any(each.assumable or each.family == "causes" for each in self._case.base.attributes)

    def explain(self, condition: str | None = None) -> Abduction | Proof:
        """The competing covers and the diagnoses, or the assumptions that explain a condition; or else `how`."""
        if not self.abductive:
            return self.how(condition)
        from educe.consultation.abduction import explain

        return explain(self._case, self._queries, condition) or self.how(condition)

    def why_not(self, condition: str) -> WhyNot:
        """Each rule that could have concluded it, and what stopped it."""
        from educe.consultation.explanations import why_not

        case, node = self._case, self._subject(condition)
        if type(node) is ir.Read and case.base.attributes[node.slot].kind == ir.YES_NO:
            node = self._queries.check("condition", condition).node
        elif type(node) is ir.Read and own_variables(node):
            node = self._queries.check("condition", f"known {condition}").node
        elif type(node) is ir.Query and node.question.function == "abduced":
            node = ir.Degree(node)
        asked = node if isinstance(node, ir.Condition) else ir.Known(node)
        return reports.evaluate(case, lambda _: why_not(case, asked))  # type: ignore[no-any-return]

    def what_if(self, facts: str | Mapping[str, Any]) -> Changes:
        """What would change with these facts, given as for `give` or `consult`. Nothing does change."""
        other = Consultation(self.kb, self._case.copy(), self._queries)
        if isinstance(facts, Mapping):
            for name, value in facts.items():
                other._tell_named(name, value)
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

    def posteriors(self, network: str) -> dict[str, dict[str, float]]:
        """Each node's distribution, by state. Raises Error if the evidence is impossible."""
        return networks.posteriors(self._case, as_text(network))

    def next_tests(self, subject: str) -> list[NextTest]:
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

    def time_models(self) -> list[TimeModel]:
        return timelines.models(self._case.base)

    def estimate(self, model: str) -> Estimate:
        """The present estimate and the likeliest path of MODEL, MODEL(instance) or MODEL.NODE."""
        return timelines.estimate(self._case, self._queries, as_text(model))

    def trellis(self, model: str) -> Trellis:
        """The Viterbi trellis of an HMM or a chain."""
        return timelines.trellis(self._case, self._queries, as_text(model))

    def plot(self, name: str) -> FuzzyPlot | NetworkPlot | TimePlot:
        """For `educe.plots.to_text` or `save`: a number's terms, a series, a network or a model of time."""
        case, name = self._case, as_text(name)
        if found := timelines.model_plot(case, self._queries, name) or networks.plot(case, name):
            return found
        node = self._queries.check("expression", name).node
        if series := timelines.series_plot(case, node):
            return series
        if type(node) is not ir.Read or not case.base.attributes[node.slot].terms:
            raise Error("only a number with fuzzy terms, a series, a network or a model of time can be plotted")
        return views.plot(case, node)

    # Keeping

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
