"""A language for similarity measures: write a formula, learn what it is, run it at native speed."""

import sys

# `python -m simdsl` puts the current folder first on the path, where a user's enum.py would hide Python's.
if (
    sys.argv[:1] == ["-m"]
    and sys.orig_argv[-len(sys.argv)] in ("simdsl", "-msimdsl")
    and not sys.flags.safe_path
):
    del sys.path[0]

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simdsl import processes  # noqa: F401 (It must watch forks before anything is imported late.)
from simdsl.errors import CertificateError, DataError, FormulaError, SimdslError, UndefinedValueError

if TYPE_CHECKING:
    from simdsl import plots
    from simdsl.api.choosing import compare, select
    from simdsl.api.index import Hits, Index
    from simdsl.api.measure import Measure, load, measure
    from simdsl.api.proving import equivalent, prove
    from simdsl.api.verifying import verify
    from simdsl.data.bits import Bits
    from simdsl.data.dataset import Dataset
    from simdsl.data.reading import read
    from simdsl.entries.library import Library
    from simdsl.present.results.of_compare import Comparison
    from simdsl.present.results.of_proofs import Verdict
    from simdsl.present.results.of_select import Selection

    catalog: Library

__version__ = "0.1.0"

# Each name is imported when it is first used, so that the command line starts at once.
_MODULES = {
    "Bits": "data.bits",
    "Comparison": "present.results.of_compare",
    "Dataset": "data.dataset",
    "Hits": "api.index",
    "Index": "api.index",
    "Measure": "api.measure",
    "Selection": "present.results.of_select",
    "Verdict": "present.results.of_proofs",
    "compare": "api.choosing",
    "equivalent": "api.proving",
    "load": "api.measure",
    "measure": "api.measure",
    "prove": "api.proving",
    "read": "data.reading",
    "select": "api.choosing",
    "verify": "api.verifying",
}

__all__ = [
    "Bits",
    "CertificateError",
    "Comparison",
    "DataError",
    "Dataset",
    "FormulaError",
    "Hits",
    "Index",
    "Measure",
    "Selection",
    "SimdslError",
    "UndefinedValueError",
    "Verdict",
    "catalog",
    "compare",
    "equivalent",
    "load",
    "measure",
    "plots",
    "prove",
    "read",
    "select",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name == "catalog":
        return import_module("simdsl.entries.library").builtin()
    if name == "plots":
        return import_module("simdsl.plots")
    if name not in _MODULES:
        raise AttributeError(f"module 'simdsl' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"simdsl.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
