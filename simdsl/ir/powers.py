"""When `u^p/q` could be meant as `u^(p/q)`."""

from fractions import Fraction
from math import gcd


def looks_like_fraction(exponent: Fraction, divisor: Fraction | None) -> bool:
    """For an exponent that is written as a bare number, and the divisor's value if it is one too.

    Nobody raises to the power 1, and nobody writes a fraction such as 2/2 or 2/4.
    """
    if abs(exponent) == 1:
        return True
    if divisor is None or exponent % 1 or divisor % 1:
        return False
    return divisor > 1 and gcd(int(exponent), int(divisor)) == 1
