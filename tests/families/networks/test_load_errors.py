"""Each fault in a network is reported once, at its line."""

import random
import re
import tracemalloc

import pytest

import educe
from families.networks.network_texts import SMALL, WELL, errors

CHOICE = "decision d: x, y utility u given d: x -> -5 y -> 1\n"


# Each text follows SMALL, and its fault is on its last line, where ^ stands.
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node c given a:\nyes -> yes 1\n^no -> yes 0.5, no 0.4", "sums to 0.9"),
        ("node ^c given a: yes -> yes 1", "no row for no"),
        ("node c given a: any -> yes 1\n^no -> no 1", "earlier row"),
        ("node c given a: otherwise -> yes 1\n^otherwise -> no 1", "'otherwise' twice"),
        ("node c given a: ^yes, no -> yes 1", "too many cells"),
        ("node c given s: ^high -> yes 1", "s has no state high"),
        ("node c: yes ^20, no 0.8", "Did you mean 0.2?"),
        ("node c: yes 0.5, ^yes 0.5", "yes twice"),
        ("node c given ^z: any -> yes 1", "no node z"),
        ("node c given a, ^a: any, any -> yes 1", "parent a twice"),
        ("node ^c given c: any -> yes 1", "cycle: c -> c"),
        ("node ^A: yes 1", "two nodes"),
        ("node ^c\nnode e given c: x -> y 1", "c has no table"),
        ("node c noisy-or: ^s 0.5", "s has no state yes"),
        ("node ^c noisy-max: a -> none 0.5, bad 0.5", "leak row"),
        ("decision d: x, ^x observe d", "listed twice"),
        ("utility u: 1 node c given ^u: any -> yes 1", "u is a utility"),
        ("utility u: 1 observe ^u", "cannot be observed"),
        ("observe a, ^a", "observed twice"),
        ("observe ^z rule r: if z then p", "no node z"),
        ("observe ^s attribute s: one of lo, top", "s may be top"),
        ("observe ^s attribute s: number", "of type number"),
        ("observe ^a attribute a(x): yes/no", "has arguments"),
        ("^curve linear", "needs a utility"),
        (CHOICE + "curve ^cubic", "no curve cubic"),
        (CHOICE + "curve ^log(1, 2)", "log(WEALTH)"),
        (CHOICE + "^curve log(2) prefer y > x", "payoff of -5"),
        (CHOICE + "prefer x ^> y", "utilities contradict x > y"),
        (CHOICE + "prefer y > ^z", "z is no outcome"),
        (CHOICE + "outcome o: d is x, ^d is y prefer o > y", "in this outcome twice"),
        (CHOICE + "outcome o: d is x outcome ^o: d is y", "two outcomes"),
        ("prefer x > y > z\nprefer z ^> x", "form a cycle"),
        ("prefer [a 0.25, c 0.75] > [b 0.25, c 0.75]\nprefer b ^> a", "break the axioms"),
        ("network ^N: node z: yes 1", "two networks"),
        ("network ^m:", "no nodes"),
        ('network m from ^"absent.bif": observe all rule r: if z then p test "t": given y', "cannot read"),
        ("define x = probability(^m.a)", "no network m"),
        ("define x = probability(n.s is ^top)", "no state top"),
        ("define x = probability(^n)", "NETWORK.NODE is STATE"),
        ("define x = best(n.^a)", "a decision node is needed"),
        ("define x = ^information-value(n.a)", "needs a decision"),
        ("define x = ^expected-utility(n)", "needs a utility"),
        (CHOICE + "rule r: if best(n.d) is ^z then p", "z"),
    ],
)
def test_one_error_at_its_place(text, message):
    before = (SMALL + text).partition("^")[0].split("\n")
    [error] = errors(SMALL + text.replace("^", ""))
    assert message in f"{error.message} {error.suggestion}"
    assert (error.line, error.column) == (len(before), len(before[-1]) + 1)


def test_all_the_errors_come_in_one_load():
    text = """network n:
      node a
      node b
      node c: yes 0.5
      node d given c: no -> yes 1
      observe z
      curve cubic
      rule r: if probability(n.a) > 0 and z then p"""
    assert [error.line for error in errors(text)] == [2, 3, 4, 5, 6, 7]


def test_a_loop_through_a_network():
    found = errors(SMALL + "observe b rule r: if probability(n.a) > 0.5 then b")
    assert any("rule r is in a loop" in error.message for error in found)


def test_a_misspelled_state_draws_a_warning():
    assert [note.line for note in educe.loads(SMALL.replace("mid 0.4", "midd 0.4")).notes] == [7, 8]
    assert educe.loads(SMALL + WELL).notes == []


def roots(count):
    return "network n:\n" + "".join(f"node r{n}: yes 0.5, no 0.5\n" for n in range(count))


def children(count, parents):
    given = ", ".join(f"r{n}" for n in range(parents))
    return "".join(f"node c{n} given {given}: otherwise -> yes 0.5, no 0.5\n" for n in range(count))


PAIRS = "".join(f"node c{a}x{b} given r{a}, r{b}: otherwise -> yes 0.5, no 0.5\n" for a in range(32) for b in range(a))


@pytest.mark.parametrize("text", [roots(40) + children(1, 40), roots(20) + children(50, 20)])
def test_a_network_that_is_too_large_takes_no_memory(text):
    educe.loads(SMALL)  # so that imports are not counted
    tracemalloc.start()
    try:
        [error] = errors(text)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert re.search(r"[0-9],[0-9]{3}.* the limit is", error.message)
    assert peak < 20e6


def test_a_query_that_is_too_large_takes_no_memory():
    consultation = educe.loads(roots(32) + PAIRS + "observe all").consult(
        dict.fromkeys(re.findall(r"c\d+x\d+", PAIRS), True)
    )
    tracemalloc.start()
    try:
        with pytest.raises(educe.LimitError, match="the limit is"):
            consultation.posteriors("n")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20e6


WHOLE = f"""{SMALL}
  node f noisy-or: a 0.8, s is hi 0.4, leak 0.1
  node g noisy-max given a: leak -> none 1, bad 0 a -> none 0.5, bad 0.5
  observe all, a from cause
{WELL}
  observe sound, result curve log(100)
  outcome o: drill is yes, oil is wet outcome p: drill is no, oil is dry prefer o > [o 0.5, p 0.5] > p
rule r: if probability(n.a given n.f) > 0.1 and independent(n.b, n.s given n.a) then x cf evidence(n.g is bad)
rule s: if best(well.drill) is yes unless dominates(well.sound is yes, well.sound is no) then y
define z = risk-premium(well.drill is yes) + information-value(well.oil) + information(n.a, n.b)
"""


def test_mangled_text_never_crashes(count=400):
    rng, words, loaded = random.Random(5), re.findall(r"[\w.-]*\w|->|\S", WHOLE), 0
    for _ in range(count):
        mangled = list(words)
        for _ in range(rng.choice([1, 1, 2])):
            at = rng.randrange(len(mangled))
            alike = [word for word in words if word[0].isdigit() == mangled[at][0].isdigit() and word[0].isalnum()]
            mangled[at : at + rng.choice([1, 1, 1, 2, 4])] = rng.choice([[], [rng.choice(alike)], [rng.choice(alike)]])
        try:
            c = educe.loads(" ".join(mangled)).consult()
        except educe.LoadError as error:
            assert error.diagnostics and all(each.line and each.message for each in error.diagnostics)
            continue
        loaded += 1
        while question := c.question():
            assert str(c.why())
            c.answer(rng.choice([*question.choices, None]), rng.choice([1, 1, 0.6]))
        assert None not in (c.how(), c.conflicts(), c.remarks())
    assert loaded
