"""Knowledge bases, networks and proofs as graphs, which Graphviz lays out."""
