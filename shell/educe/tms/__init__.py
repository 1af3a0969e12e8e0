"""Truth maintenance: the store of beliefs, and what keeps them in step with the given facts.

`jtms` is the place to begin. It runs the compiler's functions on a `store`, and hands loops to `seminaive` and
`wellfounded`. `atms`, `hitting` and `minimal_models` stand alone, and know nothing of rules.
"""
