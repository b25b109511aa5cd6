"""Inequalities between sums: a tangent at each position, one-variable calculus, and Hölder's inequality."""
