"""Set-cover abduction over a causal model, after Peng and Reggia."""

from educe.models.covers.case import PRESENT_LIMIT, Case, Cover, Factors, Prospect, Ranking, Role, Shares, shares
from educe.models.covers.model import CausalModel, Cause, Chain, Chains, CycleError
from educe.models.covers.sums import Share

__all__ = [
    "PRESENT_LIMIT",
    "Case",
    "CausalModel",
    "Cause",
    "Chain",
    "Chains",
    "Cover",
    "CycleError",
    "Factors",
    "Prospect",
    "Ranking",
    "Role",
    "Share",
    "Shares",
    "shares",
]
