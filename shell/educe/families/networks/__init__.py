"""Bayesian networks and influence diagrams."""

from educe.families.protocol import Family, Signature
from educe.language.ir.rulebase import LIST, NUMBER, OPEN, YES_NO

FAMILY = Family(
    __name__,
    "a network",
    {
        **dict.fromkeys(["independent", "dominates", "strictly-dominates"], Signature(YES_NO)),
        **dict.fromkeys(["best", "best-test", "likeliest"], Signature(OPEN)),
        "cliques": Signature(LIST),
        "probability": Signature(NUMBER, 0, 1, probability=True),
        "evidence": Signature(NUMBER, -1, 1, condition=True),
        "likelihood": Signature(NUMBER, 0, probability=True),
        **dict.fromkeys(["log-likelihood", "information", "expected-utility", "information-value"], Signature(NUMBER)),
        **dict.fromkeys(["monetary-value", "certainty-equivalent", "risk-premium"], Signature(NUMBER)),
    },
)
