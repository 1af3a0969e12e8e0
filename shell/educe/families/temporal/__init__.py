"""Models of time: hidden Markov models, chains, words, Kalman filters and dynamic networks."""

from educe.families import networks
from educe.families.protocol import Family, Signature
from educe.language.ir.rulebase import LIST, NUMBER

_AS_FOR_NETWORKS = ("probability", "likeliest", "best", "likelihood", "log-likelihood")

FAMILY = Family(
    __name__,
    "a model of time",
    {
        **{function: networks.FAMILY.functions[function] for function in _AS_FOR_NETWORKS},
        "mean": Signature(NUMBER),
        "deviation": Signature(NUMBER, 0),
        "stationary": Signature(NUMBER, 0, 1, probability=True),
        "trellis": Signature(LIST),
    },
)
