"""Which relations are claims, what is assumed for them, and where the blame falls."""

import pytest

GAIN = r"$$K = P H^T (H P H^T + R)^{-1}$$"
UPDATE = r"$$C = (P^{-1} + H^T R^{-1} H)^{-1}$$"

INNOCENT = {
    "an equation to solve": r"We solve $$(A^T A + \lambda I) x = A^T b.$$",
    "a constraint": r"Suppose that $AB = BA$ and $Q^T Q = I$.",
    "a Riccati equation": r"$$P = A P A^T - A P H^T (H P H^T + R)^{-1} H P A^T + Q$$",
    "an update": r"$$P = (I - K H) P$$ $$x = x + K (z - H x)$$",
    "a denial": r"In general it is not true that $$(AB)^{-1} = A^{-1} B^{-1}.$$",
    "a stationary point": r"$$\nabla_x \|Ax - b\|^2 = 2 A^T (Ax - b) = 0$$",
    "a special case": UPDATE + r" In the case $R = I$ we get $$C = (P^{-1} + H^T H)^{-1}.$$",
    "a limit": UPDATE + r" As $P \to \infty$ it is $$C = (H^T R^{-1} H)^{-1}.$$",
    "a new symbol": GAIN + r" With the Jacobian, $$K = P J^T (J P J^T + R)^{-1}.$$",
    "a new symbol behind a name": r"$$b = (X^T X)^{-1} X^T y$$ $$W = Z (Z^T Z)^{-1} Z^T X$$"
    r" The second estimate is $$b = (W^T W)^{-1} W^T y.$$",
    "a name explained in words": r"With $y = X b + u$, $$r = (I - H) y = (I"
    r" - X (X^T X)^{-1} X^T) y$$",
    "a probability called pi": r"It has the probability $\pi = 0.3$.",
    "a value of a statistic": r"$e_i = u_i - v_i$, $\mathrm{cor}(e_i, e_j)"
    r" = 0.5$, $\mathrm{cor}(e_i, e_j) = -0.5$",
    "a product of another kind": r"For $J \in R^{n \times l}$, $X \in R^{n \times p}$,"
    r" $$Z = (J^T * X^T)^T$$",
    "a dropped constant": r"Ignoring constants, $$\|y - Xw\|^2 = w^T X^T X w - 2 y^T X w$$",
    "a broadcast scalar": r"$$(K + \sigma^2)^{-1} K = I - \sigma^2 (K + \sigma^2)^{-1}$$",
    "an eigenvector": r"$$A v = \lambda v$$ $$A^2 v = \lambda A v = \lambda^2 v$$",
    "a factorisation": r"$$A = U S V^T$$ $$A^T A = V S U^T U S V^T = V S^2 V^T$$",
    "a projector": r"The fit is a projection, so $$\|y - P y\|^2 = y^T (I - P)^T (I"
    r" - P) y = y^T (I - P) y$$",
    "cross terms that vanish": r"The errors are uncorrelated, so $$(a + b)(a + b)^T"
    r" = a a^T + b b^T$$",
    "two sign conventions": r"$$L = \tfrac12 y^T K^{-1} y + \tfrac12 \log |K|$$ Some maximise"
    r" instead $$L = -\tfrac12 y^T K^{-1} y - \tfrac12 \log |K|$$",
    "a Penrose condition": r"A generalised inverse has $$A G A = A, \quad (A G)^T = A G$$",
    "a commutator": r"The two matrices commute: $$A B = B A$$",
    "a similarity": r"$$A V = V \Lambda$$ $$A = V \Lambda V^{-1}$$",
    "detailed balance": r"Reversibility means $$\Pi P = P^T \Pi$$",
    "a symplectic matrix": r"$$M^T J M = J$$",
    "a fixed point": r"At convergence $$x^* = x^* - \alpha A^T (A x^* - b)$$",
    "a Lyapunov inequality": r"$$A^T P A - P \prec 0$$",
    "a secant condition": r"$$B_{k+1} s_k = y_k$$ $$s_k^T B_{k+1} s_k = s_k^T y_k > 0$$",
    "an exercise": r"True or false? $$(A + B)^2 = A^2 + 2 A B + B^2$$",
    "a question": r"Is $\mathrm{tr}(ABC) = \mathrm{tr}(BAC)$?",
    "an inequation with a slash": r"$$(AB)^T \not= A^T B^T$$",
    "scalars in capitals": r"In one dimension, $$\frac{P H}{H^2 P + R} = P H (P H^2 + R)^{-1}$$",
    "random variables": r"For real random variables, $$(X + Y)^2 = X^2 + 2 X Y + Y^2$$",
    "a cross product": r"$$i \times j = k, \quad j \times k = i, \quad p \times q = -q \times p$$",
    "a dot product": r"$$\mathbf u \cdot A \mathbf v = \mathbf u^T A \mathbf v"
    r" = A^T \mathbf u \cdot \mathbf v$$",
    "a row gradient": r"$$\frac{\partial a^T x}{\partial x} = a^T$$",
    "a standard deviation": r"$$N(x | m, \sigma) = \frac{e^{-(x"
    r" - m)^2 / (2 \sigma^2)}}{\sqrt{2 \pi} \sigma}$$",
    "a precision": r"$$\log N(x | 0, \Lambda) = \tfrac12 \log |\Lambda / (2 \pi)|"
    r" - \tfrac12 x^T \Lambda x$$",
    "a derivative written D": r"For $A \in R^{k \times n}$ and $b \in R^k$, $$g"
    r" = D_i A^T A + D_i b$$",
    "a first-order change": r"$$(A + dA)^2 - A^2 = A \, dA + dA \, A$$",
    "a cost in another section": "$$J(w) = 2 (y - X w)^T (y - X w)$$\n# Next\n"
    "$$J(w) = (y - X w)^T (y - X w)$$",
    "a stochastic differential": r"$$d(x^T x) = 2 x^T dx + n \, dt$$",
}


@pytest.mark.parametrize("name", INNOCENT)
def test_no_alarm(check, name):
    findings = check(INNOCENT[name])
    assert findings
    assert not [finding for finding in findings if finding.is_alarm]


def test_a_name_set_again(check):
    first, same, slip = check(
        f"{UPDATE}\n\n$$C = P - P H^T (H P H^T + R)^{{-1}} H P$$\n\n"
        "$$C = P + P H^T (H P H^T + R)^{-1} H P$$"
    )
    assert (first.verdict, same.verdict, slip.verdict) == ("definition", "proved", "refuted")
    assert slip.suggestions[0] == "C = P - P H^T (H P H^T + R)^{-1} H P"


def test_a_redefinition_points_to_the_earlier_line(check):
    _, again = check(f"{UPDATE}\n\n$$C = F P F^T + Q$$")
    assert again.verdict == "definition"
    assert "line 1" in again.reason


def test_a_name_may_be_set_on_the_right_or_after_its_use(verdicts):
    assert verdicts(r"$A^T A =: G$ and $$x^T G x = \|Ax\|^2$$") == ["definition", "proved"]
    assert verdicts(r"$$x^T G x = \|Ax\|^2$$ where $G = A^T A$.") == ["proved", "definition"]


ROWS = ["(A + B)^T (A + B)", "A^T (A + B) + B^T (A + B)", "A^T A + A^T B + B^T A + B^T B",
        "(A^T + B^T) A + (A^T + B^T) B"]  # fmt: skip


@pytest.mark.parametrize("odd", range(4))
@pytest.mark.parametrize(
    "layout",
    [
        "\\begin{{align}} S &= {} \\\\\n&= {} \\\\\n&= {} \\\\\n&= {} \\end{{align}}",
        "$$S = {}$$\n$$= {}$$\n$$= {}$$\n$$= {}$$",
        "$$S = {}$$\n$$S = {}$$\n$$S = {}$$\n$$S = {}$$",
    ],
)
def test_the_odd_one_out_is_blamed(check, layout, odd):
    rows = [row.replace("+", "-", 1) if i == odd else row for i, row in enumerate(ROWS)]
    findings = check(layout.format(*rows))
    assert [finding.line for finding in findings if finding.is_alarm] == [odd + 1]


def test_a_stray_letter_is_a_slip_if_the_next_step_drops_it(check):
    _, stray, after = check("$$r = (A + B) C y\n= A C y + B C x\n= (A C + B C) y$$")
    assert (stray.verdict, after.verdict) == ("refuted", "proved")
    assert "x" not in stray.suggestions[0]


def test_a_definition_is_blamed_for_what_it_breaks(check):
    findings = check(
        "$$S = H P H^T - R$$\n$$K = P H^T S^{-1}$$\n$$C = (I - K H) P$$\n"
        f"{UPDATE}\n$$K = C H^T R^{{-1}}$$"
    )
    (alarm,) = [finding for finding in findings if finding.is_alarm]
    assert (alarm.line, alarm.suggestions) == (1, ("S = H P H^T + R",))


@pytest.mark.parametrize(("inner", "verdict"), [("H B H^T", "proved"), ("H B^T H", "refuted")])
def test_a_solution_is_put_into_its_equation(verdicts, inner, verdict):
    posed = "We solve $$H^T R^{-1} (w - H u) = B^{-1} (u - b).$$"
    solution = f"Thus $$u = b + B H^T (R + {inner})^{{-1}} (w - H b).$$"
    assert verdicts(f"{posed} {solution}") == ["skipped", verdict]


@pytest.mark.parametrize(("sign", "verdict"), [("+", "proved"), ("-", "refuted")])
def test_an_estimate_solves_the_equation_for_its_letter(verdicts, sign, verdict):
    posed = r"We solve $$X^T (X w - y) + \lambda w = 0.$$"
    assert verdicts(rf"{posed} $$\hat w = (X^T X {sign} \lambda I)^{{-1}} X^T y$$")[-1] == verdict


def test_a_slip_in_rearranging_an_equation(check):
    *_, last = check("We solve $$A^T (A x - b) + c (x - m) = 0$$ $$(A^T A + c I) x = A^T b - c m$$")
    assert (last.verdict, last.reason) == ("refuted", "it does not follow from line 1")


def test_a_slip_inside_a_density(check):
    density = r"$$L = \log \mathcal N(y | 0, K + s^2 I) + a^T a$$"
    _, slip = check(density + " Again, " + density.replace("K +", "K -"))
    assert slip.suggestions == (density.strip("$"),)


def test_a_new_name_in_a_step_stands_for_what_it_replaces(verdicts):
    steps = "$$e = (I - X (X^T X)^{-1} X^T) y = M y$$ $$e^T e = y^T M y$$"
    assert verdicts(steps) == ["definition", "definition", "proved"]


def test_a_slip_that_is_carried_on_is_reported_once(verdicts):
    chain = "$$(A + B)^T C = (A^T - B^T) C\n= A^T C - B^T C\n= (C^T A - C^T B)^T$$"
    assert verdicts(chain) == ["refuted", "proved", "proved"]


@pytest.mark.parametrize(
    ("formula", "assumption"),
    [
        (r"(H P H^T + R)^T = H P H^T + R", "P is symmetric"),
        (r"(K_{fu} A K_{uf})^T = K_{fu} A^T K_{uf}", r"K_{uf} = K_{fu}^\top"),
        (r"\log |L L^T| = 2 \log |L|", None),
        (r"|L L^T| |B| = |L B L^T|", None),
        (r"\log |\sigma^2 K| = \log |K| + 2 n \log \sigma", "n is the number of rows of K"),
    ],
)
def test_natural_readings_are_tried_and_named(check, formula, assumption):
    (finding,) = check(f"$${formula}$$")
    assert finding.verdict == "proved"
    assert assumption is None or assumption in finding.assumptions


@pytest.mark.parametrize(
    "hypothesis",
    [
        r"Let $A \succ 0$.",
        r"Let $A$ be symmetric positive definite.",
        r"Take a symmetric matrix $A$.",
        r"Let $A \in \mathbb{S}^n_{++}$.",
        r"Let $e \sim \mathcal{N}(0, A)$.",
        r"Let $A = A^T$.",
        r"$$A \text{ is symmetric}$$",
        r"设 $A$ 对称。",
        r"<!-- symverify: assume $A$ is symmetric -->",
    ],
)
def test_a_stated_hypothesis_needs_no_assuming(check, hypothesis):
    claim = r"$$\nabla_x (x^T A x) = (A + A^T) x = 2 A x$$"
    assert check(claim)[-1].verdict != "proved"
    last = check(f"{hypothesis}\n\n{claim}")[-1]
    assert (last.verdict, last.assumptions) == ("proved", ())


def test_declared_shapes_that_do_not_fit(check):
    shapes = r"Let $G \in \mathbb{R}^{m \times n}$ and $y \in \mathbb{R}^m$."
    last = check(shapes + r" $$x = (G^T G)^{-1} G y$$")[-1]
    assert last.verdict == "ill-formed"
    assert last.suggestions == ("x = (G^T G)^{-1} G^T y",)


def test_an_unnamed_size_is_not_taken_for_a_named_one(check):
    (finding,) = check(r"$$(X X^T + I_n) X = X (X^T X + I)$$")
    assert "I_{n}" in finding.reading
    assert "I_{m}" in finding.reading


def test_a_function_of_the_text_is_differentiated(verdicts):
    cost = r"$$J(u) = \tfrac12 \|A u - f\|^2 + \tfrac\alpha2 \|u\|^2$$"
    derivatives = (
        r"$$\nabla J(u) = A^T (A u - f) + \alpha u, \quad \nabla^2 J(u) = A^T A - \alpha I$$"
    )
    assert verdicts(cost + derivatives) == ["definition", "proved", "refuted"]


@pytest.mark.parametrize(
    "constant", [r"\text{const.}", r"\mathrm{const}", "const", r"\text{constant}"]
)
@pytest.mark.parametrize(("sign", "verdict"), [("-", "proved"), ("+", "refuted")])
def test_a_constant_term_is_whatever_lacks_the_variable(check, constant, sign, verdict):
    last = check(
        rf"$$\log p(w \mid y) = -\tfrac12 \|y - X w\|^2 + {constant}"
        rf" = -\tfrac12 (w^T X^T X w {sign} 2 y^T X w) + {constant}$$"
    )[-1]
    assert last.verdict == verdict


@pytest.mark.parametrize(("sign", "verdict"), [("-", "proved"), ("+", "refuted")])
def test_proportional_densities(check, sign, verdict):
    last = check(
        r"$$p(x \mid y) \propto \mathcal N(y \mid H x, R)"
        rf" \propto \exp(-\tfrac12 (x^T H^T R^{{-1}} H x {sign} 2 y^T R^{{-1}} H x))$$"
    )[-1]
    assert last.verdict == verdict


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        (r"\frac{99}{298} = 0.3322", "proved"),
        (r"\frac{99}{298} = 33.22\%", "proved"),
        (r"\frac{2}{3} \approx 0.67", "proved"),
        (r"\frac{99}{298} = 0.3422", "refuted"),
        (r"\frac{99}{298} \approx 0.3", "proved"),
        (r"\frac{99}{298} \approx 0.35", "skipped"),
        (r"\pi \approx 3.14", "proved"),
    ],
)
def test_decimals(verdicts, formula, verdict):
    assert verdicts(f"$${formula}$$") == [verdict]


def test_order(check):
    _, true, false = check(UPDATE + r" so $C \preceq P$. Hence $$C \succeq P$$")
    assert (true.verdict, false.verdict) == ("proved", "refuted")
    assert false.suggestions == (r"C \preceq P",)


@pytest.mark.parametrize(
    ("name", "comment"),
    [("a.md", "<!-- {} -->"), ("a.md", "% {}"), ("a.tex", "% {}"), ("a.rst", ".. {}")],
)
def test_comments(check, name, comment):
    def last(order, formula):
        display = f".. math:: {formula}" if name == "a.rst" else f"$${formula}$$"
        return check(f"{comment.format('symverify: ' + order)}\n\n{display}\n", name)[-1].verdict

    assert last("skip", "(AB)^T = A^T B^T") == "skipped"
    assert last("claim", "AB = BA") == "refuted"
    assert last("assume $AB = BA$", "(AB)^T = A^T B^T") == "proved"
    assert last(r"A \in R^{m \times n}", "A A = (A^T A^T)^T") == "ill-formed"


def test_a_comment_takes_a_natural_reading_away(verdicts):
    claim = "$$(H P H^T)^T = H P H^T + 0$$"
    assert verdicts(claim) == ["proved"]
    assert verdicts(f"<!-- symverify: assume $P$ is not symmetric -->\n{claim}") == ["refuted"]


def test_a_comment_frees_a_letter(verdicts):
    slip = UPDATE.replace("+", "-")
    assert verdicts(f"{UPDATE}\n\n{slip}")[-1] == "refuted"
    assert verdicts(f"{UPDATE}\n\n<!-- symverify: forget $C$ -->\n\n{slip}")[-1] == "definition"


def test_a_matrix_may_lose_its_argument(verdicts):
    root = r"$$L(\theta) L(\theta)^T = I + A A^T$$ $$A^T (I + A A^T)^{-1} = A^T (L L^T)^{-1}$$"
    assert verdicts(root)[-1] == "proved"
    product = r"$$A(\theta) = Z T(\theta)$$ $$A (I + A^T A) = (I SIGN A A^T) A$$"
    assert [verdicts(product.replace("SIGN", sign))[-1] for sign in "+-"] == ["proved", "refuted"]


def test_a_matrix_with_labels_defines_nothing(check):
    (finding,) = check(r"$$Z = \begin{blockarray}{cc} a & b \end{blockarray}$$")
    assert "a table with labels" in finding.reason


def test_the_text_goes_on_after_a_chunk_of_code(verdicts):
    assert verdicts("<<>>=\nfit$coef\n@\nSo $(AB)^T = B^T A^T$.", "a.Rnw") == ["proved"]
