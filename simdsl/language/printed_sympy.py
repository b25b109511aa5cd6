"""A pass over the tokens that respells the Sum, Piecewise, Eq and Ne of SymPy's printed text."""

from simdsl.language.marks import Mark, mark_at, partners

_RELATIONS = {"Eq": "==", "Ne": "!="}
_LOGIC = {"&": ("_AND", "and"), "|": ("_OR", "or"), "~": ("NOT", "not")}


def without_sympy_calls(marks: list[Mark]) -> list[Mark]:
    """What has not quite SymPy's shape stays, and is refused later."""
    calls = _Calls(marks)
    for place, mark in enumerate(marks):
        if mark.kind == "NAME" and mark_at(marks, place + 1).kind == "OPEN" and place + 1 in calls.pairs:
            if mark.text in _RELATIONS:
                calls.relation(place)
            elif mark.text == "Sum":
                calls.sum(place)
            elif mark.text == "Piecewise":
                calls.cases(place)
    return [new for place, mark in enumerate(marks) for new in calls.changes.get(place, [mark])]


class _Calls:
    """Each method takes the place of a call's name, and notes what its tokens become."""

    def __init__(self, marks: list[Mark]) -> None:
        self._marks, self.pairs = marks, partners(marks)
        self.changes: dict[int, list[Mark]] = {}

    def _level(self, opener: int) -> list[int]:
        """The places in a bracket that lie in no inner one."""
        places, place = [], opener + 1
        while place < self.pairs[opener]:
            places.append(place)
            place = self.pairs.get(place, place) + 1
        return places

    def _commas(self, opener: int) -> list[int]:
        return [place for place in self._level(opener) if self._marks[place].kind == "_COMMA"]

    def _respell(self, place: int, kind: str, text: str) -> None:
        self.changes[place] = [self._marks[place].become(kind, text)]

    def _drop(self, *places: int) -> None:
        self.changes |= {place: [] for place in places}

    def relation(self, name: int) -> None:
        if len(commas := self._commas(name + 1)) == 1:
            self._drop(name)
            self._respell(commas[0], "COMPARE", _RELATIONS[self._marks[name].text])

    def sum(self, name: int) -> None:
        """Sum(u, (i, 1, n)) becomes (∑_i (u))."""
        commas, end = self._commas(name + 1), self.pairs[name + 1]
        if len(commas) != 1:
            return
        match [mark.text for mark in self._marks[commas[0] + 1 : end]]:
            case ["(", index, ",", "1", ",", length, ")"] | [
                "(",
                index,
                ",",
                "0",
                ",",
                length,
                "-",
                "1",
                ")",
            ]:
                sign = [("OPEN", "("), ("NAME", "∑"), ("SUBSCRIPT", f"{index}=1"), ("_POWER", "^")]
                self.changes[name] = [self._marks[name].become(*token) for token in (*sign, ("NAME", length))]
                self._drop(*range(commas[0], end - 1))

    def cases(self, name: int) -> None:
        """Piecewise((u, c), (v, True)) becomes (u if c else v)."""
        places = self._level(name + 1)
        arms, joints = places[::2], places[1::2]
        commas = [self._commas(arm) if arm in self.pairs else [] for arm in arms]
        if not arms or joints != self._commas(name + 1) or any(len(found) != 1 for found in commas):
            return
        self._drop(name, *arms, *(self.pairs[arm] for arm in arms))
        for joint in joints:
            self._respell(joint, "_ELSE", "else")
        for arm, (comma,) in zip(arms, commas, strict=True):
            if self._marks[comma + 1].text == "True" and comma + 2 == self.pairs[arm]:
                self._drop(comma, comma + 1)
            else:
                self._respell(comma, "_IF", "if")
                self._logic([place for place in self._level(arm) if place > comma])

    def _logic(self, places: list[int]) -> None:
        """In a condition and in its brackets. Cases inside it have their own turn."""
        for place in places:
            mark, before = self._marks[place], self._marks[place - 1]
            if mark.kind == "OPEN" and before.text != "Piecewise" and place in self.pairs:
                places += self._level(place)
            elif mark.text in _LOGIC and (mark.text != "|" or self._parts_claims(place)):
                self._respell(place, *_LOGIC[mark.text])

    def _parts_claims(self, bar: int) -> bool:
        return self._marks[bar - 1].kind == "CLOSE" and self._marks[bar + 1].text in ("(", "~", *_RELATIONS)
