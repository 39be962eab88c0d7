"""Terms back to SymPy, through constructors, which rewrite nothing."""

from typing import Any

import sympy as sp

from ..language import nodes
from ..language.named import let
from ..language.statements import Statement
from . import graph as g
from .facts import Fact
from .from_sympy import Reader
from .graph import Term
from .sizes import Size

_MATRIX = {
    "add": sp.MatAdd, "mul": sp.MatMul, "power": sp.MatPow, "transpose": sp.Transpose,
    "kron": sp.KroneckerProduct, "hadamard": sp.HadamardProduct,
}  # fmt: skip
_SCALAR = {"add": sp.Add, "mul": sp.Mul, "power": sp.Pow, "trace": sp.Trace, "det": sp.Determinant}


def to_sympy(root: Term, reader: Reader) -> Any:
    """The expression for a term, in the symbols that `reader` met."""
    done = dict(reader.originals)
    for term in g.walk(root, skip=done):
        done[term] = _convert(term, [done[arg] for arg in term.args], reader.symbols)
    return done[root]


def to_statement(fact: Fact, reader: Reader) -> Statement:
    return Statement(fact.kind, tuple(to_sympy(arg, reader) for arg in fact.args))


def _size(size: Size, symbols: dict[str, Any]) -> Any:
    def symbol(name: str) -> Any:
        return symbols.get(name) or sp.Symbol(name, integer=True, positive=True)

    return sp.Add(*(c * sp.Mul(*map(symbol, monomial)) for monomial, c in size.terms))


def _convert(term: Term, args: list[Any], symbols: dict[str, Any]) -> Any:
    shape = [] if term.args else [_size(side, symbols) for side in term.shape or ()]
    match term.op:
        case "number":
            return sp.Rational(term.data.numerator, term.data.denominator)
        case "dimension":
            return _size(term.data, symbols)
        case "pi" | "infinity":
            return sp.pi if term is g.PI else sp.oo
        case "enclosed":
            return nodes.Enclosed(*term.data)
        case "variable" | "bound":
            name = term.data if term.op == "variable" else term.data[0]
            if name in symbols:
                return symbols[name]
            return sp.MatrixSymbol(name, *shape) if shape else sp.Symbol(name, real=True)
        case "identity":
            return sp.Identity(shape[0])
        case "zero" | "ones":
            return (sp.ZeroMatrix if term.op == "zero" else sp.OneMatrix)(*shape)
        case "segment":
            start = _size(term.data, symbols)
            return sp.Identity(shape[0])[:, start : start + shape[1]]
        case "function":
            return getattr(sp, term.data)(*args)
        case "block":
            return sp.BlockMatrix([args[i : i + term.data] for i in range(0, len(args), term.data)])
        case "let":
            return let(term.data, *args)
        case "grad" | "hessian" | "derivative":
            return getattr(nodes, term.op)(*args[:2]).subs(args[1], args[2])
    table = _MATRIX if term.shape else _SCALAR
    return (table.get(term.op) or getattr(nodes, term.op))(*args)
