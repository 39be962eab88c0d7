"""Noncommutative Gröbner completion: more rules from the places where two rules overlap.

Every rule is a two-sided combination of given equations, so a polynomial that reduces to zero is
zero for all sizes. The order of work and the limit on it affect only what is found.
"""

import heapq
from collections.abc import Callable, Iterator
from itertools import chain, count

from ..errors import check_time
from .elementary import Elementary
from .field import UNITY, unknowns
from .words import Poly, Words, framed, minus, rank, scaled

_BASE_WORK, _WORK_PER_EQUATION = 6_000, 600


class Completion(Words):
    def __init__(self, scalars: Elementary) -> None:
        super().__init__(scalars)
        self.effort = 1
        self.stuck: list[Poly] = []  # equations whose greatest coefficient might vanish
        self.again: list[Callable[[], Poly]] = []  # each works a letter out anew, minus the letter
        self._overlaps: list[tuple[int, int, str, str, int]] = []
        self._serial = count()
        self._allowed, self._spent = _BASE_WORK, 0
        self._version = 0
        self._settled: tuple[int, int, int] = (0, 0, 0)
        self._cycles: set[tuple[str, str]] = set()

    def equate(self, poly: Poly) -> None:
        """Record that a matrix is zero, and so is its transpose."""
        self._allowed += _WORK_PER_EQUATION
        self._orient(poly)
        self._orient(self.flipped(poly))

    def _orient(self, poly: Poly) -> None:
        pending = [poly]
        while pending:
            poly = self.reduce(pending.pop())
            if not poly:
                continue
            lead = min(poly, key=rank)
            if not lead:  # sizes are at least 1, so c·I = 0 means c = 0
                self.scalars.equate(poly[lead])
            elif self.scalars.is_nonzero(poly[lead]):
                tail = scaled(poly, -UNITY / poly.pop(lead))
                for old in [old for old in self.rules if lead in old]:
                    pending.append(minus({old: UNITY}, self.rules.pop(old)))
                self._add_rule(lead, tail)
            elif poly not in self.stuck:
                self.stuck.append(poly)

    def _add_rule(self, lead: str, tail: Poly) -> None:
        self.rules[lead] = tail
        self._version += 1
        self.forget()
        for other in self.rules:
            for a, b in {(lead, other): 0, (other, lead): 0}:
                for shared in _shared(a, b):
                    item = (len(a) + len(b) - shared, next(self._serial), a, b, shared)
                    heapq.heappush(self._overlaps, item)

    def _advance(self) -> bool:
        """Resolve overlaps until there is a new rule. False if none is left, or no work is."""
        version = self._version
        while self._overlaps and self._spent < self._allowed * self.effort:
            check_time()
            _, _, a, b, shared = heapq.heappop(self._overlaps)
            if a not in self.rules or b not in self.rules:
                continue
            left, right = a[:-shared], b[shared:]
            inner = (a + right)[1:-1]
            if any(lead in inner for lead in self.rules):
                continue  # follows from two shorter overlaps
            start, allowed = self.work, self._allowed
            self._orient(minus(framed("", self.rules[a], right), framed(left, self.rules[b], "")))
            self._allowed = allowed  # the equations of letters made on the way earn no more work
            self._spent += self.work - start + len(self.rules) // 8 + len(a + b) ** 2 // 64
            if self._version != version:
                return True
        return False

    def _refresh(self) -> bool:
        """Carry new equations into atoms, letters and stuck equations. False if none is new."""
        state = (self._version, self.scalars.version, len(self.scalars.atoms))
        if state == self._settled:
            return False
        self._settled = state
        self.scalars.refresh()
        stuck, self.stuck = self.stuck, []
        for poly in [*stuck, *(again() for again in list(self.again))]:
            self._orient(poly)
        return True

    def _close_cycles(self) -> bool:
        """Equate the traces of a word that rules rewrite in two ways once its ends are joined."""
        version = self.scalars.version
        leads = sorted(self.rules, key=len)[: 24 * self.effort]
        for a, b in [(a, b) for a in leads for b in leads if a <= b and (a, b) not in self._cycles]:
            self._cycles.add((a, b))
            words = [a] if a == b and self.shape(a)[0] is self.shape(a)[1] else []
            words += [a + b[i:-j] for i in _shared(a, b) for j in _shared(b, a) if i + j <= len(b)]
            for word in words:
                if len(self.scalars.atoms) < 120:
                    self.reconciled(word)
        return version != self.scalars.version

    def _deduce(self, with_traces: Callable[[], bool]) -> Iterator[None]:
        """Pauses each time that more is known."""
        for _ in range(8):
            while self._advance():
                yield
            if not (self._refresh() or (with_traces() and self._close_cycles())):
                return
            yield

    def vanishes(self, poly: Poly) -> bool:
        """Whether a matrix is zero, by all that follows within the limit on work."""
        deductions = self._deduce(lambda: self._has_traces(poly))  # of what is left by then
        for _ in chain([None], deductions):
            poly = {w: c for w, c in self.reduce(poly).items() if not self.scalars.is_zero(c)}
            if not poly:
                return True
        return False

    def _has_traces(self, poly: Poly) -> bool:
        atoms = [self.scalars.atoms[i] for c in poly.values() for i in unknowns(c)]
        ops = ("trace", "dimension") if poly.keys() == {""} else ("trace",)
        return any(atom.term.op in ops for atom in atoms)

    def settle(self, with_traces: bool = False) -> None:
        """Find all that follows within the limit on work."""
        for _ in self._deduce(lambda: with_traces):
            pass


def _shared(a: str, b: str) -> list[int]:
    """The lengths of the proper overlaps between the end of `a` and the start of `b`."""
    if b[0] not in a:
        return []
    return [k for k in range(1, min(len(a), len(b))) if a.endswith(b[:k])]
