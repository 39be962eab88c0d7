import random
import re
from fractions import Fraction

import pytest
import sympy as sp

import symverify as sv
from symverify.terms import graph as g
from symverify.terms.facts import fact
from symverify.terms.from_sympy import Reader
from symverify.terms.names import latex_name
from symverify.terms.printing import latex, text
from symverify.terms.sizes import size

m, n = sp.symbols("m n", integer=True, positive=True)
t, gamma = sp.symbols("t gamma", positive=True)
A, B, S = (sp.MatrixSymbol(name, n, n) for name in ("A", "B", "Sigma_eta"))
x, y = sp.MatrixSymbol("x", n, 1), sp.MatrixSymbol("y", n, 1)
P = sp.MatrixSymbol("P^-", n, n)


@pytest.mark.parametrize(
    ("expression", "as_text", "as_latex"),
    [
        (y - A * x, "y - A*x", "y - A x"),
        (-A - B, "-A - B", "-A - B"),
        (sv.inv(A + B).T, "inv(A + B).T", r"(A + B)^{-\top}"),
        (sv.inv(sv.sqrtm(S)), "inv(sqrtm(Sigma_eta))", r"\Sigma_{\eta}^{-1/2}"),
        (P.T, "P^-.T", r"(P^{-})^{\top}"),
        (A / gamma**2, "A/gamma**2", r"\frac{1}{\gamma^{2}} A"),
        (-3 * t / (2 * gamma), "-3*t/(2*gamma)", r"-\frac{3 t}{2 \gamma}"),
        (1 / (1 - t), "1/(1 - t)", r"\frac{1}{1 - t}"),
        (t / 10**50, "t/10**50", r"\frac{t}{10^{50}}"),
        (1000 * t * 10**3, "1000000*t", "1000000 t"),
        (2 * 3**t, "2*3**t", r"2 \cdot 3^{t}"),
        ((t + 1) ** sp.Rational(3, 2), "(t + 1)**(3/2)", "(t + 1)^{3/2}"),
        (sv.scalar(x.T * A * x) / 2, "scalar(x.T*A*x)/2", r"\frac{1}{2} x^{\top} A x"),
        (sv.scalar(x.T * y) * A, "scalar(x.T*y)*A", r"(x^{\top} y) A"),
        (sv.scalar(x.T * x), "scalar(x.T*x)", r"\|x\|^{2}"),
        (sp.Trace(A) ** 2, "trace(A)**2", r"\left(\operatorname{tr}(A)\right)^{2}"),
        (sp.KroneckerProduct(A * B, A), "kron(A*B, A)", r"(A B) \otimes A"),
        (sp.Identity(m + n), "I(m + n)", "I_{m + n}"),
        (sp.BlockMatrix([[A, B]]), "[[A, B]]", r"\begin{bmatrix} A & B \end{bmatrix}"),
        (sv.let("C_post", A + B) * x, "C_post*x", r"C_{\mathrm{post}} x"),
        (sv.limit(t * A, t, 0), "limit(t*A, t, 0)", r"\lim_{t \to 0^{+}} t A"),
        (sv.grad(x.T * y, x), "grad(scalar(x.T*y), x)", r"\nabla_{x} (x^{\top} y)"),
    ],
)
def test_notation(expression, as_text, as_latex):
    term = Reader([expression]).term(expression)
    assert (text(term), latex(term)) == (as_text, as_latex)


def test_facts():
    a, s = g.variable("A", (size("n"), size("n"))), g.variable("s")
    assert text(fact("leq", a, a.T)) == "A ⪯ A.T"
    assert text(fact("spd", a)) == "A is positive definite"
    assert text(fact("invertible", s)) == "s ≠ 0"
    assert latex(fact("spd", a)) == r"A \succ 0"
    assert latex(fact("symmetric", a)) == r"A\text{ is symmetric}"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("S0", "S_{0}"),
        ("Σ₀", r"\Sigma_{0}"),
        ("lamda", r"\lambda"),
        ("x_hat_k", r"\hat{x}_{k}"),
        ("P_k+1", "P_{k +1}"),
        ("x^a", r"x^{\mathrm{a}}"),
        ("gain", r"\mathit{gain}"),
        (r"\mathbf{K}_{uu}", r"\mathbf{K}_{uu}"),
        (r"C_{\text{post}}", r"C_{\text{post}}"),
        ("x^2", r"{\texttt{x}{\wedge}\texttt{2}}"),
    ],
)
def test_names(name, expected):
    assert latex_name(name) == expected


def test_two_names_never_look_alike():
    assert latex(g.variable("S0") - g.variable("S_0")) == r"S_{0} - {\texttt{S}\_\texttt{0}}"
    assert latex(g.variable("pi") - g.PI) == r"{\texttt{pi}} - \pi"


def test_a_name_is_never_markup():
    pieces = [r"\href", r"\input", r"\)", "<b>", "\x1b", "\n", *"{}$%&#_^x1\\"]
    choose = random.Random(0)
    for _ in range(2000):
        name = "".join(choose.choices(pieces, k=choose.randint(1, 5)))
        shown = re.sub(r"\\[{}$%&#_]", "", latex_name(name))
        assert not re.search(r"\\href|\\input|\\\)|\\\\|<b|[$%&#\x1b\n]", shown), name
        assert shown.count("{") == shown.count("}"), name
        assert text(g.variable(name)).isprintable()


def test_output_is_bounded():
    deep = a = g.variable("A", (size("n"), size("n")))
    for _ in range(3000):
        deep = g.inv(deep * deep.T + a)
    wide = g.add(*(g.variable(f"x{i}") for i in range(5000)))
    for term in (deep, wide, g.number(Fraction(7) ** 9000)):
        assert "…" in text(term) and len(text(term)) < 20_000
        assert r"\cdots" in latex(term) and len(latex(term)) < 40_000
