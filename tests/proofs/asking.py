"""The public questions with a timeout that no busy machine reaches, and a second look at witnesses."""

from fractions import Fraction
from functools import partial

import simdsl as sd
from simdsl.ir.tree import parameters_of
from simdsl.proofs import prover, tactics  # noqa: F401
from simdsl.proofs.common.setting import Setting
from simdsl.proofs.goals import goal_in, value_in
from tests import oracle

PATIENCE = 300

prove = partial(sd.prove, timeout=PATIENCE)
equivalent = partial(sd.equivalent, timeout=PATIENCE)


def check(formula, name, **options):
    return sd.measure(formula).check(name, timeout=PATIENCE, **options)


def is_proved(kind, formula, domain):
    """By the tactics alone, without the search for counterexamples that goes before them."""
    setting = Setting(domain, positive=tuple(parameters_of(tree := sd.measure(formula).tree)))
    prover.forget_failures()
    return prover.prove(goal_in(setting, kind, value_in(setting, tree))) is not None


def values_on(verdict, formula, *pairs):
    """By the oracle, on these pairs of the witness, such as "xy" and "zt"."""
    measure = sd.measure(formula)
    given = {k: Fraction(v) for k, v in verdict.example.parameters.items() if k in measure.parameters}
    vectors = dict(zip("xyzt", verdict.witness, strict=False))
    return [oracle.on_vectors(measure.bind(**given).tree, vectors[u], vectors[v]) for u, v in pairs]
