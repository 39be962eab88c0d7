"""Statements about terms, and the conditions under which a term is defined."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..errors import ShapeError
from . import graph as g
from .graph import Term
from .sizes import ZERO, Size

RELATIONS = ("equal", "leq", "less")
ORDERS = ("psd", "spd", "leq", "less")
RANKS = ("full_column_rank", "full_row_rank")
# Of a scalar, psd says x ≥ 0, spd says x > 0 and invertible says x ≠ 0.
PROPERTIES = ("psd", "spd", "invertible", "symmetric", "orthogonal", "diagonal", "integer", *RANKS)
_DERIVATIVES = ("grad", "hessian", "derivative")


class Fact(NamedTuple):
    """A statement, whether or not it holds. Build one with `fact`, which checks its shapes."""

    kind: str
    args: tuple[Term, ...]

    @property
    def subject(self) -> Term:
        """The term that a property is about, or the right side of a relation minus its left."""
        return self.args[1] - self.args[0] if self.kind in RELATIONS else self.args[0]

    def map(self, change: Callable[[Term], Term]) -> "Fact":
        return fact(self.kind, *map(change, self.args))


FALSE = Fact("false", ())


def fact(kind: str, *args: Term) -> Fact:
    if len(args) != (2 if kind in RELATIONS else 1 if kind in PROPERTIES else 0):
        raise ValueError(f"{kind} cannot take {len(args)} arguments")
    if kind in RELATIONS and args[0].shape != args[1].shape:
        raise ShapeError(f"cannot compare {g.described(args[0])} with {g.described(args[1])}")
    if args and args[0].shape and kind not in ("equal", *RANKS):
        g.need_square(args[0], kind)
    return Fact(kind, args)


class Problem(NamedTuple):
    """The goal holds wherever the hypotheses do, and every term in either is defined."""

    goal: Fact
    hypotheses: tuple[Fact, ...] = ()

    @property
    def terms(self) -> list[Term]:
        return [arg for item in (self.goal, *self.hypotheses) for arg in item.args]

    def rewrite(self, rule: Callable[[Term], Term], done: dict[Term, Term]) -> "Problem":
        def change(term: Term) -> Term:
            return g.rewrite(term, rule, done)

        return Problem(self.goal.map(change), tuple(item.map(change) for item in self.hypotheses))

    def substitute(self, values: dict[Term, Term]) -> "Problem":
        return self.rewrite(lambda term: term, dict(values))


def sizes_in(terms: Iterable[Term]) -> list[Size]:
    """Every size in the leaves among `terms`."""
    found: dict[Size, None] = {}
    for term in terms:
        if not term.args:
            found.update(dict.fromkeys(term.shape or ()))
            if isinstance(term.data, Size):
                found[term.data] = None
    return list(found)


def requirements(term: Term) -> list[Fact]:
    """What the outermost operation needs in order to have a value."""
    match term.op:
        case "inv":
            return [Fact("invertible", term.args)]
        case "sqrtm":
            return [Fact("psd", term.args)]
        case "function" if term.data in ("log", "gamma", "loggamma"):
            return [Fact("spd", term.args)]
        case "expectation":
            return [Fact("psd", term.args[3:])]
        case "power":
            base, exponent = term.args
            if count := g.as_size(exponent):
                return [] if count.least >= 0 else [Fact("invertible", (base,))]
            is_root = exponent.op == "number" and exponent.data > 0
            return [Fact("psd" if is_root else "spd", (base,))]
        case "variable" | "identity" | "zero" | "ones" | "segment" if term.shape:
            # Every matrix has a row and a column, and a segment lies inside its whole.
            gaps = [(side, "spd") for side in term.shape if side.least < 1]
            if term.op == "segment":
                margins = (term.data, term.rows - term.cols - term.data)
                gaps += [(gap, "psd") for gap in margins if gap is not ZERO and gap.least < 0]
            return [Fact(kind, (g.dimension(gap),)) for gap, kind in gaps]
    return []


def consequences(term: Term) -> list[Fact]:
    """The requirements that follow from having a value: A⁽ᵏ⁻ᵐ⁾ needs no inverse if k ≥ m."""
    count = g.as_size(term.args[1]) if term.op == "power" else None
    return [] if count and not count.is_negative else requirements(term)


def has_conventions(*roots: Term) -> bool:
    """Whether something may have a value where its conditions fail, as 0ᵗ and Γ(-½) do."""
    for term in g.walk(*roots):
        if term.op == "power" and term.args[1].op != "number" and consequences(term):
            return True
        if term.op == "function" and term.data in ("gamma", "loggamma"):
            return True
        if term.op in _DERIVATIVES and any(map(_smooth, g.dependents(term.args[1:2], term))):
            return True
    return False


def conditions(*roots: Term, of: Callable[[Term], list[Fact]] = requirements) -> list[Fact]:
    """What must hold for the terms to be defined, innermost first.

    A derivative exists where each operation in it is smooth, so roots and absolute values must
    stay clear of zero. Conditions on the variable of a limit or an expectation keep its bound name.
    """
    terms = g.walk(*roots)
    binders = [term for term in terms if term.op in g.BINDERS]
    if not binders:
        return list(dict.fromkeys(item for term in terms for item in of(term)))
    outer = g.walk(*roots, skip=set(binders))
    reached = {*roots, *(arg for term in outer for arg in term.args)}
    found: list[Fact] = []
    for term in binders:
        if term in reached:
            body, inner, *rest = term.args
            inside = conditions(body, of=of)
            if term.op in _DERIVATIVES:
                moving = g.dependents({inner}, body)
                inside += [
                    item for part in g.walk(body) if part in moving for item in _smooth(part)
                ]
                inside = [
                    Fact(f.kind, (g.substitute(f.subject, {inner: rest[0]}),)) for f in inside
                ]
            found += [*conditions(*rest, of=of), *inside, *of(term)]
    return list(dict.fromkeys(found + [item for term in outer for item in of(term)]))


def _smooth(term: Term) -> list[Fact]:
    if term.op == "function" and term.data == "Abs":
        return [Fact("invertible", term.args)]
    if term.op in ("power", "sqrtm"):
        return [Fact("spd", item.args) for item in requirements(term) if item.kind == "psd"]
    return []


def loose(*roots: Term) -> set[Term]:
    """The subterms in which a bound variable occurs outside its binder."""
    unbound: dict[Term, frozenset[Term]] = {}
    for term in g.walk(*roots):
        if term.op == "bound":
            unbound[term] = frozenset([term])
        elif unbound:
            inside = frozenset().union(*(unbound.get(arg, ()) for arg in term.args))
            if inside := inside - set(term.args[1:2] if term.op in g.BINDERS else ()):
                unbound[term] = inside
    return set(unbound)
