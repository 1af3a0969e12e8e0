"""Turns a checked knowledge base into Python functions, which `tms` and `engine` run on a store.

From the bottom up: `code` writes one function, `lowering` a condition in it, `joins` the loops around that, and
`clauses` a whole rule. `procedure` combines one attribute's rules, and `program` holds all the procedures.
"""
