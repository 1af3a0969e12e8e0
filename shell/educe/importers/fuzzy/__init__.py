"""Other tools' fuzzy controllers."""
