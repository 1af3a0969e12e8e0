"""One case put to a knowledge base: its facts, its interview, its results and their report.

`Base` is what all cases share, and `Case` is the state of one. Each other module does one job with those two.
"""
