"""Text to a syntax tree that remembers where each part was written."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, lexer
from lark.lark import PostLex

from simdsl.errors import FormulaError, Span
from simdsl.ir.size_limits import MAX_CHARACTERS
from simdsl.ir.tree import Node
from simdsl.language.brackets import paired
from simdsl.language.framing import unframed
from simdsl.language.marks import Mark
from simdsl.language.respelling import is_latex
from simdsl.language.signs import ADVICE
from simdsl.language.typesetting import typeset
from simdsl.language.words import plain_letters

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

_TAKEN_BY_PASSES = ("COMMAND", "ENVIRONMENT", "SYMBOL", "FLAT_SUM", "LOWERED", "RAISED", "BARRED")
_OF_PAPERS = {*_TAKEN_BY_PASSES, "PRIME", "FRACTION", "OPEN_ANGLE"}
_OF_ARITHMETIC = {"NUMBER", "SIGN", "TIMES", "OVER", "_POWER", "OPEN", "CLOSE", "_COMMA"}
_PLAIN_NAME = re.compile(r"(?!sum_|max_|min_)[a-z]+[0-9]*(_[a-z0-9]+)*|[TF][PN]")


class Syntax(NamedTuple):
    """A rule of the grammar with its parts, or a token (its kind in capitals) with its text."""

    kind: str
    span: Span
    parts: tuple[Syntax, ...] = ()
    text: str = ""
    factors: tuple[tuple[Node, int], ...] = ()
    """Of the kind "read": what the reader has already made of it, and where each factor starts."""

    @property
    def written(self) -> Syntax:
        return self.parts[0] if self.kind == "read" else self


class _ToSyntax(Transformer[Token, Syntax]):
    def __default__(self, data: str, children: list[Token | Syntax], meta: object) -> object:
        if data.startswith("_"):  # Lark's own rules for repetition, which it then splices in.
            return super().__default__(data, children, meta)  # type: ignore[no-untyped-call]
        kind, parts = str(data), [_from_token(c) if isinstance(c, Token) else c for c in children]
        return Syntax(kind, (parts[kind == "paper"].span[0], max([p.span[1] for p in parts])), tuple(parts))


def _from_token(token: Token) -> Syntax:
    return Syntax(token.type, (token.start_pos or 0, token.end_pos or 0), (), token.value)


class _Passes(PostLex):
    always_accept = _TAKEN_BY_PASSES

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        tokens = list(stream)
        if _is_arithmetic(tokens):
            return iter(_with_calls(tokens))
        marks = _through_passes([Mark(t.type, t.value, t.start_pos or 0, t.end_pos or 0) for t in tokens])
        return (Token(mark.kind, mark.text, mark.start, end_pos=mark.end) for mark in marks)


def _through_passes(written: list[Mark]) -> list[Mark]:
    """A text that is not in the plain language gets a first token that says so."""
    in_latex = is_latex(written)
    marks = paired(unframed(typeset(written, in_latex), in_latex))
    spelling = "".join(f"{mark.text}(" if mark.kind == "CALL" else mark.text for mark in marks)
    is_plain = spelling == "".join(mark.text for mark in written) and not any(
        mark.kind in _OF_PAPERS for mark in (*written, *marks)
    )
    return marks if is_plain else [Mark("PAPER", "latex" if in_latex else "", 0, 0), *marks]


def _is_arithmetic(tokens: list[Token]) -> bool:
    """Whether the passes would only mark its calls. Most formulas are so."""
    return not (tokens and tokens[-1].type == "_COMMA") and all(
        _PLAIN_NAME.fullmatch(token) if token.type == "NAME" else token.type in _OF_ARITHMETIC
        for token in tokens
    )


def _with_calls(tokens: list[Token]) -> list[Token]:
    line: list[Token] = []
    for token in tokens:
        if token.type == "OPEN" and line and line[-1].type == "NAME":
            line[-1] = line[-1].update("CALL")
        else:
            line.append(token)
    return line


def grammar() -> str:
    package = Path(__file__).parents[1]
    # A wheel carries the grammar inside the package; a checkout keeps it at the top.
    folder = package / "grammar" if (package / "grammar").is_dir() else package.parent / "grammar"
    return (folder / "simdsl.lark").read_text(encoding="utf-8")


@cache
def _parser() -> Lark:
    # Where interegular is installed, Lark spends 0.4 s looking for clashes between terminals, also in its
    # own grammar. A test shows that there are none.
    checks, lexer.has_interegular = lexer.has_interegular, False
    try:
        return Lark(grammar(), parser="lalr", lexer="basic", postlex=_Passes(), transformer=_ToSyntax())
    finally:
        lexer.has_interegular = checks


@lru_cache(maxsize=1024)
def parse(text: str) -> Syntax:
    if len(text) > MAX_CHARACTERS:
        raise FormulaError(f"The formula has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if not text.strip():
        raise FormulaError(
            "The formula is empty. Write one, such as a/(a+b+c), or name one, such as jaccard."
        )
    try:
        return _parser().parse(plain_letters(text, keeps_subscripts=True))  # type: ignore[return-value]
    except FormulaError as error:
        raise FormulaError(error.cause, text, error.span) from None
    except UnexpectedCharacters as error:
        place = error.pos_in_stream or 0
        raise _meaningless(text, (place, place + 1)) from None
    except UnexpectedToken as error:
        raise _misplaced(text, error) from None


def _meaningless(text: str, span: Span) -> FormulaError:
    written = text[slice(*span)]
    cause = f"The character {written!r} has" if len(written) == 1 else f"{written:.60} has"
    return FormulaError(f"{cause} no meaning here. {ADVICE.get(written, '')}".strip(), text, span)


def _misplaced(text: str, error: UnexpectedToken) -> FormulaError:
    token, accepted = error.token, error.accepts
    ended = token.type == "$END"
    span = (len(text.rstrip()), len(text.rstrip()) + 1) if ended else _from_token(token).span
    found = "the formula ends" if ended else f"found '{text[span[0] : span[1]]}'"
    closers = {kind for kind in accepted if kind.startswith(("CLOSE", "END"))}
    opener = _last_open_bracket(text, error.interactive_parser.parser_state.value_stack)
    if token.type in ("UNKNOWN", "STOP", "SEMICOLON", "IN", "DOTS", "_COLUMN", "MACRON", "NO_BRACKET"):
        return _meaningless(text, span)
    if "SIGN" in accepted and "TIMES" not in accepted:
        cause = f"Expected a number, a name or a bracket, but {found}."
    elif token.type == "_EQUALS":
        cause = (
            "A single '=' follows the measure's name or a name that 'where' defines. "
            "Compare with '=='. Of a chain of equal forms, keep one."
        )
    elif "_ELSE" in accepted:
        cause = f"Expected 'else', but {found}. Write 'u if condition else v'."
    elif "_COLUMN" in accepted:
        cause = f"Expected & and a condition, but {found}."
    elif "TIMES" not in accepted and "NAME" in accepted:
        cause = f"Expected a name to define, but {found}. Write 'where p = ..., q = ...'."
    elif accepted == {"_EQUALS"}:
        cause = f"Expected '=', but {found}. Write 'where p = ..., q = ...'."
    elif closers and ended and opener:
        return FormulaError("This bracket is never closed.", text, opener)
    elif token.type.startswith(("CLOSE", "END")):
        cause = "This bracket does not match the open one." if closers else "This bracket closes nothing."
    elif re.search(r"\b(Sum|Piecewise)\(", text):
        cause = "SymPy's printed sums and cases are not read. Pass the expression itself."
    elif token.type == "_COMMA":
        cause = "A comma only separates arguments and definitions. Write decimals with a point, such as 0.5."
    else:
        cause = f"Did not expect '{text[span[0] : span[1]]}' here. Brackets make the grouping clear."
    return FormulaError(cause, text, span)


def _last_open_bracket(text: str, stack: list[object]) -> Span | None:
    """Among the parts that the parser has not yet put together."""
    opened: list[Span] = []
    for mark in (_from_token(part) for part in stack if isinstance(part, Token)):
        if mark.kind == "CALL":
            bracket = re.compile(r"[([{]").search(plain_letters(text), mark.span[1])
            opened.append(bracket.span() if bracket else mark.span)
        elif mark.kind.startswith(("OPEN", "CASES")):
            opened.append(mark.span)
        elif mark.kind.startswith(("CLOSE", "END")):
            del opened[-1:]
    return opened[-1] if opened else None


def vulgar_parts(sign: str) -> list[str]:
    """The 1 and the 2 of ½."""
    return unicodedata.normalize("NFKC", sign).split("⁄")


def superscript_value(text: str) -> str:
    return text.translate(str.maketrans(_SUPERSCRIPTS + "⁻", "0123456789-"))
