"""A shorter way to write a term: like terms collected, and common factors taken out.

These are identities of any ring, so they bring in nothing that could be undefined.
"""

from collections import defaultdict
from fractions import Fraction
from math import gcd, lcm

from ..terms import graph as g
from ..terms.graph import Term
from ..terms.structure import Structure

Product = tuple[Fraction, tuple[Term, ...], tuple[Term, ...]]  # a number, scalars and matrices


def length(root: Term) -> int:
    """About how many symbols it takes to print."""
    sizes: dict[Term, int] = {}
    for term in g.walk(root):
        own = term.op not in ("mul", "transpose", "scalar") and term is not g.number(-1)
        sizes[term] = (
            1 if term.op == "let" and term.data else own + sum(sizes[a] for a in term.args)
        )
    return sizes[root]


def shortened(root: Term, structure: Structure, keep_form: bool = False) -> Term:
    """`keep_form` only tidies transposes and roots, and leaves sums as they are."""

    def rule(term: Term) -> Term:
        if term.op == "transpose":
            return _transposed(term.args[0], structure)
        if term.op == "mul":
            return _merged(term)
        if term.op in ("scalar", "trace") and g.is_zero(term.args[0]):
            return g.number(0)
        if term.op == "scalar" and g.factors(term.args[0])[0]:
            scalars, matrices = g.factors(term.args[0])
            return g.mul(*scalars, *(g.scalar(g.mul(*matrices)),) * (matrices[0].op != "identity"))
        if term.op == "add" and not keep_form:
            return _factored(list(map(_product, term.args)), term.shape)
        return term

    named = {term: term for term in g.walk(root) if term.op == "let"}
    return g.rewrite(root, rule, named)


def _transposed(term: Term, structure: Structure) -> Term:
    if term.op == "mul":
        return g.mul(*(_transposed(arg, structure) for arg in reversed(term.args)))
    if not term.shape or structure.has("symmetric", term):
        return term
    if term.op == "add" and any(part.op == "transpose" for part in g.walk(term)):
        inside = g.add(*(_transposed(arg, structure) for arg in term.args))
        return min(term.T, inside, key=_transposes)
    return term.T


def _transposes(root: Term) -> int:
    return sum(term.op == "transpose" for term in g.walk(root))


def _merged(term: Term) -> Term:
    scalars, matrices = g.factors(term)
    if any(map(g.is_zero, term.args)):
        return g.zero(term.shape)
    merged: list[Term] = []
    for matrix in matrices:
        root = matrix.args[0] if matrix.op == "inv" else matrix
        if merged and merged[-1] is matrix and root.op == "sqrtm":
            merged[-1] = root.args[0] if root is matrix else g.inv(root.args[0])
        else:
            merged.append(matrix)
    return g.mul(*scalars, *merged)


def _product(term: Term) -> Product:
    scalars, matrices = g.factors(term)
    number = scalars.pop(0).data if scalars and scalars[0].op == "number" else Fraction(1)
    return number, tuple(scalars), tuple(m for m in matrices if m.op != "identity")


def _built(product: Product, shape: g.Shape | None) -> Term:
    number, scalars, matrices = product
    return g.mul(g.number(number), *scalars, *(matrices or [g.identity(shape[0])] if shape else []))


def _factored(products: list[Product], shape: g.Shape | None) -> Term:
    """Greedily take out the factor that the most terms start with, end with or are scaled by."""
    like: dict[tuple[tuple[Term, ...], tuple[Term, ...]], Fraction] = defaultdict(Fraction)
    for number, scalars, matrices in products:
        like[scalars, matrices] += number
    products = [(number, *key) for key, number in like.items() if number]
    groups: dict[tuple[str, Term], list[int]] = defaultdict(list)
    for i, (_, scalars, matrices) in enumerate(products):
        keys = [("left", matrices[0]), ("right", matrices[-1])] if matrices else []
        for key in keys + [("scalar", part) for part in dict.fromkeys(scalars)]:
            groups[key].append(i)
    best = max(groups, key=lambda key: (len(groups[key]) - 1) * length(key[1]), default=None)
    if best is None or len(groups[best]) < 2:
        ordered = sorted(products, key=lambda product: product[0] < 0)
        return g.add(g.zero(shape), *(_built(product, shape) for product in ordered))
    (side, factor), chosen = best, [products[i] for i in groups[best]]
    numbers = [product[0] for product in chosen]
    common = Fraction(gcd(*(c.numerator for c in numbers)), lcm(*(c.denominator for c in numbers)))
    common = (common or Fraction(1)) * (-1 if all(c < 0 for c in numbers) else 1)
    inner = []
    for number, scalars, matrices in chosen:
        if side == "scalar":
            i = scalars.index(factor)
            inner.append((number / common, scalars[:i] + scalars[i + 1 :], matrices))
        else:
            inner.append(
                (number / common, scalars, matrices[1:] if side == "left" else matrices[:-1])
            )
    its = shape
    if shape and side != "scalar":
        its = (factor.cols, shape[1]) if side == "left" else (shape[0], factor.rows)
    rest = _factored(inner, its)
    whole = g.mul(g.number(common), *((rest, factor) if side == "right" else (factor, rest)))
    others = [product for i, product in enumerate(products) if i not in groups[best]]
    return _factored([*others, _product(whole)], shape) if others else whole
