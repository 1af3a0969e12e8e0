"""Dotted names in the editor, and renaming."""

import pytest

import educe
from educe.lsp.completion import complete
from educe.lsp.documents import Document
from educe.lsp.index import Index, places_at
from educe.lsp.renaming import renamed
from educe.lsp.workspace import Disk, Workspace

FILES = {
    "base.kb": """include "m.kb" as a
include "m.kb" as b
include "n.kb" as c
goal a.grant
rule mine overrides b.pays: if a.band is low and c.grant > 1 then b.grant = age
advice if b.grant > 0: "{b.grant}"
""",
    "m.kb": "attribute age: number\nrule pays: if age > 1 then grant = 1 and band is low\ndefine twice = grant * 2\n",
    "n.kb": "attribute age: number\ndefine grant = age\n",
}


def opened(folder, name, old, new):
    """The index of all three, with the cursor at the | that replacing some text puts in one."""
    for each, text in FILES.items():
        (folder / each).write_text(text)
    text = FILES[name].replace(old, new, 1)
    document = Document((folder / name).as_uri(), folder / name, folder, text.replace("|", ""))
    workspace = Workspace([document], Disk())
    return Index(workspace.related(workspace.roots(document))), document, text.index("|")


@pytest.mark.parametrize(
    ("old", "new", "file", "text"),
    [
        ("c.grant", "c.gr|ant", "n.kb", "grant"),
        ("a.grant", "a.gr|ant", "m.kb", "grant"),
        ("b.pays", "b.pa|ys", "m.kb", "pays"),
        ("is low", "is l|ow", "m.kb", "low"),
        ("c.grant", "|c.grant", "base.kb", "c"),
    ],
)
def test_definitions(tmp_path, old, new, file, text):
    index, document, at = opened(tmp_path, "base.kb", old, new)
    (found,) = index.definitions(places_at(document, at)[0])
    assert (found.document.name, found.mention.text) == (file, text)


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("base.kb", "a.band is low", "a.|", ["grant", "band", "twice"]),
        ("base.kb", "a.grant", "c.|", ["grant"]),
        ("base.kb", "b.pays", "b.|", ["pays"]),
        ("base.kb", "is low", "is l|", ["low"]),
        ("base.kb", "c.grant", "twi|", ["a.twice", "b.twice"]),
        ("m.kb", "grant * 2", "ban|", ["band", "b.band"]),
    ],
)
def test_completion(tmp_path, file, old, new, expected):
    assert [each.text for each in complete(*opened(tmp_path, file, old, new))] == expected


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("m.kb", "grant = 1", "gr|ant = 1", {"base.kb": 4, "m.kb": 2}),
        ("base.kb", "a.grant", "a.gr|ant", {"base.kb": 4, "m.kb": 2}),
        ("n.kb", "= age", "= a|ge", {"base.kb": 1, "m.kb": 2, "n.kb": 2}),
        ("base.kb", "as b", "as |b", {"base.kb": 5}),
    ],
)
def test_a_renamed_base_still_loads(tmp_path, file, old, new, changed):
    index, document, at = opened(tmp_path, file, old, new)
    places, name = renamed(index, places_at(document, at)[0], "fresh")
    texts = dict(FILES)
    for place in sorted(places, key=lambda each: -each.span[0]):
        text, (start, end) = texts[place.document.name], place.span
        (tmp_path / place.document.name).write_text(text := text[:start] + name + text[end:])
        texts[place.document.name] = text
    assert {each: text.count(name) for each, text in texts.items() if name in text} == changed
    educe.load(tmp_path / "base.kb")


@pytest.mark.parametrize("name", ["band", "age", "not", "two words", "12"])
def test_a_name_that_would_change_the_meaning_is_refused(tmp_path, name):
    index, document, at = opened(tmp_path, "m.kb", "grant = 1", "gr|ant = 1")
    with pytest.raises(educe.Error):
        renamed(index, places_at(document, at)[0], name)
