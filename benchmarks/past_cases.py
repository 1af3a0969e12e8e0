"""The nearest 3 of 100,000 past cases with 35 findings, beside scikit-learn's brute Hamming search."""

import tempfile
import time
from pathlib import Path

import numpy as np
from harness import Contender, race, show
from sklearn.neighbors import NearestNeighbors

import educe

CASES, FINDINGS, QUERIES = 100_000, 35, 50


def past_cases(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 7, FINDINGS)
    past, present = (rng.integers(0, sizes, (rows, FINDINGS)) for rows in (CASES, QUERIES))
    names, words = [f"f{n}" for n in range(FINDINGS)], np.array([f"v{n}" for n in range(6)])
    text = "".join(f"attribute {name}: one of {', '.join(words[:n])}\n" for name, n in zip(names, sizes, strict=True))
    text += f'cases past from "past.csv" given {", ".join(names)} then outcome'
    rows = (",".join([*row, f"o{n % 19}"]) for n, row in enumerate(words[past].tolist()))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "past.csv").write_text("\n".join([",".join([*names, "outcome"]), *rows]))
        Path(folder, "past.kb").write_text(text)
        loads = []
        for _ in range(2):
            start = time.perf_counter()
            kb = educe.load(Path(folder, "past.kb"))
            loads.append(show(time.perf_counter() - start))
    facts = [dict(zip(names, row, strict=True)) for row in words[present].tolist()]

    def distances(found):
        """The peer breaks ties in no set order, so it is the distances of the cases found that must agree."""
        return (past[np.array(found)] != present[:, None]).sum(2).tolist()

    def peer(dtype):
        """It is quickest when it is given all the questions at once, though educe takes them one by one."""
        search, asked = NearestNeighbors(n_neighbors=3, algorithm="brute", metric="hamming"), present.astype(dtype)
        search.fit(past.astype(dtype))
        return Contender(
            f"scikit-learn ({dtype})", lambda _: search.kneighbors(asked, return_distance=False), read=distances
        )

    ours = Contender(
        "educe",
        lambda _: [kb.consult(each).value("nearest(past)") for each in facts],
        read=lambda found: distances(np.array(found) - 1),
    )
    work = f"The nearest 3 of {CASES:,} past cases with {FINDINGS} findings"
    yield race(work, 2, ours, peer("float64"), peer("float32"), rounds=3, per=QUERIES)
    yield f"That file of past cases loads in {loads[0]}, and then from the cache in {loads[1]}."
