"""Kernels for rows that are held whole, as floats or as bits."""
