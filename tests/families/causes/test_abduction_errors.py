"""Each fault in causes and assumptions is reported once, at its place."""

import random
import re

import pytest

import educe

BASE = """attribute g: yes/no attribute n: number attribute v: one of red, blue attribute k(p): yes/no
cause flu prior 0.1 explains g, middle cause middle explains v is red
assumable a rule r: if a then x
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cause ^flu", "declared twice"),
        ("cause c prior ^2 explains g", "between 0 and 1"),
        ("cause c explains g ^-1", "between 0 and 1"),
        ("cause c explains g, ^g is yes", "explains g twice"),
        ("cause c explains ^gg", "nothing declares or concludes gg"),
        ("cause c explains ^n", "Conclude a yes/no finding"),
        ("cause c explains ^k", "cannot be an effect"),
        ("cause c explains ^v", "Write v is VALUE"),
        ("cause c explains v is ^green", "cannot be green"),
        ("cause c explains g is ^green", "cannot be green"),
        ("cause ^n explains g", "a cause is yes/no"),
        ("^cause c explains d cause d explains c", "cannot explain itself"),
        ("goal ^flu(x)", "takes no arguments"),
        ("goal ^middle", "has a prior"),
        ("rule s: if abduced(^middle) then y", "has a prior"),
        ("rule s: if abduced(^flue) then y", "Did you mean flu?"),
        ("rule s: if ^covers(g) = [] then y", "Write covers()"),
        ("^rule s: if abduced(flu) then g", "in a loop"),
        ("assumable ^ok(m1)", "arguments are variables"),
        ("assumable ^n", "is yes/no"),
        ("assumable ^g(?x)", "same arguments"),
        ("^rule s: if g unless x then y", "through a default"),
        ("^rule s: if consistent-with x then y", "through a default"),
        ("^rule s: if unknown x then y", "through 'unknown'"),
        ("^rule s: if count(1 where x) > 0 then y", "through an aggregate"),
        ("^score s: 1 if x", "through a score"),
        ("^define y = certainty(x)", "through its certainty"),
        ("^network m: node x: yes 0.5, no 0.5 observe x", "through a model"),
        ("^never g and unknown x", "through 'unknown'"),
        ("attribute ^x: yes/no closed", "cannot have a default or be closed"),
        ("rule s: if ^diagnoses() = [] then y", "only tests and queries"),
        ("rule s: if ^circumscribed(g, g) then y", "only tests and queries"),
    ],
)
def test_one_error_at_its_place(text, message):
    with pytest.raises(educe.LoadError) as caught:
        educe.loads(BASE + text.replace("^", ""))
    [error] = caught.value.diagnostics
    assert message in f"{error.message} {error.suggestion}"
    assert (error.line, error.column) == (4, text.index("^") + 1)


WHOLE = """attribute g: yes/no ask "G" attribute h: yes/no ask "H" cost 0 attribute v: one of red, blue ask "V"
attribute s: any of p, q ask "S" attribute n: number attribute ab(x): yes/no attribute part(x): yes/no
cause flu "F" prior 0.1 explains g 0.5, middle, s is p cause middle explains v is red 1, h is no cause cold explains g
goal causes, y until cover-share() > 0.9
rule r: if abduced(?c) and best-cover() != [] then y(?c) advice if abduced(flu): "{covers()} {unexplained()}"
assumable a, b, ok(?x) fact part(m1), n = 2
rule t: if ok(?x) and part(?x) unless h then out(?x) = n + 1 rule u: if a and out(?x) > 2 then w is red and not z
rule w: if at least 1 of (b, known g) then w is blue and z cf 0.5 never a and g always ab(m1) or ab(m2)
test "t": given g, out(m1) = 4 expect explanations(w is ?v and z) = [[b]], diagnoses() = [], nogoods() = []
expect measurements() = [], circumscribed(not ab(?x) and v = red, ab, s), smallest-covers() = [[flu]]
"""


def test_mangled_text_never_crashes(count=400):
    rng, words, loaded = random.Random(7), re.findall(r'"[^"]*"|yes/no|!=|[?\w.-]*\w|\S', WHOLE), 0
    for _ in range(count):
        mangled = list(words)
        for _ in range(rng.choice([1, 1, 2])):
            at = rng.randrange(len(mangled))
            alike = [word for word in words if word[0].isalpha() == mangled[at][0].isalpha()]
            mangled[at : at + rng.choice([1, 1, 1, 2, 4])] = rng.choice([[], [rng.choice(alike)], [rng.choice(alike)]])
        try:
            kb = educe.loads(" ".join(mangled))
        except educe.LoadError as error:
            assert error.diagnostics and all(each.line and each.message for each in error.diagnostics)
            continue
        loaded += 1
        c = kb.consult()
        while question := c.question():
            assert str(c.why())
            c.answer(rng.choice([*question.choices, None]), rng.choice([1, 1, 0.6]))
        assert None not in (str(c.how()), c.conflicts(), c.advice(), c.value("diagnoses()"), kb.test())
    assert loaded
