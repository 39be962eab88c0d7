"""From paths to outcomes: the claims of scripts and the relations of documents, checked."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .claims import Claim
from .derivations import parts
from .display import accounts
from .display.accounts import Detail
from .display.formulas import of_value
from .display.layout import Account
from .documents import DEFINITION, SKIPPED, SUFFIXES, Finding, UnreadableDocument
from .kernel.proof import Proof
from .result import Result, Verdict
from .scripts import Loader, ScriptError, blamed_on, scripts_in, shown
from .terms.names import plain

INPUT_ERRORS = (ScriptError, UnreadableDocument, OSError)
ORDER = ("proved", "enclosed", "cited", "refuted", "ill-formed", "tested", "unknown")


class Source(NamedTuple):
    path: Path
    root: Path  # a document's `\\input` stays inside this folder

    @property
    def is_document(self) -> bool:
        return self.path.suffix.lower() in SUFFIXES


def sources(path: Path) -> list[Source]:
    """The scripts and documents that a path on the command line stands for."""
    if path.is_dir():
        from .documents.sources import documents_in

        return [Source(found, path) for found in sorted([*scripts_in(path), *documents_in(path)])]
    if not path.exists():
        raise ScriptError(f"{path}: no such file or folder")
    if path.suffix.lower() not in (".py", *SUFFIXES):
        raise ScriptError(
            f"{path}: expected a folder, or a file ending in .py {' '.join(SUFFIXES)}"
        )
    return [Source(path, path.parent)]


@dataclass(frozen=True)
class Outcome:
    """A claim or a relation after checking, as every interface needs it."""

    file: Path
    line: int
    verdict: str
    passed: bool
    account: Callable[[Detail], Account]
    result: Result | None
    status: str
    expect: str | None = None  # a document expects nothing

    @property
    def is_relation(self) -> bool:
        return self.verdict not in (DEFINITION, SKIPPED)

    @property
    def proofs(self) -> list[Proof]:
        """For a chain, those of its steps and of its ends."""
        return [p.proof for p in parts(self.result) if p.proof and p.verdict is Verdict.PROVED]

    def lines(self, detail: Detail, paint: Callable[[str], str] = str) -> list[str]:
        """The report on it, with a first line that editors can jump from."""
        account = self.account(detail if self.passed else max(detail, Detail.STATEMENT))
        verdict = self.status
        if self.expect and not self.passed:
            verdict += f", expected {self.expect}"
        elif self.expect and self.verdict not in (Verdict.PROVED, "cited"):
            verdict += ", as expected"
        elif self.verdict == Verdict.PROVED and not self.expect and "assuming" in account.parts:
            assumed = ", ".join(row.text() for row in account.parts.pop("assuming"))
            verdict, account.title = f"{verdict}, assuming {assumed}", ""
        title = f": {plain(account.title, 200)}" * bool(account.title)
        place = plain(f"{shown(self.file)}:{self.line}", 1000)
        return [f"{place}: {paint(verdict)}{title}", *account.details()]

    def as_json(self) -> dict[str, Any]:
        account = self.account(Detail.STATEMENT)
        found = self.result and self.verdict == Verdict.REFUTED and self.result.counterexample
        return {
            "file": shown(self.file),
            "line": self.line,
            "verdict": self.verdict,
            "status": self.status,
            "expect": self.expect,
            "passed": self.passed,
            "title": account.title,
            "counterexample": {k: of_value(v).text for k, v in found.items()} if found else None,
            "suggestions": [row.text() for row in account.parts.get("did you mean", ())],
            "details": {
                label: [row.text() for row in rows] for label, rows in account.parts.items()
            },
        }


def of_claim(claim: Claim) -> Outcome:
    def account(detail: Detail) -> Account:
        with blamed_on(claim.file, claim.line):
            return accounts.of_claim(claim, detail)

    with blamed_on(claim.file, claim.line):
        verdict, passed, result = claim.verdict, claim.passed, claim.result
    return Outcome(
        claim.file, claim.line, verdict, passed, account, result, claim.status, claim.expect
    )


def of_finding(finding: Finding, is_strict: bool) -> Outcome:
    def account(detail: Detail) -> Account:
        return accounts.of_finding(finding, detail)

    verdict = str(finding.verdict)
    is_undecided = verdict in (Verdict.TESTED, Verdict.UNKNOWN)
    passed = not (finding.is_alarm or (is_strict and is_undecided))
    return Outcome(finding.file, finding.line, verdict, passed, account, finding.result, verdict)


def outcomes(
    source: Source,
    loader: Loader,
    *,
    timeout: float | None = None,
    is_strict: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Iterator[Outcome]:
    """Raises one of INPUT_ERRORS for a file that cannot be run or read."""
    if source.is_document:
        from .documents.check import check_document

        findings = check_document(source.path, source.root, timeout or 10, progress)
        yield from (of_finding(finding, is_strict) for finding in findings)
        return
    claims = loader.claims(source.path)
    for claim in claims:
        claim.timeout = timeout or claim.timeout
    for done, claim in enumerate(claims):
        progress(done, len(claims))
        yield of_claim(claim)


def tally(statuses: Iterable[str]) -> str:
    counts = Counter(statuses)
    words = {DEFINITION: "definitions" if counts[DEFINITION] != 1 else DEFINITION}
    order = (*ORDER, DEFINITION, SKIPPED)
    return ", ".join(f"{counts[s]} {words.get(s, s)}" for s in order if counts[s])


def summary(checked: list[Outcome]) -> str:
    failed = sum(not outcome.passed for outcome in checked)
    verdict = f"{failed} failed" if failed else "nothing failed"
    return f"{tally(outcome.status for outcome in checked) or 'no formulas found'}; {verdict}"
