"""Equal forms of a formula, whose bounds over a wide box are tighter."""

from collections.abc import Sequence
from functools import cache

from . import formula as fm
from .calculus import derivative, is_smooth
from .formula import Formula


def with_log_sums(roots: Sequence[Formula]) -> list[Formula]:
    """For boxes: roots and logarithms of mixtures, with the leading exponential kept outside.

    A wide box around an exponential contains 0, and would hide that its root is analytic.
    """

    def rule(f: Formula, args: list[Formula]) -> Formula:
        is_root = f.op == "pow" and (f.data.q != 1 or (f.data < 0 and args[0].is_nonnegative))
        if (is_root or f.op == "log") and f.uses:
            inner = args[0].args[0] if args[0].op == "abs" else args[0]
            parts = [fm.split_exponential(fm.scaled(c, g)) for c, g in fm.terms(inner)]
            if len(parts) > 1 and any(h.uses for _, h in parts):
                logarithm = fm.make("log_sum", [x for part in parts for x in part])
                # The sum may be negative where the absolute value is not, so both forms stay.
                better = fm.exp(fm.scaled(f.data, logarithm)) if is_root else logarithm
                is_signed = inner is not args[0]
                return fm.make("meet", [better, fm.rebuild(f, args)]) if is_signed else better
        return fm.make(f.op, args, f.data) if tuple(args) != f.args else f

    return fm.rewrite(roots, rule)


def centred(roots: Sequence[Formula], arity: int, order: int) -> list[Formula]:
    """Add mean-value forms about a centre, which is passed as `arity` further variables.

    Plain interval arithmetic treats the two x in x² − 2000·x as unrelated. The mean-value form
    f(c) + f′(X)·(X − c) does not, and the result is the intersection of the two. The slope is
    centred in turn, up to `order` in all.
    """
    centre = {fm.variable(i): fm.variable(arity + i) for i in range(arity)}

    @cache
    def mean_value(f: Formula, left: int = order) -> Formula:
        parts = fm.substitute([f], centre)
        for x, c in centre.items():
            slope = derivative(f, x.data)
            # For a polynomial the recursion ends in its exact Taylor form.
            if slope.degree > 1 and (slope.degree < 12 or left > 1) and is_smooth(slope):
                slope = fm.make("meet", [slope, mean_value(slope, left - 1)])
            parts.append(fm.make("mul", [slope, x - c]))
        return fm.make("add", parts, (fm.ZERO.data, *[fm.ONE.data] * len(parts)))

    def rule(f: Formula, args: list[Formula]) -> Formula:
        plain = fm.make(f.op, args, f.data)
        count = sum(bool(arg.uses) for arg in f.args)
        if f.op == "add" and count > 1 and f.degree > 1 and is_smooth(f):
            return fm.make("meet", [plain, mean_value(f)])
        if f.op in ("sin", "cos") and count and is_smooth(f):  # Arb takes their slope to be 1
            return fm.make("meet", [plain, mean_value(f)])
        if f.op == "mul" and count > 1 and any(g.op == "pow" and abs(g.data) > 4 for g in f.args):
            # x⁴⁸⁰⁰·(1 − x)⁵²⁰⁰ is a sum of logarithms that nearly cancel.
            large = [g for g in f.args if g.op in ("pow", "exp") and is_smooth(g)]
            signed = [g for g in large if g.op == "pow" and g.data.q == 1]
            exponent = fm.add((1, _logarithm(g)) for g in large)
            rest = [new for g, new in zip(f.args, args) if g not in large]
            rest += [_sign(g.args[0]) for g in signed if not g.is_nonnegative]
            better = fm.make("mul", [fm.make("exp", [mean_value(exponent)]), *rest])
            return fm.make("meet", [plain, better])
        return plain

    return fm.rewrite(roots, rule)


def _logarithm(f: Formula) -> Formula:
    """log|f| for a power or an exponential, in a form that has a derivative."""
    if f.op == "exp":
        return f.args[0]
    return fm.scaled(f.data / 2, fm.make("log", [fm.make("pow", f.args, fm.HALF * 4)]))


def _sign(f: Formula) -> Formula:
    return fm.select(f, fm.ONE, -fm.ONE)


def with_shared_mean(roots: Sequence[Formula]) -> Sequence[Formula]:
    """For points: a third integrand that is √(p·q), from the values of the first two."""
    if len(roots) != 3 or not roots[2].is_nonnegative:
        return roots
    p, q, mean = roots
    if fm.absolute(p * q) is not mean * mean:
        return roots
    return p, q, fm.make("pow", [fm.make("abs", [fm.make("mul", [p, q])])], fm.HALF)
