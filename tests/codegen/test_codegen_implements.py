"""`assert_implements` accepts what is right, and gives a small input for what is wrong."""

import numpy as np
import pytest
import sympy as sp
from numpy.linalg import cholesky, inv, solve

import symverify as sv

m, n = sp.symbols("m n", integer=True, positive=True)
H, P, R = sp.MatrixSymbol("H", m, n), sp.MatrixSymbol("P", n, n), sp.MatrixSymbol("R", m, m)
x, z = sp.MatrixSymbol("x", n, 1), sp.MatrixSymbol("z", m, 1)
GAIN = P * H.T * sv.inv(H * P * H.T + R)
UPDATE = x + GAIN * (z - H * x), P - GAIN * H * P
ARGS, ASSUME = [x, P, z, H, R], [sv.spd(P), sv.spd(R)]


def joseph(x, P, z, H, R):
    K = P @ H.T @ inv(H @ P @ H.T + R)
    keep = np.eye(len(P)) - K @ H
    return x + K @ (z - H @ x), keep @ P @ keep.T + K @ R @ K.T


def information(x, P, z, H, R):
    C = inv(inv(P) + H.T @ inv(R) @ H)
    return C @ (solve(P, x) + H.T @ solve(R, z)), C


def square_root(x, P, z, H, R, slip=None):
    cross = H * P if slip == "entrywise" else H @ P
    noise = {"no noise": 0, "diagonal": np.diag(np.diag(R)), "jitter": R + 1e-6 * np.eye(len(R))}
    L = cholesky(cross @ (H if slip == "no transpose" else H.T) + noise.get(slip, R))
    L = L.T if slip == "swapped factors" else L
    half = solve(L, cross)
    return x + half.T @ solve(L, z - H @ x), P - half.T @ half


@pytest.mark.parametrize("function", [joseph, information, square_root])
def test_correct_updates_pass(function):
    sv.assert_implements(function, ARGS, UPDATE, ASSUME)


@pytest.mark.parametrize(
    ("slip", "sizes"),
    [
        ("entrywise", "m = 1, n = 2"),
        ("no noise", "m = 1, n = 1"),
        ("no transpose", "m = ., n = ."),
        ("swapped factors", "m = 2, n = 1"),
        ("diagonal", "m = 2, n = 1"),
        ("jitter", "m = 1, n = 1"),
    ],
)
def test_slips_are_caught_with_code_that_shows_them(slip, sizes):
    def update(*values):
        return square_root(*values, slip)

    with pytest.raises(
        AssertionError, match=f"^update differs from the formula at {sizes}:"
    ) as info:
        sv.assert_implements(update, ARGS, UPDATE, ASSUME)
    code = str(info.value).partition("\n\n")[2]
    with pytest.raises(type(info.value.__cause__ or AssertionError())):
        exec(code, {"update": update})
    exec(code, {"update": joseph})


def test_the_inputs_vary_and_meet_the_hypotheses():
    Q, seen = sp.MatrixSymbol("Q", n, n), []

    def rotated(H, P, Q):
        seen.append((H, P))
        assert np.allclose(Q.T @ Q, np.eye(len(Q))) and np.linalg.eigvalsh(P).min() > -1e-12
        return H @ Q @ P

    sv.assert_implements(rotated, [H, P, Q], H * Q * P, [sv.psd(P), sv.orthogonal(Q)])
    assert {(1, 1), (3, 3), (3, 2), (2, 3), (1, 3), (3, 1)} <= {h.shape for h, _ in seen}
    assert any(np.triu(p, 1).any() for _, p in seen)
    assert any(np.linalg.matrix_rank(p) < len(p) for _, p in seen)


def test_the_tolerance_follows_cancellation():
    residual = P * sv.inv(P + H.T * H) + H.T * H * sv.inv(P + H.T * H) - sp.Identity(n)
    sv.assert_implements(
        lambda H, P: solve(P + H.T @ H, P + H.T @ H) - np.eye(len(P)), [H, P], residual, sv.spd(P)
    )


def test_vectors_may_be_columns_or_flat_unless_one_is_asked_for():
    t = sp.Symbol("t", positive=True)
    task = lambda x, P, t: x @ P @ x / t, [x, P, t], x.T * P * x / t
    sv.assert_implements(*task)
    sv.assert_implements(*task, flat=True)
    with pytest.raises(AssertionError, match="raised ValueError"):
        sv.assert_implements(*task, flat=False)
    with pytest.raises(AssertionError, match=r"off by(?s:.*)x = np.array\(\[\d"):
        sv.assert_implements(lambda x, P: x @ np.triu(P) @ x, [x, P], x.T * P * x)


def in_float32(function, *slip):
    return lambda *values: function(*map(np.float32, values), *slip)


@pytest.mark.parametrize("function", [joseph, information, square_root])
def test_float32_code_passes_whatever_type_it_returns(function):
    sv.assert_implements(in_float32(function), ARGS, UPDATE, ASSUME)


def test_a_slip_in_float32_is_not_shrunk_into_rounding():
    with pytest.raises(AssertionError, match=r"m = 2, n = 1: result . is off by 0\.\d"):
        sv.assert_implements(in_float32(square_root, "diagonal"), ARGS, UPDATE, ASSUME)


def test_a_jitter_is_not_taken_for_float32_where_the_formula_bends_sharply():
    def update(x, P, z, H, R):
        return joseph(x, P, z, H, R + 1e-6 * np.eye(len(R)))[0]

    with pytest.raises(AssertionError, match="off by"):
        sv.assert_implements(update, ARGS, UPDATE[0])
    sv.assert_implements(update, ARGS, UPDATE[0], ASSUME, rtol=1e-2)


def test_a_pseudo_inverse_meets_matrices_of_low_rank():
    def of_full_rank(H):
        return solve(H.T @ H, H.T) if len(H) >= H.shape[1] else solve(H @ H.T, H).T

    sv.assert_implements(lambda H: np.linalg.pinv(H).squeeze(), [H], sv.pinv(H))
    with pytest.raises(AssertionError):
        sv.assert_implements(of_full_rank, [H], sv.pinv(H))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda P, x: 1 / 0, "raised ZeroDivisionError"),
        (lambda P, x: None, "got None"),
        (lambda P, x: P @ x * np.nan, "off by nan"),
        (lambda P, x: P @ x + 0 * P, r"has shape \(2, 2\), not \(2, 1\)"),
        (lambda P, x: P @ x * (1 + 1e-9), "off by"),
        (lambda P, x: (P @ x * 1.001).astype(np.float32), "off by"),
        (lambda P, x: P @ x if len(x) < 5 else x, "n = 5"),
    ],
)
def test_other_failures(function, message):
    with pytest.raises(AssertionError, match=message):
        sv.assert_implements(function, [P, x], P * x)


def test_a_missing_result_fails():
    with pytest.raises(AssertionError, match="expected a tuple of 2 results"):
        sv.assert_implements(lambda *values: joseph(*values)[0], ARGS, UPDATE, ASSUME)


def test_impossible_hypotheses_do_not_pass_silently():
    with pytest.raises(ValueError, match="nothing was tested"):
        sv.assert_implements(lambda H: H, [H], H, [m < n, sv.full_column_rank(H)])
