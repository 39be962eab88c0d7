"""Scalar terms to steps. What may overflow on the way is carried as a logarithm."""

import math
from collections.abc import Sequence
from functools import cache, reduce
from typing import TYPE_CHECKING, NamedTuple

from ..errors import Unsupported
from ..terms import graph as g
from ..terms.graph import Term
from .chains import UNIT
from .steps import Step

if TYPE_CHECKING:
    from .planner import Planner


class Logarithm(NamedTuple):
    """A scalar as its sign and the logarithm of its magnitude. No sign means positive."""

    sign: Step | None
    magnitude: Step


class Scalars:
    def __init__(self, planner: "Planner") -> None:
        self.planner, self.steps, self.products = planner, planner.steps, planner.products
        self.has, self._settled = planner.has, planner.settled
        self.value = cache(self._plan)

    def signed(self, term: Term) -> tuple[bool, Step | None]:
        """Whether the term is written with a minus, and the rest of it unless that is 1."""
        first = g.factors(term)[0][0]
        is_negative = first.op == "number" and first.data < 0
        rest = -term if is_negative else term
        return is_negative, None if rest is UNIT else self.value(rest)

    def combined(self, parts: Sequence[tuple[Term, Logarithm]]) -> Logarithm:
        """The product of the parts, each raised to its exponent."""
        make, signs, magnitudes = self.steps.make, [], []
        for exponent, (sign, magnitude) in parts:
            is_negative, scale = self.signed(exponent)
            magnitudes.append((is_negative, self.products.scaled(scale, magnitude)))
            if sign:
                signs.append(sign if scale is None else make("power", sign, scale))
        sign = self.steps.multiply(*signs) if signs else None
        return Logarithm(sign, self.products.total(magnitudes))

    def _log(self, term: Term) -> Logarithm:
        """Determinants, powers and exponentials leave the range of a float long before this."""
        make = self.steps.make
        if term not in self._settled:
            match term.op:
                case "det" if term.args[0] not in self._settled and (
                    powers := _as_powers(*term.args)
                ):
                    return self.combined([(exponent, self._log(base)) for base, exponent in powers])
                case "det":
                    return self.planner.factorisations.log_det(term.args[0])
                case "let":
                    return self._log(term.args[0])
                case "mul" if self._is_extreme(term):
                    return self.combined([(UNIT, self._log(part)) for part in term.args])
                case "add" if self._is_extreme(term):
                    logs = [self._log(part).magnitude for part in term.args]
                    return Logarithm(None, reduce(lambda x, y: make("logaddexp", x, y), logs))
                case "power" if self._is_extreme(term):
                    sign, magnitude = self._log(term.args[0])
                    if sign is None or g.as_size(term.args[1]) or self.has("psd", term.args[0]):
                        sign = sign if g.as_size(term.args[1]) else None
                        return self.combined([(term.args[1], Logarithm(sign, magnitude))])
                case "function" if term.data == "exp":
                    return Logarithm(None, self.value(term.args[0]))
                case "function" if term.data == "gamma":
                    return Logarithm(None, self.value(g.function("loggamma", *term.args)))
                case "function" if term.data == "Abs":
                    return Logarithm(None, self._log(term.args[0]).magnitude)
        value = self._direct(term)
        if self.has("spd", term):
            return Logarithm(None, make("function", value, data="log"))
        return Logarithm(make("function", value, data="sign"), make("log_magnitude", value))

    def _is_extreme(self, term: Term) -> bool:
        """Whether the scalar has a factor that may overflow although the whole does not."""
        if term in self._settled:
            return False
        if term.op == "power" and term.args[1].op != "number" and self.has("spd", term.args[0]):
            return True
        if term.op == "add":
            is_positive = all(self.has("spd", part) for part in term.args)
            return is_positive and any(map(self._is_extreme, term.args))
        if term.op in ("let", "mul", "power") or term.data == "Abs":
            return any(map(self._is_extreme, term.args if term.op == "mul" else term.args[:1]))
        return term.op == "det" or term.data in ("exp", "gamma")

    def _plan(self, term: Term) -> Step:
        make = self.steps.make
        if term in self._settled:
            return self._settled[term]
        is_log = term.op == "function" and term.data == "log"
        if is_log and self._is_extreme(term.args[0]):
            sign, magnitude = self._log(term.args[0])
            return make("add", magnitude, make("function", sign, data="log")) if sign else magnitude
        parts = g.factors(term)[0]
        extreme = [part for part in parts if self._is_extreme(part)]
        has_det = any(g.unnamed(part).op == "det" for part in (term, *term.args[:1]))
        if len(extreme) < 2 and not (has_det and term.op in ("det", "power")):
            return self._direct(term)
        others = [self.value(part) for part in parts if part not in extreme]
        for part in extreme[:]:  # as in the derivative of log det
            if part in extreme and (partner := g.inv(part)) in extreme:
                extreme.remove(part)
                extreme.remove(partner)
        if extreme:
            sign, magnitude = self._log(g.mul(*extreme))
            others.append(self.products.scaled(sign, make("function", magnitude, data="exp")))
        return self.steps.multiply(*others) if others else self.value(UNIT)

    def _direct(self, term: Term) -> Step:
        steps, make = self.steps, self.steps.make
        if term in self._settled:
            return self._settled[term]
        match term.op:
            case "number":
                return steps.constant(term.data)
            case "pi":
                return steps.constant(math.pi)
            case "dimension":
                return steps.constant(term.data.at(self.planner.sizes))
            case "enclosed":
                return steps.constant(sum(term.data[1:3]) / 2)
            case "let":
                return self.value(term.args[0])
            case "scalar" | "trace":
                return self.planner.diagonals.trace(term.args[0])
            case "function":
                return make("function", self.value(term.args[0]), data=term.data)
            case "power" if term.args[1] is -UNIT:
                return make("reciprocal", self.value(term.args[0]))
            case "power":
                return make("power", *map(self.value, term.args))
            case "add":
                signed, one = map(self.signed, term.args), steps.constant(1)
                return self.products.total((is_minus, step or one) for is_minus, step in signed)
            case "mul":
                return steps.multiply(*map(self.value, term.args))
        raise Unsupported(f"lambdify cannot evaluate {term}")


def _as_powers(term: Term) -> list[tuple[Term, Term]]:
    """Bases and exponents whose product is the determinant, if the term's form gives them."""
    scalars, matrices = g.factors(term)
    n = g.dimension(term.rows)
    match term.op:
        case "let" | "transpose":
            return [(g.det(term.args[0]), UNIT)]
        case "inv":
            return [(g.det(term.args[0]), -UNIT)]
        case "power" if term.args[1].op == "number" and term.args[1].data > 0:
            return [(g.det(term.args[0]), term.args[1])]
        case "mul" if all(matrix.is_square for matrix in matrices):
            plain = [(g.det(matrix), UNIT) for matrix in matrices if matrix.op != "identity"]
            return [(scalar, n) for scalar in scalars] + plain
        case "kron" if term.args[0].is_square and term.args[1].is_square:
            a, b = term.args
            return [(g.det(a), g.dimension(b.rows)), (g.det(b), g.dimension(a.rows))]
    return []
