"""From a statement and a formula to claims. The shape of each chooses its class, and so its provers."""

from collections import defaultdict
from dataclasses import replace

from simdsl.entries.property_rows import S, step_in
from simdsl.errors import FormulaError
from simdsl.ir.logic import every, implies, ne, some
from simdsl.ir.ops import CONVERSES, Op
from simdsl.ir.symbols import ONE, uses_vectors
from simdsl.ir.tree import Node, substitute, walk
from simdsl.language.elsewhere import put_in
from simdsl.limits.chance import without_chance
from simdsl.proofs.binary.problem import require_possible
from simdsl.proofs.claims import Moved, OneMore, story_of
from simdsl.proofs.common.claim import XY, ZT, Claim, Use
from simdsl.proofs.common.example import CELLS
from simdsl.proofs.common.setting import Setting, foreign_part, sides
from simdsl.proofs.moves import STAY, Move
from simdsl.proofs.properties import PROVERS, Statement


def claims_of(statement: Statement, tree: Node, setting: Setting) -> tuple[list[Claim], Setting]:
    """And their setting. Claims that compare moved pairs take its assumptions on the data with them."""
    if statement.prover:
        return PROVERS[statement.prover].claims(tree), setting
    moved_alone = statement.far_moves and not statement.is_literal
    conditions = setting.pair_conditions if moved_alone else ()
    # Parts about the same values are proved together.
    groups: dict[object, list[Node]] = defaultdict(list)
    for part in statement.parts:
        has_changes = any(statement.sides.get(side, STAY).changes for side in sides(part))
        groups[part if has_changes else frozenset(sides(part))].append(part)
    claims = [_claim(statement, every(*parts), tree, conditions) for parts in groups.values()]
    return claims, replace(setting, pair_conditions=()) if moved_alone else setting


def formula_of(statement: Statement, tree: Node, setting: Setting) -> tuple[Node, Setting]:
    """A statement of any shape as one comparison, and its setting."""
    if not (statement.moves and setting.pair_conditions):
        return without_chance(put_in(every(*statement.parts), {S: tree})), setting
    tests = setting.pair_conditions
    parts = (implies(_assumed(_moves_in(part, statement), tests), part) for part in statement.parts)
    return without_chance(put_in(every(*parts), {S: tree})), replace(setting, pair_conditions=())


def require_pairs(statement: Statement, setting: Setting) -> None:
    """If no two different pairs that it compares meet the assumptions, as with n == 10, it says nothing."""
    tests = tuple(u for u in setting.pair_conditions if not (uses_vectors(u) or foreign_part([u])))
    if statement.is_literal or not (statement.far_moves and tests):
        return
    cases = []
    for moves in (_moves_in(part, statement) for part in statement.parts):
        if any(move.of_entries for move in moves):
            return
        differ = (ne(move.of(count), count) for move in moves for count in CELLS)
        cases.append(every(_assumed(moves, tests), some(*differ) if moves[1:] else ONE))
    try:
        require_possible(replace(setting, domain="binary", pair_conditions=(some(*cases),)))
    except FormulaError:
        raise FormulaError(
            f"The claim compares two different pairs, which cannot both meet these assumptions: {setting}."
        ) from None


def _moves_in(part: Node, statement: Statement) -> list[Move]:
    """One for each pair that it takes S at."""
    is_at_data = S in walk(part, stop=lambda node: node.op is Op.AT)
    return replace(statement, parts=(part,)).moves + ([STAY] if is_at_data else [])


def _assumed(moves: list[Move], tests: tuple[Node, ...]) -> Node:
    return every(*(move.of(test) for move in moves for test in tests))


def _claim(statement: Statement, relation: Node, tree: Node, conditions: tuple[Node, ...]) -> Claim:
    if step := step_in(relation):
        side, count = step
        converse = CONVERSES[relation.op]
        claim = OneMore.of(tree, count, CONVERSES[converse] if side is relation.args[0] else converse)
        return replace(claim, conditions=conditions, assumed=(XY,) if statement.is_literal else (XY, ZT))
    moves = {side: statement.sides.get(side, STAY) for side in sides(relation) or [S]}
    moves = dict(sorted(moves.items(), key=lambda item: (bool(item[1].changes), item[1].pair)))
    changed = list(dict.fromkeys(move for move in moves.values() if move.changes))
    names = {move: f"S{place}" for place, move in enumerate(changed, 1)}
    uses = {side: Use(move.of(tree), move.pair, names.get(move, "S")) for side, move in moves.items()}
    constants = (side for side in moves if side is not S and side not in statement.sides)
    uses |= {side: Use(without_chance(side), name=f"T{place}") for place, side in enumerate(constants, 1)}
    distinct = tuple(dict.fromkeys(uses.values()))
    relation_of_uses = substitute(relation, {side: use.symbol for side, use in uses.items()})
    assumed = (XY,) if statement.is_literal or statement.given.pair_conditions or changed else ()
    if not changed:
        return Claim(distinct, relation_of_uses, story_of(distinct), assumed=assumed, conditions=conditions)
    compared = {use: moves[side] for side, use in uses.items()}
    measured = [move for side, move in moves.items() if side in statement.sides]
    meanings = " and ".join(f"{name} = {move.of(S)}" for move, name in names.items())
    return Moved(
        distinct,
        relation_of_uses,
        story_of(distinct),
        f"{relation_of_uses}, with {meanings}",
        assumed=assumed,
        conditions=tuple(dict.fromkeys(move.of(u) for move in measured for u in conditions)),
        subject=tree,
        moves=tuple(compared.values()),
        is_literal=statement.is_literal,
    )
