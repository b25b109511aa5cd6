"""Questions that are answered by a description: limits, discrimination, and what a measure is."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import inf
from typing import TYPE_CHECKING, Any, TypeVar

from simdsl.analysis.worker import DEFAULT_TIMEOUT, OutOfTime, stream
from simdsl.api.algebra import Algebra
from simdsl.api.definition import value_tree
from simdsl.api.kinds import inferred
from simdsl.api.verdicts import Assumptions, Verdicts, require_objects, setting_of
from simdsl.checker.setting import Setting, foreign_part
from simdsl.errors import FormulaError, SimdslError
from simdsl.ir.tree import Node
from simdsl.language.entry import Domain
from simdsl.language.words import canonical
from simdsl.proofs.clock import NoAnswerInTime, cut_short, no_answer, watched_stream
from simdsl.proofs.verdict import Verdict

if TYPE_CHECKING:
    from simdsl.present.results.of_calculus import Discrimination, Limit, Singularities
    from simdsl.present.results.of_explain import Explanation
    from simdsl.present.results.of_identify import Identification

T = TypeVar("T")


class Analysis(Algebra, Verdicts):
    """At the timeout these return what they have found, marked `timed_out`, or else raise SimdslError."""

    def singularities(
        self, *, assume: Assumptions = None, domain: Domain | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> Singularities:
        """A Limit for each place where the formula, as written, divides by 0 or takes the logarithm of 0.

        >>> import simdsl as sd
        >>> [(place.where, place.value, place.exists) for place in sd.measure("jaccard").singularities()]
        [('a = b = c = 0', 1, False)]
        """
        from simdsl.analysis.calculus import singularities as limits
        from simdsl.present.results.of_calculus import Singularities

        setting = setting_of([self], assume, domain)
        require_objects(self, or_transfer=True)
        return Singularities.of(_last_answer(limits.singularities, self.tree, setting, timeout=timeout))

    def limit(
        self,
        /,
        *,
        assume: Assumptions = None,
        domain: Domain | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        **point: object,
    ) -> Limit:
        """The value where the named counts or parameters have these values, and how it behaves nearby.

        A numeric formula takes x=0, y=0, or the variable of its `discrimination`, such as dist=sympy.oo.

        >>> import simdsl as sd
        >>> sd.measure("kulczynski_2").limit(a=0, b=0).bounds
        (0, 1/2)
        """
        from simdsl.analysis.calculus import singularities as limits
        from simdsl.present.results.of_calculus import Limit

        if not point:
            raise FormulaError("Name the point, as in limit(a=0, b=0) or limit(d=sympy.oo).")
        ends = {canonical(name): self._constant(name, end) for name, end in point.items()}
        setting = setting_of([self], assume, domain)
        if not ends.keys() <= self.formula.free.keys():
            require_objects(self, or_transfer=True)
        return Limit.of(_last_answer(limits.limit, self.tree, ends, setting, timeout=timeout))

    def discrimination(
        self, *, assume: Assumptions = None, domain: Domain | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> Discrimination:
        """The gradient and, for a function of one angle, distance or dot product, where it is steepest.

        >>> import simdsl as sd
        >>> sd.measure("gaussian_kernel").discrimination().peaks
        [sigma]
        """
        from simdsl.analysis.calculus.discrimination import discrimination
        from simdsl.present.results.of_calculus import Discrimination

        setting = _of_parameters(setting_of([self], assume, domain))
        require_objects(self, or_transfer=True)
        return Discrimination.of(_last_answer(discrimination, self.tree, setting, timeout=timeout))

    def severity(
        self, level: object = 0.5, *, assume: Assumptions = None, timeout: float = DEFAULT_TIMEOUT
    ) -> Any:
        """The least a/M that reaches the level when b = c, with M = (|X| + |Y|)/2, as a SymPy form.

        A distance reaches a level from above. It is nan if no overlap is enough. The direction is stated
        or proved, for each value of the parameters, and never guessed.

        >>> import simdsl as sd
        >>> sd.measure("jaccard").severity(), sd.measure("dice").severity()
        (2/3, 1/2)
        """
        setting = _of_parameters(setting_of([self], assume, "binary"))
        require_objects(self)
        return _last_answer(
            _severity, self.tree, self, self._constant("level", level), setting, timeout=timeout
        )

    def identify(
        self, *, assume: Assumptions = None, domain: Domain | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> Identification:
        """The catalogue entries that are proved to equal this measure, or to rank alike or oppositely.

        >>> import simdsl as sd
        >>> sd.measure("a/(a + (b + c)/2)").identify()["jaccard"].link
        s/(2 - s)
        """
        return identify(self, inf, assume=assume, domain=domain, timeout=timeout)

    def explain(
        self, *, assume: Assumptions = None, domain: Domain | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> Explanation:
        """Every analysis at once, led by what follows for a user. The timeout is for all of them together."""
        from simdsl.analysis.explain.gathering import explain
        from simdsl.present.render.latex import format_latex_tree
        from simdsl.present.results.of_explain import Explanation

        return Explanation.of(explain(self, assume, domain, timeout, format_latex_tree))

    def _constant(self, name: str, value: object) -> Node:
        tree = value_tree(name, {"oo": "inf", "-oo": "-inf"}.get(str(value), value), self.library)
        if tree.reads or foreign_part([tree]):
            raise FormulaError(f"{name} must be a number, not {value!r}.")
        return tree


def check_directed(measure: Analysis, name: str, kind: str | None, **options: Any) -> Verdict:
    """Metrics are asked of 1 - S for a similarity, and maximality and monotony of -D for a distance.

    With `root_` before its name, a property is asked of the square root of that.
    """
    question = name.removeprefix("root_")
    if question in ("maximal", "monotone") and kind == "distance":
        measure = -measure
    if question in ("triangle", "metric") and kind == "similarity":
        measure = 1 - measure
    return (measure if question == name else measure**0.5).check(question, **options)


def identify(
    measure: Analysis, patience: float, *, assume: Assumptions, domain: Domain | None, timeout: float
) -> Identification:
    from simdsl.analysis.explain import identity
    from simdsl.present.results.of_identify import Identification

    options = measure.library, domain is None, patience, setting_of([measure], assume, domain)
    require_objects(measure)
    return Identification.of(_last_answer(identity.identify, measure.tree, *options, timeout=timeout))


def _severity(tree: Node, measure: Analysis, level: Node, setting: Setting) -> Iterable[Any]:
    """Runs in the worker, as inferring the direction takes time too."""
    from simdsl.analysis.calculus.severity import NoDirection, severity

    if measure.stated_kind:
        direction: int | None = 1 if measure.stated_kind == "similarity" else -1
    else:
        found = inferred(measure, setting)
        direction = None if found.is_guessed else found.trend
    try:
        yield from severity(tree, level, direction, setting)
    except NoDirection:
        raise FormulaError(
            f"It is not proved whether high or low values of {measure} mean alike. "
            'Say so with kind="similarity" or kind="distance" (--kind).'
        ) from None


def _last_answer(analysis: Callable[..., Iterable[T]], tree: Node, *args: Any, timeout: float) -> T:
    """The last argument is the setting."""
    if foreign_part([tree, *args[-1].pair_conditions]):
        raise SimdslError(
            "No analysis reasons about views of the data. Ask about the measure inside the view."
        )
    answers: list[T] = []
    try:
        answers.extend(stream(watched_stream, _answers, analysis, tree, *args, timeout=timeout))
    except OutOfTime:
        if not answers:
            raise NoAnswerInTime(no_answer(timeout)) from None
        return cut_short(answers[-1])
    return answers[-1]


def _answers(analysis: Callable[..., Iterable[T]], *args: Any) -> Iterable[T]:
    from simdsl.proofs.plain import require_possible

    require_possible(args[-1])
    return analysis(*args)


def _of_parameters(setting: Setting) -> Setting:
    if setting.pair_conditions:
        raise FormulaError(
            f"Here assume takes conditions on parameters only, not {setting.pair_conditions[0]}."
        )
    return setting
