"""Variable elimination, for the queries that need only part of a network."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from educe.models.factors import ALL, Factor, Findings, Scope, Tables, combined, log, log_sum, union
from educe.models.network import Array
from educe.models.triangulation import Graph, check_size, triangulate

_TIE = 1e-10  # between the logs of probabilities that count as equal


def order_for(scopes: Collection[Scope], sizes: Sequence[int], stages: Mapping[int, int] | None = None) -> Graph:
    """The variables of one query in an order of elimination, each with its neighbours then."""
    triangulation = triangulate(scopes, sizes, stages)
    check_size(triangulation.size, "the query")
    return triangulation.neighbours


class Pool:
    """Factors, from which those that hold a variable can be taken in time that does not grow with the rest."""

    def __init__(self, factors: Iterable[Factor]) -> None:
        self.left: dict[int, Factor] = {}
        self._holders: dict[int, list[int]] = {}
        self._added = 0
        for factor in factors:
            self.add(factor)

    def add(self, factor: Factor) -> None:
        self._added += 1
        self.left[self._added] = factor
        for variable in factor.scope:
            self._holders.setdefault(variable, []).append(self._added)

    def take(self, variable: int) -> list[Factor]:
        return [self.left.pop(number) for number in self._holders.pop(variable, ()) if number in self.left]

    def merge(self, variable: int, sizes: Sequence[int]) -> tuple[Scope, Array]:
        """Take and add up the factors that hold a variable: the other variables, and the sum with its axis last."""
        factors = self.take(variable)
        others = tuple(other for other in union(factors) if other != variable)
        return others, combined(factors, (*others, variable), sizes)


def run_logs(logs: Sequence[Factor], kept: Scope, sizes: Sequence[int]) -> Array:
    """The log of the factors' sum for each state of the kept variables. Nothing underflows."""
    pool = Pool(logs)
    for variable in order_keeping(logs, kept, sizes):
        others, merged = pool.merge(variable, sizes)
        pool.add(Factor(others, log_sum(merged, -1)))
    return combined(pool.left.values(), kept, sizes)


def order_keeping(factors: Sequence[Factor], kept: Scope, sizes: Sequence[int]) -> list[int]:
    """An order for all but the kept variables."""
    order = list(order_for([kept, *(factor.scope for factor in factors)], sizes, dict.fromkeys(kept, 1)))
    return order[: len(order) - len(kept)]


def most_probable(tables: Tables, findings: Findings) -> tuple[dict[int, int], float]:
    """The likeliest states of all nodes, and the log of their probability with the evidence.

    The hidden links of noisy nodes are summed out before any node is maximised: they are no part of the answer.
    """
    factors = reduced_logs(tables, range(len(tables.sizes)), findings)
    hidden = dict.fromkeys(range(tables.count, len(tables.sizes)), -1)
    pool = Pool(factors)
    choices = []
    for variable in order_for([factor.scope for factor in factors], tables.sizes, hidden):
        others, logs = pool.merge(variable, tables.sizes)
        if variable in hidden:
            pool.add(Factor(others, log_sum(logs, -1)))
        else:
            top = logs.max(axis=-1)
            choices.append((variable, others, (logs >= top[..., None] - _TIE).argmax(axis=-1)))
            pool.add(Factor(others, top))
    states = dict(findings.hard)
    for variable, others, best in reversed(choices):
        states[variable] = int(best[tuple(states[other] for other in others)])
    return states, float(combined(pool.left.values(), (), tables.sizes))


# The part of a network that a query needs: nothing barren, and nothing d-separated from it.


def needed(tables: Tables, targets: Sequence[int], findings: Findings, possible: bool = False) -> list[int]:
    """The variables whose tables a query needs. D-separated findings stay unless they are known to be `possible`."""
    hard, soft = findings.hard, findings.soft
    left = tables.ancestors([*targets, *hard, *soft])
    variables = _joined(tables, targets, hard, left)
    dropped = [variable for variable in (*hard, *soft) if variable in left]
    if dropped and not possible and not _surely_possible(tables, findings, left):
        variables += _joined(tables, dropped, hard, left)
    return variables


def reduced_logs(tables: Tables, variables: Iterable[int], findings: Findings) -> list[Factor]:
    """The logs of these variables' tables at the observed states, with their soft evidence."""
    factors = []
    for variable in variables:
        factor = tables.factors[variable].given(findings.hard).log()
        if variable in findings.soft:
            own = findings.logs[variable] if variable in findings.logs else log(findings.soft[variable])
            factor = Factor(factor.scope, factor.values + own)
        factors.append(factor)
    return factors


def _joined(tables: Tables, seeds: Iterable[int], hard: Collection[int], left: set[int]) -> list[int]:
    """Take from `left` the variables whose tables are joined to those of the seeds by unobserved variables."""
    parents, children = tables.parents, tables.children
    queue = list(dict.fromkeys(seeds))
    left.difference_update(queue)
    for variable in queue:
        for parent in parents[variable]:
            if parent in left and parent not in hard:
                left.remove(parent)
                queue.append(parent)
        if variable not in hard:
            for child in children[variable]:
                if child in left:
                    left.remove(child)
                    queue.append(child)
    return queue


def _surely_possible(tables: Tables, findings: Findings, left: set[int]) -> bool:
    """Whether a greedy search finds states that the tables in `left` allow. Failure proves nothing.

    It starts from the usual states, which all tables allow, and checks only the tables that hold a changed one.
    """
    usual, fixed = tables.usual, dict(findings.hard)
    for variable, vector in findings.soft.items():
        if not vector.any():
            return False
        fixed[variable] = int(vector.argmax())
    queue: list[int] = []

    def change(variable: int) -> None:
        queue.extend(left.intersection([variable, *tables.children[variable]]))

    for variable, state in fixed.items():
        if state != usual[variable]:
            change(variable)
    for variable in queue:
        scope, table = tables.factors[variable]
        if table.item(*[fixed.get(each, usual[each]) for each in scope]):
            continue
        chances = table[tuple([fixed.get(each, ALL) for each in scope])]
        best = int(chances.argmax())
        if not chances.item(best):
            return False
        for each in reversed(scope):
            if each not in fixed:
                best, fixed[each] = divmod(best, tables.sizes[each])
                if fixed[each] != usual[each]:
                    change(each)
    return True
