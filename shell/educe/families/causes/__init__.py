"""Causes, and the sets of them that cover the findings."""
