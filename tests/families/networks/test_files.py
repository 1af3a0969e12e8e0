"""Networks that are imported, or learned from cases."""

import csv
import gzip
import math

import pytest
from pytest import approx

import educe
from families.networks.network_texts import consult, errors
from network_files import BIF

CASES = "Disease,Fever,Skin colour\nflu,yes,dark red\nflu,Yes,pale\nflu,no,?\ncold,no,pale\ncold,,pale\n"
LEARN = 'network n: learn from "cases.csv" '


@pytest.fixture
def cases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases.csv").write_text(CASES)
    return tmp_path / "cases.csv"


def test_naive_bayes(cases):
    c = consult(LEARN + "naive-bayes disease observe all", 'fever, skin-colour is "dark red"')
    flu, cold = 4 / 7 * 3 / 5 * 2 / 4, 3 / 7 * 1 / 3 * 1 / 4
    assert c.value("probability(n.disease is flu)") == approx(flu / (flu + cold))


def test_a_structure_with_one_stated_table(cases):
    c = consult(LEARN + "smoothing 0 node disease: flu 0.1, cold 0.9 node fever given disease")
    assert c.value("probability(n.fever)") == approx(0.1 * 2 / 3)


def test_tables_that_have_not_settled_draw_a_warning(cases, monkeypatch):
    cases.write_text("x,y\nyes,yes\nno,no\n?,no\n?,no\n")
    assert not educe.loads(LEARN + "naive-bayes x").notes
    monkeypatch.setattr("educe.models.learning.MOST_ROUNDS", 2)
    assert any("had not settled" in each.message for each in educe.loads(LEARN + "naive-bayes x").warnings())


def test_an_attribute_gives_the_states(cases):
    c = consult("attribute disease: one of flu, cold, pox " + LEARN + "node disease")
    assert c.posteriors("n") == {"disease": approx({"flu": 4 / 8, "cold": 3 / 8, "pox": 1 / 8})}


def test_a_number_is_one_state_however_it_is_written(cases):
    cases.write_text("x,y\n1,a\n1.0,a\n-1,a\n2.50,a\n")
    assert consult(LEARN + "smoothing 0 node x").posteriors("n") == {"x": approx({"1": 0.5, "-1": 0.25, "2.5": 0.25})}
    [error] = errors("attribute x: one of 1, 2.5 " + LEARN + "node x")
    assert (error.line, "x has no state -1" in error.message) == (4, True)


def test_stray_values_draw_warnings(cases):
    cases.write_text("x,y,z\n1,dark red,\n2,dark\u00a0red,\nabout 2,dark red,\n2,dark redd,\n1,pale,\n")
    kb = educe.loads(LEARN + "naive-bayes x")
    assert sorted(note.line for note in kb.notes) == [4, 5]
    assert [node.states for node in kb.networks()["n"].nodes[1:]] == [("dark red", "dark redd", "pale")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node disease node rash given disease", "no column rash"),
        ("node disease: flu 1", "nothing to learn"),
        ("smoothing -1 node disease", "cannot be negative"),
        ("smoothing 0 node fever node disease node skin-colour given fever, disease", "has no cases"),
        ("node disease attribute disease: one of flu, pox", "disease has no state cold"),
    ],
)
def test_faults_in_learning(cases, text, message):
    [error] = errors(LEARN + text)
    assert message in error.message


def test_the_cache_follows_the_cases(cases):
    cases.with_name("n.kb").write_text(LEARN + "smoothing 0 node disease")
    for text, share in ((CASES, 3 / 5), (CASES, 3 / 5), (CASES + "flu,no,pale\n", 4 / 6)):
        cases.write_text(text)
        assert educe.load("n.kb").consult().value("probability(n.disease is flu)") == approx(share)


def test_mushrooms(shared):
    with (shared / "data/tables/mushrooms.csv").open() as file:
        rows = list(csv.DictReader(file))
    case = {"cap-shape": "x", "stalk-root": "b", "gill-size": "n"}

    def weight(kind):
        own = [row for row in rows if row["class"] == kind]
        return (len(own) + 1) * math.prod(
            (sum(row[name] == value for row in own) + 1)
            / (sum(row[name] != "?" for row in own) + len({row[name] for row in rows} - {"?"}))
            for name, value in case.items()
        )

    text = 'network m: learn from "mushrooms.csv" naive-bayes class observe all'
    c = educe.loads(text, folder=shared / "data/tables").consult(case)
    assert c.value("probability(m.class is p)") == approx(weight("p") / (weight("p") + weight("e")))


def test_an_import_with_additions(tmp_path):
    (tmp_path / "garden.bif.gz").write_bytes(gzip.compress(BIF.encode()))
    text = """network n from "garden.bif.gz":
      decision mow: now, later
      utility lawn given mow, grass: now, wet -> -5 now, dry -> 10 otherwise -> 0
      observe rain, tap"""
    c = consult(text, "not rain, tap is low", folder=tmp_path)
    assert c.value("expected-utility(n.mow is now)") == approx(2.5)


def test_every_published_file_loads_or_says_why_not(shared):
    refused = {}
    for path in sorted((shared / "data/networks").iterdir()):
        try:
            c = consult(f'network n from "{path.name}": observe all', folder=path.parent)
        except educe.LoadError as error:
            refused[path.name] = [each.message for each in error.diagnostics]
            continue
        assert all(sum(each.values()) == approx(1) for each in c.posteriors("n").values())
    assert refused == {"agrum_carpo.bif": ["N117 has no table"]}
