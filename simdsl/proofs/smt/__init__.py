"""Satisfiability by Z3: an encoding of trees, axioms for the functions in them, and the one runner."""
