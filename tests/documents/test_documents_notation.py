"""Each notation is read as its author means it: the true formula is proved, and its slip is not."""

import pytest

TRANSPOSES = [
    "^T", "^{T}", r"^\top", r"^{\top}", r"^\intercal", r"^\mathrm{T}", r"^{\mathsf T}",
    r"^{\rm T}", r"^\text{T}", r"^{\!\top}", "'", r"^\prime", "^*", "^t", "ᵀ",
]  # fmt: skip

# A true formula, a part of it, and a slip in that part.
FORMULAS = {
    "inverse transpose": (r"(AB)^{-\top} = A^{-\top} B^{-\top}", r"A^{-\top}", "A^{-1}"),
    "scripts in either order": (r"(A_k B_k)^{-1} = B^{-1}_k A_k^{-1}", "A_k^{-1}", "A_k"),
    "root": (r"\Sigma^{-1/2} \Sigma \Sigma^{-1/2} A B = A B", r"} \Sigma ", r"} \Sigma^2 "),
    "labels": (r"(P^- + P^+) x^* = P^- x^* + P^+ x^*", "x^* +", "x^* -"),
    "word subscripts": (
        r"(C_{\text{post}} C_\mathrm{pr})^{-1} = C_\text{pr}^{-1} C_{post}^{-1}",
        "post}^{-1}",
        "post}",
    ),
    "bold": (
        r"(\mathbf{AB})^\top \bm x = \mathbf B^\top {\bf A}^\top \boldsymbol{x}",
        r"B^\top",
        "B^{-1}",
    ),
    "accents": (
        r"\hat{A} (\bar x - \tilde x) = \hat A \bar{x} - \widehat{A} \tilde{x}",
        "} -",
        "} +",
    ),
    "fractions": (r"\frac{A + B}{2 \sigma^2} = \tfrac12 \sigma^{-2} (A + B)", "{-2}", "2"),
    "norm": (r"\|Ax - b\|_2^2 = x^T A^T A x - 2 b^T A x + b^T b", "- 2", "+ 2"),
    "doubled bars": (r"||Ax - b||^2 = (Ax - b)^T (Ax - b)", "T (Ax -", "T (Ax +"),
    "weighted norm": (r"\|x - m\|_{C^{-1}}^2 = (x - m)^T C^{-1} (x - m)", "} (x -", "} (x +"),
    "whitened norm": (
        r"\lVert C^{-1/2} (x - m) \rVert^2 = (x - m)^T C^{-1} (x - m)",
        "C^{-1} ",
        "C ",
    ),
    "Frobenius norm": (r"\|A - B\|_F^2 = \mathrm{tr}((A - B)^T (A - B))", "T (A -", "T (A +"),
    "inner product": (r"\langle A x, y \rangle = \langle x, A^T y \rangle", "A^T", "A^{-1}"),
    "trace": (r"\operatorname{Tr}(ABC) = \text{tr}(CAB)", "CAB", "CBA"),
    "determinant": (r"\det(I + AB) = |I + BA|", "I + BA", "I - BA"),
    "log determinant": (r"\log |AB^{-1}| = \log |A| - \ln \det B", "| -", "| +"),
    "blocks": (
        r"\begin{pmatrix} A & B \\ 0 & D \end{pmatrix}^{-1} = \left[\begin{array}{cc}"
        r" A^{-1} & -A^{-1} B D^{-1} \\ 0 & D^{-1} \end{array}\right]",
        "& -A",
        "& A",
    ),
    "block determinant": (
        r"\begin{vmatrix} A & B \\ C & D \end{vmatrix} = |D| |A - B D^{-1} C|",
        "D^{-1}",
        "D",
    ),
    "Kronecker": (r"\mathrm{vec}(AXB) = (B^T \otimes A) \mathrm{vec}(X)", "A) ", "A^{-1}) "),
    "gradient": (r"\nabla_x \|Ax - b\|^2 = 2 A^T (Ax - b)", "= 2", "="),
    "Hessian": (r"\nabla_x^2 \|Ax - b\|^2 = 2 A^T A", "= 2", "="),
    "matrix derivative": (r"\frac{\partial \log |X|}{\partial X} = X^{-T}", "-T", "T"),
    "derivative of a trace": (
        r"\frac{\partial}{\partial X} \mathrm{tr}(X^T A X B) = AXB + A^T X B^T",
        "+",
        "-",
    ),
    "Jacobian": (r"\frac{\partial (Ax + BAx)}{\partial x} = A + BA", "A + BA", "A - BA"),
    "derivative of an inverse": (
        r"\frac{\partial K^{-1}}{\partial \theta}"
        r" = -K^{-1} \frac{\partial K}{\partial \theta} K^{-1}",
        "= -",
        "= ",
    ),
    "derivative of a determinant": (
        r"\frac{d}{dt} \log |K| = \mathrm{tr}\left(K^{-1} \frac{dK}{dt}\right)",
        "K^{-1}",
        "K",
    ),
    "derivative in a variance": (
        r"\frac{\partial}{\partial \sigma^2} \frac{x^T x}{\sigma^2} = -\frac{x^T x}{\sigma^4}",
        "= -",
        "= ",
    ),
    "differential": (r"d(X^{-1}) = -X^{-1} (dX) X^{-1}", "= -", "= "),
    "Gaussian": (
        r"\log \mathcal N(x; m, C) = -\frac12 \log |2 \pi C| - \frac12 (x - m)^T C^{-1} (x - m)",
        "C^{-1}",
        "C",
    ),
    "decoration": (
        r"\underbrace{(A + B)}_{S} {\color{red} C} = \boxed{AC} + \phantom{-} BC \label{x} \,.",
        "BC",
        "CB",
    ),
    "mismatched sizes": (r"\Big( A + B \bigr) C = \left[ AC \right. + BC \big]", "BC", "CB"),
    "blackboard identity": (r"(\mathbb{I} + AB)^{-1} A = A (\mathbb I + BA)^{-1}", "+ BA", "- BA"),
    "kernel matrices": (
        r"K(x, X) (K(X, X) + \sigma^2 I)^{-1} K(X, X) = K(x, X)"
        r" - \sigma^2 K(x, X) (K(X, X) + \sigma^2 I)^{-1}",
        "X) -",
        "X) +",
    ),
    "Unicode": ("(ΣΛ)⁻¹ = Λ⁻¹Σ⁻¹", "Λ⁻¹Σ⁻¹", "Σ⁻¹Λ⁻¹"),
}


@pytest.mark.parametrize("mark", TRANSPOSES)
def test_transposes(verdicts, mark):
    true = f"$$(AB){mark} = B{mark} A{mark}$$"
    assert verdicts(f"{true}\n\n$$(AB){mark} = A{mark} B{mark}$$") == ["proved", "refuted"]


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_and_its_slip(check, name):
    true, part, slip = FORMULAS[name]
    assert [finding.verdict for finding in check(f"$${true}$$")] == ["proved"]
    (finding,) = check(f"$${true.replace(part, slip, 1)}$$")
    assert finding.is_alarm
    assert check(f"$${finding.suggestions[0]}$$")[0].verdict == "proved"


@pytest.mark.parametrize("part", [r"\sum_{i=1}^n x_i x_i^T", r"\mathbb{E}[x x^T]"])
def test_a_sum_or_mean_is_carried_along_but_never_refuted(verdicts, part):
    assert verdicts(f"$$A (B + {part}) = A B + A {part}$$") == ["proved"]
    assert verdicts(f"$$A (B + {part}) = A B - A {part}$$") == ["skipped"]


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        (r"\int x dx = 2 x^2", "an integral"),
        (r"A \boxplus B = B + A", r"\boxplus"),
        (r"a / b c = c / a b", "a/bc"),
        (r"\log .25 / .75 = -1.1", "log a/b"),
        (r"\|A x\|_1 = \|x\|_1", "subscript 1"),
        (r"\langle g, h \rangle_n = -\langle h, g \rangle_n", "subscript n"),
        (r"(A + B = B + A", "unbalanced"),
        (r"[AB]_{ij} = [BA]_{ij}", "entry"),
        (r"A \odot B C = B C \odot A", "⊙"),
    ],
)
def test_what_is_not_understood_is_skipped(check, formula, reason):
    (finding,) = check(f"$${formula}$$")
    assert finding.verdict == "skipped"
    assert reason in finding.reason


def test_a_font_takes_a_whole_macro(verdicts):
    text = r"\newcommand{\Lt}{\ensuremath{\bm L_t}} $$(\bm\Lt \bm A)^T = \bm A^T \Lt^T$$"
    assert verdicts(text, "note.tex") == ["proved"]
