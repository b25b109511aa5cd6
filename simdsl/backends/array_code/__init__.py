"""A program as NumPy code."""
