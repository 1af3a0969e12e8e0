"""A variable that is matched against the values of an `any of` or a yes/no, each of which is an attribute."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from educe.calculus.arithmetic import equal
from educe.language.ir import rulebase as ir
from educe.language.ir.walking import conjoin, conjuncts, disjuncts, either, mentioned, rewrite, substitute, walk


class ValueCases(dict[ir.Value, ir.Literal]):
    """What `x is ?v` says for each value of the variable."""

    variable = ""

    def literal(self, value: object) -> ir.Literal | None:
        return next((literal for case, literal in self.items() if equal(case, value)), None)


def expand(variable: ir.Variable, literals: dict[ir.Value, ir.Literal]) -> ir.Condition:
    return either(ir.All((ir.Comparison("=", variable, ir.Constant(v)), literal)) for v, literal in literals.items())


def cases_of(node: Any) -> ValueCases | None:
    """The inverse of `expand`, if that could have made this node."""
    cases, subjects = ValueCases(), set()
    for item in disjuncts(node):
        match item:
            case ir.All((ir.Comparison("=", ir.Variable(name), ir.Constant(value)), ir.Literal() as literal)):
                cases.variable, cases[value] = name, literal
                subjects.add((name, repr(literal.arguments)))
            case _:
                return None
    whole = len(subjects) == 1 and type(node) is ir.AtLeast and len(cases) == len(node.items)
    return cases if whole else None


def for_values(
    clauses: dict[ir.Value, ir.Clause], expression: ir.Expression, attributes: Sequence[ir.Attribute]
) -> list[ir.Clause]:
    """Each value's clause, narrowed to where the expression has that value. Those that could never fire go."""
    found = {value: _narrowed(clause, expression, value, attributes) for value, clause in clauses.items()}
    # With none left, the rule stays as it is written, so that it is still checked and reported.
    return list(filter(None, found.values())) or [_tested(c, expression, value) for value, c in clauses.items()]


def for_each_answer(clause: ir.Clause, attributes: Sequence[ir.Attribute]) -> list[ir.Clause]:
    """A clause whose one variable ranges over a model's values, as a clause for each. Any other stays as it is."""
    for item in conjuncts(clause.premise) if len(clause.variables) == 1 else ():
        match item:
            case ir.Degree(ir.Query() as query, False):
                pass
            case ir.Comparison(">" | ">=", ir.Query() as query, ir.Constant(float() | int() as least)) if least > 0:
                pass
            case _:
                continue
        if query.question.of_value and mentioned(query) and (values := attributes[query.model.slot].values):
            parts = clause.premise, clause.arguments, clause.value, clause.cf
            each = (substitute(parts, {clause.variables[0]: ir.Constant(value)}) for value in values)
            return [clause._replace(premise=p, arguments=a, value=v, cf=cf, variables=()) for p, a, v, cf in each]
    return [clause]


def _tested(clause: ir.Clause, expression: ir.Expression, value: ir.Value) -> ir.Clause:
    return clause._replace(premise=conjoin([clause.premise, ir.Comparison("=", expression, ir.Constant(value))]))


def _narrowed(
    clause: ir.Clause, variable: ir.Expression, value: ir.Value, attributes: Sequence[ir.Attribute]
) -> ir.Clause | None:
    if type(variable) is not ir.Variable:
        return _tested(clause, variable, value)
    name = variable.name

    def lacks(node: ir.Node) -> bool:
        """Whether it makes the variable range over values, and this is not among them."""
        node = node.expression if type(node) is ir.Degree and not node.negated else node
        if type(node) is ir.Query:
            return (
                node.question.of_value and name in mentioned(node) and value not in attributes[node.model.slot].values
            )
        cases = cases_of(node)
        return bool(cases and cases.variable == name and not cases.literal(value))

    def decide(node: ir.Node) -> ir.Node | None:
        if type(node) is ir.All:
            return conjoin(rewrite(node.items, decide))
        cases = cases_of(node)
        return cases.literal(value) if cases and cases.variable == name else None

    if any(map(lacks, conjuncts(clause.premise))):
        return None
    if any(map(lacks, walk([clause.premise, clause.cf]))):  # its binders tell an interview what is sure to fail
        return _tested(clause, variable, value)
    parts = rewrite((clause.premise, clause.arguments, clause.cf), decide)
    premise, arguments, cf = substitute(parts, {name: ir.Constant(value)})
    return clause._replace(premise=premise, arguments=arguments, cf=cf)
