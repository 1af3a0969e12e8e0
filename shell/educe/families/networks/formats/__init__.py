"""Other tools' Bayesian networks and influence diagrams: BIF, XMLBIF, Hugin .net and GeNIe .xdsl."""

from educe.families.networks.formats.detection import NetworkFile, is_network_file, read_network, read_network_file
from educe.families.networks.formats.renaming import legal_name, legal_names

__all__ = ["NetworkFile", "is_network_file", "legal_name", "legal_names", "read_network", "read_network_file"]
