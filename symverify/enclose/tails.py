"""Bounds that hold on a whole half-line s ≥ R, for the tails of an integral.

The ordering of scales only picks which term to factor out, so a wrong pick makes a bound loose and
never false.
"""

from collections.abc import Callable, Sequence
from typing import Any

from flint import arb, fmpq

from ..errors import check_time
from . import formula as fm
from .arithmetics import INTERVALS
from .calculus import derivative
from .confluent import Confluent
from .evaluate import Program, value
from .formula import Formula
from .interval import INFINITY, Interval
from .scales import (
    CONSTANT,
    LOG,
    LOG_LOG,
    S_SQUARED,
    SLOW_POWER,
    S,
    Scale,
    Sum,
    by_order,
    collect,
    exponential,
    scale_product,
    times,
)

_MOST_TERMS = 5  # in an expansion; the smaller ones are merged


_ONE = fmpq(1)


class Tail:
    """Encloses formulas for s ≥ `start` ≥ 16, given enclosures of their variables.

    With `expand`, functions are replaced by Taylor polynomials, which is slower but sees
    through cancellation, as in 1 − cos(1/s).
    """

    def __init__(self, start: Any, variables: Sequence[Sum], expand: bool = False) -> None:
        self.start, self._expand = start, expand
        log_log = start.log().log()
        self._ranges = {CONSTANT: Interval.of(1), LOG_LOG: Interval(log_log, INFINITY)}
        self._log_log_over_log = Interval(arb(0), log_log / start.log())  # it falls from s = 16
        self._sums: dict[Formula, Sum] = {fm.variable(i): v for i, v in enumerate(variables)}

    def integral(self, f: Formula) -> Interval:
        """∫ f ds from `start` on lies in (range of f·s²) / start."""
        return self._bounds(times(self._of(f), {S_SQUARED: _ONE})) * (1 / self.start)

    def diverges(self, f: Formula) -> bool:
        """Whether |f| ≥ c/s for some c > 0."""
        c, m = self._collapse(self._of(f))
        return bool(abs(Interval.of(c)).lo > 0 and self._range(scale_product(m, S)).lo > 0)

    def is_light(self, f: Formula) -> bool:
        """Whether f seems to fall faster than exp(−s^(1/8))."""
        leads = [m.order[0] for m in self._of(f)]
        return all(lead[0] < 0 and lead[1] < SLOW_POWER.reverse_order for lead in leads)

    def _of(self, root: Formula) -> Sum:
        if root not in self._sums:
            check_time()
            total = self._enclose(root)
            if self._expand and len(total) > _MOST_TERMS:
                ordered = by_order(total)
                rest = self._single(dict(ordered[_MOST_TERMS - 1 :]))
                total = collect([*ordered[: _MOST_TERMS - 1], *rest.items()])
            self._sums[root] = total
        return self._sums[root]

    def _range(self, m: Scale) -> Interval:
        if m not in self._ranges:
            self._ranges[m] = self._bounds(m.exponent).exp()
        return self._ranges[m]

    def _ratio(self, m: Scale, lead: Scale) -> Interval:
        if m is LOG_LOG:
            return self._log_log_over_log * self._ratio(LOG, lead)
        return self._range(scale_product(m, lead, -1))

    def _bounds(self, total: Sum) -> Interval:
        parts = [(m, Interval.of(c)) for m, c in by_order(total)]
        if len(parts) == 1:
            return parts[0][1] * self._range(parts[0][0])
        return Interval(
            -self._ceiling([(m, -c.lo) for m, c in parts]),
            self._ceiling([(m, c.hi) for m, c in parts]),
        )

    def _ceiling(self, parts: list[tuple[Scale, Any]]) -> Any:
        """Scales are positive, so after the leading term only the positive ones can raise a sum."""
        parts = [(m, c) for m, c in parts if not c.is_zero()]
        if not parts:
            return arb(0)
        lead, total = parts[0]
        for m, c in parts[1:]:
            if not c < 0:
                total += c * self._ratio(m, lead).hi
        top = (Interval(-INFINITY, total) * self._range(lead)).hi
        if top.is_finite() or len(parts) == 1:
            return top
        return sum((self._ceiling([part]) for part in parts), arb(0)).upper()

    def _collapse(self, total: Sum) -> tuple[Any, Scale]:
        """The sum as a single term."""
        (lead, c), *rest = by_order(total) or [(CONSTANT, fmpq(0))]
        ratios = [self._ratio(m, lead) for m, _ in rest]
        if all(ratio.is_finite() for ratio in ratios):
            return sum((ratio * d for ratio, (_, d) in zip(ratios, rest)), c), lead
        # No scale leads for certain. All lie within the hull of their exponents, and so does any
        # weighted mean of them; with mixed signs, the largest of them bounds the sum.
        exponent = {}
        for k in dict.fromkeys(k for m in total for k in m.exponent):
            exponent[k] = Interval.of(lead.exponent.get(k, 0))
            for m, _ in rest:
                exponent[k] = exponent[k].hull(Interval.of(m.exponent.get(k, 0)))
        weights = [Interval.of(d) for d in total.values()]
        if not all(w.lo >= 0 for w in weights):
            weights = [w.hull(Interval.of(0)) for w in weights]
        return sum(weights[1:], weights[0]), Scale(exponent)

    def _single(self, total: Sum) -> Sum:
        c, m = self._collapse(total)
        return collect([(m, c)])

    def _enclose(self, f: Formula) -> Sum:
        if f.op == "number":
            return collect([(CONSTANT, f.data)])
        if not f.uses:
            return {CONSTANT: Interval.of(value(f))}
        if f.op == "meet":
            return self._of(f.args[1])
        args = [self._of(arg) for arg in f.args]
        match f.op:
            case "add":
                parts = zip(f.data, [{CONSTANT: _ONE}, *args])
                return collect((m, d * c) for c, arg in parts for m, d in arg.items())
            case "mul":
                product = args[0]
                for arg in args[1:]:
                    is_long = len(product) * len(arg) > 16
                    product = times(*(self._single(a) if is_long else a for a in (product, arg)))
                return product
            case "pow":
                return self._power(args[0], f.data)
            case "exp":
                return self._exp(args[0])
            case "log":
                return self._log(args[0])
            case "abs":
                return self._abs(args[0])
            case "select":
                return self._select(*args)
            case "span":
                return times(args[0], {CONSTANT: Interval(arb(0), arb(1))})
            case "erfc":
                return self._erfc(args[0])
            case "loggamma" if self._bounds(args[0]).lo > 1:
                return self._stirling(args[0])
            case "loggamma":
                return {CONSTANT: self._bounds(args[0]).loggamma()}
            case "call" if isinstance(f.data, Confluent) and self._bounds(args[0]).lo >= 2:
                exponent, factor = f.data.far_out(self._bounds(args[0]).lo)
                return times({CONSTANT: factor}, self._power(args[0], exponent))
            case "call":
                return {CONSTANT: f.data(*map(self._bounds, args))}
        return self._function(lambda x: fm.rebuild(f, [x]), INTERVALS[f.op], args[0])

    def _function(
        self, build: Callable[[Formula], Formula], on_interval: Callable[..., Interval], arg: Sum
    ) -> Sum:
        """Any smooth function, from the range of its argument or by Taylor's theorem."""
        centre = arg.get(CONSTANT, fmpq(0))
        step = {m: c for m, c in arg.items() if m is not CONSTANT}
        is_small = all(m.order < CONSTANT.order for m in step)
        if not (self._expand and is_small) or type(centre) is Interval:
            return {CONSTANT: on_interval(self._bounds(arg))} if arg else self._of(build(fm.ZERO))
        *slopes, last = _taylor_terms(build(fm.variable(0)))
        between = self._bounds(arg).hull(Interval.of(centre))
        total: Sum = {CONSTANT: Program([last], 1).on(INTERVALS)(between)[0]}
        for c in reversed(fm.substitute(slopes, {fm.variable(0): fm.number(centre)})):
            total = collect([*self._of(c).items(), *times(total, step).items()])
        return total

    def _relative(self, total: Sum) -> tuple[Any, Scale, Sum] | None:
        """c, m and the sum divided by c·m, if that is near 1 and worth expanding."""
        if not self._expand or len(total) < 2:
            return None
        lead, c = by_order(total)[0]
        if type(c) is Interval:
            return None
        rest = {scale_product(m, lead, -1): d * (1 / c) for m, d in total.items()}
        return (c, lead, rest) if len(rest) == len(total) and self._bounds(rest).lo > 0.5 else None

    def _power(self, base: Sum, r: Any) -> Sum:
        if found := self._relative(base):
            c, m, rest = found
            rest = self._function(lambda x: fm.power(x, r), lambda x: x**r, rest)
            return times(self._power({m: c}, r), rest)
        c, m = self._collapse(base)
        if type(c) is not Interval:
            return times(self._of(fm.power(fm.number(c), r)), {scale_product(CONSTANT, m, r): _ONE})
        if r > 0 or (c**r).is_finite():
            return {scale_product(CONSTANT, m, r): c**r}
        # The leading term may vanish. With no negative terms, the sum exceeds any other of them.
        terms = [(k, Interval.of(d)) for k, d in by_order(base)]
        floors = [(k, d) for k, d in terms if d.lo > 0]
        if floors and all(d.lo >= 0 for _, d in terms):
            k, d = floors[0]
            return {scale_product(CONSTANT, k, r): (d**r).span()}
        return {CONSTANT: self._bounds(base) ** r}

    def _exp(self, arg: Sum) -> Sum:
        growing = {m: c for m, c in arg.items() if m.order > CONSTANT.order}
        rest = {m: c for m, c in arg.items() if m not in growing}
        return times(self._function(fm.exp, Interval.exp, rest), {exponential(growing): _ONE})

    def _log(self, arg: Sum) -> Sum:
        if found := self._relative(arg):
            c, m, rest = found
            small = self._function(fm.log, Interval.log, rest)
            return collect([*self._log({m: c}).items(), *small.items()])
        c, m = self._collapse(arg)
        parts = [
            (LOG, self._log_log_over_log * d) if k is LOG_LOG else (k, d)
            for k, d in m.exponent.items()
        ]
        if type(c) is not Interval:
            return collect([*parts, *self._of(fm.log(fm.number(c))).items()])
        if not c.lo > 0 and (least := self._bounds(arg).lo) > 0:
            # Somewhere between log(least) and log(c.hi·m).
            constant = Interval.of(least.log()).hull(Interval.of(c.hi.log()))
            share = Interval(arb(0), arb(1))
            return collect([(CONSTANT, constant), *((k, share * d) for k, d in parts)])
        return collect([(CONSTANT, c.log()), *parts])

    def _abs(self, arg: Sum) -> Sum:
        c, m = self._collapse(arg)
        c = Interval.of(c)
        if c.lo >= 0 or c.hi <= 0:
            return arg if c.lo >= 0 else _negated(arg)
        return {m: abs(c)}

    def _select(self, test: Sum, if_positive: Sum, otherwise: Sum) -> Sum:
        c = Interval.of(self._collapse(test)[0])
        if c.lo > 0 or c.hi <= 0:
            return if_positive if c.lo > 0 else otherwise
        return {
            m: Interval.of(if_positive.get(m, 0)).hull(Interval.of(otherwise.get(m, 0)))
            for m in if_positive | otherwise
        }

    def _erfc(self, arg: Sum) -> Sum:
        """For x ≥ 1, erfc(x)·x·exp(x²) lies in [1/(2√π), 1/√π]."""
        if self._bounds(arg).hi <= -1:
            return collect([(CONSTANT, fmpq(2)), *_negated(self._erfc(_negated(arg))).items()])
        if not self._bounds(arg).lo >= 1:
            return self._function(fm.erfc, Interval.erfc, arg)
        decay = self._exp(_negated(self._power(arg, fmpq(2))))
        factor = {CONSTANT: Interval(arb(0.28), arb(0.57))}
        return times(times(decay, factor), self._power(arg, -_ONE))

    def _stirling(self, arg: Sum) -> Sum:
        """For x ≥ 1, log Γ(x) − (x − ½)·log x + x lies in [log √(2π), 1]."""
        main = times(collect([*arg.items(), (CONSTANT, -fm.HALF)]), self._log(arg))
        rest = [(CONSTANT, Interval(arb(0.91), arb(1))), *_negated(arg).items()]
        return collect([*main.items(), *rest])


def _negated(total: Sum) -> Sum:
    return {m: -c for m, c in total.items()}


def _taylor_terms(f: Formula) -> list[Formula]:
    """f, f′, f″/2 and f‴/6."""
    found = [f]
    for k in range(1, 4):
        found.append(fm.scaled(fmpq(1, k), derivative(found[-1], 0)))
    return found
