"""Seeded random formulas, as text. One seed always gives one formula.

They are built as real measures are, from ratios of sums that can vanish, so most meet 0/0 somewhere.
"""

from random import Random

COUNT_SUMS = ("a", "b", "c", "d", "n", "(a + b)", "(a + c)", "(b + c)", "(a + d)", "(b + d)", "(a + b + c)")
WEIGHTS = ("2", "3", "0.5", "0.1", "(1/3)")
COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")

# In a pattern, P is a part that is never negative, S a part of either sign, K a weight and C a condition.
RATIONAL = {
    "P": ("(P + P)", "(P + K*P)", "(P*P)", "(P/P)", "(P/(P + P))", "(P/(P + P))", "(P + K)", "(S^2)"),
    "S": ("P", "P", "(P - P)", "(1 - P)", "(S/P)", "(S*P)", "(-S)"),
}
ALGEBRAIC = {
    "P": (*RATIONAL["P"], "sqrt(P)", "(P/sqrt(P*P))", "abs(S)", "min(P, P)", "max(P, P)", "(P if C else P)"),
    "S": (*RATIONAL["S"], "(S if C else S)", "max(S, S)", "(C*S)"),
}
TRANSCENDENTAL = {
    "P": (*ALGEBRAIC["P"], "log(1 + P)", "exp(-P)", "atan(P)", "tanh(P)", "(P^1.5)", "acos(1/(1 + P))"),
    "S": (*ALGEBRAIC["S"], "log(P)", "(P*log2(P))", "atan(S)", "cos(atan(P))", "sqrt(S)"),
}
HYPERBOLIC = {
    "P": (
        *RATIONAL["P"],
        "log1p(P)",
        "asinh(P)",
        "acosh(1 + P)",
        "erf(P)",
        "cosh(P/(1 + P))",
        "(-expm1(-P))",
    ),
    "S": (
        *RATIONAL["S"],
        "asinh(S)",
        "erf(S)",
        "sinh(P/(P + P))",
        "atanh(1/(1 + P))",
        "log1p(S)",
        "acosh(P)",
    ),
}
STEEP = {
    "P": (
        "(P + P)",
        "(P*P)",
        "(P/(P + P))",
        "(P/P)",
        "sqrt(P)",
        "(P^3)",
        "(P^0.3)",
        "exp(S)",
        "exp(-P)",
        "log(1 + P)",
        "max(P, P)",
        "(1/(1 + P))",
    ),
    "S": ("P", "P", "P", "log(P)", "(P - P)", "(S/P)", "(S*P)", "(P if P < P else S)", "atan(S)"),
}
CONSTANTS = (1, 4, 7)
FAMILIES = {"rational": RATIONAL, "algebraic": ALGEBRAIC, "transcendental": TRANSCENDENTAL}
ALL_FAMILIES = FAMILIES | {"hyperbolic": HYPERBOLIC}

ENTRY_PARTS = ("x", "y", "(x + y)", "(x*y)", "abs(x - y)", "((x - y)^2)", "min(x, y)", "max(x, y)")
NESTED_TERMS = ("abs(x/sum(x) - y/sum(y))", "((x - mean(x))^2)", "(x*y/(1 + max(x)))", "(y > mean(y))")


def binary_formula(seed, family="transcendental", depth=3):
    """A formula in the counts, from one of ALL_FAMILIES."""
    random = Random(f"binary {family} {seed}")
    return _grow(random, ALL_FAMILIES[family], "S", depth, lambda: random.choice(COUNT_SUMS))


def numeric_formula(seed, family="transcendental", depth=2):
    """A formula in up to three reductions, for vectors without negative entries."""
    random, patterns = Random(f"numeric {family} {seed}"), ALL_FAMILIES[family]

    def reduction():
        if random.random() < 0.15:
            return f"sum({random.choice(NESTED_TERMS)})"
        term = _grow(random, patterns, "P", random.randrange(3), lambda: random.choice(ENTRY_PARTS))
        return f"{random.choice(('sum', 'sum', 'sum', 'mean', 'max', 'min'))}({term})"

    reductions = [reduction() for _ in range(3)]
    return _grow(random, patterns, "S", depth, lambda: random.choice(reductions))


def formula_with_constants(seed):
    """A ratio or two of sums that vanish at the formula's own constants. Every other one is symmetric."""
    random = Random(f"constants {seed}")
    terms = (
        "abs(x - K)",
        "(x > K)",
        "(x < K)",
        "(x == K)",
        "max(x - K, 0)",
        "(x - K)^2",
        "abs(x)/(abs(x - K) + x)",
    )
    p, q = (f"sum({random.choice(terms).replace('K', str(random.choice(CONSTANTS)))})" for _ in range(2))
    r, s = (part.replace("x", "y").replace("may", "max") for part in (p, q))
    shapes = ("p*r/(p*r + q*s)", "p/(p + s) + r/(r + q)", "(p + r)/(p + r + q*s)", "(p*s + r*q)/(p + r)")
    others = ("p/(p + s)", "(p - r)/(q + s)", "q*log(1 + p/(r + s))")
    shape = random.choice(shapes if seed % 2 else others)
    return "".join({"p": p, "q": q, "r": r, "s": s}.get(letter, letter) for letter in shape)


def steep_formula(seed):
    """A formula whose parts soon leave float64's range, though its value need not."""
    random = Random(f"steep {seed}")

    def reduction():
        term = _grow(random, STEEP, "P", random.randrange(3), lambda: random.choice(ENTRY_PARTS))
        return f"{random.choice(('sum', 'sum', 'mean', 'max', 'min'))}({term})"

    reductions = [reduction() for _ in range(2)]
    return _grow(random, STEEP, "S", 3, lambda: random.choice(reductions))


def _grow(random, patterns, symbol, depth, leaf):
    if symbol == "K":
        return random.choice(WEIGHTS)
    if symbol == "C":
        return f"({leaf()} {random.choice(COMPARISONS)} {random.choice((leaf(), '0', '1'))})"
    if depth == 0:
        return leaf()
    pattern = random.choice(patterns[symbol])
    if pattern == "P":
        return _grow(random, patterns, "P", depth, leaf)
    return "".join(
        _grow(random, patterns, letter, random.choice((depth - 1, depth // 2)), leaf)
        if letter in "PSKC"
        else letter
        for letter in pattern
    )
