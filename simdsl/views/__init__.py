"""Composed measures: a tree with views to plain formulas, each with the rows that it sees."""
