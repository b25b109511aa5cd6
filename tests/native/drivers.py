"""Results from a bare scorer and its rows. Without `on_nan`, NaNs stay."""

from simdsl.compute.matrix import Matrix
from simdsl.compute.scorer import choose_scorer
from simdsl.compute.task import Task


def native(program, width):
    return choose_scorer(program, "native", 0, width)


def _driver(method):
    def run(scorer, x, y=None, *, threads=None, progress=None, on_nan=None, **options):
        task = Task(scorer, x, y, on_nan, allows_nan=on_nan is None)
        return method(Matrix(task, threads, progress), **options)

    return run


pairwise, bands, pdist, paired = map(_driver, (Matrix.pairwise, Matrix.bands, Matrix.pdist, Matrix.paired))
