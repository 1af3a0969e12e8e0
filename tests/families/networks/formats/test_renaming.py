from educe.families.networks.formats.renaming import legal_names
from educe.models.network import Network, Node


def renamed(*nodes):
    return legal_names(Network(nodes))


def decision(name, states=("go",), parents=(), label=""):
    return Node(name, "decision", states, parents, label=label)


def test_illegal_names_change_and_stay_in_the_label():
    names = ["Größe_1", "X-ray result?", "12", "2020-01-02", "not", "_x", "???"]
    network = renamed(*map(decision, names), decision("a.b", parents=("12", "not"), label="Two\nlines"))
    assert [(node.name, node.label) for node in network.nodes] == [
        ("Größe_1", ""),
        ("X-ray-result", "X-ray result?"),
        ("node-12", "12"),
        ("node-2020-01-02", "2020-01-02"),
        ("node-not", "not"),
        ("node-_x", "_x"),
        ("node-unnamed", "???"),
        ("a-b", "Two lines (a.b)"),
    ]
    assert network["a-b"].parents == ("node-12", "node-not")


def test_no_name_in_a_clash_can_be_taken_for_another():
    network = renamed(*map(decision, ["A", "a", "a_1", "b c", "b_c"]))
    assert [node.name for node in network.nodes] == ["A-2", "a-3", "a_1", "b-c-1", "b_c"]


def test_states_are_made_distinct_and_printable():
    [node] = renamed(decision("g", ("AA", "Aa", "aa", "true", "yes", "<5", "", "a\x1b\nb"))).nodes
    assert node.states == ("AA-1", "Aa-2", "aa-3", "true-1", "yes-2", "<5", "state", "a\\x1b b")
