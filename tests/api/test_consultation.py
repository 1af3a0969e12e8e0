import datetime
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import educe

ACCEPTANCE = Path(__file__).parents[1] / "acceptance"


def load(name):
    return educe.load(ACCEPTANCE / f"{name}.kb")


@pytest.fixture
def rooms():
    return load("interview").consult()


def summary(c):
    return [(each.attribute, each.of, each.value, round(each.cf, 6)) for each in c.conclusions()]


def reply(c, *answers):
    for answer in answers:
        c.answer(answer)


def test_an_interview(rooms):
    first = rooms.question()
    assert (first.attribute, first.of, first.text, first.choices) == (
        "boiler-lit",
        (),
        "Is the boiler lit?",
        [True, False],
    )
    rooms.answer(True)
    second = rooms.question()
    assert (second.of, second.text) == (("radiator-1",), "Which part of radiator-1 is cold?")
    assert second.choices == ["top", "bottom", "all"]
    reply(rooms, {"top": 0.8, "all": 0.3}, None)
    assert rooms.question().text == "Is another radiator in room-1 affected?"
    reply(rooms, "Bay", "bottom", False, False, False)
    assert rooms.question() is None
    assert summary(rooms) == [("fault", ("Bay",), "sludge", 0.8), ("fault", ("radiator-1",), "trapped-air", 0.56)]
    with pytest.raises(educe.Error, match="no question is open"):
        rooms.answer(True)


def test_back_undoes_answers_and_the_instances_after_them(rooms):
    assert rooms.back() is None
    reply(rooms, False, False, True)
    assert rooms.question().text == "Is another radiator in room-2 affected?"
    assert rooms.back().text == rooms.question().text == "Is another room cold?"
    assert rooms.rows("radiator") == [("radiator-1", "room-1")]
    rooms.back()
    assert rooms.back().attribute == rooms.question().attribute == "boiler-lit"
    assert rooms.conclusions() == []


def test_an_answer_can_be_changed_by_name(rooms):
    reply(rooms, True, "top", False)
    assert rooms.question("cold-part(radiator-1)").attribute == "cold-part"
    rooms.answer("bottom")
    assert summary(rooms) == [("fault", ("radiator-1",), "sludge", 0.8)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.tell("boiler-lt"), "Did you mean boiler-lit"),
        (lambda c: c.tell("pressure", 9), "from 0 to 4"),
        (lambda c: c.tell("pressure", "2 psi"), "in bar, not psi"),
        (lambda c: c.tell("pressure", float("nan")), "finite"),
        (lambda c: c.tell("pressure"), "takes a number"),
        (lambda c: c.tell("pressure", [1, 2, 3]), "one value"),
        (lambda c: c.tell("boiler-lit", cf=2), "between -1 and 1"),
        (lambda c: c.tell("boiler-lit", cf="high"), "between -1 and 1"),
        (lambda c: c.tell("floor", "upper"), "takes 1 argument"),
        (lambda c: c.tell("floor", "attic", of="hall"), "ground or upper"),
        (lambda c: c.tell("gurgles", of=object()), "not a value"),
        (lambda c: c.tell(None), "name is needed"),
        (lambda c: c.tell_rows("floor", [("hall", "upper"), ("loft", "attic")]), "row 2"),
        (lambda c: c.tell_rows("gurgles", [("a",), ("b", "c")]), "row 2"),
        (lambda c: c.tell_rows("gurgles", "ab"), "list of tuples"),
        (lambda c: c.give("pressure = 1, floor(hall) is attic"), "ground or upper"),
        (lambda c: c.retract("nothing"), "nothing declares"),
        (lambda c: c.cf("pressure >"), "unfinished"),
        (lambda c: c.cf(3), "rule language"),
        (lambda c: c.value("floor"), "needs its arguments"),
        (lambda c: c.how("faults"), "Did you mean fault"),
        (lambda c: c.what_if("pressure = 9"), "from 0 to 4"),
        (lambda c: c.answer("perhaps"), "yes or no"),
        (lambda c: c.save("/no/such/folder/case.json"), "cannot write"),
    ],
)
def test_an_error_leaves_the_consultation_as_it_was(rooms, call, message):
    question = rooms.question()
    before = rooms.to_dict()
    with pytest.raises(educe.Error, match=message):
        call(rooms)
    assert (rooms.to_dict(), rooms.question()) == (before, question)


def test_values_come_back_as_python_values():
    kb = educe.loads(
        """attribute a: yes/no attribute n: number "kg" attribute d: date attribute s: any of x, Y_z
        attribute t: text attribute k(i, j): one of p, q"""
    )
    c = kb.consult(
        {"A": (np.False_, 0.5), "n": "2.5 kg", "d": "2024-02-01", "s": ["y-z"], "t": "Hello", "k(1, b)": "Q"}
    )
    assert [c.value(name) for name in "andst"] == [False, 2.5, datetime.date(2024, 2, 1), ["Y_z"], "Hello"]
    assert (c.cf("a"), c.value("n > 2"), c.value("k(2, b)"), c.rows("k")) == (-0.5, True, None, [(1, "b", "q")])


def test_names_are_shown_as_first_written():
    c = load("relations").consult()
    c.tell_rows("man", [("zeno",)])
    c.tell_rows("man", ["PLATO", "Zeno", "Diogenes"])
    c.tell("man", of="DIOGENES")
    assert c.rows("mortal") == [("Diogenes",), ("Plato",), ("socrates",), ("zeno",)]


def test_a_conflict_names_the_facts_behind_it():
    c = load("certainty").consult({"sealed": True, "dripping": True, "p3": True})
    (conflict,) = c.conflicts()
    assert [fact.statement for fact in conflict.facts] == ["dripping", "sealed"]
    assert c.undecided() == ["fetch-mop"]


def test_remarks_follow_the_facts():
    c = load("certainty").consult({"p3": True, "r1": False, "weight": 70, "height": 0})
    disagreement, failure = c.remarks()
    assert "not R1" in disagreement and "rule classic" in disagreement
    assert "bmi" in failure and "division by zero" in failure
    c.give("height = 2, r1")
    assert c.remarks() == []


def test_a_conclusion_keeps_the_assumptions_of_its_moment():
    c = load("defaults").consult({"bird(tweety)": True, "injured(tweety)": False})
    (flies,) = [each for each in c.conclusions() if each.attribute == "flies"]
    c.tell("penguin", False, of="tweety")
    assert flies.assuming == ["not penguin(tweety)"]
    assert [each.assuming for each in c.conclusions() if each.attribute == "flies"] == [[]]


def test_extensions_say_when_they_are_cut():
    c = load("defaults").consult({"quaker": list(range(30)), "republican": list(range(30))})
    assert (len(c.extensions()), c.extensions().cut) == (100, True)
    with pytest.warns(UserWarning, match="more than 100"):
        assert c.value("extensions()").cut


def test_a_knowledge_base_is_picklable_and_shared_by_threads():
    kb = pickle.loads(pickle.dumps(load("certainty")))

    def run(n):
        return kb.consult({"p3": (True, 0.3 + n / 1000), "support": True}).cf("r1 and support")

    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(run, range(400)))
    assert found == pytest.approx([1 - (1 - 0.7 * (0.3 + n / 1000)) * 0.5 for n in range(400)])


def test_examples_load_by_name():
    assert educe.load("car").path == educe.examples()["car"]
    with pytest.raises(educe.Error, match="Did you mean car"):
        educe.load("carr")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("case.json", '{"boiler-lit": [true, 0.5], "cold-part(bay)": "top", "radiator": [["bay", "hall"]]}'),
        ("case.txt", "# today\nfact boiler-lit cf 0.5,\ncold-part(bay) is top, radiator(bay, hall)\n"),
        ("case.csv", "Room;Radiator;Cold part;Boiler lit;Boiler lit cf\nhall;bay;top;yes;0,5\n"),
    ],
)
def test_facts_from_a_file(rooms, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    rooms.give_file(tmp_path / name)
    assert summary(rooms) == [("fault", ("bay",), "trapped-air", 0.35)]
