"""Prove a claim for all whole counts and real parameters, by finding the sign of everything in it.

The counts are cut into regions (region.py). In each, a formula is one fraction of polynomials (values.py),
whose sign follows from its factors (case.py). Where it does not, each sign is tried in turn, and the cases
in which the claim fails must be shown empty (certificates.py, solver.py). proof.py drives it all.
"""
