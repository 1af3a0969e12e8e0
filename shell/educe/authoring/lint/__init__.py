"""Finds what is legal in a knowledge base, but is probably a mistake."""
