"""An interview asks nothing on behalf of a rule that is sure to fail."""

import pytest

import educe

RULES = """
goal fault
attribute low: yes/no ask "Is the gauge low?"
attribute cold: yes/no ask "Is it cold?"
attribute often: yes/no ask "Topped up often?"
attribute fault: any of low-pressure, leak
rule a: if low then fault is low-pressure
rule b: if fault is low-pressure and often then losing
rule c: if losing then fault is leak
rule d: if cold then fault is low-pressure

test "a rule that waits for a value that has failed asks nothing":
  answer not low, not cold
  consult
  expect asked() = [low, cold]

test "all the rules for a value are tried before the rest of a rule that reads it":
  answer not low, cold, often
  consult
  expect asked() = [low, cold, often], fault is leak
"""


def test_each_instance_is_finished_before_the_next_under_an_aggregate():
    kb = educe.loads("""
    goal widespread
    entity room
    attribute top(room): yes/no ask "Top?"
    attribute bottom(room): yes/no ask "Bottom?"
    attribute fault(room): any of air, sludge
    rule a: if top then fault is air
    rule s: if bottom then fault is sludge
    rule w: if count(?r where room(?r) and known fault(?r)) > 1 then widespread
    test "t":
      given room(hall), room(loft)
      answer top(hall), bottom(hall), top(loft), bottom(loft)
      consult
      expect asked() = [top(hall), bottom(hall), top(loft), bottom(loft)]
    """)
    assert [result.failures for result in kb.test() if not result.passed] == []


def test_a_rule_for_one_value_may_read_another():
    assert [result.failures for result in educe.loads(RULES).test()] == [[], []]


ROOMS = """
attribute cold: yes/no ask "Are some radiators cold?"
entity room ask first "Which room?" ask "Another?"
attribute top(room): yes/no ask "Is it cold at the top?"
attribute fault(room): any of air
rule first: if cold and room(?r) and top(?r) then suspect(?r)
rule second: if suspect(?r) then fault(?r) is air
"""


@pytest.mark.parametrize(
    "aim",
    [
        "goal fault",
        'goal cold advice if fault is air: "Bleed it."',
        "goal faults define faults = count(?r where room(?r) and fault(?r) is air)",
        "goal bleed rule r: if fault is air then bleed",
    ],
)
def test_no_instance_is_asked_for_while_none_could_matter(aim):
    kb = educe.loads(ROOMS + aim)
    assert kb.consult({"cold": False}).question() is None
    assert kb.consult({"cold": True}).question().text == "Which room?"


def test_a_loop_of_defaults_is_asked_about_alike_whether_or_not_the_consultation_was_resumed():
    kb = educe.loads("""
    attribute on: yes/no ask "On?"  attribute mode: any of day, night ask "Mode?"
    attribute dry: yes/no ask "Dry?"  attribute away: yes/no ask "Away?"
    rule a: if on and heating and mode is night then pump
    rule b: if pump unless away then boiler
    rule c: if dry then pump cf -0.5
    rule d: if boiler then heating
    rule e: if boiler then warm
    goal warm
    """)

    def asked(resuming):
        c, subjects = kb.consult(), []
        while question := c.question():
            subjects.append(question.subject)
            c.answer({"mode": "day", "on": True}.get(question.subject, False))
            c = kb.restore(c.to_dict()) if resuming else c
        return subjects

    assert asked(False) == asked(True)
