"""The names that papers use: entries such as x_i, the two objects, the length, and those of the counts."""

import re
from abc import abstractmethod

from simdsl.errors import FormulaError
from simdsl.ir.ops import TRUTHS
from simdsl.ir.symbols import COUNTS
from simdsl.ir.tree import Node, parameters_of
from simdsl.language.constructs import ConstructReader
from simdsl.language.glossary import joined_entries
from simdsl.language.operators import Factors
from simdsl.language.prefixes import prefix_of, word_of
from simdsl.language.reach import Place
from simdsl.language.scope import Scope
from simdsl.language.syntax import Syntax
from simdsl.language.words import (
    CELL,
    CELLS,
    GREEK,
    PAPER_NAMES,
    UNARY,
    VARIABLES,
    canonical,
    is_greek,
    is_letter,
    is_product_word,
    underscored,
)


class PaperReader(ConstructReader):
    """A name with a value or a definition hides all of these."""

    @abstractmethod
    def known(self, name: str, scope: Scope) -> Node | None:
        """A variable, a constant, or a name with a value or a definition."""

    @abstractmethod
    def is_word(self, text: str, scope: Scope) -> bool:
        """Whether the language or the catalogue has it."""

    def refuse_equation(self, root: Syntax, tree: Node, scope: Scope) -> None:
        """A leading `S =` names the measure. But `a = b` and `alpha = 1` are more likely comparisons."""
        for label, *objects in (head.parts for head in root.parts if head.kind == "head"):
            name = canonical(label.text)
            is_value = name in ("a", "b", "c", "n", "x", "y") or is_product_word(name)
            if tree.op in TRUTHS and not objects:
                is_meant = self.is_word(name, scope) or name in PAPER_NAMES or name in scope.glossary.names
                is_value |= is_meant or scope.hides(name) or not name[:1].isupper()
            if is_value or not (tree.reads or parameters_of(tree)):
                cause = "This has two readings: a name for the measure, or a comparison. Compare with '=='."
                scope.fail(cause, label.span)

    def paper_word(self, word: Syntax, scope: Scope) -> Factors | None:
        """None if papers give the word no meaning of their own."""
        glossary, name = scope.glossary, canonical(word.text)
        if not glossary.is_read or word.text.startswith("`") or (glossary.is_plain and name in VARIABLES):
            return None
        if scope.hides(name):
            return self._defined_entry(word, scope)
        if name in PAPER_NAMES and self.is_word(name, scope):  # A library's own entry of this name.
            return None
        if node := self._letter(word, name, scope) or self._entry_of(glossary.entry(word.text), scope):
            return [(node, word.span[0])]
        if pieces := self._pieces(word, scope):
            return self.spelt_out(word, pieces, scope)
        return None

    def spelt_out(self, word: Syntax, pieces: list[str], scope: Scope) -> Factors:
        """The factors of a word that is a product."""
        factors, start = [], word.span[0]
        for piece in pieces:
            span = start, min(start + len(piece), word.span[1])
            factors.append((self.read_word(piece, span, scope), start))
            start = min(span[1], word.span[1] - 1)
        return factors

    def paper_call(self, word: Syntax, arguments: tuple[Syntax, ...], scope: Scope) -> Node | None:
        """log_2(u), n(A ∩ B) and P(i)."""
        glossary, name = scope.glossary, canonical(word.text)
        if len(arguments) != 1 or arguments[0].kind in ("binding", "columns"):
            return None
        argument, index, node = arguments[0], word_of(arguments[0]), None
        is_of_vector = index in glossary.vectors or glossary.entry(index)
        if index in glossary.indices and not scope.hides(index):
            node = self._entry_of((name, index), scope)
        elif scope.hides(name):
            return None
        elif (prefix := prefix_of(Syntax("name", word.span, (word,)))) and prefix.lower:
            node = self.logarithm(prefix, self.read(argument, scope), word.span, scope)
        elif name in ("n", "N", "card", "#"):
            node = self.size(argument, scope)
        elif glossary.is_paper and word.text[0] in GREEK and (is_of_vector or name[0].isupper()):
            raise FormulaError(f"{word.text} is no known function. If it is a factor, put * after it.")
        return node

    def is_factor(self, word: Syntax, scope: Scope) -> bool:
        """Whether a bracket after this word multiplies it."""
        glossary, name = scope.glossary, canonical(word.text)
        is_named = name in glossary.vectors or name == glossary.length or glossary.entry(word.text)
        is_count = name in PAPER_NAMES and not self.is_word(name, scope)
        return glossary.is_read and bool(is_named or is_count or self._pieces(word, scope))

    def refuse_as_parameter(self, word: Syntax, scope: Scope) -> None:
        """For a word that has no meaning, but plainly is not meant as a parameter either."""
        glossary, name = scope.glossary, canonical(word.text)
        if not glossary.is_read or word.text.startswith("`"):
            return
        scripted = re.sub(r"\[(.)\]", r"_\1", canonical(underscored(word.text)))
        stem, _, subscript = scripted.rstrip("'").partition("_")
        if glossary.is_flat and (found := re.fullmatch(r"([A-Za-z])([0-9]*[ijk]{1,2}[0-9]*)", name)):
            stem, subscript = found.groups()
        letters = subscript if len(subscript) < 3 else subscript.split("_")
        has_index = not glossary.indices.isdisjoint({*letters, subscript})
        is_object = stem in glossary.vectors and subscript and (glossary.indices or glossary.is_paper)
        written = scope.written(word.span)
        if stem in (*UNARY, "max", "min") and re.match(r"\\(?!text|math|operatorname)", written):
            raise FormulaError("This subscript is not read. A maximum runs over entries, as in \\max_i x_i.")
        if word.text[0] == "#":
            raise FormulaError("This counts only a set in round brackets, as in #(X ∩ Y).")
        if word.text[0] in "⊤∑":
            raise FormulaError(f"{word.text[0]} is read only as in ∑ x_i or x^⊤ y.")
        if is_object or (has_index and is_letter(stem)) or (word.kind == "BOLD" and not stem[0].isupper()):
            raise FormulaError(
                f"{written} is not one of the two objects, or an entry of one. They are x_i and y_i, p_i and "
                "q_i, or the names in a leading f(u, v) =. For weights, write weighted(S, w)."
            )
        if word.kind == "BOLD":
            raise FormulaError(
                f"{written} is not one of the two objects. For a matrix, write bilinear(S, W)."
            )
        if re.fullmatch("[nNMf]_?(12|21|22)", name) and any(re.fullmatch(CELL, n) for n in glossary.names):
            raise FormulaError("The cells of the table are numbered 11, 10, 01 and 00, with 1 for present.")
        is_bare = re.fullmatch(r"[A-Za-z]{2}\w*|\w_[0-9]*[A-Za-z]\w+", written)
        if glossary.is_latex and is_bare and not is_greek(name):
            cause = f"In LaTeX this has two readings. Write \\mathrm{{{written}}} for one name"
            raise FormulaError(f"{cause}, or put spaces between its factors.")

    def _letter(self, word: Syntax, name: str, scope: Scope) -> Node | None:
        glossary = scope.glossary
        if name in glossary.indices and any(place.kind != "whole" for place in self.places):
            raise FormulaError(
                f"{name} is an index here. It can only be the subscript of a vector, as in x_{name}."
            )
        if name == glossary.length:
            if name in glossary.vectors:
                raise FormulaError(f"{name} has two readings: one of the objects, or their length.")
            return self.known("n", scope)
        if name in glossary.vectors:
            return self._whole_vector(name, scope)
        if name in glossary.sets and name not in "xy":
            raise FormulaError(f"{name} is a set here. For its size, write |{name}|.")
        if name in ("x", "y"):
            raise FormulaError(
                f"The objects here are {' and '.join(list(glossary.vectors)[-2:])}, so {name} is not."
            )
        if name in VARIABLES and word.kind == "BOLD":
            self.refuse_as_parameter(word, scope)
        if doubt := self._doubt(word, name, scope):
            raise FormulaError(f"{name} has two readings here. {doubt}")
        return scope.noted(name, PAPER_NAMES[name]) if name in PAPER_NAMES else None

    def _doubt(self, word: Syntax, name: str, scope: Scope) -> str | None:
        """How to choose, where the rest of the text suggests a second meaning for a name of the language."""
        glossary = scope.glossary
        if name in COUNTS and (glossary.counts_taken or glossary.is_about_vectors):
            count = ("TP", "FP", "FN", "TN")[COUNTS.index(name)]
            return f"For the count, write {count}. For a parameter, give it a value or another letter."
        # Alone, TN/N and FP/N are how tables of rates print the specificity and the fall-out.
        if name == "N" and (
            glossary.names - {"N"} in ({"TN"}, {"FP"}) or "P" in glossary.names - glossary.vectors.keys()
        ):
            return "Write n for the length, or (FP + TN) for the negatives."
        if word.text == "pi" and glossary.is_flat and "p" not in glossary.vectors and self.places[1:]:
            return "Write π for the number. For weights p_i, write weighted(S, w)."
        is_bare = word.span[1] - word.span[0] == len(name)
        has_p = "p" in glossary.names or scope.hides("p")
        if name in ("np", "ep", "fp") and glossary.is_latex and is_bare and has_p:
            return f"Write \\mathrm{{{name}}} for the count, or {name[0]} p for the product."
        return None

    def _whole_vector(self, name: str, scope: Scope) -> Node:
        glossary, place = scope.glossary, self.places[-1]
        if glossary.has_entries and (place.kind == "sign" or place.index):
            raise FormulaError(
                f"Among entries, {name} has two readings. Write {name}_{place.index or 'i'} for its entry. "
                "A whole vector goes in a norm, in ⟨x, y⟩ or in a call such as mean(x)."
            )
        place.has_whole_vector = True
        return scope.noted(name, glossary.vectors[name])

    def _entry_of(self, entry: tuple[str, str] | None, scope: Scope) -> Node | None:
        if entry is None:
            return None
        name, index = entry
        with self.placed(Place()):
            vector = self.known(name, scope) if scope.hides(name) else None
        if not (vector and vector.is_vector):
            if name not in scope.glossary.vectors:
                return None
            vector = scope.noted(name, scope.glossary.vectors[name])
        self.use_index(index)
        return vector

    def _defined_entry(self, word: Syntax, scope: Scope) -> Factors | None:
        """As in `where m_i = (p_i + q_i)/2`."""
        entry = scope.glossary.entry(word.text)
        if entry and (node := self.known(canonical(word.text), scope)) and node.is_vector:
            self.use_index(entry[1])
            return [(node, word.span[0])]
        return None

    def _pieces(self, word: Syntax, scope: Scope) -> list[str]:
        """Of a word that the lexer has run together, such as x_iy_i, Nf_10 or, in LaTeX, kb."""
        glossary, text = scope.glossary, word.text
        if found := re.fullmatch(r"(.)\[(.)\]", text):
            is_product = scope.hides(found[2]) or found[2] not in glossary.indices
            return list(found.groups()) if is_product else []
        entries = joined_entries(text, glossary.is_flat)
        if entries[1:] and glossary.entry(entries[-1]) and (glossary.entry(entries[0]) or not entries[0][1:]):
            return entries
        if CELLS.fullmatch(text) and text not in PAPER_NAMES:
            return re.findall(f"{CELL}|.", text)
        is_bare = len(text) == word.span[1] - word.span[0] > 1 and text.isalpha() and text.isascii()
        if not is_bare or text in PAPER_NAMES or self.is_word(text, scope):
            return []
        if set(text) <= glossary.vectors.keys():
            return list(text)
        meant = [scope.hides(c) or c in VARIABLES or c in glossary.vectors or c == "N" for c in text]
        is_short = glossary.is_latex and len(text) == 2 and any(meant) and not text.isupper()
        return list(text) if glossary.is_paper and (all(meant) or is_short) else []
