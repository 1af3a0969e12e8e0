"""Causes, and the sets of them that cover the findings."""

from educe.families.protocol import Family, Signature
from educe.language.ir.rulebase import LIST, NUMBER

FAMILY = Family(
    __name__,
    "the model of causes",
    {
        **dict.fromkeys(["covers", "smallest-covers", "best-cover", "unexplained"], Signature(LIST)),
        "abduced": Signature(NUMBER, 0, 1, condition=True),
        "cover-share": Signature(NUMBER, 0, 1),
    },
    named=False,
)
