import gzip
import re
from importlib.resources import files

import numpy as np
import pytest

import educe
from educe.families.networks.formats.renaming import legal_names
from educe.families.networks.view import sources
from educe.importers import convert
from educe.importers.network_writer import to_text
from educe.models.network import Network, Node, NoisyMax
from network_files import BIF, NET, XDSL, XDSL_MORE, XMLBIF, read

# Every word that the grammar knows, and spellings that look like numbers, dates or syntax.
GRAMMAR = files("educe.grammar").joinpath("educe.lark").read_text("utf-8")
WORDS = sorted(set(re.findall(r'"([a-z]+)"i', GRAMMAR)))
ODD = [
    "0",
    "-1",
    "1.5",
    "1.50",
    "01",
    "1e5",
    "1e+20",
    "2020-01-02",
    "a-",
    "_a",
    "<5",
    'say "x"',
    "a\\n",
    "{x}",
    "#",
    "é",
]
ODD += [
    "Any",
    "leak",
    "very",
    "at",
    "all",
    "today",
    "TRUE",
    "noisy-max",
    "naive_bayes",
    "consistent_with",
    "e",
    "pi",
    "max",
    "\x1b[2J",
]


def reloaded(network):
    """The network that the language makes of the text."""
    [source] = sources(educe.loads(to_text(network, "n", "n.bif"))._base.rulebase)
    return source.network


def assert_round_trip(network):
    expected, found = legal_names(network), reloaded(network)
    assert list(found.index) == list(expected.index)
    assert found.decisions == expected.decisions
    for old, new in zip(expected.nodes, found.nodes, strict=True):
        assert (new.kind, new.parents, new.weight, new.label) == (old.kind, old.parents, old.weight, old.label)
        assert new.states == old.states
        np.testing.assert_array_equal(new.table, old.table)
        if old.noisy:
            for mine, theirs in zip(
                (new.noisy.leak, *new.noisy.links), (old.noisy.leak, *old.noisy.links), strict=True
            ):
                np.testing.assert_array_equal(mine, theirs)


def test_the_text():
    assert to_text(read(XDSL_MORE), "my garden", "garden.xdsl") == (
        """# Imported from garden.xdsl.

network my-garden:
  node rain "Did it rain?": yes 0.2, no 0.8
  node tap: off 0.6, low 0.3, high 0.1
  node grass given rain, tap:
    yes, off -> wet 0.8, dry 0.2
    yes, low -> wet 0.9, dry 0.1
    yes, high -> wet 0.99, dry 0.01
    no, off -> wet 0, dry 1
    no, low -> wet 0.5, dry 0.5
    no, high -> wet 0.7, dry 0.3
  decision mow given rain: now, later
  utility lawn weight 1.5 given mow, grass:
    now, wet -> -5
    now, dry -> 10
    later, wet -> 1
    later, dry -> 2
  node mud noisy-max given rain, tap:
    leak -> none 0.95, thin 0.04, deep 0.01
    rain is yes -> none 0.2, thin 0.3, deep 0.5
    tap is low -> none 0.2, thin 0.4, deep 0.4
    tap is high -> none 0.7, thin 0.2, deep 0.1
  node boots given rain, tap:
    yes, any -> on 1, off 0
    no, off -> on 0, off 1
    no, low -> on 0, off 1
    no, high -> on 1, off 0
  utility fee weight 6.25: -3
  observe all
"""
    )


def test_otherwise_stands_for_the_commonest_row():
    states = ("1", "2", "3", "4")
    network = Network(
        [Node("d", "decision", states), Node("x", "chance", ("a", "b", "c"), ("d",), np.eye(3)[[2, 1, 2, 2]])]
    )
    assert "    2 -> a 0, b 1, c 0\n    otherwise -> c 1\n" in to_text(network, "n", "n.bif")
    assert_round_trip(network)


@pytest.mark.parametrize("text", [BIF, NET, XMLBIF, XDSL], ids=["bif", "net", "xmlbif", "xdsl"])
def test_convert_goes_by_content(text, tmp_path):
    path = tmp_path / "garden.txt.gz"
    path.write_bytes(gzip.compress(text.encode()))
    posteriors = educe.loads(convert(path)).consult({"grass": "wet"}).posteriors("garden")
    rained, stayed_dry = 0.2 * (0.6 * 0.8 + 0.3 * 0.9 + 0.1 * 0.99), 0.8 * (0.3 * 0.5 + 0.1 * 0.7)
    assert posteriors["rain"]["yes"] == pytest.approx(rained / (rained + stayed_dry))


def test_noisy_max_and_weights_by_arithmetic(tmp_path):
    path = tmp_path / "garden.xdsl"
    path.write_text(XDSL_MORE)
    text = convert(path)
    assert "# Line 17: turned the sum work into weights on its utilities.\n" in text
    for kb in educe.loads(text), educe.loads(f'network garden from "{path.as_posix()}": observe all'):
        c = kb.consult({"rain": True, "tap": "high"})
        none, at_most_thin = 0.95 * 0.2 * 0.7, 0.99 * 0.5 * 0.9
        expected = {"none": none, "thin": at_most_thin - none, "deep": 1 - at_most_thin}
        assert c.posteriors("garden")["mud"] == pytest.approx(expected)
        lawn, fee = 0.99 * -5 + 0.01 * 10, -3
        assert c.value("expected-utility(garden.mow is now)") == pytest.approx(3 * (0.5 * lawn + 2 * fee) + 0.25 * fee)


@pytest.mark.parametrize("word", WORDS + ODD, ids=ascii)
def test_any_word_can_name_a_node_or_a_state(word):
    states, half = (word, "other"), [0.25, 0.75]
    noisy = NoisyMax(([half, [0.5, 0.5]],), half)
    network = Network(
        [
            Node("the-decision", "decision", states[::-1]),
            Node(word, "chance", states, table=half, label=word + " label"),
            Node("the-child", "chance", states[::-1], (word,), [half, half[::-1]]),
            Node("the-effect", "chance", states, (word,), noisy=noisy),
            Node("the-payoff", "utility", (), ("the-decision", word), [[-1e-7, 2], [3e22, -4]], weight=-2),
        ]
    )
    assert_round_trip(network)
    assert set(educe.loads(to_text(network, word, word)).consult({"the-child": "other"}).rows("the-child")) == {
        ("other",)
    }


@pytest.mark.parametrize("seed", range(25))
def test_random_tables_with_repeated_rows_read_back_exactly(seed):
    chance = np.random.default_rng(seed)
    nodes = []
    for i in range(6):
        states = tuple(map(str, range(-1, chance.integers(0, 4))))
        parents = [node for node in nodes if chance.random() < 0.6]
        rows = np.vstack([chance.dirichlet(np.ones(len(states)), 2), np.eye(len(states))[-1]])
        table = rows[chance.choice(3, [len(node.states) for node in parents], p=[0.2, 0.1, 0.7])]
        nodes.append(Node(f"v{i}", "chance", states, tuple(node.name for node in parents), table))
    assert_round_trip(Network(nodes))


def test_the_published_networks_read_back_exactly(shared):
    paths = sorted((shared / "data" / "networks").iterdir())
    assert paths
    for path in paths:
        text = path.read_bytes()
        assert_round_trip(read(re.sub(rb"(?s)variable N117 .*?\n}", b"", text)))  # carpo gives this node no table


def test_the_chest_clinic_is_the_same_in_every_file(shared):
    for name, node, state in [
        ("asia.bif.gz", "dysp", "yes"),
        ("amidst_asia.net", "D", "yes"),
        ("grain_chest_clinic.net", "D", "yes"),
        ("unbbayes_ChestClinicNetica.net", "Dyspnea", "present"),
    ]:
        c = educe.loads(convert(shared / "data" / "networks" / name)).consult()
        assert c.posteriors(name.partition(".")[0])[node][state] == pytest.approx(0.436, abs=5e-4)


def test_what_would_not_load_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "n.bif").write_text(BIF)
    monkeypatch.setenv("EDUCE_MAX_ENTRIES", "5")
    with pytest.raises(educe.Error, match="n.bif, as it would not load.*EDUCE_MAX_ENTRIES"):
        convert(tmp_path / "n.bif")


def test_a_network_whose_tree_is_too_large_loads_and_answers_as_pyagrum_does(shared, tmp_path):
    agrum, path = pytest.importorskip("pyagrum"), shared / "data" / "refused" / "link.bif.gz"
    (tmp_path / "link.bif").write_bytes(gzip.decompress(path.read_bytes()))
    peer, evidence = agrum.VariableElimination(agrum.loadBN(str(tmp_path / "link.bif"))), {"D0_56_d_p": "a"}
    peer.setEvidence(evidence)
    text = 'network n from "link.bif": observe all\ndefine p = probability(n.N56_d_f is 1)'
    found = educe.loads(text, folder=tmp_path).consult(evidence).value("p")
    assert found == pytest.approx(peer.posterior("N56_d_f")[0], abs=1e-6)
