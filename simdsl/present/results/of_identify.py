"""What `identify` returns."""

from itertools import compress
from typing import Any

from simdsl.analysis.rank_classes import identity
from simdsl.errors import listed
from simdsl.present.document import Paragraph, Section, Table, abridged
from simdsl.present.render.json_values import json_object
from simdsl.present.results.dressing import Dressed
from simdsl.proofs.clock import OUT_OF_TIME

_RELATIONS = {"equal": "equal", "equivalent": "same order", "reversed": "opposite order"}
_LONGEST_LINK = 50


class Identification(Dressed, identity.Identification):
    """The proved matches, by name."""

    def table(self) -> Table:
        """Without the columns that are empty."""
        rows = [
            (
                match.name,
                words,
                "" if match.link is None else abridged(match.link, _LONGEST_LINK),
                match.caveat,
            )
            for relation, words in _RELATIONS.items()
            for match in self.matches
            if match.relation == relation
        ]
        used = [any(cell != "" for cell in column) for column in zip(*rows, strict=True)]
        heading = ("entry", "relation", "its value, where this is s", "holds")
        return Table([list(compress(row, used)) for row in rows], list(compress(heading, used)))

    @property
    def remarks(self) -> list[str]:
        remarks = [] if self.matches else ["No entry is proved to equal it or to rank as it does."]
        if self.undecided:
            outcome = f"the proofs {OUT_OF_TIME}" if self.timed_out else "not proved"
            remarks.append(f"Alike on a sample, but {outcome}: {listed(self.undecided)}.")
        return remarks

    def _document(self) -> Section:
        return Section("", [self.table(), *map(Paragraph, self.remarks)])

    def to_dict(self) -> dict[str, Any]:
        keys = "name relation verdict domain defined_only is_narrowed kind narrower"
        matches = [json_object(match, keys) for match in self.matches]
        return json_object(self, "matches undecided timed_out", matches=matches)
