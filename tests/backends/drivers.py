"""Results from a function that makes a bare scorer, and its rows. Without `on_nan`, NaNs stay."""

from simdsl.lower.range_guards import ANY_SIZE
from simdsl.runtime.dense.dense_task import choose_scorer
from simdsl.runtime.matrix import Matrix
from simdsl.runtime.task import Fallback, Task
from simdsl.runtime.wide_float import wide


def native(program):
    return lambda x, y: choose_scorer(program, x, y, "native", 0)


def _driver(method):
    def run(make, x, y=None, *, threads=None, progress=None, on_nan=None, **options):
        def recompute(i, j):
            return wide([[on_nan(u, v)] for u, v in zip(i.tolist(), j.tolist(), strict=True)])

        scorer, fallback = make(x, x if y is None else y), Fallback(recompute, None, 100, ANY_SIZE)
        task = Task(scorer, fallback, may_mirror=y is None, allows_nan=on_nan is None)
        return method(Matrix(task, threads, progress), **options)

    return run


pairwise, bands, pdist, paired = map(_driver, (Matrix.pairwise, Matrix.bands, Matrix.pdist, Matrix.paired))
