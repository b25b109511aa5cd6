"""The last pass over the tokens tells which bars open and which close, and which brackets make a call.

One pass with a stack decides, so the time is linear. The parser then checks that all brackets match.
"""

import re
from dataclasses import dataclass

from simdsl.language.marks import CLOSERS, NAMES, NOTHING, OPENERS, Mark, mark_at, partners
from simdsl.language.words import REDUCTION, UNARY, canonical, is_letter

_OPENERS = OPENERS | {"OPEN_BAR", "OPEN_NORM", "OPEN_ANGLE", "CALL"}
_CLOSERS = CLOSERS | {"CLOSE_BAR", "CLOSE_NORM", "CLOSE_ANGLE"}
_ENDS = _CLOSERS | NAMES | {"NUMBER", "FRACTION", "PARAMETER", "TEXT", "SUPERSCRIPT", "SUBSCRIPT", "PRIME"}
_STARTS = _OPENERS | NAMES | {"NUMBER", "FRACTION", "PARAMETER", "ROOT", "FRAC", "SQRT", "OVERLINE"}
_EXTREMES = ("max", "min", "Max", "Min")


@dataclass
class _Level:
    opener: Mark = NOTHING
    closers: tuple[str, ...] = ()
    """The tokens that stand for its closing bracket, if these differ from what is written."""
    has_side: bool = False
    """Whether it is known to open, as \\left| is. Then only a bar that is known to close ends it."""
    is_defining: bool = False
    """Whether a `where` has come in it, after which = defines."""
    doubt: Mark | None = None
    """A bar that was taken to close, though a factor follows it at once."""
    is_condition: bool = False
    """Whether a case has reached its condition."""


def paired(marks: list[Mark]) -> list[Mark]:
    marks = _with_set_signs(marks)
    pairs, line, levels, place = partners(marks), list[Mark](), [_Level()], 0
    while place < len(marks):
        mark, level, before = marks[place], levels[-1], mark_at(line, len(line) - 1)
        after = mark_at(marks, place + 1)
        opens_cases = (mark.kind, after.kind) == ("OPEN_CURLY", "CASES")
        if opens_cases or (before.kind, mark.kind) == ("END_CASES", "NO_BRACKET"):
            pass  # Cases, written as an array after \left\{.
        elif after.kind == "OPEN_SQUARE" and (entry := _entry(marks[place : place + 4])):
            line.append(entry)
            place += 3
        elif mark.kind == "NAME" and (brackets := _brackets_of_call(marks, place, pairs)):
            line.append(mark.become("CALL"))
            levels.append(_Level(line[-1], tuple(marks[place + k].kind for k in range(brackets, 0, -1))))
            place += brackets
        elif level.opener.kind == "CASES" and (parted := _in_cases(mark, level, line)) is not None:
            line += parted
        else:
            mark = _resolved(marks, place, level, before)
            if mark.kind in _OPENERS:
                levels.append(_Level(mark, has_side=mark is marks[place]))
            elif mark.kind in _CLOSERS and len(levels) > 1:
                levels.pop()
                if level.closers and mark.kind == level.closers[0].replace("OPEN", "CLOSE"):
                    place += len(level.closers) - 1
                    mark = marks[place].become("CLOSE", ")")
                elif marks[place].kind in ("BAR", "NORM") and mark_at(marks, place + 1).kind in _STARTS:
                    levels[-1].doubt = mark if _is_glued(marks, place) else None
            level.is_defining |= mark.kind == "_WHERE"
            line.append(mark)
        place += 1
    return line


def _with_set_signs(marks: list[Mark]) -> list[Mark]:
    """Between two sets, as in |A \\ B| and |A Δ B|, a backslash or a delta is an operator. Blanks go."""
    has_bars, has_sets = any(m.text == "|" for m in marks), any(m.kind == "SET" for m in marks)
    kept = []
    for place, mark in enumerate(marks):
        if has_bars and (mark.kind == "BLANK" or mark.text == "Δ"):
            sides = mark_at(marks, place - 1).text + mark_at(marks, place + 1).text
            if re.fullmatch(r"[A-Z)][A-Z(¬]", sides) and (has_sets or sides != ")("):
                mark = mark.become("SET", "△" if mark.text == "Δ" else "∖")
        if mark.kind != "BLANK":
            kept.append(mark)
    # On a set, ¬ binds more tightly than `not` does.
    has_sets = any(mark.kind == "SET" for mark in kept)
    return [mark.become("COMPLEMENT") if has_sets and mark.text == "¬" else mark for mark in kept]


def _entry(marks: list[Mark]) -> Mark | None:
    """x[i], as one name."""
    text = "".join(mark.text for mark in marks)
    is_entry = re.fullmatch(r"[A-Za-z]\[[e-mo-wz]\]", text) and marks[0].touches(marks[1])
    return Mark("NAME", text, marks[0].start, marks[-1].end) if is_entry else None


def _brackets_of_call(marks: list[Mark], place: int, pairs: dict[int, int]) -> int:
    """How many brackets open the arguments of a name: two in \\log{\\left(, and none if it is no call."""
    name, bracket = marks[place], mark_at(marks, place + 1)
    if REDUCTION.fullmatch(name.text) and name.text not in ("sum", "max", "min"):
        return 0
    is_symbol = is_letter(canonical(name.text)) and not name.text.startswith("log")
    if bracket.kind == "OPEN":
        is_sized = bracket.end - bracket.start > 1
        return 0 if is_symbol and is_sized and not name.touches(bracket) else 1
    is_wrapped = bracket.kind == "OPEN_BRACE" and pairs.get(place + 2, -2) + 1 == pairs.get(place + 1)
    if is_wrapped and not is_symbol and marks[place + 2].kind in ("OPEN", "OPEN_CURLY"):
        return 2
    if bracket.kind in ("OPEN_CURLY", "OPEN_SQUARE") and name.text in UNARY:
        return 1
    return bracket.kind in ("OPEN_CURLY", "OPEN_SQUARE", "OPEN_BRACE") and name.text in _EXTREMES


def _in_cases(mark: Mark, level: _Level, line: list[Mark]) -> list[Mark] | None:
    """What a word or sign between the values and conditions of cases stands for."""
    word = mark.text.lower() if mark.kind in ("NAME", "_IF", "_ELSE") else ""
    is_last = word in ("otherwise", "else", "elsewhere")
    starts_condition = is_last or word in ("if", "for", "when") or mark.kind == "_COLUMN"
    if not (starts_condition or mark.kind in ("_ROW", "END_CASES")):
        return None
    while line[-1].kind in ("_COMMA", "STOP", "SEMICOLON", "COLON", "_ROW"):
        line.pop()
    if mark.kind == "END_CASES":
        return None
    is_repeated = level.is_condition and starts_condition
    if is_repeated and line[-1].kind != "_COLUMN":
        mark.refuse("A case has one value and one condition. End it with \\\\.")
    parted = [] if is_repeated else [mark.become("_COLUMN" if word else mark.kind)]
    level.is_condition = starts_condition
    return [*parted, mark.become("OTHERWISE")] if is_last else parted


def _resolved(marks: list[Mark], place: int, level: _Level, before: Mark) -> Mark:
    """A token whose kind depends on what is open."""
    mark = marks[place]
    if mark.kind in ("BAR", "NORM"):
        is_operator = before.text in UNARY or REDUCTION.fullmatch(before.text)
        follows_value = before.kind in _ENDS and not is_operator
        if follows_value and level.opener.kind == f"OPEN_{mark.kind}" and not level.has_side:
            return mark.become(f"CLOSE_{mark.kind}")
        if follows_value and level.doubt and level.doubt.text == mark.text:
            both = level.doubt._replace(end=mark.end)
            both.refuse("These bars have two readings: |u|*v*|w| or |u*|v|*w|. Put * between the factors.")
        level.doubt = None
        return mark.become(f"OPEN_{mark.kind}")
    if mark.text == "<" and (before.kind not in _ENDS or _is_inner_product(marks, place, level)):
        return mark.become("OPEN_ANGLE")
    if mark.text == ">" and level.opener.kind == "OPEN_ANGLE" and level.opener.text == "<":
        return mark.become("CLOSE_ANGLE")
    compares = level.opener.kind in ("OPEN", "OPEN_SQUARE", "CASES") and not level.is_defining
    return mark.become("COMPARE", "==") if mark.kind == "_EQUALS" and compares else mark


def _is_glued(marks: list[Mark], place: int) -> bool:
    """Whether spacing fails to show that a bar closes, as it does in |u| v."""
    return marks[place].touches(marks[place + 1]) or not marks[place - 1].touches(marks[place])


def _is_inner_product(marks: list[Mark], place: int, level: _Level) -> bool:
    """After a factor, as in 2<x, y>. But max(a<b, c>d) compares twice."""
    first, comma, second, closer, after = (mark_at(marks, place + k) for k in range(1, 6))
    is_shaped = {first.kind, second.kind} <= NAMES and (comma.text, closer.text) == (",", ">")
    return is_shaped and not (level.opener.kind == "CALL" and after.kind in (*_STARTS, "SIGN", "BAR"))
