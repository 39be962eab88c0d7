"""Each operation against the independent mpmath back end, and the manners of a NumPy function."""

import inspect
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from sympy import Determinant as det
from sympy import KroneckerProduct as kron
from sympy import Trace as tr

import symverify as sv
from symverify import inv, scalar
from symverify.codegen.formula import Formula
from symverify.codegen.function import NumpyFunction
from symverify.errors import ShapeError

m, n, k = sp.symbols("m n k", integer=True, positive=True)
G, y = sp.MatrixSymbol("G", m, n), sp.MatrixSymbol("y", m, 1)
A, S, D = (sp.MatrixSymbol(name, n, n) for name in "ASD")
x, t, I = sp.MatrixSymbol("x", n, 1), sp.Symbol("t", positive=True), sp.Identity(n)
ARGS, ASSUME = [G, A, S, D, x, y, t], [sv.spd(S), sv.diagonal(D)]
OPERATIONS = [
    G * inv(S) * x + y,
    inv(A) * inv(A.T + S) * G.T,
    inv(A),
    inv(S + t * I) - inv(S),
    G * D * G.T + G * D**2 * G.T - t * sp.Identity(m),
    inv(D) * A * sv.pinv(D) + sv.sqrtm(D**2) - D,
    (I - G.T * G) * A * (I - G.T * G).T,
    A**7 * x + sp.MatPow(S, -2) * x,
    sv.pinv(G) * y,
    sv.pinv(G.T * G * A),
    sv.sqrtm(S) * inv(sv.sqrtm(S + I)),
    kron(G, A) * sv.vec(S),
    sv.vec(G).T * inv(kron(S, G * G.T + sp.Identity(m))),
    tr(kron(A, S)) * kron(D, I) * kron(x, x) + kron(I, A).T * sv.vec(S) * tr(t * sv.sqrtm(S)),
    kron(x, G).T + kron(x, G).T * t,
    sp.HadamardProduct(G * S * G.T, sp.Identity(m)) + y * sp.OneMatrix(1, m),
    sp.HadamardProduct(A, S) * sp.DiagMatrix(x),
    sp.BlockMatrix([[S, G.T], [G, sp.ZeroMatrix(m, m)]]),
    A[:1, :] * x * A[0, 0],
    tr(inv(S) * A * D) + tr(G.T * G - t * I) - scalar(x.T * A * x) / n,
    det(A) * det(inv(S)) + det(t * D * S) + sp.log(det(kron(A, S)) ** 2) + det(A.T) ** 3,
    sp.log(det(inv(S) + G.T * G)) + sp.log(sp.Abs(det(A))),
    sp.erf(t) + sp.loggamma(t) + sp.atan(t) ** t + sp.sqrt(t) / sp.cosh(tr(A)) - sp.pi,
    sv.grad(sp.log(det(S + A * A.T)), A),
    sv.expectation(scalar(x.T * A * x), x, G.T * y, S),
    sp.Matrix([[t, 1], [0, t**2]]),
    I,
    A.T,
    sp.Integer(3),
]


def draw(rows, cols, batch=()):
    rng = np.random.default_rng(0)
    g, a, s, d, v, w = (
        rng.normal(size=(*batch, *shape)) / math.sqrt(cols)
        for shape in [(rows, cols), (cols, cols), (cols, cols), (cols, 1), (cols, 1), (rows, 1)]
    )
    eye = np.eye(cols)
    return [g, a + 2 * eye, s @ s.mT + eye, (d + np.sign(d)) * eye, v, w, rng.uniform(1, 2, batch)]


@pytest.fixture(scope="module")
def everything():
    return NumpyFunction(Formula(ARGS, OPERATIONS, ASSUME), as_written=True)


def assert_close(values, references):
    for e, value, reference in zip(OPERATIONS, values, references, strict=True):
        tolerance = 1e-10 * np.abs(reference).max()
        np.testing.assert_allclose(value, reference, 0, tolerance, err_msg=str(e), strict=True)


@pytest.mark.parametrize("shape", [(1, 1), (2, 4), (5, 3)])
def test_operations_agree_with_mpmath(everything, shape):
    inputs = draw(*shape)
    exact = sv.lambdify(ARGS, OPERATIONS, ASSUME, "mpmath")(*inputs)
    exact = [np.array(v.tolist() if hasattr(v, "rows") else v, dtype=float) for v in exact]
    assert_close(everything(*inputs), exact)
    assert_close([sv.lambdify(ARGS, e, ASSUME)(*inputs) for e in OPERATIONS], exact)


@pytest.mark.parametrize(
    ("shape", "count"), [((2, 3), 14), ((3, 2), 2), ((3, 8), 12), ((2, 25), 12)]
)
@pytest.mark.parametrize("varying", ["GASDxyt", "xy", "St", "AD"])
def test_a_batch_agrees_with_a_loop(everything, shape, count, varying):
    stacks = draw(*shape, (count,))
    inputs = [z if arg.name in varying else z[0] for arg, z in zip(ARGS, stacks)]
    before = [z.copy() for z in inputs]
    values = everything(*inputs)
    assert all(map(np.array_equal, inputs, before))
    last = [z[-1 if arg.name in varying else 0] for arg, z in zip(ARGS, stacks)]
    assert_close([value[-1] for value in values], everything(*last))


@pytest.mark.parametrize("arrange", [np.array, np.asfortranarray, lambda z: z.repeat(2, 1)[:, ::2]])
def test_inputs_are_only_read_and_results_are_new(everything, arrange):
    *matrices, number = draw(3, 34)
    inputs = list(map(arrange, matrices))
    for matrix in inputs:
        matrix.flags.writeable = False
    values = everything(*inputs, number)
    assert all(map(np.array_equal, inputs, matrices))
    assert not any(np.shares_memory(value, matrix) for value in values for matrix in inputs)
    assert_close(values, everything(*matrices, number))


def test_equal_results_do_not_share_memory():
    assert not np.shares_memory(*sv.lambdify(A, (A * A, A * A))(np.eye(2)))


def test_vectors_go_back_as_they_came():
    f = sv.lambdify([G, x, y], (G * x + y, (y.T * G, y.T * y)))
    vector, (row, number) = f([[1, 2], [3, 4], [5, 6]], [1, 1], (1, 0, 2))
    assert (vector.tolist(), row.tolist(), number) == ([4, 7, 13], [11, 14], 5)
    assert vector.dtype == float and isinstance(number, float)
    vector, (row, number) = f(np.ones((3, 2)), np.ones((2, 1)), np.ones(3))
    assert (vector.shape, row.shape, number.shape) == ((3, 1), (1, 2), (1, 1))


@pytest.mark.parametrize(
    ("matrix", "vector", "result"),
    [
        ((7, 1, 3, 2), (5, 2), (7, 5, 3)),
        ((3, 2), (5, 2, 1), (5, 3, 1)),
        ((1, 3, 2), (2,), (1, 3)),
        ((3, 1), (5, 1), (5, 3)),
        ((3, 1), (1, 1), (3, 1)),
        ((0, 3, 2), (2,), (0, 3)),
    ],
)
def test_batch_axes_broadcast(matrix, vector, result):
    value = sv.lambdify([G, x], G * x)(np.ones(matrix, int), np.ones(vector, np.float32))
    np.testing.assert_array_equal(value, np.full(result, float(matrix[-1])), strict=True)


def test_integers_do_not_overflow():
    assert sv.lambdify(A, A**2)(np.array([[2**40]])) == 2.0**80


@pytest.mark.parametrize("backend", ["numpy", "mpmath"])
@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ((np.eye(3), np.ones(2)), ShapeError, r"x has shape \(2,\), .* n×1, with n = 3 from S"),
        ((np.ones((2, 3)), np.ones(2)), ShapeError, r"S has shape \(2, 3\), but must be n×n$"),
        ((np.ones(2), np.ones(2)), ShapeError, "S has shape"),
        ((np.ones((0, 0)), []), ShapeError, "S has shape"),
        ((np.ones((4, 2, 2)), np.ones((3, 2))), ShapeError, "x has .* do not broadcast"),
        ((np.eye(2), [1j, 1]), (TypeError, ValueError), "x must be a .*real number"),
        ((np.eye(2), [[1], [1, 2]]), ValueError, "x must be a .*real number"),
        ((np.eye(2), None), (TypeError, ValueError), "x must be a .*real number"),
        ((np.eye(2),), TypeError, "missing .*'x'"),
        (([[1, 2], [2, 1]], [1, 1]), np.linalg.LinAlgError, "S is declared positive definite"),
        (([[1, 1], [1, 1]], [1, 1]), np.linalg.LinAlgError, "S is declared positive definite"),
        (([np.eye(2)] * 20 + [-np.eye(2)], [1, 1]), np.linalg.LinAlgError, "S is declared pos"),
        (([[2, 1], [0, 2]], [1, 1]), ValueError, "S is declared"),
    ],
)  # fmt: skip
def test_bad_input_names_the_argument(backend, values, error, message):
    with pytest.raises(error, match=message):
        sv.lambdify([S, x], inv(S) * x, sv.spd(S), backend)(*values)


@pytest.mark.parametrize("backend", ["numpy", "mpmath"])
def test_other_broken_promises(backend):
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        sv.lambdify(A, inv(A), backend=backend)([[3, 6], [1, 2]])
    with pytest.raises(ValueError, match=r"^t (must|does not)"):
        sv.lambdify(t, 1 / t, backend=backend)(0)
    with pytest.raises(ValueError, match=r"^D .*diagonal"):
        sv.lambdify(D, inv(D), sv.diagonal(D), backend)([[1, 1], [1, 2]])
    with pytest.raises(ShapeError, match=r"needs m < n, but G has shape \(2, 2\)"):
        sv.lambdify(G, G.T, m < n, backend)(np.eye(2))


@pytest.mark.parametrize(
    "value",
    [
        np.diag([1] * 40 + [-1]),
        np.eye(20) + np.rot90(np.eye(20)) * 2,
        [np.eye(2)] * 20 + [-np.eye(2)],
        [[[1, 2], [2, 1]]] * 20,
        [[1, 0, 0], [0, 2, 1], [0, 0, 2]],
    ],
)
def test_a_matrix_that_is_never_factored_is_still_checked(value):
    with pytest.raises(ValueError, match=r"^S is declared"):
        sv.lambdify(S, S * S, sv.spd(S))(value)


def test_matrices_of_mpmath_and_sympy_are_arrays_too():
    f = sv.lambdify([A, x], A * x)
    assert f(mpmath.matrix([[1, 2], [3, 4]]), sp.Matrix([1, 1])).tolist() == [[3], [7]]


def test_bad_formulas_are_refused_at_once():
    with pytest.raises(ValueError, match="depends on x"):
        sv.lambdify([A], A * x)
    with pytest.raises(ValueError, match="no argument gives the size k"):
        sv.lambdify([A], A**k)
    with pytest.raises(ValueError, match="A is listed twice"):
        sv.lambdify([A, A], A)
    with pytest.raises(TypeError, match="expected a SymPy expression"):
        sv.lambdify([A], "A")
    with pytest.raises(ShapeError, match="cannot multiply"):
        sv.lambdify([A, G], A * G)
    with pytest.raises(ValueError, match="backend"):
        sv.lambdify([A], A, backend="jax")


def test_sizes_come_from_shapes_and_from_arguments():
    assert sv.lambdify([A, k], A**k)([[2]], 10) == 1024
    joint = sp.MatrixSymbol("J", n + k, n + k)
    assert sv.lambdify([joint, x], k * x)(np.eye(5), [1, 1]).tolist() == [3, 3]
    with pytest.raises(ValueError, match="k is a size"):
        sv.lambdify([A, k], A**k)([[2]], 0.5)


def test_determinants_and_densities_do_not_overflow():
    density = sp.exp(-scalar(x.T * inv(S) * x) / 2) / sp.sqrt((2 * sp.pi) ** n * det(S))
    e = sp.log(det(S)), det(S) / det(t * S), sp.log(density), sp.log(density + sp.exp(-t * 10**4))
    values = sv.lambdify([S, x, t], e, sv.spd(S))(1e10 * np.eye(200), np.zeros(200), 2)
    log_density = -100 * math.log(2e10 * math.pi)
    assert values == pytest.approx(
        [2000 * math.log(10), 2.0**-200, log_density, log_density], 1e-11, 0
    )
    assert sv.lambdify(A, det(A))([[1, 2], [2, 4]]) == 0


NAMES = [
    r"\Sigma_{0}", "Sigma_0", "lambda", "np", "single", "M1", "L1", "θ", "1", "", "ﬁ", "fi", "T",
    "x): raise SystemExit #", "a\nimport os", '"""', "{0}", "__debug__", "formula", "\0",
]  # fmt: skip


@pytest.mark.parametrize("backend", ["numpy", "mpmath"])
def test_any_name_works_and_stays_a_name(backend):
    symbols = [sp.MatrixSymbol(name, n, n) for name in NAMES]
    matrices = np.random.default_rng(0).normal(size=(len(NAMES), 2, 2))
    f = sv.lambdify(symbols, sv.let("\nraise SystemExit", sp.MatMul(*symbols)), backend=backend)
    value = np.array(f(*matrices).tolist(), dtype=float)
    np.testing.assert_allclose(value, np.linalg.multi_dot(matrices), rtol=1e-10)


def test_the_source_runs_on_its_own():
    f = sv.lambdify([S, x], inv(S) * x, sv.spd(S))
    assert "cholesky(S)" in inspect.getsource(f) and str(inspect.signature(f)) == "(S, x)"
    inputs = {"S": np.diag([1.0, 4.0]), "x": np.ones((2, 1))}
    value, scope = f(**inputs), {}
    exec(f.source, scope)
    assert scope["formula"](**inputs)[0].tolist() == value.tolist() == [[1], [0.25]]


def test_mpmath_follows_the_working_precision():
    f = sv.lambdify([A, t], (inv(A), sp.sqrt(t)), backend="mpmath")
    hilbert = [[Fraction(1, i + j + 1) for j in range(14)] for i in range(14)]
    for digits in (15, 80):
        with mpmath.workdps(digits):
            inverse, root = f(hilbert, "0.2")
            assert inverse[0, 0] == 196 and abs(root**2 * 5 - 1) < 10 * mpmath.eps
    inverse, root = f(sp.Matrix([[sp.Rational(1, 4)]]), [4, mpmath.mpf(9)])
    assert inverse.tolist() == [[[4]], [[4]]] and root.tolist() == [2, 3]


def test_mpmath_does_not_invert_the_rounding_of_an_exact_zero():
    leftover = (sp.Identity(m) - G * sv.pinv(G)) * y
    assert sv.lambdify([G, y], sv.pinv(leftover), backend="mpmath")([[0.1, 0.7]], [1])[0] == 0


def test_mpmath_is_not_fooled_by_cancellation():
    f = sv.lambdify([A, t], inv(A) - inv(A + t * I), backend="mpmath")
    assert float(f([[3]], 1e-200)[0]) == pytest.approx(1e-200 / 9, 1e-14, 0)
