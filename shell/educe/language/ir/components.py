"""Strongly connected components, at any depth."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

N = TypeVar("N", bound=Hashable)

_DONE = float("inf")


def components(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> list[list[N]]:
    """Each component comes after all that it leads to. (Tarjan, 1972, with an explicit stack.)"""
    low: dict[N, float] = {}
    pending: list[N] = []
    found = []
    for root in roots:
        if root in low:
            continue
        path = [(root, iter(successors(root)), len(low), len(pending))]
        low[root] = len(low)
        pending.append(root)
        while path:
            node, rest, number, height = path[-1]
            for successor in rest:
                if successor not in low:
                    path.append((successor, iter(successors(successor)), len(low), len(pending)))
                    low[successor] = len(low)
                    pending.append(successor)
                    break
                if low[successor] < low[node]:
                    low[node] = low[successor]
            else:
                path.pop()
                if low[node] == number:
                    found.append(pending[height:])
                    del pending[height:]
                    for member in found[-1]:
                        low[member] = _DONE
                elif low[node] < low[path[-1][0]]:
                    low[path[-1][0]] = low[node]
    return found
