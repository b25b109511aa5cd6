"""What a whole text says of its letters: which are the two objects, the indices and the length."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter

from simdsl.errors import FormulaError, Span
from simdsl.ir.symbols import COUNTS, X, Y
from simdsl.ir.tree import Node
from simdsl.language.lengths import lengths_in
from simdsl.language.prefixes import Prefix, is_dot, is_transposed, prefix_of, word_of
from simdsl.language.syntax import Syntax, parse
from simdsl.language.words import CELLS, PAPER_NAMES, REDUCTION, canonical, is_greek, underscored

REDUCING_CALLS = {"sum", "mean", "norm", "dist", "dot", "var", "std", "cov", "clr", "rank", "cumsum"}
_VECTOR_PAIRS = ("pq", "PQ", "XY", "AB", "uv", "ab")
_SET_PAIRS = ("XY", "AB", "xy")
_OTHER_SET_PAIRS = ("PQ", "ST", "UV")
_ENTRY = re.compile(r"([A-Za-z]'*)(?:_([A-Za-z](?:_[0-9]+)?)|\[([a-z])\])('*)")
_FLAT_ENTRY = re.compile(r"([A-Za-z])([ijk])")
_INDEXED = re.compile(r"[_[ᵢⱼₖ]|[ijk]$")
"""Found in every entry, and in few other words."""
_MARKED = frozenset({"vector", "marked"})
"""The surroundings of a name that is bold or transposed."""


@dataclass(frozen=True)
class Glossary:
    is_read: bool = True
    """Whether names have their meanings of papers. In a saved formula they are parameters."""
    is_plain: bool = True
    """Whether the text keeps its meaning inside a longer one."""
    is_paper: bool = False
    is_latex: bool = False
    names: frozenset[str] = frozenset()
    """All that stand alone, without an index."""
    vectors: Mapping[str, Node] = field(default_factory=lambda: {"x": X, "y": Y})
    sets: Mapping[str, Node] = field(default_factory=dict)
    has_set_signs: bool = False
    indices: frozenset[str] = frozenset()
    has_entries: bool = False
    is_flat: bool = False
    """Whether subscripts have been lost, as in Σ xi yi."""
    cells: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For x_ij and x_ik of a data table under a sum over i: the object, such as x_j, and the index."""
    length: str | None = None
    is_about_vectors: bool = False
    """Whether they are bold, transposed or named by a leading K(x, y) =. Then c may be a parameter."""
    has_prefixes: bool = False
    """Whether a product may hold a sum sign, a function without brackets or a transpose."""
    lookalikes: frozenset[str] = frozenset()
    """Parameters such as max_d, which look like a reduction with its index."""
    lengths: frozenset[Span] = frozenset()
    """The bars that are a length, if a whole vector stands between them."""
    depends_on_place: bool = False
    """Whether a part can mean one thing inside a reduction and another outside."""

    @property
    def counts_taken(self) -> list[str]:
        return [name for name in COUNTS if name == self.length or name in self.vectors]

    def entry(self, word: str) -> tuple[str, str] | None:
        """The name and the index of x_i."""
        found = self.cells.get(word) or entry_parts(word, self.is_flat)
        return found if found and found[1] in self.indices else None


def entry_parts(word: str, is_flat: bool = False) -> tuple[str, str] | None:
    if found := _ENTRY.fullmatch(underscored(word)):
        return found[1] + found[4], found[2] or found[3]
    return (found[1], found[2]) if is_flat and (found := _FLAT_ENTRY.fullmatch(word)) else None


def joined_entries(word: str, is_flat: bool) -> list[str]:
    """The factors of x_iy_i or nx_i, which the lexer takes for one word. Nothing for other words."""
    entry = "[A-Za-z][ijk]" if is_flat else "[A-Za-z]_[A-Za-z]"
    found = re.fullmatch(f"([a-dn]??)((?:{entry})+)", underscored(word))
    return [*found[1], *re.findall(entry, found[2])] if found else []


def reduces(word: str, arguments: int) -> bool:
    return word in REDUCING_CALLS or (word in ("max", "min") and arguments == 1)


@lru_cache(maxsize=1024)
def glossary_of(text: str, hidden: frozenset[str]) -> Glossary:
    """`hidden` are the names that have a value."""
    return _Survey(text, hidden).glossary()


class _Survey:
    def __init__(self, text: str, hidden: frozenset[str]) -> None:
        self._text, self._root = text, parse(text)
        self._given, self._defined = hidden, set[str]()
        self._words: list[tuple[str, frozenset[str]]] = []
        """Each with the kinds of surroundings that it has."""
        self._declared: set[str] = set()
        self._applied: set[tuple[str, str]] = set()
        self._dotted: set[str] = set()
        self._called: set[str] = set()
        self._lengths: dict[Span, str] = {}
        self._head: list[str] = []
        self._label = ""
        self._length: str | None = None
        self._prefixes: list[tuple[Prefix, Span]] = []
        self._is_paper = self._root.kind == "paper"
        self._is_latex = self._is_paper and self._root.parts[0].text == "latex"
        self._has_sign = self._has_reduction = self._has_transpose = False
        stack = [(self._root, frozenset[str]())]
        while stack:
            syntax, around = stack.pop()
            around = self._note(syntax, around)
            if syntax.kind != "name":
                stack += [(part, around) for part in syntax.parts[::-1] if part.parts]

    def _note(self, syntax: Syntax, around: frozenset[str]) -> frozenset[str]:
        """Returns the surroundings of its parts."""
        parts = syntax.parts
        match syntax.kind:
            case "name" if parts[0].kind != "PARAMETER":
                self._words.append((parts[0].text, around | _MARKED if parts[0].kind == "BOLD" else around))
            case "where":
                self._defined.update(canonical(binding.parts[0].text) for binding in parts[1:])
            case "head" if parts[1:]:
                self._head = [canonical(part.text) for part in parts[1:]]
            case "head" if "_" in parts[0].text:
                self._label = parts[0].text.partition("_")[2]
            case "call":
                self._has_reduction |= reduces(parts[0].text, len(parts) - 2)
                self._called.add(parts[0].text)
                around |= {"vector"} if parts[0].text.lower() in ("cov", "dot", "dist") else set()
                if len(parts) == 3 and len(parts[0].text) == len(word_of(parts[1])) == 1:
                    self._applied.add((parts[0].text, word_of(parts[1])))
            case "term":
                for place in range(1, len(parts), 2):
                    if is_dot(parts[place]):
                        self._dotted |= {word_of(parts[place - 1]), word_of(parts[place + 1])}
            case "power" if is_transposed(syntax) and word_of(parts[1]) not in self._given | self._defined:
                self._has_transpose, around = True, around | _MARKED
            case "bars":
                around |= {"vector" if parts[1].kind == "bars" else "bars"}
            case "norm" | "inner":
                around |= {"vector"}
            case "sets":
                around |= {"set"}
            case "conjunction" | "disjunction" if "bars" in around:
                around |= {"set"} if all(part.kind != "comparison" for part in parts) else set()
        if self._is_paper:
            self._lengths |= {bars.span: word_of(bars.parts[1]) for bars in lengths_in(syntax)}
        if prefix := prefix_of(syntax):
            self._prefixes.append((prefix, syntax.span))
        return around

    def _read_limits(self, hidden: set[str]) -> set[str]:
        """Returns the names that only look like a reduction, as max_d does where nothing has the index d."""
        words = [word for word, _ in self._words if not REDUCTION.fullmatch(word)]
        entries = (entry_parts(piece, True) for w in words for piece in joined_entries(w, False) or [w])
        subscripts = {index for _, index in (*filter(None, entries), *self._applied)}
        subscripts.update(word[-1] for word in words if joined_entries(word, True))
        lookalikes = set()
        for prefix, span in self._prefixes:
            is_worded = prefix.reduces and "_" in prefix.name and not (prefix.is_sign or self._is_latex)
            if is_worded and prefix.lower not in subscripts:
                lookalikes.add(prefix.name)
            elif prefix.reduces and canonical(prefix.name) not in hidden and (limits := prefix.limits()):
                self._has_sign = self._has_reduction = True
                self._declared.update([limits.index] if limits.index else [])
                if limits.length and self._length not in (None, limits.length):
                    cause = f"The sums end at {self._length} and at {limits.length}, but there is one length."
                    raise FormulaError(cause, self._text, span)
                self._length = limits.length or self._length
        return lookalikes

    def glossary(self) -> Glossary:
        hidden, names = self._defined | self._given, frozenset(canonical(word) for word, _ in self._words)
        has_signs = self._is_paper or self._prefixes or self._has_transpose or self._applied or self._dotted
        has_counts = any(
            word in PAPER_NAMES or CELLS.fullmatch(word) for word in (names | self._called) - hidden
        )
        if not has_signs and not any(around or _INDEXED.search(word) for word, around in self._words):
            return Glossary(is_plain=not has_counts, names=names)
        lookalikes = self._read_limits(hidden)
        has_prefixes = self._has_transpose or any(p.name not in lookalikes for p, _ in self._prefixes)
        words = [(word, around) for word, around in self._words if canonical(word) not in hidden]
        alone = {canonical(word) for word, _ in words} - self._declared
        alone.update(letter for word in list(alone) if set(word) <= set("xy") for letter in word)
        reads_rows = not alone.isdisjoint("xy")
        spellings = {word for word, _ in words}
        is_flat = self._has_reduction and not reads_rows and self._is_flat(spellings)
        pieces = {piece for word in spellings for piece in joined_entries(word, is_flat) or [word]}
        entries = {found for piece in pieces if (found := entry_parts(piece, is_flat))}
        entries |= {pair for pair in self._applied if pair[1] in self._declared | (set("ij") - hidden)}
        any_letter = self._has_sign or (self._has_reduction and not reads_rows)
        entries = {(name, index) for name, index in entries if any_letter or index in "ijk"}

        def under(kind: str) -> set[str]:
            return {canonical(word) for word, around in words if kind in around}

        indexed = {name for name, _ in entries if self._has_reduction or name in "xypq"}
        marked = under("vector") | indexed | (self._dotted & alone & {*self._lengths.values()})
        sets = self._sets(under("set"), under("bars"), marked)
        vectors = self._vectors(alone - sets.keys(), indexed, marked)
        if cells := {} if reads_rows or indexed & vectors.keys() else self._cells(spellings):
            vectors = dict(zip(dict.fromkeys(name for name, _ in cells.values()), (X, Y), strict=True))
            entries.update(cells.values())
        is_named = bool(self._head) and not (alone | indexed).isdisjoint(vectors.keys() - sets.keys())
        is_marked = any(word in vectors and "marked" in around for word, around in words)
        used = {index for name, index in entries if name in vectors or name in self._defined}
        has_notation = self._is_paper or has_prefixes or bool(used)
        return Glossary(
            is_plain="x" in vectors and not (has_notation or has_counts),
            is_paper=self._is_paper,
            is_latex=self._is_latex,
            names=names,
            vectors=vectors,
            sets=sets,
            has_set_signs=bool(under("set")),
            indices=frozenset(self._declared | used),
            has_entries=bool(used),
            is_flat=is_flat,
            length=self._length,
            cells=cells,
            is_about_vectors=is_named or is_marked,
            has_prefixes=has_prefixes,
            lookalikes=frozenset(lookalikes),
            lengths=frozenset(self._lengths),
            depends_on_place=has_notation or bool(self._dotted),
        )

    def _cells(self, words: Collection[str]) -> dict[str, tuple[str, str]]:
        """One letter with two subscripts: that of a sum, and always in the other place one of two labels."""
        matches = [found for word in words if (found := re.fullmatch(r"([A-Za-z])_(\w)(\w)", word))]
        for summed, other in ((2, 3), (3, 2)):
            cells = [found for found in matches if found[summed] in self._declared]
            labels = sorted({found[other] for found in cells})
            is_one_table = len({found[1] for found in cells}) == 1
            if is_one_table and len(labels) == 2 and self._declared.isdisjoint(labels):
                cells.sort(key=itemgetter(other), reverse=labels[::-1] in (self._head, [*self._label]))
                return {found[0]: (f"{found[1]}_{found[other]}", found[summed]) for found in cells}
        return {}

    def _is_flat(self, words: Collection[str]) -> bool:
        """pi alone is the number, and xi may be the Greek letter."""
        names = {piece[0] for word in words for piece in joined_entries(word, True) if piece[1:]}
        pairs = ("xy", *_VECTOR_PAIRS, "".join(self._head))
        has_scripts = any(joined_entries(word, False) for word in words)
        return not has_scripts and (
            any(pair and names >= set(pair) for pair in pairs) or bool(names & {*"xy"})
        )

    def _from_head(self, used: set[str]) -> dict[str, Node]:
        """D(P, Q) also names the entries p_i and q_i."""
        first, second = self._head or ("", "")
        own = {first: X, second: Y}
        twins = {name.swapcase(): vector for name, vector in own.items() if name.swapcase() in used}
        return twins | own if self._head and (twins or not used.isdisjoint(own)) else {}

    def _sets(self, under_signs: set[str], in_bars: set[str], vectors: set[str]) -> dict[str, Node]:
        vectors = vectors.union(self._head if self._has_reduction else ())
        sizes = {name for name in in_bars if name[0].isupper()} - vectors
        used = {name.rstrip("'") for name in under_signs | sizes}
        pairs = ({pair[0]: X, pair[1]: Y} for pair in _SET_PAIRS if not used.isdisjoint(pair))
        others = ({pair[0]: X, pair[1]: Y} for pair in _OTHER_SET_PAIRS if under_signs >= set(pair))
        return self._from_head(used) or next(pairs, {}) or next(others, {})

    def _vectors(self, alone: set[str], indexed: set[str], marked: set[str]) -> dict[str, Node]:
        """`marked` names are indexed, bold, transposed, or in a norm or an inner product."""
        letters = {letter for word in alone if set(word) <= set(self._head) for letter in word}
        own = (alone | letters) & set(self._head) if not all(map(is_greek, self._head)) else set()
        if named := self._from_head(own | marked | (alone & {"x", "y"})):
            return named
        if (alone | indexed).isdisjoint("xy"):
            for first, second in map(tuple, _VECTOR_PAIRS):
                if {first, second} <= marked or (first == "p" and not indexed.isdisjoint("pq")):
                    return {first: X, second: Y}
        return {"x": X, "y": Y}
