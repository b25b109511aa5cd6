"""The tree, its operations and functions, one interpreter and one rewriter."""
