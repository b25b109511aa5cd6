"""`sd.prove` and `sd.equivalent`."""

from simdsl.analysis import verdicts
from simdsl.analysis.assumptions import Assumptions, declares_all, require_objects, setting_of
from simdsl.analysis.worker import DEFAULT_TIMEOUT
from simdsl.errors import FormulaError
from simdsl.ir.ops import TRUTHS, Op
from simdsl.language.entry import Domain
from simdsl.measures.definition import LibrarySource, MeasureLike, as_definition
from simdsl.present.results.of_proofs import Verdict
from simdsl.proofs.common.claim import Fixed

_DECLARE = " For a claim about parameters alone, name each in assume=."


def prove(
    claim: MeasureLike,
    /,
    *,
    assume: Assumptions = None,
    domain: Domain | None = None,
    defined_only: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    library: LibrarySource = None,
) -> Verdict:
    """Whether a comparison of formulas holds for every pair of vectors.

    >>> prove("jaccard <= dice").status
    'proved'
    """
    whole = as_definition(claim, library)
    if whole.formula.tree.op not in TRUTHS and whole.formula.tree.op is not Op.NUMBER:
        raise FormulaError(
            f"A claim compares formulas, as in 'jaccard <= dice'. {whole} is not a comparison."
        )
    setting = setting_of([whole], assume, domain, defined_only)
    if not declares_all(whole, assume):
        require_objects(whole, or_transfer=True, advice=_DECLARE)
    return Verdict.of(verdicts.prove(whole, setting, timeout))


def equivalent(
    first: MeasureLike,
    second: MeasureLike,
    /,
    fixed: Fixed = None,
    *,
    assume: Assumptions = None,
    domain: Domain | None = None,
    defined_only: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    library: LibrarySource = None,
) -> Verdict:
    """Whether two measures rank all pairs of one length alike; with `fixed`, all that share x, or y.

    >>> equivalent("jaccard", "dice").link
    2*s/(s + 1)
    """
    if fixed not in ("x", "y", None):
        raise FormulaError(f"fixed must be 'x', 'y' or None, not {fixed!r}.")
    m1, m2 = as_definition(first, library), as_definition(second, library)
    setting = setting_of([m1, m2], assume, domain, defined_only)
    return Verdict.of(verdicts.equivalent(m1, m2, fixed, setting, timeout))
