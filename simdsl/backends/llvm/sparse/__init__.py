"""Kernels for sparse rows, and the rewrites that let a program skip their zeros."""
