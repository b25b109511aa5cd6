"""The search writes `expected` and `adjusted` out. A proof is about them as they were written."""

from contextlib import suppress

from simdsl.checker import chance
from simdsl.checker.values import TABLE, on_runs
from simdsl.ir.means import TOTALS, means_in, summand, totals_of
from simdsl.ir.ops import Op
from simdsl.ir.polynomials import TooHard
from simdsl.ir.simplify import with_n_as_total
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.elsewhere import make_at
from simdsl.limits.chance import without_chance
from simdsl.limits.faces import RationalForms
from simdsl.proofs.common.setting import Setting


def with_chance(tree: Node, setting: Setting) -> Node:
    written_out = {out: u for u in setting.averaged if (out := without_chance(u)).reads}
    tree = substitute(tree, written_out, written_out.__contains__)
    bodies = (u for u in walk(tree) if u.op is Op.BODY and setting.averaged)
    moved = {
        u: Node(Op.BODY, value=u.value._replace(tree=with_chance(u.value.tree, setting))) for u in bodies
    }
    tree = substitute(tree, moved)
    return substitute(tree, {mean: _as_written(mean, setting) for mean in means_in(tree)})


def _as_written(mean: Node, setting: Setting) -> Node:
    expected, forms = Node(Op.EXPECTED, with_chance(summand(mean), setting)), RationalForms(frozenset())
    with suppress(TooHard):
        totals = [forms(with_n_as_total(u)) for u in totals_of(mean)]
        for runs in chance.SYMMETRIES:
            r, s, n = (on_runs(u, runs) for u in TOTALS)
            for order in ((r, s, n), (Node(Op.MIN, r, s), Node(Op.MAX, r, s), n)):
                if totals == [forms(with_n_as_total(u)) for u in order]:
                    changes = {old.times: new.times for old, new in zip(TABLE, runs, strict=True)}
                    return expected if runs == TABLE else make_at(expected, changes)
    return mean
