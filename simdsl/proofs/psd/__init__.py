"""Kernels and metrics, by closure rules, on every domain."""
