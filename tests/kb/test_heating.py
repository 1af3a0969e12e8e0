"""The heating adviser: its interviews under random answers, its coverage, and its models against other libraries."""

import csv
import random
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import educe
from educe.cli import main

PARTS = Path(__file__).parents[2] / "kb" / "heating"
RESTARTS = re.compile(r"reset button|breaker back on|Turn on the wall switch|new fuse|open the filling taps")


@pytest.fixture(scope="module")
def kb():
    return educe.load("heating")


def random_answer(question, rng):
    if question.attribute == "danger":
        return rng.choices([[], None, rng.sample(question.choices, rng.randint(1, 3))], [7, 1, 1])[0]
    if question.attribute == "complaint":
        return rng.sample(question.choices, rng.choices([0, 1, 2, 3], [1, 30, 6, 3])[0])
    if rng.random() < 0.15:
        return None
    if question.attribute == "room":
        return rng.random() < 0.4
    if question.attribute == "daily-gauge":
        slope = rng.uniform(-0.1, 0.1)
        return [round(1.5 + slope * day, 1) for day in range(rng.randint(1, 8))]
    if question.type == "number":
        return round(rng.uniform(*question.limits), 1)
    if question.type == "any of":
        return rng.sample(question.choices, rng.randint(0, 2))
    return rng.random() < 0.5 if question.type == "yes/no" else rng.choice(question.choices)


@pytest.fixture(scope="module")
def interviews(kb):
    """Finished consultations, each with its answers in the order of asking."""
    finished = []
    for seed in range(250):
        rng, c, answers = random.Random(seed), kb.consult(), []
        while question := c.question():
            answers.append((question.attribute, random_answer(question, rng)))
            c.answer(answers[-1][1])
        finished.append((c, answers))
    return finished


def advice(c):
    return " ".join(each.text for each in c.advice())


def test_every_interview_ends_in_advice(interviews):
    for c, answers in interviews:
        assert advice(c), answers
        assert "unknown" not in advice(c), answers
        assert c.value("urgency"), answers
        assert (list(c.conflicts()), list(c.undecided()), list(c.remarks())) == ([], [], []), answers


def test_danger_is_asked_first_and_ends_the_interview(interviews):
    assert {answers[0][0] for _, answers in interviews} == {"danger"}
    dangerous = [(c, answers) for c, answers in interviews if answers[0][1]]
    assert len(dangerous) > 10
    for c, answers in dangerous:
        assert len(answers) == 1
        assert c.value("urgency") == "emergency"
        if "smell-of-gas" in answers[0][1]:
            assert "0800 111 999" in advice(c)
            assert not re.search("fuse box|Switch off", advice(c))


def test_doubt_about_danger_brings_a_warning(interviews):
    for c, answers in interviews:
        assert ("not sure about the danger signs" in advice(c)) == (answers[0][1] is None)


def test_a_late_smell_of_gas_withdraws_all_other_advice(kb, interviews):
    alone = advice(kb.consult({"danger": ["smell-of-gas"]}))
    for c, answers in interviews:
        late = kb.restore(c.to_dict())
        late.tell("danger", ["smell-of-gas"])
        assert (advice(late), late.question()) == (alone, None), answers


def test_an_unsafe_boiler_is_never_restarted(interviews):
    unsafe = "fault in (electrical-fault, fan-or-flue, late-ignition) or leak-place is under-the-boiler"
    found = [(c, answers) for c, answers in interviews if c.cf(unsafe) > 0.2]
    assert len(found) > 5
    assert any(RESTARTS.search(advice(c)) for c, _ in interviews)
    for c, answers in found:
        assert not RESTARTS.search(advice(c)), answers
        assert c.value("urgency") == "engineer-today", answers


def test_one_complaint_takes_few_questions(interviews):
    lengths = [len(answers) for _, answers in interviews if len(dict(answers).get("complaint", [])) == 1]
    assert np.median(lengths) <= 10
    assert np.percentile(lengths, 90) <= 15


def test_the_tests_exercise_everything(kb):
    assert len(kb.rules()) >= 150
    assert [gap.message for gap in educe.coverage(kb).gaps] == []


def test_check_is_silent():
    result = CliRunner().invoke(main, ["check", "heating"])
    assert (result.exit_code, result.stderr) == (0, "")


def test_the_sample_cases_get_the_urgency_that_they_expect(tmp_path):
    pytest.importorskip("polars")
    out = tmp_path / "out.csv"
    result = CliRunner().invoke(main, ["batch", "heating", str(PARTS / "cases.csv"), "-o", str(out)])
    assert result.exit_code == 0, result.output
    assert [row["urgency agrees"] for row in csv.DictReader(out.read_text("utf-8").splitlines())] == ["true"] * 7


@pytest.mark.parametrize(
    ("readings", "falling"),
    [
        ([1.5, 1.4, 1.4, None, 1.2, 1.1, 1.0], 1),
        ([1.3, 1.2, 1.3, 1.3, 1.2, 1.3, 1.3], 0),
        ([1.2, 1.3, 1.5, 1.6, 1.8], 0),
    ],
)
def test_the_drift_agrees_with_statsmodels(kb, readings, falling):
    peer = pytest.importorskip("statsmodels.tsa.statespace.kalman_filter").KalmanFilter(
        k_endog=1,
        k_states=2,
        design=[[1, 0]],
        obs_cov=[[0.0025]],
        transition=[[1, 1], [0, 1]],
        selection=np.eye(2),
        state_cov=np.diag([1e-4, 1e-5]),
    )
    peer.bind(np.array(readings, dtype=float))
    peer.initialize_known(np.array([1.2, 0]), np.diag([1, 0.01]))
    run = peer.filter()
    drift, deviation = run.filtered_state[1, -1], run.filtered_state_cov[1, 1, -1] ** 0.5
    c = kb.consult({"daily-gauge": readings})
    assert (c.value("mean(trend.drift)"), c.value("deviation(trend.drift)")) == pytest.approx((drift, deviation))
    # The tests in pressure.kb take these readings to be past the rules' 90% either way, which is 1.28 deviations.
    assert (-0.02 - drift) / deviation * (1 if falling else -1) > 1.282
