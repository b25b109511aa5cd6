"""Exact replay, which shares no arithmetic with the search for proofs."""
