"""Guesses at a pseudo-inverse or a square root, which the kernel confirms by uniqueness."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement, product

from ..kernel.field import UNITY
from ..kernel.words import scaled
from ..terms import graph as g
from ..terms.facts import Fact, fact
from ..terms.graph import Term
from .attempt import Attempt

_RULES = {"pinv": "penrose", "sqrtm": "root"}


def identify(attempt: Attempt, goal: Fact) -> Iterator[bool]:
    for term in attempt.terms:
        if term.op in _RULES and not attempt.once & {("identified", term)}:
            yield any(_confirm(attempt, term, guess) for guess in _guesses(attempt, term, goal))
    yield _intertwine(attempt)
    yield _on_eigenvectors(attempt)


def _confirm(attempt: Attempt, term: Term, guess: Term) -> bool:
    if guess.shape != term.shape or not attempt.plain(guess):
        return False
    if term.op == "sqrtm":
        is_root = attempt.known.is_zero(guess * guess - term.args[0])
        if not (is_root and attempt.establish(fact("psd", guess))):
            return False
    is_done = attempt.step(_RULES[term.op], fact("equal", term, guess))
    return is_done and attempt.is_first("identified", term)


def _guesses(attempt: Attempt, term: Term, goal: Fact) -> Iterator[Term]:
    algebra = attempt.algebra
    value = algebra.value(term)
    word = next(iter(value), "")
    if len(value) != 1 or len(word) != 1:
        return
    sides = [attempt.known.plain(side) for side in goal.args]
    yield from (other for side, other in (sides, sides[::-1]) if g.unnamed(side) is term)
    residual = attempt.residual(goal)
    holders = [w for w in residual if word in w]
    if term not in sides and "".join(holders).count(word) == 1:  # solve L·X·R + rest = 0 for X
        c, (before, _, after) = residual.pop(holders[0]), holders[0].partition(word)
        frames = [algebra.term({w: UNITY}, algebra.shape(w)) for w in (before, after) if w]
        has_inverse = partial(attempt.known.structure.has, "invertible")
        if algebra.scalars.is_nonzero(c) and all(map(has_inverse, frames)):
            rest = algebra.term(scaled(residual, -value[word] / c), algebra.shape(holders[0]))
            rest = g.inv(frames[0]) * rest if before else rest
            yield rest * g.inv(frames[-1]) if after else rest
    x = g.unnamed(term.args[0])
    if x.op == "variable" and not any(item.kind == "equal" for item in attempt.known.facts):
        return
    scalars, matrices = g.factors(x)

    def applied(part: Term) -> Term:
        return g.apply(term.op, [part])

    if x.op == "kron" and term.op == "sqrtm" and x.args[0].is_square:
        yield g.kron(*map(applied, x.args))
    if x.op == "block" and len(x.args) == x.data**2 and (term.op == "pinv" or x.args[0].is_square):
        cells = range(x.data)
        grid = g.blocks(x)
        yield g.block(
            [[applied(grid[i][i]) if i == j else grid[j][i].T for j in cells] for i in cells]
        )
    if term.op == "pinv":
        yield x.args[0] if x.op == "pinv" else x.T
        if scalars or matrices[1:]:
            inverses = [g.inv(c) for c in scalars]
            yield g.mul(*inverses, *map(applied, reversed(matrices)))
            for i in range(1, len(matrices)) if matrices[2:] else ():
                yield g.mul(*inverses, applied(g.mul(*matrices[i:])), applied(g.mul(*matrices[:i])))
        return
    yield x.args[0] if x.op == "power" else matrices[0] if len(matrices) == 2 else x
    if scalars:
        yield g.power(g.mul(*scalars), g.HALF) * applied(g.mul(*matrices))
    elif len(matrices) == 2 and matrices[0].is_square:
        yield applied(matrices[0]) * applied(matrices[1])
    elif matrices[2:] and g.mul(*matrices[1:-1]).is_square:
        yield g.mul(matrices[0], applied(g.mul(*matrices[1:-1])), matrices[-1])


def _intertwine(attempt: Attempt) -> bool:
    """Move a matrix through a function, as in √(XXᵀ) X = X √(XᵀX)."""
    applied = [
        t for t in attempt.terms if t.shape and t.is_square and t.op in ("sqrtm", "pinv", "power")
    ]
    applied = [t for t in applied if t.op != "power" or t.args[1].op == "dimension"][:6]
    letters = [t for t in attempt.terms if t.shape and t.op in ("variable", "sqrtm")][:8]
    letters = list(
        dict.fromkeys(attempt.known.structure.form(x) for t in letters for x in (t, t.T))
    )
    roots = [t for t in letters if t.op == "sqrtm" and t.args[0].op == "variable"]
    links = letters + [a * b for a, b in product(roots, roots) if a.cols is b.rows and a is not b]
    found, algebra = False, attempt.algebra
    for left, right in combinations_with_replacement(applied, 2):
        if left.op != right.op or left.args[1:] != right.args[1:]:
            continue
        for link in links:
            if link.shape == (left.rows, right.rows) and attempt.plain(link):
                moved = fact("equal", left * link, link * right)
                if algebra.value(moved.subject) and not algebra.value(
                    left.args[0] * link - link * right.args[0]
                ):
                    found |= attempt.step("intertwine", moved, left, link, right)
                    if link.is_square and attempt.known.holds(fact("invertible", link)):
                        x, y = left * link, g.inv(link)  # similar matrices have one trace
                        attempt.step("cyclic", fact("equal", g.trace(x * y), g.trace(y * x)), x, y)
    return found


def _on_eigenvectors(attempt: Attempt) -> bool:
    """MV = cV gives √M·V = √c·V."""
    algebra, found = attempt.algebra, False
    links = [t for t in attempt.terms if t.op in ("variable", "ones") and not t.is_square][:6]
    roots = [letter.term for letter in algebra.letters.values() if letter.kind == "root"]
    for root, link in product(roots, links):
        if link.rows is not root.rows:
            continue
        c = algebra.ratio(algebra.value(root.args[0] * link), algebra.value(link))
        if c and attempt.is_first("eigenvector", root, link):
            small = g.sqrtm(algebra.scalars.term(c) * g.identity(link.cols))
            moved = fact("equal", root * link, link * small)
            found |= attempt.step("intertwine", moved, root, link, small)
    return found
