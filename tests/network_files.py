"""One small network in each format, and checks that the readers' tests share."""

from pathlib import Path

import numpy as np
import pytest

from educe.errors import LoadError
from educe.families.networks.formats import read_network, read_network_file

BIF = """network garden {
}
variable rain {
  type discrete [ 2 ] { yes, no };
}
variable tap {
  type discrete [ 3 ] { off, low, high };
}
variable grass {
  type discrete [ 2 ] { wet, dry };
}
probability ( rain ) {
  table 0.2, 0.8;
}
probability ( tap ) {
  table 0.6, 0.3, 0.1;
}
probability ( grass | rain, tap ) {
  (yes, off) 0.8, 0.2;
  (no, off) 0, 1;
  (yes, low) 0.9, 0.1;
  (no, low) 0.5, 0.5;
  (yes, high) 0.99, 0.01;
  (no, high) 0.7, 0.3;
}
"""

NET = """net { node_size = (80 40); }
node rain { label = "Did it rain?"; states = ("yes" "no"); }
node tap { states = ("off" "low" "high"); }
node grass { states = ("wet" "dry"); }
decision mow { states = ("now" "later"); }
utility lawn { }
potential (rain) { data = (0.2 0.8); }
potential (tap) { data = (0.6 0.3 0.1); }
potential (grass | rain tap) {
  data = (((0.8 0.2) (0.9 0.1) (0.99 0.01))
          ((0 1) (0.5 0.5) (0.7 0.3)));
}
potential (mow | rain) { }
potential (lawn | mow grass) { data = ((-5 10) (1 2)); }
"""

XMLBIF = """<?xml version="1.0"?>
<BIF VERSION="0.3"><NETWORK><NAME>garden</NAME>
<VARIABLE TYPE="nature"><NAME>rain</NAME><PROPERTY>Did it rain?</PROPERTY>
  <OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE><NAME>tap</NAME><OUTCOME>off</OUTCOME><OUTCOME>low</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<VARIABLE TYPE="nature"><NAME>grass</NAME><OUTCOME>wet</OUTCOME><OUTCOME>dry</OUTCOME></VARIABLE>
<VARIABLE TYPE="decision"><NAME>mow</NAME><OUTCOME>now</OUTCOME><OUTCOME>later</OUTCOME></VARIABLE>
<VARIABLE TYPE="utility"><NAME>lawn</NAME><OUTCOME>0</OUTCOME></VARIABLE>
<DEFINITION><FOR>rain</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>tap</FOR><TABLE>0.6 0.3 0.1</TABLE></DEFINITION>
<DEFINITION><FOR>grass</FOR><GIVEN>rain</GIVEN><GIVEN>tap</GIVEN>
  <TABLE>0.8 0.2 0.9 0.1 0.99 0.01 <!-- après la pluie -->
         0 1 0.5 0.5 0.7 0.3</TABLE></DEFINITION>
<DEFINITION><FOR>mow</FOR><GIVEN>rain</GIVEN></DEFINITION>
<DEFINITION><FOR>lawn</FOR><GIVEN>mow</GIVEN><GIVEN>grass</GIVEN><TABLE>-5 10 1 2</TABLE></DEFINITION>
</NETWORK></BIF>
"""

XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="garden"><nodes>
<cpt id="rain"><state id="yes"/><state id="no"/><probabilities>0.2 0.8</probabilities></cpt>
<cpt id="tap"><state id="off"/><state id="low"/><state id="high"/><probabilities>0.6 0.3 0.1</probabilities></cpt>
<cpt id="grass"><state id="wet"/><state id="dry"/><parents>rain tap</parents>
  <probabilities>0.8 0.2 0.9 0.1 0.99 0.01 0 1 0.5 0.5 0.7 0.3</probabilities></cpt>
<decision id="mow"><state id="now"/><state id="later"/><parents>rain</parents></decision>
<utility id="lawn"><parents>mow grass</parents><utilities>-5 10 1 2</utilities></utility>
</nodes><extensions><genie version="1.0" app="GeNIe" name="garden">
<submodel id="sky"><name>Sky</name><node id="rain"><name>Did it rain?</name></node></submodel>
</genie></extensions></smile>
"""

# A noisy-max node whose second parent is strongest when low, then high, and idle when off; then a deterministic
# node, and a second utility under two levels of weights.
XDSL_MORE = XDSL.replace(
    "</nodes>",
    """<noisymax id="mud"><state id="deep"/><state id="thin"/><state id="none"/><parents>rain tap</parents>
  <strengths>0 1 1 2 0</strengths>
  <parameters>0.5 0.3 0.2  0 0 1
    0.4 0.4 0.2  0.1 0.2 0.7  0 0 1
    0.01 0.04 0.95</parameters></noisymax>
<deterministic id="boots"><state id="on"/><state id="off"/><parents>rain tap</parents>
  <resultingstates>on on on off off on</resultingstates></deterministic>
<utility id="fee"><utilities>-3</utilities></utility>
<mau id="work"><parents>lawn fee</parents><weights>0.5 2</weights></mau>
<mau id="total"><parents>work fee</parents><weights>3 0.25</weights></mau>
</nodes>""",
)


def as_bytes(text):
    return text.encode() if isinstance(text, str) else text


def read(text):
    return read_network(Path("garden"), as_bytes(text))


def notes(text):
    return [(note.line, note.message) for note in read_network_file(Path("garden"), as_bytes(text)).notes]


def fault(text, message, found=""):
    """Reading fails with this message, and the caret points at this text."""
    with pytest.raises(LoadError) as caught:
        read(text)
    [diagnostic] = caught.value.diagnostics
    assert diagnostic.file == "garden"
    assert message in diagnostic.message
    if found:
        assert text.split("\n")[diagnostic.line - 1][diagnostic.column - 1 :].startswith(found)


def assert_garden(network):
    assert [network[name].states for name in ("rain", "tap")] == [("yes", "no"), ("off", "low", "high")]
    assert (network["grass"].states, network["grass"].parents) == (("wet", "dry"), ("rain", "tap"))
    np.testing.assert_allclose(network["rain"].table, [0.2, 0.8])
    np.testing.assert_allclose(network["tap"].table, [0.6, 0.3, 0.1])
    np.testing.assert_allclose(network["grass"].table[..., 0], [[0.8, 0.9, 0.99], [0, 0.5, 0.7]])


def assert_mowing(network):
    assert_garden(network)
    assert network["rain"].label == "Did it rain?"
    assert network["mow"][:4] == ("mow", "decision", ("now", "later"), ("rain",))
    assert network["lawn"][:4] == ("lawn", "utility", (), ("mow", "grass"))
    assert network["lawn"].table.tolist() == [[-5, 10], [1, 2]]
