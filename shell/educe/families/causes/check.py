"""Checks the `cause` declarations, which together make one model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from educe.calculus.arithmetic import show
from educe.calculus.certainty import YES
from educe.errors import LimitError
from educe.families.causes.queries import CANDIDATES, MODEL, query
from educe.families.causes.source import AT_LEAST, CauseSource, Sign
from educe.language.check.models import FamilyChecker, add_model, connect, downstream
from educe.language.ir import rulebase as ir
from educe.language.ir.templates import escaped
from educe.language.ir.values import admit, constant, spell
from educe.language.ir.walking import head, walk
from educe.language.sources import Fault
from educe.language.syntax import tree as syntax
from educe.models.covers import CausalModel, Cause, CycleError
from educe.names import fold

DEFAULT_STRENGTH = 0.9
CAUSES = "causes"  # the goal that stands for them all


def _chance(word: syntax.Word, what: str) -> float:
    if not isinstance(word.value, int | float) or not 0 <= word.value <= 1:
        raise Fault(word.pos, f"a {what} lies between 0 and 1, and {word.text} does not")
    return word.value


class Checker(FamilyChecker):
    """Causes are declared before types are inferred, and linked once every rule is known."""

    def declare(self, written: Sequence[syntax.Cause]) -> Iterable[str]:
        vocabulary, faults = self.vocabulary, self.faults
        self.causes: dict[str, syntax.Cause] = {}
        self.aims: dict[str, ir.Attribute] = {}
        self.middle: list[syntax.Reference] = []  # goals that are causes, but not candidates
        self.rule = ir.Rule("causes", "the", written[0].pos, written[0].pos)
        for node in written:
            name = fold(node.name.text)
            if name in self.causes:
                hint = (
                    f"It is first at {self.rulebase.sources.place(self.causes[name].pos)}. List its effects together."
                )
                faults.append(Fault(node.name.pos, f"the cause {node.name.text} is declared twice", hint))
                continue
            self.causes[name] = node
            constant(node.name.text, vocabulary.spellings)
            attribute = vocabulary.find(node.name.text) or self.rulebase.add(node.name.text, ir.YES_NO, node.name.pos)
            if attribute.kind != ir.YES_NO or attribute.labels:
                faults.append(Fault(node.name.pos, f"a cause is yes/no with no arguments, and {attribute.name} is not"))
            if node.means:
                attribute.means = escaped(str(node.means.value))
            attribute.declared, self.rulebase.names[name] = True, attribute.slot
        self.attribute = add_model(self.rulebase, MODEL, written[0].pos)
        explained = {fold(effect.name.text) for node in self.causes.values() for effect in node.effects}
        self.candidates = tuple(name for name, node in self.causes.items() if node.prior or name not in explained)
        self.attribute.name, self.attribute.values = CAUSES, self.candidates
        return ()

    def goals(self, target: syntax.Reference) -> list[ir.Goal]:
        """As a goal, a cause is how far it is abduced. `causes` stands for all that are candidates."""
        name = fold(target.name)
        if name in self.causes and name not in self.candidates:
            self.middle.append(target)
        every = name == CAUSES and not self.vocabulary.find(name)
        names = [each for each in self.candidates if every or each == name]
        if names and target.arguments:
            raise Fault(target.pos, f"{target.name} takes no arguments")
        return self._aim(names)

    def _aim(self, names: Sequence[str]) -> list[ir.Goal]:
        for name in names:
            if name not in self.aims:
                cause = self.rulebase.attributes[self.rulebase.names[name]]
                aim = self.aims[name] = self.rulebase.add(cause.name, ir.YES_NO, cause.pos)
                aim.role, aim.means = ir.ABDUCED, cause.means
        return [ir.Goal(self.aims[name].slot, ()) for name in names]

    def finish(self, clauses: Sequence[ir.Clause]) -> list[ir.Clause]:
        following = downstream(self.attribute.slot, clauses)
        if not self.rulebase.goals and all(self.rulebase.attributes[slot].hidden for slot in following):
            self._aim(self.candidates)  # no rule reads them, so they are goals by default
        concluded = {clause.slot for clause in clauses}
        for target in self.middle:
            slot = self.rulebase.names[fold(target.name)]
            if slot not in concluded and not self.rulebase.attributes[slot].ask:
                self.faults.append(Fault(target.pos, f"nothing can establish the goal {target.name}", CANDIDATES))
        signs: dict[str, Sign] = {}
        written = {name: node.name.text for name, node in self.causes.items()}
        causes = [self._cause(name, node, signs, written) for name, node in self.causes.items()]
        for name in self.causes:
            # A cause counts as a finding of itself, unless rules conclude it from the covers.
            if (attribute := self.rulebase.attributes[self.rulebase.names[name]]).slot not in following:
                signs.setdefault(name, Sign(name, attribute.slot, None, attribute.cost))
        before = len(self.faults)
        try:
            source = CauseSource(CausalModel(causes), list(signs.values()), written)
        except CycleError as error:
            self.faults.append(Fault(self.causes[min(error.names)].pos, str(error), "Remove one of the links."))
        except LimitError as error:
            self.faults.append(Fault(self.rule.pos, str(error)))
        if self.faults[before:]:
            return []
        nodes = walk(node for clause in clauses for node in (clause.premise, *head(clause)))
        read = {node.question.function for node in nodes if type(node) is ir.Query}
        source.meanings = {name: (self.rulebase.names[name], None, False) for name in self.causes}
        for sign in signs.values():
            value = None if self.rulebase.attributes[sign.slot].kind == ir.YES_NO else sign.value
            for name in (sign.name, written[sign.name]):
                source.meanings[fold(name)] = sign.slot, value, sign.negated
        source.listed = sorted(read & {"covers", "smallest-covers"})
        made = [connect(self.attribute, source, self.rule)]
        for name, aim in self.aims.items():
            rule = ir.Rule(aim.name, "cause", self.causes[name].pos, self.causes[name].pos)
            share = query(self.attribute.slot, "abduced", ir.Constant(name), subject=AT_LEAST)
            made.append(ir.Clause(rule, ir.ALWAYS, aim.slot, (), cf=share))
        return made

    def _cause(self, name: str, node: syntax.Cause, signs: dict[str, Sign], written: dict[str, str]) -> Cause:
        links: dict[str, float] = {}
        prior = None
        for part in (node.prior, *node.effects):
            try:
                if isinstance(part, syntax.Word):
                    prior = _chance(part, "prior")
                elif part:
                    sign, text = self._sign(part)
                    if sign.name in links:
                        raise Fault(part.name.pos, f"{node.name.text} explains {text} twice", "Keep one.")
                    links[sign.name] = _chance(part.strength, "strength") if part.strength else DEFAULT_STRENGTH
                    signs[sign.name] = sign
                    written.setdefault(sign.name, text)
            except Fault as fault:
                self.faults.append(fault)
        return Cause(name, prior, list(links.items()))

    def _sign(self, effect: syntax.Effect) -> tuple[Sign, str]:
        attribute, name = self.vocabulary.attribute(effect.name.text, effect.name.pos), fold(effect.name.text)
        if attribute.labels or attribute.kind in (ir.NUMBER, *ir.DATED, ir.SERIES):
            hint = f"Conclude a yes/no finding from {attribute.name} with a rule."
            raise Fault(effect.name.pos, f"{attribute.name} cannot be an effect", hint)
        if effect.value is None and attribute.kind != ir.YES_NO:
            hint = f"Write {attribute.name} is VALUE."
            raise Fault(effect.name.pos, "an effect is a yes/no attribute, or one value of another", hint)
        spellings = self.vocabulary.spellings
        value = admit(attribute, effect.value.value, spellings, effect.value.pos) if effect.value else YES
        if attribute.kind == ir.YES_NO and value == YES:
            sign, text = Sign(name, attribute.slot, None, attribute.cost), attribute.name
        else:
            slot = attribute.members.get(value, attribute.slot)
            sign = Sign(f"{name} is {show(value)}", slot, value, attribute.cost, attribute.kind == ir.YES_NO)
            text = f"{attribute.name} is {spell(value, spellings)}"
        constant(text, spellings)  # so that unexplained() shows it as written
        return sign, text
