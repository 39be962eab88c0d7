import random
import threading
from fractions import Fraction

import mpmath
import pytest
import sympy as sp
from flint import arb, ctx, fmpq, fmpq_mat

import symverify as sv
from symverify.terms import graph as g
from symverify.terms.arithmetic import Diverges, Undecided
from symverify.terms.evaluate import Evaluator, Point, holds, is_defined
from symverify.terms.facts import fact
from symverify.terms.from_sympy import Reader
from symverify.terms.reals import ball, entries
from symverify.terms.residues import PRIME, RESIDUES

A, B = sp.MatrixSymbol("A", 2, 2), sp.MatrixSymbol("B", 2, 2)
G = sp.MatrixSymbol("G", 2, 3)
I = sp.Identity(2)
t, x = sp.Symbol("t", positive=True), sp.Symbol("x", real=True)


def term(e):
    e = sp.sympify(e)
    return Reader([e]).term(e)


def point(values):
    def exact(value):
        return fmpq_mat(value) if isinstance(value, list) else fmpq(value)

    return Point({}, {term(symbol): exact(value) for symbol, value in values.items()})


def value(e, values=None):
    return Evaluator(point(values or {})).value(term(e))


def as_sympy(found):
    return [sp.Rational(str(entry)) for entry in entries(found)]


def vec(m):
    return m.T.reshape(len(m), 1)


@pytest.mark.parametrize("seed", range(6))
def test_operations_agree_with_explicit_sympy_matrices(seed):
    rng = random.Random(seed)
    a, b, wide = (sp.randMatrix(2, cols, -1, 2, prng=rng) for cols in (2, 2, 3))
    b = b * b.T + sp.eye(2)
    values = {
        s: [[int(e) for e in row] for row in m.tolist()] for s, m in [(A, a), (B, b), (G, wide)]
    }
    for e, expected in [
        (A**3 * sv.inv(B) - 2 * G * G.T, a**3 * b.inv() - 2 * wide * wide.T),
        (sv.pinv(G), wide.pinv()),
        (sv.pinv(G.T * A * G), (wide.T * a * wide).pinv()),
        (sv.vec(G), vec(wide)),
        (sp.KroneckerProduct(A, G), sp.kronecker_product(a, wide)),
        (sp.HadamardProduct(A, B), a.multiply_elementwise(b)),
        (sp.BlockMatrix([[A, G], [I, G]]), sp.Matrix([[a, wide], [sp.eye(2), wide]])),
        (sp.Trace(A) / sp.Determinant(B) + G[1, 2], [a.trace() / b.det() + wide[1, 2]]),
        (sv.sqrtm(B * B), b),
        (sv.sqrtm(G.T * G * G.T * G), wide.T * wide),
        (sv.grad(sp.Trace(A * B), A), b.T),
    ]:
        assert as_sympy(value(e, values)) == list(expected), e


@pytest.mark.parametrize("rows", [[[2, 1], [1, 3]], [[1, 1], [1, 1]], [[10**9, 1], [1, 1]]])
def test_an_irrational_root_is_enclosed_tightly(rows):
    with mpmath.workdps(120), ctx.workprec(400):
        spectrum, basis = mpmath.eigsy(mpmath.matrix(rows))
        root = basis * mpmath.diag([mpmath.sqrt(abs(e)) for e in spectrum]) * basis.T
        for found, expected in zip(entries(value(sv.sqrtm(A), {A: rows})), root):
            assert found.overlaps(arb(str(expected), "1e-55")) and found.rad() < 1e-20


@pytest.mark.parametrize(
    ("kind", "rows", "expected"),
    [
        ("psd", [[1, 1], [1, 1]], True),
        ("spd", [[1, 1], [1, 1]], False),
        ("psd", [[0, 1], [1, 0]], False),
        ("psd", [[0, 0], [0, -1]], False),
        ("psd", [[0, 1], [1, 5]], False),
        ("psd", [[1, 1], [-1, 1]], False),
        ("spd", [[2, 1], [1, 1]], True),
        ("orthogonal", [[0, 1], [1, 0]], True),
        ("orthogonal", [[1, 1], [-1, 1]], False),
        ("diagonal", [[1, 0], [1, 1]], False),
        ("invertible", [[1, 2], [2, 4]], False),
        ("full_row_rank", [[1, 2], [2, 5]], True),
    ],
)
def test_properties(kind, rows, expected):
    assert holds(fact(kind, term(A)), point({A: rows})) is expected


def test_constants_are_compared_at_rising_precision():
    near_pi = g.number(Fraction(str(sp.N(sp.pi, 400))[:300]))
    assert holds(fact("less", near_pi, g.PI), Point()) is True
    assert holds(fact("leq", g.PI, near_pi), Point()) is False
    assert holds(fact("equal", term(sp.log(6)), term(sp.log(2) + sp.log(3))), Point()) is None
    assert holds(fact("equal", g.function("log", g.number(1)), g.number(0)), Point()) is True


def test_an_enclosed_constant_decides_only_what_its_whole_interval_does():
    c = g.enclosed("c", Fraction(1, 3), Fraction(1, 2), "id")
    answers = [holds(fact("less", c, g.number(Fraction(k, 10))), Point()) for k in (3, 4, 6)]
    assert answers == [False, None, True]


@pytest.mark.parametrize(
    "e",
    [
        sv.inv(A),
        sv.sqrtm(-A),
        sv.sqrtm(B),
        sp.log(x),
        1 / x,
        sp.sqrt(x - 1),
        sv.derivative(sp.Abs(x), x),
        sv.limit(sv.inv(t * A), t, 0),
    ],
)
def test_an_undefined_point_is_neither_true_nor_false(e):
    at = point({A: [[1, 1], [1, 1]], B: [[2, 1], [0, 2]], x: 0})
    assert holds(fact("equal", term(e), term(e)), at) is None
    assert is_defined([term(e)], at) is False


def test_residues_never_mistake_a_multiple_of_the_prime_for_zero():
    at = Evaluator(point({x: PRIME}), RESIDUES)
    assert at.holds(fact("equal", term(x), g.number(0))) is None
    assert at.holds(fact("equal", term(x), g.number(1))) is False
    with pytest.raises(Undecided):
        at.value(term(1 / x))


@pytest.mark.parametrize(
    ("body", "to", "expected"),
    [
        (sp.log(1 + 3 * t) / t, 0, 3),
        ((sp.sqrt(4 + t) - 2) / t, 0, sp.Rational(1, 4)),
        ((1 - sp.cos(t)) / t**2, 0, sp.Rational(1, 2)),
        (t * sp.log(t), 0, 0),
        (t**t, 0, 1),
        (sp.Abs(t - 1) / (t - 1), 1, 1),
        ((1 + 2 / t) ** t, sp.oo, sp.exp(2)),
        (t**50 * sp.exp(-t), sp.oo, 0),
        (sp.sqrt(t**2 + t) - t, sp.oo, sp.Rational(1, 2)),
        (sp.log(2 * t + 1) - sp.log(t), sp.oo, sp.log(2)),
        (sp.sin(t) / t, sp.oo, 0),
        (sp.tanh(t + 1), 0, sp.tanh(1)),
        (sp.sqrt(x**2 + 1) / x, -sp.oo, -1),
    ],
)
def test_scalar_limits(body, to, expected):
    (variable,) = body.free_symbols
    found = ball(value(sv.limit(body, variable, to)))
    assert abs(found - arb(str(sp.N(expected, 30)))) < 1e-14


def test_matrix_limits_at_a_singular_point():
    values = {A: [[1, 1], [1, 1]]}
    assert as_sympy(value(sv.limit(t * sv.inv(A + t * I), t, 0), values) * 2) == [1, -1, -1, 1]
    assert as_sympy(value(sv.limit(t * sv.pinv(t * A), t, 0), values) * 4) == [1, 1, 1, 1]
    assert as_sympy(value(sv.limit(sv.sqrtm(2 * A + t * I), t, 0), values)) == [1, 1, 1, 1]


@pytest.mark.parametrize("body", [1 / t, sp.log(t), sp.exp(1 / t) * t**9, sv.inv(t * I)])
def test_a_limit_that_diverges_makes_a_statement_false(body):
    e = sv.limit(body, t, 0)
    with pytest.raises(Diverges):
        value(e)
    assert holds(fact("equal", term(e), term(e)), Point()) is False


def test_divergence_shows_nothing_where_the_rest_is_undefined():
    statement = fact("equal", term(sv.limit(1 / t, t, 0)), term(1 / x))
    assert holds(statement, point({x: 0})) is None
    assert holds(fact("equal", statement.args[0], g.INFINITY), Point()) is None


@pytest.mark.parametrize("body", [sp.sin(1 / t), sp.exp(sp.exp(1 / t)), sp.log(-sp.log(t))])
def test_a_limit_out_of_reach_is_undecided(body):
    with pytest.raises(Undecided):
        value(sv.limit(body, t, 0))


def test_values_that_square_a_thousand_times_stay_short():
    deep = term(x)
    for _ in range(1000):
        deep = g.let("y", deep * deep)
    assert holds(fact("spd", deep), point({x: 1})) is True
    assert holds(fact("less", deep, g.number(1)), point({x: 3})) is False


def test_threads_leave_the_global_precision_as_it_was():
    before, answers = ctx.prec, []
    statement = fact("equal", term(sp.log(6)), term(sp.log(2) + sp.log(3)))

    def work():
        answers.extend(holds(statement, Point()) for _ in range(20))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert answers == [None] * 80 and ctx.prec == before


def test_a_derivative_needs_no_formula():
    singular, k = {A: [[1, 2], [2, 4]]}, sp.Symbol("k", integer=True, positive=True)
    assert as_sympy(value(sv.grad(sp.Determinant(A), A), singular)) == [4, -2, -2, 1]
    at = point({A: [[1, 1], [0, 1]], B: [[0, 0], [1, 0]], x: 0})._replace(sizes={"k": 2})
    assert as_sympy(Evaluator(at).value(term(sv.derivative((A + x * B) ** k, x)))) == [1, 0, 2, 1]
    u = sp.MatrixSymbol("u", 2, 1)
    cubes = sv.scalar(u.T * sp.HadamardProduct(u, u))
    assert as_sympy(value(sv.hessian(cubes, u), {u: [[1], [2]]})) == [6, 0, 0, 12]


def test_the_slope_of_a_root_solves_sylvesters_equation():
    values = {A: [[1, 0], [0, 4]], B: [[2, 3], [3, 8]], x: 0}
    assert as_sympy(value(sv.derivative(sv.sqrtm(A + x * B), x), values)) == [1, 1, 1, 2]


def test_a_pseudo_inverse_has_no_slope_where_its_rank_drops():
    with pytest.raises(Undecided):
        value(sv.derivative(sv.pinv(x * A), x), {A: [[1, 0], [0, 1]], x: 0})


def test_a_limit_may_stand_inside_a_derivative():
    assert value(sv.derivative(x * sv.limit(t / (2 * t + 1), t, sp.oo), x), {x: 5}) == fmpq(1, 2)
