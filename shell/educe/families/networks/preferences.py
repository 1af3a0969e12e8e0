"""Checks a network's utility curve, and its stated preferences."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from educe.families.networks.tables import find_node, find_state, number, state_name
from educe.language.check.declarations import parameters
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models import utility
from educe.models.network import ModelError, Network, Node
from educe.models.preferences import Preference, PreferenceError, check_preferences
from educe.names import did_you_mean, fold, listed

_CURVES: dict[str, tuple[Any, str]] = {
    "linear": (utility.Linear, "linear"),
    "log": (utility.Logarithmic, "log(WEALTH)"),
    "sqrt": (lambda wealth=0.0: utility.Power(0.5, wealth), "sqrt(WEALTH)"),
    "power": (utility.Power, "power(EXPONENT, WEALTH)"),
    "exponential": (utility.Exponential, "exponential(RISK-TOLERANCE)"),
    "points": (lambda *points: utility.Points(points), "points([AMOUNT, UTILITY], ...)"),
}


def curve(node: syntax.Reference) -> utility.Curve:
    name = fold(node.name)
    if name not in _CURVES:
        hint = f"Write {listed([form for _, form in _CURVES.values()])}."
        raise Fault(node.pos, f"there is no curve {node.name}", hint)
    (make, form), given = _CURVES[name], parameters(node)
    try:
        if any(isinstance(each, tuple) != (name == "points") for each in given):
            raise TypeError
        made: utility.Curve = make(*given)
    except (TypeError, ValueError):
        raise Fault(node.pos, "these are not that curve's parameters", f"Write {form}.") from None
    except ModelError as error:
        raise Fault(node.pos, str(error)) from None
    return made


class Preferences:
    """An outcome is declared, or is a state of a node that a utility depends on. With no utilities, any name is."""

    def __init__(self, network: Network, money: utility.Curve | None) -> None:
        self.money = money or utility.Linear()
        self.nodes = {fold(node.name): node for node in network.nodes}
        self.utilities = [node for node in network.nodes if node.kind == "utility"]
        self.outcomes: dict[str, list[dict[str, int]]] = {}
        for parent in dict.fromkeys(parent for node in self.utilities for parent in node.parents):
            for place, state in enumerate(network[parent].states):
                self.outcomes.setdefault(fold(state), []).append({parent: place})
        self.declared: set[str] = set()

    def declare(self, outcome: syntax.Pairs) -> None:
        assert outcome.name
        name, setting = fold(outcome.name.text), {}
        if name in self.declared:
            raise Fault(outcome.name.pos, f"there are two outcomes named {outcome.name.text}", "Rename one.")
        self.declared.add(name)
        for word, state in outcome.pairs:
            node = find_node(self.nodes, word)
            if node.name in setting or not state or not node.states:
                raise Fault(word.pos, f"{node.name} is {'in this outcome twice' if node.states else 'a utility'}")
            setting[node.name] = find_state(node, state)
        self.outcomes[name] = [setting]

    def check(self, written: Sequence[syntax.Preference]) -> None:
        preferences, places, worths = [], [], {}
        for each in written:
            words = [w for p in each.prospects for w in ([p] if isinstance(p, syntax.Word) else [s for s, _ in p])]
            if self.utilities:
                worths.update(self._worths(words))
            for left, sign, right in zip(each.prospects, each.signs, each.prospects[1:], strict=False):
                if sign.text not in ("<", "=", ">"):
                    raise Fault(sign.pos, f"'{sign.text}' states no preference", "Write >, <, or = for indifference.")
                better, worse = (right, left) if sign.text == "<" else (left, right)
                preferences.append(Preference(_prospect(better), _prospect(worse), sign.text != "="))
                places.append(sign.pos)
        try:
            check_preferences(preferences, worths if self.utilities else None)
        except PreferenceError as error:
            raise Fault(places[max(error.positions, default=0)], str(error), "Change one of them.") from None

    def _worths(self, words: Sequence[syntax.Word]) -> dict[str, float]:
        """Outcomes that are compared must fix the same utility nodes; the others are taken to be equal."""
        worths, counted = {}, None
        for word in words:
            settings = self.outcomes.get(fold(state_name(word)), [])
            if len(settings) != 1:
                hint = did_you_mean(word.text, self.outcomes) if not settings else ""
                what = "a state of several nodes" if settings else "no outcome"
                message = f"{word.text} is {what}"
                raise Fault(word.pos, message, hint or f"Declare it: outcome {word.text}: NODE is STATE, ...")
            fixed = [node for node in self.utilities if set(node.parents) <= settings[0].keys()]
            names = [node.name for node in fixed if node.parents]
            if not names or counted not in (None, names):
                hint = "Declare outcomes that give a state to each parent of the same utility nodes."
                raise Fault(word.pos, f"the utility of {word.text} cannot be compared here", hint)
            counted = names
            worths[fold(state_name(word))] = float(self.money.utility(sum(_payoff(n, settings[0]) for n in fixed)))
        return worths


def _payoff(node: Node, setting: Mapping[str, int]) -> float:
    return float(node.weight * np.asarray(node.table)[tuple(setting[parent] for parent in node.parents)])


def _prospect(written: syntax.Word | syntax.Shares) -> str | dict[str, float]:
    if isinstance(written, syntax.Word):
        return fold(state_name(written))
    chances: dict[str, float] = {}
    for word, chance in written:
        chances[fold(state_name(word))] = chances.get(fold(state_name(word)), 0.0) + number(chance)
    return chances
