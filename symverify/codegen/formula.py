"""What a user asks to evaluate, read into terms with all calculus worked out."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from inspect import Parameter, Signature
from typing import Any

import sympy as sp

from ..errors import Unsupported
from ..language.nodes import expression
from ..language.statements import hypotheses
from ..terms import graph as g
from ..terms.calculus import worked_out
from ..terms.facts import Fact, conditions, sizes_in
from ..terms.from_sympy import Reader
from ..terms.graph import Term
from ..terms.names import plain
from ..terms.sizes import Size
from ..terms.structure import Structure
from .source import identifiers

_COLLECTIONS = (tuple, list, sp.Tuple)


class Formula:
    """Raises ShapeError if shapes do not fit, and ValueError if a symbol is not an argument."""

    def __init__(self, args: Any, e: Any, assume: Any = ()) -> None:
        symbols = _symbols(args)
        self._nesting, self._is_single = e, not isinstance(e, _COLLECTIONS)
        self.paths = _paths(e)  # the indices that lead to each result
        expressions = [expression(item) for item in self.flattened(e)]
        reader = Reader([*symbols, *expressions], hypotheses(assume))
        self.names: list[str] = [symbol.name for symbol in symbols]
        self.arguments = [reader.term(symbol) for symbol in symbols]
        sizes = enumerate(map(g.as_size, self.arguments))
        self.size_places = {place: size for place, size in sizes if size}
        written = [reader.term(item) for item in expressions]
        self.hypotheses = reader.hypotheses()
        done: dict[Term, Term] = {}
        self.results = [g.rewrite(term, self._without_binder, done) for term in written]
        known = set(self.arguments)
        if missing := [x.data for x in g.variables(*self.results) if x not in known]:
            listed = ", ".join(map(plain, missing))
            raise ValueError(f"the formula depends on {listed}, which the arguments do not include")
        given = _names(sizes_in(self.arguments))
        if unknown := _names(sizes_in(g.walk(*self.results))) - given:
            listed = ", ".join(map(plain, sorted(unknown)))
            raise ValueError(f"no argument gives the size {listed}: add it to the arguments")

    @cached_property
    def declared(self) -> Structure:
        return Structure(self.hypotheses)

    @cached_property
    def structure(self) -> Structure:
        """What the hypotheses say, and what follows from the formula's being defined."""
        return Structure([*self.hypotheses, *conditions(*self.results)])

    @cached_property
    def size_facts(self) -> list[tuple[Size, Fact]]:
        """The hypotheses and conditions that speak of sizes alone, each with its subject."""
        facts = [*self.hypotheses, *conditions(*self.arguments, *self.results)]
        subjects = [(g.as_size(item.subject), item) for item in facts if not item.args[0].shape]
        return [(size, item) for size, item in subjects if size]

    def nested(self, values: Sequence[Any]) -> Any:
        """One value for each result, in tuples and lists like those that the user gave."""
        return values[0] if self._is_single else _nest(self._nesting, iter(values))

    def flattened(self, nested: Any) -> list[Any]:
        """The inverse of `nested`. Raises ValueError if the nesting is another."""
        return _flatten(self._nesting, nested)

    @cached_property
    def signature(self) -> Signature:
        kind = Parameter.POSITIONAL_OR_KEYWORD
        return Signature([Parameter(name, kind) for name in identifiers(self.names)])

    def size(self, index: int, value: Any) -> int:
        """The value of an argument that is a size."""
        if value.ndim or not (value >= 1 and float(value).is_integer()):
            raise ValueError(
                f"{plain(self.names[index])} is a size, so it must be one whole number "
                f"that is at least 1, got {value}"
            )
        return int(value)

    def _without_binder(self, term: Term) -> Term:
        if term.op != "limit":
            return worked_out(term)
        from ..prove.simplify import simplified

        result = simplified(term, self.hypotheses)
        if any(part.op in ("limit", "infinity") for part in g.walk(result)):
            raise Unsupported(f"no formula for {term} was found under these hypotheses")
        return result


def _symbols(args: Any) -> list[Any]:
    symbols = list(args) if isinstance(args, _COLLECTIONS) else [args]
    for symbol in symbols:
        if not isinstance(symbol, sp.Symbol | sp.MatrixSymbol):
            raise TypeError(f"each argument must be a Symbol or a MatrixSymbol, got {symbol!r}")
    if len(set(symbols)) < len(symbols):
        repeated = next(symbol for symbol in symbols if symbols.count(symbol) > 1)
        raise ValueError(f"the argument {plain(repeated.name)} is listed twice")
    return symbols


def _names(sizes: Sequence[Size]) -> set[str]:
    return {name for size in sizes for name in size.names}


def _paths(e: Any) -> list[tuple[int, ...]]:
    if not isinstance(e, _COLLECTIONS):
        return [()]
    return [(i, *path) for i, item in enumerate(e) for path in _paths(item)]


def _flatten(model: Any, nested: Any) -> list[Any]:
    if not isinstance(model, _COLLECTIONS):
        return [nested]
    if not isinstance(nested, _COLLECTIONS) or len(nested) != len(model):
        raise ValueError(f"expected a tuple of {len(model)} results")
    return [leaf for pair in zip(model, nested) for leaf in _flatten(*pair)]


def _nest(model: Any, values: Iterator[Any]) -> Any:
    if not isinstance(model, _COLLECTIONS):
        return next(values)
    items = [_nest(item, values) for item in model]
    return items if isinstance(model, list) else tuple(items)
