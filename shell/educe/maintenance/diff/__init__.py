"""`educe diff`: the outcomes that differ between two versions of a knowledge base. `comparing` is the way in."""
