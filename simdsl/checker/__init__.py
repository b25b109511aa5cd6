"""The checker of certificates: all that "proved" trusts, beside the parser and the catalogue's text.

It computes with integers and fractions, and imports no prover and no library of mathematics.
"""
