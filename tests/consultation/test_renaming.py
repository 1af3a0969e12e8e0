import pytest

import educe

HOUSE = """
goal fault
entity room ask "Another room?"
entity radiator in room
attribute cold(radiator): yes/no ask "Is {radiator} in {room} cold?"
attribute fault(radiator): yes/no
rule r: if cold then fault
"""


def test_the_first_instance_is_renamed_in_facts_history_and_file():
    kb = educe.loads(HOUSE)
    c = kb.consult()
    assert c.question().text == "Is radiator-1 in room-1 cold?"
    c.rename("room-1", "Great Hall")
    c.answer(True)
    c.rename("radiator-1", "bay")
    assert c.rows("fault") == [("bay",)] and c.question().text == "Another room?"
    assert c.instances() == [("room", "Great Hall", True), ("radiator", "bay", True)]
    assert "-1" not in str(c.to_dict())
    c = kb.restore(c.to_dict())
    assert c.back().text == "Is bay in Great Hall cold?"


def test_a_name_that_is_taken_or_not_there_is_refused():
    c = educe.loads(HOUSE + "fact room(attic)").consult({"room": ["a", "b"], "radiator": [("a", "b")]})
    for old, new, cause in [
        ("b", "Attic", "taken"),
        ("z", "y", "Nothing"),
        ("attic", "y", "Nothing"),
        ("b", " ", "needed"),
    ]:
        with pytest.raises(educe.Error, match=cause):
            c.rename(old, new)
    with pytest.raises(educe.Error, match="which kind"):
        c.rename("a", "y")
    c.rename("a", "y", entity="room")
    assert (c.rows("room"), c.rows("radiator")) == ([("attic",), ("b",), ("y",)], [("a", "b")])


def test_a_renamed_instance_fires_nothing_twice():
    calls = []
    text = HOUSE + "function order(text)\naction a: when fault(?r) do call order(?r)"
    c = educe.loads(text, functions={"order": calls.append}).consult()
    c.question()
    c.answer(True)
    c.run()
    c.rename("radiator-1", "Bay")
    c.question()
    c.answer(False)
    c.back()
    assert c.run() == 0 and calls == ["radiator-1"]
