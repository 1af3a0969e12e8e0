import re

import numpy as np
import pytest

from network_files import XDSL, XDSL_MORE, XMLBIF, assert_mowing, fault, notes, read

DOCTYPE = """<!DOCTYPE BIF [ <!ELEMENT BIF (NETWORK)*>
<!ATTLIST VARIABLE TYPE (nature|decision|utility) "nature"> ]><BIF """


@pytest.mark.parametrize(
    "text",
    [
        XMLBIF,
        XDSL,
        f"\n\n{XMLBIF}",
        XMLBIF.replace("<BIF ", DOCTYPE),
        XMLBIF.replace("Did it", "description = Did&#32;it"),
        XMLBIF.replace("<NAME>tap", "<NAME>\n tap "),
        XMLBIF.replace("<GIVEN>rain</GIVEN></DEF", "<GIVEN>rain</GIVEN><TABLE>0 0 0 0</TABLE></DEF"),
        re.sub("</?[A-Z]+", lambda tag: tag[0].lower(), XMLBIF),
    ],
    ids=range(8),
)
def test_an_influence_diagram(text):
    assert_mowing(read(text))
    assert notes(text) == []


def test_noisy_max_rows_follow_the_strengths():
    noisy = read(XDSL_MORE)["mud"].noisy
    assert noisy.descending
    np.testing.assert_allclose(noisy.leak, [0.01, 0.04, 0.95])
    np.testing.assert_allclose(noisy.links[0], [[0.5, 0.3, 0.2], [0, 0, 1]])
    np.testing.assert_allclose(noisy.links[1], [[0, 0, 1], [0.4, 0.4, 0.2], [0.1, 0.2, 0.7]])


def test_without_strengths_the_rows_follow_the_states():
    noisy = read(re.sub("<strengths>.*", "", XDSL_MORE))["mud"].noisy
    np.testing.assert_allclose(noisy.links[1], [[0.4, 0.4, 0.2], [0.1, 0.2, 0.7], [0, 0, 1]])


def test_a_deterministic_node():
    assert read(XDSL_MORE)["boots"].table[..., 0].tolist() == [[1, 1, 1], [0, 0, 1]]


def test_nested_weights_multiply_and_add():
    network = read(XDSL_MORE)
    assert (network["lawn"].weight, network["fee"].weight) == (3 * 0.5, 3 * 2 + 0.25)
    assert "total" not in network
    assert [line for line, _ in notes(XDSL_MORE)] == [17, 18]


def test_what_is_left_out_is_noted():
    text = XDSL.replace('id="tap"', 'id="tap" diagtype="observation"').replace("</nodes>", "</nodes><cases/>")
    assert sorted(notes(text)) == [(4, "left out the attribute diagtype"), (9, "left out <cases>")]
    saved = XMLBIF.replace("Did it rain?", "observed yes")
    assert (notes(saved), read(saved)["rain"].label) == ([(3, "left out the property observed")], "")


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE BIF [<!ENTITY a "1"><!ENTITY b "&a;&a;">]>',
        '<!DOCTYPE BIF [<!ENTITY b SYSTEM "{file}">]>',
        '<!DOCTYPE BIF [<!ENTITY % p SYSTEM "{file}"> %p;]>',
        '<!DOCTYPE BIF SYSTEM "{file}">',
    ],
)
def test_entities_are_refused(doctype, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("garden")
    text = XMLBIF.replace("<BIF ", doctype.format(file=other.as_uri()) + "<BIF ").replace("garden", "&b;")
    fault(text, "cannot import XML entities or external references")


@pytest.mark.parametrize(
    ("old", "new", "message", "found"),
    [
        ("0.5 0.5", "0.4 0.5", "where rain is no, tap is low sums to 0.9", "0.4 0.5"),
        ("0.5 0.5", "0.5", "needs 12 numbers, but has 11", "0.8"),
        ("0.5 0.5", "0.5 <ROW/>0.5", "<ROW> inside <TABLE>", "<ROW"),
        ("<FOR>tap", "<FOR>top", "no node named top", "top"),
        ("<FOR>tap</FOR>", "", "<DEFINITION> has no <FOR>", "<DEF"),
        ("<FOR>tap</FOR>", "<FOR>tap</FOR><TABLE/>", "a second <TABLE>", "<TABLE>0.6"),
        ("<FOR>tap</FOR>", "<FOR>tap</FOR> rain", "did not expect rain", "<DEF"),
        ("<TABLE>0.2 0.8</TABLE>", "", "rain has no table", "rain"),
        ("<GIVEN>rain</GIVEN></DEF", "<GIVEN>rain</GIVEN><TABLE>1 0 0 1</TABLE></DEF", "preset policy", "1 0"),
        ('TYPE="decision"', 'TYPE="continuous"', "the continuous variable mow", "<VARIABLE"),
        ('VERSION="0.3"', 'VERSION="0.2"', "version 0.2 of XMLBIF", "<BIF"),
        ("</BIF>", "<NETWORK/></BIF>", "a second <NETWORK>", "<NETWORK/>"),
        ("</NETWORK></BIF>", "", "ends too early: expected </NETWORK>", ""),
        ("</NETWORK>", "</NETWOK>", "mismatched tag", "NETWOK"),
        ("BIF", "PMML", "XML that starts with <PMML>", "<PMML"),
    ],
)
def test_xmlbif_faults(old, new, message, found):
    fault(XMLBIF.replace(old, new), message, found)


@pytest.mark.parametrize(
    ("old", "new", "message", "found"),
    [
        ("0.5 0.5", "0.4 0.5", "where rain is no, tap is low sums to 0.9", "0.4 0.5"),
        ("0.1 0.2 0.7", "0.1 0.1 0.7", "where tap is high sums to 0.9", "0.1 0.1"),
        ("0 1 1 2 0", "0 1 1 2 2", "each state of tap once", "<strengths"),
        ("off off on", "off of on", "boots has no state of", "of on"),
        ("off off on", "off on", "needs 6 resulting states, but has 5", "<resulting"),
        ("<nodes>", '<nodes><equation id="x"/>', "the continuous (equation) node x", "<equation"),
        ("noisymax", "noisyadder", "the noisy-adder node mud", "<noisyadder"),
        ("</nodes>", '</nodes><dynamic numslices="5"/>', "a dynamic network", "<dynamic"),
        ('id="tap"', 'id="tap" dynamic="plate"', "a dynamic network", "<cpt"),
        ('<state id="low"/>', "<state/>", "<state> has no id", "<state/>"),
        ('<state id="high"/>', '<state id="high"/><intervals/>', "<intervals> inside <cpt>", "<intervals"),
        ("<weights>0.5 2</weights>", "<expressions/>", "expression that combines utilities in work", "<mau"),
        ("lawn fee", "lawn rain", "weights that depend on a node", "rain"),
        ("lawn fee", "lawn total", "no utility named total before work", "total"),
        ("0.5 2<", "0.5<", "needs 2 numbers", "0.5<"),
        ("3 0.25", "1e308 1", "weight of fee is not a finite number", ""),
        ('app="GeNIe"', 'app="aGrUM 3.3.1"', "that aGrUM wrote", '<cpt id="grass"'),
    ],
)
def test_xdsl_faults(old, new, message, found):
    fault(XDSL_MORE.replace(old, new), message, found)


def test_recall_that_the_arcs_do_not_give_is_noted():
    later = '<VARIABLE TYPE="decision"><NAME>rake</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>'

    def with_arcs(given):
        return XMLBIF.replace("</NETWORK>", f"{later}<DEFINITION><FOR>rake</FOR>{given}</DEFINITION></NETWORK>")

    ((_, note),) = notes(with_arcs(""))
    assert "rake is taken to know rain and mow" in note and "LIMID" in note
    assert notes(with_arcs("<GIVEN>rain</GIVEN><GIVEN>mow</GIVEN>")) == []
