"""Proof data made by hand, or at random, must not get a false statement past the kernel."""

import json
from contextlib import suppress
from inspect import signature
from itertools import islice
from random import Random

import pytest
from as_written import Translation
from random_claims import random_claim

from symverify.errors import OutOfTime, ShapeError, time_limit
from symverify.kernel import store
from symverify.kernel.check import Checker, check
from symverify.kernel.proof import Proof, Rejected, Step
from symverify.kernel.rules import THEOREMS
from symverify.refute.domain import Finding
from symverify.refute.draws import STYLES
from symverify.refute.search import Search
from symverify.terms import graph as g
from symverify.terms.evaluate import holds
from symverify.terms.facts import FALSE, PROPERTIES, RELATIONS, Problem, fact, loose
from symverify.terms.from_sympy import read
from symverify.terms.sizes import ONE, size

n, k = size("n"), size("k")
x, A = g.variable("x"), g.variable("A", (n, n))
ZERO, TWO = g.number(0), g.number(2)


def by_algebra(goal):
    return (Step("algebra", goal),)


def hidden_exponent(exponent, hidden):
    """A real power of a fresh variable is positive, since it is defined only for such a base."""
    goal = fact("spd", g.power(x, exponent))
    general = g.substitute(goal.subject, {hidden: g.variable("X_0"), x: g.variable("X_1")})
    step = Step("lemma", goal, (hidden,), branches=(by_algebra(fact("spd", general)),))
    return Proof(Problem(goal), (step,))


def induction_from_an_inverse():
    """At k = 1 the power is an inverse. For later k it is defined at x = 0 too."""

    def at(value):
        return fact("invertible", g.power(x, g.dimension(value - size(2))))

    def carrying(value):
        return fact("invertible", x + ZERO * at(value).subject)

    steps = [by_algebra(carrying(value)) for value in (ONE, k + ONE)]
    step = Step("induction", carrying(k), (g.dimension(k),), branches=tuple(steps))
    return Proof(Problem(carrying(k)), (step,))


def chain_through_an_inverse():
    ends = g.pinv(A) * A, g.identity(n)
    links = fact("equal", ends[0], g.inv(A) * A), fact("equal", g.inv(A) * A, ends[1])
    goal = fact("equal", *ends)
    step = Step("chain", goal, using=links, branches=tuple(map(by_algebra, links)))
    return Proof(Problem(goal), (step,))


def entries_of_namesakes():
    square, column = g.variable("A", (size(2), size(2))), g.variable("A", (size(2), ONE))
    goal = fact("equal", square * g.segment(size(2), size(0), ONE), column)
    return Proof(Problem(goal), (Step("entries", goal, (TWO,), branches=(by_algebra(goal),)),))


def one_step(goal, rule, *terms):
    return Proof(Problem(goal), (Step(rule, goal, terms),))


FORGERIES = {
    "a hidden whole exponent": hidden_exponent(g.number(3), g.number(3)),
    "a hidden root": hidden_exponent(g.HALF, g.HALF),
    "a hidden size": hidden_exponent(g.dimension(n), g.dimension(n)),
    "induction from an inverse": induction_from_an_inverse(),
    "a chain through an inverse": chain_through_an_inverse(),
    "entries of namesakes": entries_of_namesakes(),
    "an inverse that may not exist": one_step(fact("invertible", A), "inverse", g.inv(A)),
    "a root that may not exist": one_step(fact("psd", A), "rewrite", g.sqrtm(A) * g.sqrtm(A)),
    "cancelling a scalar": one_step(fact("equal", x, ZERO), "cancel", ZERO, TWO),
    "a hint as a conclusion": one_step(fact("spd", x), "expand"),
    "rewriting an equation": one_step(fact("equal", x, TWO), "rewrite", x),
    "rewriting to a contradiction": one_step(FALSE, "rewrite", x),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_rejected(name):
    with pytest.raises(Rejected):
        check(FORGERIES[name])


def test_a_file_cannot_capture_the_kernels_own_variables():
    goal = fact("equal", g.bind("derivative", x * x, x, x), TWO * x)
    content = json.loads(store.dumps([one_step(goal, "algebra")]))
    next(row for row in content["terms"] if row[0] == "bound")[2] = ["step", 0]
    with pytest.raises(store.Unreadable):
        store.loads(json.dumps(content))


def points_of(problem):
    """In every style, so that scalars vanish and ranks drop."""
    search = Search(problem)
    sizes = list(islice(search.domain.ascending_sizes(30), 4))
    points = (search.sampler.point(x, style) for x in sizes for style in (*STYLES, "mixed"))
    return [x for x in points if x and search.domain.judge(x) is not Finding.OUTSIDE]


def random_step(random, terms):
    def term():
        a, b = random.choices(terms, k=2)
        with suppress(ShapeError):
            return random.choice([lambda: a, lambda: a, lambda: a * b, lambda: a - b, lambda: -a])()
        return a

    kind = random.choice([*PROPERTIES, *RELATIONS * 2, "psd", "spd", "invertible"])
    goal = fact(kind, *(term() for _ in range(1 + (kind in RELATIONS))))
    rule = random.choice(["algebra", random.choice(list(THEOREMS))])
    count = len(signature(THEOREMS[rule]).parameters) - 2
    return Step(rule, goal, tuple(term() for _ in range(count)))


def accepted_steps(seed):
    """The facts that random steps establish about a random claim's parts, and points to try."""
    claim, random = random_claim(seed), Random(seed)
    translation = Translation(claim)
    problem, _ = read(translation(claim.claim), translation.hypotheses())
    points, unbound = points_of(problem), loose(*problem.terms)
    terms = [x for x in g.walk(*problem.terms) if x not in unbound and x.op != "infinity"]
    # With a contradiction as its goal, the kernel may not pass to a dense set of points.
    sides = tuple(fact("equal", side, side) for side in problem.goal.args)
    checker, facts = Checker(Problem(FALSE, problem.hypotheses + sides)), []
    for _ in range(40 if points else 0):
        with suppress(Rejected, ShapeError, OutOfTime), time_limit(0.2):
            checker.apply(step := random_step(random, terms))
            facts.append(step.fact)
    return facts, points


def test_what_random_steps_establish_is_true():
    count = 0
    for seed in range(15):
        facts, points = accepted_steps(seed)
        assert [item for item in facts if any(holds(item, x) is False for x in points)] == []
        count += len(facts)
    assert count > 20
