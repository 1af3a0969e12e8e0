"""Completion, hover, definitions and colours, as functions of a text and a cursor, which is written `|`."""

import random
from pathlib import Path

import pytest

import educe
from educe.api.loading import draft
from educe.language.syntax import tree as syntax
from educe.language.syntax.messages import DECLARATIONS
from educe.language.syntax.parser import keywords, parse_file
from educe.language.syntax.scanning import probe, scan
from educe.lsp import mentions
from educe.lsp.completion import complete
from educe.lsp.documents import Document
from educe.lsp.highlighting import colours, outline
from educe.lsp.hover import hover
from educe.lsp.index import Index, places_at
from educe.lsp.workspace import Disk, Workspace
from educe.names import fold

BASE = """\
entity room ask "Another?"
attribute floor(room): one of ground, Top_Floor, "mid level" ask "Which floor is {room} on?" help "Count up."
attribute heat: number 0..40 "°C" term cold falling(5, 15) term hot rising(20, 30)
attribute low-pressure: yes/no
attribute Größe: number
attribute broken: oops oops
function price(text): one of cheap, dear
fact room(lounge)
rule chill: if heat is cold then mood is glum
rule glow: if heat is hot then mood is glad
network home:
  node quake: mild 0.9, strong 0.1
  node alarm given quake: mild -> on 0.1, off 0.9 strong -> on 0.9, off 0.1
  observe alarm
hmm sky: start wet 0.5, dry 0.5 move any -> wet 0.5, dry 0.5 emit any -> coat 0.5, hat 0.5 observe worn
"""
UNDEFINED = {"previous", "leak", "today", "causes"}  # words of the language that are written as names
FILES = [*educe.examples().values(), *sorted((Path(__file__).parents[1] / "acceptance").glob("*.kb"))]


def indexed(text, folder=Path(), checked=True):
    document = Document("untitled:1", None, folder, text)
    parts = Workspace([document], Disk()).parts(document)
    return Index(parts, draft(text, "", None, folder, {}).rulebase if checked else None), document


def offered(typed, folder=Path(), keywords=False):
    """With a declaration after it, and with no check, which typing outruns."""
    text = f"{BASE}{typed}\nrule last: if low-pressure then done\n"
    found = complete(*indexed(text.replace("|", ""), folder, False), text.index("|"))
    return [each.text for each in found if (each.kind == "keyword") == keywords]


def under(typed):
    text = BASE + typed
    index, document = indexed(text.replace("|", ""))
    return index, places_at(document, text.index("|"))[-1]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("rule r: if LOW_p|", ["low-pressure"]),
        ("rule r: if press| then x", ["low-pressure"]),
        ("rule r: if gro\u0308ss|", ["Größe"]),
        ("rule r: if floor is |", ["ground", "Top_Floor", '"mid level"']),
        ("rule r: if floor(lounge) is not top-|", ["Top_Floor"]),
        ('rule r: if floor is "m|', ['"mid level"']),
        ("rule r: if floor in (ground, t|) then x", ["Top_Floor"]),
        ("rule r: if heat is very |", ["cold", "hot"]),
        ("rule r: if mood is |", ["glum", "glad"]),
        ("rule r: if low-pressure then mood is gl|", ["glum", "glad"]),
        ("rule r: if low-pressure is |", ["yes", "no"]),
        ('rule r: if price("x") is |', ["cheap", "dear"]),
        ("rule r: if heat > 3 oops oops and floor is g|", ["ground"]),
        ("rule r: if floor(|", ["room", "lounge"]),
        ("rule r overrides |: if a then b", ["chill", "glow", "last"]),
        ("rule r overrides chill, G|", ["glow"]),
        ("rule r: if probability(hom|", ["home"]),
        ("rule r: if probability(home.|", ["quake", "alarm"]),
        ("rule r: if probability(HOME.quake is |", ["mild", "strong"]),
        ("rule r: if probability(sky is |", ["wet", "dry"]),
        ("rule r: if alarm is |", ["on", "off"]),
        ("rule r: if last(worn) is |", ["coat", "hat"]),
        ("rule r: if pri|", ["price"]),
        ("rule r: if sqr|", ["sqrt"]),
        ("rule r: if confl|", []),
        ('test "t": expect confl|', ["conflicts"]),
        ("rule q: if room(?other) then x\nrule r: if floor(?|) is ground and room(?here) then x", ["?here"]),
        ('test "t": expect room(?a), room(?b) and floor(?|', ["?b"]),
        ('advice if room(?r): "It is {hea|}"', ["heat"]),
        ('advice if room(?r): "In {?|', ["?r"]),
        ("table t given heat, floor then mood:\n  cold, g|", ["ground"]),
        ("table t given heat, floor then mood:\n  cold, ground -> glu|", ["glum"]),
        ("network n: node a: x 1 node b given |", ["a", "b"]),
        ("network n: node a: x 1, y 0 node b given a: |", ["x", "y"]),
        ("network n: node a: x 1, y 0 node b given a: x -> gau|", ["gaussian"]),
        ("network n: node b: gau|", ["gaussian"]),
        ("network n: node b: x 0.5, gau|", []),
        ("hmm h: start a 1 emit a -> gau|", ["gaussian"]),
        ("hmm h: start a 1 emit a -> gaussian(1, 2), gau|", ["gaussian"]),
        ("entity heater in |", ["room", "heater"]),
        ("attribute x: number term t tri|", ["triangle"]),
        ("attribute x: number defuzzify wei|", ["weighted-mean", "weighted-sum"]),
        ("rule r: if probability(home.quake is mild given do(|", ["home", "sky"]),
        ("rule r: if probability(home.quake is mild given do(home.quake is s|", ["strong"]),
        ("attribute x: one of a, b default |", ["a", "b"]),
        ("attribute hea|", []),
        ("table t given heat then mood:\n  1 -> glum cf 0.|", []),
        ("# rule r: if hea|", []),
        ('title "hea|"', []),
    ],
)
def test_names_that_may_come_next(typed, expected):
    assert offered(typed) == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("rule r: |", ["if"]),
        ("advice |", ["if", "urgent"]),
        ('attribute x: text ask "Done?"|', []),
        ("rule r: if heat > 3 |", ["and", "or", "then", "unless", "without"]),
        ("rule r: if heat > 3 TH|", ["then"]),
        ("attribute x: |", ["any of", "code", "date", "datetime", "number", "one of", "series of", "text", "yes/no"]),
        ("attribute x: one o|", ["one of"]),
        ("attribute x: date fi|", ["fixed"]),
        ("attribute x: text as|", ["ask", "ask first", "assumable"]),
        ("network n: node a noisy_|", ["noisy-max", "noisy-or"]),
        ("rule unfinished: if\nattr|", ["attribute"]),
    ],
)
def test_keywords_that_may_come_next(typed, expected):
    assert offered(typed, keywords=True) == expected


def test_the_grammar_gives_every_declarations_keyword():
    openers = {words for name in probe("")[0] for words in keywords().get(name, ())}
    assert {words.split()[0] for words in openers} == set(DECLARATIONS)  # `stop asking` is filed under `stop`


def test_an_intervention_is_offered_after_given():
    assert "do" in offered("rule r: if probability(home.quake is mild given d|")
    assert "do" not in offered("rule r: if probability(d|")


def test_paths_are_completed(tmp_path):
    (tmp_path / "parts").mkdir()
    for name in ("a.kb", "a.csv", "parts/b c.kb"):
        (tmp_path / name).touch()
    assert offered('include "|"', tmp_path) == ["a.kb", "parts/"]
    assert offered('include "parts/b |', tmp_path) == ["b c.kb"]
    assert offered('fact from "a|', tmp_path) == ["a.csv"]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("rule r: if LOW_|PRESSURE then x", [(3, "low-pressure")]),
        ("rule r: if floor is top-fl|oor then x", [(1, "Top_Floor")]),
        ("rule r: if heat is h|ot then", [(2, "hot")]),
        ("goal m|ood", [(8, "mood"), (9, "mood")]),
        ("rule r: if mood is gl|ad and and then x", [(9, "glad")]),
        ("rule r overrides gl|ow: if", [(9, "glow")]),
        ("rule r: if room(?X) then y(?|x)", [(15, "?X")]),
        ("rule r: if probability(h|ome.quake is mild) > 0 then x", [(10, "home")]),
        ("rule r: if probability(home.q|uake is mild) > 0 then x", [(11, "quake")]),
        ("rule r: if probability(home.quake is s|trong) > 0 then x", [(11, "strong")]),
        ("rule r: if al|arm is on then x", [(13, "alarm")]),
        ("rule r: if floor(lo|unge) is ground then x", [(7, "lounge")]),
        ('advice if low-pressure: "{pr|ice(1)}"', [(6, "price")]),
        ("rule r: if br|oken then x", [(5, "broken")]),
        ("rule r: if floor(r|oom) is ground then x", [(0, "room")]),
        ("rule r: if fl|oor(1.5, 2) > 1 then x", []),
        ("rule r: if low-pressure then floor is gro|nd", []),
        ("rule r: if low-pressure is y|es then x", [(3, "low-pressure")]),
        ("rule r: if nothing-|known then x", []),
    ],
)
def test_definitions(typed, expected):
    index, place = under(typed)
    found = index.definitions(place)
    assert [(each.document.line(each.span[0]), each.document.text[slice(*each.span)]) for each in found] == expected


def test_references_tell_apart_what_is_spelled_alike():
    index, place = under('attribute air: one of cold, warm\nfact air is cold\ntest "t": given heat is c|old\n# cold')
    assert [each.document.line(each.span[0]) for each in index.references(place)] == [2, 8, 17]


def test_hover():
    assert hover(*under("goal f|loor")).plain().split("\n\n") == [
        'attribute floor(room): one of ground, Top_Floor, "mid level"',
        "Question: Which floor is {room} on?",
        "Help: Count up.",
    ]
    assert hover(*under("goal m|ood")) == (
        "mood",
        [("Values", "glum and glad"), ("Concluded by", "rule chill and rule glow")],
    )
    assert hover(*under("define t|wice = 2 * heat")) == ("twice: number", [("Concluded by", "define twice")])
    assert hover(*under("fact heat is h|ot")) == ("heat is hot", [("Shape", "rising(20, 30)")])
    assert hover(*under("rule r overrides g|low: if")).code == "rule glow: if heat is hot then mood is glad"


def test_a_users_text_is_no_markdown():
    typed = 'attribute x|: one of "```", b help "![a](http://x) <b>*c*</b>\\n# d &lt; \x1b"'
    assert hover(*under(typed)).markdown().split("\n") == [
        "````educe",
        'attribute x: one of "```", b',
        "````",
        "",
        r"**Help:** !\[a\](http\://x) \<b\>\*c\*\</b\> # d \&lt; \\x1b",
    ]


def test_a_word_is_coloured_by_its_place():
    text = 'attribute score: number help "a\nrule of thumb" # c\nrule rule: if\nscore + 1 > 2 then then is if\n'
    text += 'advice if if: "{score}!"'
    found = [f"{text[start:end]}:{kind}" for start, end, kind, _ in colours(*indexed(text), 0, len(text))]
    assert ", ".join(found) == (
        'attribute:keyword, score:property, number:type, help:keyword, "a:string, rule of thumb":string, # c:comment, '
        "rule:keyword, rule:class, if:keyword, score:property, +:operator, 1:number, >:operator, 2:number, "
        "then:keyword, then:property, is:keyword, if:enumMember, "
        'advice:keyword, if:keyword, if:property, "{:string, score:property, }!":string'
    )


def test_the_outline():
    found = list(outline(indexed(BASE + 'score risk: 1 if heat > 3\ntest "it works":\n  consult\nrule')[1]))
    assert [(each.name, [node.name for node in each.children]) for each in found[7:]] == [
        *[("fact room(lounge)", []), ("chill", []), ("glow", []), ("home", ["quake", "alarm"]), ("sky", [])],
        *[("risk", []), ('test "it works"', []), ("rule", [])],
    ]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_index_agrees_with_the_loader(path):
    text = path.read_text("utf-8")
    index, document = indexed(text, path.parent)
    starts = [base + node.pos for base, chunk in document.chunks for node in chunk.declarations]
    assert starts == [node.pos for node in parse_file(text, 0).declarations]
    names = {fold(each.name) for each in educe.load(path, partial=True).attributes()}
    # The loader writes a function's calls out, and keeps no attribute for it.
    apart = {"today", *({"band"} if path.stem == "expressions" else ())}
    assert set(index.members(mentions.ATTRIBUTE)) - apart == names - apart
    for base, chunk in document.chunks:
        assert chunk.clean
        for terminal, start, end in chunk.tokens:
            if terminal in ("NAME", "VARIABLE") and (word := fold(chunk.text[start:end])) not in UNDEFINED:
                places = places_at(document, base + start)
                kinds = {index.symbol(each).kind for each in places}
                assert any(map(index.definitions, places)) or kinds & {mentions.BUILT_IN, mentions.OPTION}, (
                    word,
                    document.line(base + start),
                )


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_unfinished_declaration_gives_a_tree(path):
    """One declaration of each shape, cut after each of its first tokens."""
    chunks = [chunk for _, chunk in Document("", None, path.parent, path.read_text("utf-8")).chunks if chunk.tokens]
    for chunk in {frozenset(kind for kind, _, _ in chunk.tokens): chunk for chunk in chunks}.values():
        for _, _, end in chunk.tokens[:60]:
            (tree,) = scan(chunk.text[:end]).trees
            assert isinstance(tree, syntax.Declaration)
            mentions.mentions(tree)


def exercise(document, offsets):
    index, text = Index([document]), document.text
    ended = 0
    for start, end, _, _ in colours(index, document, 0, len(text)):
        assert ended <= start < end <= len(text) and "\n" not in text[start:end]
        ended = end
    for heading in outline(document):
        assert heading.name and heading.span[0] <= heading.name_span[0] < heading.name_span[1] <= heading.span[1]
    for offset in offsets:
        for each in complete(index, document, offset):
            assert each.text and document.line(each.start) == document.line(offset) and each.start <= offset
        for place in places_at(document, offset):
            assert text[slice(*place.span)] == place.mention.text
            assert place in index.references(place)
            index.definitions(place)
            if found := hover(index, place):
                assert found.markdown()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_nothing_raises_on_a_prefix_or_a_slip(path):
    text, chance = path.read_text("utf-8"), random.Random(path.name)
    whole = Document("", None, path.parent, text)
    exercise(whole, chance.sample(range(len(text)), 30))
    for at in chance.sample(range(len(text)), 15):
        exercise(whole.edited(text[:at], 2), [at, chance.randint(0, at)])
        slip = chance.choice(
            ['"', "(", ")", "{", "}", "[", "?", ".", ",", " and ", "\nrule ", "😀", "\\", "#", "\1", ""]
        )
        exercise(whole.edited(text[:at] + slip + text[at + chance.randrange(9) :], 2), [at, at + len(slip)])


@pytest.mark.parametrize("text", ["", "(" * 3000, "never " + "not (" * 3000, "fact x = " + "[" * 3000, "@ " * 3000])
def test_nothing_raises_on_deep_or_senseless_text(text):
    exercise(Document("", None, Path(), text), [0, len(text)])
