"""Moves that take one square off."""

from collections.abc import Iterator
from itertools import combinations, product

from ...kernel import field
from ...kernel.field import NOUGHT, UNITY, Value
from ...kernel.words import UNIT, Poly, framed, scaled, total
from ...terms.graph import Term
from ...terms.sizes import ONE, Size
from ...terms.structure import PSD
from .search import Entry, Move, Search


def completions(
    search: Search, poly: Poly, n: Size, entries: list[Entry], depth: int
) -> Iterator[Move]:
    algebra = search.algebra
    anchors: dict[tuple[str, tuple[Size, Size]], None] = {}
    for c, middle, a, shape in _palindromes(search, n, entries):
        anchors[a, shape] = None
        for inside, weight, term in _weights(search, middle, shape[0]):
            if not search.is_positive(c / inside):
                continue
            frames = [{a: UNITY}]
            if (a or middle) and search.scalars.is_nonzero(c):
                prefix = algebra.mirror(a) + middle
                after = scaled(_following(search, prefix, entries, n), 1 / c)
                # A term that also ends in the square's right half is counted from both sides.
                halved = {w: x / 2 for w, x in after.items() if w.endswith(middle + a)}
                frames += [after | halved | {a: UNITY}, after | {a: UNITY}]
            frames = [frame for i, frame in enumerate(frames) if frame not in frames[:i]]
            for frame in frames:
                yield search.taken(poly, n, c / inside, weight, frame, shape, lambda t=term: t)  # type: ignore[misc]
    for a, shape in anchors:
        if a:
            yield from _complete(search, poly, n, entries, a, shape, depth)


def _complete(
    search: Search,
    poly: Poly,
    n: Size,
    entries: list[Entry],
    a: str,
    shape: tuple[Size, Size],
    depth: int,
) -> Iterator[Move]:
    """aᵀHa + aᵀB + Bᵀa = (a + H⁻¹B)ᵀH(a + H⁻¹B) - BᵀH⁻¹B."""
    algebra, size = search.algebra, shape[0]
    after = _following(search, algebra.mirror(a), entries, n)
    inner = {w[: len(w) - len(a)]: c for w, c in after.items() if w.endswith(a)}
    cross = {w: c for w, c in after.items() if not w.endswith(a)}
    inner = algebra.reduce(scaled(total([inner, algebra.flipped(inner)]), UNITY / 2))
    if not inner or (len(inner) < 2 and not cross):
        return

    def sign() -> Term | None:
        return search.solve(inner, size, depth - 1) or search.evident(inner, size)

    yield search.taken(poly, n, UNITY, inner, {a: UNITY}, shape, sign)
    if cross and (inverse := search.inverse(inner, size)):
        frame = total([{a: UNITY}, algebra.multiply(inverse, cross)])
        yield search.taken(poly, n, UNITY, inner, frame, shape, sign)


def pairs(search: Search, poly: Poly, n: Size, entries: list[Entry]) -> Iterator[Move]:
    """Two squares with the same weight, as the ends of one: (a ± λb)ᵀP(a ± λb)."""
    algebra = search.algebra
    squares: list[tuple[Value, str, Poly, tuple[Size, Size]]] = []
    for c, middle, a, shape in _palindromes(search, n, entries):
        if not search.is_positive(c):
            continue
        weight = {middle: UNITY}
        if middle and algebra.multiply(weight, weight) == weight:
            squares.append((c, "", {middle + a: UNITY}, shape))
        if len(middle) < 3 and search.structure.has(
            "psd", algebra.term(weight, (shape[0], shape[0]))
        ):
            squares.append((c, middle, {a: UNITY}, shape))
            for matrix, _, inverse in algebra.inverses:  # aᵀP⁻¹a = (P⁻¹a)ᵀP(P⁻¹a)
                if matrix == weight and len(inverse) == 1 and UNITY in inverse.values():
                    squares.append((c, next(iter(inverse)), framed(middle, UNIT, a), shape))
    for (c, middle, first, shape), (d, other, second, its) in combinations(squares[:40], 2):
        constant_, factors = field.factors(d / c)
        if (middle, shape) != (other, its) or first == second or any(k % 2 for _, k in factors):
            continue
        if not search.scalars.is_nonzero(field.parts(d / c)[1]):
            continue
        if constant_.p.is_square() and constant_.q.is_square():
            ratio = field.fmpq(constant_.p.isqrt(), constant_.q.isqrt())
            for factor, k in factors:
                ratio *= factor ** (k // 2)
            term = algebra.term({middle: UNITY}, (shape[0], shape[0]))
            # A trace may have been counted twice, as ‖A‖² and as ‖Aᵀ‖².
            for side, share in product((ratio, -ratio), [c, c / 2][: 1 + (n is ONE)]):
                frame = total([first, scaled(second, side)])
                yield search.taken(poly, n, share, {middle: UNITY}, frame, shape, lambda t=term: t)  # type: ignore[misc]


def _palindromes(
    search: Search, n: Size, entries: list[Entry]
) -> Iterator[tuple[Value, str, str, tuple[Size, Size]]]:
    """Each term c·aᵀ·m·a, as c, m, a and the shape of a."""
    algebra = search.algebra
    for c, words in entries:
        for word in words:
            outer = algebra.shape(word)[1] if word else n
            for i in range(len(word) // 2 + 1):
                a = word[len(word) - i :]
                if word[:i] != algebra.mirror(a):
                    break
                yield (
                    c,
                    word[i : len(word) - i],
                    a,
                    (algebra.shape(a)[0] if a else outer, outer),
                )


def _following(search: Search, prefix: str, entries: list[Entry], n: Size) -> Poly:
    """What follows `prefix` in the terms that start with it, counting mirror images once."""
    found: Poly = {}
    for c, words in entries:
        options = [word[len(prefix) :] for word in words if word.startswith(prefix)]
        for rest in options:
            is_twin = (
                n is ONE
                and len(options) == 1
                and prefix + rest != search.algebra.mirror(prefix + rest)
            )
            found = total([found, {rest: c / (2 if is_twin else len(options))}])
    return found


def _weights(search: Search, middle: str, size: Size) -> Iterator[tuple[Value, Poly, Term]]:
    """Semidefinite matrices in which the word `middle` occurs, with its coefficient there."""
    algebra = search.algebra
    for known in algebra.known:
        if known.flags & PSD != PSD or known.shape != (size, size):
            continue
        poly = algebra.reduce(known.poly)
        is_useful = known.term in search.attempt.weights or len(poly) == 1 or known.term.op == "add"
        occurs = is_useful and search.scalars.is_nonzero(poly.get(middle, NOUGHT))
        if occurs and search.structure.has("psd", known.term):
            yield poly[middle], poly, known.term
    term = algebra.term({middle: UNITY}, (size, size))
    if search.structure.has("psd", term):
        yield UNITY, {middle: UNITY}, term
