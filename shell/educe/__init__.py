"""An expert-system shell: rules with certainty factors, defaults and fuzzy terms that explain themselves."""

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from educe.api.consultation import Consultation as Consultation
    from educe.api.graphs import graph as graph
    from educe.api.knowledge_base import KnowledgeBase as KnowledgeBase
    from educe.api.knowledge_base import coverage as coverage
    from educe.api.loading import examples as examples
    from educe.api.loading import load as load
    from educe.api.loading import loads as loads
    from educe.authoring.graphs.graph import Graph as Graph
    from educe.authoring.testing.coverage import Coverage as Coverage
    from educe.authoring.testing.runner import Result as Result
    from educe.consultation.records import Advice as Advice
    from educe.consultation.records import Attribute as Attribute
    from educe.consultation.records import Conclusion as Conclusion
    from educe.consultation.records import Conflict as Conflict
    from educe.consultation.records import Endorsement as Endorsement
    from educe.consultation.records import Extensions as Extensions
    from educe.consultation.records import Fact as Fact
    from educe.consultation.records import Instance as Instance
    from educe.consultation.records import Match as Match
    from educe.consultation.records import Progress as Progress
    from educe.consultation.records import Question as Question
    from educe.errors import Diagnostic as Diagnostic
    from educe.errors import Error as Error
    from educe.errors import LimitError as LimitError
    from educe.errors import LoadError as LoadError
    from educe.explain.abduction import Abduction as Abduction
    from educe.explain.changes import Changes as Changes
    from educe.explain.changes import Snapshot as Snapshot
    from educe.explain.how import Proof as Proof
    from educe.explain.why import Why as Why
    from educe.explain.why_not import WhyNot as WhyNot
    from educe.families.networks.view import Choice as Choice
    from educe.families.networks.view import NextTest as NextTest
    from educe.families.temporal.view import Estimate as Estimate
    from educe.families.temporal.view import TimeModel as TimeModel
    from educe.families.temporal.view import Trellis as Trellis
    from educe.maintenance.how_to.ways import Way as Way
    from educe.maintenance.how_to.ways import Ways as Ways
else:  # hidden from type checkers, which would then accept any name
    # Each is imported at first use: a short run needs few of them, and the command can catch an early Ctrl-C.
    _LAZY = {
        "api.consultation": "Consultation",
        "api.graphs": "graph",
        "api.knowledge_base": "KnowledgeBase coverage",
        "api.loading": "examples load loads",
        "families.networks.view": "Choice NextTest",
        "families.temporal.view": "Estimate TimeModel Trellis",
        "consultation.records": (
            "Advice Attribute Conclusion Conflict Endorsement Extensions Fact Instance Match Progress Question"
        ),
        "errors": "Diagnostic Error LimitError LoadError",
        "explain.abduction": "Abduction",
        "explain.changes": "Changes Snapshot",
        "explain.how": "Proof",
        "maintenance.how_to.ways": "Way Ways",
        "explain.why": "Why",
        "explain.why_not": "WhyNot",
        "authoring.graphs.graph": "Graph",
        "authoring.testing.coverage": "Coverage",
        "authoring.testing.runner": "Result",
    }
    __all__ = sorted(" ".join(_LAZY.values()).split())

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _LAZY.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(f"educe.{module}"), name))
        raise AttributeError(f"module 'educe' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
