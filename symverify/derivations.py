"""The verdict on a `chain`, from the verdicts on its steps and on its ends."""

from collections.abc import Callable
from dataclasses import dataclass, fields

from .language.chains import Chain
from .language.statements import Statement
from .result import Result, Verdict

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


def verify_chain(chain: Chain, verify: Callable[[Statement], Result]) -> Derivation:
    steps = tuple(map(verify, chain.links))
    # "Equal wherever defined" is not transitive: pinv(A)·A = A⁻¹A = I, but the ends differ at
    # A = 0. So the ends need a proof of their own.
    ends = verify(chain.ends) if steps[1:] else steps[0]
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
