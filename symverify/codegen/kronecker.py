"""Finds the sums of Kronecker products that one change of basis on each axis makes diagonal.

If C is definite and A symmetric, some V gives VᵀCV = I and VᵀAV = Λ. So A ⊗ B + σ²I, A ⊗ I + I ⊗ B
and their kin are inverted by one small eigendecomposition for each axis.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..terms import graph as g
from ..terms.graph import Term
from ..terms.structure import Structure


class Axis(NamedTuple):
    base: Term  # C, which becomes the identity
    other: Term  # A, which becomes diagonal


class Pencil(NamedTuple):
    axes: list[Axis]
    summands: list[tuple[Term, list[Term]]]  # a scalar, and a matrix for each axis


def pencil(structure: Structure, parts: Sequence[Term]) -> Pencil | None:
    """The sum of `parts` in that form, if it has it."""
    summands = [_axes(part) for part in parts]
    model = max((matrices for _, matrices in summands), key=len)
    if len(parts) < 2 or len(model) < 2:
        return None
    units = [g.unit(matrix) for matrix in model]
    summands = [(c, units if xs == [g.unit(parts[0])] else xs) for c, xs in summands]
    if any([x.shape for x in xs] != [x.shape for x in units] for _, xs in summands):
        return None
    # Dividing by a kernel matrix would lose digits. A factor beside an identity is a noise level.
    noise = {x for _, xs in summands if not set(units).isdisjoint(xs) for x in xs}
    axes = []
    for unit, *column in zip(units, *(matrices for _, matrices in summands)):
        distinct = list(dict.fromkeys(column))
        bases = [x for x in distinct if x in noise or structure.has("diagonal", x)]
        bases = [x for x in bases if structure.has("spd", x)]
        base = bases[0] if bases and unit not in distinct and distinct[1:] else unit
        others = [x for x in distinct if x is not base] or [unit]
        if len(others) > 1 or not structure.has("symmetric", others[0]):
            return None
        axes.append(Axis(base, others[0]))
    return Pencil(axes, summands)


def _axes(term: Term) -> tuple[Term, list[Term]]:
    """A term as a scalar times the Kronecker product of some matrices."""
    scalars, matrices = g.factors(g.unnamed(term))
    matrix = g.unnamed(g.mul(*matrices))
    if matrix.op != "kron":
        return g.mul(*scalars), [matrix]
    (c, left), (d, right) = map(_axes, matrix.args)
    return g.mul(*scalars, c, d), left + right
