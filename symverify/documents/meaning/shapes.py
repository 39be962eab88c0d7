"""The most general sizes at which an expression makes sense, found by unification."""

from collections.abc import Container, Sequence
from itertools import chain, count

from ...errors import ShapeError
from ...terms.graph import Shape
from ...terms.sizes import ONE, ZERO, Size, size

UNKNOWN = "?"  # starts the name of every size that is still to be found


class Sizes:
    """Unknown sizes may become anything. Declared ones fit only themselves."""

    def __init__(self, taken: Container[str]) -> None:
        """`taken` holds the letters that an unknown size may not be given."""
        letters = chain("nmkpq", (f"n_{i}" for i in count(1)))
        self._unused = (name for name in letters if name not in taken and name not in self.names)
        self._letters: dict[str, Size] = {}  # for the sizes that the text does not name
        self.names: dict[str, Size] = {}  # those that it does
        self.values: dict[str, Size] = {}
        self.count = 0
        self.partitions: list[Sequence[Size]] = []

    def fresh(self) -> Size:
        self.count += 1
        return size(f"{UNKNOWN}{self.count:04}")

    def settled(self, value: Size) -> Size:
        """A size, with all that is known put in."""
        while any(name in self.values for name in value.names):
            value = value.substitute(self.values)
        return value

    def named(self, name: str, is_declared: bool) -> Size:
        """A name in a subscript, as in Iₙ, may turn out to be any size."""
        if name not in self.names:
            self.names[name] = size(name) if is_declared else self.fresh()
        elif is_declared:
            self.unify(self.names[name], size(name))
        return self.names[name]

    def final(self, value: Size) -> Size:
        """A settled size, with letters for its unknowns."""
        value = self.settled(value)
        if not self._letters:
            for name, named in self.names.items():
                self._letters.setdefault(str(self.settled(named)), size(name))
        unknowns = [name for name in value.names if name.startswith(UNKNOWN)]
        for name in unknowns:
            if name not in self._letters:
                self._letters[name] = size(next(self._unused))
        return value.substitute({name: self._letters[name] for name in unknowns})

    def shape(self, rows: Size, cols: Size) -> Shape | None:
        shape = self.final(rows), self.final(cols)
        return None if shape == (ONE, ONE) else shape

    def is_one(self, value: Size) -> bool:
        return self.settled(value) is ONE

    def is_unknown(self, value: Size) -> bool:
        return str(self.settled(value)).startswith(UNKNOWN) and len(self.settled(value).terms) == 1

    def total(self, parts: Sequence[Size]) -> Size:
        if parts[1:]:
            self.partitions.append(parts)
        return sum(parts, ZERO)

    def unify(self, a: Size, b: Size) -> None:
        a, b = self.settled(a), self.settled(b)
        if a is b or self._conform(a, b):
            return
        difference = a - b
        solutions = [
            (name, rest)
            for name in difference.names
            for rest in (size(name) - difference, size(name) + difference)
            if name not in rest.names and any(c > 0 for _, c in rest.terms)
        ]
        unknown = [(name, rest) for name, rest in solutions if name.startswith(UNKNOWN)]
        sums = [(name, rest) for name, rest in solutions if len(rest.names) > 1 <= rest.least]
        if not unknown and not sums:
            if not self._conform_products(a, b):
                raise ShapeError(f"{a} is not {b}")
            return
        best = [item for item in unknown if item[1].least >= 1] or sums or unknown
        name, value = best[-1]
        self.values[name] = value

    def _conform(self, a: Size, b: Size) -> bool:
        """Two partitions into equally many parts match part by part, as their author intends."""
        if len(a.terms) == len(b.terms) == 1 and a.terms[0][1] == b.terms[0][1] == 1:
            return False
        left, right = (
            [parts for parts in self.partitions if self.settled(sum(parts, ZERO)) is whole]
            for whole in (a, b)
        )
        for first, second in ((p, q) for p in left[-1:] for q in right if len(p) == len(q)):
            saved = dict(self.values)
            try:
                for p, q in zip(first, second):
                    self.unify(p, q)
            except ShapeError:
                self.values = saved
                continue
            return True
        return False

    def _conform_products(self, a: Size, b: Size) -> bool:
        """The sizes of two Kronecker products match factor by factor."""
        if len(a.terms) != 1 or len(b.terms) != 1 or a.terms[0][1] != b.terms[0][1]:
            return False
        left, right = list(a.terms[0][0]), list(b.terms[0][0])
        for name in list(left):
            if name in right:
                left.remove(name)
                right.remove(name)
        if len(left) == len(right) == 1 and len(a.terms[0][0]) > 1:
            self.unify(size(left[0]), size(right[0]))
            return True
        return False
