"""How the shapes of a call's arguments are read: sizes, 1-D vectors and batch axes."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import ShapeError
from ..terms.facts import sizes_in
from ..terms.graph import Term
from ..terms.names import plain
from ..terms.printing import text
from ..terms.sizes import ONE, Size
from .formula import Formula

Dimensions = tuple[int, ...]
_SAMPLE_SIZE = 100
_SIGNS = {"spd": (1,), "less": (1,), "psd": (0, 1), "leq": (0, 1), "equal": (0,)}


class Layout(NamedTuple):
    sizes: dict[str, int]
    cores: list[Dimensions]  # each argument's shape without batch axes; a vector has two axes
    batches: list[Dimensions]
    batch: Dimensions
    is_flat: bool  # whether vectors came with one axis, and so go back that way
    as_diagonal: set[Term]

    def result_shape(self, term: Term) -> Dimensions:
        sides = [side for side in term.shape or () if not (self.is_flat and side is ONE)]
        return (*self.batch, *(side.at(self.sizes) for side in sides))


def read_layout(formula: Formula, shapes: Sequence[Dimensions], given: Mapping[int, int]) -> Layout:
    """`given` holds, by position, the values of the arguments that are sizes."""
    reading = _Reading(formula, shapes)
    for index, value in given.items():
        reading.sides.append((formula.size_places[index], value, index))
    # Matrices go first: their sizes tell a column from a batch of 1-D vectors of length 1.
    terms = list(enumerate(formula.arguments))
    for index, term in sorted(terms, key=lambda item: ONE in (item[1].shape or ())):
        reading.read(index, term)
    return reading.finished()


def sample_layout(formula: Formula) -> Layout:
    """Single matrices of moderate size, for showing the code before any call."""
    names = sorted({name for size in sizes_in(formula.arguments) for name in size.names})
    sizes = dict.fromkeys(names, _SAMPLE_SIZE)
    return Layout(sizes, _cores(formula, sizes, set()), [()] * len(formula.names), (), False, set())


def _cores(formula: Formula, sizes: Mapping[str, int], as_diagonal: set[Term]) -> list[Dimensions]:
    return [
        (term.rows.at(sizes), 1 if term in as_diagonal else term.cols.at(sizes))
        if term.shape
        else ()
        for term in formula.arguments
    ]


class _Reading:
    def __init__(self, formula: Formula, shapes: Sequence[Dimensions]) -> None:
        self.formula, self.shapes = formula, shapes
        self.sizes: dict[str, int] = {}
        self.sources: dict[str, int] = {}  # the argument that gave each size
        self.sides: list[tuple[Size, int, int]] = []  # still to be matched: size, length, argument
        self.batches = list(shapes)
        self.flat: list[bool] = []
        self.as_diagonal: set[Term] = set()

    def read(self, index: int, term: Term) -> None:
        self._solve()
        if not term.shape:
            return
        shape, (rows, cols) = self.shapes[index], term.shape
        is_vector = ONE in term.shape
        if len(shape) == 1 and not is_vector and self.formula.structure.has("diagonal", term):
            self.as_diagonal.add(term)
            axes = [rows]
        elif rows is cols is ONE:
            axes = [ONE] * next(k for k in (2, 1, 0) if shape[len(shape) - k :] == (1,) * k)
        elif is_vector:
            side, unit_axis = (rows, -1) if cols is ONE else (cols, -2)
            is_full = len(shape) > 1 and shape[unit_axis] == 1
            if is_full and self._known(side) == 1 == shape[-1]:
                is_full = shape[-2] == 1
            axes = [rows, cols] if is_full else [side]
            self.flat.append(not is_full)
        else:
            axes = [rows, cols]
        cut = len(shape) - len(axes)
        if cut < 0 or 0 in shape[cut:]:
            raise self._mismatch(index)
        self.batches[index] = shape[:cut]
        self.sides += [(side, length, index) for side, length in zip(axes, shape[cut:])]

    def _known(self, side: Size) -> int | None:
        return side.at(self.sizes) if set(side.names) <= set(self.sizes) else None

    def _solve(self) -> None:
        """Match each side that has at most one unknown name, until none is left."""
        while ready := [s for s in self.sides if len(set(s[0].names) - set(self.sizes)) < 2]:
            side, length, index = ready[0]
            self.sides.remove(ready[0])
            for name in set(side.names) - set(self.sizes):
                low, high = (side.at({**self.sizes, name: value}) for value in (0, 1))
                guesses = [(length - low) // (high - low or 1), *range(math.isqrt(length) + 1)]
                for guess in guesses:
                    if guess > 0 and side.at({**self.sizes, name: guess}) == length:
                        self.sizes[name], self.sources[name] = guess, index
                        break
            if self._known(side) != length:
                raise self._mismatch(index)

    def _described(self, index: int) -> str:
        return f"{plain(self.formula.names[index])} has shape {self.shapes[index]}"

    def _mismatch(self, index: int) -> ShapeError:
        term = self.formula.arguments[index]
        if not term.shape:
            return ShapeError(
                f"the size {plain(self.formula.names[index])} does not fit the shapes"
            )
        sides = "×".join(f"({side})" if " " in str(side) else str(side) for side in term.shape)
        names = dict.fromkeys(name for side in term.shape for name in side.names)
        known = [
            f"{name} = {self.sizes[name]} from {plain(self.formula.names[self.sources[name]])}"
            for name in names
            if self.sources.get(name, index) != index
        ]
        where = f", with {' and '.join(known)}" if known else ""
        return ShapeError(f"{self._described(index)}, but must be {plain(sides)}{where}")

    def finished(self) -> Layout:
        self._solve()
        if self.sides:
            side, _, index = self.sides[0]
            raise ShapeError(
                f"{self._described(index)}, which does not settle the sizes in {side}: "
                "add one of them to the arguments"
            )
        for subject, fact in self.formula.size_facts:
            value = self._known(subject)
            if value is not None and np.sign(value) not in _SIGNS.get(fact.kind, (-1, 0, 1)):
                found = [
                    f"{self._described(self.sources[name])}, so {name} = {self.sizes[name]}"
                    for name in subject.names
                ]
                raise ShapeError(f"the formula needs {text(fact)}, but {'; '.join(found)}")
        batch: Dimensions = ()
        for index, axes in enumerate(self.batches):
            try:
                batch = np.broadcast_shapes(batch, axes)
            except ValueError:
                raise ShapeError(
                    f"{self._described(index)}: its batch axes {axes} do not broadcast "
                    f"with {batch}, those of the arguments before it"
                ) from None
        cores = _cores(self.formula, self.sizes, self.as_diagonal)
        is_flat = bool(self.flat) and all(self.flat)
        return Layout(self.sizes, cores, self.batches, batch, is_flat, self.as_diagonal)
