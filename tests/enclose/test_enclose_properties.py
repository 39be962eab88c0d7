"""Seeded random densities and formulas, against mpmath and against the laws of a distance."""

import random

import mpmath
import pytest
import sympy as sp
from flint import acb, arb, fmpq
from references import check

import symverify as sv
from symverify.enclose import formula as fm
from symverify.enclose.arithmetics import BOXES, INTERVALS
from symverify.enclose.confluent import kummer, tricomi
from symverify.enclose.evaluate import Program, value
from symverify.enclose.interval import Interval
from symverify.enclose.reading import Reader
from symverify.enclose.scales import CONSTANT, S
from symverify.enclose.tails import Tail
from symverify.enclose.tighten import centred, with_log_sums
from symverify.enclose.trajectories import Trajectory
from symverify.terms.reals import precision

x, theta = sp.symbols("x theta", real=True)
line = (x, -sp.oo, sp.oo)


def rational(rng, lo, hi):
    return sp.Rational(rng.randint(7 * lo + 1, 7 * hi), 7)


def random_density(rng):
    """A density, and the points at which mpmath must be told to break."""
    a, b, k = rational(rng, -2, 2), rational(rng, -2, 2), rational(rng, 0, 2)
    bulk = rng.choice(
        [
            sp.exp(-k * (x - a) ** 2),
            sp.exp(-k * (x - a) ** 4),
            sp.exp(-(k + 1) * abs(x - a)),
            (k + (x - a) ** 2) ** -3,
            1 / sp.cosh(2 * (x - a)),
            sp.exp(-((x - a) ** 2)) + k * sp.exp(-2 * (x - b) ** 2),
        ]
    )
    shape = rng.choice(
        [1, 2 + sp.atan(x - b), abs(x - b) ** k, sp.Max(x, b) - b + 1, 2 + sp.tanh(k * x)]
    )
    return bulk * shape, [a, b]


def overlap(a, b):
    return a.lower <= b.upper and b.lower <= a.upper


@pytest.mark.parametrize("seed", range(8))
def test_laws_of_the_distance(seed):
    rng = random.Random(seed)
    (p, first), (q, second) = random_density(rng), random_density(rng)
    found = sv.hellinger(p, q, line, digits=25)
    assert found.width <= found.lower * 1e-25
    assert overlap(found, sv.hellinger(p, q, line, digits=rng.randint(1, 15)))
    assert overlap(found, sv.hellinger(q, p * sp.pi * 10 ** rng.randint(0, 300), line, digits=20))
    with mpmath.workdps(17):
        breaks = [-mpmath.inf, *(mpmath.mpf(b) for b in sorted({*first, *second})), mpmath.inf]
        f, g = (sp.lambdify(x, density, "mpmath") for density in (p, q))
        both = mpmath.quad(lambda t: mpmath.sqrt(f(t) * g(t)), breaks)
        reference = mpmath.sqrt(
            1 - both / mpmath.sqrt(mpmath.quad(f, breaks) * mpmath.quad(g, breaks))
        )
        assert abs(found.midpoint - reference) < 1e-12


@pytest.mark.parametrize("seed", range(6))
def test_beta_and_gamma_closed_forms(seed):
    rng = random.Random(seed)
    a, b, c, d = (rational(rng, 0, rng.choice([1, 30])) for _ in range(4))
    if seed % 2:
        density, mass, end = (lambda u, v: x ** (u - 1) * (1 - x) ** (v - 1)), sp.beta, 1
    else:
        density, end = (lambda u, v: x ** (u - 1) * sp.exp(-v * x)), sp.oo
        mass = lambda u, v: sp.gamma(u) / v**u  # noqa: E731
    exact = sp.sqrt(1 - mass((a + c) / 2, (b + d) / 2) / sp.sqrt(mass(a, b) * mass(c, d)))
    check(sv.hellinger(density(a, b), density(c, d), (x, 0, end)), str(exact.evalf(70)), 50)


def random_formula(rng, depth, variables=1):
    if not depth:
        return fm.variable(rng.randrange(variables))
    f, g = (random_formula(rng, rng.randrange(depth), variables) for _ in range(2))
    c = fm.number(fmpq(rng.randint(-9, 9), rng.randint(1, 3)))
    r = fmpq(rng.choice([-6, -3, -2, -1, 1, 3, 4, 6, 12]), 2)
    return rng.choice(
        [
            *[f + g, f - g, f * g, f + c, f * c + g, fm.power(f, r), fm.power(f + c, r)],
            *[fm.exp(f), fm.exp(c * f), fm.log(f), fm.log(fm.ONE + f), fm.absolute(f + c)],
            *[fm.sin(f), fm.cos(f), fm.atan(f), fm.erfc(f), fm.select(f + c, g, c)],
            *[fm.make("loggamma", [f]), fm.exp(f) + fm.exp(c * g), fm.power(fm.exp(f) + g * g, r)],
        ]
    )


def within(ball, interval):
    """Vacuous where the formula is undefined, so the tests count the cases that are not."""
    return not (ball < interval.lo or ball > interval.hi)


def check_ranges(rng):
    f = random_formula(rng, 4)
    order = rng.randrange(3)
    centre, radius = arb(rng.uniform(-4, 4)), arb(2.0 ** rng.randint(-8, 2))
    point = (centre + radius * rng.uniform(-1, 1)).mid()
    if not (exact := value(f, [point])).is_finite():
        return False
    forms = [centred(roots, 1, order) if order else roots for roots in ([f], with_log_sums([f]))]
    side = Interval(centre - radius, centre + radius)
    assert within(exact, Program(forms[0], 2).on(INTERVALS)(side, Interval.of(centre))[0])
    box = acb(side.ball(), radius.union(arb(0)))
    (image,) = Program(forms[1], 2).on(BOXES)(box, acb(centre))
    assert not image.is_finite() or image.overlaps(acb(exact))
    return True


def check_tail(rng):
    f = random_formula(rng, rng.randint(2, 5), variables=2)
    start, direction = arb(2 ** rng.choice([4, 6, 12])), rng.choice([1, -1])
    lo = arb(rng.randint(-2, 2))
    variables = [{S: fmpq(direction)}, {CONSTANT: Interval(lo, lo + 1)}]
    tail = Tail(start, variables, expand=rng.random() < 0.5)
    point = [(start * rng.choice([1, 1.3, 5, 1000, 1e9])).mid(), (lo + rng.random()).mid()]
    # Dividing by s² makes the integral's bound one on the function itself.
    weight = fm.power(fm.variable(0), -2) * fm.power(
        fm.absolute(fm.variable(0)), rng.randint(-2, 2)
    )
    bound = tail.integral(f * weight) * start
    exact = value(f * weight, [direction * point[0], point[1]]) * point[0] ** 2
    assert within(exact, bound)
    return exact.is_finite() and bound.is_finite()


@pytest.mark.parametrize("trial", [check_ranges, check_tail])
def test_bounds_contain_sampled_values(trial):
    with precision(200):
        assert sum(trial(random.Random(seed)) for seed in range(400)) > 60


def test_a_product_of_two_unbounded_factors_is_not_a_square():
    f = Reader([x], "f").read(1 / (sp.sin(x) * sp.sin(x + 1)))
    (found,) = Program([f], 1).on(INTERVALS)(Interval(arb(-2), arb(2)))
    assert found.lo < value(f, [arb(-0.5)]) < 0


@pytest.mark.parametrize("seed", range(20))
def test_confluent_bounds_contain_mpmath_values(seed):
    rng = random.Random(seed)
    a, b = fmpq(rng.randint(1, 12), 4), fmpq(rng.randint(1, 12), 4)
    lo, hi = sorted(2.0 ** rng.uniform(-12, 6) for _ in range(2))
    z = complex(rng.uniform(lo, hi), rng.uniform(0, lo))
    if seed % 2:
        f = kummer(a, a + b, fm.variable(0))
        exact = lambda z: mpmath.hyp1f1(float(a), float(a + b), -z)  # noqa: E731
    else:
        f = tricomi(a, b, fm.variable(0))
        exact = lambda z: mpmath.hyperu(float(a), float(b), z)  # noqa: E731
    with precision(64):
        program, side = Program([f], 1), Interval(arb(lo), arb(hi))
        assert program.on(INTERVALS)(side)[0].ball().contains(arb(float(exact(z.real))))
        (image,) = program.on(BOXES)(acb(z.real + arb(0, lo / 2), arb(0, lo)))
        assert image.is_finite()
        assert image.contains(acb(complex(exact(z))))
        weighted = f * fm.power(fm.variable(0), a - 2)
        bound = Tail(arb(16), [{S: fmpq(1)}]).integral(weighted) * 16
        assert 0 < bound.lo <= float(exact(16 + hi)) * (16 + hi) ** float(a) * (1 + 1e-12)
        assert float(exact(16 + hi)) * (16 + hi) ** float(a) * (1 - 1e-12) <= bound.hi


@pytest.mark.parametrize("seed", range(10))
def test_flows_contain_closed_forms_at_any_precision(seed):
    rng = random.Random(seed)
    rate, start, digits = rational(rng, -3, 9), rational(rng, 0, 1), rng.choice([3, 20, 60])
    field, exact = rng.choice(
        [
            (rate * x * (1 - x), 1 / (1 + (1 / start - 1) * sp.exp(-rate))),
            (rate * sp.sin(x), 2 * sp.atan(sp.tan(start / 2) * sp.exp(rate))),
            (rate**2 * sp.exp(-x), sp.log(sp.exp(start) + rate**2)),
            (-(rate**2) * x**3, start / sp.sqrt(1 + 2 * (rate * start) ** 2)),
        ]
    )
    found = sv.value_of(sv.flow(field, x, start), digits=digits)
    check(found, f"{sp.N(exact, 90):.89e}", digits)


@pytest.mark.parametrize("seed", range(6))
def test_trajectories_over_a_box_contain_the_true_ones(seed):
    rng = random.Random(seed)
    field = Reader([x, theta], "f").read(theta * x * (1 - x))
    steps = rng.choice([None, 5])
    with precision(80):
        corner = acb(rng.uniform(-3, 3), rng.uniform(0, 0.2))
        box, exact = corner.union(acb(corner.real.mid() + 0.2)), acb(0.25)
        for _ in range(steps or 0):
            exact += corner * exact * (1 - exact) / steps
        exact = exact if steps else 1 / (1 + 3 * (-corner).exp())
        found = Trajectory(field, 1, steps)(acb(0.25), box)
        assert found.contains(exact)
        assert found.rad() < 1
