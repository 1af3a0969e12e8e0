"""Models as sources of evidence: beliefs go in, and rules read what comes out."""
