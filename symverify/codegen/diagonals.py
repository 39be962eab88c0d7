"""Diagonals and traces of matrix terms, without the other entries."""

from collections.abc import Container
from functools import cache
from typing import TYPE_CHECKING

from ..terms import graph as g
from ..terms.graph import Term
from .chains import UNIT
from .steps import Step, need

if TYPE_CHECKING:
    from .planner import Planner


class Diagonals:
    def __init__(self, planner: "Planner", as_diagonal: Container[Term]) -> None:
        self.planner, self.steps, self.products = planner, planner.steps, planner.products
        self._as_diagonal = as_diagonal
        self.of = cache(self._plan)

    def _plan(self, term: Term) -> Step:
        """The diagonal of a square matrix, as a column."""
        planner, steps, scalar = self.planner, self.steps, self.planner.scalars.value
        if term in self._as_diagonal:
            return planner.inputs[term]
        if whole := planner.settled.get(term) or planner.inputs.get(term):
            return steps.diagonal(whole)
        scalars, matrices = g.factors(term)
        match term.op:
            case "identity" | "zero":
                shape = planner.shape(term)[0], 1
                return steps.make("ones", shape=shape) if term.op != "zero" else steps.zeros(shape)
            case "let" | "transpose":
                return self.of(term.args[0])
            case "add":
                return self.products.total((False, self.of(part)) for part in term.args)
            case "hadamard":
                parts = [part for part in term.args if part.op != "identity"] or [g.unit(term)]
                return steps.multiply(*map(self.of, parts))
            case "mul" if all(map(planner.is_diagonal, matrices)):
                return steps.multiply(*map(self.of, matrices), *map(scalar, scalars))
            case "kron" if term.args[0].is_square:
                return steps.kron(*map(self.of, term.args))
            case "inv" | "power" | "sqrtm" | "pinv" if planner.is_diagonal(term.args[0]):
                return self._entrywise(term)
        if planner.is_diagonal(term) and term.op not in ("mul", "inv"):
            return steps.diagonal(self.products.product((planner.factor(term),)))
        scale, chain = planner.product(term)
        column = self.products.diagonal(chain) if chain else self.of(g.unit(term))
        return self.products.scaled(None if scale is UNIT else scalar(scale), column)

    def _entrywise(self, term: Term) -> Step:
        """A function of a diagonal matrix."""
        like, entries = self.steps.like, self.of(term.args[0])
        match term.op:
            case "inv":
                return like("reciprocal", entries, self.steps.nonzero(entries))
            case "power":
                return like("power", entries, entries, self.planner.scalars.value(term.args[1]))
            case "sqrtm":
                return like("function", entries, entries, data="sqrt")
        return like("pseudo_reciprocal", entries, entries)

    def trace(self, term: Term) -> Step:
        return self.products.total(map(self._signed_trace, self.planner.summands(term)))

    def _signed_trace(self, term: Term) -> tuple[bool, Step]:
        planner, make = self.planner, self.steps.make
        is_negative, scale, chain = planner.signed(planner.product(term))
        if not chain or term.op == "kron" or planner.is_diagonal(term):
            return False, make("total", self.of(term))
        if len(chain) == 1 and chain[0].kind == "dense" and (root := chain[0].step).op == "sqrtm":
            step = make("trace_of_root", *root.args, flops=2 * root.rows**3, data=root.data)
        else:
            step = self.products.trace(chain)
        return is_negative, need(self.products.scaled(scale, step))
