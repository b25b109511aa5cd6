"""Verdicts on formulas: proofs, replayed counterexamples, or an honest "unknown"."""
