"""Evaluates a user's or a test's query, which may read lists such as `advice()`, `conflicts()` and `extensions()`."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any, cast

from educe.calculus.arithmetic import Bag, Interval, Listing, Statement, is_cut, sort_key
from educe.calculus.certainty import BEST
from educe.consultation import results
from educe.consultation.case import Case
from educe.consultation.queries import Query
from educe.engine.extensions import MAX_EXTENSIONS, extensions
from educe.explain.wording import Words, figure
from educe.language.ir import rulebase as ir
from educe.language.ir.values import constant, write
from educe.language.ir.vocabulary import GROUNDS
from educe.names import fold


def evaluate(case: Case, run: Callable[[Any], Any]) -> Any:
    """Call `run(store)` with beliefs up to date in full, and the reports at hand."""
    case.engine.update(detailed=True)
    store = case.engine.store
    lent, store.report = store.report, partial(_report, case)
    try:
        return run(store)
    finally:
        store.report = lent


def of_query(case: Case, run: Callable[..., Any], query: Query) -> Any:
    """`run` is the function of `base.parts` that evaluates the query's node."""
    if query.detailed:
        return evaluate(case, lambda store: run(store, query.node, {}))
    case.engine.update()
    return run(case.engine.store, query.node, {})


def value(case: Case, expression: str) -> Any:
    """An expression's value as a program gets it, or None if it is unknown."""
    base = case.base
    if (atom := base.queries.atom(expression)) and atom[0].kind not in (ir.YES_NO, ir.ANY_OF):
        case.engine.update()
        return results.shown(case, case.engine.store.get(atom[0].slot, atom[1])[BEST])
    base = (case := case.ready_for(expression)).base
    query = base.queries.check("expression", expression)
    if isinstance(query.node, ir.Condition):
        cf = of_query(case, base.parts.cf, query)
        return cf > 0 if abs(cf) > base.threshold else None
    return results.as_typed(results.shown(case, of_query(case, base.parts.value, query)[0]), query.yes_no)


def for_a_file(found: Any) -> Any:
    """A value for JSON or a cell, which have no `cut`: a cut list gets a last item, of its own type, that says so."""
    if not is_cut(found):
        return found
    return [*found, ["... and more"] if found and isinstance(found[0], list) else "... and more"]


def show(case: Case, node: ir.Node) -> str:
    parts, words = case.base.parts, case.words()
    if isinstance(node, ir.Condition):
        return f"cf {figure(evaluate(case, lambda store: parts.cf(store, node, {})))}"
    value, cf = evaluate(case, lambda store: parts.value(store, node, {}))
    text = words.amount(case.base.attributes[node.slot if type(node) is ir.Read else 0], value)
    return text if value is None or cf == 1 else f"{text} (cf {figure(cf)})"


def _statement(text: str, *forms: str) -> Statement:
    found = Statement(text)
    found.forms = frozenset(forms)
    return found


def _folded(value: Any) -> str:
    return write(fold(str(value)) if isinstance(value, str) else value, {})


def _forms(case: Case, slot: int, key: ir.Key, value: Any = None, negated: bool = False) -> tuple[str, str]:
    """An attribute with its arguments, and a claim about it, as a list in a test would have them."""
    attribute, arguments = case.base.attributes[slot], [_folded(each) for each in ir.unpack(key)]
    value = attribute.values[0] if attribute.role == ir.MEMBER else value
    atom = fold(attribute.name) + (f"({', '.join(arguments)})" if arguments else "")
    return (atom, f"{'not ' * negated}{atom}" if value is None else f"{atom} is {'not ' * negated}{_folded(value)}")


def _fact(case: Case, words: Words, slot: int, key: ir.Key) -> Statement:
    answer = case.given(slot, key)
    pairs = answer if type(answer) is tuple else [(None, answer or 0.0)]
    forms = [form for value, cf in pairs or [(None, 0.0)] for form in _forms(case, slot, key, value, cf < 0)]
    return _statement(words.subject(slot, ir.unpack(key)), *forms)


def stable_models(case: Case, cap: int = MAX_EXTENSIONS) -> tuple[list[list[Statement]], bool]:
    words = case.words(english=False)
    models, cut = extensions(case.engine, cap)
    found = []
    for model in models:
        items = []
        for slot, key, value, believed in model:
            value = None if case.base.attributes[slot].kind == ir.YES_NO else value
            text = words.statement(slot, ir.unpack(key), value, not believed)
            items.append(_statement(text, _forms(case, slot, key, value, not believed)[1]))
        found.append(sorted(items, key=sort_key))
    return sorted(found), cut


def _report(case: Case, report: ir.Report) -> Any:
    name, words = report.function, case.words(english=False)
    if name == "advice":
        return [_statement(text, cast(str, constant(text, {}))) for text, _ in results.advice(case)]
    if name == "said":
        return [_statement(text, cast(str, constant(text, {}))) for text in results.said(case)]
    if name == "asked":
        return [_fact(case, words, inquiry.slot, ir.pack(inquiry.arguments)) for inquiry in case.dialogue.asked]
    if name == "conflicts":
        from educe.consultation.conflicts import conflicts

        distinct = dict.fromkeys(tuple(clash.facts) for clash in conflicts(case))
        return Bag([_fact(case, words, *place) for place in facts] for facts in distinct)
    if name == "circumscribed":
        from educe.engine.circumscription import follows

        assert report.subject
        return {True: "yes", False: "no", None: None}[follows(case.engine, report.subject, report.slots)]
    if name in GROUNDS:
        from educe.consultation import endorsements

        assert report.subject
        if name == "corroborated":
            return "yes" if endorsements.corroborated(case, report.subject) else "no"
        names = endorsements.speaking_for(case, report.subject)
        return Bag(_statement(case.rulebase.endorsements[each].name, each) for each in names)
    if name == "extensions":
        models, cut = stable_models(case)
        return _capped(name, Bag(models), cut)
    return _under_assumptions(case, words, report)


def _capped(name: str, listing: Listing, cut: bool) -> Listing:
    listing.cut = cut
    if cut:
        warnings.warn(f"{name}() has more than {len(listing)} items, and lists only those", stacklevel=1)
    return listing


def _under_assumptions(case: Case, words: Words, report: ir.Report) -> Any:
    from educe.engine.assumptions import MAX_LISTED, AssumptionSolver

    def atom(slot: int, key: ir.Key) -> Statement:
        return _statement(words.subject(slot, ir.unpack(key)), _forms(case, slot, key)[0])

    name = report.function
    solver = AssumptionSolver(case.engine, report.subject, lambda slot, key: fold(atom(slot, key)))
    if name.endswith(("measurement", "measurements")):
        places, cut = solver.measurements()
        ranked = Listing(dict.fromkeys(atom(*each) for each in places))
        ranked.cut, ranked.total = cut, Interval(len(ranked), inf)
        if cut and (name == "measurements" or not ranked):
            warnings.warn(f"the diagnoses are too many for {name}() to weigh them all", stacklevel=1)
        return ranked if name == "measurements" else next(iter(ranked), None)
    sets, more = solver.diagnoses() if name == "diagnoses" else (solver.sets(report.subject), False)
    listing = Listing([atom(*each) for each in members] for members in sets[:MAX_LISTED])
    listing.total = None if more else len(sets)
    return _capped(name, listing, more or len(sets) > MAX_LISTED)
