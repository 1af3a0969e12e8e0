"""Families of models, as sources of evidence: beliefs go in, and rules read what comes out.

Each folder is one family, and `language.registry` lists them. Its `__init__` describes it, `check` checks its
declarations and `queries` the functions that ask it, `source` answers them, and `view` serves the API. The rest
of educe knows a family through `protocol`, and imports nothing of it but its view and its file formats.
"""
