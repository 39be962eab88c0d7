"""Which form `lambdify` picks, and how accurate that is."""

import numpy as np
import pytest
import sympy as sp
from field_cases import FORMULAS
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
    A,
    G,
    Nt,
    Ny,
    Se,
    difference,
    filtered_covariance,
    kl_inputs,
    mean_inputs,
    prediction_inputs,
    r0,
    random_covariance,
    reference,
    ridge_inputs,
    smoother_inputs,
    y,
)
from sympy import KroneckerProduct as kron

import symverify as sv
from symverify import inv
from symverify.codegen import forms, plans
from symverify.codegen.rivals import Rival, steadiest

gamma = sp.Symbol("gamma", positive=True)
GAIN = sv.let("K", S0 * G.T * inv(sv.let("S", G * S0 * G.T + Se)))
KEEP = sp.Identity(Nt) - GAIN * G
POSTERIORS = {
    "parameter": (MEAN_PARAMETER, COV_PARAMETER),
    "data": (MEAN_DATA, COV_DATA),
    "joseph": (KEEP * r0 + GAIN * y, KEEP * S0 * KEEP.T + GAIN * Se * GAIN.T),
    "mixed": (COV_DATA * (G.T * inv(Se) * y + inv(S0) * r0), KEEP * S0),
}


@pytest.mark.parametrize(("shape", "bound"), [((12, 4), 1e-12), ((4, 12), 1e-12), ((8, 8), 1e-9)])
def test_every_form_of_the_posterior_is_accurate_as_the_noise_vanishes(shape, bound):
    functions = [
        sv.lambdify(MEAN_ARGUMENTS, e, GAUSSIAN) for pair in POSTERIORS.values() for e in pair
    ]
    for noise in (1, 1e-3, 1e-6, 1e-10):
        inputs = mean_inputs(*shape, np.random.default_rng(0), gamma=noise, condition=10)
        exact = reference(MEAN_ARGUMENTS, POSTERIORS["data"], inputs)
        assert difference([f(*inputs) for f in functions], exact * len(POSTERIORS)) < bound


@pytest.mark.parametrize("shape", [(9, 3), (3, 9)])
@pytest.mark.parametrize("form", ["parameter", "data"])
def test_a_symbolic_noise_level_in_a_batch(shape, form):
    args = [*MEAN_ARGUMENTS, gamma]
    e = tuple(part.subs(Se, gamma**2 * Se) for part in POSTERIORS[form])
    inputs = mean_inputs(*shape, np.random.default_rng(1), condition=10)
    means, covariances = sv.lambdify(args, e, GAUSSIAN)(*inputs, np.logspace(0, -10, 21))
    assert difference([means[-1], covariances[-1]], reference(args, e, [*inputs, 1e-10])) < 1e-12


@pytest.mark.parametrize("e", [MEAN_PARAMETER, MEAN_DATA])
def test_the_smaller_space_is_factored(e):
    f = sv.lambdify(MEAN_ARGUMENTS, e, GAUSSIAN)
    f(*mean_inputs(3, 40, np.random.default_rng(0)))
    assert "40×40" not in f.source and f.source.count("cholesky(") == 1


def test_a_form_that_is_not_proved_is_not_used(monkeypatch):
    monkeypatch.setattr(forms, "prove", lambda problem: None)
    f = sv.lambdify(MEAN_ARGUMENTS, MEAN_PARAMETER, GAUSSIAN)
    inputs = mean_inputs(3, 40, np.random.default_rng(0))
    assert difference([f(*inputs)], reference(MEAN_ARGUMENTS, [MEAN_DATA], inputs)) < 1e-10
    assert "40×40" in f.source


def test_a_wrong_rewrite_does_not_get_past_the_kernel(monkeypatch):
    monkeypatch.setattr(forms, "Exchange", lambda algebra, split: lambda term: term.args[0])
    f = sv.lambdify([G, S0, Se], COV_PARAMETER, GAUSSIAN)
    inputs = mean_inputs(2, 5, np.random.default_rng(0))[:3]
    assert difference([f(*inputs)], reference([G, S0, Se], [COV_DATA], inputs)) < 1e-10


def test_no_inverse_is_brought_in_that_the_hypotheses_do_not_ensure():
    forward, _, *rest = mean_inputs(9, 3, np.random.default_rng(0))
    inputs = forward, np.ones((3, 3)), *rest
    f = sv.lambdify(MEAN_ARGUMENTS, POSTERIORS["data"], [sv.psd(S0), sv.spd(Se)])
    assert difference(f(*inputs), reference(MEAN_ARGUMENTS, POSTERIORS["data"], inputs)) < 1e-11


def test_a_prior_that_is_singular_to_working_precision_needs_no_factor():
    grid = np.linspace(0, 1, 14)[:, None]
    forward, _, *rest = mean_inputs(20, 14, np.random.default_rng(0), condition=10)
    inputs = forward, np.exp(-((grid - grid.T) ** 2)), *rest
    f = sv.lambdify(MEAN_ARGUMENTS, POSTERIORS["data"], GAUSSIAN)
    assert difference(f(*inputs), reference(MEAN_ARGUMENTS, POSTERIORS["data"], inputs)) < 1e-12


@pytest.mark.parametrize(("seed", "noise"), [(0, 1e-13), (1, 1e-15), (7, 1e-9), (87, 1e-12)])
@pytest.mark.parametrize("copies", [(), (15,)])
def test_one_exact_measurement_among_many_keeps_the_written_form(copies, seed, noise):
    forward, prior, _, *rest = mean_inputs(6, 3, np.random.default_rng(seed), condition=10)
    inputs = forward, prior, np.diag([noise, 1, 1, 1, 1, 1]), *rest
    f = sv.lambdify(MEAN_ARGUMENTS, POSTERIORS["data"], GAUSSIAN)
    values = f(*(np.broadcast_to(x, (*copies, *x.shape)) for x in inputs))
    assert difference(values, reference(MEAN_ARGUMENTS, POSTERIORS["data"], inputs)) < 1e-12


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
    assert difference(ours, theirs) < 1e-10


@pytest.mark.parametrize("name", FORMULAS)
def test_formulas_of_the_field_agree_with_scipy(name):
    e, args, hypotheses, make_inputs, expert, (shape, *_) = FORMULAS[name]
    inputs = make_inputs(*(5 + side // 25 for side in shape), np.random.default_rng(0))
    assert difference(sv.lambdify(args, e, hypotheses)(*inputs), expert(*inputs)) < 1e-10


def test_a_sparse_gp_stays_small_and_accurate_with_a_smooth_kernel(monkeypatch):
    monkeypatch.delattr(plans, "steadiest")
    e, args, hypotheses, *_ = FORMULAS["sparse gp bound"]
    x, z = np.linspace(0, 10, 60)[:, None], np.linspace(0, 10, 25)[:, None]
    full, cross, inducing = (np.exp(-((a - b.T) ** 2) / 2) for a, b in [(x, x), (x, z), (z, z)])
    inputs = full + 1e-9 * np.eye(60), cross, inducing + 1e-9 * np.eye(25), 0.1, np.sin(x)
    f = sv.lambdify(args, e, hypotheses)
    assert difference([f(*inputs)], reference(args, [e], inputs)) < 1e-12
    assert "60×60" not in f.source


def test_a_choice_of_units_needs_no_second_opinion(monkeypatch):
    monkeypatch.delattr(plans, "steadiest")
    forward, prior, *rest = mean_inputs(3, 9, np.random.default_rng(0), condition=10)
    units = np.array([[1e-6], [1], [1e6]])
    inputs = units * forward, prior, units * rest[0] * units.T, rest[1], units * rest[2]
    f = sv.lambdify(MEAN_ARGUMENTS, [MEAN_PARAMETER], GAUSSIAN)
    assert difference(f(*inputs), reference(MEAN_ARGUMENTS, [MEAN_DATA], inputs)) < 1e-12


@pytest.mark.parametrize("noise", [1, 1e-6])
@pytest.mark.parametrize("form", ["parameter", "data"])
def test_a_prior_that_is_vague_in_some_directions_loses_no_digits(form, noise):
    forward, prior, *rest = mean_inputs(12, 4, np.random.default_rng(0), gamma=noise, condition=10)
    widths = np.geomspace(1e-3, 1e6, 4)
    inputs = forward, prior * np.outer(widths, widths), *rest
    values = sv.lambdify(MEAN_ARGUMENTS, POSTERIORS[form], GAUSSIAN)(*inputs)
    assert difference(values, reference(MEAN_ARGUMENTS, POSTERIORS[form], inputs)) < 1e-12


@pytest.mark.parametrize(("price", "calls"), [(2, 2), (1e6, 0)])
def test_a_dear_written_form_is_not_run_for_a_few_digits(price, calls):
    seen = []

    def program(x):
        return [x - (1 - 1e-6)]

    dear = Rival(*[lambda x: seen.append(x) or program(x)] * 2, price)
    steadiest([Rival(program, program, 1), dear], [np.ones((3, 1))])
    assert len(seen) == calls


@pytest.mark.parametrize("copies", [(), (2,)])
@pytest.mark.parametrize(
    "grid",
    [
        kron(S0, Se) + gamma * sp.Identity(Nt * Ny),
        kron(S0, sp.Identity(Ny)) - gamma * kron(sp.Identity(Nt), Se),
        kron(S0, Se) + kron(A, sp.Identity(Ny)),
        kron(S0, A, S0) + sp.Identity(Nt**3),
    ],
)
def test_a_sum_of_kronecker_products_is_never_formed(grid, copies):
    rng, args = np.random.default_rng(0), [S0, Se, A, gamma]
    inputs = [*(random_covariance(rng, side, copies, 10) for side in (6, 27, 6)), 0.02]
    e = inv(grid) * sp.OneMatrix(grid.rows, 1), sp.log(sp.Determinant(grid) ** 2)
    f = sv.lambdify(args, e, [*GAUSSIAN, sv.spd(A)])
    whole = sv.lambdify(args, grid)(*inputs)
    expected = np.linalg.inv(whole).sum(-1, keepdims=True), 2 * np.linalg.slogdet(whole)[1]
    assert difference(f(*inputs), expected) < 1e-10
    assert "{}×{}".format(*whole.shape[-2:]) not in f.source


def test_a_power_is_applied_to_a_vector_step_by_step():
    f = sv.lambdify([A, r0], A**20 * r0)
    shift = np.roll(np.eye(300), 1, 0)
    assert f(shift, np.arange(300)).tolist() == np.roll(np.arange(300), 20).tolist()
    assert "300×300" not in f.source


def test_a_long_filter_stays_symmetric_and_is_proved_once(monkeypatch):
    proofs = []
    monkeypatch.setattr(forms, "prove", lambda p, prove=forms.prove: proofs.append(p) or prove(p))
    steps = 120
    forward, prior, noise, *_ = mean_inputs(2, 3, np.random.default_rng(0), condition=10)
    unstable, expected = 2 * np.eye(3) + np.eye(3, k=1), prior
    for _ in range(steps):
        ahead = unstable @ expected @ unstable.T + prior
        expected = np.linalg.inv(np.linalg.inv(ahead) + forward.T @ np.linalg.solve(noise, forward))
        expected = (expected + expected.T) / 2
    f = sv.lambdify([A, G, S0, Se], filtered_covariance(steps), GAUSSIAN)
    value = f(unstable, forward, prior, noise)
    assert difference([value], [expected]) < 1e-10 and np.array_equal(value, value.T)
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
