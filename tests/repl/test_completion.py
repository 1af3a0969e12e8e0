import pytest

import educe
from educe.repl.completion import complete
from educe.repl.syntax import highlight


@pytest.fixture
def consultation():
    consultation = educe.load("rooms.kb").consult()
    consultation.give("room(lounge), radiator(bay, lounge), boiler-lit")
    return consultation


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", ["top", "bottom", "all", "unknown"]),
        ("b", ["bottom", "back"]),
        ("top 0.8, a", ["all"]),
        ("wh", ["why", "why not", "what if"]),
        ("/b", ["back"]),
        ("why n", ["why not"]),
        ("how LOW_", ["low-pressure"]),
        ("how fault --l", ["--labels"]),
        ("why not fault(bay) is s", ["sludge", "stuck-valve"]),
        ("tell boiler-lit, floor(", ["lounge"]),
        ("tell radiator(door, ", ["lounge"]),
        ("what if floor(lounge) in (ground, u", ["upper"]),
        ("change b", ["boiler-lit"]),
        ("change boiler-lit ", ["yes", "no"]),
        ("rule gauge", ["gauge-low", "gauge-fine"]),
        ("show an", ["answers"]),
        ("trace o", ["on", "off"]),
        ("load ca", ["car"]),
    ],
)
def test_completions(consultation, line, expected):
    assert [each.text for each in complete(line, consultation, consultation.question())] == expected


def test_a_value_with_a_space_is_completed_in_quotes():
    consultation = educe.loads('attribute bug: one of "E. coli", other').consult()
    (found,) = complete('tell bug is "E. c', consultation, None)
    assert found[:2] == ('"E. coli"', 5)


def test_with_no_knowledge_base_the_examples_are_offered():
    assert [each.text for each in complete("ca", None, None)] == ["car"]


def test_every_prefix_of_a_line_completes_and_highlights(consultation):
    line, question = 'what if not floor("a, b") in (upper), pressure = -0.5 cf .8', consultation.question()
    for end in range(len(line) + 1):
        assert all(each.replaces <= end for each in complete(line[:end], consultation, question))
        assert "".join(text for _, text in highlight(line[:end], set(), question)) == line[:end]


def test_highlighting(consultation):
    def kinds(line):
        return [piece for piece in highlight(line, {"pressure"}, consultation.question()) if piece[0]]

    assert kinds("why not Pressure < 1") == [("command", "why not"), ("name", "Pressure"), ("number", "1")]
    assert kinds("top cf 0.8, tip") == [("value", "top"), ("keyword", "cf"), ("number", "0.8")]
