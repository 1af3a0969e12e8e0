"""Values that are computed from their own other instances. There is no peer, so a change is set beside a fresh run."""

import time

from harness import show

import educe

PARTS = """
attribute assembly(part): yes/no
attribute quantity(whole, part): number
attribute price(part): number
rule bought: if price(?p) is ?c then cost(?p) = ?c
rule built: if assembly(?a) then cost(?a) = sum(quantity(?a, ?p) * cost(?p) where known quantity(?a, ?p))
"""
SHAPES = {
    "10 to an assembly": (10, 100_000),
    "all in one assembly": (100_000, 100_000),
    "each in the last": (1, 10_000),
}


def _timed(work):
    start = time.process_time()
    result = work()
    return show(time.process_time() - start), result


def _roll_up(shape, width, size):
    quantities = [((part - 1) // width, part, 1) for part in range(1, size + 1)]
    assemblies = {whole for whole, _, _ in quantities}
    prices = [(part, 1) for _, part, _ in quantities if part not in assemblies]
    c = educe.loads(PARTS).consult({"assembly": [(a,) for a in assemblies], "quantity": quantities, "price": prices})

    def repriced(price):
        c.tell("price", price, of=size)
        return c.value("cost(0)")

    afresh, cost = _timed(lambda: c.value("cost(0)"))
    assert (cost, repriced(2)) == (len(prices), len(prices) + 1)
    change, cost = _timed(lambda: repriced(3))
    assert cost == len(prices) + 2
    return f"A roll-up of {size:,} parts, {shape}: {afresh} afresh, and {change} after one price changes."


def roll_ups(seed):
    return [_roll_up(shape, *sizes) for shape, sizes in SHAPES.items()]
