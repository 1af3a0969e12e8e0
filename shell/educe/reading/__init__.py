"""Every way that text becomes a value. `values.read_value` is the one reader, which every route calls."""
