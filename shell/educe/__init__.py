"""An expert-system shell: rules with certainty factors, defaults and fuzzy terms that explain themselves."""

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from educe.api.consultation import Consultation
    from educe.api.coverage import coverage
    from educe.api.graphs import graph
    from educe.api.knowledge_base import KnowledgeBase
    from educe.api.loading import examples, load, loads
    from educe.authoring.graphs.graph import Graph
    from educe.authoring.testing.coverage import Coverage
    from educe.authoring.testing.runner import Result
    from educe.consultation.records import Advice, Attribute, Conclusion, Conflict, Extensions, Fact, Match, Question
    from educe.errors import Diagnostic, Error, LimitError, LoadError
    from educe.explain.abduction import Abduction
    from educe.explain.changes import Changes, Snapshot
    from educe.explain.how import Proof
    from educe.explain.why import Why
    from educe.explain.why_not import WhyNot
    from educe.families.networks.view import Choice, NextTest
    from educe.families.temporal.view import Estimate, TimeModel, Trellis
else:  # hidden from type checkers, which would then accept any name

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _LAZY.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(f"educe.{module}"), name))
        raise AttributeError(f"module 'educe' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


# Each is imported at first use: a short run needs few of them, and the command can catch an early Ctrl-C.
_LAZY = {
    "api.consultation": "Consultation",
    "api.coverage": "coverage",
    "api.graphs": "graph",
    "api.knowledge_base": "KnowledgeBase",
    "api.loading": "examples load loads",
    "families.networks.view": "Choice NextTest",
    "families.temporal.view": "Estimate TimeModel Trellis",
    "consultation.records": "Advice Attribute Conclusion Conflict Extensions Fact Match Question",
    "errors": "Diagnostic Error LimitError LoadError",
    "explain.abduction": "Abduction",
    "explain.changes": "Changes Snapshot",
    "explain.how": "Proof",
    "explain.why": "Why",
    "explain.why_not": "WhyNot",
    "authoring.graphs.graph": "Graph",
    "authoring.testing.coverage": "Coverage",
    "authoring.testing.runner": "Result",
}

__all__ = [
    "Abduction",
    "Advice",
    "Attribute",
    "Changes",
    "Choice",
    "Conclusion",
    "Conflict",
    "Consultation",
    "Coverage",
    "Diagnostic",
    "Error",
    "Estimate",
    "Extensions",
    "Fact",
    "Graph",
    "KnowledgeBase",
    "LimitError",
    "LoadError",
    "Match",
    "NextTest",
    "Proof",
    "Question",
    "Result",
    "Snapshot",
    "TimeModel",
    "Trellis",
    "Why",
    "WhyNot",
    "coverage",
    "examples",
    "graph",
    "load",
    "loads",
]
