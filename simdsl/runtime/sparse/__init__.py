"""Scorers for sparse rows, in time that grows with the stored entries and not with the width."""
