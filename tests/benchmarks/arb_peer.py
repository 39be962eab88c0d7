"""Hellinger distances as an expert computes them without symverify.

Arb's integrator is given a finite range, break points, a substitution and the size of the answer,
all from tests/enclose/hellinger.toml. Its bounds leave out the tails.
"""

import math
from functools import cache
from itertools import pairwise

import sympy as sp
from flint import acb, arb, ctx, fmpq
from sympy.codegen.cfunctions import expm1

GUARD_DIGITS = 3


def ball(number):
    """Enclose a SymPy rational at the current precision."""
    return arb(fmpq(int(number.p), int(number.q)))


def root(density):
    """Halve every exponent. Valid because each base in the cases is positive."""
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(density))
    return sp.Mul(*(base ** (exponent / 2) for base, exponent in factors))


def one_exponential(product):
    """Merge the exponential factors, so that ``exp`` is called once."""
    factors = sp.Mul.make_args(product)
    exponent = sp.Add(*(f.args[0] for f in factors if isinstance(f, sp.exp)))
    return sp.exp(exponent) * sp.Mul(*(f for f in factors if not isinstance(f, sp.exp)))


def compile_balls(variables, expressions, kind=acb):
    """Return ``f(*variables, analytic)`` on balls, with constants at the current precision."""
    scope, lines, seen = {}, [], {v: f"v{i}" for i, v in enumerate(variables)}
    flag = "analytic=analytic" if kind is acb else ""

    def power(base, exponent):
        if exponent == 2:
            return f"{base}*{base}"
        if exponent == -1:
            return f"{emit(sp.S.One)}/{base}"
        if exponent.is_Integer:
            return f"{base}**{exponent}"
        if exponent == -sp.S.Half:
            return f"{base}.rsqrt({flag})"
        if exponent.is_Rational and exponent.q == 2:
            return f"{base}.sqrt({flag})" + ("" if exponent.p == 1 else f"**{exponent.p}")
        return f"({base}.log({flag})*{emit(exponent)}).exp()"

    def source(e):
        args = [emit(a) for a in e.args[: 1 if e.is_Pow else None]]
        if e.is_Add or e.is_Mul:
            return ("+" if e.is_Add else "*").join(args)
        if e.is_Pow:
            return power(args[0], e.exp)
        if isinstance(e, sp.Abs):
            return f"{args[0]}.real_abs(analytic)" if kind is acb else f"abs({args[0]})"
        if isinstance(e, sp.log):
            return f"{args[0]}.log({flag})"
        if isinstance(e, (sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, expm1)):
            return f"{args[0]}.{type(e).__name__}()"
        raise NotImplementedError(f"no ball arithmetic for {e}")

    def emit(e):
        if e not in seen:
            if e.is_Rational:
                seen[e] = f"c{len(seen)}"
                scope[seen[e]] = kind(ball(e))
            else:
                text = source(e)
                seen[e] = f"t{len(seen)}"
                lines.append(f"    {seen[e]} = {text}")
        return seen[e]

    results = ", ".join(emit(e) for e in expressions)
    head = f"def f({', '.join(seen[v] for v in variables)}, analytic=False):"
    exec("\n".join([head, *lines, f"    return {results}"]), scope)
    return scope["f"]


def change_variable(case, variables, p, q):
    """Apply the case's substitution ``x = change(u)``, if it has one."""
    if "change" not in case:
        return variables, p, q
    u = sp.Symbol("u", real=True)
    x = sp.sympify(case["change"], {"u": u})

    inside = sum(sp.sympify(b) for b in case["breaks"][:2]) / 2

    def pull_back(density):
        """Split rational bases into positive factors, so that end-point powers cancel."""
        result = sp.S.One
        for factor in [*sp.Mul.make_args(density.subs(variables[0], x)), x.diff(u)]:
            base, exponent = factor.as_base_exp()
            if not base.is_rational_function(u):
                result *= factor
                continue
            for part in sp.Mul.make_args(sp.factor(base)):
                part, multiplicity = part.as_base_exp()
                result *= (part * sp.sign(part.subs(u, inside))) ** (multiplicity * exponent)
        return result

    return [u], pull_back(p), pull_back(q)


def smooth_on(expression, x, a, b):
    """Resolve absolute values on a piece; the kinks are among the break points."""
    return expression.replace(sp.Abs, lambda g: g * sp.sign(g.subs(x, (a + b) / 2)))


def split(x, integrand, breaks):
    """Return ``(f, a, b)`` for each piece, the heaviest first."""
    compiled = cache(lambda e: compile_balls([x], [e]))
    pieces = [
        (compiled(smooth_on(integrand, x, a, b)), ball(a), ball(b)) for a, b in pairwise(breaks)
    ]

    def height(piece):
        f, a, b = piece
        return max(abs(f(acb(t))).mid() for t in (a, (a + b) / 2, b))

    return sorted(pieces, key=height, reverse=True)


def integrate_1d(pieces, tol, scale=None):
    """Add up the pieces; once the heavy ones are in, the light ones get a loose tolerance."""
    total = arb(0)
    for f, a, b in pieces:
        abs_tol = tol * (total if scale is None else scale).abs_lower()
        total += acb.integral(f, a, b, rel_tol=tol, abs_tol=abs_tol, eval_limit=10**6).real
    return total


def integrate_2d(problem, tol, scale=None):
    """Nest two integrals. The cases are scaled so that an absolute tolerance will do."""
    f, (a, b), (c, d) = problem
    width = (d - c) / 32
    cells = [acb((c + k * width).union(c + (k + 1) * width)) for k in range(32)]

    def inner(x, analytic):
        if analytic or x.rad() > 1e-10:  # Only a bound is wanted; refining cannot converge.
            return sum(f(x, y, analytic) for y in cells) * width
        return acb.integral(lambda y, flag: f(x, y, flag), c, d, rel_tol=tol, abs_tol=tol / 10)

    return acb.integral(inner, a, b, rel_tol=tol, abs_tol=tol).real


def working_digits(case, digits):
    """The expert is told the size of the answer, so never needs a second attempt."""
    return digits + GUARD_DIGITS + math.ceil(-2 * math.log10(float(case["value"])))


def prepare_arb(case, digits):
    p, q, ranges = case["parsed"]
    variables = [x for x, _, _ in ranges]
    variables, p, q = change_variable(case, variables, p, q)
    integrands = [one_exponential(f) for f in (p, q, root(p) * root(q))]
    goal = working_digits(case, digits)
    bits = math.ceil(goal * math.log2(10)) + 50
    with ctx.workprec(bits):
        if len(variables) == 1:
            integrate, breaks = integrate_1d, sp.sympify(case["breaks"])
            fp, fq, fpq = (split(variables[0], f, breaks) for f in integrands)
        else:
            integrate, box = integrate_2d, [[ball(b) for b in r] for r in sp.sympify(case["box"])]
            fp, fq, fpq = ((compile_balls(variables, [f]), *box) for f in integrands)

    def run():
        """Return the integrals of p, q and sqrt(p q) over the finite range, and the distance."""
        with ctx.workprec(bits):
            tol = arb(10) ** -goal
            zp, zq = integrate(fp, tol), integrate(fq, tol)
            norm = (zp * zq).sqrt()
            overlap = integrate(fpq, tol, norm)
            return zp, zq, overlap, (1 - overlap / norm).sqrt()

    return run


def arb_hellinger(case, digits):
    """Return an ``arb`` that encloses the distance on the finite range; tails are left out."""
    return prepare_arb(case, digits)()[-1]
