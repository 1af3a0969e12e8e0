"""The plain wording: the same records, for the person who is advised.

It has no certainty factors, names of rules or notation. All of its own words are in `phrases`, and the rest come from
the knowledge base's `means` texts, questions and descriptions.
"""
