import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pygraphviz
import pytest
from click.testing import CliRunner

import educe
from educe.authoring.graphs import graph as limits
from educe.cli import main

KB = """
attribute bird: yes/no ask "A bird?"  attribute penguin: yes/no  attribute hurt: yes/no  attribute caged: yes/no
attribute age: number  attribute spare: yes/no
rule birds: if bird and not caged unless penguin then flies cf 0.8
rule wounds overrides birds: if hurt and age > 9 then not flies cf 0.5
table sizes given age then size: < 1 -> small  otherwise -> large
advice if flies: "Shut the window."
goal flies
"""
NETWORK = """network home:
  node rain: yes 0.2, no 0.8
  node wet given rain: yes -> yes 0.9, no 0.1   no -> yes 0.1, no 0.9
  observe wet
"""
BIF = """network n { }
variable rain { type discrete [ 2 ] { yes, no }; }
variable wet { type discrete [ 2 ] { yes, no }; }
probability ( rain ) { table 0.2, 0.8; }
probability ( wet | rain ) { (yes) 0.9, 0.1; (no) 0.1, 0.9; }
"""


def texts(label):
    return [text for text in ElementTree.fromstring(f"<p>{label.strip()[1:-1]}</p>").itertext() if text.strip()]


def read(dot):
    """As Graphviz parses it: each node's attributes by its first line, and each edge's by its ends."""
    parsed = pygraphviz.AGraph(string=dot)
    lines = {name: texts(label) for name, label in re.findall(r"^  (n\d+) \[label=(<.*>), ", dot, re.MULTILINE)}
    assert set(lines) == set(parsed.nodes())
    nodes = {lines[node][0]: {**node.attr.to_dict(), "lines": lines[node][1:]} for node in parsed.nodes()}
    return nodes, {(lines[edge[0]][0], lines[edge[1]][0]): edge.attr.to_dict() for edge in parsed.edges()}


def shown(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def run(*arguments):
    return CliRunner().invoke(main, ["graph", *map(str, arguments)])


def test_a_knowledge_base():
    nodes, edges = read(educe.graph(educe.loads(KB)).dot())
    assert {ends: each.get("arrowhead") or "" for ends, each in edges.items()} == {
        ("bird", "birds"): "",
        ("caged", "birds"): "odot",
        ("penguin", "birds"): "odiamond",
        ("wounds", "birds"): "tee",
        ("birds", "flies"): "",
        ("hurt", "wounds"): "",
        ("age", "wounds"): "",
        ("wounds", "flies"): "tee",
        ("age", "sizes"): "",
        ("sizes", "size"): "",
        ("flies", "Shut the window."): "",
    }
    assert [name for name, node in nodes.items() if node.get("peripheries") == "2"] == ["flies"]
    assert nodes["bird"]["fillcolor"] != nodes["spare"]["fillcolor"] == nodes["hurt"]["fillcolor"]
    assert "cf -0.5" in edges["wounds", "flies"]["label"]


@pytest.mark.parametrize(
    ("about", "kept"),
    [
        ("SIZE", {"age", "sizes", "size"}),
        ("wounds", {"hurt", "age", "wounds"}),
        ("caged", {"caged", "birds", "flies", "Shut the window."}),
    ],
)
def test_about(about, kept):
    assert set(read(educe.graph(educe.loads(KB), about).dot())[0]) == kept


def test_models_causes_and_actions():
    text = NETWORK + "rule r: if probability(home.rain) > 0.5 then soaked  cause leak explains soaked\n"
    text += "attribute mop: yes/no action dry: when abduced(leak) do tell mop"
    edges = read(educe.graph(educe.loads(text)).dot())[1]
    chain = ["wet", "home", "r", "soaked", "leak", "dry", "mop"]
    assert set(edges) == set(zip(chain, chain[1:], strict=False))
    assert edges["soaked", "leak"]["dir"] == "back"


def test_a_crowded_attribute_is_drawn_by_value_and_stays_connected():
    rules = "".join(f"rule r{n}: if sign is s{n} then fault is f{n}\n" for n in range(7))
    text = f"attribute sign: one of {', '.join(f's{n}' for n in range(7))}\n{rules} rule any: if known fault then bad"
    kb = educe.loads(text)
    assert set(read(educe.graph(kb, "fault is f3").dot())[0]) == {"sign is s3", "r3", "fault is f3"}
    assert "sign is s3" in read(educe.graph(kb, "bad").dot())[0]


def test_a_sheaf_of_edges_becomes_notes():
    rules = "".join(f"attribute a{n}: yes/no rule r{n}: if a{n} and on then x cf 0.5\n" for n in range(45))
    nodes, edges = read(educe.graph(educe.loads("attribute on: yes/no " + rules)).dot())
    assert set(edges) == {(f"a{n}", f"r{n}") for n in range(45)}
    assert nodes["r7"]["lines"] == ["← on", "→ x (cf 0.5)"]


def test_a_proof_draws_what_is_shared_once():
    text = """attribute a: yes/no attribute e: yes/no rule p: if a then b cf 0.5
    rule q: if b then c cf 0.8 rule r: if b unless e then not c cf 0.4"""
    drawn = educe.graph(educe.loads(text).consult({"a": True}).how("c"))
    nodes, edges = read(drawn.dot())
    assert len(nodes) == len(drawn.nodes) == 7
    assert {head for tail, head in edges if tail == "b"} == {"rule q", "rule r"}
    assert nodes["rule r"]["lines"] == ["0.5 × -0.4 = -0.2"]
    assert nodes["c"]["lines"][0] == "cf 0.25"  # (0.4 - 0.2) / (1 - 0.2)
    assert edges["rule r", "c"]["arrowhead"] == "tee"
    assert ("assuming that not e", "rule r") in edges


def test_a_proof_words_what_is_disbelieved_as_its_denial():
    text = """attribute a: yes/no attribute x: number attribute e: yes/no
    rule p: if not a unless x > 5 or e then not c cf 0.5"""
    nodes, edges = read(educe.graph(educe.loads(text).consult({"a": False, "x": 1, "e": False}).how("c")).dot())
    assert {"not a", "not c", "not e", "x <= 5"} <= set(nodes) and not {"a", "c", "e", "x > 5"} & set(nodes)
    assert nodes["not c"]["lines"][0] == "cf 0.5"
    assert not any("cf -" in line for node in nodes.values() for line in node["lines"])
    assert not edges["not a", "rule p"].get("arrowhead") and not edges["rule p", "not c"].get("arrowhead")
    assert ">not<" in edges["not e", "rule p"]["label"]


def test_a_deep_proof():
    text = "attribute x0: yes/no " + "".join(f"rule r{n}: if x{n} then x{n + 1} " for n in range(1500))
    drawn = educe.graph(educe.loads(text).consult({"x0": True}).how("x1500"))
    assert (len(drawn.nodes), drawn.dot().count(" -> ")) == (3001, 3000)
    with pytest.raises(educe.LimitError, match="3,001 nodes.*one of its steps"):
        drawn.svg()


@pytest.mark.parametrize(("name", "text"), [("home.kb", NETWORK), ("home.bif", BIF)])
def test_posteriors(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    nodes, edges = read(run(tmp_path / name, "--tell", "wet").output)
    assert nodes["rain"]["lines"] == ["yes", "0.692", "no", "0.308"]  # 0.18 / (0.18 + 0.08)
    assert nodes["wet"]["lines"][0] == "observed"
    assert set(edges) == {("rain", "wet")}
    assert read(run(tmp_path / name, "--about", "home").output)[0]["rain"]["lines"] == ["yes or no"]


def test_an_influence_diagram_has_the_usual_shapes():
    nodes, _ = read(run("airport", "--about", "airport").output)
    assert [nodes[name]["shape"] for name in ("ground", "site", "cost")] == ["ellipse", "box", "diamond"]


def test_text_stays_text():
    written = [
        r"\N \l \G \\ a\\",
        '"q" <b>x</b> <br/> ]]> -->',
        "&amp; &#65; a&b {{x|y}}",
        "日本語 עברית 😀",
        "a\x1bb\uffff",
    ]
    quoted = [text.replace("\\", "\\\\").replace('"', '\\"') for text in written]
    text = f'title "{quoted[0]}" attribute a: yes/no attribute t: text ' + "".join(
        f'advice if a: "{each}" ' for each in quoted
    )
    found = shown(educe.graph(educe.loads(text + f'rule r: if t is "{quoted[2]}" then x')).svg())
    assert found.count(written[0]) == 2
    assert {written[1], "&amp; &#65; a&b {x|y}", written[3], "a\\x1bb\ufffd"} <= set(found)
    assert any("&amp; &#65;" in each and each.startswith('"') for each in found)


@pytest.mark.parametrize("name", educe.examples())
def test_every_example_and_its_tests_proofs_are_valid_dot(name):
    kb = educe.load(name)
    assert read(educe.graph(kb).dot())[1]
    for test in kb._base.rulebase.tests:
        consultation = kb.consult()
        consultation._case.give_all(fact for step in test.steps[:1] if step.word != "append" for fact in step.facts)
        assert read(educe.graph(consultation.how()).dot())[0]


def test_output_does_not_depend_on_the_process():
    command = [sys.executable, "-m", "educe", "graph", "infection", "--format", "svg"]
    first, second = (subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONHASHSEED": s}) for s in "12")
    assert first.stdout == second.stdout
    assert "classes" in shown(first.stdout)
    assert first.stderr == b""


def test_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("birds.kb").write_text(KB)
    Path("link.svg").symlink_to("birds.kb")
    assert run("birds.kb", "-o", "x.dot").output == "Wrote x.dot.\n"
    assert Path("x.dot").read_text("utf-8") == run("birds.kb").output
    assert run("birds.kb", "-o", "x.SVG").exit_code == 0
    assert "flies" in shown(Path("x.SVG").read_bytes())
    for arguments, message in [
        (["-o", "birds.kb"], "must end in .svg"),
        (["-o", "link.svg"], "link to a knowledge base"),
        (["-o", "x.dot", "--format", "svg"], "does not fit"),
        (["-o", "nowhere/x.dot"], "cannot write"),
        (["--about", "fliez"], "Did you mean flies?"),
        (["--about", "flies", "--how", "flies"], "either --about or --how"),
        (["--tell", "bird"], "has no network"),
        (["--how", "fliez"], "flies"),
    ]:
        result = run("birds.kb", *arguments)
        assert (result.exit_code, message in result.output) == (2, True), result.output
    assert Path("birds.kb").read_text() == KB


def test_without_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    drawn = educe.graph(educe.loads(KB))
    assert drawn.dot().startswith("digraph")
    assert drawn._repr_svg_() is None
    assert 'pip install ".[plots]"' in capsys.readouterr().err


def test_a_slow_layout_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.001)
    with pytest.raises(educe.LimitError, match="not laid out within.*--about"):
        educe.graph(educe.loads(KB)).svg()
