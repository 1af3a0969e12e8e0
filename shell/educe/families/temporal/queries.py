"""Checks the functions that ask a model of time."""

from __future__ import annotations

from typing import Any

from educe.calculus.arithmetic import OPPOSITE
from educe.families.networks.tables import find_state
from educe.families.protocol import Question
from educe.families.temporal.source import TimeSource
from educe.language.check.resolver import Resolver
from educe.language.check.types import Typed
from educe.language.ir import rulebase as ir
from educe.language.ir.templates import escaped
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models.network import Node
from educe.names import did_you_mean, fold, listed

_LIKELIHOODS = {"likelihood": "M", "log-likelihood": "M"}
_MARKOV = {"probability": "M is STATE at STEP", "likeliest": "M", "stationary": "M is STATE", "trellis": "M is STATE"}
_FORMS = {
    "hmm": _MARKOV | _LIKELIHOODS,
    "chain": _MARKOV | _LIKELIHOODS,
    "words": {"probability": "M is WORD", "likeliest": "M", "best": "M"} | _LIKELIHOODS,
    "kalman": {"mean": "M.X at STEP", "deviation": "M.X at STEP", "probability": "M.X > NUMBER at STEP"} | _LIKELIHOODS,
    "dynamic": {"probability": "M.NODE is STATE at STEP", "likeliest": "M.NODE"} | _LIKELIHOODS,
}


def check(
    checker: Resolver, model: ir.Attribute | None, function: str, operands: tuple[syntax.Node, ...], pos: int
) -> Typed:
    if model is None:
        form = (_MARKOV | _FORMS["kalman"])[function].replace("M", "MODEL", 1)
        raise Fault(pos, f"{function} cannot take this", f"Write {function}({form}).")
    return _QueryChecker(checker, model, function, pos).check(operands)


class _QueryChecker:
    """A question's subject is its node, what is asked of that, and its time. An int in it is an operand's position."""

    def __init__(self, checker: Resolver, attribute: ir.Attribute, function: str, pos: int) -> None:
        assert isinstance(attribute.source, TimeSource)
        self.checker, self.attribute, self.function, self.pos = checker, attribute, function, pos
        self.source, self.kind = attribute.source, attribute.source.kind
        self.operands: list[ir.Expression] = []
        self.arguments: tuple[ir.Expression, ...] | None = None

    def _misuse(self, pos: int) -> Fault:
        forms = {function: form.replace("M", self.attribute.name, 1) for function, form in _FORMS[self.kind].items()}
        if self.function not in forms:
            return Fault(pos, f"{self.attribute.name} has no {self.function}", f"Ask for its {listed(forms)}.")
        return Fault(pos, f"{self.function} cannot take this", f"Write {self.function}({forms[self.function]}).")

    def check(self, operands: tuple[syntax.Node, ...]) -> Typed:
        function, form = self.function, _FORMS[self.kind].get(self.function, "")
        if len(operands) != 1 or not form:
            raise self._misuse(self.pos)
        written, time, when = operands[0], None, ""
        if isinstance(written, syntax.At) and form.endswith("STEP"):
            time, when = self._time(written.time)
            written = written.subject
        if " > " in form:
            node, asked, text = self._bound(written)
        elif " is " in form:
            node, asked, text = self._states(written)
        else:
            (node, text), asked = self._node(written, "." in form), None
        if function == "trellis" and (asked[1] or asked[0][1:]):
            raise self._misuse(written.pos)
        question = Question(function, (node, asked, time), text + when)
        query = ir.Query(ir.Read(self.attribute.slot, self.arguments or ()), question, tuple(self.operands))
        if self.kind == "words" and function in ("best", "likeliest"):
            return Typed(query, ir.ONE_OF, self._holder(ir.ONE_OF, node))
        if function in ("likeliest", "trellis"):  # a series, so that `last` reads it
            series = self._holder(ir.SERIES, node)
            series.item = self._holder(ir.NUMBER if function == "trellis" else ir.ONE_OF, node)
            return Typed(ir.Call("readings", (query,)), ir.LIST, series)
        return Typed(query, ir.NUMBER)

    def _holder(self, kind: str, node: str) -> ir.Attribute:
        """Stands for the answer's type, against which the values beside it are checked."""
        holder = ir.Attribute(0, f"{self.function}({self.attribute.name})", kind, self.pos)
        holder.values = tuple(self.source.values[node]) if kind == ir.ONE_OF else ()
        return holder

    def _operand(self, expression: ir.Expression) -> tuple[int, str]:
        self.operands.append(expression)
        return len(self.operands) - 1, f"{{{len(self.operands) - 1}}}"

    def _time(self, written: syntax.Node) -> tuple[Any, str]:
        """Whether it counts from now, and the operand that gives the steps."""

        def is_now(node: syntax.Node) -> bool:
            return isinstance(node, syntax.Reference) and node.arguments is None and fold(node.name) == "now"

        if is_now(written):
            return None, ""
        if isinstance(written, syntax.Chain) and is_now(written.operands[0]) and written.operators[0] in "+-":
            sign, first = written.operators[0], written.operands[1]
            if len(written.operators) == 1:
                place, text = self._operand(self.checker.operand(first, ir.NUMBER))
                return (1 if sign == "+" else -1, place), f" at now {sign} {text}"
            zero = syntax.Word(0, "0", written.pos)
            place, text = self._operand(
                self.checker.operand(written._replace(operands=(zero, *written.operands[1:])), ir.NUMBER)
            )
            return (1, place), f" at now + {text}"
        step = written.value if isinstance(written, syntax.Word) else 1
        if not isinstance(step, int | float) or step < 1 or step % 1:
            raise Fault(written.pos, "readings are counted from 1, in whole steps", "For the future, write: at now + 1")
        place, text = self._operand(self.checker.operand(written, ir.NUMBER))
        return (0, place), f" at {text}"

    def _node(self, written: syntax.Node, dotted: bool) -> tuple[str, str]:
        if not isinstance(written, syntax.Dotted if dotted else syntax.Reference):
            raise self._misuse(written.pos)
        reference: Any = written
        if isinstance(written, syntax.Dotted):
            reference = syntax.Reference(written.model.text, written.arguments, written.pos)
        arguments = self.checker.arguments(self.attribute, reference)
        if fold(reference.name) != fold(self.attribute.name) or self.arguments not in (None, arguments):
            raise Fault(written.pos, "one query asks one model", f"This one began with {self.attribute.name}.")
        self.arguments = arguments
        if not isinstance(written, syntax.Dotted):
            return "", "{model}"
        names = self.source.states[""] if self.kind == "kalman" else self.source.states
        name = next((each for each in names if fold(each) == fold(written.node.text)), None)
        if name is None:
            what = "variable" if self.kind == "kalman" else "node"
            hint = did_you_mean(written.node.text, names, f"It has {listed(names, 'and')}.")
            raise Fault(written.node.pos, f"{self.attribute.name} has no {what} {written.node.text}", hint)
        return name, f"{{model}}.{name}"

    def _bound(self, written: syntax.Node, negated: bool = False) -> tuple[str, Any, str]:
        if isinstance(written, syntax.Prefix) and written.word == "not" and not negated:
            return self._bound(written.operand, True)
        if not isinstance(written, syntax.Comparison) or written.operator in ("=", "!="):
            raise self._misuse(written.pos)
        node, text = self._node(written.left, True)
        operator = OPPOSITE[written.operator] if negated else written.operator
        place, limit = self._operand(self.checker.operand(written.right, ir.NUMBER))
        return node, (operator, place), f"{text} {operator} {limit}"

    def _states(self, written: syntax.Node) -> tuple[str, Any, str]:
        """One node in any of some states, or in none of them."""
        negated = isinstance(written, syntax.Prefix) and written.word == "not"
        written = written.operand if isinstance(written, syntax.Prefix) and negated else written
        items = written.items if isinstance(written, syntax.Junction) and written.word == "or" else (written,)
        found: list[tuple[str, str | int, str]] = []
        for item in items:
            if isinstance(item, syntax.Dotted):
                item = syntax.Is(item, syntax.Wording(False, (), syntax.Word("yes", "yes", item.pos)), item.pos)
            if not isinstance(item, syntax.Is) or item.wording.hedges or (item.wording.negated and items[1:]):
                raise self._misuse(item.pos)
            node, subject = self._node(item.subject, self.kind == "dynamic")
            if found and node != found[0][0]:
                raise Fault(item.pos, "one query asks about one node")
            negated ^= item.wording.negated
            if isinstance(value := item.wording.value, syntax.Variable):
                found.append((node, *self._operand(self.checker.variable(value))))
            else:
                states = self.source.states[node]
                state = states[find_state(Node(node or self.attribute.name, "chance", states), value)]
                found.append((node, state, escaped(state)))
        texts = [text for _, _, text in found]
        wording = (
            f"is {'not ' * negated}{texts[0]}" if len(texts) == 1 else f"{'not ' * negated}in ({', '.join(texts)})"
        )
        return node, (tuple(state for _, state, _ in found), negated), f"{subject} {wording}"
