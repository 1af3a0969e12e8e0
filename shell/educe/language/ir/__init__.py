"""The checked knowledge base, and what later stages need in order to read it."""
