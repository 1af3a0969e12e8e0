"""Many posteriors from one elimination and one pass back, with no junction tree of the whole network."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from educe.models.elimination import Pool, needed, reduced_logs
from educe.models.factors import Factor, Findings, Scope, Tables, combined, log
from educe.models.network import Array
from educe.models.triangulation import Triangulation, check_size, most_entries, triangulate

_PART = 1_000_000  # entries; posteriors that would take more together are found in halves
_OVERHEAD = 4  # or this many times what the evidence alone takes, which each half would take again


def calibrated(
    logs: Iterable[Factor], order: Sequence[int], kept: Scope, sizes: Sequence[int]
) -> tuple[Array, dict[int, Factor]]:
    """The log of the factors' sum for each state of the kept variables, and each other variable's posterior given that.

    A posterior is joint with the variable's neighbours when it was eliminated. Its own axis is first, and those of the
    kept variables are last.
    """
    rank = {variable: place for place, variable in enumerate([*order, *kept])}
    pool, buckets = Pool(logs), {}
    for variable in order:
        factors = pool.take(variable)
        scope = tuple(sorted({*kept, *(each for factor in factors for each in factor.scope)}, key=rank.__getitem__))
        shares = combined(factors, scope, sizes)
        top = np.maximum(shares.max(axis=0), -1e300)
        shares -= top
        sums = np.exp(shares, out=shares).sum(axis=0)
        pool.add(Factor(scope[1:], log(sums) + top))
        shares /= np.maximum(sums, 1.0)  # a sum is 0, or else holds the exp(0) of its top
        buckets[variable] = Factor(scope, shares)
    for scope, shares in reversed(buckets.values()):
        if scope[1:] != kept:
            shares *= summed(buckets[scope[1]], scope[1:])
    return combined(pool.left.values(), kept, sizes), buckets


def summed(factor: Factor, scope: Scope) -> Array:
    """A factor's sum over all but these of its variables."""
    axes = tuple(axis for axis, variable in enumerate(factor.scope) if variable not in scope)
    left = tuple(variable for variable in factor.scope if variable in scope)
    return Factor(left, factor.values.sum(axis=axes) if axes else factor.values).spread(scope)


def marginals(tables: Tables, findings: Findings, wanted: Iterable[int], kept: Scope = ()) -> dict[int, Array]:
    """Each wanted variable's posterior, as [state, *kept states]. The evidence must be possible, and not on `kept`."""
    found = {variable: np.eye(tables.sizes[variable])[state] for variable, state in findings.hard.items()}
    wanted = [variable for variable in wanted if variable not in kept]
    for logs, order in _parts(tables, findings, wanted, kept, found):
        for variable, bucket in calibrated(logs, order, kept, tables.sizes)[1].items():
            found[variable] = summed(bucket, (variable, *kept))
    return {variable: found[variable] for variable in wanted}


def _parts(
    tables: Tables, findings: Findings, wanted: list[int], kept: Scope, found: dict[int, Array]
) -> Iterator[tuple[list[Factor], list[int]]]:
    """The factors that some of the wanted variables need, with an order, until all of those are found."""

    def part(variables: list[int]) -> tuple[list[Factor], Triangulation]:
        logs = reduced_logs(tables, needed(tables, [*kept, *variables], findings, possible=True), findings)
        return logs, triangulate([(*factor.scope, *kept) for factor in logs], tables.sizes, dict.fromkeys(kept, 1))

    least = part([each for each in tables.ancestors(findings.hard | findings.soft) if each not in found])[1].size
    most = min(max(_PART, _OVERHEAD * least), most_entries())
    waiting = [wanted]
    while waiting:
        if variables := [variable for variable in waiting.pop() if variable not in found]:
            logs, triangulation = part(variables)
            if triangulation.size > most and variables[1:]:
                waiting += [variables[: len(variables) // 2], variables[len(variables) // 2 :]]
            else:
                check_size(triangulation.size, f"the query on {tables.names[variables[0]]}")
                yield logs, [variable for variable in triangulation.neighbours if variable not in kept]
