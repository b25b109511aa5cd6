"""The table of operations. Functions of one number have their own table, in `functions`."""

import math
import operator
from collections.abc import Callable
from enum import StrEnum
from typing import Any

MANY = -1
"""As an arity: one operand or more."""


class Op(StrEnum):
    """A row is: name, arity, meaning on Python's numbers, NumPy's name for it, and infix sign.

    With many operands, the meaning is folded over them from the left. Comparisons and logic are worth 1 or
    0, and all but 0 is true. Once 0/0 is resolved, the edge cases are IEEE 754's: 1/0 is inf, `nan` stands
    for undefined, and of all comparisons only `!=` is true of it.
    """

    arity: int
    meaning: Callable[..., Any] | None
    numpy: str
    infix: str

    def __new__(
        cls,
        name: str,
        arity: int = 0,
        meaning: Callable[..., Any] | None = None,
        numpy: str = "",
        infix: str = "",
    ) -> "Op":
        op = str.__new__(cls, name)
        op._value_, op.arity, op.meaning, op.numpy, op.infix = name, arity, meaning, numpy, infix
        return op

    NUMBER = "number"  # The node's value is a Fraction.
    VARIABLE = "variable"  # One of a, b, c, d, n, x, y and the weight w.
    PARAMETER = "parameter"
    PI = "pi", 0, lambda: math.pi
    INF = "inf", 0, lambda: math.inf
    NAN = "nan", 0, lambda: math.nan

    ADD = "add", MANY, operator.add, "add", "+"
    MUL = "mul", MANY, operator.mul, "multiply", "*"
    DIV = "div", 2, operator.truediv, "divide", "/"
    POW = "pow", 2, operator.pow, "power", "^"
    NEG = "neg", 1, operator.neg, "negative"
    ABS = "abs", 1, abs, "abs"
    SIGN = "sign", 1, lambda u: (u > 0) - (u < 0), "sign"
    MIN = "min", MANY, min, "minimum"
    MAX = "max", MANY, max, "maximum"

    LT = "lt", 2, operator.lt, "less", "<"
    LE = "le", 2, operator.le, "less_equal", "<="
    GT = "gt", 2, operator.gt, "greater", ">"
    GE = "ge", 2, operator.ge, "greater_equal", ">="
    EQ = "eq", 2, operator.eq, "equal", "=="
    NE = "ne", 2, operator.ne, "not_equal", "!="
    AND = "and", MANY, lambda u, v=True: bool(u and v), "logical_and", "and"
    OR = "or", MANY, lambda u, v=False: bool(u or v), "logical_or", "or"
    NOT = "not", 1, operator.not_, "logical_not"

    IF = "if", 3, lambda condition, then, otherwise: then if condition else otherwise, "where"
    # The same, with a hint that `then` is seldom needed. Engines skip it when they can.
    RARE = "rare", 3, lambda condition, then, otherwise: then if condition else otherwise, "where"

    # One term, reduced over the entries of x and y.
    SUM = "sum", 1, None, "sum"
    MAXIMUM = "maximum", 1, None, "max"
    MINIMUM = "minimum", 1, None, "min"

    # One term, of which each entry of the result reads all entries. `float_arrays` has their meanings.
    RANK = "rank", MANY  # In a program, a second operand may say how often each entry counts.
    CUMSUM = "cumsum", 1

    # The mean of a formula over the tables with the same row totals, where it has no closed form.
    MEAN = "hypergeometric mean", MANY  # `means` has its operands.
    SUMMAND = "summand"  # The value is a `means.Summand`.

    # In a formula as read. Each is written out before any other stage meets it.
    EXPECTED = "expected", 1
    ADJUSTED = "adjusted", 1

    # In a formula as written.
    DEFINED = "defined", 2  # A formula taken without limits, and its value wherever it then has none.
    VIEW = "view", MANY  # A measure, and w or W while that is free. The value is a `View`.
    REQUIRES = "requires", 1  # A measure. The value is the `Need` that its data must meet.
    AT = "at", MANY  # A `body`, and the value of each variable and parameter that this reads.
    BODY = "body"  # The value is a `closures.Body`.
    ARRAY = "array"  # The value of a parameter that is a vector or a matrix.
    TEXT = "text"  # A quoted name.

    # While views are taken apart.
    SCOPED = "scoped", 1  # A plain formula. The value lists the views round it.
    PART = "part"  # The value of the part with this number, in the formula that joins them.
    ITSELF = "itself", 2  # A measure of one object against itself, and that object.

    # While 0/0 is resolved.
    HELD = "held", 1  # A part that has its value already, and that limits do not enter.
    DEFERRED = "deferred", MANY  # A limit that is not worked out yet: its cases, and what they read.
    CASES = "cases"

    WILDCARD = "wildcard"  # In the pattern of a rewrite.

    # In a proof: a written formula's own value on a pair. `checker.values` has its operands.
    VALUE = "value", MANY
    CALL = "call", MANY  # For a reader: the value is the name of a formula, or "" for a list.

    # For one back end.
    WEIGHTS = "weights", 1  # The weight w, taken as part of the row x or y.
    CHANNEL = "channel", 1  # A scan of the row x or y, which is stored beside it. The value is its place.
    SALT = "salt", 1  # An arbitrary factor for each position, in the checksum of a row.
    LOOKUP = "lookup", 2  # A mean at these row totals, or NaN. The value holds the table.
    GIVE_UP = "_give_up", 1  # Generated source raises here.


LEAVES = frozenset({Op.NUMBER, Op.VARIABLE, Op.PARAMETER, Op.PI, Op.INF, Op.NAN})
ARITHMETIC = frozenset({Op.ADD, Op.MUL, Op.DIV, Op.POW, Op.NEG, Op.ABS, Op.SIGN, Op.MIN, Op.MAX})
COMPARISONS = frozenset({Op.LT, Op.LE, Op.GT, Op.GE, Op.EQ, Op.NE})
LOGIC = frozenset({Op.AND, Op.OR, Op.NOT})
TRUTHS = COMPARISONS | LOGIC
CHOICES = frozenset({Op.IF, Op.RARE})
JUMPS = TRUTHS | CHOICES | {Op.SIGN}
"""The operations that are not continuous."""

REDUCTIONS: dict[object, Op] = {Op.SUM: Op.ADD, Op.MAXIMUM: Op.MAX, Op.MINIMUM: Op.MIN}
"""Each with the operation that joins its terms."""
CHANCES = frozenset({Op.EXPECTED, Op.ADJUSTED})
SCANS = frozenset({Op.RANK, Op.CUMSUM})
CONVERSES: dict[object, Op] = {
    Op.LT: Op.GT,
    Op.LE: Op.GE,
    Op.GT: Op.LT,
    Op.GE: Op.LE,
    Op.EQ: Op.EQ,
    Op.NE: Op.NE,
}
"""The comparison that says the same with its sides exchanged."""
