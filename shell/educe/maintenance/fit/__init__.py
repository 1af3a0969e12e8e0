"""`educe fit`: tunes the written certainty factors to cases with expected answers. `fitting` is the way in."""

from educe.extras import need

need("scipy", "fit", "educe fit")
