"""A proof by the rule `signs` in words: each case, the values in it, and why they have their signs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from simdsl.checker.cases import Case, Hints
from simdsl.checker.goals import Step
from simdsl.checker.numbers import Value
from simdsl.checker.polynomials import Poly, Ratio
from simdsl.checker.regions import Region, read_poly
from simdsl.checker.signs import RELATIONS, Leaf, cases_in, note_signs, parts_of, region_of
from simdsl.ir.logic import eq, every, finite, ge, gt, joined, ne
from simdsl.ir.ops import COMPARISONS, LOGIC, Op
from simdsl.ir.symbols import INF, NAN, ZERO
from simdsl.ir.tree import Node, walk

Item = tuple[str, tuple[Node, ...], list["Item"]]
"""A sentence with a field for each tree, and the items below it."""


def narrate(step: Step) -> Iterator[Item]:
    hints = Hints(step.args.get("products", ()), step.args.get("multiples", ()))
    whole, excluded = region_of(step.goal), list[Item]()
    for region, notes in parts_of(whole, step.args["cuts"]):
        items = []
        for record, signs, cuts in notes.get("signs", ()):
            note_signs(hints, region, poly := read_poly(record), tuple(signs), cuts)
            items.append(_subdivided(region, poly, RELATIONS[tuple(signs)], cuts, hints))
        leaves = list(cases_in(step.goal, region, hints))
        items += (item for leaf in leaves for item in _headed(_assumed(leaf), list(_told(leaf))))
        told = _headed(_conditions(region, whole), items)
        if all(leaf.terms.values.get(step.goal.term) is None for leaf in leaves):
            excluded += told
        else:
            yield from told
    yield from excluded


def _headed(conditions: list[Node], items: list[Item]) -> list[Item]:
    return [("Where {0}:", (every(*conditions),), items)] if conditions else items


def _conditions(region: Region, whole: Region) -> list[Node]:
    """What sets a part apart. A primed letter is a new variable."""
    names, found = region.names, list[Node]()
    for unknown, value in region.values.items():
        if (tree := value.tree(names)) is not unknown:
            found.append(eq(unknown, tree))
    used = {
        index for value in region.values.values() for factor in value.factors for index in factor.variables
    }
    groups = [sorted(group) for group in region.groups - whole.groups if group <= used]
    free = (i for i in sorted(used - region.signed) if names[i] not in region.values and [i] not in groups)
    found += (gt(names[i], 0) if frozenset({i}) in region.groups else ge(names[i], 0) for i in free if found)
    for group in sorted(groups):
        total = joined(Op.ADD, [abs(names[i]) if i in region.signed else names[i] for i in group], ZERO)
        found.append(ne(total.args[0], 0) if total.op is Op.ABS else gt(total, 0))
    return found


def _assumed(leaf: Leaf) -> list[Node]:
    case = leaf.terms.numbers
    return [Node(RELATIONS[signs], poly.tree(case.names), ZERO) for poly, signs in case.assumed.items()]


def _told(leaf: Leaf) -> Iterator[Item]:
    terms, case = leaf.terms, leaf.terms.numbers
    if not leaf.holds:
        yield "This case is empty, as is shown below.", (), []
        return
    is_denied = terms.goal.term not in terms.values
    claim = next(filter(terms.denies, terms.goal.given)) if is_denied else terms.goal.term
    tests = [u for u in walk(claim, lambda u: u.op not in LOGIC) if u.op in COMPARISONS and u in terms.values]
    bounded = (finite(u.args[0]) for u in tests if u.args[1] is INF)
    ends = {end: u for u in bounded if all(v in tests and terms.is_true(v) for v in u.args) for end in u.args}
    for test in [u for u in tests if u.args[0] is not u.args[1]] or tests:
        template, trees, _ = _compared(test, leaf)
        yield template, (*trees[:-1], ends.get(test, trees[-1])), []
    if is_denied:
        yield "So it is not true that {0}, and nothing is claimed.", (claim,), []
    elif not tests:
        yield "It is true as it stands.", (), []
    for reason, poly, simpler in dict.fromkeys(case.reasons):
        if not any(case.atoms[i].kind == "falling" for i in case.reads(poly) & case.atoms.keys()):
            if simpler and reason == "sum":
                parts = poly.tree(case.names), _tree(simpler, case), _tree(Ratio.of(poly) - simpler, case)
                yield "{0} is the sum of {1} and {2}, whose signs agree.", parts, []
            elif simpler and simpler.factors:
                yield (
                    f"By {reason}, {{0}} has the sign of {{1}}.",
                    (poly.tree(case.names), _tree(simpler, case)),
                    [],
                )
            elif reason == "interval arithmetic":
                sign = Op.GT if case.sign(Ratio.of(poly)) > 0 else Op.LT
                yield "Interval arithmetic gives {0}.", (Node(sign, poly.tree(case.names), ZERO),), []


def _compared(test: Node, leaf: Leaf) -> Item:
    """Its two sides, and the difference in factors that show their signs."""
    case, (u, v) = leaf.terms.numbers, map(leaf.terms, test.args)
    shown = dict.fromkeys((side, _tree(leaf.terms(side), case)) for side in test.args)
    values = [eq(side, tree) for side, tree in shown if side.args and not _is_evident(side, tree)]
    opening, trees = ("{0}, so ", [every(*values)]) if values else ("Here ", [])
    fields = (f"{{{place}}}" for place in count(len(trees)))
    truth = test if leaf.terms.is_true(test) else Node(Op.NOT, test)
    if isinstance(u, float) or isinstance(v, float) or not (u.factors and v.factors and (u - v).factors):
        return f"{opening}{next(fields)}.", (*trees, truth), []
    is_below = (test.op in (Op.LT, Op.LE)) == (truth is test) and test.op not in (Op.EQ, Op.NE)
    high, low = test.args[::-1] if is_below else test.args
    difference = eq(high - low, _tree(v - u if is_below else u - v, case))
    return f"{opening}{next(fields)}, and {next(fields)}.", (*trees, difference, truth), []


def _is_evident(side: Node, value: Node) -> bool:
    """Sums of numbers are printed as their values anyway."""
    return str(side) == str(value) or all(u.op in (Op.NUMBER, Op.ADD, Op.MUL) for u in walk(side))


def _tree(value: Value, case: Case) -> Node:
    if isinstance(value, float):
        return NAN if value != value else INF if value > 0 else -INF
    value = case.factored(case.reduced(value))
    mixed = [u for u, k in value.factors.items() if k == 1 and min(u.terms.values()) < 0]
    if value.scale < 0 and mixed:  # A difference takes the sign.
        value = -value * Ratio(1, {mixed[0]: -1, mixed[0] * -1: 1})
    return value.tree(case.names)


def _subdivided(region: Region, poly: Poly, relation: Op, cuts: Any, hints: Hints) -> Item:
    """The variables of the region are the unknowns here."""
    names: Sequence[Node] = region.names
    whole = replace(region, values={name: Ratio.variable(index) for index, name in enumerate(names)})
    items: list[Item] = []
    for part, _ in parts_of(whole, cuts):
        value = sum((_at(Poly({u: k}), part) for u, k in poly.terms.items()), Ratio(0))
        items += _headed(_conditions(part, whole), [("It is {0}.", (_tree(value, Case(part, hints)),), [])])
    return (
        "First, {0}, by the signs of the coefficients in these cases:",
        (Node(relation, poly.tree(names), ZERO),),
        items,
    )


def _at(term: Poly, region: Region) -> Ratio:
    values, product = list(region.values.values()), Ratio.of(term)
    result = Ratio(product.scale)
    for factor, k in product.factors.items():
        result *= values[factor.variables[0]] ** k
    return result
