"""A short run of campaign.py, and the evaluator's calculus against the oracle's differences."""

import random

import oracle
import pytest
from as_written import Translation
from campaign import MISSED, completed, described, judge
from claims import Claim
from flint import fmpq, fmpq_mat
from random_claims import random_calculus, random_claim

import symverify as sv
from symverify.terms import graph as g
from symverify.terms.arithmetic import Diverges, Undecided, Undefined
from symverify.terms.evaluate import Evaluator, Point
from symverify.terms.from_sympy import Reader
from symverify.terms.reals import ball, entries


def test_verdicts_agree_with_the_oracle():
    claims = [random_claim(seed) for seed in range(60)]
    outcomes = {described(claim): judge(claim) for claim in claims}
    assert {text: x for text, x in outcomes.items() if x.fault not in ("", MISSED)} == {}
    verdicts = [outcome.verdict for outcome in outcomes.values()]
    assert verdicts.count("proved") > 25 and verdicts.count("refuted") > 15


@pytest.mark.parametrize(
    ("verdict", "text", "fault"),
    [
        ("proved", "eq(A*pinv(A), I(n))", "proved, but false at a point"),
        ("ill-formed", "eq(A*inv(A), I(n))", "ill-formed, but defined at a point"),
        ("refuted", "eq(A, A.T.T)", "the counterexample is not one"),
    ],
)
def test_the_campaign_catches_a_wrong_verdict(monkeypatch, verdict, text, fault):
    wrong = sv.Result(verdict, None, (), counterexample={"n": 2})
    monkeypatch.setattr(sv, "verify", lambda *_, **__: wrong)
    assert judge(Claim("0", "", "", "mutant", "A: n,n", text)).fault == fault


def exact(x):
    if isinstance(x, oracle.Matrix):
        return fmpq_mat(x.rows, x.cols, [exact(entry) for entry in x])
    return fmpq(int(x))


def calculus_error(claim):
    """Relative, at one random point. None if either evaluator finds no value there."""
    random.seed(claim.id)
    values = {"n": random.choice((1, 2, 3)), "m": random.choice((1, 2))}
    for v in claim.variables:
        shape = [eval(side, {}, dict(values)) for side in v.shape or ("1", "1")]
        grid = oracle.table(*shape, lambda i, j: random.randint(-3, 3))
        if v.properties not in ([], ["real"]):
            grid = grid * grid.T + oracle.mp.eye(shape[0])
        values[v.name] = grid if v.shape else grid[0, 0]
    expression = Translation(claim)(claim.claim)
    term = Reader([expression]).term(expression)
    sizes = {name: values[name] for name in "mn"}
    point = Point(sizes, {x: exact(values[x.data]) for x in g.variables(term)})
    try:
        found = entries(ball(Evaluator(point).value(term)))
        expected = oracle.Point(completed(claim, values), {})(claim.claim)
    except (Undefined, Undecided, Diverges, oracle.Undefined, oracle.Diverges):
        return None
    expected = list(expected) if term.shape else [expected]
    return max(abs(float(x) - y) / (1 + abs(y)) for x, y in zip(found, expected))


def test_derivatives_limits_and_means_agree_with_the_oracle():
    errors = {described(c): calculus_error(c) for c in map(random_calculus, range(80))}
    assert sum(error is not None for error in errors.values()) > 40
    assert {text: error for text, error in errors.items() if error and error > 1e-7} == {}
