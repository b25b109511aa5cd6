"""The rule for 0/0: a tree to its resolved form."""
