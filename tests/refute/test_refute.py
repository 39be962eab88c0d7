import pytest
import sympy as sp

import symverify as sv
from symverify.errors import OutOfTime, time_limit
from symverify.language.statements import hypotheses, statement
from symverify.refute.domain import Domain
from symverify.refute.search import Search, exported
from symverify.terms import graph as g
from symverify.terms.evaluate import holds, is_defined
from symverify.terms.facts import Problem, fact
from symverify.terms.from_sympy import read
from symverify.terms.sizes import size

k, m, n = sp.symbols("k m n", integer=True, positive=True)
A, B, C, P, Q = (sp.MatrixSymbol(name, n, n) for name in "ABCPQ")
G, X = sp.MatrixSymbol("G", m, n), sp.MatrixSymbol("X", n, m)
u, v, y = sp.MatrixSymbol("u", n, 1), sp.MatrixSymbol("v", n, 1), sp.MatrixSymbol("y", m, 1)
Se = sp.MatrixSymbol("Se", m, m)
I, Z = sp.Identity(n), sp.ZeroMatrix(n, n)
a, b = sp.symbols("a b", real=True)
t = sp.Symbol("t", positive=True)
eq, inv, det, tr = sv.equal, sv.inv, sp.Determinant, sp.Trace


def problem(claim, assume=()):
    return read(statement(claim), hypotheses(assume))[0]


def searched(claim, assume=()):
    search = Search(problem(claim, assume))
    search.quick()
    search.thorough()
    return search


def counterexample(claim, assume=()):
    search = searched(claim, assume)
    found, _ = exported(search.domain.problem, search.counterexample)
    return {name: x.tolist() if hasattr(x, "tolist") else x for name, x in found.items()}


def test_the_printed_gradient_fails_at_size_one():
    misfit = y - G * u
    potential = sv.scalar(misfit.T * inv(Se) * misfit) + sv.scalar((u - v).T * inv(P) * (u - v))
    claim = eq(sv.grad(potential / 2, u), G.T * Se * (G * u - y) + P * (u - v))
    found = counterexample(claim, [sv.spd(Se), sv.spd(P)])
    ones = {"G": [[1]], "P": [[1]], "u": [[1]]}
    assert found == {"m": 1, "n": 1, "Se": [[2]], "y": [[0]], "v": [[0]], **ones}


def test_the_limit_covariance_is_singular_in_two_dimensions():
    Q1, Q2 = sp.MatrixSymbol("Q1", m + k, m), sp.MatrixSymbol("Q2", m + k, k)
    S = sp.MatrixSymbol("S", m + k, m + k)
    whole = sp.BlockMatrix([[Q1, Q2]])
    assume = [sv.spd(S), eq(whole.T * whole, sp.Identity(m + k))]
    found = counterexample(sv.invertible(Q2 * inv(Q2.T * inv(S) * Q2) * Q2.T), assume)
    assert sorted([found.pop("Q1"), found.pop("Q2")]) == [[[0], [1]], [[1], [0]]]
    assert found == {"k": 1, "m": 1, "S": [[1, 0], [0, 1]]}


@pytest.mark.parametrize(
    ("claim", "assume", "expected"),
    [
        (eq(det(inv(A)), det(A)), [], {"n": 1, "A": [[2]]}),
        (eq(sv.sqrtm(A * A), A), sv.symmetric(A), {"n": 1, "A": [[-1]]}),
        (eq(tr(G * sv.pinv(G)), m), [], {"m": 1, "n": 1, "G": [[0]]}),
        (eq(sv.limit(inv(A + t * I), t, 0), sv.pinv(A)), sv.psd(A), {"n": 1, "A": [[0]], "t": 1}),
        (eq(inv(sv.sqrtm(P)) ** 2, P), sv.spd(P), {"n": 1, "P": [[4]]}),  # its root is rational
        (eq(A**2, Z), eq(A**3, Z), {"n": 3, "A": [[0, 1, 0], [0, 0, 1], [0, 0, 0]]}),
        (sv.invertible(A - 17 * I), [], {"n": 1, "A": [[17]]}),
        (sv.leq(tr(A) ** 2, 6 * tr(A.T * A)), [], {"n": 7, "A": sp.eye(7).tolist()}),
        (
            sv.invertible(I + Q),
            [sv.orthogonal(Q), eq(det(Q), 1)],
            {"n": 2, "Q": [[-1, 0], [0, -1]]},
        ),
        # SymPy has dropped the logarithm, which needed det(AB) > 0.
        (
            eq(sp.exp(sp.log(det(A * B))), sp.sqrt(det(A.T * A)) * det(B)),
            [sv.invertible(A), sv.invertible(B)],
            {"n": 1, "A": [[-1]], "B": [[-1]]},
        ),
    ],
)
def test_minimal_counterexamples(claim, assume, expected):
    assert counterexample(claim, assume) == expected


def explicit(e, found):
    """The value in SymPy's own explicit matrices, which share no code with the search."""
    values = {s: found[s.name] for s in e.free_symbols if s.is_Matrix}
    e = e.xreplace({Z: sp.zeros(found["n"]).as_immutable(), **values}).subs(n, found["n"])
    return sp.Matrix(e.doit().as_explicit())


@pytest.mark.parametrize(
    ("claim", "equations", "least"),
    [
        (eq(A**3, Z), [eq(A**4, Z)], 4),
        (eq(A.T, -A), [eq(A * A, -I)], 2),
        (eq(A.T, A), [eq(A * A, 2 * I)], 2),
        (eq(A.T, A), [eq(A * A.T, A.T * A)], 2),
        (eq(B * A, Z), [eq(A * B, Z)], 2),
        (eq(A, Z), [eq(A * B - B * A, A)], 2),
        (eq(Q * P, Z), [eq(P * P, P), eq(Q * Q, Q), eq(P * Q, Z)], 2),
        (eq(A * B, B * A), [eq(M * (A * B - B * A), (A * B - B * A) * M) for M in (A, B)], 3),
        (eq(A**3, Z), [eq(tr(A**j) * I, Z) for j in (1, 2, 3)], 4),
        (eq(B * A * B, B), [eq(A * B * A, A)], 1),
        (eq(A.T * u, u), [eq(A * u, u), eq(u.T * u, sp.Identity(1))], 2),
    ],
)
def test_equations_are_met_exactly(claim, equations, least):
    search = searched(claim, equations)
    found, sides = exported(search.domain.problem, search.counterexample)
    assert found["n"] == least
    assert all(explicit(item.lhs, found) == explicit(item.rhs, found) for item in equations)
    assert sides[0] != sides[1] and sides[0] == explicit(claim.lhs, found)


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        (sv.leq(A * A, B * B), [sv.spd(A), sv.leq(A, B)]),
        (sv.leq(0, tr(A * B * C)), [sv.spd(A), sv.spd(B), sv.spd(C)]),
        (sv.leq(sp.Rational(1, 10**4), (a - sp.Rational(37, 10)) ** 2), []),
        (sv.leq(a + b, sp.Rational(7, 5)), eq(a**2 + b**2, 1)),
        (sv.invertible(A + 7 * u * v.T), sv.invertible(A)),
        (eq(sv.limit(sp.log(det(A + t * I)) - sp.log(t), t, sp.oo), 0), sv.spd(A)),
        (eq(X * G, I), eq(G * X, sp.Identity(m))),
        (eq(A**k, Z), [eq(A ** (k + 1), Z), k > 3]),
        (eq(A * B, B * A), n > 20),
    ],
)
def test_rare_counterexamples_are_found(claim, assume):
    search = searched(claim, assume)
    goal, known = search.domain.problem
    assert holds(goal, search.counterexample) is False
    assert all(holds(item, search.counterexample) for item in known)


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        (eq(sp.log(det(A * B)), sp.log(det(A)) + sp.log(det(B))), []),
        (eq(sv.sqrtm(A) ** 2 * inv(A), I), []),
        (eq(det(I + Q), 0), [sv.orthogonal(Q), eq(det(Q), -1)]),
        (sv.leq(A * P * A.T, P), [sv.spd(P), sv.spd(Q), eq(P, A * P * A.T + Q)]),
        (eq(A * inv(B) * A, B * inv(A) * B), eq(inv(A + B), inv(A) + inv(B))),
        (sv.leq(n, tr(A)), [sv.spd(A), eq(det(A), 1)]),
        (sv.psd(Se), sv.psd(sp.BlockMatrix([[A, G.T], [G, Se]]))),
        (eq(sv.limit(inv(G.T * G + t * I) * G.T, t, 0), sv.pinv(G)), []),
        (eq(sv.grad(det(A), A) * A.T, det(A) * I), []),
    ],
)
def test_a_true_claim_has_an_instance_and_no_counterexample(claim, assume):
    search = Search(whole := problem(claim, assume))
    search.find_instance()
    search.hunt(10_000)
    assert search.counterexample is None and search.trials > 0
    assert is_defined(whole.terms, search.instance)
    assert all(holds(item, search.instance) for item in whole.hypotheses)


def test_a_claim_that_is_defined_nowhere_has_neither():
    search = Search(problem(eq(inv(G.T * G), Z), m < n))
    search.hunt(5000)
    assert (search.instance, search.counterexample, search.trials) == (None, None, 0)


def test_the_search_is_repeatable():
    first, second = (counterexample(eq(tr(A * B * C), tr(A * C * B))) for _ in range(2))
    assert first == second


def recursion(steps, last_sign):
    """The covariance and the information form of a filter."""
    side = size("n")
    start, noise = (g.variable(name, (side, side)) for name in "PR")
    p = j = start
    for step in range(steps):
        p = g.let("P", p - p * g.inv(p + noise) * p + start)
        sign = g.number(last_sign if step == steps - 1 else 1)
        j = g.let("J", g.inv(g.inv(j) + sign * g.inv(noise)) + start)
    return Problem(fact("equal", p, j), (fact("spd", start), fact("spd", noise)))


def test_a_long_recursion_costs_linear_work():
    short, long = Search(recursion(100, 1)), Search(recursion(1000, 1))
    short.quick()
    long.quick()
    assert long.instance and long.trials == 1
    assert long.domain.work < 11 * short.domain.work
    wrong = Search(recursion(1000, -1))
    wrong.quick()
    assert wrong.counterexample.sizes == {"n": 1}


def test_time_is_polled():
    search = Search(problem(eq(A, A.T.T + Z)))
    with pytest.raises(OutOfTime), time_limit(0):
        search.thorough()


def test_running_out_of_time_while_shrinking_keeps_the_counterexample(monkeypatch):
    def late(*_):
        raise OutOfTime

    monkeypatch.setattr(Domain, "ascending_sizes", late)
    search = Search(whole := problem(eq(A * B, B * A)))
    search.quick()
    assert holds(whole.goal, search.counterexample) is False
