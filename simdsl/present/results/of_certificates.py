"""What `verify` returns, and the complete proofs that verdicts share with it. It needs no SymPy."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from simdsl.checker.certificate import Checked
from simdsl.ir.tidying import tidied
from simdsl.present.document import Block, Items, Outline, Phrase, Section
from simdsl.present.render.html import format_html
from simdsl.present.render.latex import format_latex
from simdsl.present.render.plain_text import format_text
from simdsl.proofs.telling.holes import Hole, holes_of
from simdsl.proofs.telling.outline import complete

_MOST_HOLES, _LONGEST_HOLE = 3, 200


def proof_blocks(checked: Checked, left_out: Collection[str] = ()) -> Iterator[Block]:
    definitions, parts = complete(checked, left_out)
    yield from ("Notation:", Items(definitions)) if definitions else ()
    for title, lines in parts:
        yield f"{title}:" if len(parts) > 1 else "Proof:"
        yield Outline(lines)


def hole_blocks(holes: Sequence[Hole], *, steps: bool = False) -> list[Block]:
    if not holes:
        return []
    texts = list(map(str, holes))
    if not steps:
        texts = [text if len(text) <= _LONGEST_HOLE else f"{text[:_LONGEST_HOLE]} ..." for text in texts]
    rest = "" if steps or len(texts) <= _MOST_HOLES else f"And {len(texts) - _MOST_HOLES} more."
    heading = "1 hole is" if len(holes) == 1 else f"{len(holes)} holes are"
    return [
        f"{heading} taken on trust:",
        Items(texts[: _MOST_HOLES if rest else None], is_numbered=True),
        rest,
    ]


def _on_one_line(text: str) -> str:
    """The words of a certificate must not pass for ours."""
    return " ".join("".join(u if u.isprintable() else " " for u in text).split())


@dataclass(frozen=True, repr=False)
class Verification:
    """What a certificate proves, provided that its holes are true. Formulas in it are text."""

    checked: Checked = field(compare=False)

    @property
    def status(self) -> str:
        return self.checked.status

    @property
    def claim(self) -> str:
        return self.checked.question.claim

    @property
    def scope(self) -> str:
        return str(self.checked.question.scope)

    @cached_property
    def holes(self) -> tuple[Hole, ...]:
        return holes_of(self.checked)

    @property
    def condition(self) -> str | None:
        return self._asserted("condition")

    @property
    def link(self) -> str | None:
        return self._asserted("link")

    @property
    def reversed(self) -> bool:
        return "reversed" in self.checked.asserted

    @property
    def only_at_resolved_forms(self) -> bool:
        return "only_at_resolved_forms" in self.checked.asserted

    @property
    def interval(self) -> str | None:
        """Of a range, as `Range` prints it."""
        if self.checked.question.kind != "range":
            return None
        low, high = self.checked.asserted["low"], self.checked.asserted["high"]
        opening, closing = "[("[low.get("attained") is False], "])"[high.get("attained") is False]
        interval = f"{opening}{tidied(low['bound'])}, {tidied(high['bound'])}{closing}"
        return interval if low.get("tight") and high.get("tight") else f"within {interval}"

    def _asserted(self, name: str) -> str | None:
        return str(tidied(self.checked.asserted[name])) if name in self.checked.asserted else None

    def document(self, *, steps: bool = False) -> Section:
        headline = f"{self.status.capitalize()}: {_on_one_line(self.claim)}"
        headline += f", exactly when {self.condition}" if self.condition else ""
        headline += f" is {self.interval}" if self.interval else ""
        return Section(
            Phrase("headline", headline),
            [
                Phrase("aside", f"Scope: {self.scope}."),
                *self._own_words(),
                "The orders are exactly opposite." if self.reversed else "",
                "It fails only at resolved forms." if self.only_at_resolved_forms else "",
                f"Link: where the first is s, the second is {self.link}." if self.link else "",
                *(proof_blocks(self.checked) if steps else ()),
                "" if self.holes else "The certificate is valid, and has no hole.",
                "The certificate is valid if its holes are true." if self.holes else "",
                *hole_blocks(self.holes, steps=steps),
            ],
        )

    def _own_words(self) -> Iterator[str]:
        """A certificate may define its own entries, and what it proves depends on them."""
        for entry in self.checked.question.own_entries:
            defaults = "".join(f", {u.name} = {u.default}" for u in entry.parameters if u.default)
            names = " or ".join((entry.name, *entry.aliases))
            yield _on_one_line(f"It defines {names} as {entry.formula}{defaults}.")

    def to_text(self, *, width: int | None = None, steps: bool = False) -> str:
        return format_text(self.document(steps=steps), width)

    def to_latex(self, *, steps: bool = True) -> str:
        """A fragment for a document that loads amsmath."""
        return format_latex(self.document(steps=steps))

    def to_dict(self) -> dict[str, Any]:
        keys = (
            "status",
            "claim",
            "scope",
            "condition",
            "link",
            "reversed",
            "only_at_resolved_forms",
            "interval",
        )
        own = {"definitions": words} if (words := list(self._own_words())) else {}
        return {key: getattr(self, key) for key in keys} | own | {"holes": list(map(asdict, self.holes))}

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return format_html(self.document())
