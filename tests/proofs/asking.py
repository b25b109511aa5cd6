"""The public questions with a timeout that no busy machine reaches, and a second look at witnesses."""

from fractions import Fraction
from functools import partial

import simdsl as sd
from tests import oracle

PATIENCE = 300

prove = partial(sd.prove, timeout=PATIENCE)
equivalent = partial(sd.equivalent, timeout=PATIENCE)


def check(formula, name, **options):
    return sd.measure(formula).check(name, timeout=PATIENCE, **options)


def values_on(verdict, formula, *pairs):
    """By the oracle, on these pairs of the witness, such as "xy" and "zt"."""
    measure = sd.measure(formula)
    given = {k: Fraction(v) for k, v in verdict.example.parameters.items() if k in measure.parameters}
    vectors = dict(zip("xyzt", verdict.witness, strict=False))
    return [oracle.on_vectors(measure.bind(**given).tree, vectors[u], vectors[v]) for u, v in pairs]
