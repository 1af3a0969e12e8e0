"""A base in another language, and a translator's catalogue."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from babel.messages.pofile import read_po
from click.testing import CliRunner

import educe
from educe.cli import main
from educe.reading.answers import read_answer
from educe.translation import speaking

POND = """
title "Pond"
include "parts.kb" as parts
goal trouble
entity fish ask first "Any fish?" ask "Another fish?"
attribute gasps(fish): yes/no ask "Does {fish} gasp?" means "{fish} gasps"
attribute colour: one of green, murky-brown ask "What colour is it?" means "the colour" means green "pea green"
attribute volume: number 0..1000000 "litres" decimals 1 ask "How big is it?" means "the volume"
attribute filled: date ask "When was it filled?" means "the day of filling"
attribute trouble: one of algae, low-oxygen means "the trouble"
rule a "Green water is algae":
  if colour is green and volume > 1000.5 and filled < 2030-01-01 then trouble is algae cf 0.8
rule b: if gasps(?f) then trouble is low-oxygen
never volume > 900000: "No pond is that big."
advice if trouble is algae: "It is {colour}, so change {volume} litres, as on {filled}."
action warn: when volume > 1000 do say "That is {volume} litres of {colour} water."
"""
PARTS = 'attribute pump-on: yes/no ask "Is the pump on?"\nadvice if not pump-on: "Switch it on."\n'
GERMAN = {
    "Pond": "Teich",
    "fish": "Fisch",
    "Does {fish} gasp?": "Schnappt {fish} nach Luft?",
    "What colour is it?": "Welche Farbe hat er?",
    "pea green": "erbsengrün",
    "murky-brown": "trüb-braun",
    "litres": "Liter",
    "the trouble": "das Problem",
    "algae": "Algenblüte",
    "Green water is algae": "Grünes Wasser sind Algen",
    "No pond is that big.": "So groß ist kein Teich.",
    "It is {colour}, so change {volume} litres, as on {filled}.": "Wie am {filled}: {volume} Liter, {{da}} {colour}.",
    "That is {volume} litres of {colour} water.": "{colour}: {volume} Liter.",
    "Switch it on.": "Einschalten.",
}
FACTS = {"colour": "green", "volume": 1234.5, "filled": date(2020, 4, 3), "pump-on": False}


def catalogue(entries):
    return "".join(f'msgid "{text}"\nmsgstr "{translation}"\n\n' for text, translation in entries.items())


@pytest.fixture
def pond(tmp_path):
    (tmp_path / "parts.kb").write_text(PARTS)
    (tmp_path / "pond.de.po").write_text(catalogue(GERMAN), "utf-8")
    (path := tmp_path / "pond.kb").write_text(POND)
    return path


def run(*arguments, typed=""):
    return CliRunner().invoke(main, list(map(str, arguments)), typed)


def entries(path):
    with path.open("rb") as file:
        return read_po(file)


def test_texts_holes_numbers_and_dates_are_shown_in_the_language(pond):
    kb = educe.load(pond, language="de")
    c = kb.consult(FACTS)
    c.run()
    assert (kb.title, kb.language) == ("Teich", "de")
    assert {each.text for each in c.advice()} == {
        "Wie am 3. April 2020: 1.234,5 Liter, {da} erbsengrün.",
        "Einschalten.",
    }
    assert c.said() == ["erbsengrün: 1.234,5 Liter."]
    assert [(each.value, each.text) for each in c.conclusions()] == [("algae", "das Problem ist Algenblüte")]
    assert "Grund: Grünes Wasser sind Algen." in c.how().render(plain=True)
    assert "Green water is algae" in str(c.how())
    colour, volume = c.question("colour"), c.question("volume")
    assert (colour.choices, colour.wordings) == (["green", "murky-brown"], ("erbsengrün", "trüb-braun"))
    assert (volume.unit, volume.takes) == ("Liter", "eine Zahl von 0 bis 1000000 (Liter)")
    with pytest.raises(educe.Error, match="So groß ist kein Teich."):
        c.answer(950000)


def test_a_base_in_german_shows_its_figures_so_and_its_tests_stay_the_same():
    text = 'language de\nattribute x: number ask "X?"\nadvice if x > 0: "{x}; {format(x, 2)}"\n'
    c = educe.loads(text).consult({"x": 1234.5})
    assert c.advice()[0].text == "1234,5; 1.234,50"
    assert [result.failures for result in educe.loads(text + c.as_test("a"), language="en").test()] == [[]]


def test_what_is_saved_does_not_depend_on_the_language(pond):
    english, german = (educe.load(pond, language=each) for each in ("en", "de"))
    saved = []
    for kb, yes in ((english, "yes"), (german, "ja")):
        c = kb.consult(FACTS)
        c.question("gasps(koi)")
        c.answer(yes)
        c.run()
        saved.append(c.to_dict())
    assert saved[0] == saved[1]
    assert german.restore(saved[0]).said() == ["erbsengrün: 1.234,5 Liter."]
    assert english.restore(saved[1]).said() == ["That is 1,234.5 litres of pea green water."]


def test_languages_work_side_by_side_in_threads_and_in_copies():
    kbs = [pickle.loads(pickle.dumps(educe.load("car", language=each))) for each in ("en", "de", "es", "fr")]

    def explained(kb):
        return kb.consult({"complaint": ["wont-start"], "starter": "rapid-clicks"}).how().render(plain=True)

    alone = list(map(explained, kbs))
    assert all(word in text for word, text in zip(("Reason:", "Grund:", "Razón:", "Raison"), alone, strict=True))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(explained, kbs * 10)) == alone * 10


def test_a_base_names_its_own_language_and_the_word_stays_free():
    text = 'language de\nattribute language: one of de, language ask "Welche?"\nrule r: if language is de then gut'
    assert educe.loads(text).consult().question().takes == "de oder language"
    assert educe.loads(text, language="en").consult().question().takes == "de or language"
    with pytest.raises(educe.LoadError, match=r"(?s)<text>:1:10: there is no language 'xx'"):
        educe.loads("language xx")
    with pytest.raises(educe.LoadError, match="the language is set twice"):
        educe.loads("language de\nlanguage fr")
    for code in ("../de", "", "deutsch"):
        with pytest.raises(educe.Error, match="there is no language"):
            educe.load("car", language=code)


def test_a_base_may_be_translated_into_english(tmp_path):
    (path := tmp_path / "teich.kb").write_text('attribute a: yes/no ask "Warm?"\nrule r: if a then b')
    path.with_suffix(".en.po").write_text(catalogue({"Warm?": "Is it warm?"}))
    assert [educe.load(path, language=each).consult().question().text for each in (None, "en")] == [
        "Warm?",
        "Is it warm?",
    ]


def test_a_region_has_its_own_figures_and_may_reword_some_texts(pond):
    pond.with_name("pond.de-CH.po").write_text(catalogue({"Pond": "Weiher"}))
    kb = educe.load(pond, language="de_ch")
    assert (kb.title, kb.language) == ("Weiher", "de-CH")
    assert any("234.5 Liter" in each.text and "1.234" not in each.text for each in kb.consult(FACTS).advice())


def test_an_included_file_may_bring_its_own_catalogue(pond):
    pond.with_name("parts.de.po").write_text(
        catalogue({"Is the pump on?": "Läuft sie?", "Switch it on.": "Los."}), "utf-8"
    )
    c = educe.load(pond, language="de").consult(FACTS)
    assert c.question("pump-on").text == "Läuft sie?" and "Einschalten." in [each.text for each in c.advice()]


@pytest.mark.parametrize(
    ("language", "subject", "typed", "expected"),
    [
        ("de", "volume", "1,5", 1.5),
        ("de", "volume", "1,500", 1.5),
        ("de", "volume", "1.5", 1.5),
        ("de", "volume", "1.500,25 liter", 1500.25),
        ("de", "volume", "1.500", "1500 oder 1,500"),
        ("fr", "volume", "1\u202f500,5", 1500.5),
        ("de-CH", "volume", "1’500.5", 1500.5),
        ("de-CH", "volume", "1,500", "1500 oder 1.500"),
        ("de", "filled", "03.04.2020", date(2020, 4, 3)),
        ("de", "filled", "3. März 2020", date(2020, 3, 3)),
        ("de", "filled", "2020-04-03", date(2020, 4, 3)),
        ("de", "filled", "03/04/2020", "nicht eindeutig"),
        ("de", "filled", "3.4.20", "nicht eindeutig"),
        ("fr", "filled", "03/04/2020", date(2020, 4, 3)),
        ("fr", "filled", "1er fevrier 2020", date(2020, 2, 1)),
        ("es", "filled", "3 de abril de 2020", date(2020, 4, 3)),
        ("en-US", "filled", "03/04/2020", date(2020, 3, 4)),
        ("de", "pump-on", "J", True),
        ("es", "pump-on", "si", True),
        ("fr", "pump-on", "non", False),
        ("fr", "pump-on", "yes", True),
        ("fr", "pump-on", "je ne sais pas", None),
        ("de", "colour", "trüb", "murky-brown"),
    ],
)
def test_typed_answers(pond, language, subject, typed, expected):
    c = educe.load(pond, language=language).consult()
    with speaking(c._case.language):
        if isinstance(expected, str) and subject != "colour":
            with pytest.raises(educe.Error, match=expected):
                read_answer(c.question(subject), typed)
            return
        answer = read_answer(c.question(subject), typed)
    c.answer(answer.value)
    assert c.value(subject) == expected
    assert subject != "filled" or answer.reading  # the day is spelled out again


def test_wordings_lists_every_text_and_keeps_what_is_translated(pond):
    path = pond.with_name("pond.de.po")
    path.write_text(path.read_text("utf-8") + '# unsure\n#, fuzzy\nmsgid "Any fish?"\nmsgstr "Fische?"\n', "utf-8")
    assert run("wordings", pond, "-o", path).exit_code == 0
    found = entries(path)
    assert {text: found[text].string for text in GERMAN} == GERMAN
    assert {"Is the pump on?", "{fish} gasps", "the day of filling", "low-oxygen"} <= {each.id for each in found}
    assert found["Any fish?"].fuzzy and found["Any fish?"].user_comments == ["unsure"]
    assert educe.load(pond, language="de").consult({"colour": "murky-brown"}).question().text == "Any fish?"

    first = path.read_bytes()
    pond.write_text(POND.replace('"Pond"', '"Lake"'))
    run("wordings", pond, "-o", path)
    assert "Pond" not in entries(path) and b'#~ msgstr "Teich"' in path.read_bytes()
    pond.write_text(POND)
    run("wordings", pond, "-o", path)
    assert path.read_bytes() == first


def test_a_language_is_added_in_the_bases_own_catalogue(pond):
    with pytest.raises(educe.Error, match="no words of its own in Polish.* -o pond.pl.po"):
        educe.load(pond, language="pl")
    run("wordings", pond, "-o", path := pond.with_name("pond.pl.po"))
    blank = 'msgid_plural "There are {count} more."\nmsgstr[0] ""\nmsgstr[1] ""\nmsgstr[2] ""'
    assert blank in (text := path.read_text("utf-8"))
    forms = '\nmsgstr[0] "jeden"\nmsgstr[1] "{count} inne"\nmsgstr[2] "{count} innych"'
    path.write_text(text.replace(blank, blank.partition("\n")[0] + forms), "utf-8")
    from educe.explain.plain import phrases

    with speaking(educe.load(pond, language="pl")._base.language):
        assert [phrases.MORE.format(count=n) for n in (1, 3, 5, 22)] == ["jeden", "3 inne", "5 innych", "22 inne"]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('msgid "Pond"\nmsgstr "Teich\n', 2, "no line of a gettext catalogue"),
        ('msgid "Pond"\nmsgstr "ein "Teich""\n', 2, "no line of a gettext catalogue"),
        ('msgid "Pond"\nmsgstr „Teich“\n', 2, "no line of a gettext catalogue"),
        ('msgid "Pond"\n\nmsgid "fish"\nmsgstr "Fisch"\n', 3, "msgstr is expected here"),
        ('\nmsgid "Pond"\n', 2, "the file ends before"),
        ('msgid "Pond"\nmsgstr "a"\nmsgid "Pond"\nmsgstr "b"\n', 3, "translated twice"),
        ('\nmsgid "Does {fish} gasp?"\nmsgstr "Schnappt {Fisch}?"\n', 2, "has {Fisch}, which this text does not"),
        ('msgid "Does {fish} gasp?"\nmsgstr "Schnappt er?"\n', 1, "lacks {fish}"),
        ('msgid "pea green"\nmsgstr "murky brown"\n', 1, "stands for another value of colour"),
        ('msgctxt "educe"\nmsgid "very {term}"\nmsgstr "{term.__class__}"\n', 2, "has {term.__class__}"),
        ('msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=open(1);\\n"\n', 1, "Plural-Forms cannot be used"),
        ('msgid ""\nmsgstr "Plural-Forms: nplurals=999999999; plural=0;\\n"\n', 1, "Plural-Forms cannot be used"),
        pytest.param(f'msgid "Pond"\nmsgstr "{"x" * 10_001}"\n', 1, "at most 10,000 characters", id="long"),
    ],
)
def test_a_faulty_catalogue_is_refused_with_its_line(pond, text, line, message):
    pond.with_name("pond.de.po").write_text(text, "utf-8")
    result = run("run", pond, "--language", "de")
    assert result.exit_code == 2 and f"pond.de.po:{line}: " in result.output and message in result.output


def test_wordings_replaces_nothing_that_it_cannot_read(pond):
    (path := pond.with_name("pond.de.po")).write_text("my notes")
    assert run("wordings", pond, "-o", path).exit_code == 2 and path.read_text() == "my notes"
    assert run("wordings", pond, "-o", pond).exit_code == 2 and pond.read_text() == POND


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_catalogue_as_an_editor_saves_it(pond, encoding):
    pond.with_name("pond.de.po").write_bytes(catalogue(GERMAN).replace("\n", "\r\n").encode(encoding))
    assert educe.load(pond, language="de").consult().question("colour").wordings == ("erbsengrün", "trüb-braun")


def test_a_translation_cannot_drive_a_terminal(pond):
    pond.with_name("pond.de.po").write_text(catalogue({"Pond": "Teich \x1b[2J %s {0}"}))
    assert "Teich \\x1b[2J %s {0}" in run("consult", pond, "--language", "de").output


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ändern volume 2000000", "Die Antwort kann nicht 2000000 sein."),
        ("ändern gasps", "Sagen Sie, was Sie meinen: gasps(Ada) oder gasps(Bo)."),
        ("zeigen quatsch", "Nichts hier heißt „quatsch“."),
        ("hilfe quatsch", "Nichts hier heißt „quatsch“."),
        ("fortsetzen nichts.json", "Es gibt keine Datei nichts.json."),
        ("fortsetzen parts.kb", "parts.kb ist keine"),
        ("speichern nirgends/a.json", "lässt sich nicht schreiben."),
    ],
)
def test_a_command_that_goes_wrong_says_so_in_the_language(pond, monkeypatch, line, expected):
    monkeypatch.chdir(pond.parent)
    facts = "tell fish(Ada), fish(Bo), gasps(Ada), gasps(Bo)"
    assert expected in run("consult", pond, "--language", "de", typed=f"{facts}\n{line}\n").output
