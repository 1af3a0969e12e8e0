"""The manual's examples run. A block marked `name=FILE` is also written to FILE, for later blocks to read."""

import doctest
import inspect
import re
from pathlib import Path

import pytest

import educe
from educe.cli import main
from educe.language.ir.vocabulary import BUILT_INS
from manual import BLOCK, blocks

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
INDEX = ROOT / "docs/README.md"
GRAMMAR = (ROOT / "grammar/educe.lark").read_text(encoding="utf-8")
KEYWORDS = {
    token: words.replace("[-_]", "-").replace("\\s+", "|").split("|")
    for token, words in re.findall(r'^(\w+)\.\d: ["/]([a-z|\[\]_\\+-]+)["/]i', GRAMMAR, re.MULTILINE)
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in blocks(page):
        if language == "kb":
            kb = educe.loads(code)
            assert [str(failure) for result in kb.test() for failure in result.failures] == []
            assert page.name == "checking.md" or kb.warnings() == []
        elif language == "python" and ">>>" in code:
            examples = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples, clear_globs=False).failed
            names = examples.globs
        elif language == "python":
            exec(code, names)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_index_leads_to_every_page():
    linked = {INDEX.parent / path for path in re.findall(r"\]\(([^)#]+)", prose(INDEX))}
    assert set(ROOT.glob("docs/**/*.md")) - linked == {INDEX}


def unnamed(names, text):
    """The names that are in none of the text's code spans."""
    assert names
    words = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", text))))
    return sorted(set(names) - words)


def test_the_index_names_every_declaration_and_function():
    declarations, functions = prose(INDEX).split("## Every declaration")[1].split("## Every function")
    openers = re.findall(r"^(?:declaration:|    \|) ([A-Z]+)", GRAMMAR.split("\n\n")[2], re.MULTILINE)
    assert unnamed([word for opener in openers for word in KEYWORDS[opener]], declarations) == []
    assert unnamed(BUILT_INS, functions) == []


def test_the_manual_names_every_keyword_option_and_variable():
    manual = "".join(map(prose, PAGES))
    options = [name for command in [main, *main.commands.values()] for each in command.params for name in each.opts]
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("shell/**/*.py"))
    assert unnamed([word for words in KEYWORDS.values() for word in words], manual) == []
    assert unnamed([name for name in options if name.startswith("-")], manual) == []
    assert unnamed(re.findall(r"EDUCE_[A-Z_]+", source), manual) == []


def test_the_api_page_names_every_call_with_its_parameters():
    page = prose(ROOT / "docs/reference/python/api.md")
    assert unnamed(educe.__all__, page.replace("educe.", "")) == []
    for prefix, owner in ("educe", educe), ("kb", educe.KnowledgeBase), ("c", educe.Consultation):
        for name in educe.__all__ if owner is educe else [name for name in dir(owner) if name[0] != "_"]:
            member = getattr(owner, name)
            if inspect.isfunction(member):
                wanted = [each for each in inspect.signature(member).parameters if each != "self"]
                calls = re.findall(rf"`{prefix}\.{name}\((.*?)\)`", page)
                assert wanted in [re.findall(r"(?:^|, )\*?(\w+)", call) for call in calls], name
            elif not inspect.isclass(member):
                assert f"`{prefix}.{name}`" in page
