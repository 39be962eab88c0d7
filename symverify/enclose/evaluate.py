"""Formulas as straight-line Python, run on real balls, complex boxes or intervals."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from flint import acb, arb, ctx

from . import formula as fm
from .formula import Formula
from .interval import Interval

_NAN = acb(arb.nan(), arb.nan())


def _whole_power(x: Any, n: int) -> Any:
    if not x.contains(0):
        return x**n
    return arb(0, x.abs_upper() ** n) if n > 0 else arb.nan()  # Arb's own power would be nan


def _root(x: Any, r: Any) -> Any:
    if x.contains(0) and x.is_finite() and r > 0:
        return x if x.is_zero() else (x.abs_upper() ** r).union(arb(0))
    return x.root(int(r.q)) ** int(r.p) if r.q <= 8 else x**r


def _real_select(test: Any, if_positive: Any, otherwise: Any) -> Any:
    if test > 0:
        return if_positive
    return otherwise if test <= 0 else if_positive.union(otherwise)


def _real_meet(x: Any, y: Any) -> Any:
    if not (x.is_finite() and y.is_finite()):
        return x if x.is_finite() else y
    return min(x, y, key=arb.rad)


def _box_root(z: Any, r: Any) -> Any:
    if z.is_zero() and r > 0:
        return z
    return z.sqrt(analytic=True) if r == fm.HALF else (z.log(analytic=True) * r).exp()


def _box_select(test: Any, if_positive: Any, otherwise: Any) -> Any:
    if test.real > 0:
        return if_positive
    return otherwise if test.real < 0 or test.is_zero() else _NAN


def _box_meet(z: Any, w: Any) -> Any:
    if not (z.is_finite() and w.is_finite()):
        return z if z.is_finite() else w
    return acb(z.real.intersection(w.real), z.imag.intersection(w.imag)) if z.overlaps(w) else _NAN


def _box_log_sum(*args: Any) -> Any:
    """log Σ gᵢ·exp(hᵢ) from g₁, h₁, g₂, ..., with the largest term taken out in front."""
    parts = list(zip(args[::2], args[1::2]))
    sizes = [float(g.abs_upper().log() + h.real) for g, h in parts]
    total, lead = parts.pop(sizes.index(max(sizes)))
    for g, h in parts:
        total += g * (h - lead).exp()
    return lead + total.log(analytic=True)


def _only(function: Any, is_analytic: Callable[[Any], bool] = acb.is_finite) -> Any:
    return lambda z: function(z) if z.is_finite() and is_analytic(z) else _NAN


# Besides the usual functions: meet(a, b) is one value written in two ways, and span(a) is some
# value between 0 and a.
Arithmetic = dict[str, Any]

BALLS: Arithmetic = {
    "constant": lambda c: c, "whole_power": _whole_power, "root": _root, "select": _real_select,
    "exp": arb.exp, "log": arb.log, "sin": arb.sin, "cos": arb.cos, "atan": arb.atan,
    "erfc": arb.erfc, "loggamma": arb.lgamma, "digamma": arb.digamma, "abs": abs,
    "inverse": lambda x: 1 / x, "meet": _real_meet, "span": lambda x: x.union(arb(0)),
}  # fmt: skip

# A finite result promises that the function is analytic on the whole box.
BOXES: Arithmetic = {
    "constant": acb, "whole_power": pow, "root": _box_root, "select": _box_select,
    "exp": acb.exp, "log": lambda z: z.log(analytic=True),
    "sin": _only(acb.sin), "cos": _only(acb.cos), "erfc": _only(acb.erfc),
    "atan": _only(acb.atan, lambda z: z.real != 0 or abs(z.imag) < 1),
    "loggamma": _only(acb.lgamma, lambda z: z.real > 0),
    "digamma": _only(acb.digamma, lambda z: z.real > 0),
    "abs": lambda z: _box_select(z, z, -z),
    "inverse": lambda z: 1 / z, "meet": _box_meet, "log_sum": _box_log_sum,
    "span": lambda z: z.union(acb(0)),
}  # fmt: skip

INTERVALS: Arithmetic = {
    **{name: method for name, method in vars(Interval).items() if name in BALLS},
    "constant": Interval.of, "whole_power": pow, "root": pow, "abs": abs,
}  # fmt: skip


def value(root: Formula, point: Sequence[Any] = ()) -> Any:
    """A ball around one value, at the current precision."""
    if root.op == "number":
        return arb(root.data)
    known: dict[Formula, Any] = {}
    for f in fm.walk([root]):
        args = [known[arg] for arg in f.args]
        known[f] = point[f.data] if f.op == "variable" else _apply(f, args)
    return known[root]


def _apply(f: Formula, args: list[Any]) -> Any:
    match f.op:
        case "number":
            return arb(f.data)
        case "pi":
            return arb.pi()
        case "undefined":
            return arb.nan()
        case "add":
            return sum((c * x for c, x in zip(f.data[1:], args)), arb(f.data[0]))
        case "mul":
            product = args[0]
            for x in args[1:]:
                product *= x
            return product
        case "pow":
            return _whole_power(args[0], int(f.data)) if f.data.q == 1 else _root(args[0], f.data)
        case "call":
            return f.data(*args)
    return BALLS[f.op](*args)


@lru_cache(maxsize=256)
def _compiled(source: str) -> Any:
    return compile(source, "<density>", "exec")


class Program:
    """`Program(formulas, n).on(BALLS)` is a function from n numbers to a tuple of values.

    The source holds only names made here. Numbers reach it through its namespace.
    """

    def __init__(self, roots: Sequence[Formula], arity: int) -> None:
        self._constants: dict[Any, str] = {}  # rationals and constant formulas
        self._data: dict[str, Any] = {}
        self._names = {fm.variable(i): f"x{i}" for i in range(arity)}
        lines = [f"def run({', '.join(self._names.values())}):"]
        for f in fm.walk(roots):
            if f.uses and f not in self._names:
                lines.append(f" t{len(lines)}={self._source(f)}")
                self._names[f] = f"t{len(lines) - 1}"
        lines.append(f" return {''.join(f'{self._name(f)},' for f in roots)}")
        self._code = _compiled("\n".join(lines))
        self._functions: dict[tuple[int, int], Any] = {}

    def on(self, arithmetic: Arithmetic) -> Callable[..., tuple[Any, ...]]:
        """The function, with its constants at the current precision."""
        key = id(arithmetic), ctx.prec
        if key not in self._functions:
            scope = arithmetic | self._data
            for c, name in self._constants.items():
                scope[name] = arithmetic["constant"](value(c)) if type(c) is Formula else arb(c)
            exec(self._code, scope)
            self._functions[key] = scope["run"]
        return self._functions[key]

    def _name(self, f: Any) -> str:
        return self._names.get(f) or self._constants.setdefault(f, f"c{len(self._constants)}")

    def _datum(self, datum: Any) -> str:
        name = f"d{len(self._data)}"
        self._data[name] = datum
        return name

    def _source(self, f: Formula) -> str:
        args = [self._name(arg) for arg in f.args]
        if f.op == "add":
            parts: list[str] = []
            for c, arg in zip(f.data[1:], args):
                part = f"+{arg}" if c == 1 else f"-{arg}" if c == -1 else f"+{arg}*{self._name(c)}"
                parts.insert(len(parts) if c == -1 else 0, part)
            parts += [f"+{self._name(f.data[0])}"] if f.data[0] else []
            return "".join(parts).removeprefix("+")
        if f.op == "mul":
            return "*".join(args)
        if f.op == "pow":
            if f.data.q != 1:
                return f"root({args[0]},{self._datum(f.data)})"
            n = abs(int(f.data))
            text = {1: "{0}", 2: "{0}*{0}"}.get(n) or f"whole_power({{0}},{self._datum(n)})"
            return (text if f.data > 0 else f"inverse({text})").format(args[0])
        return f"{self._datum(f.data) if f.op == 'call' else f.op}({','.join(args)})"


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
            slope = fm.derivative(f, x.data)
            # For a polynomial the recursion ends in its exact Taylor form.
            if slope.degree > 1 and (slope.degree < 12 or left > 1) and fm.is_smooth(slope):
                slope = fm.make("meet", [slope, mean_value(slope, left - 1)])
            parts.append(fm.make("mul", [slope, x - c]))
        return fm.make("add", parts, (fm.ZERO.data, *[fm.ONE.data] * len(parts)))

    def rule(f: Formula, args: list[Formula]) -> Formula:
        plain = fm.make(f.op, args, f.data)
        count = sum(bool(arg.uses) for arg in f.args)
        if f.op == "add" and count > 1 and f.degree > 1 and fm.is_smooth(f):
            return fm.make("meet", [plain, mean_value(f)])
        if f.op in ("sin", "cos") and count and fm.is_smooth(f):  # Arb takes their slope to be 1
            return fm.make("meet", [plain, mean_value(f)])
        if f.op == "mul" and count > 1 and any(g.op == "pow" and abs(g.data) > 4 for g in f.args):
            # x⁴⁸⁰⁰·(1 − x)⁵²⁰⁰ is a sum of logarithms that nearly cancel.
            large = [g for g in f.args if g.op in ("pow", "exp") and fm.is_smooth(g)]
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
