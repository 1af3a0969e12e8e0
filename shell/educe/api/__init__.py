"""The classes and functions that `educe` exports.

They sit above `authoring` and `batch`, whose services they offer, and hand the work down. Nothing below imports them.
"""
