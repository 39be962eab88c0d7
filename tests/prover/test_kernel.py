"""The kernel accepts a proof only of the claim that it was made for."""

from pathlib import Path

import families
import pytest
import sympy as sp

import symverify as sv
from symverify.kernel import store
from symverify.kernel.check import check
from symverify.kernel.proof import Proof, Rejected, Step
from symverify.kernel.rules import THEOREMS
from symverify.refute.search import Search
from symverify.terms import graph as g
from symverify.terms.facts import FALSE, Fact, fact

FILES = sorted(Path(__file__).parent.glob("proofs-*.json"))
SAVED = [proof for file in FILES for proof in store.loads(file.read_text("utf-8"))]
n = sp.Symbol("n", integer=True, positive=True)
A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)


def proof_of(*claim):
    return Proof(*sv.verify(*claim).proof)


def with_goal(proof, goal):
    """The same steps, aimed at another goal."""
    old = proof.problem.goal
    steps = tuple(step._replace(fact=goal) if step.fact == old else step for step in proof.steps)
    return Proof(proof.problem._replace(goal=goal), steps)


def rules_in(steps):
    for step in steps:
        yield step.rule
        for branch in step.branches if step.rule != "try" else ():
            yield from rules_in(branch)


def is_false(problem):
    search = Search(problem, shrink=False)
    search.quick()
    search.hunt(300)
    return bool(search.counterexample)


def test_an_altered_goal_is_rejected():
    proof = proof_of(*families.woodbury())
    check(proof)
    left, right = proof.problem.goal.args
    flipped = fact("equal", left, -right)
    with pytest.raises(Rejected, match="do not reach the goal"):
        check(proof._replace(problem=proof.problem._replace(goal=flipped)))
    with pytest.raises(Rejected, match="does not establish"):
        check(with_goal(proof, flipped))


def test_an_altered_hypothesis_is_rejected():
    proof = proof_of(sv.leq(sv.inv(A + B), sv.inv(A)), [sv.spd(A), sv.spd(B)])
    check(proof)
    first, second = proof.problem.hypotheses
    weaker = (first, Fact("symmetric", second.args))
    with pytest.raises(Rejected):
        check(proof._replace(problem=proof.problem._replace(hypotheses=weaker)))


def test_an_altered_coefficient_is_rejected():
    proof = proof_of(sv.leq(A.T * B + B.T * A, A.T * A + B.T * B))
    check(proof)
    assert proof.steps[-1].rule == "rewrite"
    (squares,) = proof.steps[-1].terms
    doubled = proof.steps[-1]._replace(terms=(g.number(2) * squares,))
    with pytest.raises(Rejected):
        check(proof._replace(steps=(*proof.steps[:-1], doubled)))


@pytest.mark.parametrize("rule", ["trust me", "expand", "deepen", "try", "complete"])
def test_neither_a_hint_nor_an_unknown_rule_concludes(rule):
    problem = proof_of(*families.woodbury()).problem
    with pytest.raises(Rejected):
        check(Proof(problem, (Step(rule, problem.goal),)))


def test_the_saved_proofs_use_every_theorem():
    assert {rule for proof in SAVED for rule in rules_in(proof.steps)} >= THEOREMS.keys()


def test_every_theorem_is_justified_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/trust.md").read_text("utf-8")
    assert [name for name in THEOREMS if f"| `{name}` |" not in page] == []


@pytest.mark.parametrize("proof", SAVED, ids=lambda proof: proof.steps[-1].rule)
def test_no_false_variant_of_a_saved_proof_is_accepted(proof):
    check(proof)
    goal, hypotheses = proof.problem
    variants = [
        proof._replace(problem=proof.problem._replace(hypotheses=fewer))
        for fewer in (hypotheses[:i] + hypotheses[i + 1 :] for i in range(len(hypotheses)))
    ]
    if goal == FALSE:
        variants.append(proof._replace(problem=proof.problem._replace(hypotheses=())))
    else:
        last = goal.args[-1]
        variants += [
            with_goal(proof, fact(goal.kind, *goal.args[:-1], other))
            for other in (-last, last - last, g.number(-1) * g.unit(last) + last * last.T)
            if other.shape == last.shape
        ]
    false = [v for v in variants if v.problem.goal == FALSE or is_false(v.problem)]
    assert false
    for variant in false if goal != FALSE else false[-1:]:
        with pytest.raises(Rejected):
            check(variant)
