"""`let`: a named subexpression that SymPy sees as an atom."""

import uuid
from typing import Any

import sympy as sp

from .nodes import expression, is_matrix


class Let:
    """The body is kept out of `.args`, where every SymPy operator would walk it again."""

    is_Atom = True
    name: str
    body: Any
    _identity: int
    _free: frozenset[Any] | None
    _substituted: dict[tuple[Any, Any], Any]

    def __new__(cls, name: str, body: Any, identity: int | None = None) -> Any:
        self = sp.Basic.__new__(cls)
        self.name, self.body = name, body
        self._identity = identity or uuid.uuid4().int
        self._free, self._substituted = None, {}
        if is_matrix(body):
            self._shape = body.shape
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.body, self._identity

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.name, self._identity

    def sort_key(self, order: Any = None) -> Any:
        return sp.Symbol(self.name).sort_key(order)

    @property
    def func(self) -> Any:
        return lambda: self

    def doit(self, **hints: Any) -> Any:
        return self

    def _inner_first(self, is_done: Any) -> list["Let"]:
        """The names below this one that still need work, so that none of it recurses."""
        order: list[Let] = []
        seen = set()
        stack: list[tuple[Let, bool]] = [(self, False)]
        while stack:
            name, is_expanded = stack.pop()
            if is_expanded:
                order.append(name)
            elif name not in seen and not is_done(name):
                seen.add(name)
                stack.append((name, True))
                stack += [(inner, False) for inner in name.body.atoms(Let)]
        return order

    @property
    def free_symbols(self) -> set[Any]:
        for name in self._inner_first(lambda name: name._free is not None):
            name._free = frozenset(name.body.free_symbols)
        return set(self._free or ())

    def _eval_subs(self, old: Any, new: Any) -> Any:
        for name in self._inner_first(lambda name: (old, new) in name._substituted):
            body = name.body._subs(old, new)
            name._substituted[old, new] = name if body == name.body else let(name.name, body)
        return self._substituted[old, new]

    def _sympystr(self, printer: Any) -> str:
        return self.name

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = printer._print(sp.Symbol(self.name))
        return text if exp is None else f"{{{text}}}^{{{exp}}}"


class MatrixLet(Let, sp.MatrixExpr):
    @property
    def shape(self) -> tuple[Any, Any]:
        return self._shape

    def _entry(self, i: Any, j: Any, **hints: Any) -> Any:
        return sp.matrices.expressions.matexpr.MatrixElement(self, i, j)


class ScalarLet(Let, sp.Expr):
    is_commutative = True
    is_number = False

    def _eval_derivative(self, symbol: Any) -> Any:
        return self.body.diff(symbol)


def let(name: str, e: Any) -> Any:
    """Name a subexpression. It prints as its name, and keeps a long recursion linear in cost.

    Two calls give two different objects, even with the same name.
    """
    if not isinstance(name, str) or not name:
        raise TypeError(f"the first argument of let is a name, got {name!r}")
    e = expression(e)
    return (MatrixLet if is_matrix(e) else ScalarLet)(name, e)
