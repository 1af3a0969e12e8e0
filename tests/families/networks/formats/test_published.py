"""Other people's files, against pyAgrum's reading of them and against the figures in their text."""

import gzip
import re

import numpy as np
import pytest

from educe.families.networks.formats import read_network
from network_files import BIF, fault, read

NETWORKS = [
    *(f"{name}.bif.gz" for name in ("alarm", "andes", "asia", "hepar2", "pathfinder", "pigs", "win95pts")),
    *("agrum_alarm.net", "agrum_test1.net", "amidst_asia.net", "grain_chest_clinic.net", "grain_golf.net"),
    *("unbbayes_ChestClinicNetica.net", "agrum_dog.bifxml", "bayesnetsjl_sample_bn.xdsl", "crema_alloy.bif"),
]


@pytest.fixture
def gum():
    return pytest.importorskip("pyagrum")


def load(shared, name):
    path = shared / "data" / "networks" / name
    return read_network(path, path.read_bytes())


def assert_as_peer(network, peer, compare_states=True):
    assert set(network.index) == set(peer.names())
    for node in network.nodes:
        assert set(node.parents) == {peer.variable(i).name() for i in peer.parents(node.name)}
        if node.kind == "decision":
            assert peer.isDecisionNode(node.name)
            continue
        tensor = peer.utility(node.name) if node.kind == "utility" else peer.cpt(node.name)
        axes = list(reversed(tensor.names))
        table = tensor.toarray().transpose([axes.index(name) for name in (*node.parents, node.name)])
        if node.kind == "utility":
            np.testing.assert_allclose(node.table, table[..., 0])
            continue
        assert not compare_states or node.states == tuple(peer.variable(node.name).labels())
        np.testing.assert_allclose(node.table, table / table.sum(axis=-1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize("name", NETWORKS)
def test_networks_agree_with_pyagrum(name, shared, gum, tmp_path):
    data = (shared / "data" / "networks" / name).read_bytes()
    text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
    if awkward := name == "crema_alloy.bif":  # pyAgrum cannot read states such as 3+ and _0.99_1]
        text = re.sub(r"[_\[][-0-9._]+\]|3\+", lambda state: "s" + state[0].encode().hex(), text)
    copy = tmp_path / name.removesuffix(".gz")
    copy.write_text(text)
    assert_as_peer(load(shared, name), gum.loadBN(str(copy)), compare_states=not awkward)


@pytest.mark.parametrize("name", ["agrum_OilWildcatter.xml", "agrum_decAsia.xml", "crema_net1.xml"])
def test_influence_diagrams_agree_with_pyagrum(name, shared, gum):
    assert_as_peer(load(shared, name), gum.loadID(str(shared / "data" / "networks" / name)))


@pytest.mark.parametrize("suffix", ["bif", "net", "bifxml"])
def test_what_pyagrum_writes(suffix, gum, tmp_path):
    gum.initRandom(1)
    peer = gum.fastBN("a[2]->d[3]<-b[4];c[3]->d->e[2]<-a")
    path = tmp_path / f"random.{suffix}"
    gum.saveBN(peer, str(path))
    assert_as_peer(read(path.read_bytes()), peer)


def test_the_order_of_a_bif_table_agrees_with_pyagrum(gum, tmp_path):
    path = tmp_path / "garden.bif"
    path.write_text(BIF[: BIF.index("(yes, off)")] + "table 0.8 0.9 0.99 0.0 0.5 0.7 0.2 0.1 0.01 1.0 0.5 0.3; }")
    assert_as_peer(read(path.read_bytes()), gum.loadBN(str(path)))


def test_genie_varies_the_last_parent_fastest(shared):
    # pyAgrum is no judge here: it takes the first parent of an .xdsl table for the fastest.
    pinball = load(shared, "agrum_Pinball.xdsl")
    vending, rentals, sell = pinball["TotalRevenue"].table
    assert (sell == 200).all()
    assert (rentals[0] == 490).all() and (rentals[1] == 205).all()  # at a high rent and a low one
    assert (vending[0] == vending[1]).all()  # the rent plays no part
    assert pinball.decisions == ("BusinessDecision", "Location", "Setting")
    benefits = load(shared, "agrum_benefits.xdsl")
    np.testing.assert_allclose(benefits["Maintenance"].table[..., 0], [[0.862, 0.546], [0.804, 0.261]])


def test_car_buyer_agrees_with_the_comment_on_each_row(shared):
    network = load(shared, "unbbayes_car_buyer.net")
    assert network.decisions == ("D1", "D2", "D3")
    checked = 0
    for block in (shared / "data" / "networks" / "unbbayes_car_buyer.net").read_text().split("potential (")[1:]:
        node = network[block[:2]]
        for numbers, labels in re.findall(r"(.*)%  (.*)", block):
            row = tuple(map(network.state, node.parents, labels.split("  ")))
            np.testing.assert_allclose(node.table[row], np.array(re.findall(r"-?[0-9.]+", numbers), float), atol=1e-4)
            checked += 1
    assert checked == 48 + 8 + 64


def test_carpo_lacks_a_table_and_is_noisy_max(shared):
    text = (shared / "data" / "networks" / "agrum_carpo.bif").read_text()
    fault(text, "N117 has no table", "N117")
    network = read(re.sub(r"variable N117 .*?\n}", "", text, flags=re.DOTALL))
    assert sum(node.noisy is not None for node in network.nodes) == text.count("function max")
    noisy = network["N40"].noisy
    np.testing.assert_allclose(noisy.leak, [0.95, 0.025, 0.025], atol=1e-6)
    np.testing.assert_allclose(noisy.links, [[[1, 0, 0], [0.1, 0.7, 0.2]], [[1, 0, 0], [0.03, 0.02, 0.95]]], atol=1e-6)
