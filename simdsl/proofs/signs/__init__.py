"""Claims about whole counts and real parameters, by finding the sign of everything in them.

The checker's rule `signs` does the computing. `search` runs it and supplies what it lacks: factors, and the
cuts that `cutting` finds. `inequality` is apart: a quick test of one sign, by which formulas are chosen.
"""
