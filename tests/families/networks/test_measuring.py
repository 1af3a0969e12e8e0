"""Measurements in a knowledge base."""

import math

import numpy as np
import pytest
from pytest import approx

import educe
from educe.batch.models import Models
from families.networks.network_texts import consult, errors, interview

SORTER = """network n:
  node kind: small 0.5, big 0.5
  node size given kind: small -> gaussian(5, 1)  big -> gaussian(10, 1)
  node weight given kind: small -> gaussian(5, 4)  otherwise -> gaussian(6, 4)
  node noise: gaussian(0, 1)
  observe size, weight, noise
define p = probability(n.kind is big)
goal p
"""
BIG = 1 / (1 + math.exp(-2.5))


def test_a_number_is_asked_for_and_may_be_taken_back():
    consultation = consult(SORTER)
    assert interview(consultation, {"size": 8}) == ["size", "weight"]
    assert consultation.value("p") == approx(BIG)
    assert "size = 8" in str(consultation.how("p")) and "from 0.5 to 0.924" in str(consultation.how("p"))
    consultation.retract("size")
    assert consultation.value("p") == approx(0.5)


def test_an_uncertain_number_counts_for_less_and_a_default_for_nothing():
    assert consult(SORTER, "size = 8 cf 0.5").value("p") == approx(1 / (1.5 + 0.5 * math.exp(-2.5)))
    assert consult(f"attribute size: number default 8\n{SORTER}").value("p") == approx(0.5)


def test_zero_is_a_measurement_like_any_other():
    assert consult(SORTER, "size = 0").value("p") == approx(math.exp(-37.5), abs=0, rel=1e-6)


def test_a_plot_shows_bands():
    (node,) = consult(SORTER, "size = 8").plot("n.size").nodes
    assert node.states == ("< 4", "4..6", "6..8", "8..10", "10..12", ">= 12")
    assert node.prior[0] == approx(math.erfc(1 / math.sqrt(2)) / 4) and node.posterior[3] == 1 and node.number == "8"


@pytest.mark.parametrize(
    "more",
    ["", "attribute size: number default 7\n", "attribute raw: number\nrule r: if raw > 4 then size = raw + 1\n"],
)
def test_a_batch_on_arrays_equals_consultations(monkeypatch, more):
    monkeypatch.delattr(Models, "_sample")
    kb, name = educe.loads(more + SORTER), "raw" if "raw" in more else "size"
    rows = [{name: 8, "weight": 1}, {name: 7}, {"weight": 9}, {name: 2, "weight": 0}, {name: 900, "weight": -7e4}]
    found = kb.batch({each: np.array([row.get(each, np.nan) for row in rows]) for each in (name, "weight")}, ["p"])
    assert list(found["p"]) == approx([kb.consult(row).value("p") for row in rows])


def learned(tmp_path, cells, more=""):
    (tmp_path / "c.csv").write_text("kind,x\n" + "".join(f"{'ab'[n % 2]},{x}\n" for n, x in enumerate(cells)))
    return educe.loads(f'{more}\nnetwork n: learn from "c.csv" naive-bayes kind observe x', folder=tmp_path)


def test_a_column_is_learned_as_measurements_if_it_is_declared_so_or_seldom_repeats(tmp_path):
    kb = learned(tmp_path, [1, 10, 3, 14, "?"], "attribute x: number")
    assert kb.networks()["n"]["x"].gaussian == approx(np.array([[2, 1], [12, 2]]))
    assert learned(tmp_path, [1.5, 10, 3, 14, 2, 12]).networks()["n"]["x"].measured
    assert learned(tmp_path, [0.5, 1, 2] * 4).networks()["n"]["x"].states == ("0.5", "1", "2")
    assert "taken as measurements" in learned(tmp_path, range(8)).notes[0].message
    with pytest.raises(educe.LoadError, match="7kg"):
        learned(tmp_path, [*range(30), "7kg"])


def test_a_learned_row_with_no_cases_draws_a_warning(tmp_path):
    def warnings(rows):
        (tmp_path / "c.csv").write_text("kind,x\n" + rows)
        text = "attribute kind: one of a, b, c\nnetwork n:\n  node kind\n  node x given kind\n"
        return [each.message for each in educe.loads(text + 'learn from "c.csv"', folder=tmp_path).notes]

    assert warnings("a,yes\nb,no\nc,?\n") == ["the row of x where kind is c has no cases, so it gets equal chances"]
    assert warnings("a,yes\nb,no\nc,no\n") == warnings("a,yes\nb,no\n?,no\n") == []


def test_a_row_learned_from_one_number_draws_a_warning(tmp_path):
    (warning,) = learned(tmp_path, [1, 10, 3], "attribute x: number").notes
    assert "where kind is b has next to no spread" in warning.message
    assert not learned(tmp_path, [1, 10, 3, 11], "attribute x: number").notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SORTER.replace("(10, 1)", "(10, 0)"), "SD above 0"),
        (SORTER.replace("gaussian(10", "cauchy(10"), "gaussian(MEAN, SD)"),
        (SORTER.replace("  big -> gaussian(10, 1)", ""), "no row for big"),
        (SORTER.replace("weight given kind", "weight given size"), "nothing can depend on one"),
        (f"attribute size: one of a, b\n{SORTER}", "not a number"),
        (f"{SORTER}define q = probability(n.size > 3)", "is a measurement"),
    ],
)
def test_faults(text, message):
    assert message in errors(text)[0].message
