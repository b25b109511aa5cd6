"""A tree as LaTeX that needs only amsmath, and that reads back to the same values."""

import re
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise

from simdsl.entries.library import builtin
from simdsl.errors import FormulaError
from simdsl.ir.functions import SQRT
from simdsl.ir.ops import COMPARISONS, REDUCTIONS, TRUTHS, Op
from simdsl.ir.rewriter import U, match
from simdsl.ir.size_limits import make_room_for
from simdsl.ir.symbols import DOT, N, X, Y
from simdsl.ir.tidying import tidied
from simdsl.ir.tree import Node, parameters_of, walk
from simdsl.language.arrays import Column
from simdsl.language.expansion import expand
from simdsl.language.words import GREEK, is_greek
from simdsl.language.writing_out import as_call, index_names

# How tightly a text binds. A reduction, and a product that ends in one, would take in a factor that follows.
_CASES, _OR, _AND, _NOT, _COMPARE, _ADD, _NEG, _OPEN, _MUL, _POW, _ATOM = range(11)
_Text = tuple[str, int]

_SIGNS: dict[object, str] = {
    Op.LT: "<",
    Op.LE: r"\le",
    Op.GT: ">",
    Op.GE: r"\ge",
    Op.EQ: "=",
    Op.NE: r"\ne",
    Op.AND: r"\land",
    Op.OR: r"\lor",
    Op.PI: r"\pi",
    Op.INF: r"\infty",
}
_OPERATORS = {
    **{
        name: f"\\{name}"
        for name in ("exp", "log", "min", "max", "sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    **{f"a{name}": rf"\arc{name}" for name in ("sin", "cos", "tan")},
    "log2": r"\log_{2}",
    "log10": r"\log_{10}",
    "sign": r"\operatorname{sgn}",
}
_MEANS = {Node(Op.SUM, X) / N: r"\bar{x}", Node(Op.SUM, Y) / N: r"\bar{y}"}
_NORM = Node(SQRT, Node(Op.SUM, U**2))
_LATIN_TWINS = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
GREEK_COMMANDS = {letter: _LATIN_TWINS.get(letter, f"\\{name}") for letter, name in GREEK.items()}
TEXT_ESCAPES = {sign: f"\\{sign}" for sign in "{}$&#_%"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
}
_MOST_DIGITS = 40


def format_latex_tree(tree: Node) -> str:
    make_room_for(tree.depth)
    tree = tidied(tree)
    arrays = (node.value.array for node in walk(tree) if node.op is Op.VIEW)
    names = {*parameters_of(tree), *(array.name for array in arrays if array)}

    def text(marked: set[str]) -> str:
        return _Typesetter(tree, marked).value(tree, "")

    # Backticks do not belong in a paper. They go only round a name that would be misread here, as e would.
    if not names or (meant := _read(text(names))) is _read(text(set())):
        return text(set())
    return text({name for name in names if _read(text(names - {name})) is not meant})


def format_latex_term(tree: Node) -> str:
    """In a proof, where a condition is a statement and nothing is read back."""
    return _Typesetter(tree, set()).claim(tree, "")


def _read(text: str) -> Node | None:
    try:
        return expand(text, builtin()).tree
    except FormulaError:
        return None


@lru_cache(maxsize=1024)
def format_latex_name(name: str) -> str:
    """A letter, with its subscript and primes. Any other name is text."""
    found = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]+))?('*)", name)
    letters = {word: f"\\{word}" for letter, word in GREEK.items() if letter not in _LATIN_TWINS}
    if not found or not (len(found[1]) == 1 or found[1] in letters):
        return rf"\text{{{_verbatim(name)}}}"
    letter, index, digits, primes = found.groups()
    # The empty group tells phi0 from phi_0.
    subscript = f"_{{{index}}}" if index else f"{{}}_{{{digits}}}" if digits else ""
    return letters.get(letter, letter) + subscript + primes


def _verbatim(text: str) -> str:
    return "".join(TEXT_ESCAPES.get(c, c) if c.isprintable() else rf"\symbol{{{ord(c)}}}" for c in text)


def _quoted(column: Column | None) -> str:
    if isinstance(column, tuple):
        return ":".join(map(_quoted, column))
    if not isinstance(column, str):
        return "" if column is None else str(column)
    mark = "'" if '"' in column else '"'
    return rf"\texttt{{{mark}{_verbatim(column)}{mark}}}"


def _number(value: Fraction) -> _Text:
    if value < 0:
        return f"-{_number(-value)[0]}", _NEG
    top, bottom = Decimal(value.numerator), Decimal(value.denominator)
    context = Context(prec=_MOST_DIGITS)
    decimal = context.divide(top, bottom).normalize(context)
    if context.flags[Inexact] or (value < 1 and bottom in (2, 4)):
        return (f"{top}", _ATOM) if bottom == 1 else (rf"\frac{{{top}}}{{{bottom}}}", _POW)
    if -5 < (exponent := decimal.adjusted()) < max(7, len(decimal.as_tuple().digits)):
        return f"{decimal:f}", _ATOM
    mantissa = decimal.scaleb(-exponent, context)
    return (f"10^{{{exponent}}}", _POW) if mantissa == 1 else (rf"{mantissa} \cdot 10^{{{exponent}}}", _MUL)


def _bracketed(text: str) -> str:
    return rf"\left({text}\right)"


def _is_linear(vector: Node) -> bool:
    """Whether it reads as a vector without an index, as x - y and x/norm(x) do."""
    if not vector.is_vector:
        return vector in _MEANS or not vector.args or _normed(vector) is not None
    is_scaled = vector.op is Op.DIV and not vector.args[1].is_vector
    is_scaled |= vector.op is Op.MUL and sum(factor.is_vector for factor in vector.args) == 1
    return (is_scaled or vector.op in (Op.ADD, Op.NEG, Op.VARIABLE)) and all(map(_is_linear, vector.args))


def _normed(node: Node) -> Node | None:
    found = match(_NORM, node)
    return found[U] if found and _is_linear(found[U]) else None


def _needs_dot(before: Node, text: str) -> bool:
    """Side by side, numbers and words would run together, and a name would look like a function."""
    if text[0].isdigit() or (before.op is Op.NUMBER and text.startswith(r"\frac")):
        return True
    name = before.value if before.op is Op.PARAMETER else None
    if text.startswith(r"\text") or (name and format_latex_name(name).startswith(r"\text")):
        return True
    return name is not None and not is_greek(name) and text.startswith((r"\left(", r"\left["))


class _Typesetter:
    """`index` is that of the reduction round a node. Outside one, as in `each`, x and y have none."""

    def __init__(self, tree: Node, marked: set[str]) -> None:
        self._marked = marked
        self._next_index = dict(pairwise(["", *map(format_latex_name, index_names(tree))]))
        self._text = cache(self._typeset)

    def value(self, node: Node, index: str, least: int = _CASES) -> str:
        """A condition that is used as a number stands in Iverson's brackets."""
        if node.op in TRUTHS:
            return rf"\left[{self.claim(node, index)}\right]"
        return self.claim(node, index, least)

    def claim(self, node: Node, index: str, least: int = _CASES) -> str:
        text, tightness = self._text(node, index)
        return text if tightness >= least else _bracketed(text)

    def _typeset(self, node: Node, index: str) -> _Text:
        if node in _MEANS:
            return _MEANS[node], _ATOM
        if node is DOT:
            return r"\langle x, y \rangle", _ATOM
        if vector := _normed(node):
            return rf"\left\|{self.value(vector, '')}\right\|", _ATOM
        op, args = node.op, node.args
        match op:
            case Op.NUMBER:
                return _number(node.value)
            case Op.VARIABLE:
                return f"{node.value}_{{{index}}}" if node.is_vector and index else node.value, _ATOM
            case Op.PARAMETER:
                return format_latex_name(
                    f"`{node.value}`" if node.value in self._marked else node.value
                ), _ATOM
            case Op.PI | Op.INF:
                return _SIGNS[op], _ATOM
            case Op.NAN:
                return r"\text{undefined}", _ATOM
            case Op.CALL if not args:
                return format_latex_name(node.value), _ATOM
            case Op.CALL:
                listed = ", ".join(self.value(arg, index) for arg in args)
                name = node.value and format_latex_name(node.value)
                return (name + _bracketed(listed), _POW) if name else (rf"\left[{listed}\right]", _ATOM)
            case Op.ADD:
                first, *terms = (self.value(arg, index, _NEG) for arg in args)
                return first + "".join(f" - {u[1:]}" if u[0] == "-" else f" + {u}" for u in terms), _ADD
            case Op.NEG:
                return f"-{self.value(args[0], index, _OPEN)}", _NEG
            case Op.MUL:
                return self._product(args, index)
            case Op.DIV:
                return rf"\frac{{{self.value(args[0], index)}}}{{{self.value(args[1], index)}}}", _POW
            case Op.POW:
                return f"{self.value(args[0], index, _ATOM)}^{{{self.value(args[1], index)}}}", _POW
            case Op.ABS:
                return rf"\left|{self.value(args[0], index)}\right|", _ATOM
            case Op.IF:
                return self._cases(node, index), _CASES
            case Op.AND | Op.OR:
                claims = (self.claim(arg, index, _NOT) for arg in args)
                return f" {_SIGNS[op]} ".join(claims), _AND if op is Op.AND else _OR
            case Op.NOT:
                return rf"\lnot {self.claim(args[0], index, _ATOM)}", _NOT
        if op is SQRT:
            return rf"\sqrt{{{self.value(args[0], index)}}}", _POW
        if op in COMPARISONS:
            return f" {_SIGNS[op]} ".join(self.value(arg, index, _ADD) for arg in args), _COMPARE
        return self._reduction(node, self._next_index[index]) if op in REDUCTIONS else self._call(node, index)

    def _product(self, factors: tuple[Node, ...], index: str) -> _Text:
        first, last = factors[0], factors[-1]
        text = self.value(first, index, _NEG if first.op is Op.NUMBER else _POW)
        if first.op is Op.NEG:
            text = f"-{self.value(first.args[0], index, _POW)}"
        for place, factor in enumerate(factors[1:], 2):
            following = self.value(factor, index, _OPEN if place == len(factors) else _POW)
            before = factors[place - 2]
            before = before.args[0] if before.op is Op.NEG else before
            text += rf" \cdot {following}" if _needs_dot(before, following) else f" {following}"
        return text, _NEG if text[0] == "-" else _OPEN if self._text(last, index)[1] == _OPEN else _MUL

    def _cases(self, node: Node, index: str) -> str:
        rows = []
        while node.op is Op.IF:
            condition, then, node = node.args
            claim = self.claim(condition, index) if condition.op in TRUTHS else None
            claim = claim or rf"{self.value(condition, index, _ADD)} \ne 0"
            rows.append(rf"{self.value(then, index)} & \text{{if }} {claim} \\ ")
        return rf"\begin{{cases}} {''.join(rows)}{self.value(node, index)} & \text{{otherwise}} \end{{cases}}"

    def _reduction(self, node: Node, index: str) -> _Text:
        (term,) = node.args
        sign = rf"\sum_{{{index}=1}}^{{n}}" if node.op is Op.SUM else rf"\{REDUCTIONS[node.op]}_{{{index}}}"
        # Outside brackets, a factor without an index would be read as standing outside the reduction.
        is_mixed = term.op is Op.MUL and not all(factor.is_vector for factor in term.args)
        return f"{sign} {self.value(term, index, _ATOM if is_mixed else _MUL)}", _OPEN

    def _call(self, node: Node, index: str) -> _Text:
        call, index = as_call(node), index if node.is_vector else ""
        arguments = [
            *(self.value(operand, index) for operand in call.operands),
            *(f"{name} = {self.value(operand, index)}" for name, operand in call.keywords),
            *map(_quoted, call.quoted),
        ]
        operator = _OPERATORS.get(call.name) or rf"\operatorname{{{_verbatim(call.name)}}}"
        return operator + _bracketed(", ".join(arguments)), _POW
