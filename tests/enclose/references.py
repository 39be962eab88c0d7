"""The reference distances in hellinger.toml and ode.toml."""

import tomllib
from pathlib import Path

import sympy as sp

import symverify as sv

CASES = tomllib.loads(Path(__file__).with_name("hellinger.toml").read_text())["case"]
ODES = tomllib.loads(Path(__file__).with_name("ode.toml").read_text())["ode"]


def parse(case):
    """p, q and the ranges."""
    names = {name: sp.Symbol(name, real=True) for name, _, _ in case["over"]}
    ranges = [(names[name], sp.sympify(a), sp.sympify(b)) for name, a, b in case["over"]]
    return sp.sympify(case["p"], names), sp.sympify(case["q"], names), ranges


def ode_distance(ode, steps, digits, exact=None):
    """From the exact posterior to Euler's. Without `exact`, the solution comes from `flow`."""
    x, theta = sp.symbols("x theta", real=True)
    f, x0, y, noise, prior = (
        sp.sympify(ode[key], {"x": x, "theta": theta})
        for key in ("f", "x0", "y", "noise_sd", "prior")
    )
    predictions = exact or sv.flow(f, x, x0), sv.euler(f, x, x0, steps)
    p, q = (sp.exp(-((y - G) ** 2) / (2 * noise**2)) * prior for G in predictions)
    return sv.hellinger(p, q, (theta, -sp.oo, sp.oo), digits=digits)


def check(enclosure, reference, digits):
    """The enclosure is as narrow as asked, and meets the ball that rounds to `reference`."""
    lower, upper = (enclosure.lower, enclosure.upper)
    lower, upper = (
        sp.Rational(int(x.man), 1) * sp.Integer(2) ** x.exp * (-1 if x < 0 else 1)
        for x in (lower, upper)
    )
    value = sp.Rational(reference)
    significant = len(reference.partition("e")[0].replace(".", "").lstrip("-0"))
    slack = abs(value) / sp.Integer(10) ** (significant - 1)
    assert lower - slack <= value <= upper + slack
    assert 0 <= upper - lower <= abs(value) / sp.Integer(10) ** digits
