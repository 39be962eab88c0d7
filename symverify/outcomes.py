"""A claim or a document's relation after checking, as every interface reports it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .claims import CITED, ENCLOSED
from .derivations import parts
from .display.accounts import Detail
from .display.formulas import of_value
from .display.layout import Account, text_of
from .documents import DEFINITION, SKIPPED
from .kernel.proof import Proof
from .result import Result, Verdict
from .scripts import shown
from .terms.names import plain

_STATUSES = (
    Verdict.PROVED, ENCLOSED, CITED, Verdict.REFUTED, Verdict.ILL_FORMED, Verdict.TESTED,
    Verdict.UNKNOWN, DEFINITION, SKIPPED,
)  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    file: Path
    line: int
    verdict: str
    status: str  # the verdict, with `enclosed` for a proof from numerical bounds
    expect: str | None = None  # a document expects nothing
    passed: bool
    result: Result | None
    account: Callable[[Detail], Account]  # on demand, since repairs and proofs take time

    @property
    def is_relation(self) -> bool:
        return self.verdict not in (DEFINITION, SKIPPED)

    @property
    def proofs(self) -> list[Proof]:
        """For a chain, those of its steps and of its ends."""
        return [p.proof for p in parts(self.result) if p.proof and p.verdict is Verdict.PROVED]

    @property
    def remark(self) -> str:
        """What was expected, where the verdict alone would mislead."""
        if not self.expect:
            return ""
        if not self.passed:
            return f"expected {self.expect}"
        return "" if self.verdict in (Verdict.PROVED, CITED) else "as expected"

    def lines(self, detail: Detail, paint: Callable[[str], str] = str) -> list[str]:
        """The report on it, with a first line that editors can jump from."""
        account = self.account(detail if self.passed else max(detail, Detail.STATEMENT))
        account.remark = self.remark
        if self.verdict == Verdict.PROVED and not self.expect and "assuming" in account.parts:
            # What a document's author did not state must not be missed beside the verdict.
            assumed = ", ".join(row.text() for row in account.parts.pop("assuming"))
            account.remark, account.title = f"assuming {assumed}", ""
        place = plain(f"{shown(self.file)}:{self.line}", 1000)
        return [f"{place}: {account.heading(paint)}", *account.details()]

    def as_json(self) -> dict[str, Any]:
        account = self.account(Detail.STATEMENT)
        details = {label: [row.text() for row in rows] for label, rows in account.parts.items()}
        counterexample = None
        if self.verdict == Verdict.REFUTED and self.result and self.result.counterexample:
            values = self.result.counterexample.items()
            counterexample = {name: of_value(value).text for name, value in values}
        return {
            "file": shown(self.file),
            "line": self.line,
            "verdict": self.verdict,
            "status": self.status,
            "expect": self.expect,
            "passed": self.passed,
            "title": text_of(account.title),
            "counterexample": counterexample,
            "suggestions": details.get("did you mean", []),
            "details": details,
        }


def tally(statuses: Iterable[str]) -> str:
    counts = Counter(statuses)
    plurals = {DEFINITION: "definitions"} if counts[DEFINITION] > 1 else {}
    return ", ".join(f"{counts[s]} {plurals.get(s, s)}" for s in _STATUSES if counts[s])


def summary(outcomes: list[Outcome]) -> str:
    found = tally(outcome.status for outcome in outcomes) or "no formulas found"
    failed = sum(not outcome.passed for outcome in outcomes)
    return f"{found}; {failed or 'nothing'} failed"
