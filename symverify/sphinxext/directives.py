"""Directives that show what a script defines, so that nothing is typed a second time."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives as options
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective, SphinxRole

from .. import collect
from ..claims import Claim
from ..display import accounts, formulas
from ..display.accounts import Detail
from ..display.layout import Span, text_of
from ..scripts import Loader, ScriptError, blamed_on
from . import overview, rendering

logger = logging.getLogger(__name__)


@cache
def _loader(search: tuple[Path, ...]) -> Loader:
    return Loader(search)


def _fail(env: BuildEnvironment, message: str, location: Any) -> None:
    logger.error("%s", message, location=location)
    overview.page(env).has_failed = True


@contextmanager
def _lookup(env: BuildEnvironment, target: str) -> Iterator[Any]:
    """The object that `script.py:name` stands for; with no name, the script's claims."""
    stem, _, name = target.partition(".py:")
    file = f"{stem}.py" if name else stem
    search = tuple(Path(env.srcdir, folder) for folder in env.config.symverify_path)
    places = [Path(env.relfn2path(file, env.docname)[1]), *(folder / file for folder in search)]
    path = next((place for place in places if place.is_file()), places[0]).resolve()
    loader = _loader(search)
    module = loader.module(path)
    if name and name not in vars(module):
        raise ScriptError(f"{file} defines nothing named {name}")
    with loader.importable(path), blamed_on(path):
        yield vars(module)[name] if name else loader.claims(path)
    for source in loader.sources(path):
        env.note_dependency(source)


class _FromScript(SphinxDirective):
    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        try:
            with _lookup(self.env, self.arguments[0]) as value:
                found = self.show(value)
        except ScriptError as error:
            _fail(self.env, str(error), self.get_location())
            return []
        for node in found:
            self.set_source_info(node)
        return found

    def show(self, value: Any) -> list[nodes.Node]:
        raise NotImplementedError

    @property
    def known(self) -> formulas.Known:
        """As in lecture notes, a page gives each shape and definition once."""
        return overview.page(self.env).known

    def caption(self) -> list[nodes.Node]:
        return self.parse_inline(" ".join(self.content), lineno=self.lineno)[0]


class ClaimDirective(_FromScript):
    option_spec: ClassVar = {"no-proof": options.flag, "no-repair": options.flag}

    def show(self, value: Any) -> list[nodes.Node]:
        claims = list(value.values()) if isinstance(value, Mapping) else value
        claims = claims if isinstance(claims, list | tuple) else [claims]
        if not claims or not all(isinstance(claim, Claim) for claim in claims):
            raise ScriptError(f"{self.arguments[0]} is not a Claim, nor does it hold any")
        return [self._box(claim) for claim in claims]

    def _box(self, claim: Claim) -> nodes.Node:
        outcome = collect.of_claim(claim)
        if not outcome.passed:
            lines = [*outcome.lines(Detail.STATEMENT), f"  (shown at {self.get_location()})"]
            _fail(self.env, "\n".join(lines), f"{claim.file}:{claim.line}")
        detail = Detail.STATEMENT if "no-proof" in self.options else Detail.PROOF
        account = accounts.of_claim(claim, detail, self.known)
        # A reader wants the best repair only, and none for a fallacy that is no mere slip.
        del account.parts.get("did you mean", [])[0 if "no-repair" in self.options else 1 :]
        box = rendering.box(account, outcome.passed)
        anchor = nodes.make_id(f"claim-{claim.name or text_of(account.title)}"[:60])
        if anchor in self.state.document.ids:
            anchor += f"-{self.env.new_serialno('symverify')}"
        box["ids"].append(anchor)
        self.state.document.set_id(box)
        entry = overview.Entry(account.title, account.status, anchor, (claim.file, claim.line))
        overview.page(self.env).entries.append(entry)
        return box


class FormulaDirective(_FromScript):
    def show(self, value: Any) -> list[nodes.Node]:
        values = value if isinstance(value, list | tuple) else [value]
        return [rendering.centred(formulas.spelt_out(item, self.known)) for item in values]


class FormulaRole(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        try:
            with _lookup(self.env, self.text) as value:
                return rendering.inline([_cell(value)]), []
        except ScriptError as error:
            _fail(self.env, str(error), self.get_location())
            return [], []


def _cell(value: Any) -> Span:
    if isinstance(value, str):
        return value
    return f"{value:.4g}" if isinstance(value, float) else formulas.of_object(value)


class TableDirective(_FromScript):
    has_content = True

    def show(self, value: Any) -> list[nodes.Node]:
        rows = [list(row) for row in (value() if callable(value) else value)]
        if len(rows) < 2 or len(set(map(len, rows))) != 1:
            raise ScriptError(f"{self.arguments[0]} must give a header and rows of its length")
        cells = [[rendering.inline([_cell(value)]) for value in row] for row in rows]
        table = rendering.table(cells, "sv-values")
        if self.content:
            table.insert(0, nodes.title("", "", *self.caption()))
        return [table]


class FigureDirective(_FromScript):
    has_content = True

    def show(self, value: Any) -> list[nodes.Node]:
        import matplotlib

        name = self.arguments[0].rpartition(":")[2]
        key = hashlib.sha256(f"{self.env.docname} {self.arguments[0]}".encode()).hexdigest()[:8]
        stem = Path(self.env.doctreedir, "symverify", f"{nodes.make_id(name)}-{key}")
        stem.parent.mkdir(parents=True, exist_ok=True)
        with matplotlib.rc_context({"svg.hashsalt": key}):
            drawing = value() if callable(value) else value
            if not hasattr(drawing, "savefig"):
                raise ScriptError(f"{self.arguments[0]} must give a matplotlib Figure")
            # Both, because the HTML and the LaTeX builder share what was read.
            for kind, date in (("svg", "Date"), ("pdf", "CreationDate")):
                drawing.savefig(
                    f"{stem}.{kind}", transparent=True, bbox_inches="tight", metadata={date: None}
                )
        caption = self.caption()
        uri = "/" + Path(os.path.relpath(stem, self.env.srcdir)).as_posix() + ".*"
        image = nodes.image(uri=uri, alt="".join(node.astext() for node in caption) or name)
        figure = nodes.figure("", image, classes=["sv-figure"])
        if self.content:
            figure += nodes.caption("", "", *caption)
        return [figure]


def setup(app: Sphinx) -> None:
    app.add_directive("claim", ClaimDirective)
    app.add_directive("formula", FormulaDirective)
    app.add_directive("claim-table", TableDirective)
    app.add_directive("claim-figure", FigureDirective)
    app.add_role("formula", FormulaRole())
    # A second build in one process must see the scripts as they are then.
    app.connect("env-before-read-docs", lambda *_: _loader.cache_clear())
