"""`sv.parse` reads back what symverify prints, and no text makes the reader crash or hang."""

import random
import re

import pytest
import sympy as sp

import symverify as sv
from symverify.terms.from_sympy import Reader
from symverify.terms.printing import latex

m, n = sp.symbols("m n", integer=True, positive=True)
t, gamma = sp.symbols("t gamma", positive=True)
SQUARES = [sp.MatrixSymbol(name, n, n) for name in ("A", "T", "Sigma_eta", "P^-", "C_post", "S0")]
COLUMNS = [sp.MatrixSymbol(name, n, 1) for name in ("x", "d", "theta_hat")]
G = sp.MatrixSymbol("G", m, n)
A, x = SQUARES[0], COLUMNS[0]
SYMBOLS = [*SQUARES, *COLUMNS, G, t, gamma]

WORDS = re.findall(
    r"\S+",
    r"""A B x y \Sigma \alpha d N E I 0 1 2 0.5 + - = = := \le \succ \in \sim \propto , . & \\ / '
    ( ) ( ) [ ] { } | \| ^ _ ^T ^{-1} ^2 ^* _k \frac \sqrt \hat \mathbf \mathcal \text{and} \cdot
    \times \otimes \left \right \langle \rangle \log \det \tr \exp \nabla \partial \sum \lim \to
    \quad \begin{bmatrix} \end{bmatrix} \begin{aligned} \end{aligned} \mathbb{R} \def \newcommand
    \over \underbrace \overset \color \text{const} % # $ é ⁻¹ ²""",
)
SEEDS = [
    r"\left( A + B \right)^{-1} = A^{-1} - A^{-1} B ( A + B )^{-1}",
    r"\nabla_x \| A x - y \|^2 = 2 A^T ( A x - y )",
    r"\frac { \partial \log | A | } { \partial A } = A^{-T}",
    r"\begin{bmatrix} A & B \\ 0 & I \end{bmatrix} x \sim \mathcal N ( 0 , \Sigma )",
]


def scalar(rng, depth):
    if not depth:
        return rng.choice([t, gamma, n, sp.Integer(3), sp.Rational(-1, 2), sp.pi])
    a, b, square = scalar(rng, depth - 1), scalar(rng, depth - 1), matrix(rng, depth - 1)
    form = sv.scalar(rng.choice(COLUMNS).T * square * rng.choice(COLUMNS))
    return rng.choice(
        [a + t, a * b, a / (t + 1), sp.exp(a), sp.Trace(square), sp.Determinant(square), form]
    )


def matrix(rng, depth):
    if not depth:
        return rng.choice([*SQUARES, G.T * G, x * COLUMNS[1].T])
    a, b = matrix(rng, depth - 1), matrix(rng, depth - 1)
    return rng.choice(
        [a + b, a - t * b, a * b, a.T, sv.inv(a), sv.pinv(a), sv.sqrtm(a), a + sp.Identity(n),
         a**2, sp.HadamardProduct(a, b), scalar(rng, depth - 1) * a]
    )  # fmt: skip


def read_back(expression):
    return sv.parse(latex(Reader([expression]).term(expression)), SYMBOLS)


@pytest.mark.parametrize("make", [scalar, matrix])
def test_what_is_printed_reads_back_equal(make):
    rng = random.Random(0)
    for _ in range(40):
        expression = make(rng, 2)
        again = read_back(expression)
        assert again == expression or sv.verify(sv.equal(again, expression)).verdict == "proved"


@pytest.mark.parametrize(
    "expression",
    [
        sv.grad(x.T * A * x, x),
        sv.hessian(x.T * A * x, x),
        sv.derivative(sv.inv(A + t * A.T), t),
        sv.limit(sv.inv(A + t * sp.Identity(n)), t, 0),
        sv.expectation(x * x.T, x, COLUMNS[1], SQUARES[2]),
        sp.KroneckerProduct(A * A.T, G) * sv.vec(A),
        sp.BlockMatrix([[A, G.T], [G, sp.ZeroMatrix(m, m)]]),
        t / 10**12,
    ],
    ids=str,
)
def test_every_kind_of_expression_reads_back(expression):
    reader = Reader(SYMBOLS)
    assert reader.term(read_back(expression)) is reader.term(expression)


def test_products_keep_their_order():
    assert sv.verify(sv.parse("A B = B A")).verdict == "refuted"
    assert sv.verify(sv.parse(r"(A B)^\top = B^\top A^\top")).verdict == "proved"


def test_shapes_may_be_declared():
    assert sv.parse(r"G^T G, \quad G \in \mathbb{R}^{m \times n}").shape == (n, n)
    with pytest.raises(ValueError, match="cannot multiply"):
        sv.parse(r"G G, \quad G \in \mathbb{R}^{m \times n}")


def garbled(rng):
    words = rng.choice(SEEDS).split() if rng.random() < 0.7 else rng.choices(WORDS, k=8)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(words))
        words[place : place + rng.randint(0, 1)] = rng.choices(WORDS, k=rng.randint(0, 2)) or ["x"]
    return " ".join(words)


def test_any_text_is_parsed_or_refused():
    rng, parsed = random.Random(1), 0
    for _ in range(1000):
        try:
            sv.parse(garbled(rng))
            parsed += 1
        except ValueError as refusal:
            assert str(refusal)
    assert 50 < parsed < 700


@pytest.mark.parametrize("name", ["a.tex", "a.md", "a.rst"])
def test_any_document_is_checked_to_its_end(check, name):
    rng = random.Random(name)
    form = ".. math:: {}" if name == "a.rst" else r"\[ {} \]"
    for _ in range(5):
        formulas = [re.sub(r"\\def|\\newcommand|[%$]", "", garbled(rng)) for _ in range(4)]
        text = "\n\n".join(map(form.format, [*formulas, "(U V)^T = V^T U^T"]))
        findings = check(text, name, timeout=0.3)
        assert "(U V)" in findings[-1].source
        assert not [finding for finding in findings if "could not be checked" in finding.reason]
