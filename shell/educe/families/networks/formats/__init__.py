"""Other tools' Bayesian networks and influence diagrams: BIF, XMLBIF, Hugin .net and GeNIe .xdsl."""

from educe.netfiles.formats import NetworkFile, is_network_file, read_network, read_network_file
from educe.netfiles.renaming import legal_name, legal_names

__all__ = ["NetworkFile", "is_network_file", "legal_name", "legal_names", "read_network", "read_network_file"]
