"""Derivatives, gradients, Hessians and Gaussian means, worked out as terms.

The result equals the original wherever the result is defined. It can need an inverse that the
original does not: the derivative of det(M) uses inv(M), and that of pinv(M) needs full rank.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import product

from ..errors import Unsupported
from . import graph as g
from .graph import Term
from .moments import gaussian_mean, linear_map
from .sizes import ONE

_SLOPES: dict[str, Callable[[Term, Term], Term]] = {
    "exp": lambda x, y: y,
    "log": lambda x, y: g.inv(x),
    "Abs": lambda x, y: y * g.inv(x),
    "sin": lambda x, y: g.function("cos", x),
    "cos": lambda x, y: -g.function("sin", x),
    "atan": lambda x, y: g.inv(g.number(1) + x * x),
    "sinh": lambda x, y: g.function("cosh", x),
    "cosh": lambda x, y: g.function("sinh", x),
    "tanh": lambda x, y: g.number(1) - y * y,
    "erf": lambda x, y: g.mul(
        g.number(2), g.power(g.PI, g.number(Fraction(-1, 2))), g.function("exp", -(x * x))
    ),
}


def work_out(root: Term) -> Term:
    """Remove every binder but `limit`. Raises Unsupported where there is no rule."""
    return g.rewrite(root, worked_out)


def worked_out(term: Term) -> Term:
    """Remove the outermost operation, if it is such a binder and has none inside."""
    if term.op not in g.BINDERS or term.op == "limit":
        return term
    body, x, point, *rest = term.args
    body = _prepared(body, x)
    if term.op == "expectation":
        return gaussian_mean(body, x, point, *rest)
    result = differential(body, x, g.number(1)) if term.op == "derivative" else _gradient(body, x)
    if term.op == "hessian":
        step = g.bound("step", 0, x.shape)
        change = differential(result, x, step)
        result = g.zero(term.shape) if g.is_zero(change) else linear_map(change, step)
    return g.substitute(result, {x: point})


def _prepared(root: Term, x: Term) -> Term:
    """Rewrite the operations on x that have no rule of their own into ones that do."""
    moving = {x}

    def rule(term: Term) -> Term:
        if moving.isdisjoint(term.args):
            return term
        term = _elementary(term)
        moving.update(g.dependents(moving, term) if term.op != "add" else [term])
        return term

    if all(term.op not in _SPECIAL for term in g.walk(root)):
        return root
    return g.rewrite(root, rule)


_SPECIAL = ("kron", "vec", "sqrtm", "power", "det")


def _elementary(term: Term) -> Term:
    inner = g.unnamed(term.args[0])
    match term.op, inner.op:
        case ("trace" | "det", "kron") if inner.args[0].is_square:
            a, b = inner.args
            if term.op == "trace":
                return g.trace(a) * g.trace(b)
            return g.power(g.det(a), g.dimension(b.rows)) * g.power(g.det(b), g.dimension(a.rows))
        case "det", "mul" if g.factors(inner)[0]:
            scale, rest = (g.mul(*parts) for parts in g.factors(inner))
            return g.power(scale, g.dimension(inner.rows)) * _elementary(g.det(rest))
        case "det", "power":
            return g.power(g.det(inner.args[0]), inner.args[1])
        case "det", "sqrtm":
            return g.power(g.det(inner.args[0]), g.HALF)
        case "inv", "kron" if inner.args[0].is_square:
            return g.kron(*map(g.inv, inner.args))
        case "transpose", "kron":
            return g.kron(*map(g.transpose, inner.args))
        case "power", _ if term.shape and term.args[1].op == "number" and term.args[1].data < 33:
            return g.mul(g.unit(term), *term.args[:1] * int(term.args[1].data))
        case "mul", _ if term.shape:
            scalars, matrices = g.factors(term)
            merged = [matrices.pop()]
            for left in reversed(matrices):
                merged[:1] = _merged(left, merged[0])
            return g.mul(*scalars, *merged)
    return term


def _merged(left: Term, right: Term) -> list[Term]:
    """Two neighbouring factors, as one where a rule for Kronecker products or roots allows."""
    bare = left.args[0] if left.op == "transpose" else left
    if left.op == "kron":
        a, b = left.args
        if right.op == "kron" and (a.cols, b.cols) == (right.args[0].rows, right.args[1].rows):
            return [g.kron(a * right.args[0], b * right.args[1])]
        if right.op == "vec" and right.args[0].shape == (b.cols, a.cols):
            return [g.vec(g.mul(b, right.args[0], a.T))]
    if (
        left is not bare
        and bare.op == right.op == "vec"
        and bare.args[0].shape == right.args[0].shape
    ):
        return [g.as_matrix(g.trace(bare.args[0].T * right.args[0]))]
    if bare is right and right.op == "sqrtm":
        return [right.args[0]]
    if bare is right and right.op == "inv" and right.args[0].op == "sqrtm":
        return [g.inv(right.args[0].args[0])]
    return [left, right]


def _slope(term: Term, i: int) -> Term:
    """The derivative of a scalar function or power in its argument number `i`."""
    if term.op == "function" and term.data in _SLOPES:
        return _SLOPES[term.data](term.args[0], term)
    if term.op == "power" and not term.shape:
        base, exponent = term.args
        if i == 1:
            return term * g.function("log", base)
        return exponent * g.power(base, exponent - g.number(1))
    raise Unsupported(f"the derivative of {term}")


def _trace_slope(inner: Term) -> tuple[Term, Term] | None:
    """(S, M) with d tr(inner) = tr(S dM), where inner is a function of the one matrix M."""
    if inner.op == "power":
        base, exponent = inner.args
        return exponent * g.power(base, exponent - g.number(1)), base
    return (g.HALF * g.inv(inner), inner.args[0]) if inner.op == "sqrtm" else None


def _pinv_change(term: Term) -> tuple[Term, list[tuple[Term, Term]]]:
    """d A⁺ = -A⁺ dA A⁺ + Σ L dAᵀ R, at constant rank. Returns A⁺ and the pairs (L, R).

    A⁺A⁺ᵀ is written so that it exists only at full rank, which a small change of A cannot lower.
    """
    (a,) = term.args
    rows, cols = g.identity(a.rows) - a * term, g.identity(a.cols) - term * a
    # det(AᵀA) + det(AAᵀ) is nonzero exactly at full rank.
    guard = g.det(a.T * a) + g.det(a * a.T)
    full = g.mul(guard, g.inv(guard), term)
    return full, [(term * term.T, rows), (cols, term.T * term)]


def differential(root: Term, x: Term, step: Term) -> Term:
    """The first-order change of `root` when `x` moves by `step`."""
    moving = g.dependents({x}, root)
    changes: dict[Term, Term | Unsupported] = {x: step}

    def d(term: Term) -> Term:
        found = changes.get(term) or g.zero(term.shape)
        if isinstance(found, Unsupported):
            raise found
        return found

    def change(term: Term) -> Term:
        args = term.args
        places = [i for i, arg in enumerate(args) if arg in moving]
        match term.op:
            case "trace" if pair := _trace_slope(args[0]):
                return g.trace(pair[0] * d(pair[1]))
            case "let":  # the name keeps sums and products from being flattened again and again
                return g.let("d" + term.data, d(args[0]))
            case "add" | "transpose" | "vec" | "trace" | "scalar" | "block":
                return g.rebuild(term, [d(arg) for arg in args])
            case "mul" | "kron" | "hadamard":
                parts = ([*args[:i], d(args[i]), *args[i + 1 :]] for i in places)
                return g.add(*(g.rebuild(term, part) for part in parts))
            case "inv":
                return -g.mul(term, d(args[0]), term)
            case "det":
                return term * g.trace(g.inv(args[0]) * d(args[0]))
            case "pinv":
                full, pairs = _pinv_change(term)
                rest = (g.mul(left, d(args[0]).T, right) for left, right in pairs)
                return g.add(-g.mul(full, d(args[0]), term), *rest)
        return g.add(*(_slope(term, i) * d(args[i]) for i in places))

    for term in g.walk(root):
        if term in moving and term is not x:
            try:
                changes[term] = change(term)
            except Unsupported as error:  # fatal only if a term further out needs this change
                changes[term] = error
    return d(root)


def _gradient(root: Term, x: Term) -> Term:
    """Reverse mode: the weight W of a subterm s is such that d root = Σ ⟨W, ds⟩ over its uses."""
    moving = g.dependents({x}, root)
    weights = {root: [g.number(1)]}
    for term in reversed(g.walk(root)):
        if term in moving and term in weights and term is not x:
            weight = g.add(*weights[term])
            weight = (
                g.let("w" + term.data, weight)
                if term.op == "let" and g.walk(weight)[99:]
                else weight
            )
            for part, share in _shares(term, weight, moving):
                weights.setdefault(part, []).append(share)
    return g.add(*weights.get(x, [g.zero(x.shape)]))


def _shares(term: Term, weight: Term, moving: set[Term]) -> list[tuple[Term, Term]]:
    args = term.args
    first = args[0]
    places = [i for i, arg in enumerate(args) if arg in moving]
    match term.op:
        case "add" | "let":
            return [(args[i], weight) for i in places]
        case "transpose":
            return [(first, weight.T)]
        case "trace" if pair := _trace_slope(first):
            return [(pair[1], weight * pair[0].T)]
        case "trace" | "scalar":
            return [(first, weight * g.unit(first))]
        case "det":
            return [(first, g.mul(weight, term, g.inv(first).T))]
        case "inv":
            return [(first, -g.mul(term.T, weight, term.T))]
        case "pinv":
            full, pairs = _pinv_change(term)
            rest = (g.mul(right, weight.T, left) for left, right in pairs)
            return [(first, g.add(-g.mul(full.T, weight, term.T), *rest))]
        case "hadamard":
            return [(args[i], g.hadamard(weight, *args[:i], *args[i + 1 :])) for i in places]
        case "vec":
            return [(first, _unstacked(weight, first))]
        case "kron" if term.cols is ONE:  # a ⊗ b = (I ⊗ b)a = (a ⊗ I)b
            maps = g.kron(g.unit(first), args[1]), g.kron(first, g.unit(args[1]))
            return [(args[i], maps[i].T * weight) for i in places]
        case "block":
            rows = g.segments([row[0].rows for row in g.blocks(term)])
            cols = g.segments([top.cols for top in args[: term.data]])
            frames = list(product(rows, cols))
            return [(args[i], g.mul(frames[i][0].T, weight, frames[i][1])) for i in places]
        case "mul":
            return [(args[i], _factor_share(args, i, weight)) for i in places]
    return [(args[i], weight * _slope(term, i)) for i in places]


def _factor_share(args: tuple[Term, ...], i: int, weight: Term) -> Term:
    if args[i].shape:
        return g.mul(*(a.T for a in args[:i][::-1]), weight, *(a.T for a in args[i + 1 :][::-1]))
    others = g.mul(*args[:i], *args[i + 1 :])
    return g.trace(weight.T * others) if weight.shape else weight * others


def _unstacked(column: Term, like: Term) -> Term:
    """The matrix shaped like `like` whose `vec` is `column`."""
    if like.cols is ONE or like.rows is ONE:
        return column if like.cols is ONE else column.T
    column = g.rewrite(column, lambda term: _elementary(term) if term.args else term)
    parts = []
    for part in g.summands(column):
        scalars, matrices = g.factors(part)
        scalars += [g.scalar(matrix) for matrix in matrices[1:] if matrix.shape == (ONE, ONE)]
        stacked = [matrix for matrix in matrices if matrix.shape != (ONE, ONE)]
        if len(stacked) == 1 and stacked[0].op == "add":
            parts.append(g.mul(*scalars, _unstacked(stacked[0], like)))
        elif (
            len(stacked) == 1 and stacked[0].op == "vec" and stacked[0].args[0].shape == like.shape
        ):
            parts.append(g.mul(*scalars, stacked[0].args[0]))
        else:
            raise Unsupported(f"the gradient through vec({like})")
    return g.add(*parts)
