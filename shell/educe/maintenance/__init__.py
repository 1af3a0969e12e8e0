"""Looking after a knowledge base: what an edit changed, and which certainty factors fit a file of cases."""
