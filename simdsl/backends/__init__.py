"""A program to array code, or to machine code."""
