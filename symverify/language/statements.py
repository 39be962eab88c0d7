"""Statements about expressions, which serve both as claims and as hypotheses."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from .nodes import expression, is_matrix

_RELATIONS = {sp.Eq: "equal", sp.Le: "leq", sp.Lt: "less"}
_PREDICATES = {
    "symmetric": "symmetric",
    "positive_definite": "spd",
    "invertible": "invertible",
    "orthogonal": "orthogonal",
    "diagonal": "diagonal",
    "positive": "spd",
    "nonnegative": "psd",
    "nonzero": "invertible",
}


@dataclass(frozen=True, repr=False)
class Statement:
    """A relation between two expressions, or a property of one. SymPy never evaluates it."""

    kind: str
    args: tuple[Any, ...]

    @property
    def lhs(self) -> Any:
        return self.args[0]

    @property
    def rhs(self) -> Any:
        return self.args[1]

    @property
    def free_symbols(self) -> set[Any]:
        return set().union(*(arg.free_symbols for arg in self.args))

    def subs(self, *args: Any, **options: Any) -> "Statement":
        return Statement(self.kind, tuple(arg.subs(*args, **options) for arg in self.args))

    def __repr__(self) -> str:
        return f"{self.kind}({', '.join(map(str, self.args))})"

    def _repr_latex_(self) -> str:
        from ..display.formulas import of_sympy
        from ..display.layout import Row

        return f"${Row([of_sympy(self)]).latex()}$"

    def __bool__(self) -> bool:
        raise TypeError("a statement has no truth value until it is passed to symverify.verify")


def statement(value: Any) -> Statement:
    """Read a statement of ours, or one of SymPy's relations and predicates."""
    if isinstance(value, Statement):
        return value
    if isinstance(value, bool | sp.logic.boolalg.BooleanAtom):
        raise TypeError(
            f"got a bare {value}: SymPy collapsed the statement before symverify saw it. "
            "Write symverify.equal(a, b) or symverify.leq(a, b) in place of ==, Eq or <="
        )
    if isinstance(value, sp.Ge | sp.Gt):
        value = value.reversed
    if type(value) in _RELATIONS:
        return Statement(_RELATIONS[type(value)], value.args)
    if isinstance(value, sp.Ne) and not is_matrix(value.lhs):
        return invertible(value.lhs - value.rhs)
    if isinstance(value, sp.AppliedPredicate) and str(value.function.name) in _PREDICATES:
        return Statement(_PREDICATES[str(value.function.name)], value.arguments)
    raise TypeError(f"expected a statement such as symverify.equal(a, b), got {value!r}")


def hypotheses(assume: Any) -> tuple[Statement, ...]:
    """Read `assume`: one statement, a conjunction, or a collection of them."""
    if isinstance(assume, sp.And):
        assume = assume.args
    elif isinstance(assume, Statement | sp.Basic | bool | str):
        return (statement(assume),)
    elif isinstance(assume, set | frozenset):
        assume = sorted(assume, key=str)
    return tuple(found for item in assume for found in hypotheses(item))


def _of(kind: str, *args: Any) -> Statement:
    return Statement(kind, tuple(map(expression, args)))


def equal(a: Any, b: Any) -> Statement:
    """`a` equals `b` wherever both are defined."""
    return _of("equal", a, b)


def leq(a: Any, b: Any) -> Statement:
    """`a ≤ b` for scalars. For matrices, `b - a` is symmetric and positive semidefinite."""
    return _of("leq", a, b)


def psd(matrix: Any) -> Statement:
    """The matrix is symmetric and positive semidefinite."""
    return _of("psd", matrix)


def spd(matrix: Any) -> Statement:
    """The matrix is symmetric and positive definite."""
    return _of("spd", matrix)


def invertible(matrix: Any) -> Statement:
    """The matrix is square and has an inverse."""
    return _of("invertible", matrix)


def symmetric(matrix: Any) -> Statement:
    """The matrix equals its transpose."""
    return _of("symmetric", matrix)


def orthogonal(matrix: Any) -> Statement:
    """The matrix is square, and its transpose is its inverse."""
    return _of("orthogonal", matrix)


def diagonal(matrix: Any) -> Statement:
    """The matrix is square and zero off its diagonal."""
    return _of("diagonal", matrix)


def full_column_rank(matrix: Any) -> Statement:
    """The columns are linearly independent."""
    return _of("full_column_rank", matrix)


def full_row_rank(matrix: Any) -> Statement:
    """The rows are linearly independent."""
    return _of("full_row_rank", matrix)
