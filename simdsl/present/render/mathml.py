"""Formulas as MathML, in the form in which they were written.

SymPy's own printer is not used, as it reorders terms and does not escape names. Here all text passes through
`Markup.format`, which escapes it.
"""

import re
from contextlib import suppress
from typing import Any

from markupsafe import Markup

from simdsl.errors import FormulaError
from simdsl.ir.printing import format_column
from simdsl.language.signs import unquoted
from simdsl.language.syntax import Syntax, parse, superscript_value
from simdsl.language.words import GREEK, REDUCTION, SUMS, canonical, is_letter, is_product_word
from simdsl.present.document import format_form

_LONGEST, _LONGEST_LATEX = 360, 500
_LETTERS = {name: letter for letter, name in GREEK.items()} | {"inf": "∞", "Inf": "∞"}
_SIGNS = {"-": "−", "–": "−", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
_WORDS = {"conjunction": "and", "disjunction": "or"}
_BARS = {"abs": "|", "norm": "‖"}
_THIN_SPACE = Markup('<mspace width="0.1em"></mspace>')


def format_mathml(formula: Any) -> Markup:
    """The text of a formula, or a SymPy form. What is too long or is no formula is shown as code."""
    text = formula if isinstance(formula, str) else format_form(formula)
    if len(text) <= _LONGEST:
        with suppress(FormulaError):
            body = _typeset(parse(text)) if isinstance(formula, str) else _form(formula)
            return tag("math", body, displaystyle="true", alttext=text)
    return tag("code", text)


def format_mathml_equation(source: str, latex: str | None) -> Markup:
    """The formula that its LaTeX shows. A long one reads better as its source, which may name its parts."""
    if latex and len(latex) <= _LONGEST_LATEX:
        with suppress(FormulaError):
            return tag("math", _typeset(parse(latex)), displaystyle="true", alttext=source)
    return format_mathml(source)


def _form(expr: Any) -> Markup:
    import sympy

    if not isinstance(expr, sympy.Piecewise):
        return _typeset(parse(format_form(expr)))
    arms = [(value, claim) for value, claim in expr.args if value is not sympy.nan]
    return _cases([(_form(value), None if claim is sympy.true else _form(claim)) for value, claim in arms])


def tag(name: str, *parts: str, **attributes: str) -> Markup:
    """An element of MathML or HTML, without the attributes that are empty. `class_` stands for class."""
    given = (Markup(' {}="{}"').format(key.rstrip("_"), text) for key, text in attributes.items() if text)
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup().join(given), Markup().join(parts))


def _row(*parts: str) -> Markup:
    return tag("mrow", *parts)


def _word(word: str) -> Markup:
    return tag("mtext", f"\N{EN SPACE}{word}\N{EN SPACE}")


def _sign(sign: str) -> Markup:
    return tag("mo", _SIGNS.get(sign, sign))


def _between(left: str, inner: str, right: str) -> Markup:
    return _row(_sign(left), inner, _sign(right))


def _cases(arms: list[tuple[Markup, Markup | None]]) -> Markup:
    rows = (
        tag("mtr", tag("mtd", value), tag("mtd", _word("if") + claim if claim else _word("otherwise")))
        for value, claim in arms
    )
    return _row(_sign("{"), tag("mtable", *rows))


def _bare(syntax: Syntax) -> Markup:
    """Without the brackets that a fraction bar, a root or raised type makes needless."""
    while syntax.kind in ("group", "braces"):
        syntax = syntax.parts[1]
    return _typeset(syntax)


def _typeset(syntax: Syntax) -> Markup:
    """Always one element."""
    parts = syntax.parts
    match syntax.kind:
        case "number":
            return tag("mn", parts[0].text)
        case "name":
            return _name(parts[0].text)
        case "text":
            return tag("mtext", format_column(unquoted(parts[0].text)))
        case "group" | "bars" | "norm":
            return _between(parts[0].text, _typeset(parts[1]), parts[2].text)
        case "braces":
            return _between("{", _typeset(parts[1]), "}") if parts[1].kind == "sum" else _typeset(parts[1])
        case "paper":
            return _typeset(parts[-1])
        case "fraction" | "ratio":
            return tag("mfrac", *(_bare(part) for part in parts if part.parts))
        case "radical":
            return (
                tag("mroot", _bare(parts[-1]), _bare(parts[2]))
                if parts[2:]
                else tag("msqrt", _bare(parts[1]))
            )
        case "overline":
            return tag("mover", _bare(parts[1]), _sign("¯"))
        case "indexed":
            return tag("msub", _typeset(parts[0]), tag("mi", _LETTERS.get(parts[1].text, parts[1].text)))
        case "inner":
            return _between("⟨", _sign(",").join(map(_typeset, parts[1:3])), "⟩")
        case "cases":
            arms = (case.parts for case in parts[1:-1])
            return _cases([(_bare(value), _bare(claim) if claim.parts else None) for value, claim in arms])
        case "call":
            return _call(parts[0].text, parts[1:-1])
        case "root":
            return tag("msqrt", _bare(parts[1]))
        case "power":
            return _power(*parts)
        case "term":
            return _term(parts)
        case "product":
            return _row(_THIN_SPACE.join(map(_typeset, parts)))
        case "binding":
            return _row(_name(parts[0].text), _sign("="), _typeset(parts[1]))
        case "where":
            return _row(_typeset(parts[0]), _word("where"), _sign(",").join(map(_typeset, parts[1:])))
        case "conditional":
            return _cases([(_bare(parts[0]), _bare(parts[1])), (_bare(parts[2]), None)])
        case "conjunction" | "disjunction":
            return _row(_word(_WORDS[syntax.kind]).join(map(_typeset, parts)))
        case "negation":
            return _row(_word("not"), _typeset(parts[1]))
        case "sum" | "signed" | "comparison" | "sets" | "complement" | "primed" | "vulgar" | "columns":
            return _row(*map(_typeset, parts))
    return _sign(syntax.text)


def _name(word: str) -> Markup:
    name = canonical(word)
    if (found := REDUCTION.fullmatch(word) or re.fullmatch("(log)_([0-9]+)", word)) and found[2]:
        return tag("msub", tag("mi", found[1]), tag("mi", found[2]))
    if is_product_word(name):
        return _row(*(tag("mi", letter) for letter in name))
    if not (is_letter(name) and (found := re.fullmatch(r"([A-Za-z]+)_?(\w*)('*)", name))):
        return tag("mi", _LETTERS.get(name, name))
    letter, index, primes = found.groups()
    symbol = tag("mi", _LETTERS.get(letter, letter))
    symbol = tag("msub", symbol, tag("mn" if index.isdigit() else "mi", index)) if index else symbol
    return _row(symbol, tag("mi", "′" * len(primes))) if primes else symbol


def _call(name: str, arguments: tuple[Syntax, ...]) -> Markup:
    inner = _row(_sign(",").join(map(_typeset, arguments)))
    if len(arguments) == 1 and name == "sqrt":
        return tag("msqrt", _bare(arguments[0]))
    if len(arguments) == 1 and name in _BARS:
        return _between(_BARS[name], inner, _BARS[name])
    if name == "sum" and len(arguments) == 1:
        (term,) = arguments
        is_closed = term.kind == "name" or (term.kind == "call" and term.parts[0].text in _BARS)
        return _row(_sign("∑"), inner if is_closed else _between("(", inner, ")"))
    return _row(_name(name), _between("(", inner, ")"))


def _power(base: Syntax, exponent: Syntax) -> Markup:
    is_raised = exponent.kind == "SUPERSCRIPT"
    raised = tag("mn", superscript_value(exponent.text).replace("-", "−")) if is_raised else _bare(exponent)
    if base.kind == "indexed" and base.parts[0].kind == "name" and base.parts[0].parts[0].text in SUMS:
        return tag("munderover", _sign("∑"), tag("mi", base.parts[1].text), raised)
    # An exponent after a sum would seem to belong to its term.
    is_sum = base.kind == "call" and base.parts[0].text == "sum"
    return tag("msup", _between("(", _typeset(base), ")") if is_sum else _typeset(base), raised)


def _term(parts: tuple[Syntax, ...]) -> Markup:
    before: Syntax | None = parts[0]
    whole = _bare(parts[0]) if parts[1].kind == "OVER" else _typeset(parts[0])
    for sign, operand in zip(parts[1::2], parts[2::2], strict=True):
        if sign.kind == "OVER":
            whole, before = tag("mfrac", whole, _bare(operand)), None
        else:
            is_plain = before and (before.kind == "number" or _is_symbol(before)) and _is_symbol(operand)
            times = _THIN_SPACE if is_plain else _sign("⋅")
            whole, before = _row(whole, times, _typeset(operand)), operand
    return _row(whole)


def _is_symbol(syntax: Syntax) -> bool:
    """Whether a product with it reads rightly without a sign."""
    if syntax.kind == "power":
        return _is_symbol(syntax.parts[0])
    return syntax.kind == "group" or (syntax.kind == "name" and is_letter(canonical(syntax.parts[0].text)))
