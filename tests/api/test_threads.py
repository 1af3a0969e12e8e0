"""Threads that start together on a knowledge base that has compiled nothing get what one thread gets."""

import gc
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

import educe

THREADS = 6
ACCEPTANCE = Path(__file__).parents[1] / "acceptance"


@pytest.fixture(autouse=True)
def contention():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)
    assert gc.isenabled()


def together(work):
    barrier = Barrier(THREADS)

    def start(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))


def unused(kb):
    return pickle.loads(pickle.dumps(kb))


@pytest.mark.parametrize("path", sorted(ACCEPTANCE.glob("*.kb")), ids=lambda path: path.stem)
def test_every_thread_passes_the_acceptance_tests(path):
    kb = unused(educe.load(path))
    count = len(kb.tests())
    failures = together(lambda n: [f for k in range(count) for f in kb.test((k + n) % count)[0].failures])
    assert count and failures == [[]] * THREADS


def test_threads_keep_their_own_evidence_in_a_network():
    text = """network n: node rain: yes 0.2, no 0.8
    node wet given rain: yes -> yes 0.9, no 0.1  no -> yes 0.3, no 0.7
    observe wet"""
    kb = unused(educe.loads(text))

    def work(number):
        cfs = [0.3 + (number * 40 + k) / 400 for k in range(40)]
        return [(cf, kb.consult({"wet": (True, cf)}).value("probability(n.rain is yes)")) for cf in cfs]

    for cf, found in (pair for pairs in together(work) for pair in pairs):
        rain, dry = 0.2 * (0.9 + 0.1 * (1 - cf)), 0.8 * (0.3 + 0.7 * (1 - cf))
        assert found == pytest.approx(rain / (rain + dry))


def test_threads_run_actions_and_host_functions_apart():
    text = """function log(number, number)  evidence twice(number): number
    attribute goal-n: number  fact n = 0
    define limit = twice(goal-n)
    action count: when n < limit do tell n = n + 1, call log(goal-n, n)"""
    logged = []
    kb = educe.loads(text, functions={"log": lambda *row: logged.append(row), "twice": lambda n: 2 * n})

    def work(number):
        c = kb.consult({"goal-n": 20 + number})
        return c.run(), c.value("n"), "told by action count" in str(c.how("n"))

    assert together(work) == [(40 + 2 * n, 40 + 2 * n, True) for n in range(THREADS)]
    assert sorted(logged) == [(20 + n, k) for n in range(THREADS) for k in range(40 + 2 * n)]


def test_rules_are_fused_while_threads_consult():
    kb = educe.loads("attribute x: number rule a: if x > 9 then b cf 0.5 rule c: if b then d cf 0.8")
    found = together(lambda _: [kb.consult({"x": x}).cf("d") for x in range(20)])
    assert found == [[0] * 10 + [0.4] * 10] * THREADS


def test_threads_load_one_file_at_once(tmp_path):
    path = tmp_path / "new.kb"
    path.write_text("fact a rule r: if a then b cf 0.5")
    assert together(lambda _: educe.load(path).consult().cf("a and b")) == [0.5] * THREADS
