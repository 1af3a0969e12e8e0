"""A knowledge base as people save and type it loads the same, or gets a message that names the cause."""

import pytest

import educe

TEXT = 'title "Café"\nattribute x: number  # warmth\nfact x = 1.5\nrule r: if x > 1\n  then warm cf 0.8\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("old", "new"), [("\n", "\r\n"), ("\n", "\r"), (" ", "\u00a0"), (" ", "\t")])
def test_it_loads_the_same(encoding, old, new, tmp_path):
    (tmp_path / "k.kb").write_bytes(TEXT.replace(old, new).encode(encoding))
    kb = educe.load(tmp_path / "k.kb")
    assert (kb.title, kb.consult().cf("warm")) == ("Café", 0.8)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        *((f"title {text}", "straight") for text in ("“a”", "„a“", "‘a’", "«a»", '"a”')),
        ("define y = x – 1", "Write -."),
        ("define y = x × 2", "Write *."),
        ("attribute a‑b: yes/no", "Write -."),
        ("table t given x then y: 1 → a", "Write ->."),
        ("rule s： if warm then y", "Write :."),
        ("attribute y: number 0…10", "two dots"),
        ("attribute y: number 0-10", "0..10"),
        ("fact \u200bwarm", "U+200B"),
        ("\ufefffact warm", "U+FEFF"),
        ("fact y = 1,5", "decimal point"),
        ("fact y = 1\u00a0000", "thousands"),
        ("rule s: if x > 1,5 then y", "decimal point"),
        ("rule s: if warm then y cf 0,8", "decimal point"),
        ("network n: node a: yes 0,3, no 0,7", "decimal point"),
    ],
)
def test_the_message_names_the_cause(line, advice):
    with pytest.raises(educe.LoadError) as caught:
        educe.loads(TEXT + line)
    assert advice in caught.value.diagnostics[0].suggestion


@pytest.mark.parametrize(
    "data", [b"{\\rtf1\\ansi fact p}", b"PK\3\4\x14\0", b"\xd0\xcf\x11\xe0\xa1\xb1", TEXT.encode("utf-16-le")]
)
def test_a_file_that_is_not_plain_text(data, tmp_path):
    (tmp_path / "k.kb").write_bytes(data)
    with pytest.raises(educe.LoadError, match="Save it as plain text"):
        educe.load(tmp_path / "k.kb")


def test_a_number_may_have_a_plus():
    c = educe.loads("attribute x: number fact x = +1 rule r: if x * +2 > +1 then y cf +0.5").consult()
    assert (c.cf("y"), c.value("x +1")) == (0.5, 2)


@pytest.mark.parametrize("end", ["\v", "\x85", "\u2028"])
def test_a_comment_ends_at_a_soft_line_break(end):
    assert educe.loads(f"# note{end}fact p").consult().cf("p") == 1
