"""The task of a formula without views, or of a program, on tables of any kind."""

from functools import partial

from simdsl.data.alignment import align
from simdsl.data.checks import is_binary, require_bits, require_numbers, require_width
from simdsl.data.dataset import Dataset
from simdsl.ir.symbols import uses_counts
from simdsl.ir.tree import Node
from simdsl.lower.program import to_program
from simdsl.lower.shapes import is_count_program, reading_vectors
from simdsl.runtime.dense.dense_task import dense_task
from simdsl.runtime.task import Job, Task, refusal


def plain_task(tree: Node, x: Dataset, y: Dataset | None, *, engine: str, n_pairs: int) -> Task:
    """For a formula without views."""
    tables = (x,) if y is None else align(x, y)
    counts = uses_counts(tree) or all(map(is_binary, tables))
    job = Job(tables, partial(refusal, tree), engine, n_pairs)
    return program_task(to_program(tree, counts=counts), job, counts=counts)


def program_task(program: Node, job: Job, *, counts: bool) -> Task:
    """Every program on unweighted rows gets its scorer here."""
    tables = job.tables
    if not counts and is_count_program(program):
        program = reading_vectors(program)  # It reads only n, and the rows are not bits.
    if any(table.is_sparse for table in tables):
        from simdsl.runtime.sparse.sparse_task import sparse_task  # Imports SciPy.

        return sparse_task(program, job, counts)
    rows = [require_bits(t) if counts else require_numbers(t, allow_missing=job.masked) for t in tables]
    if not program.reads.isdisjoint("dn"):
        require_width(tables[0])
    return dense_task(program, rows, job)
