"""From paths to outcomes: the claims of scripts and the relations of documents, checked."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .claims import Claim
from .display import accounts
from .display.accounts import Detail
from .display.layout import Account
from .documents import SUFFIXES, Finding, UnreadableDocument
from .documents.findings import Progress
from .outcomes import Outcome
from .result import Verdict
from .scripts import Loader, ScriptError, blamed_on, is_script

INPUT_ERRORS = (ScriptError, UnreadableDocument, OSError)
_NOT_SOURCES = ("_build", "build", "node_modules", "site-packages", "__pycache__")


class Source(NamedTuple):
    path: Path
    root: Path  # a document's `\input` stays inside this folder

    @property
    def is_document(self) -> bool:
        return self.path.suffix.lower() in SUFFIXES


def _files_in(folder: Path) -> Iterator[Path]:
    """The files that people wrote: nothing hidden, built or installed."""
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            yield path
        elif not (path.is_symlink() or path.name in _NOT_SOURCES or (path / "pyvenv.cfg").exists()):
            yield from _files_in(path)


def sources(path: Path) -> list[Source]:
    """The scripts and documents that a path on the command line stands for."""
    if path.is_dir():
        from .documents.sources import main_documents

        files = sorted(_files_in(path))
        documents = set(main_documents(files, path))
        return [Source(file, path) for file in files if file in documents or is_script(file)]
    if not path.exists():
        raise ScriptError(f"{path}: no such file or folder")
    if path.suffix.lower() not in (".py", *SUFFIXES):
        raise ScriptError(
            f"{path}: expected a folder, or a file ending in .py {' '.join(SUFFIXES)}"
        )
    return [Source(path, path.parent)]


def of_claim(claim: Claim) -> Outcome:
    def account(detail: Detail) -> Account:
        with blamed_on(claim.file, claim.line):
            return accounts.of_claim(claim, detail)

    with blamed_on(claim.file, claim.line):
        return Outcome(
            file=claim.file,
            line=claim.line,
            verdict=claim.verdict,
            status=claim.status,
            expect=claim.expect,
            passed=claim.passed,
            result=claim.result,
            account=account,
        )


def of_finding(finding: Finding, is_strict: bool) -> Outcome:
    is_undecided = finding.verdict in (Verdict.TESTED, Verdict.UNKNOWN)
    return Outcome(
        file=finding.file,
        line=finding.line,
        verdict=str(finding.verdict),
        status=str(finding.verdict),
        passed=not (finding.is_alarm or (is_strict and is_undecided)),
        result=finding.result,
        account=partial(accounts.of_finding, finding),
    )


def checks(
    source: Source,
    loader: Loader,
    *,
    timeout: float | None = None,
    is_strict: bool = False,
    progress: Progress = lambda done, total: None,
) -> Iterator[Callable[[], Outcome]]:
    """A call for each claim or relation, so that an error in one need not end the rest.

    Raises one of INPUT_ERRORS for a file that cannot be run or read.
    """
    if source.is_document:
        from .documents.check import check_document

        findings = check_document(source.path, source.root, timeout or 10, progress)
        yield from (partial(of_finding, finding, is_strict) for finding in findings)
        return
    claims = loader.claims(source.path)
    for claim in claims:
        claim.timeout = timeout or claim.timeout
    for done, claim in enumerate(claims):
        progress(done, len(claims))
        yield partial(of_claim, claim)
