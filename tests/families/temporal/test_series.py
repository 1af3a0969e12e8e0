"""Series are given, grown, copied and kept, and a model follows them at a steady cost."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import educe
from educe.calculus.series import Series
from educe.models.temporal import TimeModel
from families.temporal.model_texts import MODELS, consult

RAIN = "probability(m is rain)"
STATED = f"attribute u: series of yes/no fact u = [yes, no] rule r: if {RAIN} > 0.6 then wet"


def test_the_forms_that_readings_take():
    pandas, c = pytest.importorskip("pandas"), consult("kalman")
    floats = np.array([1, np.nan], np.float32)
    forms = [(1, None), iter([1, "unknown"]), floats, list(floats), pandas.Series([1, None], dtype="Int64")]
    for form in forms:
        c.tell("a", form)
        assert c.value("a") == [1, None]
    c.append("a", np.array(2.0))
    c.extend("a = 3, a = [unknown, 4]")
    assert c.value("a") == [1, None, 2, 3, None, 4]


@pytest.mark.parametrize(
    ("readings", "message"),
    [([1, "x"], "reading 2"), ([1, [2]], "reading 2"), ([True], "reading 1"), ([np.inf], "finite"), ({1, 2}, "order")],
)
def test_bad_readings_change_nothing(readings, message):
    c = consult("kalman", a=[5])
    for give in (c.tell, c.append):
        with pytest.raises(educe.Error, match=message):
            give("a", readings)
    assert c.value("a") == [5]


def test_an_observed_series_may_be_stated_with_no_declaration():
    assert consult("hmm", "fact u = [yes]").value(RAIN) == approx(9 / 11)


def test_columns_of_a_file(tmp_path):
    (tmp_path / "log.csv").write_text("site,a,b\nx,1,yes\ny,5,no\nx,,no\nx,3,\n")
    declared = "attribute a(site): series of number attribute b(site): series of yes/no "
    for fact in ('fact from "log.csv"', 'fact a from "log.csv" fact b from "log.csv"', ""):
        (tmp_path / "log.kb").write_text(declared + fact)
        c = educe.load(tmp_path / "log.kb").consult()
        if not fact:
            c.give_file(tmp_path / "log.csv")
        assert (c.value("a(x)"), c.value("b(x)"), c.value("a(y)")) == ([1, None, 3], [True, False, None], [5])


@pytest.mark.parametrize("text", ["a\n1\n\n3\n", "a,b\n1,2\n,\n3,4\n"])
def test_an_empty_row_never_shifts_time(tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(educe.Error, match="missing reading"):
        consult("kalman").give_file(tmp_path / "log.csv")


@pytest.fixture
def work(monkeypatch):
    """The lengths of all the runs of readings that a model took in, or that were unpacked."""
    lengths = []

    def count(owner, name):
        original = getattr(owner, name)

        def counted(*arguments, **options):
            result = original(*arguments, **options)
            lengths.append(len(result))
            return result

        monkeypatch.setattr(owner, name, counted)

    kinds = [TimeModel]
    for kind in kinds:
        kinds += kind.__subclasses__()
        if "checked" in vars(kind):
            count(kind, "checked")
    count(Series, "readings")
    return lengths


LAGS = " + ".join(f"probability(m is rain at now - {lag})" for lag in (0, 1, 2, 3, 5, 8))


# Each series starts with some readings, a multiple of the length, and then those in `turns` grow.
@pytest.mark.parametrize(
    ("kind", "query", "start", "turns"),
    [
        ("hmm", f"{LAGS} + probability(m is rain at now + 3) + count(u)", {"u": [True, False]}, {"u": True}),
        ("dynamic", "probability(m.rain) + log-likelihood(m)", {"u": [True]}, {"u": None}),
        ("words", "probability(m is two)", {"phones": [None]}, {"phones": "uw"}),
        ("chain", "likelihood(m)", {"s": ["a", "z"]}, {"s": "a"}),  # impossible from its second step
        ("kalman", "mean(m.x) + last(a)", {"a": [1.0], "b": [2.0]}, {"b": 1.0, "a": 2.0}),
        ("kalman", "mean(m.x)", {"a": [1.0], "b": [2.0, 3.0]}, {"b": 1.0}),  # one sensor stopped long ago
        ("gaussian", "probability(m is low)", {"b": [1.0]}, {"b": 1.0}),
    ],
)
def test_appending_costs_the_same_at_any_length(work, kind, query, start, turns):
    costs = []
    for length in (20, 400):
        c = consult(kind, f"define y = {query}", **{name: each * length for name, each in start.items()})
        c.value("y")
        buffers = [c._case.given(c.kb._base.rulebase.names[name], ())[0][0].buffer for name in turns]
        work.clear()
        for _ in range(50):
            for name, reading in turns.items():
                c.append(name, reading)
                assert c.value("y") is not None
        costs.append(sum(work))
        assert [len(buffer) for buffer in buffers] == [len(start[name]) * length + 50 for name in turns]  # no copy
    assert costs[0] == costs[1] < 2500 and (costs[0] or kind == "chain")


def test_what_if_disturbs_nothing(work):
    c = consult("hmm", STATED)
    before = c.value(RAIN)
    assert "wet" in str(c.what_if("u = [yes, yes]"))
    work.clear()
    assert (c.value(RAIN), c.value("u"), c.cf("wet")) == (before, [True, False], 0)
    c.append("u", True)
    after = c.value(RAIN)
    assert sum(work) == 3  # the two that were listed, and the new one
    assert after == consult("hmm", u=[True, False, True]).value(RAIN)


def test_threads_share_a_stated_series():
    kb, plain = educe.loads(MODELS["hmm"] + STATED), educe.loads(MODELS["hmm"])

    def run(seed):
        c, readings = kb.consult(), [True, False]
        for reading in (np.random.default_rng(seed).random(30) < 0.5).tolist():
            c.append("u", reading)
            readings.append(reading)
            assert c.value(RAIN) == approx(plain.consult({"u": readings}).value(RAIN))
        return c.value("u") == readings

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(run, range(16)))
    for same in (kb, pickle.loads(pickle.dumps(kb))):
        assert same.consult().value("u") == [True, False]


@pytest.mark.parametrize(
    ("kind", "facts", "query"),
    [
        ("hmm", "u = [yes, unknown, no]", RAIN),
        ("gaussian", "a = [0.1, 2.5], b = [unknown, 6, 7]", "probability(m is low)"),
        ("chain", "s = [a, b]", "likelihood(m)"),
        ("kalman", "a = [1e-7, -2.25], b = []", "mean(m.x)"),
        ("dynamic", "u = [no, yes]", "probability(m.rain)"),
        ("words", "phones = [t, uw]", "probability(m is tea)"),
    ],
)
def test_a_consultation_is_kept(tmp_path, kind, facts, query):
    text = MODELS[kind] + f"define y = {query}\n"
    (tmp_path / "m.kb").write_text(text)
    c = educe.load(tmp_path / "m.kb").consult()
    c.extend(facts)
    c.save(tmp_path / "case.json")
    cached = educe.load(tmp_path / "m.kb")
    for copy in (cached.resume(tmp_path / "case.json"), pickle.loads(pickle.dumps(c))):
        assert copy.value("y") == c.value("y") > -1e9
    assert [result.passed for result in educe.loads(text + c.as_test("again")).test()] == [True]


def test_small_models_import_no_numba():
    root = Path(__file__).parents[3]
    files = ["tests/acceptance/umbrella.kb", "tests/acceptance/tracking.kb", "kb/machine.kb", "kb/tomato.kb"]
    passed = "{result.passed for file in sys.argv[1:] for result in educe.load(file).test()}"
    code = f"import educe, sys; print({passed}, 'numba' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, *files], cwd=root, capture_output=True, text=True, check=True)
    assert done.stdout == "{True} False\n"
