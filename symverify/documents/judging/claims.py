"""A relation that is put to the test, and what comes of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ...result import Result, Verdict
from ...terms.graph import Term
from ..meaning.build import Statement
from ..meaning.cues import Cues
from ..meaning.readings import Assumption, Reading
from ..notation.quoting import Variant
from ..notation.syntax import Node

LEFT, RIGHT = 0, 1
SLIP = 3  # the most letters and operations that a slip changes


class Role(Enum):
    EQUATION = "stands alone, and may well be a condition"
    STEP = "a step in a chain"
    AGAIN = "the earlier value of a name, against the new one"
    OUTVOTED = "a step that differs from both its neighbours, which agree"


class Claim(NamedTuple):
    statement: Statement
    role: Role
    cues: Cues
    is_display: bool
    is_loose: bool  # the layout leaves doubt about where a side starts or ends
    is_insisted: bool  # a comment says that it is a claim
    variants: Callable[[Node], Iterator[Variant]]  # of a side, or of the body of a definition


class Repair(NamedTuple):
    """A new form for one side, or else for the definition of `atom`."""

    side: int | None
    form: Term | str  # a string is the author's own text, edited
    atom: Node | None = None
    size: int = 0  # of the edit


@dataclass(frozen=True)
class Outcome:
    verdict: str
    reason: str = ""
    reading: Reading | None = None
    result: Result | None = None
    repairs: tuple[Repair, ...] = ()
    claim: Claim | None = None  # if its shapes clash, so that there is no reading
    is_false: bool = False  # a counterexample exists, alarm or not

    @property
    def is_proved(self) -> bool:
        return self.verdict == Verdict.PROVED

    @property
    def is_refuted(self) -> bool:
        return self.verdict == Verdict.REFUTED

    @property
    def is_alarm(self) -> bool:
        return self.verdict in (Verdict.REFUTED, Verdict.ILL_FORMED)

    @property
    def assumed(self) -> list[Assumption]:
        return self.reading.assumed if self.reading else []

    @property
    def slips(self) -> tuple[Repair, ...]:
        return tuple(repair for repair in self.repairs if repair.size <= SLIP)
