"""The script of a hole is standard SMT-LIB. The survey's tests, and the published ones, repeat theirs too."""

import pytest

from simdsl.checker.goals import Goal
from simdsl.ir.logic import ne
from simdsl.ir.symbols import A, B
from simdsl.proofs.smt.closing import by_solver
from tests.proofs.asking import prove
from tests.second_solver import answer


@pytest.mark.parametrize("claim", ["chebyshev <= dist", "generalized_kl >= 0", "sinh(dist) >= tanh(dist)"])
def test_cvc5_finds_no_solution_either(claim):
    problems = [hole.problem for hole in prove(claim).holes]
    assert problems and {answer(problem) for problem in problems} == {"unsat"}


def test_a_script_about_whole_numbers():
    problem = by_solver(Goal("holds", (ne(2 * A, 2 * B + 3),))).args["problem"]
    assert (answer(problem), answer(problem.replace("3.0", "4.0"))) == ("unsat", "sat")
