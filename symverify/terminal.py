"""How the commands write: colour and progress on a terminal, and plain lines anywhere else."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from .claims import CITED
from .display.accounts import Detail
from .documents.findings import Progress
from .outcomes import Outcome
from .result import Verdict
from .terms.names import plain

GREEN, RED, _YELLOW, _GREY = "32", "1;31", "33", "2"
tqdm.monitor_interval = 0  # `progress` redraws the bar itself, and needs no thread for that


def painter(colour: str) -> Callable[[str], str]:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return str
    return lambda words: f"\x1b[{colour}m{words}\x1b[0m"


def _colour(outcome: Outcome) -> str:
    if not outcome.passed:
        return RED
    if not outcome.is_relation:
        return _GREY
    return _YELLOW if outcome.verdict in (Verdict.TESTED, Verdict.UNKNOWN, CITED) else GREEN


def show(outcome: Outcome, detail: Detail) -> None:
    if outcome.is_relation or detail >= Detail.STATEMENT:
        tqdm.write("\n".join(outcome.lines(detail, painter(_colour(outcome)))))


def complain(error: object) -> None:
    tqdm.write(plain(" ".join(str(error).splitlines()), 2000), sys.stderr)


@contextmanager
def progress(task: str) -> Iterator[Progress]:
    """Shows the name of the task, and a bar as soon as its length is known."""
    with tqdm(desc=plain(task), disable=None, leave=False, bar_format="{desc}") as bar:

        def advance(done: int, total: int) -> None:
            bar.total, bar.bar_format = total, "{desc} {bar} {n}/{total} [{elapsed}]"
            bar.n = done
            bar.refresh()

        yield advance
