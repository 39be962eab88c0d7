"""When a matrix may be taken to be invertible because almost every point makes it so.

An equation or a weak inequality between continuous functions that holds on a dense set of points
holds at all of them. A variable is free if the claim is continuous in it, and moving it a little
towards a positive multiple of the identity (a rectangular one: towards zero) breaks no hypothesis.
Along that line a determinant is analytic. If it is nonzero at the far end, it is nonzero at points
as near to the start as we like, and then on an open set around them.
"""

from fractions import Fraction
from functools import cached_property
from math import isqrt, prod

from ..terms import graph as g
from ..terms.facts import RANKS, Fact, Problem, conditions, consequences
from ..terms.graph import Term
from ..terms.structure import Structure

_CLOSED = ("equal", "leq", "psd", "symmetric", "diagonal", "orthogonal")
_CONVEX = ("symmetric", "diagonal", "psd", "spd")
_POLYNOMIAL = (
    "add", "mul", "transpose", "let", "trace", "det", "scalar", "block", "vec", "kron", "hadamard",
)  # fmt: skip


class _Pole(Exception):
    """The term may be undefined, or not analytic, on the way to the far end."""


def _is_commuting(fact: Fact) -> bool:
    """XY = YX for two variables, which multiples of the identity do not disturb."""
    if fact.kind != "equal" or any(side.op != "mul" for side in fact.args):
        return False
    left, right = (side.args for side in fact.args)
    is_pair = len(left) == 2 and all(x.op == "variable" and x.is_square for x in left)
    return is_pair and left == right[::-1]


class Density:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    @cached_property
    def free(self) -> dict[Term, Fraction]:
        """Each free variable, with the multiple of the identity that it moves towards."""
        problem = self._problem
        if problem.goal.kind not in _CLOSED:
            return {}
        facts = [*problem.hypotheses, *conditions(*problem.terms, of=consequences)]
        kept = [f for f in facts if f.kind in _CONVEX and f.subject.op == "variable"]
        kept += [f for f in facts if f.kind in ("invertible", *RANKS)]
        structure = Structure(kept)
        kept += filter(_is_commuting, facts)
        fixed = [term for term in g.walk(*problem.terms) if term.op in ("pinv", "limit")]
        for fact in facts:
            # Definiteness survives a small move if symmetry does.
            needed = Fact("symmetric", (fact.subject,)) if fact.kind in ("spd", "less") else fact
            if fact not in kept and not structure.holds(needed):
                fixed += fact.args
        stuck = set(g.variables(*fixed))
        return {
            term: Fraction((i + 2) ** 2 * term.is_square)
            for i, term in enumerate(g.variables(*problem.terms))
            if term not in stuck
        }

    def __call__(self, root: Term) -> bool:
        """Whether a square matrix or a scalar is invertible on a dense open set."""
        moving = g.dependents(self.free, root)
        if root not in moving or not root.is_square:
            return False
        ends: dict[Term, Fraction | None] = {}  # None: it has some value at the far end
        try:
            for term in g.walk(root):
                ends[term] = self._end(term, [ends[arg] for arg in term.args], term in moving)
        except _Pole:
            return False
        return bool(ends[root])

    def _end(self, term: Term, args: list[Fraction | None], is_moving: bool) -> Fraction | None:
        known = [arg for arg in args if arg is not None]
        first = args[0] if args else None
        match term.op:
            case "variable":
                return self.free.get(term)
            case "number" | "identity" | "zero":
                return term.data if term.op == "number" else Fraction(term.op == "identity")
            case "mul" if 0 in known or known == args:
                return Fraction(prod(known))
            case "add" if known == args:
                return Fraction(sum(known))
            case "transpose" | "let" | "scalar":
                return first
            case "trace" if first == 0:
                return first
            case "inv" if first:
                return 1 / first
            case "power" if first is not None and term.args[1].op == "number":
                count = term.args[1].data
                if count.denominator == 1 and abs(count) < 99 and (first or count > 0):
                    return first ** int(count)
            case "sqrtm" if first and term.args[0].op == "variable":
                return Fraction(isqrt(int(first)))
        if is_moving and term.op not in _POLYNOMIAL:
            raise _Pole
        return None
