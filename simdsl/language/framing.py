"""The second pass over the tokens takes off the frame: dollars, a leading `J(A, B) =`, and punctuation."""

from simdsl.language.marks import CLOSERS, NAMES, OPENERS, Mark, mark_at, partners
from simdsl.language.words import REDUCTION, SUMS, UNARY, VARIABLES

_PUNCTUATION = ("STOP", "_COMMA", "SEMICOLON")
_JOINTS = ("", "_WHERE", "_AND", "_IF", "_ROW", "_COLUMN", *_PUNCTUATION)
_JOINING_WORDS = ("with", "for", "when", "otherwise")
_STARTS = (*NAMES, *OPENERS, "NUMBER", "FRAC", "SQRT", "OVERLINE", "BAR", "NORM", "OPEN_BAR", "OPEN_NORM")
_MOST_WORDS = 8
_IN_LABEL = (*NAMES, "SUBSCRIPT", "SUPERSCRIPT", "_POWER", "PRIME", "UNKNOWN", "OVERLINE")


def unframed(marks: list[Mark], in_latex: bool) -> list[Mark]:
    marks = _trimmed(_with_where(_without_display(_without_outer_braces(_without_gaps(marks)))))
    pairs, heads, start = partners(marks), list[Mark](), 0
    while head := _head(marks, start, pairs) or (heads and _earlier_form(marks, start, pairs)):
        heads += head[0]
        start = head[1]
    if in_latex or heads:
        _refuse_remark(marks, pairs)
    return heads + marks[start:]


def _refuse_remark(marks: list[Mark], pairs: dict[int, int]) -> None:
    """A last bracket that stands apart, and holds a number or a comparison, may be no factor."""
    start = next((start for start, end in pairs.items() if end == len(marks) - 1), 0)
    if not start or marks[start].end - marks[start].start > 1 or marks[start].kind != "OPEN":
        return
    compares = any(mark.kind in ("COMPARE", "_EQUALS") for mark in marks[start:])
    is_remark = _ends_in_number(marks) or (compares and marks[start - 1].kind.startswith("CLOSE"))
    if is_remark and _is_apart(marks[start - 1], marks[start]):
        whole = marks[start]._replace(end=marks[-1].end)
        whole.refuse(
            "This is a factor, or a remark such as the equation's number. Put * before it, or leave it out."
        )


def _without_gaps(marks: list[Mark]) -> list[Mark]:
    """A \\quad between two values parts them as a comma does, so they are no product."""
    kept: list[Mark] = []
    gap = None
    for mark in marks:
        if mark.kind == "BLANK" and mark.text == "wide":
            gap = mark
            continue
        if gap and kept and _is_value(kept[-1]) and mark.kind in _STARTS and mark.text not in _JOINING_WORDS:
            kept.append(gap.become("_COMMA", ","))
        kept.append(mark)
        gap = None
    return kept


def _without_outer_braces(marks: list[Mark]) -> list[Mark]:
    """Wikipedia puts each equation in braces, which are then as its dollars."""
    pairs, kept, place = partners(marks), list(marks), 0
    while place < len(marks):
        end = pairs.get(place, place)
        if marks[place].kind == "OPEN_BRACE" and _head(marks, place + 1, pairs):
            kept[place], kept[end] = marks[place].become("MATH"), marks[end].become("MATH")
        place = end + 1
    return kept


def _without_display(marks: list[Mark]) -> list[Mark]:
    """Dollars stand only at the edge of a formula: round a part of one, they would look like brackets."""
    marks = [
        m for place, m in enumerate(marks) if (m.kind, mark_at(marks, place - 1).kind) != ("MATH", "MATH")
    ]
    kept, cases = [], 0
    for place, mark in enumerate(marks):
        before, after = mark_at(marks, place - 1), mark_at(marks, place + 1)
        cases += (mark.kind == "CASES") - (mark.kind == "END_CASES")
        if mark.kind == "MATH":
            if not any(m.kind in _JOINTS or m.text in _JOINING_WORDS for m in (before, after)):
                mark.refuse("This ends one formula and starts another. To group, use round brackets.")
        elif cases or mark.kind not in ("_ROW", "_COLUMN"):
            kept.append(mark)
        elif not any(m.kind in (*_JOINTS, "MATH", "_EQUALS", "SIGN") for m in (before, after)) or (
            mark.kind == "_COLUMN" and after.kind == "SIGN" and before.kind != "_ROW"
        ):
            kept.append(mark)  # It aligns nothing, so the parser refuses it.
    return kept


def _with_where(marks: list[Mark]) -> list[Mark]:
    """Definitions follow `, where`, `with` or a comma, and `and` may part them."""
    kept: list[Mark] = []
    depth, is_defining = 0, False
    for place, mark in enumerate(marks):
        depth += (mark.kind in OPENERS) - (mark.kind in CLOSERS)
        name = place + 1 + (mark_at(marks, place + 1).kind == "BLANK")
        defines = mark_at(marks, name).kind in NAMES and mark_at(marks, name + 1).kind == "_EQUALS"
        is_joint = mark.kind in ("_COMMA", "SEMICOLON") or mark.text == "with"
        is_joint |= is_defining and mark.kind == "_AND"
        if mark.kind == "_WHERE" or (depth == 0 and defines and is_joint):
            while kept and kept[-1].kind in (*_PUNCTUATION, "BLANK") and mark.kind != "_COMMA":
                kept.pop()
            goes_on = is_defining and mark.kind != "_WHERE"
            mark = mark.become("_COMMA", ",") if goes_on else mark.become("_WHERE", "where")
            is_defining |= depth == 0
        kept.append(mark)
    return kept


def _trimmed(marks: list[Mark]) -> list[Mark]:
    """Without closing punctuation, and without braces round the whole, as Wikipedia has them."""
    if _ends_in_number(marks) and marks[-4].kind in _PUNCTUATION:
        marks = marks[:-3]
    pairs, start, end = partners(marks), 0, len(marks)
    while end - start > 1:
        if marks[end - 1].kind in (*_PUNCTUATION, "BLANK"):
            end -= 1
        elif marks[start].kind == "OPEN_BRACE" and pairs.get(start) == end - 1:
            start, end = start + 1, end - 1
        else:
            break
    return marks[start:end]


def _ends_in_number(marks: list[Mark]) -> bool:
    return len(marks) > 3 and [mark.kind for mark in marks[-3:]] == ["OPEN", "NUMBER", "CLOSE"]


def _is_value(mark: Mark) -> bool:
    """Whether a value ends with it."""
    is_function = mark.text in UNARY or mark.text.startswith("log") or REDUCTION.fullmatch(mark.text)
    is_name = mark.kind in NAMES and not is_function and mark.text not in _JOINING_WORDS
    return is_name or mark.kind.startswith(("CLOSE", "END", "NUMBER", "SUPERSCRIPT", "SUBSCRIPT"))


def _is_apart(before: Mark, after: Mark) -> bool:
    """Whether a space follows a value."""
    return _is_value(before) and not before.touches(after)


def _earlier_form(marks: list[Mark], start: int, pairs: dict[int, int]) -> tuple[list[Mark], int] | None:
    """Of a chain S = u = v, the last form is read. But in `S = a/u u = b`, a definition lacks its `where`."""
    place = start
    while (mark := mark_at(marks, place)).kind != "_EQUALS":
        if mark.kind in ("", "COMPARE", "_WHERE", "_IF", "_AND", "_OR", "_ROW", *_PUNCTUATION):
            return None
        is_apart = place > start and (_is_apart(marks[place - 1], mark) or marks[place - 1].kind == "BLANK")
        if mark.text in _JOINING_WORDS or (is_apart and _head(marks, place, pairs)):
            return None
        place = pairs.get(place, place) + 1
    return ([Mark("LABEL", "", marks[start].start, mark.end)], place + 1) if place > start else None


def _head(marks: list[Mark], start: int, pairs: dict[int, int]) -> tuple[list[Mark], int] | None:
    """The label and the two objects of a `J(A, B) =` that starts here, and the place after it."""
    place, objects, names = start, list[Mark](), list[Mark]()
    while (mark := mark_at(marks, place)).kind != "_EQUALS":
        if len(names) > _MOST_WORDS:
            return None
        before, after = mark_at(marks, place - 1), mark_at(marks, place + 1)
        is_hyphen = mark.text != "+" and (
            len(before.text) > 2 or (before.text.isupper() and len(after.text) > 3)
        )
        # As in F-measure and LR+.
        is_dash = mark.kind == "SIGN" and before.touches(mark) and (is_hyphen or after.kind == "_EQUALS")
        if place > start and place in pairs and mark.kind != "CASES":
            objects = _objects(marks[place + 1 : pairs[place]]) or objects
            place = pairs[place]
        elif mark.kind in NAMES and mark.text.split("_")[0] not in SUMS:
            names.append(mark)
        elif not (mark.kind in (*_IN_LABEL, "BLANK") or is_dash or before.kind == "_POWER") or (
            mark.kind in ("", *NAMES)
        ):
            return None
        place += 1
    is_scripted = len(names) == 2 and names[0].text.isupper() and names[0].touches(names[1])  # As Fβ is.
    if place == start or (len(names) > 1 and all(len(name.text) < 3 for name in names) and not is_scripted):
        return None
    label = Mark("LABEL", names[0].text if names else "", marks[start].start, marks[place].end)
    return [label, *(name.become("OBJECT") for name in objects)], place + 1


def _objects(arguments: list[Mark]) -> list[Mark]:
    """The names in (x, y), (P || Q) or (x, y; alpha)."""
    names = [mark for mark in arguments if mark.kind != "BLANK"]
    joint = 2 if [mark.kind for mark in names[1:3]] == ["BAR", "BAR"] else 1
    first, second, after = (mark_at(names, place) for place in (0, joint + 1, joint + 2))
    is_pair = mark_at(names, 1).kind in ("_COMMA", "SEMICOLON", "COLON", "BAR", "NORM")
    is_pair &= {first.kind, second.kind} <= NAMES and first.text != second.text
    has_parameter = after.kind == "_COMMA" and len(names) == 5 and first.text not in VARIABLES.keys() - {"x"}
    is_last = after.kind in ("", "SEMICOLON", "BAR") or has_parameter
    return [first, second] if is_pair and is_last else []
