"""What papers set in two dimensions or between fences: fractions, roots, bars, norms and cases."""

import re
from itertools import pairwise

from simdsl.errors import FormulaError
from simdsl.ir.constants import literal
from simdsl.ir.ops import REDUCTIONS, TRUTHS, Op
from simdsl.ir.symbols import INF, NO_VALUE, ONE, TWO, ZERO, A, B, C, D, N
from simdsl.ir.tree import Node
from simdsl.language.operators import Factors
from simdsl.language.prefixes import bare, word_of
from simdsl.language.reach import Place, ReachReader
from simdsl.language.scope import Scope
from simdsl.language.syntax import Syntax, vulgar_parts
from simdsl.language.venn import first_operand, size_of
from simdsl.language.words import E, canonical

_MARGINS = {"1+": A + B, "0+": C + D, "+1": A + C, "+0": B + D, "++": N}


class ConstructReader(ReachReader):
    def use_index(self, index: str) -> None:
        """An entry such as x_i belongs to the innermost reduction."""
        place = self.places[-1]
        if place.kind == "whole":
            raise FormulaError(
                f"This entry stands outside any sum over {index}. A sum reaches only to the next + or -, "
                "so put brackets round a longer term. A parameter of this name needs a value."
            )
        if place.index not in (None, index):
            raise FormulaError(f"This sum runs over {place.index}, so it cannot also have the index {index}.")
        if place.has_whole_vector:
            raise FormulaError("This term has both entries and whole vectors. Give each vector its index.")
        place.index = index

    def size(self, syntax: Syntax, scope: Scope) -> Node | None:
        """Of a set. None for anything else."""
        first, glossary = first_operand(syntax), scope.glossary
        name = "" if word_of(first).startswith("`") else canonical(word_of(first)).rstrip("'")
        is_term = name in glossary.vectors and self.places[-1].kind != "whole"
        if first.kind != "sets" and (name not in glossary.sets or is_term or scope.hides(name)):
            return None
        return scope.noted("this set", size_of(syntax, scope))

    def _unnested(self, syntax: Syntax, scope: Scope) -> Factors:
        if scope.glossary.is_paper:
            self._refuse_misprints(syntax, scope)
        if syntax.kind in ("product", "term") and "e" in scope.glossary.names and not scope.hides("e"):
            self._refuse_open_exponent(syntax, scope)
        return super()._unnested(syntax, scope)

    def _operation(self, syntax: Syntax, scope: Scope) -> Node:
        parts = syntax.parts
        match syntax.kind:
            case "paper":
                return self.read(parts[-1], scope)
            case "braces":
                return self.read(parts[1], scope)
            case "fraction":
                return self._make(Op.DIV, *(self.read(part.parts[1], scope) for part in parts[1:]))
            case "ratio":
                return self._make(Op.DIV, *(self.read(part, scope) for part in parts[::2]))
            case "vulgar":
                return self._make(Op.DIV, *map(literal, vulgar_parts(parts[0].text)))
            case "radical":
                degree = self.read(parts[2], scope) if parts[2:] else TWO
                radicand = self.read(parts[-1].parts[1], scope)
                return self.call("sqrt", radicand) if degree is TWO else self._root(radicand, degree)
            case "overline":
                return self._mean(parts[1].parts[1], scope)
            case "bars" | "norm":
                return self._fenced(syntax, None, scope)
            case "indexed":
                return self._indexed(*parts, scope=scope)
            case "inner":
                with self.placed(Place()):
                    return self.call("dot", self.read(parts[1], scope), self.read(parts[2], scope))
            case "cases":
                return self._cases(parts[1:-1], scope)
            case "sets" | "complement":
                raise FormulaError("A set is not a number. For its size, put it between bars, as in |X ∩ Y|.")
            case "conjunction" | "disjunction" if scope.glossary.is_paper:
                return self._logic(syntax, scope)
            case "primed":
                raise FormulaError("A prime is read only on a name, or on a set between bars. Write x^T y.")
        return super()._operation(syntax, scope)

    def _raised(self, base: Node, power: Syntax, scope: Scope) -> Node:
        if base.is_vector and self._transposes(power, scope):
            raise FormulaError("A vector must follow a transpose, as in x^T y.")
        if base.is_vector and scope.glossary.has_entries and self._is_label(bare(power.parts[1]), scope):
            raise FormulaError("This superscript may be a label. The two objects are written x_i and y_i.")
        if scope.glossary.is_paper and word_of(power.parts[1]) in ("00", "01"):
            raise FormulaError("This superscript is a label. The counts are written N_{01} or N01.")
        written = power.parts[0]
        is_extreme = written.kind == "call" and written.parts[0].text in ("max", "min")
        if is_extreme and base.op in REDUCTIONS and scope.glossary.is_latex and scope.glossary.has_entries:
            raise FormulaError("This power has two readings. Write \\max_i (u_i)^2 or (\\max_i u_i)^2.")
        if base is E and word_of(written).endswith("e") and not scope.hides("e"):
            return self.call("exp", self._exponent(power, scope))
        return super()._raised(base, power, scope)

    def _is_label(self, exponent: Syntax, scope: Scope) -> bool:
        """As in x_i^{(1)} and x_i^A."""
        if exponent.kind == "group":
            return scope.glossary.is_latex and len(word_of(exponent.parts[1])) == 1
        letter = word_of(exponent)
        return letter in ("A", "B", "X", "Y", "P", "Q") and not scope.hides(letter)

    def _refuse_open_exponent(self, syntax: Syntax, scope: Scope) -> None:
        """e^-γ dist and e^-dist²/2 have lost their raised type, which showed where the exponent ends."""
        for part in syntax.parts[:-1]:
            while part.kind in ("product", "signed", "read"):
                part = part.parts[-1]
            if part.kind != "power" or word_of(part.parts[0]) != "e":
                continue
            exponent = part.parts[1]
            is_open = exponent.kind not in ("braces", "group", "SUPERSCRIPT", "fraction")
            is_long = exponent.kind == "signed" and exponent.parts[1].kind == "power"
            if is_long or (is_open and syntax.kind == "product"):
                cause = "This has two readings. Put brackets round the whole exponent, as in e^(-u)."
                scope.fail(cause, (part.span[0], syntax.span[1]))

    def _logic(self, syntax: Syntax, scope: Scope) -> Node:
        node = super()._operation(syntax, scope)
        between = scope.text[syntax.parts[0].span[1] : syntax.parts[1].span[0]]
        has_amounts = any(arg.is_vector and arg.op not in TRUTHS for arg in node.args)
        if has_amounts and re.search("[∧∨]|wedge|vee", between):
            raise FormulaError(
                "This has two readings. Write 'and' and 'or' for logic, or min and max for amounts."
            )
        return node

    def _root(self, radicand: Node, degree: Node) -> Node:
        return self._make(Op.POW, radicand, self._make(Op.DIV, ONE, degree))

    def _mean(self, syntax: Syntax, scope: Scope) -> Node:
        with self.placed(inside := Place("call")):
            term = self.read(syntax, scope)
        if inside.index and self.places[-1].kind != "whole":
            raise FormulaError(
                "This has two readings. Write \\bar{x} for the mean, or (1 - x_i) for the complement."
            )
        if not term.is_vector:
            raise FormulaError(
                "A line over a vector is its mean, and over a set its complement. This is neither."
            )
        return self.call("mean", term)

    def _fenced(self, syntax: Syntax, order: Syntax | None, scope: Scope) -> Node:
        inside = syntax.parts[1]
        is_double = syntax.kind == "bars" and inside.kind == "bars"
        if syntax.kind == "norm" or is_double or order:
            with self.placed(Place()):
                vector = self.read(inside.parts[1] if is_double else inside, scope)
            if not vector.is_vector:
                raise FormulaError("A norm needs a vector, as in ‖x - y‖. For an absolute value, write |u|.")
            return self._norm(vector, order, scope)
        if size := self.size(inside, scope):
            return size
        value = self.read(inside, scope)
        if value.is_vector and self.places[-1].kind == "whole":
            if syntax.span in scope.glossary.lengths:
                return self.call("norm", value)
            raise FormulaError(
                "Bars round a whole vector have two readings. Write ‖u‖ for its length, or Σ|u| for the "
                "sum of its absolute values. The size of a set is written |X|."
            )
        if value.op is Op.PARAMETER and re.fullmatch("[A-Z]", word_of(inside)):
            raise FormulaError(f"{value} is not one of the two sets. For a parameter, write abs({value}).")
        return self.call("abs", value)

    def _norm(self, vector: Node, order: Syntax | None, scope: Scope) -> Node:
        power = TWO
        if order:
            word = re.sub("^[lL][_^]?(?=.)", "", order.text)
            if not (re.fullmatch(r"[0-9]+(\.[0-9]+)?|[pqr]|inf", word) or scope.hides(word)):
                scope.fail("The subscript of a norm is a number, p or ∞.", order.span)
            power = self.read_word(word, order.span, scope)
        if power is TWO:
            return self.call("norm", vector)
        if power is ZERO:
            return self.call("sum", self._make(Op.NE, vector, ZERO))
        sizes = self.call("abs", vector)
        if power in (ONE, INF):
            return self.call("sum" if power is ONE else "max", sizes)
        return self._root(self.call("sum", self._make(Op.POW, sizes, power)), power)

    def _indexed(self, base: Syntax, subscript: Syntax, *, scope: Scope) -> Node:
        base, margin = bare(base), re.sub("[·.*]", "+", subscript.text.replace(",", ""))
        if word_of(base) in ("n", "N", "M", "f") and margin in _MARGINS:
            return scope.noted(f"{word_of(base)}_{margin}", _MARGINS[margin])
        if base.kind in ("bars", "norm") and subscript.text not in scope.glossary.indices:
            return self._fenced(base, subscript, scope)
        if base.kind in ("call", "group", "bars") and subscript.text in scope.glossary.indices:
            with self.placed(Place("call")):
                vector = self.read(base, scope)
            if vector.is_vector:
                self.use_index(subscript.text)
                return vector
        raise FormulaError(
            "This subscript is not read. A vector takes the one index of its sum, as in x_i, "
            "and the subscript of a parameter holds only letters and digits."
        )

    def _cases(self, cases: tuple[Syntax, ...], scope: Scope) -> Node:
        """The first that holds counts. Where none does, there is no value."""
        if early := next((case for case in cases[:-1] if case.parts[1].kind == "OTHERWISE"), None):
            scope.fail("Only the last case can be 'otherwise'.", early.span)
        read = [[self.read(part, scope) for part in case.parts if part.kind != "OTHERWISE"] for case in cases]
        if read[-1][1:] and any(condition.op not in TRUTHS for _, condition in read):
            raise FormulaError("Each case needs a comparison, or 'otherwise'. A matrix is not read.")
        node = NO_VALUE if read[-1][1:] else read.pop()[0]
        for value, condition in reversed(read):
            node = self._make(Op.IF, condition, value, node)
        return node

    def _refuse_misprints(self, syntax: Syntax, scope: Scope) -> None:
        """Where the printed formula and its source would be read differently."""
        parts = syntax.parts
        hidden: tuple[Syntax, ...] = ()
        if syntax.kind in ("product", "term", "signed", "applied", "read"):
            hidden = parts
        elif syntax.kind == "power":
            hidden = parts[:1]
        elif syntax.kind == "sum":
            hidden = tuple(
                part for sign, part in zip(parts[1::2], parts[2::2], strict=True) if sign.text != "+"
            )
        loose = ("sum", "product", "term", "signed") if syntax.kind == "power" else ("sum",)
        for part in hidden if scope.glossary.is_latex else ():
            if part.kind == "braces" and bare(part).kind in loose:
                cause = "This has two readings, as LaTeX does not print braces. Use round brackets, or none."
                scope.fail(cause, part.span)
        for before, part in pairwise(parts) if syntax.kind == "product" else ():
            span = before.span[0], part.span[1]
            if word_of(before.written).isdigit() and _is_plain_fraction(bare(part.written)):
                scope.fail("This has two readings: a mixed number, or a product. Put + or * in it.", span)
            is_norm = before.kind == "norm" or (before.kind == "bars" and before.parts[1].kind == "bars")
            if is_norm and before.span[1] == part.span[0] and word_of(part) in ("inf", "p"):
                scope.fail("This has two readings. Put _ before a subscript, or * before a factor.", span)


def _is_plain_fraction(syntax: Syntax) -> bool:
    return syntax.kind == "vulgar" or (
        syntax.kind == "fraction" and all(word_of(part).isdigit() for part in syntax.parts[1:])
    )
