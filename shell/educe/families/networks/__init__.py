"""Bayesian networks and influence diagrams."""
