"""Syntax tree to checked knowledge base."""
