"""Which form `lambdify` picks, and how accurate that is."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from gaussian_cases import (
    CASES,
    COV_DATA,
    COV_PARAMETER,
    GAUSSIAN,
    MEAN_ARGUMENTS,
    MEAN_DATA,
    MEAN_PARAMETER,
    OTHER_CASES,
    S0,
    G,
    Nt,
    Se,
    kl_inputs,
    mean_inputs,
    prediction_inputs,
    r0,
    ridge_inputs,
    smoother_inputs,
    y,
)  # fmt: skip

import symverify as sv
from symverify import inv
from symverify.codegen import forms

gamma = sp.Symbol("gamma", positive=True)
GAIN = sv.let("K", S0 * G.T * inv(sv.let("S", G * S0 * G.T + Se)))
KEEP = sp.Identity(Nt) - GAIN * G
POSTERIORS = {
    "parameter": (MEAN_PARAMETER, COV_PARAMETER),
    "data": (MEAN_DATA, COV_DATA),
    "joseph": (KEEP * r0 + GAIN * y, KEEP * S0 * KEEP.T + GAIN * Se * GAIN.T),
    "mixed": (COV_DATA * (G.T * inv(Se) * y + inv(S0) * r0), KEEP * S0),
}


def reference(args, e, inputs, assume=()):
    with mpmath.workdps(20):
        values = sv.lambdify(args, e, assume, backend="mpmath")(*inputs)
    return [np.array(x.tolist() if hasattr(x, "rows") else x, dtype=float) for x in values]


def error(values, references):
    return max(np.linalg.norm(x - r) / np.linalg.norm(r) for x, r in zip(values, references))


@pytest.mark.parametrize(("shape", "bound"), [((12, 4), 1e-12), ((4, 12), 1e-12), ((8, 8), 1e-9)])
def test_every_form_of_the_posterior_is_accurate_as_the_noise_vanishes(shape, bound):
    functions = [
        sv.lambdify(MEAN_ARGUMENTS, e, GAUSSIAN) for pair in POSTERIORS.values() for e in pair
    ]
    for noise in (1, 1e-3, 1e-6, 1e-10):
        inputs = mean_inputs(*shape, np.random.default_rng(0), gamma=noise, condition=10)
        exact = reference(MEAN_ARGUMENTS, POSTERIORS["data"], inputs)
        assert error([f(*inputs) for f in functions], exact * len(POSTERIORS)) < bound


@pytest.mark.parametrize("shape", [(9, 3), (3, 9)])
@pytest.mark.parametrize("form", ["parameter", "data"])
def test_a_symbolic_noise_level_in_a_batch(shape, form):
    args = [*MEAN_ARGUMENTS, gamma]
    e = tuple(part.subs(Se, gamma**2 * Se) for part in POSTERIORS[form])
    inputs = mean_inputs(*shape, np.random.default_rng(1), condition=10)
    means, covariances = sv.lambdify(args, e, GAUSSIAN)(*inputs, np.logspace(0, -10, 21))
    assert error([means[-1], covariances[-1]], reference(args, e, [*inputs, 1e-10])) < 1e-12


@pytest.mark.parametrize("e", [MEAN_PARAMETER, MEAN_DATA])
def test_the_smaller_space_is_factored(e):
    f = sv.lambdify(MEAN_ARGUMENTS, e, GAUSSIAN)
    f(*mean_inputs(3, 40, np.random.default_rng(0)))
    assert "40×40" not in f.source and f.source.count("cholesky(") == 1


def test_a_form_that_is_not_proved_is_not_used(monkeypatch):
    monkeypatch.setattr(forms, "prove", lambda problem: None)
    f = sv.lambdify(MEAN_ARGUMENTS, MEAN_PARAMETER, GAUSSIAN)
    inputs = mean_inputs(3, 40, np.random.default_rng(0))
    assert error([f(*inputs)], reference(MEAN_ARGUMENTS, [MEAN_DATA], inputs)) < 1e-10
    assert "40×40" in f.source


def test_a_wrong_rewrite_does_not_get_past_the_kernel(monkeypatch):
    monkeypatch.setattr(forms, "Exchange", lambda algebra, split: lambda term: term.args[0])
    f = sv.lambdify([G, S0, Se], COV_PARAMETER, GAUSSIAN)
    inputs = mean_inputs(2, 5, np.random.default_rng(0))[:3]
    assert error([f(*inputs)], reference([G, S0, Se], [COV_DATA], inputs)) < 1e-10


def test_no_inverse_is_brought_in_that_the_hypotheses_do_not_ensure():
    forward, _, *rest = mean_inputs(9, 3, np.random.default_rng(0))
    inputs = forward, np.ones((3, 3)), *rest
    f = sv.lambdify(MEAN_ARGUMENTS, POSTERIORS["data"], [sv.psd(S0), sv.spd(Se)])
    assert error(f(*inputs), reference(MEAN_ARGUMENTS, POSTERIORS["data"], inputs)) < 1e-11


def test_a_prior_that_is_singular_to_working_precision_needs_no_factor():
    grid = np.linspace(0, 1, 14)[:, None]
    forward, _, *rest = mean_inputs(20, 14, np.random.default_rng(0), condition=10)
    inputs = forward, np.exp(-((grid - grid.T) ** 2)), *rest
    f = sv.lambdify(MEAN_ARGUMENTS, POSTERIORS["data"], GAUSSIAN)
    assert error(f(*inputs), reference(MEAN_ARGUMENTS, POSTERIORS["data"], inputs)) < 1e-12


@pytest.mark.parametrize("copies", [(), (15,)])
def test_one_exact_measurement_among_many_keeps_the_written_form(copies):
    forward, prior, _, *rest = mean_inputs(6, 3, np.random.default_rng(0), condition=10)
    inputs = forward, prior, np.diag([1e-13, 1, 1, 1, 1, 1]), *rest
    f = sv.lambdify(MEAN_ARGUMENTS, POSTERIORS["data"], GAUSSIAN)
    values = f(*(np.broadcast_to(x, (*copies, *x.shape)) for x in inputs))
    assert error(values, reference(MEAN_ARGUMENTS, POSTERIORS["data"], inputs)) < 1e-12


def test_a_low_rank_density_never_forms_its_covariance():
    cov = G * G.T + Se
    e = sv.scalar(y.T * inv(cov) * y) + sp.log(sp.Determinant(cov))
    f = sv.lambdify([G, Se, y], e, [sv.spd(Se), sv.diagonal(Se)])
    rng = np.random.default_rng(0)
    loadings, noise, data = rng.normal(size=(200, 2)), rng.uniform(1, 2, 200), rng.normal(size=200)
    dense = loadings @ loadings.T + np.diag(noise)
    expected = data @ np.linalg.solve(dense, data) + np.linalg.slogdet(dense)[1]
    assert f(loadings, noise, data) == pytest.approx(expected, rel=1e-12)
    assert "200×200" not in f.source


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("ridge", lambda rng: ridge_inputs(150, 140, rng)),
        ("ridge", lambda rng: ridge_inputs(20, 60, rng)),
        ("gp prediction", lambda rng: prediction_inputs(70, 50, rng)),
        ("smoother", lambda rng: smoother_inputs(140, rng)),
        ("gaussian kl", lambda rng: kl_inputs(270, rng)),
        ("kalman", lambda rng: mean_inputs(4, 4, rng, batch=(4000,))),
    ],
)
def test_agreement_with_scipy_at_sizes_that_take_the_blocked_paths(name, make):
    case = next(case for case in CASES + OTHER_CASES if case.name.startswith(name))
    inputs = make(np.random.default_rng(0))
    ours = sv.lambdify(case.arguments, case.expression, case.hypotheses)(*inputs)
    theirs = case.expert(*inputs)
    assert error(*((ours, theirs) if isinstance(ours, tuple) else ([ours], [theirs]))) < 1e-10


def test_a_long_filter_stays_symmetric_and_is_proved_once(monkeypatch):
    proofs = []
    monkeypatch.setattr(forms, "prove", lambda p, prove=forms.prove: proofs.append(p) or prove(p))
    F, steps = sp.MatrixSymbol("F", Nt, Nt), 120
    P = S0
    for _ in range(steps):
        ahead = sv.let("Q", sp.MatAdd(sp.MatMul(F, P, F.T), S0))
        gain = sv.let("K", sp.MatMul(ahead, G.T, inv(sp.MatAdd(sp.MatMul(G, ahead, G.T), Se))))
        P = sv.let("P", sp.MatAdd(ahead, sp.MatMul(-1, gain, G, ahead)))
    forward, prior, noise, *_ = mean_inputs(2, 3, np.random.default_rng(0), condition=10)
    unstable, expected = 2 * np.eye(3) + np.eye(3, k=1), prior
    for _ in range(steps):
        ahead = unstable @ expected @ unstable.T + prior
        expected = np.linalg.inv(np.linalg.inv(ahead) + forward.T @ np.linalg.solve(noise, forward))
        expected = (expected + expected.T) / 2
    f = sv.lambdify([F, G, S0, Se], P, GAUSSIAN)
    value = f(unstable, forward, prior, noise)
    assert error([value], [expected]) < 1e-10 and np.array_equal(value, value.T)
    assert len(proofs) < 10 and f.source.count("\n") < 20 * steps


def test_a_thousand_names_deep():
    x = y
    for _ in range(1000):
        x = sv.let("x", sp.MatAdd(sp.MatMul(Se, x), y))
    assert sv.lambdify([Se, y], x)(np.eye(2) / 2, [1, 2]) == pytest.approx([2, 4])
    assert sv.lambdify([Se, y], x, backend="mpmath")(np.eye(2), [1, 2])[1] == 2002


def test_the_stability_report_shows_each_form_break_down():
    values = dict(zip([G, S0, Se], mean_inputs(8, 3, np.random.default_rng(0), condition=10)))
    named = {"parameter": COV_PARAMETER, "data | gain": COV_DATA}
    named = {name: e.subs(Se, gamma**2 * Se) for name, e in named.items()}
    report = sv.stability_report(values, named, gamma, [1, 1e-5, 1e-10], GAUSSIAN)
    parameter, data, chosen = (row.errors for row in report.forms.values())
    assert max(parameter + chosen) < 1e-13
    assert data[0] < 1e-13 and data[1] > 1e-8 and data[2] == np.inf
    assert all(0 < row.seconds < 1 for row in report.forms.values())
    assert str(report).splitlines()[3].startswith(r"| data \| gain") and "fails" in str(report)
    assert list(report.plot().axes[0].lines[2].get_ydata()[:2]) == data[:2]
    with pytest.raises(ValueError, match="'prior' are not proved equal: refuted"):
        sv.stability_report(values, {**named, "prior": S0}, gamma, [1], GAUSSIAN)
