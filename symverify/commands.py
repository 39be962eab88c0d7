"""What `symverify check`, `report` and `replay` do. Each returns its exit status."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from . import collect
from .collect import Outcome, Source
from .display.accounts import Detail
from .display.formulas import of_term
from .display.layout import Account, Row, listed
from .kernel import store
from .kernel.check import check as recheck
from .kernel.proof import Proof, Rejected
from .scripts import Loader, shown
from .terms.names import plain

_GREEN, _RED, _YELLOW, _GREY = "32", "1;31", "33", "2"


def _painter(colour: str) -> Callable[[str], str]:
    is_wanted = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return (lambda words: f"\x1b[{colour}m{words}\x1b[0m") if is_wanted else str


def _complain(error: object) -> None:
    tqdm.write(plain(" ".join(str(error).splitlines()), 2000), sys.stderr)


class _Run:
    """Checks every path. One that cannot be read is reported, and does not stop the rest."""

    def __init__(self, options: Namespace, show: Callable[[Outcome], None]) -> None:
        self.checked: dict[Source, list[Outcome]] = {}
        self.is_broken = False
        self._options, self._show, self._loader = options, show, Loader()
        seen = set()
        for path in options.paths:
            for source in self._sources(path):
                if source.path.resolve() not in seen:
                    seen.add(source.path.resolve())
                    self._check(source)
        self.outcomes = [outcome for found in self.checked.values() for outcome in found]
        if not (self.outcomes or self.is_broken or any(s.is_document for s in self.checked)):
            # Passing would hide a misspelt folder, or a script that only calls verify.
            self._fail(f"{' '.join(map(str, options.paths))}: found no Claim and no document")

    def _fail(self, error: object) -> None:
        self.is_broken = True
        _complain(error)

    def _sources(self, path: Path) -> list[Source]:
        try:
            return collect.sources(path)
        except collect.INPUT_ERRORS as error:
            self._fail(error)
            return []

    def _check(self, source: Source) -> None:
        form = "{desc} {bar} {n}/{total} [{elapsed}]"
        with tqdm(desc=source.path.name, disable=None, leave=False, bar_format=form) as bar:

            def progress(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            found = collect.outcomes(
                source,
                self._loader,
                timeout=self._options.timeout,
                is_strict=self._options.strict,
                progress=progress,
            )
            self.checked[source] = []
            try:
                for outcome in found:
                    self._show(outcome)
                    self.checked[source].append(outcome)
            except BrokenPipeError:
                raise
            except collect.INPUT_ERRORS as error:
                self._fail(error)

    @property
    def status(self) -> int:
        return 2 if self.is_broken else int(not all(o.passed for o in self.outcomes))

    def print_summary(self) -> None:
        if self.outcomes or not self.is_broken:
            words = collect.summary(self.outcomes) + "; some input was unreadable" * self.is_broken
            print(_painter(_RED if self.status else _GREEN)(words))


def _print(outcome: Outcome, detail: Detail) -> None:
    if outcome.is_relation or detail:
        is_sure = outcome.verdict not in ("tested", "unknown", "cited")
        colour = _GREY if not outcome.is_relation else _GREEN if is_sure else _YELLOW
        tqdm.write("\n".join(outcome.lines(detail, _painter(colour if outcome.passed else _RED))))


def _read_proofs(path: Path) -> list[Proof]:
    return list(store.loads(path.read_text("utf-8-sig")))


def check(options: Namespace) -> int:
    if options.save and options.save.exists() and options.save.stat().st_size:
        try:
            _read_proofs(options.save)
        except (ValueError, Rejected):
            _complain(f"{options.save}: not overwritten, because it is not a file of proofs")
            return 2
    records, detail = [], Detail(min(options.verbose, Detail.PROOF))
    if options.json:
        run = _Run(options, lambda outcome: records.append(outcome.as_json()))
        print(json.dumps(records, indent=2))
    else:
        run = _Run(options, lambda outcome: _print(outcome, detail))
        run.print_summary()
    if options.save and not run.is_broken:
        proofs = [proof for outcome in run.outcomes for proof in outcome.proofs]
        options.save.write_text(store.dumps(proofs), "utf-8")
        print(f"saved {len(proofs)} proofs in {options.save}", file=sys.stderr)
    return run.status


def report(options: Namespace) -> int:
    from .report import SiteError, build, require_room

    try:
        require_room(options.output)
        run = _Run(options, lambda outcome: None if outcome.passed else _print(outcome, Detail(0)))
        run.print_summary()
        if not run.is_broken:
            print(f"The report is at {build(run.checked, options.output)}")
    except SiteError as error:
        _complain(error)
        return 2
    return run.status


def replay(options: Namespace) -> int:
    accepted = rejected = unreadable = 0
    for path in options.paths:
        try:
            proofs = _read_proofs(path)
            if not proofs:
                raise ValueError("it holds no proof")
        except (OSError, ValueError, Rejected) as error:
            _complain(f"{path}: {getattr(error, 'strerror', error)}")
            unreadable += 1
            continue
        for number, proof in enumerate(proofs, 1):
            # The statement is printed, because a sound proof of something else proves nothing.
            account = Account("accepted", of_term(proof.problem.goal).text)
            account.add("assuming", listed(map(of_term, proof.problem.hypotheses)))
            try:
                recheck(proof)
                accepted += 1
            except Rejected as error:
                account.status = "rejected"
                account.add("reason", [Row([str(error)])])
                rejected += 1
            verdict = _painter(_GREEN if account.status == "accepted" else _RED)(account.status)
            heading = f"{shown(path)}: proof {number}: {verdict}: {account.title}"
            print(heading, *account.details(), sep="\n")
    if accepted or rejected:
        print(f"{accepted} accepted, {rejected} rejected")
    return 2 if unreadable else int(bool(rejected))
