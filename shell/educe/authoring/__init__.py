"""An author's tools: warnings, tests and graphs."""
