"""Reasoning on top of the JTMS: what to ask next, which action fires, and what holds under ties and assumptions."""
