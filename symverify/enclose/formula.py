"""Real functions of a few variables, as a shared graph in a light normal form.

SymPy's own arithmetic would take longer than most integrals. The normal form merges exponentials
and powers, so that ball arithmetic never has to cancel one huge factor against another. Each
rewrite keeps the value wherever the original is defined.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from typing import Any
from weakref import WeakValueDictionary

from flint import fmpq

Term = tuple[Any, "Formula"]  # a rational coefficient and what it multiplies


class Formula:
    """Equal formulas are one object. Build them with the functions below."""

    __slots__ = ("__weakref__", "args", "data", "degree", "digest", "is_nonnegative", "op", "uses")
    op: str
    args: tuple["Formula", ...]
    data: Any
    digest: str  # of the structure, and the same in every run
    uses: int  # bit i is set if variable i occurs
    degree: float  # as a polynomial; infinite if it is none
    is_nonnegative: bool  # by its form alone

    def __add__(self, other: "Formula") -> "Formula":
        return add([(1, self), (1, other)])

    def __sub__(self, other: "Formula") -> "Formula":
        return add([(1, self), (-1, other)])

    def __neg__(self) -> "Formula":
        return add([(-1, self)])

    def __mul__(self, other: "Formula") -> "Formula":
        return mul([self, other])

    def __truediv__(self, other: "Formula") -> "Formula":
        return mul([self, power(other, -1)])


_interned: WeakValueDictionary[str, Formula] = WeakValueDictionary()
HALF = fmpq(1, 2)


def make(op: str, args: Sequence[Formula] = (), data: Any = None) -> Formula:
    """The node as given, with no rewriting. `str(data)` must identify `data`."""
    text = f"{op} {data} {[arg.digest for arg in args]}"
    digest = blake2b(text.encode(), digest_size=16).hexdigest()
    if (f := _interned.get(digest)) is None:
        f = _interned[digest] = Formula()
        f.op, f.args, f.data, f.digest = op, tuple(args), data, digest
        f.uses = 1 << data if op == "variable" else 0
        for arg in args:
            f.uses |= arg.uses
        f.degree = _degree(f) if f.uses else 0
        f.is_nonnegative = _is_nonnegative(f)
    return f


def _degree(f: Formula) -> float:
    if f.op in ("add", "mul"):
        degrees = [arg.degree for arg in f.args]
        return max(degrees) if f.op == "add" else sum(degrees)
    if f.op == "pow" and f.data.q == 1 and 0 < f.data < 2**53:
        return f.args[0].degree * int(f.data)
    return 1 if f.op == "variable" else math.inf


def _is_nonnegative(f: Formula) -> bool:
    if f.op == "number":
        return f.data >= 0
    if f.op == "pow":
        return f.data.q != 1 or f.data.p % 2 == 0 or f.args[0].is_nonnegative
    if f.op == "mul" or (f.op == "add" and min(f.data) >= 0):
        return all(arg.is_nonnegative for arg in f.args)
    if f.op == "select":
        return f.args[1].is_nonnegative and f.args[2].is_nonnegative
    return f.op in ("exp", "abs", "erfc", "pi")


def number(value: Any) -> Formula:
    return make("number", (), fmpq(value))


def variable(index: int) -> Formula:
    return make("variable", (), index)


ZERO, ONE, PI, UNDEFINED = number(0), number(1), make("pi"), make("undefined")


def terms(f: Formula) -> list[Term]:
    """`f` as a sum. The constant term, if any, multiplies ONE."""
    if f.op == "add":
        return [(c, arg) for c, arg in zip(f.data, (ONE, *f.args)) if c]
    return [(f.data, ONE)] if f.op == "number" else [(fmpq(1), f)]


def factors(f: Formula) -> tuple[Any, tuple[Formula, ...]]:
    """`f` as a rational times a product."""
    if f.op == "number":
        return f.data, ()
    coefficient = fmpq(1)
    if f.op == "add" and len(f.args) == 1 and not f.data[0]:
        coefficient, f = f.data[1], f.args[0]
    return coefficient, f.args if f.op == "mul" else (f,)


def _by_digest(f: Formula) -> str:
    return f.digest


def add(parts: Iterable[Term]) -> Formula:
    total: dict[Formula, Any] = {}
    for scale, part in parts:
        for c, f in terms(part):
            total[f] = total.get(f, 0) + scale * c
    constant = total.pop(ONE, fmpq(0))
    args = sorted((f for f, c in total.items() if c), key=_by_digest)
    if not args:
        return number(constant)
    if len(args) == 1 and not constant and total[args[0]] == 1:
        return args[0]
    return make("add", args, (constant, *(total[f] for f in args)))


def scaled(coefficient: Any, f: Formula) -> Formula:
    return f if coefficient == 1 else add([(coefficient, f)])


def mul(parts: Iterable[Formula]) -> Formula:
    coefficient = fmpq(1)
    alike: dict[Formula | None, list[Formula]] = {}  # by base; None holds the exponentials
    for part in parts:
        c, found = factors(part)
        coefficient *= c
        for f in found:
            base = None if f.op == "exp" else f.args[0] if f.op == "pow" else f
            alike.setdefault(base, []).append(f)
    if not coefficient:
        return ZERO
    args = [group[0] if len(group) == 1 else _merge(base, group) for base, group in alike.items()]
    if any(factors(f) != (1, (f,)) for f, group in zip(args, alike.values()) if len(group) > 1):
        return scaled(coefficient, mul(args))
    if len(args) < 2:
        return scaled(coefficient, args[0] if args else ONE)
    return scaled(coefficient, make("mul", sorted(args, key=_by_digest)))


def _merge(base: Formula | None, group: list[Formula]) -> Formula:
    if base is None:
        return exp(add((1, f.args[0]) for f in group))
    return power(base, sum(f.data if f.op == "pow" else 1 for f in group))


def _by_sign(f: Formula) -> tuple[list[Formula], Formula]:
    """The factors that are nonnegative by their form, and the product of the rest."""
    c, found = factors(f)
    known = [g for g in found if g.is_nonnegative] + ([number(abs(c))] if abs(c) != 1 else [])
    if not known:
        return [], f
    return known, scaled(1 if c > 0 else -1, mul(g for g in found if not g.is_nonnegative))


def power(base: Formula, exponent: Any) -> Formula:
    """A rational power. Unless it is whole, it is undefined for a negative base."""
    r = fmpq(exponent)
    if r == 1 or base is ONE:
        return base
    if not r:
        return ONE
    if base is ZERO:
        return ZERO if r > 0 else UNDEFINED
    if base.op == "number":
        is_small = r.q == 1 and abs(r) * base.data.height_bits() < 2**16
        return number(base.data ** int(r)) if is_small else make("pow", [base], r)
    if base.op == "exp":
        return exp(scaled(r, base.args[0]))
    if base.op == "pow":
        return power(_unsigned_base(base) if r.q != 1 else base.args[0], base.data * r)
    if base.op == "abs" and r.q == 1 and r.p % 2 == 0:
        return power(base.args[0], r)
    c, found = factors(base)
    if found != (base,):
        if r.q == 1:
            return mul(power(f, r) for f in (number(c), *found))
        known, rest = _by_sign(base)
        if known:
            return mul(power(f, r) for f in (*known, rest))
    return make("pow", [base], r)


def _unsigned_base(f: Formula) -> Formula:
    """The base of a power, without the sign that an even exponent hides."""
    return absolute(f.args[0]) if f.data.q == 1 and f.data.p % 2 == 0 else f.args[0]


def exp(f: Formula) -> Formula:
    return ONE if f is ZERO else make("exp", [f])


def log(f: Formula) -> Formula:
    if f.op == "number":
        return UNDEFINED if f.data <= 0 else ZERO if f is ONE else make("log", [f])
    if f.op == "exp":
        return f.args[0]
    if f.op == "pow":
        return scaled(f.data, log(_unsigned_base(f)))
    if factors(f)[1] != (f,):
        known, rest = _by_sign(f)
        if known:
            return add((1, log(g)) for g in (*known, rest))
    return make("log", [f])


def absolute(f: Formula) -> Formula:
    if f.is_nonnegative:
        return f
    if f.op == "pow":
        return power(absolute(f.args[0]), f.data)
    c, found = factors(f)
    return make("abs", [f]) if found == (f,) else scaled(abs(c), mul(map(absolute, found)))


def select(test: Formula, if_positive: Formula, otherwise: Formula) -> Formula:
    if test.op == "number" or if_positive is otherwise:
        return if_positive if test.is_nonnegative and test is not ZERO else otherwise
    return make("select", [test, if_positive, otherwise])


def sin(f: Formula, quarter_turns: int = 0) -> Formula:
    """Whole quarter turns are taken out exactly, so that a zero at π is seen to be one."""
    for c, g in terms(f):
        if g is PI and (2 * c).q == 1:
            f, quarter_turns = f - scaled(c, PI), quarter_turns + int(2 * c)
    if f is ZERO:
        return number((0, 1, 0, -1)[quarter_turns % 4])
    return scaled(-1 if quarter_turns & 2 else 1, make("cos" if quarter_turns & 1 else "sin", [f]))


def cos(f: Formula) -> Formula:
    return sin(f, 1)


def atan(f: Formula) -> Formula:
    return ZERO if f is ZERO else make("atan", [f])


def erfc(f: Formula) -> Formula:
    return ONE if f is ZERO else make("erfc", [f])


def split_exponential(f: Formula) -> tuple[Formula, Formula]:
    """`g` and `h` such that f = g·exp(h)."""
    c, found = factors(f)
    for g in found:
        if g.op == "exp":
            return scaled(c, mul(h for h in found if h is not g)), g.args[0]
    return f, ZERO


_BUILDERS: dict[str, Callable[..., Formula]] = {
    "exp": exp, "log": log, "abs": absolute, "select": select,
    "sin": sin, "cos": cos, "atan": atan, "erfc": erfc,
}  # fmt: skip


def rebuild(f: Formula, args: Sequence[Formula]) -> Formula:
    """The operation of `f`, on other arguments."""
    if tuple(args) == f.args:
        return f
    if f.op == "add":
        return add(zip(f.data, (ONE, *args)))
    if f.op == "mul":
        return mul(args)
    if f.op == "pow":
        return power(args[0], f.data)
    return _BUILDERS[f.op](*args) if f.op in _BUILDERS else make(f.op, args, f.data)


def walk(roots: Iterable[Formula]) -> list[Formula]:
    """Every node once, after its arguments."""
    seen: dict[Formula, None] = {}

    def visit(f: Formula) -> None:
        for arg in f.args:
            if arg not in seen:
                visit(arg)
        seen[f] = None

    for root in roots:
        visit(root)
    return list(seen)


def rewrite(
    roots: Sequence[Formula], rule: Callable[[Formula, list[Formula]], Formula]
) -> list[Formula]:
    """Replace each node, from the leaves up, by `rule(node, its new arguments)`."""
    new: dict[Formula, Formula] = {}
    for f in walk(roots):
        new[f] = rule(f, [new[arg] for arg in f.args])
    return [new[root] for root in roots]


def substitute(roots: Sequence[Formula], values: dict[Formula, Formula]) -> list[Formula]:
    return rewrite(roots, lambda f, args: values.get(f) or rebuild(f, args))


def kinks(roots: Iterable[Formula]) -> list[Formula]:
    """The tests whose signs choose between branches."""
    return list(dict.fromkeys(f.args[0] for f in walk(roots) if f.op in ("abs", "select")))


def resolve(roots: Sequence[Formula], is_positive: dict[Formula, bool]) -> tuple[Formula, ...]:
    """Keep the branches that apply where each test is positive, or else is not."""

    def rule(f: Formula, args: list[Formula]) -> Formula:
        if f.op in ("abs", "select") and f.args[0] in is_positive:
            return (args[1:] or [args[0], -args[0]])[not is_positive[f.args[0]]]
        return rebuild(f, args)

    return tuple(rewrite(roots, rule)) if is_positive else tuple(roots)
