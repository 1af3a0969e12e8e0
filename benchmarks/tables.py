"""A tariff as a decision table, beside zen-engine: one case at a time, and in a batch."""

import json
import random
from itertools import pairwise, product

import polars as pl
import zen
from harness import Contender, race

import educe

WARMING, REPEATS, CASES, BATCH, BATCH_SAMPLE = 5, 10, 2_000, 100_000, 5_000
POLICIES = {"under `hit first`": "hit first", "with no policy": ""}
TARIFFS = {1_000: (10, 10, 10), 10_000: (25, 20, 20)}  # how many zones, products and bands of weight


def tariff(rng, zones, products, bands):
    """A row for each zone, product and band, in no order. Each zone has its own bands."""
    rows = []
    for zone in range(zones):
        edges = [0, *sorted(rng.sample(range(1, 1000), bands - 1)), 1000]
        for kind, (low, high) in product(range(products), pairwise(edges)):
            rows.append((f"z{zone}", f"p{kind}", low, high, rng.randrange(100, 100_000) / 100))
    rng.shuffle(rows)
    return rows


def cases(rng, count, zones, products, _):
    return [
        {
            "zone": f"z{rng.randrange(zones)}",
            "item": f"p{rng.randrange(products)}",
            "weight": rng.randrange(10_000) / 10,
        }
        for _ in range(count)
    ]


def educe_table(rows, policy):
    lines = ["attribute zone: text", "attribute item: text", "attribute weight: number"]
    lines.append(f"table tariff {policy} given zone, item, weight then price:")
    return educe.loads("\n".join([*lines, *("{}, {}, {}..<{} -> {}".format(*row) for row in rows)]))


def zen_table(rows):
    def column(name):
        return {"id": name, "name": name, "field": name}

    rules = [
        {"_id": str(n), "zone": f'"{zone}"', "item": f'"{item}"', "weight": f"[{low}..{high})", "price": str(price)}
        for n, (zone, item, low, high, price) in enumerate(rows)
    ]
    table = {"hitPolicy": "first", "inputs": [*map(column, ("zone", "item", "weight"))], "outputs": [column("price")]}
    nodes = [{"id": kind, "name": kind, "type": f"{kind}Node"} for kind in ("input", "decisionTable", "output")]
    nodes[1]["content"] = table | {"rules": rules}
    edges = [{"id": a["id"], "sourceId": a["id"], "targetId": b["id"]} for a, b in pairwise(nodes)]
    return {"nodes": nodes, "edges": edges}


def zen_forms(rows, given):
    """Its ways of running a table: a decision, on objects or on JSON, and an engine, singly or in a batch."""
    content = zen_table(rows)
    decision = zen.ZenEngine().create_decision(zen.ZenDecisionContent(json.dumps(content)))
    engine = zen.ZenEngine({"loader": {"type": "static", "content": {"tariff": content}}})
    texts, requests = list(map(json.dumps, given)), [{"key": "tariff", "context": case} for case in given]
    return [
        Contender("zen-engine, a decision", lambda _: [decision.evaluate(case)["result"]["price"] for case in given]),
        Contender("zen-engine, on JSON", lambda _: [decision.evaluate(text)["result"]["price"] for text in texts]),
        Contender("zen-engine", lambda _: [engine.evaluate("tariff", case)["result"]["price"] for case in given]),
    ], Contender(
        "zen-engine, in a batch",
        lambda _: [each["data"]["result"]["price"] for each in engine.evaluate_batch(requests)],
    )


def prices(kb, given):
    return [kb.consult(case).value("price") for case in given]


def single_cases(work, rows, policy, warming, given):
    """A base remembers what its table gave, so for fresh cases each round has a new one, which is only compiled."""

    def load():
        kb = educe_table(rows, policy)
        prices(kb, warming)
        return kb

    used, (peers, _) = load(), zen_forms(rows, given)
    prices(used, given * REPEATS)
    for cases_met, prepare in {"fresh cases": load, f"cases that it has met {REPEATS} times": lambda: used}.items():
        ours = Contender("educe", lambda kb: prices(kb, given), prepare)
        yield race(f"{work}, on {cases_met}", 5, ours, *peers, rounds=3, per=CASES)


def tables(seed):
    rng = random.Random(seed)
    for size, shape in TARIFFS.items():
        rows, given = tariff(rng, *shape), cases(rng, CASES, *shape)
        warming = cases(rng, WARMING, *shape)
        for name, policy in POLICIES.items():
            yield from single_cases(f"A decision table of {size:,} rows, {name}", rows, policy, warming, given)
    given = cases(rng, BATCH, *shape)
    frame, (singly, together) = (
        pl.DataFrame(given).cast({pl.String: pl.Categorical}),
        zen_forms(rows, given[:BATCH_SAMPLE]),
    )
    for name, policy in POLICIES.items():
        kb = educe_table(rows, policy)
        ours = Contender(
            "educe", lambda _, kb=kb: kb.batch(frame, ["price"]), read=lambda found: found["price"].to_list()
        )
        row = race("", 100, ours, *singly, together, rounds=2, same=lambda a, b: a[:BATCH_SAMPLE] == b)
        work = (
            f"That of {size:,} rows {name}, for each of a batch of {BATCH:,} cases (the peer's first {BATCH_SAMPLE:,})"
        )
        yield row._replace(work=work, ours=row.ours / BATCH, theirs=row.theirs / BATCH_SAMPLE)
