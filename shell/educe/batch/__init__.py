"""Many cases at once, one a row: over numpy columns where that is exact, and otherwise row by row.

`running` is the way in. `files` reads and writes the files of `educe batch`.
"""
