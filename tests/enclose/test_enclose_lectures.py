"""The formulas in proofs/ that rest on a citation, checked numerically in high precision."""

import coin
import euler_method
import gaussian
import hellinger_bounds as decay
import mpmath
import pytest
import ring
import sympy as sp
import well_posedness
from references import CASES, ODES, check

import symverify as sv

GRID = [sp.Rational(k, 8) for k in range(-40, 161, 3)]


def function(e, *symbols):
    return sp.lambdify([decay.theta, *symbols], e, "mpmath")


@pytest.fixture(autouse=True)
def fifty_digits():
    with mpmath.workdps(50):
        yield


@pytest.mark.parametrize("steps", [4, 256])
def test_decay_distances_have_fifty_digits(steps):
    (reference,) = (case["value"] for case in CASES if case["id"] == f"euler-{steps}")
    assert isinstance(decay.distances[steps].lower, mpmath.mpf)
    check(decay.distances[steps], reference, 50)


def test_phi_dominates_the_change_made_by_euler():
    roots = [sp.sqrt(decay.likelihood(G)) for G in (decay.exact, decay.discrete)]
    change, phi = function(abs(roots[0] - roots[1]), decay.N), function(decay.phi.body)
    for theta in map(mpmath.mpf, GRID):
        assert all(change(theta, n) <= phi(theta) / n for n in (2, 3, 4, 16, 256))


@pytest.mark.parametrize("name", well_posedness.perturbations)
def test_perturbations_obey_the_hypothesis_and_the_theorem(name):
    perturbed, phi = well_posedness.perturbations[name]
    roots = [sp.sqrt(density / decay.prior) for density in (decay.posterior, perturbed)]
    change, phi = function(abs(roots[0] - roots[1]), well_posedness.delta), function(phi)
    for size in (1, sp.Rational(1, 10**12)):
        delta = mpmath.mpf(size)
        assert all(change(t, delta) <= phi(t) * delta + 1e-45 for t in map(mpmath.mpf, GRID))
        distance = well_posedness.distance(name, size, digits=20)
        assert 0 < distance.upper < well_posedness.constants[name].lower * delta


def test_the_closed_form_is_the_flow_and_euler_stays_within_its_bound():
    C = euler_method.C.body.subs(euler_method.M, 1)
    for theta in (-2, sp.Rational(1, 2), 7):
        field = euler_method.field.subs(decay.theta, theta)
        exact = sv.flow(field, decay.x, 0)
        check(sv.value_of(exact), str(euler_method.solution.subs(decay.theta, theta).evalf(70)), 50)
        for steps in (2, 256):
            error = abs(exact - sv.euler(field, decay.x, 0, steps))
            assert sv.value_of(error * steps / C, digits=5).upper < 1


def test_the_sine_posterior_converges_at_first_order():
    check(euler_method.distance(2), ODES[0]["values"][0], 4)
    for steps in (2, 64):
        assert 0.4 < steps * euler_method.distance(steps).midpoint < 0.6 < euler_method.c.lower


def test_gaussian_closed_form():
    values = {
        gaussian.m_1: sp.Matrix([1, 0, -1]),
        gaussian.m_2: sp.Matrix([0, 2, 0]),
        gaussian.C_1: sp.Matrix([[2, 1, 0], [1, 2, 1], [0, 1, 2]]),
        gaussian.C_2: sp.diag(1, 3, 5),
    }
    overlap = sv.lambdify(list(values), gaussian.overlap, gaussian.both, backend="mpmath")
    point = sp.Matrix(sp.symbols("u:3", real=True))
    m_1, m_2, C_1, C_2 = values.values()
    p, q = (
        sp.exp(-((point - m).T * C.inv() * (point - m))[0] / 2) for m, C in ((m_1, C_1), (m_2, C_2))
    )
    ranges = [(u, -sp.oo, sp.oo) for u in point]
    B = overlap(*(mpmath.matrix(value.tolist()) for value in values.values()))
    assert abs(sv.hellinger(p, q, *ranges).midpoint ** 2 + B - 1) < 1e-47
    check(sv.evidence(p, *ranges), str(sp.sqrt((2 * sp.pi * C_1).det()).evalf(70)), 50)


def test_ring_mean_approaches_its_limit_at_rate_gamma_squared():
    check(ring.limit_mean, str((sp.besseli(1, 1) / sp.besseli(0, 1)).evalf(40)), 20)
    for noise in (sp.Rational(1, 10), sp.Rational(1, 1000)):
        gap = ring.limit_mean.midpoint - ring.mean(noise, digits=10).midpoint
        assert 0.1 < gap / mpmath.mpf(noise) ** 2 < 0.2


def test_coin():
    assert sp.Rational(49, 102) in coin.means["48 heads in 100"]
    assert sp.Rational(6, 7) in coin.means["5 heads in 5"]
