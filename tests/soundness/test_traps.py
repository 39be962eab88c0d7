"""Claims that once got a wrong verdict or crashed, and their near relations."""

import pytest
import sympy as sp

import symverify as sv
from symverify.prove.search import prove

k, m, n = sp.symbols("k m n", integer=True, positive=True)
A, C, D = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("C", m, m), sp.MatrixSymbol("D", n - m, n - m)
u, v, row = sp.MatrixSymbol("u", n, 1), sp.MatrixSymbol("v", n, 1), sp.MatrixSymbol("r", 1, n)
x, y = sp.symbols("x y", real=True)
t, q = sp.Symbol("t", positive=True), sp.Symbol("q", negative=True)
z, even = sp.Symbol("z", complex=True), sp.Symbol("e", even=True, positive=True)
E, oblong = sp.MatrixSymbol("E", even, even), sp.MatrixSymbol("R", 2, 3)
stacked = sp.BlockMatrix([[u], [v]])
eq, det, tr, kron = sv.equal, sp.Determinant, sp.Trace, sp.KroneckerProduct


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        # A side such as n - m is never negative, though as an exponent it looks as if it could be.
        (sv.invertible(det(x * D)), [sv.invertible(D)]),
        (sv.invertible(A), [eq(det(kron(A, D)), y)]),
        (eq(A, 0), [eq(det(x * D), y), eq(x * A, 0)]),
        (sv.invertible(A ** (k - m)), [k > m]),
        (sv.invertible(A ** (k - 2)), []),
        (eq(row[n - 1, 0], 0), []),
        (eq(sv.grad(det(A), A), det(A) * sv.pinv(A).T), []),
        (eq(sv.limit(t * sp.log(t) / t**2, t, 0), 0), []),
    ],
)
def test_a_false_claim_has_no_proof_even_without_the_refuter(claim, assume):
    result = sv.verify(claim, assume)
    assert result.verdict == "refuted"
    assert prove(result.problem, thorough=True) is None


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        # Defined, although the conditions that would ensure it fail.
        (eq(x**t, 0), [eq(x, 0)]),
        (eq(x**y, x * x), [eq(y, 2), sv.leq(x, -1)]),
        (eq(sp.gamma(q + 1), q * sp.gamma(q)), []),
        (eq(sv.derivative(x * sp.Abs(x), x), 0), [eq(x, 0)]),
        (eq(A ** (k - m) * A * A, 0), [k > m, eq(A * A, 0)]),
        (eq(sp.DiagonalMatrix(oblong), sp.DiagonalMatrix(oblong)), []),
        # True only because of what a symbol declares.
        (eq(det(-E), det(E)), []),
        (sv.leq(2, sp.Symbol("p", prime=True)), []),
        (sv.invertible(sp.Symbol("w", irrational=True) - 1), []),
    ],
)
def test_a_true_claim_is_neither_refuted_nor_ill_formed(claim, assume):
    assert sv.verify(claim, assume, timeout=0.5).verdict in ("proved", "tested", "unknown")


@pytest.mark.parametrize("claim", [eq(sp.conjugate(z), z), eq(sp.Abs(z) ** 2, z**2)])
def test_a_complex_symbol_is_not_taken_for_a_real_one(claim):
    assert sv.verify(claim).verdict == "unknown"


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        (sv.psd(C), [sp.Eq(m, n**2), eq(C, kron(A * A.T, A * A.T))]),
        (eq(tr(A), 2 * tr(C)), [sp.Eq(m, n / 2), eq(A, sp.BlockMatrix([[C, C], [C, C]]))]),
        (eq(tr(A), tr(C)), [sp.Eq(2 * m, 2 * n), eq(A, C)]),
        (eq(tr(A), tr(C)), [m <= n, n <= m, eq(A, C)]),
        (eq(0.1 * A + 0.2 * A, 0.3 * A), []),
        (eq(1 / 3 * A, A / 3), []),
        (eq(sp.log(t, 2, evaluate=False), sp.log(t) / sp.log(2)), []),
        (eq(sv.hessian(stacked.T * stacked, u), 2 * sp.Identity(n)), []),
    ],
)
def test_other_spellings_of_a_true_claim_are_proved(claim, assume):
    assert sv.verify(claim, assume).verdict == "proved"
