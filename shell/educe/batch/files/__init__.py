"""Runs a knowledge base over a file of cases, a part at a time, in this process or on a Dask cluster."""

from educe.extras import need

need("polars", "batch", "educe batch")
