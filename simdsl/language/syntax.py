"""Text to a syntax tree that remembers where each part was written."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken
from lark.lexer import TerminalDef

from simdsl.errors import FormulaError, Span
from simdsl.ir.size_limits import MAX_CHARACTERS

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

_ADVICE = {
    "|": "Write abs(...) for an absolute value, and 'or' for logic.",
    "&": "Write 'and'.",
    "!": "Write 'not', or != for unequal.",
    "{": "Use round brackets.",
    "}": "Use round brackets.",
    "\\": "LaTeX is not read: write a/b for \\frac{a}{b}.",
    "%": "Write a percentage as a fraction, such as 0.05.",
    "?": "Write 'u if condition else v'.",
    ";": "Name the parts of a formula with 'where p = ..., q = ...'.",
    "∑": "Write sum(...).",
    "∞": "Write inf.",
    '"': "This quotation mark is never closed.",
    ".": "A name holds only letters, digits and underscores.",
}


class Syntax(NamedTuple):
    """A rule of the grammar with its parts, or a token (its kind in capitals) with its text."""

    kind: str
    span: Span
    parts: tuple[Syntax, ...] = ()
    text: str = ""


class _ToSyntax(Transformer[Token, Syntax]):
    def __default__(self, data: str, children: list[Token | Syntax], meta: object) -> object:
        if data.startswith("_"):  # Lark's own rules for repetition, which it then splices in.
            return super().__default__(data, children, meta)  # type: ignore[no-untyped-call]
        parts = tuple(_from_token(child) if isinstance(child, Token) else child for child in children)
        return Syntax(str(data), (parts[0].span[0], parts[-1].span[1]), parts)


def _from_token(token: Token) -> Syntax:
    start = token.start_pos or 0
    text = token.rstrip("(").rstrip() if token.type == "CALL" else str(token)
    return Syntax(token.type, (start, start + len(text)), text=text)


def grammar() -> str:
    package = Path(__file__).parents[1]
    # A wheel carries the grammar inside the package; a checkout keeps it at the top.
    folder = package / "grammar" if (package / "grammar").is_dir() else package.parent / "grammar"
    return (folder / "simdsl.lark").read_text(encoding="utf-8")


@cache
def _parser() -> Lark:
    ranks = count()

    # Where interegular is installed, Lark spends 0.3 s looking for clashes between terminals of one
    # priority. A test shows that there are none, so here each gets a priority of its own.
    def rank(terminal: TerminalDef) -> None:
        terminal.priority = 100 * terminal.priority + next(ranks)

    return Lark(grammar(), parser="lalr", lexer="basic", transformer=_ToSyntax(), edit_terminals=rank)


def plain_letters(text: str) -> str:
    """Italic, full-width and subscript characters as their plain twins, each in its own place."""
    if text.isascii():
        return text
    plain = (unicodedata.normalize("NFKC", letter) for letter in text)
    return "".join(
        new if len(new) == 1 and "<super>" not in unicodedata.decomposition(old) else old
        for old, new in zip(text, plain, strict=True)
    )


@lru_cache(maxsize=1024)
def parse(text: str) -> Syntax:
    if len(text) > MAX_CHARACTERS:
        raise FormulaError(f"The formula has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if not text.strip():
        raise FormulaError(
            "The formula is empty. Write one, such as a/(a+b+c), or name one, such as jaccard."
        )
    try:
        return _parser().parse(plain_letters(text))  # type: ignore[return-value]
    except UnexpectedCharacters as error:
        place = error.pos_in_stream or 0
        cause = f"The character {text[place]!r} has no meaning here. {_ADVICE.get(text[place], '')}"
        raise FormulaError(cause.strip(), text, (place, place + 1)) from None
    except UnexpectedToken as error:
        raise _misplaced(text, error.token, error.accepts) from None


def _misplaced(text: str, token: Token, accepted: set[str]) -> FormulaError:
    ended = token.type == "$END"
    span = (len(text.rstrip()), len(text.rstrip()) + 1) if ended else _from_token(token).span
    found = "the formula ends" if ended else f"found '{text[span[0] : span[1]]}'"
    closers = accepted & {"CLOSE", "CLOSE_SQUARE"}
    if "SIGN" in accepted and "TIMES" not in accepted:
        cause = f"Expected a number, a name or a bracket, but {found}."
    elif token.type == "_EQUALS":
        cause = (
            "A single '=' only follows 'where' or names an argument. Compare with '==', and leave out 'S ='."
        )
    elif "_ELSE" in accepted:
        cause = f"Expected 'else', but {found}. Write 'u if condition else v'."
    elif "TIMES" not in accepted and "NAME" in accepted:
        cause = f"Expected a name to define, but {found}. Write 'where p = ..., q = ...'."
    elif accepted == {"_EQUALS"}:
        cause = f"Expected '=', but {found}. Write 'where p = ..., q = ...'."
    elif closers and ended:
        return FormulaError("This bracket is never closed.", text, _last_open_bracket(text))
    elif token.type in ("CLOSE", "CLOSE_SQUARE"):
        cause = "This bracket does not match the open one." if closers else "This bracket closes nothing."
    elif token.type == "_COMMA":
        cause = "A comma only separates arguments and definitions. Write decimals with a point, such as 0.5."
    else:
        cause = f"Did not expect '{text[span[0] : span[1]]}' here. Brackets make the grouping clear."
    return FormulaError(cause, text, span)


def _last_open_bracket(text: str) -> Span:
    opened: list[Span] = []
    for mark in re.finditer(r'"[^"]*"|[][()]', plain_letters(text)):
        if mark[0] in "([":
            opened.append(mark.span())
        elif mark[0] in ")]":
            del opened[-1:]
    return opened[-1] if opened else (len(text) - 1, len(text))


def superscript_value(text: str) -> str:
    return text.translate(str.maketrans(_SUPERSCRIPTS + "⁻", "0123456789-"))
