"""The first pass over the tokens does what TeX does: it gives commands their arguments, and sets scripts.

Fonts and spacing go. Every argument gets braces, and a plain subscript becomes part of its name.
"""

import re
import unicodedata
from collections import deque

from simdsl.ir.size_limits import MAX_LEVELS, make_room_for
from simdsl.language.marks import NAMES, NOTHING, Mark, braced, mark_at
from simdsl.language.respelling import REDUCING, pieces, respelt
from simdsl.language.words import GREEK, REDUCTION, SUMS

TOO_DEEP = f"The formula is nested too deeply; the limit is {MAX_LEVELS} levels."

_PROSE = {"if", "for", "when", "otherwise", "else", "where", "with", "and", "or", "not"}


def typeset(marks: list[Mark], in_latex: bool) -> list[Mark]:
    setter = _Typesetter(deque(respelt(marks, in_latex)), in_latex)
    line: list[Mark] = []
    while setter.queue:
        setter.step(line)
    return line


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
                    line += inner if _is_lone_sign(inner) else braced(inner, whole)
                elif self._next.kind == "SUB":  # \phi{}_0 is phi0, as φ₀ is.
                    self._subscript(self.queue.popleft(), line, joins_digits=True)
            case "FRAC":
                line += [mark, *braced(*self._argument(mark)), *braced(*self._argument(mark))]
            case "SQRT":
                line += [mark, *self._degree(), *braced(*self._argument(mark))]
            case "OVERLINE":
                line += [mark, *braced(*self._argument(mark))]
            case "FONT":
                inner, whole = self._argument(mark)
                line += _in_font(inner, mark._replace(end=whole.end))
            case "FENCE":
                inner, whole = self._argument(mark)
                line += braced(inner, mark._replace(end=whole.end), mark.text)
            case "STACK":
                self._stack(mark, line)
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
                line += [last.become("OVERLINE"), *braced([last], last)]
            case "PRIME" if before.kind in NAMES:
                line[-1] = Mark(before.kind, before.text + mark.text, before.start, mark.end)
            case "NAME" if mark.text in ("i", "j") and before.text in SUMS and before.touches(mark):
                line[-1] = Mark("NAME", f"{before.text}_{mark.text}", before.start, mark.end)
            case "NAME" if mark.text == "inf" and before.text == "‖" and before.touches(mark):
                line.append(mark.become("SUBSCRIPT"))
            case "SUB" | "LOWERED":
                self._subscript(mark, line)
            case "_POWER" | "SUPERSCRIPT":
                raised = self._superscript(mark, before)
                if self._next.kind in ("SUB", "LOWERED"):  # x^2_i is x_i^2.
                    self._subscript(self.queue.popleft(), line)
                if raised and raised[0].kind == "PRIME":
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
        is_word = word.kind == "NAME" or (word.kind == "NUMBER" and word.text[0] != ".")
        if is_word and word.end - word.start == len(word.text) > 1:
            self.queue.popleft()
            self.queue.extendleft(reversed(pieces(word, 1)))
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

    def _stack(self, command: Mark, line: list[Mark]) -> None:
        """\\underset and \\overset put limits on a sum, or a remark on an equals sign."""
        script, whole = self._argument(command)
        base, _ = self._argument(command)
        if [mark.kind for mark in base] == ["_EQUALS"]:
            line += base
        elif not _is_lone_sign(base):
            line.append(command.become("UNKNOWN"))
        elif command.text == "^":
            line += [*base, command.become("_POWER"), *braced(script, whole)]
        else:
            line += [base[0], whole.become("SUBSCRIPT", _flattened(script)), *base[1:]]

    def _superscript(self, power: Mark, before: Mark) -> list[Mark]:
        first = self._next
        if power.text != "^":
            return [power]
        if first.kind == "NUMBER":
            if self._in_latex and len(first.text.rstrip(".")) > 1:
                digits, head, tail = first.text, first.text[0], first.text[1:]
                first.refuse(
                    f"This power has two readings in LaTeX. Write ^{{{digits}}} or ^{head} * {tail}."
                )
            return [power, self.queue.popleft()]
        if first.text == "T" and not self._in_latex and mark_at(self.queue, 1).kind != "OPEN":
            return [power]
        is_letter = first.kind == "NAME" and (
            before.kind == "SUBSCRIPT"
            or re.fullmatch("T[A-Za-z]?" if self._in_latex else "T[pqu-z]?", first.text)
            or (self._in_latex and (first.end - first.start != len(first.text) or first.text[1:2] in "_"))
        )
        if not is_letter and first.kind not in ("OPEN_BRACE", "FONT", "PRIME"):
            return [power]
        inner, whole = self._argument(power)
        if all(mark.kind == "PRIME" for mark in inner):
            return [whole.become("PRIME", "'" * len(inner))] if inner else []
        return [power, *braced(inner, whole)]

    def _subscript(self, mark: Mark, line: list[Mark], joins_digits: bool = False) -> None:
        base, joint = mark_at(line, len(line) - 1), "_"
        if mark.kind == "LOWERED":
            text, end = unicodedata.normalize("NFKC", mark.text), mark.end
            is_letter = base.kind in NAMES and re.fullmatch("[A-Za-z]{1,2}", base.text)
            # An entry stays as written (see `underscored`), but for pᵢ, which would be π.
            if is_letter and text in ("i", "j", "k") and base.text != "p":
                line[-1] = Mark(base.kind, base.text + mark.text, base.start, end)
                return
            is_index = text in ("i", "j", "k") or (text.isalpha() and base.text in ("x", "y", "log"))
            joint = "_" if is_index or base.text in REDUCING else ""
        else:
            inner, end = self._lowered(mark)
            if not (text := _flattened(inner)):
                return
            joint = "" if joins_digits and text.isdigit() else "_"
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


def _flattened(script: list[Mark]) -> str:
    return re.sub("[{}]", "", "".join(GREEK.get(m.text, m.text) for m in script if m.kind != "BLANK"))


def _is_lone_sign(marks: list[Mark]) -> bool:
    """Whether they are a sum sign, or max or min, with nothing but its limits."""
    kinds = " ".join(mark.kind for mark in marks[1:7])
    has_limits = re.fullmatch("(SUBSCRIPT)? ?(_POWER OPEN_BRACE NAME CLOSE_BRACE)?", kinds) is not None
    return has_limits and bool(marks) and REDUCTION.fullmatch(marks[0].text) is not None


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
    are_words = all(mark.kind == "NAME" and re.fullmatch(r"\w+", mark.text, re.ASCII) for mark in inner)
    is_phrase = are_words and any(re.search("[a-z]{3}", word) for word in words)
    return [font.become("NAME", "_".join(words))] if is_phrase and font.text else braced(inner, font)
