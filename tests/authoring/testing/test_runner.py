import pytest

import educe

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
