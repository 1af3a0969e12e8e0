"""The list of checks, and the running of them all."""

from __future__ import annotations

from collections.abc import Callable

from educe.authoring.lint import conflicts, confusions, firing, gaps, policies, redundancy, sharing, terms, usage
from educe.authoring.lint.findings import warnings
from educe.authoring.lint.survey import Survey
from educe.collector import collector_paused
from educe.errors import Diagnostic
from educe.language.ir import rulebase as ir

_CHECKS = {
    "rules that never fire": firing.rules_that_never_fire,
    "only if": firing.gates_that_wait_on_themselves,
    "rules that are too weak": firing.rules_that_are_too_weak,
    "redundant rules": redundancy.redundant_rules,
    "conflicts": conflicts.conflicting_rules,
    "overlapping rows": conflicts.overlapping_rows,
    "rows that never win": policies.rows_that_never_win,
    "gaps": gaps.gaps_in_tables,
    "unread conclusions": usage.unread_conclusions,
    "inputs with no question": usage.unaskable_inputs,
    "names that files share": sharing.names_that_files_share,
    "fuzzy terms": terms.uncovered_ranges,
    "fuzzy rules": confusions.sugeno_rules_with_no_block,
    "probabilities": confusions.probabilities_as_cfs,
    "without": confusions.denials_before_without,
    "arguments": confusions.attributes_as_arguments,
    "past cases": usage.faults_in_data,
    "entities": confusions.alternatives_that_need_an_instance,
}


def lint(rulebase: ir.RuleBase, now_and_then: Callable[[], None] = lambda: None) -> list[Diagnostic]:
    """The rule base's notes and the warnings, in file order. `now_and_then` may raise, to stop the work."""
    with collector_paused():
        survey = Survey(rulebase, now_and_then)
        found = list(rulebase.notes)
        for kind, check in _CHECKS.items():
            now_and_then()
            found += warnings(check(survey), kind)
    order = {name: position for position, name in enumerate(rulebase.sources.names)}
    return sorted(found, key=lambda each: (order.get(each.file, len(order)), each.file, each.line, each.column))
