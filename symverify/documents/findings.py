"""What checking a document yields."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..result import Result

DEFINITION, SKIPPED = "definition", "skipped"
Progress = Callable[[int, int], None]  # formulas done, and their total


class UnreadableDocument(ValueError):
    """The file cannot be checked at all. The message names the place and the cause."""


@dataclass(frozen=True)
class Finding:
    """The outcome for one relation. Its strings hold the author's text, and must be escaped."""

    file: Path
    line: int  # of the relation's sign
    verdict: str  # one of the five verdicts, `definition` or `skipped`
    reason: str = ""
    source: str = ""  # the line as written
    reading: str = ""  # the relation as it was understood, in LaTeX
    assumptions: tuple[str, ...] = ()  # what the text does not state, and the proof needed
    suggestions: tuple[str, ...] = ()  # repaired relations in the author's LaTeX, best first
    result: "Result | None" = None

    @property
    def is_alarm(self) -> bool:
        return self.verdict in ("refuted", "ill-formed")
