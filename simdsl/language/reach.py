"""How far a sum sign, a function without brackets or a transpose reaches into the product that follows it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from simdsl.errors import Span
from simdsl.ir.ops import Op
from simdsl.ir.tree import Node
from simdsl.language.calls import BUILTINS
from simdsl.language.operators import Factors, OperatorReader
from simdsl.language.prefixes import BRACKETED, Prefix, bare, is_dot, is_transposed, prefix_of, word_of
from simdsl.language.scope import Scope
from simdsl.language.syntax import Syntax
from simdsl.language.words import ALIASES, UNARY, E, canonical

_JOINTS = ("TIMES", "OVER")
_TOKENS = (*_JOINTS, "SIGN", "ROOT")


@dataclass
class Place:
    """Where a part stands: among whole vectors, in a call such as sum(...), or under a sum sign."""

    kind: Literal["whole", "call", "sign"] = "whole"
    index: str | None = None
    has_whole_vector: bool = False


class ReachReader(OperatorReader):
    """The parser leaves each prefix as one more factor. Here it takes its operand, and becomes one value."""

    def __init__(self, is_printed: bool) -> None:
        super().__init__(is_printed)
        self.places = [Place()]

    @contextmanager
    def placed(self, place: Place) -> Iterator[None]:
        self.places.append(place)
        try:
            yield
        finally:
            self.places.pop()

    def call(self, name: str, *arguments: Node) -> Node:
        return self.checked(BUILTINS[name].build(*map(self.checked, arguments)))

    def read_word(self, text: str, span: Span, scope: Scope) -> Node:
        """A name or a number that is written inside another token."""
        kind = "number" if text[0].isdigit() else "name"
        return self.read(Syntax(kind, span, (Syntax(kind.upper(), span, text=text),)), scope)

    def prefix(self, syntax: Syntax, scope: Scope) -> Prefix | None:
        glossary = scope.glossary
        prefix = prefix_of(syntax) if glossary.has_prefixes else None
        is_name = prefix and (prefix.name in glossary.lookalikes or scope.hides(canonical(prefix.name)))
        return None if is_name else prefix

    def _unnested(self, syntax: Syntax, scope: Scope) -> Factors:
        match syntax.kind:
            case "read" | "reduced":
                return list(syntax.factors)
            case "applied":
                return [(self._applied(*syntax.parts, scope=scope), syntax.span[0])]
            case "transposed":
                return self._transposed(*syntax.parts, scope=scope)
            case "sum" if scope.glossary.has_prefixes:
                if len(parts := self._with_signs(syntax.parts, scope)) < len(syntax.parts):
                    return self._factors(_joined("sum", *parts), scope)
            case "term" | "product" if scope.glossary.has_prefixes:
                items = list(_flattened(syntax))
                if len(taken := self._with_operands(items, scope)) < len(items) - _roots(items):
                    return self._factors(_rebuilt(taken), scope)
        if (prefix := self.prefix(syntax, scope)) and (prefix.is_sign or self._is_command(syntax, scope)):
            scope.fail(f"A term must follow this, as in {prefix.word}(term).", syntax.span)
        return super()._unnested(syntax, scope)

    def _is_command(self, syntax: Syntax, scope: Scope) -> bool:
        return scope.text.startswith((r"\log", r"\ln", r"\max", r"\min"), syntax.span[0])

    def _with_signs(self, parts: tuple[Syntax, ...], scope: Scope) -> list[Syntax]:
        """The parts of a sum. Straight after a sum sign, a minus belongs to its term."""
        kept = [parts[0]]
        for before, sign, term in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            prefix = self.prefix([*_flattened(before)][-1], scope)
            if prefix and prefix.reduces and prefix.is_sign:
                kept[-1] = _joined("product", kept[-1], _joined("signed", sign, term))
            else:
                kept += [sign, term]
        return kept

    def _with_operands(self, items: list[Syntax], scope: Scope) -> list[Syntax]:
        """From the right, so that a later sum has taken its own term. `rest` is a stack of what follows."""
        rest: list[Syntax] = []
        settled = 0
        for item in reversed(items):
            prefix = self.prefix(item, scope) if rest and rest[-1].kind not in _JOINTS else None
            if item.kind == "ROOT":
                operand = rest.pop()
                if operand.kind == "reduced":
                    self._refuse_more(item, operand, rest, scope)
                item = _joined("root", item, operand)
            elif prefix and prefix.reduces:
                item = self._reduced(item, prefix, rest, settled, scope)
                settled = len(rest) + 1
            elif prefix:
                operand = rest.pop()
                if _base(operand).kind not in BRACKETED:
                    self._refuse_more(item, operand, rest, scope)
                item = _joined("applied", item, operand)
            elif self._transposes(item, scope) and (factor := _next_factor(rest)):
                item = _joined("transposed", item, rest[-factor])
                del rest[-factor:]
            elif word_of(item) in scope.glossary.vectors and rest and self._transposes(rest[-1], scope):
                # Of two rows, x y^T.
                item = Syntax("transposed", (item.span[0], rest[-1].span[1]), (rest.pop(), item))
            settled = min(settled, len(rest) + 1)
            rest.append(item)
        return rest[::-1]

    def _reduced(
        self, sign: Syntax, prefix: Prefix, rest: list[Syntax], settled: int, scope: Scope
    ) -> Syntax:
        """It takes every factor up to the last one with an index. The first `settled` of `rest` have none."""
        if (limits := prefix.limits()) is None or (limits.length and scope.hides(limits.length)):
            cause = f"A {prefix.word} runs over every entry, from 1 to n. For some columns, use on(S, 2:5)."
            scope.fail(cause, sign.span)
        with self.placed(Place("sign", limits.index)):
            end = None
            for place in range(len(rest) - 1, settled - 1, -1):
                if (item := rest[place]).kind not in _TOKENS:
                    rest[place] = Syntax("read", item.span, (item,), factors=(*self._factors(item, scope),))
                    end = place if any(node.is_vector for node, _ in rest[place].factors) else end
            if end is None:
                cause = "There is nothing to reduce: this needs a term with an index, such as x_i*y_i."
                scope.fail(cause, (sign.span[0], rest[-1].span[1]))
            term, last = self.read(_rebuilt(rest[end:][::-1]), scope), rest[end]
        del rest[end:]
        span = sign.span[0], last.span[1]
        with self.at(span, scope):
            return Syntax("reduced", span, (last,), factors=((self.call(prefix.word, term), span[0]),))

    def _refuse_more(self, prefix: Syntax, operand: Syntax, rest: list[Syntax], scope: Scope) -> None:
        """An operand without brackets ends with the product, or at the next function."""
        following = next((item for item in reversed(rest) if item.kind not in _TOKENS), None)
        if following is None or following.kind in (
            ("root", "radical") if prefix.kind == "ROOT" else ("applied",)
        ):
            return
        name = call.parts[0].text.partition("_")[0] if (call := _base(following)).kind == "call" else ""
        if ALIASES.get(name, name) in UNARY and (name == "sqrt") == (prefix.kind == "ROOT"):
            return
        end = following.span[1]
        sign, inside, after = map(scope.written, (prefix.span, operand.span, (operand.span[1], end)))
        readings = f"{sign}({inside}{after}) or {sign}({inside}){after}"
        scope.fail(f"This has two readings. Write {readings}.", (operand.span[0], end))

    def _applied(self, function: Syntax, operand: Syntax, *, scope: Scope) -> Node:
        """log_2(u)^2 is the square of the logarithm, as log(u)^2 is."""
        prefix = prefix_of(function)
        assert prefix is not None
        if operand.kind == "power" and operand.parts[0].kind in BRACKETED:
            if operand.parts[0].kind == "braces" and bare(operand.parts[0]).kind != "group":
                scope.fail(
                    "This has two readings: the power of the function, or of its argument.", operand.span
                )
            value = self._applied(function, operand.parts[0], scope=scope)
            return self._make(Op.POW, value, self._exponent(operand, scope))
        argument = self._one_factor(operand, function.span[0], scope)
        power = prefix.upper and self._exponent(function, scope)
        if power and power.op is Op.NUMBER and power.value < 0:
            if power.value != -1 or f"a{prefix.word}" not in UNARY:
                scope.fail("This has two readings: an inverse, or a reciprocal.", function.span)
            return self.call(f"a{prefix.word}", argument)
        if prefix.lower:
            value = self.logarithm(prefix, argument, function.span, scope)
        else:
            value = self.call(prefix.word, argument)
        return self._make(Op.POW, value, power) if power else value

    def logarithm(self, prefix: Prefix, argument: Node, span: Span, scope: Scope) -> Node:
        if prefix.word != "log" or not prefix.lower.replace(".", "", 1).isalnum():
            scope.fail("Only log takes a subscript, which is a number or a name.", span)
        if f"log{prefix.lower}" in ("log2", "log10"):
            return self.call(f"log{prefix.lower}", argument)
        base, natural = self.read_word(prefix.lower, span, scope), self.call("log", argument)
        return natural if base is E else self._make(Op.DIV, natural, self.call("log", base))

    def _transposes(self, item: Syntax, scope: Scope) -> bool:
        is_power = is_transposed(item) and word_of(item.parts[1]) == "T"
        return is_transposed(item) and not (is_power and (self.places[-1].kind == "call" or scope.hides("T")))

    def _transposed(self, power: Syntax, following: Syntax, *, scope: Scope) -> Factors:
        with self.placed(Place()):
            *before, (row, start) = self._factors(power.parts[0], scope)
            after = self._factors(following, scope)
        if not row.is_vector:
            return [*before, (self._make(Op.POW, row, self._exponent(power, scope)), start), *after]
        if len(after) > 1 or not after[0][0].is_vector:
            cause = "A vector must follow a transpose, as in x^T y. For a matrix, use bilinear(S, W)."
            scope.fail(cause, following.span)
        return [*before, (self.call("dot", row, after[0][0]), start)]

    def _times(self, factors: list[Node], latest: tuple[Syntax, ...], right: Node, scope: Scope) -> None:
        """Between whole vectors, a dot is their inner product."""
        *earlier, before, sign, operand = latest
        is_inner = is_dot(sign) and self.places[-1].kind == "whole" and right.is_vector
        if is_inner and before.kind == "product" and factors[-1].op is Op.MUL and factors[-1].is_vector:
            factors += factors.pop().args  # The 2 of 2x·y stays outside.
        if not (
            is_inner and (vectors := [place for place, factor in enumerate(factors) if factor.is_vector])
        ):
            factors.append(right)
            return
        left = factors[-1]
        if before.kind == "root" or (earlier and earlier[-1].kind == "OVER" and _divides_by_vector(left)):
            scope.fail(
                "This has two readings. Put brackets round the inner product.",
                (before.span[0], operand.span[1]),
            )
        factors[vectors[0] :] = [self.call("dot", self._joined(Op.MUL, factors[vectors[0] :]), right)]


def _flattened(syntax: Syntax) -> Iterator[Syntax]:
    """The factors and signs of a term, in order."""
    stack = [syntax]
    while stack:
        item = stack.pop()
        if item.kind in ("term", "product", "signed", "root"):
            stack += reversed(item.parts)
        else:
            yield item


def _divides_by_vector(node: Node) -> bool:
    return node.op is Op.DIV and node.args[1].is_vector


def _roots(items: list[Syntax]) -> int:
    return sum(item.kind == "ROOT" for item in items)


def _next_factor(rest: list[Syntax]) -> int:
    """How many items on the stack make the next factor with its sign, or 0 if there is none."""
    count = 2 if rest and rest[-1].kind == "TIMES" else 1
    return count if len(rest) >= count and rest[-count].kind not in _TOKENS else 0


def _base(syntax: Syntax) -> Syntax:
    return syntax.parts[0] if syntax.kind == "power" else syntax


def _joined(kind: str, *parts: Syntax) -> Syntax:
    return parts[0] if len(parts) == 1 else Syntax(kind, (parts[0].span[0], parts[-1].span[1]), parts)


def _rebuilt(items: list[Syntax]) -> Syntax:
    """The inverse of `_flattened`, once each root has its operand."""
    parts, start = [], 0
    for end in [*(place for place, item in enumerate(items) if item.kind in _JOINTS), len(items)]:
        signs = [item for item in items[start:end] if item.kind == "SIGN"]
        operand = _joined("product", *items[start + len(signs) : end])
        for sign in reversed(signs):
            operand = _joined("signed", sign, operand)
        parts += [operand, *items[end : end + 1]]
        start = end + 1
    return _joined("term", *parts)
