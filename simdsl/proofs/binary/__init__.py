"""Verdicts on 0/1 vectors, where a claim is about whole counts.

A question becomes statements (statement.py). Each is searched for a counterexample in floats and then put to
the prover of signs; decision.py joins the outcomes, and derives the condition on any free parameters.
"""
