"""The options that turn a formula into a measure."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from typer import Option

import simdsl as sd
from simdsl.cli.advice import without_options
from simdsl.cli.options import LibraryFile, Text, Texts, option, split_binding
from simdsl.errors import DataError, FormulaError, did_you_mean

_DATA_FILE = re.compile(
    r".+\.(csv|tsv|txt|dat|xls[xm]|parquet|pq|np[yz]|mtx|fps|baskets?|arff|biom|shared|libsvm|svm|idx|smi|gz)",
    re.IGNORECASE,
)
_VALUE = "A number, a formula such as pi/4, or a file that holds a vector or matrix."


def _is_saved(formula: str) -> bool:
    return formula.lower().endswith(".json")


@dataclass(frozen=True)
class Measuring:
    """The options of `sd.measure`."""

    parameter: Annotated[Texts, option("-p --parameter NAME=VALUE", _VALUE)] = None
    kind: Annotated[
        Literal["similarity", "distance"] | None, Option(help="The direction, where it cannot be inferred.")
    ] = None
    undefined: Annotated[
        Text, option("NUMBER|nan|raise", "What 0/0 and the like give, in place of their limits.")
    ] = None
    library: LibraryFile = None

    def measure(self, formula: str) -> "sd.Measure":
        return self._measure(formula, self.values())

    def _measure(self, formula: str, values: dict[str, Any]) -> "sd.Measure":
        if _DATA_FILE.fullmatch(formula):
            raise FormulaError(
                f"{formula} is a data file, where a formula is expected. Data goes after the formula, or "
                f"in 'simdsl compare' as --data {formula}."
            )
        given = sd.load(formula) if _is_saved(formula) else formula
        return sd.measure(given, kind=self.kind, undefined=self._undefined(), library=self.library, **values)

    def measures(self, formulas: list[str]) -> list["sd.Measure"]:
        """Each value of -p goes to the formulas that have that parameter."""
        from simdsl.language.words import canonical

        values = {canonical(name): value for name, value in self.values().items()}
        taken = [self._parameters_of(text, values) for text in formulas]
        known = [name for names in taken for name in names]
        for name in values.keys() - known:
            none = "Neither" if len(formulas) == 2 else "No"
            raise FormulaError(f"{none} formula has a parameter '{name}'.{did_you_mean(name, known)}")
        return [
            self._measure(text, {name: values[name] for name in names if name in values})
            for text, names in zip(formulas, taken, strict=True)
        ]

    def _parameters_of(self, formula: str, values: dict[str, Any]) -> list[str]:
        """A name such as N or c is one only where it is given a value."""
        from simdsl.entries.library import load_library
        from simdsl.language.expansion import expand
        from simdsl.measures.definition import value_tree

        if not values or _DATA_FILE.fullmatch(formula) or _is_saved(formula):
            return list(self._measure(formula, {}).parameters) if values else []
        library = load_library(self.library)
        trees = {name: value_tree(name, value, library) for name, value in values.items()}
        read = expand(formula, library, trees, allows_unused=True)
        return [*read.bound, *read.free]

    def directed(self, formulas: list[str]) -> list["sd.Measure"]:
        """As `measures`. One --kind cannot suit a list of both kinds, so it goes to those that have none."""
        measures = replace(self, kind=None).measures(formulas)
        return [m if m.kind else sd.measure(m, kind=self.kind) for m in measures]

    def files(self, *formulas: str) -> list[str | None]:
        """Those that are read to make the measures."""
        values = self._texts().values()
        return [self.library, *filter(_is_saved, formulas), *filter(_DATA_FILE.fullmatch, values)]

    def values(self) -> dict[str, Any]:
        texts = self._texts().items()
        return {name: _from_file(text) if _DATA_FILE.fullmatch(text) else text for name, text in texts}

    def _texts(self) -> dict[str, str]:
        values: dict[str, str] = {}
        for binding in self.parameter or ():
            name, value = split_binding(binding, "-p takes NAME=VALUE, such as -p alpha=0.9")
            if re.fullmatch(r"[\d./]+[,;\s]+\w+\s*=.*", value):
                raise FormulaError(f"Give each parameter of {binding!r} its own -p.")
            if name in ("kind", "undefined", "library"):
                raise FormulaError(f"A parameter cannot be called '{name}'. Did you mean --{name} {value}?")
            if name in values:
                raise FormulaError(f"-p gives '{name}' twice.")
            values[name] = value
        return values

    def _undefined(self) -> Any:
        if self.undefined in (None, "raise"):
            return self.undefined
        try:
            return float(str(self.undefined))
        except ValueError:
            raise FormulaError(f"--undefined takes a number, nan or raise, not {self.undefined!r}.") from None


def _from_file(path: str) -> Any:
    """A vector from one row or one column, else a matrix; as pandas objects where the entries are named."""
    from simdsl.data.checks import require_numbers

    try:
        data = sd.read(path, keep=True)
        if data.width == 2 and len(data) > 2 and data.labels is None:
            data = sd.read(path, labels=0, keep=True)  # Numbered items, and their weights.
    except DataError as error:
        raise without_options(error, "-p") from None
    if data.width == 1 and not data.categories:
        data = data.transposed()
    numbers = require_numbers(data)
    if data.columns is None:
        return numbers[0] if len(data) == 1 else numbers
    return data.to_frame().iloc[0] if len(data) == 1 else data.to_frame()
