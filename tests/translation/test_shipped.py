"""The catalogues that come with educe are whole, and a consultation in them has no English left."""

import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

import educe
from educe.authoring.wordings import catalogue_for
from educe.cli import main
from educe.translation.catalogues import SHIPPED, Catalogue, sentence_faults, shipped
from sentences import foreign_words, sentences

LANGUAGES = ["de", "es", "fr"]


@pytest.fixture(scope="module")
def wanted():
    return set(sentences())


def test_these_languages_come_with_it():
    assert shipped() == LANGUAGES


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_sentence_is_translated_with_the_same_holes(language, wanted):
    catalogue = Catalogue(SHIPPED / f"{language}.po").read()
    assert {each.id for each in catalogue.translated(None)} == wanted, "run python tests/sentences.py, and translate"
    assert list(sentence_faults(catalogue, None)) == []
    assert "Model-translated" in catalogue.header_comment


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_text_of_car_is_translated(language):
    kb = educe.load("car", language=language)
    catalogue = catalogue_for(kb._base.rulebase, kb.path.with_suffix(f".{language}.po"))
    assert len(catalogue.translated(None)) == len(catalogue) > 400 and not catalogue.obsolete
    assert "Model-translated" in catalogue.header_comment


def test_a_whole_german_consultation_on_a_terminal():
    lines = """hilfe | warum | Quatsch | 1, Rauch | schnelles | warum | zurück | 3 | vielleicht | j 0,7 | 1.500 | 99,5
        | 2,5 Jahre | weiß nicht | blau | zeigen | unbekannt | unbekannt | wie | warum nicht ein leerer Tank
        | warum nicht Quatsch | ändern | ändern 3 nein | ändern 2 | zurück | ändern 40 | Quatsch | neustart"""
    typed = "".join(f"{line.strip()}\n" for line in lines.split("|"))
    result = CliRunner().invoke(main, ["consult", "car", "--language", "de"], typed)
    assert result.exit_code == 0
    assert foreign_words(result.output, "de") <= {"educe", "quatsch", "vielleicht"}
    for expected in (
        "1.500 könnte 1500 oder 1,500 sein",
        "Die Antwort kann nicht 99,5 sein. Möglich ist: eine Zahl von 0 bis 30 (Jahre).",
        "eine leere Batterie (sehr wahrscheinlich)",
        "Sie haben angegeben: die Batterie konnte sich entladen (Sie waren ziemlich sicher).",
        "Wie alt ist die Batterie ungefähr? 2,5 Jahre",
    ):
        assert expected in result.output


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_test_case_of_car_is_explained_with_no_english(language):
    kb, said = educe.load("car", language=language), []
    for facts in re.findall(r"(?m)^  (?:given|answer) (complaint .*)", kb.path.read_text()):
        c = kb.consult()
        c.give(facts)
        if question := c.question():
            said += [question.text, question.help, question.takes, *question.wordings, c.why().render(plain=True)]
        said += [c.how().render(plain=True), c.why_not("fault is low-oil").render(plain=True)]
        said += [each.text for each in (*c.conclusions(), *c.advice(), *c.near_misses(plain=True))]
        said += [*c.remarks(plain=True), c.what_if("complaint = [brakes]").render(plain=True)]
    assert len(said) > 200 and foreign_words(" ".join(said), language) == set()


def test_an_english_consultation_imports_no_babel():
    code = """
import sys
from educe.cli import main
main(["consult", "car"], standalone_mode=False)
assert not [name for name in sys.modules if name.startswith(("babel", "educe.translation."))]
"""
    typed = "wording plain\n1\nwhy\n3\nyes\n2.5\nno\nhow\nhelp\n"
    done = subprocess.run([sys.executable, "-c", code], input=typed, capture_output=True, text=True)
    assert done.returncode == 0 and "a flat battery" in done.stdout, done.stderr
