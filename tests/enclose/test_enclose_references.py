"""Reference values, found from p, q and the ranges alone."""

import pytest
import sympy as sp
from references import CASES, ODES, check, ode_distance, parse

import symverify as sv
from symverify.enclose import integrals

x, theta = sp.symbols("x theta", real=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reference_distance(case):
    p, q, ranges = parse(case)
    digits = 50 if len(ranges) == 1 else 15
    check(sv.hellinger(p, q, *ranges, digits=digits), case["value"], digits)


@pytest.mark.parametrize(
    "name", ["gauss-far", "near-1e-20", "disjoint", "narrow-1e-6", "gauss-2d", "ring-2d"]
)
def test_quadrature_agrees_with_the_closed_forms(name, monkeypatch):
    monkeypatch.setattr(integrals, "along_ellipses", lambda *_: None)
    monkeypatch.setattr(integrals, "is_gaussian", lambda *_: False)
    monkeypatch.setattr(integrals, "integrate_out", lambda *_: None)
    (case,) = (case for case in CASES if case["id"] == name)
    p, q, ranges = parse(case)
    digits = 50 if len(ranges) == 1 else 5
    check(sv.hellinger(p, q, *ranges, digits=digits), case["value"], digits)


def test_three_hundred_digits():
    exact = sp.sqrt(1 - 2 * sp.sqrt(2) / 3)
    found = sv.hellinger(sp.exp(-x), sp.exp(-2 * x), (x, 0, sp.oo), digits=300)
    check(found, str(exact.evalf(320)), 300)


SINE, NO_CLOSED_FORM = ODES


@pytest.mark.parametrize("index", range(3))
def test_sine_from_its_solution(index):
    exact = sp.sympify(SINE["solution"], {"theta": theta})
    check(ode_distance(SINE, SINE["steps"][index], 25, exact), SINE["values"][index], 25)


def test_flow_without_a_closed_form():
    # tests/benchmarks/enclose.py runs the other rows of ode.toml through `flow`.
    check(ode_distance(NO_CLOSED_FORM, 8, 8), NO_CLOSED_FORM["values"][1], 8)
