"""Each fault in a model of time is reported once, where it is."""

import random
import re

import pytest

import educe
from families.temporal.model_texts import MODELS


def errors(load, source):
    with pytest.raises(educe.LoadError) as caught:
        load(source)
    return caught.value.diagnostics


# One piece of a model is replaced, or with "" text is added. The fault is where ^ stands.
@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("hmm", "dry -> rain 0.3", "^dry -> rain 0.2", "sums to 0.9"),
        ("hmm", "-> rain 0.3", "-> ^rian 0.3", "Did you mean rain?"),
        ("hmm", "", "^start rain 1", "'start' twice"),
        ("hmm", "", "observe ^v", "reads one series"),
        ("hmm", "", "^state x", "has no 'state'"),
        ("hmm", "observe u", "observe ^all", "names each series"),
        ("hmm", "observe u", "observe ^u attribute u: yes/no", "series of yes/no"),
        ("hmm", "observe u", "observe ^u attribute u: series of one of yes, no, maybe", "never gives"),
        ("hmm", "", "define p = probability(m is ^snow)", "no state snow"),
        ("hmm", "", "define p = probability(m is rain at ^0)", "counted from 1"),
        ("hmm", "", "define p = ^best(m)", "has no best"),
        ("hmm", "", "rule r: if last(likeliest(m)) is ^snow then p", "cannot be snow"),
        ("gaussian", "gaussian(3, 1)", "^gaussian(3, 0)", "SD above 0"),
        ("gaussian", "high -> gaussian(3, 1),", "^high ->", "2 gaussians"),
        ("kalman", "[[1, 0], [1, 1]]", "^[[1, 0]]", "emit is 1 by 2, and must be 2 by 2"),
        ("kalman", "[[1, 1], [0, 0.9]]", "^[[1, 1], [0]]", "rows of one length"),
        ("kalman", "start [0, 0]", "start ^[0, 0, 0]", "must be a list of 2"),
        ("kalman", "[[4, 0], [0, 9]]", "^[[4, 1], [0, 9]]", "not symmetric"),
        ("kalman", "[[4, 0], [0, 9]]", "^[[4, 7], [7, 9]]", "not a covariance"),
        ("kalman", "a, b", "a, ^a", "observed twice"),
        ("kalman", "", "define p = mean(m.^y)", "m has no variable y"),
        ("dynamic", "first rain: yes 0.5, no 0.5\n  node rain", "node ^rain", "table for the first"),
        ("dynamic", "previous(rain)", "previous(^rian)", "Did you mean rain?"),
        ("dynamic", "first rain:", "first rain given previous(^rain): any ->", "no previous one"),
        ("words", "word tea", "word ^TWO", "two words"),
        ("words", "word tea", "word t prior 0.4: start t 1 end t word ^tea", "no prior for tea"),
        ("words", "t -> iy 1", "^t -> iy 0.5", "sums to 0.5"),
        ("words", "t -> iy 1", "t -> iy 0.5, ^iy 1", "iy twice"),
        ("words", "t -> iy 1", "^t, any -> iy 1", "one state"),
        ("words", "end iy", "end iy, ^ey", "nothing starts at ey"),
    ],
)
def test_a_fault_is_placed(kind, old, new, message):
    text = MODELS[kind].replace(old, new, 1) if old else MODELS[kind] + new
    before = text[: text.index("^")].split("\n")
    (found,) = errors(educe.loads, text.replace("^", ""))
    assert (found.line, found.column) == (len(before), len(before[-1]) + 1)
    assert message in f"{found.message} {found.suggestion}"


def test_a_misspelled_reading_draws_a_warning():
    (note,) = educe.loads(MODELS["hmm"].replace("no 0.8", "noo 0.8").replace("no 0.1", "no 0.1, x 0")).notes[-1:]
    assert (note.line, note.suggestion) == (6, "Did you mean no?")


@pytest.mark.parametrize(
    ("rows", "line", "message"),
    [("1,a\n1,q", 3, "cannot be q"), ("1,a\n2,a\n1,z", 4, "impossible"), ("1,a\n,a", 3, "empty")],
)
def test_faults_in_a_file_to_learn_from(tmp_path, rows, line, message):
    (tmp_path / "runs.csv").write_text("sequence,s\n" + rows)
    (tmp_path / "m.kb").write_text(MODELS["chain"] + 'learn from "runs.csv"')
    (found,) = errors(educe.load, tmp_path / "m.kb")
    assert found.line == line and message in found.message


QUERIES = {
    "hmm": ["probability(m is rain at now - 1)", "trellis(m is dry)", "stationary(m is rain)"],
    "gaussian": ["probability(m is not low at 2)", "likeliest(m)"],
    "chain": ["probability(m in (a, b) at now + 2)", "likelihood(m)"],
    "kalman": ["probability(m.x > 1 at now + 3)", "deviation(m.v at 1)"],
    "dynamic": ["probability(m.rain is yes at 1)", "likeliest(m.u)"],
    "words": ["best(m)", "probability(m is tea)"],
}
SPARE = ["any", "otherwise", "0", "-1", "1e300", "1e-300", "0.5", '"a b"', '""', "2020-01-01", "?x", "m", "now", "yes"]


@pytest.mark.parametrize("kind", QUERIES)
def test_a_mangled_model_is_refused_or_runs(kind):
    rng, loaded = random.Random(kind), 0
    text = MODELS[kind] + "".join(f"rule r{n}: if known {query} then y{n}\n" for n, query in enumerate(QUERIES[kind]))
    tokens = re.findall(r"->|\d+\.\d+|\w+|\S", text)
    spare, lines = [*SPARE, *tokens], "".join(MODELS.values()).splitlines()
    for _ in range(250):
        mangled = list(tokens)
        at = rng.randrange(len(mangled))
        mangled[at] = rng.choice(["", rng.choice(spare), rng.choice(SPARE), f"{rng.choice(lines)} {mangled[at]}"])
        try:
            kb = educe.loads(" ".join(mangled))
        except educe.LoadError as error:
            assert all(each.line for each in error.diagnostics)
            continue
        c, loaded = kb.consult(), loaded + 1
        for series in (each for each in kb.attributes() if each.type == "series"):
            c.tell(series.name, [rng.choice([*(series.values or [1.5, -2]), None]) for _ in range(3)])
        assert "nan" not in f"{c.how()} {c.conflicts()} {c.remarks()}"
    assert loaded
