"""What generated code knows of a knowledge base: its thresholds and the shape of its store."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from educe.calculus.certainty import NOTHING, SLACK, UNKNOWN, Cell
from educe.calculus.verdicts import Combiner
from educe.collector import collector_paused
from educe.compiler.schema import Gate, Schema
from educe.compiler.scores import Scorecard
from educe.errors import LimitError
from educe.language.ir import rulebase as ir
from educe.limits import limit_setting

if TYPE_CHECKING:
    from educe.compiler.policies import Policy

MAX_BELIEFS = 20_000_000  # in one consultation
MAX_PAIRINGS = 10_000_000  # in one pass of a rule or a query, of beliefs that share no variable


class JoinLimitError(LimitError):
    """A join has run away."""


class Context:
    def __init__(self, rulebase: ir.RuleBase) -> None:
        self.rulebase, self.attributes = rulebase, rulebase.attributes
        self.threshold = rulebase.threshold + SLACK
        self.max_beliefs = limit_setting("EDUCE_MAX_BELIEFS", MAX_BELIEFS)
        self.max_pairings = limit_setting("EDUCE_MAX_PAIRINGS", MAX_PAIRINGS)
        self._combiners: dict[object, Combiner] = {}
        self._scorecards: dict[int, Scorecard] = {}  # by the id of a node that each keeps alive
        self._policies: dict[ir.Table, Policy] = {}
        blanks = [self._blank(attribute) for attribute in rulebase.attributes]
        arities = [len(attribute.labels) for attribute in rulebase.attributes]
        gates = {
            a.slot: Gate(a.gate, self.attributes[a.gate].positions, self.threshold) for a in self.attributes if a.gate
        }
        shared = {slot: origin for (origin, _), slot in rulebase.copies.items() if self.attributes[slot].shares}
        self.schema = Schema(arities, blanks, [slot for slot, arity in enumerate(arities) if arity], gates, shared)

    def _blank(self, attribute: ir.Attribute) -> Cell:
        if attribute.closed or attribute.default is not None or (attribute.source and attribute.labels):
            return self.combiner(attribute).blank
        return NOTHING if attribute.kind == ir.YES_NO else UNKNOWN

    def recurs(self, slot: int) -> bool:
        """Whether the attribute is computed from its own other instances."""
        group = self.attributes[slot].group
        return group >= 0 and self.rulebase.groups[group].kind == ir.COMPUTED

    def scorecard(self, node: ir.Points) -> Scorecard:
        return self._scorecards.get(id(node)) or self._scorecards.setdefault(id(node), Scorecard(node, self.attributes))

    def policy(self, table: ir.Table) -> Policy:
        if table not in self._policies:
            from educe.compiler.policies import Policy

            with collector_paused():
                self._policies.setdefault(table, Policy(self, table))
        return self._policies[table]

    def too_many(self, slot: int) -> LimitError:
        return JoinLimitError(
            f"the rules for {self.attributes[slot].name} make more than the limit of {self.max_beliefs:,} conclusions."
            " Check that their variables are joined, or raise the limit with EDUCE_MAX_BELIEFS."
        )

    def unjoined(self, slot: int) -> LimitError:
        return JoinLimitError(
            f"{self.attributes[slot].name} is paired with conditions that share no variable with it, in more than the"
            f" limit of {self.max_pairings:,} ways. Join them by a variable, or raise EDUCE_MAX_PAIRINGS."
        )

    def combiner(self, attribute: ir.Attribute) -> Combiner:
        """Attributes that are combined alike share a combiner, and so its blank cell."""
        yes_no, scale = attribute.kind == ir.YES_NO, attribute.values if attribute.kind == ir.SCALE else ()
        key = (yes_no, scale, attribute.closed, attribute.default, attribute.source)
        if key not in self._combiners:
            combiner = Combiner(
                self.threshold, yes_no=yes_no, scale=scale, closed=attribute.closed, default=attribute.default
            )
            if attribute.source and attribute.labels:  # an instance with no readings has the model's start
                nothing: Any = dict.fromkeys(attribute.source.observed, UNKNOWN)
                situation = attribute.source.read(nothing, self.threshold)
                combiner.blank = (situation, 1.0, 0.0, {}, None)
            self._combiners.setdefault(key, combiner)
        return self._combiners[key]
