"""Errors, printing, global state, and enclosures in claims."""

import pickle

import mpmath
import pytest
import sympy as sp
from flint import ctx
from sympy import exp, log, oo, sin, stats

import symverify as sv
from symverify.errors import Unsupported

x, y, z, theta = sp.symbols("x y z theta", real=True)
line, unit = (x, -oo, oo), (x, 0, 1)
plane, bell = [line, (y, -oo, oo)], exp(-(x**2))


@pytest.mark.parametrize(
    ("q", "ranges", "error", "words"),
    [
        (x, [(x, -1, 1)], sv.DensityError, "q is negative near x = -"),
        (-bell, [line], sv.DensityError, "q is negative"),
        ((10**4 - x**2) * bell, [line], sv.DensityError, "q is negative"),
        (
            bell - 2 * exp(-(10**6) * (x - 3) ** 2),
            [line],
            sv.DensityError,
            "negative near x = [23]",
        ),
        (1 / (1 + abs(x)), [line], sv.DensityError, "q is not integrable near x = -?oo"),
        (1 / (x * log(x)), [(x, 2, oo)], sv.DensityError, "q is not integrable"),
        (1 / x**2, [(x, -1, 1)], sv.DensityError, "not integrable near x = 0"),
        (1 / abs(sin(x)), [(x, 1, 4)], sv.DensityError, "integrable.* near x = 3.14159"),
        (sin(x) ** 2, [line], sv.DensityError, "may not be integrable"),
        (bell / (exp(x) - 2) ** 2, [line], sv.DensityError, "not integrable near x = 0.693"),
        (log(x) * bell, [line], sv.DensityError, "q is undefined or not real"),
        (stats.MultivariateBeta("B", [2, 3]), plane, Unsupported, "simplex"),
        (1, [line], sv.DensityError, "q is not integrable"),
        (exp(-((x - y) ** 2)), plane, sv.DensityError, "is not integrable"),
        (0, [unit], sv.DensityError, "q is zero everywhere"),
        (sp.Max(0, x - 2), [unit], sv.DensityError, "q is zero everywhere"),
        (sp.sqrt(x) * bell, [line], sv.DensityError, "q is undefined or not real"),
        (sp.Piecewise((1, x < 0.5)), [unit], sv.DensityError, "q is undefined"),
        (sp.I * x, [unit], sv.DensityError, "not a real number"),
        (theta * x, [unit], sv.DensityError, "free symbol theta"),
        (sp.Symbol("x"), [unit], sv.DensityError, "assumptions differ"),
        (sp.floor(x), [unit], Unsupported, "unsupported function floor"),
        (sp.Function("exp")(x), [unit], Unsupported, "unsupported function exp"),
        (stats.Poisson("K", 1), [unit], Unsupported, "no continuous density"),
        (x + y * z, [unit, (y, 0, 1), (z, 0, 1)], Unsupported, "3 variables"),
        (1, [unit, (y, 0, x)], Unsupported, "depends on another variable"),
        (sv.flow(y**2, y, x), [(x, 2, 3)], sv.DensityError, "blows up"),
        ("x", [unit], TypeError, "SymPy expression"),
        (1, [], TypeError, "give the range"),
        (1, [(x, 0)], TypeError, "a range is a tuple"),
        (1, [(x, 1, 0)], ValueError, "is empty"),
        (1, [unit, unit], ValueError, "two ranges"),
        (1, [(sp.Symbol("t", positive=True), -1, 1)], ValueError, "do not hold"),
    ],
)
def test_bad_input_names_its_cause(q, ranges, error, words):
    with pytest.raises(error, match=words):
        sv.hellinger(bell, q, *ranges, digits=10, timeout=20)


def test_infinite_divergence():
    with pytest.raises(sv.DensityError, match="q is zero where p is not"):
        sv.kl_divergence(1, sp.Max(0, x), (x, -1, 1))


def test_equal_densities_are_still_checked():
    with pytest.raises(sv.DensityError, match="not integrable"):
        sv.hellinger(1 / x, 2 / x, unit)


@pytest.mark.parametrize(
    "options",
    [{"digits": 0}, {"digits": 2.5}, {"digits": 10**6}, {"timeout": 0}, {"timeout": None}],
)
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        sv.evidence(x, unit, **options)


def test_running_out_of_time_keeps_the_best_enclosure():
    with pytest.raises(sv.PrecisionError, match="best enclosure") as caught:
        sv.evidence(sin(x) ** 2 / x**2, line, timeout=0.3)
    assert caught.value.enclosure.lower <= mpmath.pi <= caught.value.enclosure.upper


def test_global_precision_is_left_alone(monkeypatch):
    monkeypatch.setattr(ctx, "prec", 77)
    with mpmath.workprec(20):
        before = ctx.prec, ctx.cap, mpmath.mp.prec
        found = sv.hellinger(x, 1, unit)
        sv.value_of(sv.flow(sin(x), x, 1))
        repr(found)
        with pytest.raises(sv.DensityError):
            sv.hellinger(x, 1, (x, -1, 1))
        assert (ctx.prec, ctx.cap, mpmath.mp.prec) == before
    assert isinstance(found.lower, mpmath.mpf)
    assert 0 < found.width < 1e-50


@pytest.mark.parametrize("number", ["2/3", "-2/3", "1/3*10**-40", "10**70/7", "1/4", "100", "0"])
@pytest.mark.parametrize("digits", [1, 5, 60])
def test_text_rounds_outward(number, digits):
    exact = sp.sympify(number)
    found = sv.value_of(exact)
    lower, upper = map(sp.Rational, found.decimals(digits))
    assert exact in found
    assert lower <= exact <= upper
    assert upper - lower <= 2 * abs(exact) / 10 ** (min(digits, 50) - 1)


def test_printing():
    found = sv.value_of(sp.Rational(2, 3) / 10**9, digits=3)
    assert repr(found) == "[6.6666e-10, 6.6667e-10]"
    assert found._repr_latex_() == r"$6.666{}_{6}^{7} \times 10^{-10}$"
    assert (
        f"{sv.value_of(exp(-(10**20))):.3}"
        == "[7.71e-43429448190325182766, 7.72e-43429448190325182766]"
    )
    assert pickle.loads(pickle.dumps(found)) == found


def test_identity_tells_quantities_apart():
    first, again, other = (sv.hellinger(p, 1, unit, digits=5) for p in (x, x, 1 - x))
    assert first - again == 0
    assert first - other != 0
    assert first.identity != sv.hellinger(x, 1, (x, 0, 2), digits=5).identity
    assert first.identity != sv.total_variation(x, 1, unit, digits=5).identity


def test_enclosures_are_only_as_good_as_their_digits():
    rough = sv.evidence(exp(x**2), unit, digits=5)
    assert 0 < sv.value_of(sp.sqrt(rough), digits=4).width < 1e-4
    with pytest.raises(sv.PrecisionError, match="enclosures given"):
        sv.value_of(sp.sqrt(rough), digits=50)


def test_claims_are_decided_from_the_bounds():
    distance = sv.hellinger(x, 1, unit)  # 0.2391...
    assert sv.verify(sv.leq(distance, sp.Rational(24, 100))).verdict == "proved"
    assert sv.verify(distance >= 2 * distance**2).verdict == "proved"
    assert sv.verify(sv.leq(distance, sp.Rational(23, 100))).verdict == "refuted"
    exact = sp.sqrt(1 - 2 * sp.sqrt(2) / 3)
    assert sv.verify(sv.leq(distance, exact)).verdict in ("tested", "unknown")
