"""Kernels that find the best pairs without storing the others."""
