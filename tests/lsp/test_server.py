"""The server as an editor meets it."""

import os
import subprocess
import sys

import pytest

import educe

BASE = """\
attribute lit: yes/no ask "Is it lit?"
attribute fault: one of no-heat, leak
rule out: if not lit then fault is no-heat
rule drip: if lit then fault is leak
"""


def span(found):
    start, end = found["range"]["start"], found["range"]["end"]
    assert start["line"] == end["line"]
    return start["line"], start["character"], end["character"]


def errors(diagnostics):
    return [(*span(each), each["message"]) for each in diagnostics if each["severity"] == 1]


def save(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return path.as_uri()


def test_an_untitled_buffer_has_every_feature(client):
    uri = client.open("untitled:Untitled-1", BASE.replace("not lit", "not litt"))
    assert errors(client.diagnostics(uri)) == [(2, 17, 21, "nothing declares or concludes litt\nDid you mean lit?")]
    (item,) = client.at("completion", uri, 2, 20)["items"][:1]
    assert (item["label"], item["detail"], span(item["textEdit"])) == ("lit", "yes/no", (2, 17, 20))
    client.change(uri, BASE)
    assert client.diagnostics(uri) == []
    assert "Is it lit?" in client.at("hover", uri, 2, 18)["contents"]["value"]
    assert [(each["uri"], span(each)) for each in client.at("definition", uri, 2, 40)] == [(uri, (1, 24, 31))]
    for declared, lines in ((True, [0, 2, 3]), (False, [2, 3])):
        found = client.at("references", uri, 2, 18, context={"includeDeclaration": declared})
        assert [span(each)[0] for each in found] == lines
    symbols = client.request("textDocument/documentSymbol", textDocument={"uri": uri})
    assert [each["name"] for each in symbols] == ["lit", "fault", "out", "drip"]
    assert [kind for line, _, _, kind in client.tokens(uri) if line == 3] == (
        ["keyword", "class", "keyword", "property", "keyword", "property", "keyword", "enumMember"]
    )
    assert client.at("hover", uri, 99, 99) is None
    assert client.at("hover", "untitled:never-opened", 0, 0) is None


def test_warnings_are_the_checkers_and_host_functions_are_no_error(client):
    text = BASE + 'function price(text) "Looks it up": number\nrule again: if lit then fault is leak\n'
    text += 'rule dear: if price("gas") > 2 then fault is no-heat\n'
    expected = [each.line - 1 for each in educe.loads(text, partial=True).warnings()]
    found = client.diagnostics(client.open("untitled:1", text))
    assert expected and [(span(each)[0], each["severity"]) for each in found] == [(line, 2) for line in expected]


@pytest.mark.parametrize(("units", "codec", "size"), [("utf-16", "utf-16-le", 2), ("utf-8", "utf-8", 1)])
def test_positions_are_in_the_editors_units(start, tmp_path, units, codec, size):
    client = start().initialize(tmp_path, general={"positionEncodings": [units]})
    first = '\ufefftitle "😀\u2028\f"\tattribute cafe\u0301: yes/no ask "?"'
    second = 'rule r "𝒳😀":\tif CAFÉ and 𝒳-typo then x'
    uri = client.open((tmp_path / "naïve; base #1.kb").as_uri(), f"{first}\r\n\r{second}\r\n")

    def of(line, text, word):
        begun = len(text[: text.index(word)].encode(codec)) // size
        return line, begun, begun + len(word.encode(codec)) // size

    assert [each[:3] for each in errors(client.diagnostics(uri))] == [of(2, second, "𝒳-typo")]
    (found,) = client.at("definition", uri, *of(2, second, "CAFÉ")[:2])
    assert (found["uri"], span(found)) == (uri, of(0, first, "cafe\u0301"))
    named = [(line, at, at + length) for line, at, length, kind in client.tokens(uri) if kind == "property"]
    assert named[:3] == [of(0, first, "cafe\u0301"), of(2, second, "CAFÉ"), of(2, second, "𝒳-typo")]


def test_included_files_are_read_from_their_buffers(client, tmp_path):
    part = save(tmp_path / "my pärts" / "words.kb", 'attribute lit: yes/no ask "Lit?"\n')
    text = 'include "my pärts/words.kb"\nrule r: if lit then warm\n'
    main = client.open(save(tmp_path / "main.kb", text), text)
    assert client.diagnostics(main) == []
    assert client.at("definition", main, 0, 12)[0]["uri"] == part
    assert client.at("definition", main, 1, 12)[0]["uri"] == part
    client.open(part, 'attribute alight: yes/no ask "Lit?"\n')
    assert [each[:3] for each in errors(client.diagnostics(main))] == [(1, 11, 14)]
    client.close(part)
    assert client.diagnostics(main) == []


def test_a_closed_files_faults_are_its_own_and_go_with_the_last_open_file(client, tmp_path):
    part = save(tmp_path / "part.kb", "\nrule r: if missing then x\n")
    main = client.open((tmp_path / "main.kb").as_uri(), 'include "part.kb"\n')
    assert [each[:3] for each in errors(client.diagnostics(part))] == [(1, 11, 18)]
    (pointer,) = client.diagnostics(main)
    assert span(pointer) == (0, 8, 17) and pointer["message"].startswith("part.kb:2: nothing declares")
    client.close(main)
    assert client.diagnostics(part) == client.diagnostics(main) == []


@pytest.mark.parametrize("rooted", [True, False])
def test_a_fragment_is_checked_as_part_of_what_includes_it(start, tmp_path, rooted):
    client = start().initialize(tmp_path if rooted else None)
    main = save(tmp_path / "main.kb", f'{BASE}include "parts/more.kb"\n')
    text = "rule more: if unknown lit then fault is leak cf 0.5\n"
    part = client.open(save(tmp_path / "parts" / "more.kb", text), text)
    assert errors(client.diagnostics(part)) == []
    found = client.at("references", part, 0, 23, context={"includeDeclaration": True})
    assert [each["uri"] for each in found] == [main, main, main, part]
    client.change(part, text.replace("leak", "leek"))
    assert [each[:3] for each in errors(client.diagnostics(part))] == [(0, 40, 44)]


def test_files_that_include_each_other_or_nothing(client, tmp_path):
    save(tmp_path / "b.kb", 'include "a.kb"\nfact x\n')
    uri = client.open((tmp_path / "a.kb").as_uri(), 'include "b.kb"\nrule r: if x then y\n')
    assert errors(client.diagnostics(uri)) == []
    client.change(uri, 'include "gone.kb" include "\0" include "."\n')
    assert [each[:3] for each in errors(client.diagnostics(uri))] == [(0, 8, 17), (0, 26, 29), (0, 38, 41)]
    assert client.at("definition", uri, 0, 10) == client.at("definition", uri, 0, 27) == []


def test_a_fault_in_a_sheet_shows_where_it_is_named_until_it_is_mended(start, tmp_path):
    client = start().initialize(tmp_path, workspace={"didChangeWatchedFiles": {"dynamicRegistration": True}})
    sheet = save(tmp_path / "rates.csv", "age,rate\n1,2\nold,3\n")
    text = 'attribute age: number ask "Age?"\ntable rates from "rates.csv" given age then rate\n'
    uri = client.open((tmp_path / "main.kb").as_uri(), text)
    (found,) = client.diagnostics(uri)
    assert span(found) == (1, 17, 28) and found["message"].startswith("rates.csv:3: ")
    origin = found["relatedInformation"][0]["location"]
    assert (origin["uri"], span(origin)[0]) == (sheet, 2)
    assert [each["method"] for each in client.asked] == ["client/registerCapability"]
    save(tmp_path / "rates.csv", "age,rate\n1,2\n2,3\n")
    client.notify("workspace/didChangeWatchedFiles", changes=[{"uri": sheet, "type": 2}])
    assert errors(client.diagnostics(uri)) == []


def test_a_network_file_brings_nodes_states_and_faults(client, tmp_path):
    bif = "network n { }\nvariable rain { type discrete [ 2 ] { wet, dry }; }\n"
    bif += "probability ( rain ) { table 0.2, 0.8; }\n"
    save(tmp_path / "sky.bif", bif)
    text = 'network sky from "sky.bif": observe all\nrule r: if probability(sky.rain is wet) > 0.5 then x\n'
    uri = client.open((tmp_path / "main.kb").as_uri(), text)
    assert errors(client.diagnostics(uri)) == []
    assert [each["label"] for each in client.at("completion", uri, 1, 27)["items"]] == ["rain"]
    assert [each["label"] for each in client.at("completion", uri, 1, 35)["items"]][:2] == ["wet", "dry"]
    assert span(client.at("definition", uri, 1, 36)[0]) == (0, 8, 11)
    save(tmp_path / "sky.bif", bif.replace("0.2,", "oops,"))
    client.notify("textDocument/didSave", textDocument={"uri": uri})
    (found,) = errors(client.diagnostics(uri))
    assert found[:3] == (0, 17, 26) and found[3].startswith("sky.bif:3: ")


def test_typing_in_a_large_file_queues_no_checks_and_fills_no_cache(start, tmp_path):
    cache = tmp_path / "cache"
    client = start(os.environ | {"EDUCE_CACHE": str(cache)}).initialize(tmp_path)
    text = "".join(f"rule r{n}: if a{n} then a{n + 1}\n" for n in range(10_000)) + "fact a0\n"
    uri, typed, waiting = client.open((tmp_path / "large.kb").as_uri(), text), "rule last: if a10000 and nothing", []
    for length in range(1, len(typed) + 1):
        client.change(uri, text + typed[:length])
        waiting.append(client.start("textDocument/semanticTokens/full", textDocument={"uri": uri}))
    assert client.at("completion", uri, 10_001, 20)["items"][0]["label"] == "a10000"
    assert "unfinished" in errors(client.diagnostics(uri))[0][3]
    assert len(client.published) <= 2
    replies = list(map(client.reply, waiting))
    assert "result" in replies[-1] and sum("result" in each for each in replies) < len(typed) / 2
    assert {each["error"]["code"] for each in replies if "error" in each} == {-32801}  # ContentModified
    assert len(list(cache.iterdir())) == 2  # the grammar, as Lark analysed it and as plain tables


@pytest.mark.parametrize(("steps", "status"), [(["shutdown", "exit"], 0), (["exit"], 1), ([], 1)])
def test_the_exit_status(client, steps, status):
    if "shutdown" in steps:
        assert client.request("shutdown") is None
    if "exit" in steps:
        client._send(method="exit")
    else:
        client.process.stdin.close()
    assert client.process.wait(60) == status


def test_a_missing_extra_is_named_on_stderr():
    code = "import sys; sys.modules['pygls'] = None; from educe.cli import main; main(['lsp'])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, input="")
    assert (done.returncode, done.stdout) == (2, "")
    assert 'pip install ".[lsp]"' in done.stderr and "Traceback" not in done.stderr
