"""Past cases, of which the most similar lend this one their outcomes."""

from educe.families.protocol import Family, Signature
from educe.language.ir.rulebase import LIST, NUMBER

CASE = "case"  # the heading of the column that names the rows

FAMILY = Family(
    __name__,
    "past cases",
    {
        "similarity": Signature(NUMBER, 0, 1),
        "nearest": Signature(LIST),
        "precedent": Signature(NUMBER, 0, 1, condition=True),
    },
)
