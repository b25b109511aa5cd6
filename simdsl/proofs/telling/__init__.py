"""Checked proofs in words. Like the checker, this needs no library of mathematics."""
