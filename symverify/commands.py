"""What `symverify check`, `report` and `replay` do. Each returns its exit status."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from . import collect, terminal
from .collect import Source
from .display import accounts
from .display.accounts import Detail
from .display.layout import Account, Row
from .kernel import store
from .kernel.check import check as recheck
from .kernel.proof import Proof, Rejected
from .outcomes import Outcome, summary
from .scripts import Loader, shown
from .terminal import complain

_NOTHING_FOUND = (
    "found no Claim and no document. A script must make its claims when it is imported, "
    "not under `if __name__ == '__main__'`"
)


class _Run:
    """Checks every path. One that cannot be read is reported, and does not stop the rest."""

    def __init__(self, options: Namespace, show: Callable[[Outcome], None]) -> None:
        self.checked: dict[Path, list[Outcome]] = {}
        self.is_broken = False
        self._options, self._show, self._loader = options, show, Loader()
        sources: dict[Path, Source] = {}
        for path in options.paths:
            with self._surviving_bad_input():
                for source in collect.sources(path):
                    sources.setdefault(source.path.resolve(), source)
        for source in sources.values():
            self._check(source)
        self.outcomes = [outcome for found in self.checked.values() for outcome in found]
        if not (self.outcomes or self.is_broken or any(s.is_document for s in sources.values())):
            # Passing would hide a misspelt folder, or a script that only calls verify.
            self._fail(f"{' '.join(map(str, options.paths))}: {_NOTHING_FOUND}")

    def _fail(self, error: object) -> None:
        self.is_broken = True
        complain(error)

    @contextmanager
    def _surviving_bad_input(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:  # an OSError, but not one of the input
            raise
        except collect.INPUT_ERRORS as error:
            self._fail(error)

    def _check(self, source: Source) -> None:
        found = self.checked[source.path] = []
        with terminal.progress(source.path.name) as progress, self._surviving_bad_input():
            for check_one in collect.checks(
                source,
                self._loader,
                timeout=self._options.timeout,
                is_strict=self._options.strict,
                progress=progress,
            ):
                with self._surviving_bad_input():
                    self._show(outcome := check_one())
                    found.append(outcome)

    @property
    def status(self) -> int:
        return 2 if self.is_broken else int(not all(outcome.passed for outcome in self.outcomes))

    def print_summary(self) -> None:
        paint = terminal.painter(terminal.RED if self.status else terminal.GREEN)
        if not self.is_broken:
            print(paint(summary(self.outcomes)))
        elif self.outcomes:
            print(paint(f"{summary(self.outcomes)}; some input was unreadable"))


def _read_proofs(path: Path) -> list[Proof]:
    return store.loads(path.read_text("utf-8-sig"))


def _is_replaceable(path: Path) -> bool:
    try:
        if path.exists() and path.stat().st_size:
            _read_proofs(path)
    except ValueError:
        return False
    return True


def check(options: Namespace) -> int:
    if options.save and not _is_replaceable(options.save):
        complain(f"{options.save}: not overwritten, because it is not a file of proofs")
        return 2
    if options.json:
        records = []
        run = _Run(options, lambda outcome: records.append(outcome.as_json()))
        print(json.dumps(records, indent=2))
    else:
        detail = Detail(min(options.verbose, Detail.PROOF))
        run = _Run(options, lambda outcome: terminal.show(outcome, detail))
        run.print_summary()
    if options.save and run.is_broken:
        complain(f"{options.save}: not written, because some input was unreadable")
    elif options.save:
        proofs = [proof for outcome in run.outcomes for proof in outcome.proofs]
        options.save.parent.mkdir(parents=True, exist_ok=True)
        options.save.write_text(store.dumps(proofs), "utf-8")
        print(f"proofs saved in {options.save}: {len(proofs)}", file=sys.stderr)
    return run.status


def report(options: Namespace) -> int:
    from .report.folder import NoRoom, require_room
    from .report.site import build

    full_accounts: dict[Outcome, Account] = {}

    def prepare(outcome: Outcome) -> None:
        full_accounts[outcome] = outcome.account(Detail.PROOF)
        if not outcome.passed:
            terminal.show(outcome, Detail.EVIDENCE)

    try:
        require_room(options.output)  # before the long work
        run = _Run(options, prepare)
        run.print_summary()
        if run.is_broken:
            complain(f"{options.output}: not written, because some input was unreadable")
        else:
            with terminal.progress("writing the report"):
                front_page = build(run.checked, full_accounts, options.output)
            print(f"The report is at {front_page}")
    except NoRoom as error:
        complain(error)
        return 2
    return run.status


def _replay_one(proof: Proof, place: str) -> bool:
    # The whole statement is printed, because a sound proof of something else proves nothing.
    account, colour = accounts.of_problem("accepted", proof.problem), terminal.GREEN
    try:
        recheck(proof)
    except Rejected as error:
        account.status, account.remark, colour = "rejected", "", terminal.RED
        account.add("reason", [Row([str(error)])])
    print(f"{place}: {account.heading(terminal.painter(colour))}", *account.details(), sep="\n")
    return account.status == "accepted"


def replay(options: Namespace) -> int:
    accepted, is_broken = [], False
    for path in options.paths:
        try:
            proofs = _read_proofs(path)
            if not proofs:
                raise ValueError("it holds no proof")
        except (OSError, ValueError) as error:
            complain(f"{path}: {getattr(error, 'strerror', error)}")
            is_broken = True
            continue
        for number, proof in enumerate(proofs, 1):
            accepted.append(_replay_one(proof, f"{shown(path)}: proof {number}"))
    if accepted:
        print(f"{accepted.count(True)} accepted, {accepted.count(False)} rejected")
    return 2 if is_broken else int(not all(accepted))
