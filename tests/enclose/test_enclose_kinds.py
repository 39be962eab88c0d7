"""Hard densities of each kind, against closed forms or mpmath with break points."""

import mpmath
import pytest
import sympy as sp
from references import check
from sympy import Abs, Max, Min, Piecewise, Rational, cos, exp, gamma, log, oo, pi, sin, sqrt, stats

import symverify as sv

x, y, z = sp.symbols("x y z", real=True)
half, third = Rational(1, 2), Rational(1, 3)
line, right, unit = (x, -oo, oo), (x, 0, oo), (x, 0, 1)
plane, square = [line, (y, -oo, oo)], [unit, (y, 0, 1)]
quartic = 2 * gamma(Rational(5, 4))

MASSES = {
    "narrow and far": (exp(-((x - 10**9) ** 4) * 10**24), [line], quartic / 10**6),
    "expanded and far": (exp(-sp.expand((x - 1000) ** 4)), [line], quartic),
    "very wide": (exp(-(x**4) / 10**80), [line], quartic * 10**20),
    "many modes": ((1 + sin(10 * x)) * exp(-(x**2)), [line], sqrt(pi)),
    "triangle": (Max(0, 1 - Abs(x)), [line], 1),
    "irrational kinks": (Max(0, 2 - x**2), [line], 8 * sqrt(2) / 3),
    "nested kinks": (exp(-Abs(Abs(x) - 1)), [line], 4 - 2 / sp.E),
    "transcendental kinks": (Abs(sin(x)) * exp(-x), [right], sp.coth(pi / 2) / 2),
    "crossing": (Min(exp(-x), half), [right], (1 + log(2)) / 2),
    "jump": (Piecewise((1, (x > 1) & (x <= pi)), (2, Abs(x) < 1), (0, True)), [line], pi + 3),
    "hidden jump": (1 + x - sp.atan(sp.tan(x)), [(x, 0, 2)], 2 + pi * (2 - pi / 2)),
    "test that is zero": (sp.Heaviside(Max(0, exp(x) - 1), half), [(x, -1, 1)], 3 * half),
    "student": ((1 + x**2) ** Rational(-11, 20), [line], sp.beta(half, Rational(1, 20))),
    "narrow cauchy": (1 / (Rational(1, 10**20) + (x - third) ** 2), [line], pi * 10**10),
    "log tail": (1 / (x * log(x) ** 2), [(x, 2, oo)], 1 / log(2)),
    "log ends": (1 / (x * (1 + log(x) ** 2)), [right], pi),
    "irrational tail": (1 / (1 + x**pi), [right], 1 / sin(1)),
    "interior pole": (exp(-Abs(x - third)) / sqrt(Abs(x - third)), [line], 2 * sqrt(pi)),
    "algebraic pole": (x / sqrt(Abs(x**2 - 2)), [(x, 0, 2)], 2 * sqrt(2)),
    "pole at pi": (1 / sqrt(Abs(sin(x))), [(x, 0, 2 * pi)], 2 * sp.beta(half, half / 2)),
    "log pole": (1 / sqrt(-log(x)), [unit], sqrt(pi)),
    "vague gamma": (x ** Rational(-999, 1000) * exp(-x), [right], gamma(Rational(1, 1000))),
    "gamma constant": (x ** (pi - 1) * exp(-x) / gamma(pi), [right], 1),
    "many tosses": (x**4800 * (1 - x) ** 5200, [unit], sp.beta(4801, 5201)),
    "essential end": (x ** (-3 * half) * exp(-1 / x), [right], sqrt(pi)),
    "removable": (x**3 / (exp(x) - 1), [right], pi**4 / 15),
    "triple zero": (sqrt(x - sin(x)) * (1 - cos(x)), [unit], 2 * (1 - sin(1)) ** (3 * half) / 3),
    "logistic": (exp(-x) / (1 + exp(-x)) ** 2, [line], 1),
    "gumbel": (exp(-x - exp(-x)), [line], 1),
    "skew normal": (exp(-(x**2)) * (1 + sp.erf(3 * x)), [line], sqrt(pi)),
    "von mises": (exp(2 * cos(x - 1)) / sp.besseli(0, 2), [(x, -pi, pi)], 2 * pi),
    "gamma function": (x * gamma(x) / gamma(x + 1) * exp(-x), [(x, 1, 5)], exp(-1) - exp(-5)),
    "pole at a logarithm": (exp(x) / sqrt(Abs(exp(x) - 2)), [unit], 2 + 2 * sqrt(sp.E - 2)),
    "pole with no formula": (
        (1 + sin(x)) / sqrt(Abs(x - cos(x))),
        [unit],
        2 + 2 * sqrt(1 - cos(1)),
    ),
    "pole under an angle": (sp.atan(x**-2), [line], sqrt(2) * pi),
    "blurred box": (sp.erf(x + 1) - sp.erf(x - 1), [line], 4),
    "irrational power of zero": (Max(0, x) ** pi * exp(-x), [line], gamma(pi + 1)),
    "beyond floats": (exp(-(x**4) * 10**800), [line], quartic / 10**200),
    "rice": (x * exp(-(x**2 + 4) / 2) * sp.besseli(0, 2 * x), [right], 1),
    "bessel below zero": (
        exp(-2 * x) * sp.besseli(-2 * third, x),
        [right],
        (2 + sqrt(3)) ** (2 * third) / sqrt(3),
    ),
    "bessel pole": (sp.besselk(third, x), [right], pi / sqrt(3)),
    "exponential integral": (sp.expint(1, x), [right], 1),
    "upper gamma": (sp.uppergamma(third, x), [right], gamma(1 + third)),
    "lower gamma": (
        sp.lowergamma(third, x) / x ** Rational(7, 6),
        [right],
        6 * gamma(half * third),
    ),
    "tilted ring": (
        exp(-((1 - (x - 1) ** 2 - (x - 1) * y - y**2) ** 2)),
        plane,
        sqrt(pi**3 / 3) * (1 + sp.erf(1)),
    ),
    "ring with a bias": (exp(-((x**2 + y**2) ** 2)) * (1 + sin(x)), plane, sqrt(pi**3) / 2),
    "heavy banana": (exp(-(x**2)) / (1 + (y - x**2) ** 2), plane, sqrt(pi**3)),
    "log-normal plane": (
        exp(-(log(x) ** 2 - log(x) * log(y) + log(y) ** 2)) / (x * y),
        [right, (y, 0, oo)],
        2 * pi / sqrt(3),
    ),
    "singular edge": (Piecewise((sqrt(1 - x - y), x + y < 1), (0, True)), square, Rational(4, 15)),
    "dome": (sqrt(Max(0, 1 - x**2 - y**2)) * (1 + x), plane, 2 * pi / 3),
    "banana": (exp(-((1 - x) ** 2) - 100 * (y - x**2) ** 2), plane, pi / 10),
    "quartic banana": (exp(-(x**4) - (y - x**2) ** 4), plane, quartic**2),
    "funnel": (exp(-(x**2) / 18 - y**2 * exp(-x) / 2 - x / 2), plane, 6 * pi),
    "student plane": ((1 + x**2 + y**2) ** -2, plane, pi),
    "diagonal kink": (exp(-Abs(x - y)), square, 2 / sp.E),
    "two kinks": (exp(-Abs(x - y) - Abs(x + y)), plane, 2),
    "disc": (Piecewise((1, x**2 + y**2 < 2), (0, True)), plane, 2 * pi),
    "simplex": (Piecewise((sqrt(x * y), x + y < 1), (0, True)), square, pi / 24),
    "product of three": (exp(-Abs(x) - y**4) * z, [*plane, (z, 0, 1)], quartic),
}


@pytest.mark.parametrize("name", MASSES)
def test_evidence(name):
    density, ranges, exact = MASSES[name]
    is_costly = len(ranges) > 1 or density.has(sp.besselk, sp.expint, sp.uppergamma, sp.lowergamma)
    digits = 8 if is_costly else 30
    check(sv.evidence(density, *ranges, digits=digits), str(sp.N(exact, 50)), digits)


def test_distance_far_below_the_digits_keeps_its_relative_width():
    p = exp(-(x**4))
    found = sv.hellinger(p, p + exp(-((x - 50) ** 2)) / 10**200, line, digits=20)
    check(found, str(sqrt(sqrt(pi) / quartic / 2).evalf(40) / 10**100), 20)


def test_disjoint_supports():
    found = sv.hellinger(Max(0, x), Max(0, -x), (x, -1, 1))
    assert (found.lower, found.upper) == (1, 1)


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (exp(-(x**4)), pi * exp(3 - x**4)),
        (exp(-((x - 1) ** 2)), exp(2 * x - x**2)),
        (exp(-(x**4)) * (sin(x) ** 2 + cos(x) ** 2), 3 * exp(-(x**4))),
    ],
)
def test_proportional_densities_give_zero(p, q):
    found = sv.hellinger(p, q, line, digits=10)
    assert (found.lower, found.upper) == (0, 0)


def test_equal_densities_that_do_not_simplify_give_a_small_bound():
    found = sv.hellinger(exp(-Abs(x)), exp(-Max(x, -x)), line)
    assert found.lower == 0
    assert found.upper < mpmath.mpf(10) ** -50


def test_other_quantities():
    p, q = exp(-(x**2) / 2), exp(-((x - 1) ** 2) / 2)
    check(sv.total_variation(p, q, line), str(sp.erf(sqrt(2) / 4).evalf(70)), 50)
    check(sv.total_variation(x, x**3, unit), "0.25" + "0" * 60, 50)
    check(sv.total_variation(1, Piecewise((2, x < third), (1, True)), unit), "0.1" + "6" * 60, 50)
    check(sv.kl_divergence(p, q, line), "0.5" + "0" * 60, 50)
    cauchy = sv.kl_divergence(1 / (1 + x**2), 1 / (4 + (x - 3) ** 2), line)
    check(cauchy, str(log(Rational(18, 8)).evalf(70)), 50)
    check(sv.kl_divergence(Max(0, x), 1, (x, -1, 1)), str((log(4) - half).evalf(70)), 50)
    check(sv.posterior_mean(exp(-x), right, of=log(x)), str(-sp.EulerGamma.evalf(70)), 50)
    banana = exp(-(x**2) / 2 - (y - x**2) ** 2)
    check(sv.posterior_mean(banana, *plane, of=y**2), "3.5" + "0" * 60, 50)


def test_mean_of_zero():
    found = sv.posterior_mean(exp(-(x**4)), line, digits=20)
    assert -1e-20 < found.lower <= 0 <= found.upper < 1e-20


def test_distributions():
    shift = str(sqrt(1 - exp(-Rational(1, 8))).evalf(70))
    check(sv.hellinger(stats.Normal("X", 0, 0.3), stats.Normal("Y", 0.3, 0.3)), shift, 50)
    check(sv.hellinger(stats.Normal("X", 0, 1), exp(-((x - 1) ** 2) / 2), line), shift, 50)
    found = sv.hellinger(stats.Uniform("U", 0, 1), stats.Exponential("E", 1), line)
    check(found, str(sqrt(2 * exp(-half) - 1).evalf(70)), 50)
    means = [0, 0, 0, 0], [0, 1, 0, 0]
    p, q = (stats.MultivariateNormal("X", mean, sp.eye(4).tolist()) for mean in means)
    check(sv.hellinger(p, q), shift, 50)


@pytest.mark.parametrize(
    "variable",
    [
        stats.StudentT("X", 3),
        stats.FDistribution("X", 3, 5),
        stats.Kumaraswamy("X", half, half),
        stats.Davis("X", 1, 3, 1),
        stats.ChiNoncentral("X", 3, 2),
        stats.NormalGamma("X", 0, 1, 2, 1),
        stats.MultivariateT("X", [0, 1], [[2, 1], [1, 2]], 3),
        stats.MultivariateNormal("X", [0, 1, 2], [[2, 1, 0], [1, 2, 0], [0, 0, pi]]),
    ],
    ids=lambda variable: type(variable.pspace.distribution).__name__,
)
def test_a_distribution_has_mass_one(variable):
    check(sv.evidence(variable, digits=10), "1." + "0" * 20, 10)


def test_a_float_is_the_decimal_that_it_prints_as():
    found = sv.evidence(0.1 * x**0.3, (x, 0, 1.0))
    check(found, str(Rational(1, 13).evalf(70)), 50)


def test_flow_and_euler():
    theta = sp.Symbol("theta", real=True)
    assert sv.flow(theta - x, x, 0) == theta - theta * exp(-1)
    logistic = sv.flow(theta * x * (1 - x), x, half)
    check(sv.value_of(logistic.subs(theta, 3)), str((1 / (1 + exp(-3))).evalf(70)), 50)
    found = sv.evidence(logistic, (theta, 0, 2), digits=8)
    check(found, str(log((1 + exp(2)) / 2).evalf(30)), 8)
    found = sv.evidence(sv.flow(-(x**2), x, theta), (theta, 0, 1), digits=8)  # θ/(1 + θ)
    check(found, str((1 - log(2)).evalf(30)), 8)
    assert Rational(21, 8) in sv.value_of(sv.euler(x**2, x, 1, 2))
    assert logistic.free_symbols == {theta}


def test_a_flow_at_rest_stays_there():
    assert sv.value_of(sv.flow(x * (1 - x), x, 1)).decimals() == ("1", "1")


def test_a_linear_equation_whose_slope_may_vanish():
    for solution in (sv.flow(1 - y * x, x, 0), sv.euler(1 - y * x, x, 0, 4)):
        assert solution.subs(y, 0) == 1
    found = sv.evidence(sv.flow(1 - y * x, x, 0), (y, -1, 1))  # of (1 − exp(−y))/y
    check(found, str((2 * sp.Shi(1)).evalf(70)), 50)
