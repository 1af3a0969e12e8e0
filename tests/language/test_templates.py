import pytest

from educe.language.ir.templates import pieces


@pytest.mark.parametrize(
    ("text", "expected"),
    [("", [""]), ("a {x} b {y}", ["a ", "x", " b ", "y", ""]), ("{{a}} {{{x}}} { }", ["{a} {", "x", "} { }"])],
)
def test_a_text_is_cut_at_its_holes(text, expected):
    assert pieces(text) == expected


def test_a_million_braces_are_one_piece():
    assert pieces("{{" * 1_000_000) == ["{" * 1_000_000]
