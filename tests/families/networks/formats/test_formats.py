import gzip
import random
import re

import pytest

from educe.errors import LoadError
from educe.families.networks.formats import is_network_file
from network_files import BIF, NET, XDSL, XDSL_MORE, XMLBIF, assert_garden, fault, read

each_format = pytest.mark.parametrize("text", [BIF, NET, XMLBIF, XDSL_MORE], ids=["bif", "net", "xmlbif", "xdsl"])


@each_format
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_however_it_was_saved(text, encoding, ending):
    data = text.replace("\n", ending).encode(encoding)
    assert is_network_file(data)
    assert_garden(read(data))
    assert_garden(read(gzip.compress(data)))
    assert read(text.replace("dry", "sèche").encode(encoding))["grass"].states == ("wet", "sèche")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "the file is empty"),
        (b"a,b\n1,2\n", "not how a network's file starts"),
        (b"// ~->[DNET-1]->~\nbnet a { }", "Netica's .dne"),
        (b'belief network "a"', ".dsc"),
        (b"BAYES\n2\n", "UAI"),
        (b"network a { }", "has no nodes"),
        (gzip.compress(BIF.encode(), mtime=0)[:-9], "damaged"),
        (gzip.compress(BIF.encode(), mtime=0)[:-8] + bytes(8), "damaged"),
    ],
    ids=range(8),
)
def test_other_files(data, message):
    fault(data, message)


def test_a_controller_is_no_network():
    assert not is_network_file(b"// net\nFUNCTION_BLOCK a")
    assert not is_network_file(b"% node\n[System]")


def test_unpacking_stops_at_the_limit():
    megabyte = gzip.compress(b" " * 2**20)
    fault(megabyte * 3200, "limit of 64 MB")


@pytest.mark.parametrize(
    ("states", "parents", "message"),
    [(2, 30, "2,147,483,648 numbers"), (1, 70, "limit of 30 parents"), (10_001, 1, "limit of 10,000 names")],
)
def test_a_huge_table_is_refused_before_it_is_made(states, parents, message):
    listed = " ".join(map(str, range(states)))
    text = "".join(f"variable v{i} {{ type discrete [{states}] {{ {listed} }}; }}\n" for i in range(parents + 1))
    given = " ".join(f"v{i}" for i in range(parents + 1))
    fault(f"{text}probability ({given}) {{ default 1 {'0 ' * (states - 1)}; }}", message)


def test_a_noisy_node_may_have_many_parents():
    causes = "".join(
        f'<cpt id="c{i}"><state id="y"/><state id="n"/><probabilities>1 0</probabilities></cpt>' for i in range(100)
    )
    parents = " ".join(f"c{i}" for i in range(100))
    effect = f"""<noisymax id="e"><state id="y"/><state id="n"/><parents>{parents}</parents>
        <parameters>{"0.5 0.5 0 1 " * 100} 0 1</parameters></noisymax>"""
    assert len(read(f"<smile><nodes>{causes}{effect}</nodes></smile>")["e"].noisy.links) == 100


@each_format
def test_names_are_limited(text):
    fault(text.replace("dry", "y" * 100_001), "limit of 100,000 characters")


def test_nesting_is_limited():
    fault(XDSL.replace("<submodel", "<submodel>" * 5000), "levels of nesting")


@each_format
def test_a_file_cut_short_is_refused(text):
    for length in range(len(text.rstrip())):
        with pytest.raises(LoadError):
            read(text[:length])


@each_format
def test_mutations_give_a_network_or_a_placed_error(text):
    chance = random.Random(1)
    pieces = re.findall(r"<[^>]*>|[\w.]+|\s+|.", text)
    spare = [*pieces, '"', "\\", "\0", "é", "&", "/*", "%", "1e999", "-1", "nan", "default", "property"]
    for _ in range(600):
        changed = list(pieces)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(changed))
            changed[at : at + chance.randint(0, 2)] = chance.sample(spare, chance.randint(0, 2))
        mutant = "".join(changed)
        try:
            assert read(mutant).nodes
        except LoadError as error:
            [found] = error.diagnostics
            assert 1 <= found.line <= mutant.count("\n") + 1
            assert 1 <= found.column <= len(found.source) + 1
