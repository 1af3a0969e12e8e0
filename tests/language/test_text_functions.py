import pytest

import educe

KB = """entity member
attribute name: text
attribute key: code
attribute tier: one of Gold, tin
attribute grade(member): one of low < high
fact name = "Oak Farm", key = "aB3", tier is gold, grade(ann) is low, grade(bob) is high
"""


@pytest.mark.parametrize(
    "expression, value",
    [
        ('join("Dear ", name, ", ", tier, " ", 1.5, " ", 2024-01-31)', "Dear Oak Farm, Gold 1.5 2024-01-31"),
        ('join("TRUE", "_x")', "TRUE_x"),
        ('contains("untrue", "true")', True),
        ('ends-with(name, "FARM")', True),
        ('starts-with(key, "ab")', False),
        ('starts-with(key, "aB")', True),
        ('length("Straße")', 6),
        ("substring(name, 5, 99)", "Farm"),
        ("substring(name, 99, 1)", ""),
        ("substring(name, 0, 1)", None),
        ('"Élan" < "Fig" and "apple" < "Banana" and not ("a" < "A") and key < "B"', True),
        ('count(?m where member(?m) and ?m < "zoe")', 1),
        ("count(?m where grade(?m) is ?a and grade(bob) is ?b and ?a < ?b)", 1),
    ],
)
def test_values(expression, value):
    assert educe.loads(KB).consult({"member": ["Zoë", "Émile"]}).value(expression) == value


def test_an_instance_is_joined_as_it_was_written():
    c = educe.loads(f'{KB} rule r: if member(?m) then letter(?m) = join("Dear ", ?m)').consult({"member": ["McKay"]})
    assert c.value("letter(mckay)") == "Dear McKay"


def test_a_text_that_is_spelled_anew_is_joined_anew():
    c = educe.loads(f'{KB} define line = join(name, "!")').consult()
    assert c.value("line") == "Oak Farm!"
    c.tell("name", "OAK FARM")
    assert c.value("line") == "OAK FARM!"


@pytest.mark.parametrize("condition", ["tier < tin", 'tier is ?t and ?t < "tin"'])
def test_listed_values_have_no_alphabetical_order(condition):
    with pytest.raises(educe.LoadError, match="declare a scale"):
        educe.loads(f"{KB} rule r: if {condition} then x")
