import pytest
import sympy as sp

import symverify as sv
from symverify.display.safety import is_harmless
from symverify.kernel.check import check
from symverify.language.nodes import Enclosed

n = sp.Symbol("n", integer=True, positive=True)
A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)
I = sp.Identity(n)
TRUE, FALSE = sv.equal(A * (A + B), A**2 + A * B), sv.equal(A * B, B * A)


def test_a_chain_with_right_ends_fails_at_its_wrong_step():
    result = sv.verify(sv.chain(A * (A + B), A**2 + A * B, "swap", A**2 + B * A, A * (A + B)))
    assert result.verdict == "refuted"
    assert [step.verdict for step in result.steps] == ["proved", "refuted", "refuted"]
    assert "step 2" in str(result) and "[swap; refuted]" in str(result)


def test_a_chain_cannot_pass_through_an_undefined_form():
    result = sv.verify(sv.chain(sv.pinv(A) * A, sv.inv(A) * A, I))
    assert [step.verdict for step in result.steps] == ["proved", "proved"]
    assert result.verdict == "refuted"
    assert result.counterexample["A"] == sp.zeros(1)


def test_a_chain_reports_the_conditions_of_its_steps():
    result = sv.verify(sv.chain(B, sv.inv(A) * A * B, B))
    assert result.verdict == "proved"
    assert result.conditions == [sv.invertible(A)]


def test_one_inequality_makes_a_chain_an_inequality():
    derivation = sv.chain(A, "<=", A + B.T * B, B.T * B + A)
    assert derivation.kind == "leq"
    assert sv.verify(derivation).verdict == "proved"


@pytest.mark.parametrize("steps", [(), (A,), ("why", A, B), (A, B, "why"), (A, ">= why", B)])
def test_a_malformed_chain_is_refused(steps):
    with pytest.raises(ValueError):
        sv.chain(*steps)


def test_whatever_depends_on_a_citation_is_cited():
    markov = sv.cited(r"P(X \ge a) \le E[X] / a", by="Markov's inequality")
    last = sv.Claim(TRUE, uses=[sv.Claim(TRUE, uses=[markov])])
    assert (last.verdict, last.passed, last.citations) == ("cited", True, ["Markov's inequality"])
    assert sv.Claim(TRUE, uses=[sv.Claim(TRUE)]).verdict == "proved"


def test_steps_prove_ends_that_are_too_hard_alone():
    a, k, c = sp.symbols("a k c", positive=True)
    b = sp.Symbol("b", positive=True)
    gap = a**2 + b**2 - 2 * a * b * k
    steps = sv.chain(1 - k, "<=", 1 - k**2, "<=", gap / a**2, "<=", c / a**2)
    result = sv.verify(steps, assume=[k <= 1, sv.leq(gap, c)])
    assert result.verdict == "proved"
    check(result.proof)


def test_a_bound_in_the_middle_of_a_chain_makes_it_enclosed():
    bounded = Enclosed("d", 1, 2, "a constant")
    assert sv.Claim(sv.chain(0, "<=", bounded, "<=", 3)).status == "enclosed"


def test_a_citation_does_not_excuse_a_false_statement():
    wrong = sv.cited(FALSE, by="folklore")
    assert (wrong.verdict, wrong.passed) == ("refuted", False)
    dependent = sv.Claim(TRUE, uses=wrong)
    assert (dependent.verdict, dependent.passed) == ("unknown", False)


def test_a_claim_checks_its_arguments_where_it_is_made():
    with pytest.raises(ValueError, match="expect must be one of"):
        sv.Claim(TRUE, expect="true")
    with pytest.raises(TypeError, match="collapsed"):
        sv.Claim(A == B)


@pytest.mark.parametrize("statement", [TRUE, FALSE, sv.equal(A, sp.MatrixSymbol("x", n, 1))])
def test_results_are_math_in_jupyter(statement):
    result = sv.verify(statement)
    assert result._repr_latex_().startswith(rf"$$\begin{{array}}{{ll}} \textbf{{{result.verdict}}}")


def test_a_statement_without_a_term_is_still_shown_in_the_usual_notation():
    theta = sp.MatrixSymbol("θ", n, 1)
    assert "claim   A*θ = θ.T" in str(sv.verify(sv.equal(A * theta, theta.T)))
    assert r"\theta A = A" in sv.verify(sv.equal(theta * A, A))._repr_latex_()


def test_the_steps_of_a_chain_line_up_after_a_short_start():
    lines = str(
        sv.verify(sv.chain(A * (A + B), A**2 + A * B, "<= add I", A * (A + B) + I))
    ).splitlines()
    assert lines[-2].index("=") == lines[-1].index("⪯")


@pytest.mark.parametrize(
    "source",
    [r"\href{x}{y}", r"x\) y", "x$", r"\input{x}", "^^5cinput", "{x", r"\left(x", r"a \\ b", "x%"],
)
def test_only_drawing_commands_are_typeset(source):
    assert not is_harmless(source)
    assert is_harmless(r"\left(\begin{bmatrix} a & \frac{1}{2} \\ \alpha & 1 \end{bmatrix}\right)")
