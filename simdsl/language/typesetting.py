"""The first pass over the tokens does what TeX does: it gives commands their arguments, and sets scripts.

Fonts and spacing go. Every argument gets braces, and a plain subscript becomes part of its name.
"""

import re
import unicodedata
from collections import deque
from collections.abc import Iterator

from simdsl.ir.size_limits import MAX_LEVELS, make_room_for
from simdsl.language.marks import NAMES, NOTHING, Mark, mark_at
from simdsl.language.signs import SIGNS
from simdsl.language.words import GREEK, SUMS

TOO_DEEP = f"The formula is nested too deeply; the limit is {MAX_LEVELS} levels."

_DISPLAYS = {"equation", "displaymath", "math", "align", "aligned", "gather", "eqnarray", "split", "multline"}
_CASES = {"cases", "dcases", "array", "matrix"}
_PIECES = re.compile(
    r"(?P<NUMBER>[0-9.]+)|(?P<SUB>_)|(?P<PRIME>['′]+)|(?P<NAME>[^\W\d_]\w*['′]*)|(?P<SIGN>[-+])"
)
_PROSE = {"if", "for", "when", "otherwise", "else", "where", "with", "and", "or", "not"}
_REDUCING = (*SUMS, "sum", "max", "min")


def is_latex(marks: list[Mark]) -> bool:
    return any(
        (mark.kind in ("COMMAND", "ENVIRONMENT") and len(mark.text.strip()) > 1)
        or mark.text == "$"
        or (mark.text == "{" and before.text.endswith(("^", "_")))
        for before, mark in zip([NOTHING, *marks], marks, strict=False)
    )


def typeset(marks: list[Mark], in_latex: bool) -> list[Mark]:
    setter = _Typesetter(deque(_spelt(marks, in_latex)), in_latex)
    line: list[Mark] = []
    while setter.queue:
        setter.step(line)
    return line


def _spelt(marks: list[Mark], in_latex: bool) -> Iterator[Mark]:
    """One spelling for each sign."""
    for place, mark in enumerate(marks):
        before, after = mark_at(marks, place - 1), mark_at(marks, place + 1)
        match mark.kind:
            case "COMMAND" | "SYMBOL":
                yield from _sign(mark)
            case "ENVIRONMENT":
                side, name = re.findall("[A-Za-z]+", mark.text)[:2]
                cases = "CASES" if side == "begin" else "END_CASES"
                yield mark.become("MATH" if name in _DISPLAYS else cases if name in _CASES else "UNKNOWN")
            case "FLAT_SUM":
                index = re.findall(r"([ijk])\s*=", mark.text)[0]
                (length,) = re.findall("[A-Za-z]", re.sub(r"[ijk]\s*=|to", "", mark.text))
                yield from (mark.become("NAME", "∑"), mark.become("SUBSCRIPT", f"{index}=1"))
                yield from (mark.become("_POWER", "^"), mark.become("NAME", length))
            case "RAISED":
                letter = unicodedata.normalize("NFKC", mark.text)
                yield from (mark.become("_POWER", "^"), *_braced([mark.become("NAME", letter)], mark))
            case "BARRED":
                yield mark.become("NAME", unicodedata.normalize("NFD", mark.text)[0])
                yield mark.become("MACRON")
            case "NAME":
                yield from _name(mark, before, after, in_latex)
            case _:
                yield mark


def _sign(mark: Mark) -> Iterator[Mark]:
    if row := SIGNS.get(mark.text[:2] if mark.text.startswith("\\\\") else mark.text):
        if row[0] != "SPACE":
            yield mark.become(*row)
    elif re.fullmatch(r"\\[A-Z]", mark.text):  # As in A\B.
        yield Mark("SET", "∖", mark.start, mark.start + 1)
        yield Mark("NAME", mark.text[1], mark.start + 1, mark.end)
    else:
        yield mark.become("BLANK" if mark.text.strip() == "\\" else "UNKNOWN")


def _name(mark: Mark, before: Mark, after: Mark, in_latex: bool) -> Iterator[Mark]:
    """An underscore at either end of it may start a subscript."""
    follows_value = before.kind in ("COMMAND", "SYMBOL", "NAME", "NUMBER", "CLOSE", "SUPERSCRIPT", "RAISED")
    if "\\_" in mark.text:
        yield mark.become("NAME", mark.text.replace("\\_", "_"))
    elif mark.text[0] == "_" and (in_latex or (follows_value and before.touches(mark))):
        for piece in _pieces(mark, 0):
            yield from _name(piece, NOTHING, after, in_latex) if piece.kind == "NAME" else [piece]
    elif mark.text[-1] == "_" and (
        after.kind == "COMMAND"
        or after.text == "{"
        or (mark.touches(after) and (after.text[0] in GREEK or mark.text[:-1] in _REDUCING))
    ):
        if mark.text != "_":
            yield Mark("NAME", mark.text[:-1], mark.start, mark.end - 1)
        yield Mark("SUB", "_", mark.end - 1, mark.end)
    else:
        yield mark


def _pieces(mark: Mark, skipped: int) -> list[Mark]:
    """The tokens of what is left of a word or a number."""
    found = _PIECES.finditer(mark.text, skipped)
    return [Mark(m.lastgroup or "", m[0], mark.start + m.start(), mark.start + m.end()) for m in found]


def _braced(marks: list[Mark], whole: Mark, kind: str = "BRACE") -> list[Mark]:
    opener = Mark(f"OPEN_{kind}", "{", whole.start, whole.start + 1)
    return [opener, *marks, Mark(f"CLOSE_{kind}", "}", whole.end - 1, whole.end)]


class _Typesetter:
    def __init__(self, queue: deque[Mark], in_latex: bool) -> None:
        self.queue, self._in_latex, self._levels = queue, in_latex, 0

    @property
    def _next(self) -> Mark:
        return self.queue[0] if self.queue else NOTHING

    def step(self, line: list[Mark]) -> None:
        """Set the next token, with its arguments, at the end of the line."""
        mark, before = self.queue.popleft(), mark_at(line, len(line) - 1)
        match mark.kind:
            case "OPEN_BRACE":
                self.queue.appendleft(mark)
                inner, whole = self._argument(mark)
                if len(inner) == 1 and inner[0].kind not in ("NUMBER", "TEXT"):  # As in {x}_i and {\big (}.
                    line.append(whole.become(inner[0].kind, inner[0].text))
                elif inner:
                    line += _braced(inner, whole)
            case "FRAC":
                line += [mark, *_braced(*self._argument(mark)), *_braced(*self._argument(mark))]
            case "SQRT":
                line += [mark, *self._degree(), *_braced(*self._argument(mark))]
            case "OVERLINE":
                line += [mark, *_braced(*self._argument(mark))]
            case "FONT":
                inner, whole = self._argument(mark)
                line += _in_font(inner, mark._replace(end=whole.end))
            case "FENCE":
                inner, whole = self._argument(mark)
                line += _braced(inner, mark._replace(end=whole.end), mark.text)
            case "HIDDEN":
                self._argument(mark)
            case "SIDE":
                line += self._delimiter(mark)
            case "NEGATE" if self._next.kind == "_EQUALS":
                line.append(Mark("COMPARE", "!=", mark.start, self.queue.popleft().end))
            case "MACRON" if before.kind in NAMES and re.fullmatch("[A-Za-z]+", before.text):
                last = Mark("NAME", before.text[-1], before.end - 1, mark.end)
                line[-1:] = (
                    [Mark("NAME", before.text[:-1], before.start, last.start)] if before.text[1:] else []
                )
                line += [last.become("OVERLINE"), *_braced([last], last)]
            case "PRIME" if before.kind in NAMES:
                line[-1] = Mark(before.kind, before.text + mark.text, before.start, mark.end)
            case "NAME" if mark.text in ("i", "j") and before.text in SUMS and before.touches(mark):
                line[-1] = Mark("NAME", f"{before.text}_{mark.text}", before.start, mark.end)
            case "SUB" | "LOWERED":
                self._subscript(mark, line)
            case "_POWER" | "SUPERSCRIPT":
                raised = self._superscript(mark, before)
                if self._next.kind in ("SUB", "LOWERED"):  # x^2_i is x_i^2.
                    self._subscript(self.queue.popleft(), line)
                if raised[0].kind == "PRIME":
                    self.queue.appendleft(raised[0])
                else:
                    line += raised
            case _:
                line.append(mark)

    def _argument(self, command: Mark) -> tuple[list[Mark], Mark]:
        """A group or one character: its tokens, and its whole extent."""
        first = self._next
        if first.kind in ("", "CLOSE_BRACE", "MATH"):
            command.refuse("An argument is missing after this.")
        self._descend(first)
        inner: list[Mark] = []
        if first.kind == "OPEN_BRACE":
            self.queue.popleft()
            font = self.queue.popleft() if self._next.kind == "SWITCH" else None
            while self._next.kind != "CLOSE_BRACE":
                if not self.queue:
                    first.refuse("This bracket is never closed.")
                self.step(inner)
            whole = first._replace(end=self.queue.popleft().end)
            inner = _in_font(inner, whole.become("FONT", font.text)) if font else inner
        else:
            self._split_first()
            self.step(inner)
            whole = first._replace(end=inner[-1].end if inner else first.end)
        self._levels -= 1
        return inner, whole

    def _descend(self, mark: Mark) -> None:
        self._levels += 1
        if self._levels > MAX_LEVELS:
            mark.refuse(TOO_DEEP)
        make_room_for(self._levels)

    def _split_first(self) -> None:
        word = self._next
        if word.kind in ("NAME", "NUMBER") and word.end - word.start == len(word.text) > 1:
            self.queue.popleft()
            self.queue.extendleft(reversed(_pieces(word, 1)))
            self.queue.appendleft(Mark(word.kind, word.text[0], word.start, word.start + 1))

    def _degree(self) -> list[Mark]:
        """The [3] of a root."""
        inner: list[Mark] = []
        if self._next.kind == "OPEN_SQUARE":
            self._descend(self._next)
            while self.queue and not (inner and inner[-1].kind == "CLOSE_SQUARE"):
                self.step(inner)
            self._levels -= 1
        return inner

    def _delimiter(self, side: Mark) -> list[Mark]:
        """After \\left or \\right, which says whether a bar opens or closes."""
        if not self.queue:
            side.refuse("A bracket is missing after this.")
        mark = self.queue.popleft()._replace(start=side.start)
        if mark.kind in ("BAR", "NORM"):
            return [mark.become(f"{side.text}_{mark.kind}")]
        if mark.text in ("<", ">"):
            return [mark.become(f"{side.text}_ANGLE")]
        return [mark.become("NO_BRACKET") if mark.kind == "STOP" else mark]

    def _superscript(self, power: Mark, before: Mark) -> list[Mark]:
        first = self._next
        if power.text != "^":
            return [power]
        if first.kind == "NUMBER":
            if self._in_latex and len(first.text.rstrip(".")) > 1:
                whole, head, tail = first.text, first.text[0], first.text[1:]
                first.refuse(f"This power has two readings in LaTeX. Write ^{{{whole}}} or ^{head} * {tail}.")
            return [power, self.queue.popleft()]
        is_letter = first.kind == "NAME" and (
            before.kind == "SUBSCRIPT"
            or re.fullmatch("T([xypquv]?)", first.text)
            or (self._in_latex and (first.end - first.start != len(first.text) or first.text[1:2] in "_"))
        )
        if not is_letter and first.kind not in ("OPEN_BRACE", "FONT", "PRIME"):
            return [power]
        inner, whole = self._argument(power)
        if inner and all(mark.kind == "PRIME" for mark in inner):
            return [whole.become("PRIME", "'" * len(inner))]
        return [power, *_braced(inner, whole)]

    def _subscript(self, mark: Mark, line: list[Mark]) -> None:
        base, joint = mark_at(line, len(line) - 1), "_"
        if mark.kind == "LOWERED":
            text, end = unicodedata.normalize("NFKC", mark.text), mark.end
            joint = "_" if text in ("i", "j", "k") or base.text in _REDUCING else ""
        else:
            inner, end = self._lowered(mark)
            text = "".join(GREEK.get(part.text, part.text) for part in inner if part.kind != "BLANK")
            text = re.sub("[{}]", "", text)
        stem = base.text.rstrip("'′")
        if base.kind in NAMES and "_" not in stem and re.fullmatch(r"\w+(,\w+)*", text, re.ASCII):
            name = stem + joint + text.replace(",", "") + base.text[len(stem) :]
            line[-1] = Mark(base.kind, name, base.start, end)
        else:
            line.append(Mark("SUBSCRIPT", text, mark.start, end))

    def _lowered(self, mark: Mark) -> tuple[list[Mark], int]:
        """What follows an underscore, and where that ends."""
        if self._next.kind == "NUMBER" or self._next.text in ("inf", "max", "min"):
            return [self._next], self.queue.popleft().end
        if self._next.kind == "OPEN":
            self.queue.popleft()
            inner = []
            while self.queue and self._next.kind != "CLOSE":
                inner.append(self.queue.popleft())
            if not self.queue:
                mark.refuse("The bracket of this subscript is never closed.")
            return inner, self.queue.popleft().end
        inner, whole = self._argument(mark)
        return inner, whole.end


def _in_font(inner: list[Mark], font: Mark) -> list[Mark]:
    """`font` extends over its argument."""
    inner = [mark for mark in inner if mark.kind != "BLANK"]
    words = [mark.text for mark in inner]
    if font.text == "board":
        return [font.become("NUMBER", "1") if words in (["1"], ["I"]) else font.become("UNKNOWN")]
    if not inner or _PROSE.intersection(words) or inner[0].kind in ("STOP", "_COMMA", "SET"):
        return inner
    if len(inner) == 1 and inner[0].kind in (*NAMES, "PARAMETER", "NUMBER"):
        is_bold = font.text == "bold" and re.fullmatch("[A-Za-z](_.*|'*)", words[0])
        return [font.become("BOLD" if is_bold else inner[0].kind, words[0])]
    is_phrase = all(mark.kind == "NAME" for mark in inner) and any(re.search("[a-z]{3}", w) for w in words)
    return [font.become("NAME", "_".join(words))] if is_phrase and font.text else _braced(inner, font)
