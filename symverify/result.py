"""What `verify` returns: the one model that every interface shows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from .kernel.proof import Proof
from .language.statements import Statement
from .terms.facts import Problem


class Verdict(StrEnum):
    """What `verify` found. Only the kernel can give `PROVED`."""

    PROVED = "proved"
    REFUTED = "refuted"
    ILL_FORMED = "ill-formed"
    TESTED = "tested"
    UNKNOWN = "unknown"


Deferred = Callable[[], list[Statement]]


@dataclass(eq=False, repr=False)
class Result:
    """A verdict on a statement, with its evidence. It prints itself, as math in Jupyter.

    :ivar verdict: A `Verdict`, which compares equal to its string.
    :ivar proof: If proved: what the kernel accepted. It prints as a chain of named steps.
    :ivar counterexample: If refuted: the exact value of each size and variable, by name.
    :ivar values: Those of the statement's sides, at the counterexample.
    :ivar reason: Why it is ill-formed or unknown, or how it was tested.
    """

    verdict: Verdict
    statement: Statement
    assume: tuple[Statement, ...]
    problem: Problem | None = None  # None if the claim could not be read
    reason: str = ""  # why it is ill-formed or unknown, or how it was tested
    proof: Proof | None = None
    counterexample: dict[str, Any] | None = None
    values: tuple[Any, ...] = ()  # of the statement's sides, at the counterexample
    find_conditions: Deferred = field(default=list, repr=False)
    find_suggestions: Deferred = field(default=list, repr=False)
    find_missing: Deferred = field(default=list, repr=False)

    @cached_property
    def conditions(self) -> list[Statement]:
        """What must exist for the claim to be defined, and is not shown to by the hypotheses."""
        return self.find_conditions()

    @cached_property
    def suggestions(self) -> list[Statement]:
        """Proved equalities a slip away from a refuted one, best first."""
        return self.find_suggestions()

    @cached_property
    def missing(self) -> list[Statement]:
        """Hypotheses, any one of which would make a refuted claim true."""
        return self.find_missing()

    def __repr__(self) -> str:
        from .display.accounts import of_result

        return of_result(self).text()

    def _repr_latex_(self) -> str:
        from .display.accounts import of_result

        return of_result(self).latex()
