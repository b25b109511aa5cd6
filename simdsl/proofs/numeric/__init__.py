"""Verdicts about formulas on non-negative or real vectors."""
