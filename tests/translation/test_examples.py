"""With all its texts translated, an example shows no English, whether it has models, causes, dates or instances."""

import random
import re
import shutil
from datetime import date

import pytest

import educe
from educe.authoring.wordings import catalogue_for
from educe.translation import speaking
from educe.web.calls import perform
from sentences import foreign_words

_GREEK = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπϙρστθωϝχυζ")
_SHOWN = {"text", "help", "takes", "unit", "wordings", "question", "answer", "heading", "item", "certainty", "title"}
_SHOWN |= {"assuming", "footnotes", "remarks", "undecided", "summary", "said", "description", "about", "axis", "name"}
_SHOWN |= {"state", "act", "best", "pending", "label", "rows", "sets", "leaders", "left", "notices"}
_FOR_THE_AUTHOR = {"consultation", "covers", "diagnosis", "attribute", "instances"}


def in_greek_letters(path):
    """The base with a German catalogue that has each of its texts, and its holes kept."""
    catalogue = catalogue_for(educe.load(path)._base.rulebase, path.with_suffix(".de.po"))
    for each in filter(lambda each: each.id, catalogue):
        parts = re.split(r"(\{.*?\})", each.id)
        each.string = "".join(part if n % 2 else part.lower().translate(_GREEK) for n, part in enumerate(parts))
    catalogue.path.write_bytes(catalogue.to_bytes())
    return educe.load(path, language="de")


def shown(reply, key=""):
    if isinstance(reply, dict):
        return [text for name in reply.keys() - _FOR_THE_AUTHOR for text in shown(reply[name], name)]
    if isinstance(reply, list | tuple):
        return [text for each in reply for text in shown(each, key)]
    return [reply] if isinstance(reply, str) and key in _SHOWN else []


def some_answer(question, chance, asked):
    kind, choices = question["reading"] or question["type"], question["choices"]
    if kind == "entity":
        return asked < 12 and f"Ω{asked}"
    low, high = question["limits"] if kind == "number" and question["limits"] else (0, 50)
    values = [chance.choice(choices) if choices else round(chance.uniform(low, high), 1) for _ in range(8)]
    if kind in ("date", "datetime"):
        return str(date(1985, 4, 3))
    return values if question["reading"] else values[:1] if kind == "any of" else values[0]


def consulted(kb, chance):
    def call(name, **fields):
        return perform(kb, name, {"plain": True, "consultation": step.get("consultation"), **fields})

    step = {}
    step, said = call("consult"), []
    for asked in range(40):
        if not step["question"]:
            break
        said += shown(step) + shown(call("why")["outline"])
        try:
            step = call("consult", answer=some_answer(step["question"], chance, asked))
        except educe.Error as error:
            said.append(str(error))
            step = call("consult", answer=None)
    results = call("results")
    said += shown([step, results, call("plots"), call("inputs"), call("how", complete=True)["outline"]])
    for each in results["alternatives"]["items"][:3]:
        said += shown(call("why-not", subject=each["statement"])["outline"])
    return said


@pytest.mark.parametrize("name", ["adder", "airport", "eligibility", "heating", "infection", "machine", "pendulum"])
def test_no_english_is_left(name, tmp_path):
    shutil.copytree(educe.examples()[name].parent, tmp_path, dirs_exist_ok=True)
    kb = in_greek_letters(tmp_path / f"{name}.kb")
    with speaking(kb._base.language):
        said = list(dict.fromkeys(consulted(kb, random.Random(1))))
    months = set(re.findall(r"[a-z]+", " ".join(kb._base.language.day(date(2000, n, 1)) for n in range(1, 13)).lower()))
    english = {word for word in foreign_words(" ".join(said), "de") - months if word.isascii() and word[2:]}
    assert len(said) > 5 and not english, [text for text in said if english & set(re.findall("[a-z]+", text.lower()))][
        :8
    ]
