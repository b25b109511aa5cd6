import pytest

from simdsl.proofs.clock import this_question, z3_context


@pytest.fixture(autouse=True)
def fresh_solver():
    """As the worker does for each question. What Z3 finds depends on all that its context has seen."""
    z3_context.cache_clear()
    this_question.cache_clear()


@pytest.fixture
def second_solver(monkeypatch):
    """cvc5 repeats the problem of each hole in each answer."""
    from simdsl.analysis import worker
    from tests.second_solver import answer

    def run(*args, run=worker.run, **options):
        found = run(*args, **options)
        for hole in getattr(found, "holes", ()):
            assert hole.kind != "arithmetic" or answer(hole.problem) == "unsat", hole.statement
        return found

    monkeypatch.setattr(worker, "run", run)
