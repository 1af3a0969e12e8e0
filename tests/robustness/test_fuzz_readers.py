"""Made-up FEEL, and mangled DMN files and catalogues: only educe.Error may come out, and what is taken can be used."""
# ruff: noqa: SIM905

import random
import re
import shutil
from contextlib import suppress
from datetime import date

import pytest

import educe
from dmn_models import context, converted, decision, given, item, knowledge, model, output, table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

INPUTS = given("Age", "number"), given("Full name", "string"), given("Member", "boolean"), given("Born", "date")
FACTS = [{}, {"age": 0, "full-name": "", "member": False}, {"age": 30.5, "full-name": "a", "born": date(2000, 2, 29)}]
LEAVES = """Age|Full name|Member|Born|null|true|0|-1|.5|1e400|99999999999999999999|"a"|""|"\\u0000"|"\\ud800"|"{x}"|?|\
date("2024-02-30")|date("2024-01-31")|duration("P1M")|duration("P99999999999Y")|@"2024-01-31T10:00:00"|@"x"|[]|{}|-\
""".split("|")
FORMS = """_ + _|_ - _|_ * _|_ / _|_ ** _|-_|(_)|_ and _|_ or _|not(_)|_ = _|_ != _|_ < _|_ between _ and _|\
_ in [_.._)|_ in (_, _)|< _|_, _|[_.._]|if _ then _ else _|_.year|_.days|{a: _}.a|F()|F(_)|F(_)|F(_, _)|\
F(_, _, _)|F(n: _)""".split("|")
FUNCTIONS = """abs|floor|ceiling|decimal|modulo|sqrt|log|exp|min|max|sum|mean|count|date|date and time|duration|string|\
substring|string length|contains|starts with|years and months duration|day of week|Twice""".split("|")
TWICE = knowledge("Twice", ["n"], "n * 2")
MODEL = model(
    *INPUTS,
    TWICE,
    item("tRisk", "string", '"low", "high"'),
    decision("Fee", context({"Base": "Twice(Age)"}, "Base + 1"), "number"),
    decision(
        "Risk",
        table(
            "PRIORITY",
            ["Fee", "Member"],
            [["< 9", "-", '"low"'], ["[9..99]", "true", '"high"']],
            [output("", '"high", "low"')],
        ),
        "tRisk",
        ["Fee"],
    ),
)
PIECE = re.compile(r'<(\w+)[^<>]*/>|<(\w+)[^<>]*>[^<>]*</\2>|"[^"<>\n]*"|\{[^{}\n]*\}|[\w.]+|\S')
ODDITIES = ['""', "", "", "{", "}", "{0}", "{a.b}", "%s", "\\", "\0", "#", "&", "<", "9" * 30, "msgstr[9]", "\n"]


def feel(rng, depth=2):
    if depth == 0 or rng.random() < 0.25:
        return rng.choice(LEAVES)
    form = rng.choice(FORMS).replace("F", rng.choice(FUNCTIONS))
    return re.sub("_", lambda _: feel(rng, depth - 1), form)


def mangled(rng, text):
    for _ in range(rng.choice([1, 1, 2, 3])):
        pieces = list(PIECE.finditer(text))
        old = rng.choice(pieces)
        alike = [each[0] for each in pieces if each[0][0] == old[0][0]]
        new = rng.choice([rng.choice(alike), rng.choice(alike), rng.choice(ODDITIES), old[0] * 2])
        text = text[: old.start()] + new + text[old.end() :]
    return text


def imports(folder, xml):
    """A model that is taken must load."""
    try:
        text = converted(folder, xml)
    except educe.Error as error:
        assert "model.dmn" in str(error)
        return False
    kb = educe.loads(text)
    for facts in FACTS:
        with suppress(educe.Error):
            c = kb.consult({name: facts[name] for name in facts.keys() & {each.name for each in kb.attributes()}})
            c.conclusions(), str(c.how())
    return True


def made_up_model(rng):
    row = [feel(rng, 1), feel(rng, 1)]
    policy = rng.choice(["UNIQUE", "FIRST", "ANY", "COLLECT", "COLLECT:SUM", "RULE ORDER"])
    logic = rng.choice([f"({feel(rng)})", table(policy, [rng.choice(LEAVES[:4])], [row])])
    return model(*INPUTS, TWICE, decision("Result", logic))


def speaks(path, catalogue):
    path.with_name("car.de.po").write_text(catalogue, "utf-8")
    try:
        kb = educe.load(path, language="de")
    except educe.Error as error:
        assert "car.de.po" in str(error)
        return False
    c = kb.consult()
    while question := c.question():
        str(question), str(c.why()), c.answer(question.choices[0] if question.choices else None)
    str(c.advice()), c.how().render(plain=True)
    return True


def test_made_up_feel(tmp_path):
    rng = random.Random(1)
    assert {imports(tmp_path, made_up_model(rng)) for _ in range(150)} == {True, False}


def test_mangled_models(tmp_path):
    rng = random.Random(2)
    assert imports(tmp_path, MODEL)
    assert {imports(tmp_path, mangled(rng, MODEL)) for _ in range(150)} == {True, False}


def test_mangled_catalogues(tmp_path):
    rng, car = random.Random(3), educe.examples()["car"]
    shutil.copy(car, path := tmp_path / "car.kb")
    catalogue = car.with_name("car.de.po").read_text("utf-8")
    assert {speaks(path, mangled(rng, catalogue)) for _ in range(12)} == {True, False}
