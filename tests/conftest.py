import pytest

from simdsl.proofs.clock import z3_context


@pytest.fixture(autouse=True)
def fresh_solver():
    """As the worker does for each question. What Z3 finds depends on all that its context has seen."""
    z3_context.cache_clear()
