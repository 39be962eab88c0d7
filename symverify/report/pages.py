"""The pages of a report, as document nodes: those of each file, and an index."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from docutils import nodes

from ..display.layout import Account
from ..outcomes import Outcome, summary, tally
from ..sphinxext import rendering
from ..sphinxext.rendering import Cell

Accounts = dict[Outcome, Account]
_PAGE_LENGTH = 80  # results; a browser typesets all of a page before it responds


class Page(NamedTuple):
    name: str  # of its HTML file
    title: str
    source: Path
    outcomes: list[Outcome]


def pages_of(checked: dict[Path, list[Outcome]]) -> list[Page]:
    """Titles leave out the folder that all files share: a report may be published."""
    found = {path.resolve(): outcomes for path, outcomes in checked.items() if outcomes}
    shared = os.path.commonpath([path.parent for path in found] or [Path()])
    pages, uses = [], Counter[str]()
    for path, outcomes in found.items():
        file = path.relative_to(shared).as_posix()
        stem, starts = nodes.make_id(f"file {file[-100:]}"), range(0, len(outcomes), _PAGE_LENGTH)
        for part, start in enumerate(starts, 1):
            uses[stem] += 1
            name = stem if uses[stem] == 1 else f"{stem}_{uses[stem]}"
            title = f"{file}, part {part} of {len(starts)}" if starts[1:] else file
            pages.append(Page(name, title, path, outcomes[start : start + _PAGE_LENGTH]))
    return pages


def _place(outcome: Outcome) -> str:
    return f"{outcome.file.name}:{outcome.line}"


def _summary(outcomes: list[Outcome]) -> nodes.paragraph:
    return nodes.paragraph(text=f"{summary(outcomes).capitalize()}.")


def _box(outcome: Outcome, account: Account, anchor: str) -> nodes.container:
    has_title = account.title and isinstance(account.title, str)
    account.title = f"{account.title} ({_place(outcome)})" if has_title else _place(outcome)
    account.remark = outcome.remark
    box = rendering.box(account, outcome.passed)
    box["ids"].append(anchor)
    return box


def _unchecked(outcome: Outcome, account: Account, page: Page) -> list[Cell]:
    where = str(outcome.line) if outcome.file.resolve() == page.source else _place(outcome)
    source, reason = (
        rendering.inline([span for row in account.parts.get(label, ()) for span in row.spans])
        for label in ("source", "reason")
    )
    return [[nodes.Text(where)], [rendering.badge(outcome.status)], source, reason]


def body(page: Page, accounts: Accounts) -> list[nodes.Node]:
    section = nodes.section("", nodes.title(text=page.title), ids=["results"])
    section += _summary(page.outcomes)
    rest = []
    for number, outcome in enumerate(page.outcomes):
        if outcome.is_relation:
            section += _box(outcome, accounts[outcome], f"result-{number}")
        else:
            rest.append(_unchecked(outcome, accounts[outcome], page))
    if rest:
        title = nodes.title(text="Definitions, and what was skipped")
        table = rendering.table([rendering.header("Line", "Status", "Source", "Reason"), *rest])
        section += nodes.section("", title, table, ids=["not-checked"])
    return [section]


def _link(words: str, page: Page, anchor: str = "") -> Cell:
    return [nodes.reference(text=words, refuri=f"{page.name}.html{anchor}", internal=True)]


def index(pages: list[Page]) -> list[nodes.Node]:
    failures = [
        [_link(_place(outcome), page, f"#result-{number}"), [rendering.badge(outcome.status)]]
        for page in pages
        for number, outcome in enumerate(page.outcomes)
        if not outcome.passed
    ]
    files = [
        [_link(page.title, page), [nodes.Text(tally(outcome.status for outcome in page.outcomes))]]
        for page in pages
    ]
    found: list[nodes.Node] = [_summary([outcome for page in pages for outcome in page.outcomes])]
    for headings, rows in ((("Failed", "Status"), failures), (("File", "Results"), files)):
        if rows:
            found.append(rendering.table([rendering.header(*headings), *rows], "sv-overview"))
    return found
