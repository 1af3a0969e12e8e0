"""Every way that text becomes a value."""
