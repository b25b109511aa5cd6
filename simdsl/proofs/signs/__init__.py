"""Prove a claim for all whole counts and real parameters, by finding the sign of everything in it.

The counts are cut into regions (`region`). In each, a formula is one rational function (`case_values`) of
the counts and of `atoms`, and its sign follows from its factors (`case`). Where it does not, each sign is
tried in turn, and the cases in which the claim fails must be shown empty (`subdivision`, `case_query`).
`proof` drives the search, and `steps` words the result.
"""
