"""Why, how, why not, what if, abduction and conflicts.

Each goes through three stages, and none reads the text of the one before: records are found (`proofs`, `attempts`),
they are worded as a tree (`how`, `why_not`), and the tree is printed (`outline`). Small explanations have the first
two stages in one module. `wording` words single conditions and values for all of them.
"""
