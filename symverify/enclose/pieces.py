"""Part of an integral: a box, and the integrands in the variables chosen for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from flint import arb, fmpq

from . import formula as fm
from .evaluate import value
from .failures import Divergent
from .formula import Formula
from .interval import Interval
from .scales import CONSTANT, S
from .tails import Tail

Box = tuple[tuple[Any, Any], ...]  # exact balls; the first end of each pair is the lower

FAR = arb(2**64)  # by here a tail has usually settled to its final rate


@dataclass(frozen=True)
class Piece:
    """Integrands over a box, of which at most one axis is infinite once the piece is finished."""

    integrands: tuple[Formula, ...]
    position: tuple[Formula, ...]  # the original variables, for messages
    box: Box = ()

    def changed(self, values: dict[Formula, Formula], jacobian: Formula) -> "Piece":
        found = fm.substitute([*self.integrands, *self.position], values)
        count = len(self.integrands)
        return Piece(tuple(f * jacobian for f in found[:count]), tuple(found[count:]), self.box)

    def over(self, axis: int, lo: Any, hi: Any) -> "Piece":
        return replace(self, box=with_side(self.box, axis, lo, hi))

    def where(self, point: Sequence[Any]) -> list[Any]:
        return [value(f, point) for f in self.position]


def with_side(box: Box, axis: int, lo: Any, hi: Any) -> Box:
    return (*box[:axis], (lo, hi), *box[axis + 1 :])


def infinite_axes(box: Box) -> list[int]:
    return [i for i, (lo, hi) in enumerate(box) if not (lo.is_finite() and hi.is_finite())]


def tail_over(box: Box, expand: bool = False) -> Tail:
    """Bounds on a box with one infinite end."""
    (axis,) = infinite_axes(box)
    lo, hi = box[axis]
    variables = [{CONSTANT: Interval(*side)} for side in box]
    variables[axis] = {S: fmpq(1 if lo.is_finite() else -1)}  # type: ignore[dict-item]
    return Tail(lo if lo.is_finite() else -hi, variables, expand)


def check_convergence(piece: Piece, box: Box, tail: Tail) -> None:
    for index, f in enumerate(piece.integrands):
        if tail.diverges(f):
            point = [lo if lo.is_finite() else hi for lo, hi in box]
            raise Divergent(index, piece.where(point))


Range = tuple[Formula | None, Formula | None]  # None is an infinite end
