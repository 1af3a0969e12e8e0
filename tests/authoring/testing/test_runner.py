from xml.etree import ElementTree

import pytest

import educe
from educe.authoring.testing.junit import to_xml

KB = 'attribute a: yes/no ask "A?" attribute n: number rule r: if a then b cf 0.5 define half = n / 2\n'


def failures(steps):
    (result,) = educe.loads(f'{KB}test "t": {steps}').test()
    return [str(failure) for failure in result.failures]


@pytest.mark.parametrize(
    ("steps", "parts"),
    [
        ("given a expect b cf 0.6", ["<text>:2:26: expected b cf 0.6, but its cf is 0.5", "by rule r: 1 x 0.5 = 0.5"]),
        ("expect b", ["expected b, but its cf is 0", "rule r needs that a, which is unknown"]),
        ("given n = 5 expect half = 2", ["expected half = 2, but half is 2.5", "n = 5: given"]),
        ("given n = 0.252 expect half = 0.12", ["half is 0.126"]),
        ("given a expect unknown b", ["expected unknown b, but b is yes"]),
        ("consult", ["the interview asks for a, which the test does not answer", "by rule r"]),
        ("answer a consult expect asked() = []", ["asked() is [a]"]),
    ],
)
def test_a_failure_shows_expected_against_actual(steps, parts):
    (failure,) = failures(steps)
    for part in parts:
        assert part in failure


def test_a_number_matches_to_the_digits_written():
    assert failures("given n = 0.248, a cf 0.333 expect half = 0.12, half = 0.1, b cf 0.17") == []


def test_every_failed_expectation_is_reported():
    assert len(failures("expect a, b expect half = 1")) == 3


RIVALS = """
attribute a: yes/no attribute dose: number attribute share(x): number attribute due: date
rule x: if a then dose = 5 cf 0.9, share(p) = 1 / 3 cf 0.7, due = 2020-01-01 cf 0.9
rule y: if a then dose = 10 cf 0.5, share(p) = 2 / 3 cf 0.7, due = 2020-01-02 cf 0.4
"""


@pytest.mark.parametrize(
    ("expectation", "passes"),
    [("dose = 10 cf 0.5", True), ("share(p) = 0.67 cf 0.7", True), ("dose = 10 cf 0.9", False), ("dose = 10", False)],
)
def test_a_weaker_rival_is_expected_with_its_own_cf(expectation, passes):
    assert educe.loads(f'{RIVALS} test "t": given a expect {expectation}').test()[0].passed == passes


def test_a_recorded_test_of_rival_values_passes():
    recorded = educe.loads(RIVALS).consult({"a": True}).as_test("t")
    assert "dose = 10 cf 0.5" in recorded
    assert educe.loads(RIVALS + recorded).test()[0].failures == []


def test_junit_gives_each_test_a_name_of_its_own():
    titles = ["t", "t (2)", "t", " t ", ""]
    results = educe.loads(KB + "".join(f'test "{title}": expect a\n' for title in titles)).test()
    cases = ElementTree.fromstring(to_xml({"t.kb": results})).iter("testcase")
    assert [case.get("name") for case in cases] == ["t", "t (2)", "t (3)", "t (4)", "unnamed"]
