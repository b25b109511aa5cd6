"""A spelling from a paper is read rightly, or refused with a caret in the user's own text."""

import random

import pytest

import simdsl as sd
from simdsl.ir.symbols import uses_counts
from simdsl.language import syntax
from simdsl.present.render.mathml import format_mathml
from tests import oracle
from tests.language.spellings import READ, REFUSED

BITS = [1] * 8 + [0] * 9, [1] * 5 + [0] * 3 + [1] * 2 + [0] * 7
AMOUNTS = [0.3, 1.2, 2.5, 0.9, 4.0], [1.1, 1.2, 0.4, 3.0, 2.2]


@pytest.mark.parametrize(("text", "plain"), READ)
def test_a_spelling_has_the_values_of_its_plain_twin(text, plain):
    trees = sd.measure(text).tree, sd.measure(plain).tree
    rows = (
        BITS
        if any(map(uses_counts, trees)) or not all(tree.reads & {"x", "y"} for tree in trees)
        else AMOUNTS
    )
    read, meant = (float(oracle.on_vectors(tree, *rows)) for tree in trees)
    assert read == pytest.approx(meant, rel=1e-12)


@pytest.mark.parametrize(("text", "marked", "cause"), REFUSED)
def test_a_spelling_is_refused_in_its_place(text, marked, cause):
    with pytest.raises(sd.FormulaError) as caught:
        sd.measure(text)
    assert cause in caught.value.cause
    assert (caught.value.text, text[slice(*caught.value.span)]) == (text, marked)


def _random_set(rng, depth):
    """A spelling, and the positions of BITS that it holds."""
    everything = set(range(len(BITS[0])))
    if not depth:
        side = rng.randrange(2)
        return "AB"[side], {place for place in everything if BITS[side][place]}
    (left, u), (right, v) = (_random_set(rng, rng.randrange(depth)) for _ in range(2))
    forms = {
        "({} ∩ {})": u & v,
        r"\left({} \cup {}\right)": u | v,
        r"({} \setminus {})": u - v,
        "({} △ {})": u ^ v,
        r"\overline{{{} \cap {}}}": everything - (u & v),
        "(¬{} ∩ {})": v - u,
        "(({} ∪ {})^c)": everything - (u | v),
    }
    form = rng.choice(list(forms))
    return form.format(left, right), forms[form]


def test_nested_sets_have_the_sizes_of_pythons():
    rng = random.Random(0)
    for _ in range(100):
        text, positions = _random_set(rng, 5)
        assert oracle.on_counts(sd.measure(f"|{text}|").tree, 5, 3, 2, 7) == len(positions), text


def test_cases_have_no_value_where_none_holds():
    m = sd.measure(r"\begin{cases} 1 & a = 0 \\ b/a & a > 1 \end{cases}")
    assert (m.from_counts(0, 1, 1), m.from_counts(2, 1, 1)) == (1, 0.5)
    with pytest.raises(sd.UndefinedValueError):
        m.from_counts(1, 1, 1)


_SPACED = r"""a b d n N x y e p 1 2 23 ( ) [ ] { } | || ‖ < > ⟨ ⟩ , . = + - / · ^ _ ' ² ᵢ ᵀ ½ √ Σ ∑ ∩ ∪ ∖ Δ ¬
A B $ & \\ x_i y_i x[i] xi p_i q_j _i _{i=1} ^n ^T x̄ ∞ # ` `e` log max sum( S= f(u,v)= u \frac \sqrt \left
\right \sum \log \bar \text \mathbf \over \cdot \| \{ \} \, \alpha \rm \not \underset \label \begin{cases}
\end{cases} otherwise \quad"""
PIECES = [*_SPACED.split(), " ", " where ", " if ", " and ", "\\ "]


def _mangled(rng):
    """Pieces at random, or a real spelling with a small fault."""
    if rng.random() < 0.4:
        return "".join(rng.choices(PIECES, k=rng.randint(1, 7)))
    text = rng.choice(READ)[0]
    start = rng.randrange(len(text))
    return text[:start] + "".join(rng.choices(PIECES, k=rng.randint(0, 2))) + text[start + rng.randrange(4) :]


def test_any_notation_is_read_or_refused_in_its_own_text():
    rng, read = random.Random(0), 0
    for _ in range(2_000):
        text = _mangled(rng)
        try:
            m = sd.measure(text)
        except sd.FormulaError as error:
            if text.strip():
                assert error.text == text and 0 <= error.span[0] <= error.span[1] <= len(text) + 1, text
        else:
            read += 1
            plain = m.in_plain_words()
            assert (plain.tree.reads, plain.parameters) == (m.tree.reads, m.parameters), text
            assert format_mathml(text)
    assert read > 100


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("{" * 9_000 + "a" + "}" * 9_000, "200 levels"),
        (r"\frac1{" * 201 + "a" + "}" * 201, "200 levels"),
        ("ln " * 300 + "a", "200 levels"),
        ("x^T" * 900 + "y", "200 levels"),
        (r"\sqrt[" * 3_000, "200 levels"),
        ("|" + "(" * 900 + "A" + ")" * 900 + "∩B|", "200 levels"),
        (r"\begin{cases}" + r"a&b>0\\" * 300 + r"\end{cases}", "200 levels"),
        ("p0 where p40 = 1, " + ", ".join(f"p{i} = p{i + 1} + Σ p{i + 1} x" for i in range(40)), "100,000"),
        (r"\," * 10_001, "20,000"),
        ("|" * 2_000, "formula ends"),
    ],
    ids=lambda value: value[:20],
)
def test_the_limits_hold(text, limit):
    with pytest.raises(sd.FormulaError, match=limit):
        sd.measure(text)


def test_a_long_row_of_bars_is_read():
    assert sd.measure("+".join(["|b-c||a-d|"] * 500)).from_counts(1, 3, 1, 2) == 1_000


def test_arithmetic_skips_only_passes_that_would_leave_it_alone(monkeypatch):
    def outcome(text):
        try:
            return syntax.parse.__wrapped__(text)
        except sd.FormulaError as error:
            return error.cause, error.span

    rng = random.Random(0)
    pieces = [*"abxiT2.()+-*/^,·_ ", "x_i", "sum", "max_i", "with", "TP", "log_2", "inf", "1.5"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(2_000)]
    short = list(map(outcome, texts))
    monkeypatch.setattr(syntax, "_is_arithmetic", lambda marks: False)
    assert list(map(outcome, texts)) == short
