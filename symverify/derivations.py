"""The verdict on a `chain`, from the verdicts on its steps and on its ends."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields

from .errors import OutOfTime, Unsupported, time_limit
from .kernel.check import check
from .kernel.proof import Rejected, Step
from .language.chains import Chain
from .language.statements import Statement
from .prove.search import prove
from .result import Result, Verdict
from .terms.facts import Problem

_SECONDS = 10
# A chain is as good as its worst step.
_WORST_FIRST = [
    Verdict.ILL_FORMED, Verdict.REFUTED, Verdict.UNKNOWN, Verdict.TESTED, Verdict.PROVED,
]  # fmt: skip


@dataclass(eq=False, repr=False, kw_only=True)
class Derivation(Result):
    """The evidence is that of `decisive`: the first of the worst steps, or else the ends."""

    statement: Chain
    steps: tuple[Result, ...]
    ends: Result
    decisive: Result


def _prove_through(ends: Result, steps: tuple[Result, ...]) -> None:
    """Offer the kernel the steps as a proof of the ends, which are known not to be vacuous."""
    problems = [result.problem for result in (ends, *steps) if result.problem]
    # A symbol that occurs only in the middle brings the hypotheses that it declares.
    hypotheses = tuple(dict.fromkeys(item for each in problems for item in each.hypotheses))
    goal, *links = (each.goal for each in problems)
    with suppress(Rejected, OutOfTime, Unsupported), time_limit(_SECONDS):
        found = [prove(Problem(link, hypotheses), thorough=True) for link in links]
        branches = tuple(proof.steps for proof in found if proof)
        step = Step("chain", goal, using=tuple(links), branches=branches)
        assert steps[0].proof
        proof = steps[0].proof._replace(problem=Problem(goal, hypotheses), steps=(step,))
        check(proof)
        ends.verdict, ends.proof, ends.reason = Verdict.PROVED, proof, ""


def verify_chain(chain: Chain, verify: Callable[[Statement], Result]) -> Derivation:
    steps = tuple(map(verify, chain.links))
    # "Equal wherever defined" is not transitive: pinv(A)·A = A⁻¹A = I, but the ends differ at
    # A = 0. So the ends need a proof of their own.
    ends = verify(chain.ends) if steps[1:] else steps[0]
    if ends.verdict is Verdict.TESTED and all(step.verdict is Verdict.PROVED for step in steps):
        _prove_through(ends, steps)
    decisive = min((*steps, ends), key=lambda result: _WORST_FIRST.index(result.verdict))
    if decisive.verdict is Verdict.PROVED:
        decisive = ends
    evidence = {field.name: getattr(decisive, field.name) for field in fields(Result)}
    evidence["statement"] = chain
    if decisive.verdict is Verdict.PROVED:
        evidence["find_conditions"] = lambda: list(
            dict.fromkeys(item for result in (*steps, ends) for item in result.conditions)
        )
    return Derivation(**evidence, steps=steps, ends=ends, decisive=decisive)


def parts(result: Result | None) -> list[Result]:
    """The results on single statements that make up this one."""
    if isinstance(result, Derivation):
        return list(dict.fromkeys([*result.steps, result.ends]))
    return [result] if result else []
