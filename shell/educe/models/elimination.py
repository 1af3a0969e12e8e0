"""Variable elimination, for the queries that need only part of a network."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from educe.models.factors import ALL, SMALLEST, Factor, Findings, Scope, Tables, combined, log, log_sum, union
from educe.models.network import Array
from educe.models.triangulation import check_size, triangulate

_OPERANDS = 8  # in one einsum, which takes only so many
_PAIRED = 500  # entries of a bucket above which its factors are multiplied two at a time, smallest first
_TIE = 1e-10  # between the logs of probabilities that count as equal
_LETTERS = "".join(sorted(ascii_letters))  # the names that einsum has for axes


class Plan(NamedTuple):
    """Einsum calls, each of which appends its result to the operands. The last is over the kept variables."""

    calls: list[tuple[str, list[int]]]
    size: int


def order_for(scopes: Collection[Scope], sizes: Sequence[int], stages: Mapping[int, int]) -> list[int]:
    """An order of elimination for one query, within the limit."""
    triangulation = triangulate(scopes, sizes, stages)
    check_size(triangulation.size, "the query")
    return list(triangulation.neighbours)


def plan(scopes: Iterable[Scope], order: Sequence[int], kept: Scope, sizes: Sequence[int]) -> Plan:
    """Bucket elimination in this order. It can be run only if its size is within the limit.

    A scope is spelled as a string with a character for each variable, numbered by its place in the order, so
    that the work on scopes is done by string methods.
    """
    variables = [*order, *kept]
    alphabet = _LETTERS + "".join(map(chr, range(128, 129 + len(variables) - len(_LETTERS))))
    letter = dict(zip(variables, alphabet, strict=False)).__getitem__
    size_of = dict(zip(alphabet, map(sizes.__getitem__, variables), strict=False)).__getitem__
    words = ["".join(map(letter, scope)) for scope in scopes]
    last = alphabet[len(order)]
    buckets: dict[str, list[int]] = {own: [] for own in alphabet[: len(order)]}
    final = buckets[last] = []
    for number, word in enumerate(words):
        buckets.get(min(word or last), final).append(number)
    calls: list[tuple[str, list[int]]] = []

    def call(operands: list[int], summed: int) -> int:
        """Multiply the operands, and sum out their first variable if `summed`."""
        inputs = ",".join([words[number] for number in operands])
        whole = "".join(sorted(set(inputs))).lstrip(",")
        words.append(whole[summed:])
        subscripts = f"{inputs}->{words[-1]}"
        if not subscripts.isascii():
            subscripts = subscripts.translate(dict(zip(map(ord, whole), _LETTERS, strict=False)))
        calls.append((subscripts, operands))
        return len(words) - 1

    size = 0
    for bucket in buckets.values():
        work = math.prod(map(size_of, set("".join([words[number] for number in bucket]))))
        size += work
        most = 2 if work > _PAIRED else _OPERANDS
        if len(bucket) > most:
            bucket.sort(key=lambda number: -math.prod(map(size_of, words[number])))
        while len(bucket) > most:
            bucket[-most:] = [call(bucket[-most:], 0)]
        result = call(bucket, bucket is not final)
        if bucket is not final:
            buckets.get(words[result][:1], final).append(result)
    return Plan(calls, size)


def run(steps: Plan, factors: Sequence[Factor]) -> Array | None:
    """The distribution that a plan gives, or None if its total is too small to trust."""
    operands = [factor.values for factor in factors]
    for subscripts, numbers in steps.calls:
        operands.append(np.einsum(subscripts, *[operands[number] for number in numbers]))
    total = operands[-1].sum()
    return operands[-1] / total if total >= SMALLEST else None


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
    order = order_for([kept, *(factor.scope for factor in factors)], sizes, dict.fromkeys(kept, 1))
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
    if dropped and not possible and not _surely_possible(tables, dropped, findings):
        variables += _joined(tables, dropped, hard, left)
    return variables


def reduced(tables: Tables, variables: Iterable[int], findings: Findings) -> list[Factor]:
    """These variables' tables at the observed states, with their soft evidence."""
    hard, soft = findings.hard, findings.soft
    unobserved = hard.keys().isdisjoint
    factors = []
    for variable in variables:
        factor = tables.factors[variable]
        if variable in soft:
            factor = Factor(factor.scope, factor.values * soft[variable])
        factors.append(factor if unobserved(factor.scope) else factor.given(hard))
    return factors


def reduced_logs(tables: Tables, variables: Iterable[int], findings: Findings) -> list[Factor]:
    """The same in logarithms, in which no measurement is too far off."""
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


def _surely_possible(tables: Tables, observed: list[int], findings: Findings) -> bool:
    """Whether a greedy search finds states of their ancestors that allow these findings. Failure proves nothing."""
    states = dict(findings.hard)
    for variable, vector in findings.soft.items():
        if not vector.any():
            return False
        states[variable] = int(vector.argmax())
    queue = list(observed)
    for variable in queue:
        if tables.never_zero[variable][states[variable]]:
            continue
        scope, table = tables.factors[variable]
        chances = table[tuple([states.get(each, ALL) for each in scope])]
        best = int(chances.argmax())
        if not chances.item(best):
            return False
        for parent in reversed(scope):
            if parent not in states:
                best, states[parent] = divmod(best, tables.sizes[parent])
                queue.append(parent)
    return True
