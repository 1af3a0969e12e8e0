import numpy as np
import pytest

from educe.models.temporal import Kalman, loops


def test_compiles_where_no_cache_can_be_written():
    names = {}
    exec("def double(x): return 2 * x", names)  # with no file, numba finds no folder, as in a read-only install
    assert loops.run(names["double"], loops.WORTH_COMPILING, 21) == 42
    assert loops._compiled[names["double"]].signatures


@pytest.fixture
def compiled(monkeypatch):
    """The recurrences that are handed to numba, which is left out. The clock moves only when a test moves it."""
    handed = []
    state = {"_spent": {}, "_waited": {}, "_ready": set(), "_compiled": {}, "_ended": 0.0, "monotonic": lambda: 0}
    for name, fresh in state.items():
        monkeypatch.setattr(loops, name, fresh)
    monkeypatch.setattr(loops, "_compile", lambda recurrence: handed.append(recurrence) or recurrence)
    return handed


def test_short_jobs_do_not_add_up_but_the_calls_of_one_job_do(compiled, monkeypatch):
    for minute in range(1, 500):
        monkeypatch.setattr(loops, "monotonic", lambda minute=minute: 60 * minute)
        loops.run(len, loops.WORTH_COMPILING // 50, loops.size(2))
    assert not compiled
    for _ in range(500):
        loops.run(len, loops.WORTH_COMPILING // 50, loops.size(2))
    assert compiled


def test_calls_that_a_user_waits_for_add_up_however_far_apart(compiled, monkeypatch):
    for minute in range(1, 12):
        monkeypatch.setattr(loops, "monotonic", lambda minute=minute: 60 * minute)
        loops.run(len, loops.WORTH_COMPILING // 2, loops.size(2))
    assert compiled


def test_a_short_job_uses_what_is_compiled_and_compiles_nothing_more(compiled):
    loops.run(len, loops.WORTH_COMPILING, loops.size(2))
    loops.run(len, 1, loops.size(2))
    assert len(compiled) == 2
    loops.run(len, 1, loops.size(3))
    assert len(compiled) == 2


def test_the_effects_of_a_few_hundred_readings_compile_nothing(compiled):
    Kalman([0, 0], np.eye(2), np.eye(2), np.eye(2), [[1, 0]], [[1]]).effects(np.ones(400), at=1)
    assert not compiled
