"""What each page showed, kept between builds: the overview table, and whether the build failed."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective
from sphinx.util.matching import patmatch
from sphinx.util.nodes import make_refnode

from ..display.formulas import Known
from ..display.layout import Span
from ..outcomes import tally
from . import rendering


class Entry(NamedTuple):
    title: Span
    status: str
    anchor: str
    place: tuple[Path, int]


@dataclass
class Page:
    entries: list[Entry] = field(default_factory=list)
    known: Known = field(default_factory=dict)
    has_failed: bool = False
    has_overview: bool = False


def _pages(env: BuildEnvironment) -> dict[str, Page]:
    return vars(env).setdefault("symverify_pages", {})


def page(env: BuildEnvironment) -> Page:
    """The one that is being read."""
    return _pages(env).setdefault(env.docname, Page())


class Overview(nodes.General, nodes.Element):
    """Stands for the table until every page has been read."""


class OverviewDirective(SphinxDirective):
    optional_arguments = 1

    def run(self) -> list[nodes.Node]:
        page(self.env).has_overview = True
        return [Overview(pattern=self.arguments[0] if self.arguments else "**")]


def _fill(app: Sphinx, doctree: nodes.document, here: str) -> None:
    for node in list(doctree.findall(Overview)):
        pages = _pages(app.env)
        rows = [rendering.header("Statement", "Status")]
        seen: dict[Any, str] = {}
        for name in dict.fromkeys([*app.env.collect_relations(), *sorted(pages)]):
            if name not in pages or not patmatch(name, node["pattern"]):
                continue
            entries = [e for e in pages[name].entries if (e.place, e.title) not in seen]
            if entries:
                rows.append([[nodes.strong(text=app.env.titles[name].astext())], []])
            for entry in entries:
                seen[entry.place, entry.title] = entry.status
                title = rendering.inline([entry.title])
                link = make_refnode(app.builder, here, name, entry.anchor, title)
                rows.append([[link], [rendering.badge(entry.status)]])
        total = nodes.paragraph(text=f"{tally(seen.values()) or 'No claims'}.")
        node.replace_self([total, rendering.table(rows, "sv-overview")] if seen else [total])


def _purge(app: Sphinx, env: BuildEnvironment, name: str) -> None:
    _pages(env).pop(name, None)


def _merge(app: Sphinx, env: BuildEnvironment, names: set[str], other: BuildEnvironment) -> None:
    _pages(env).update({name: found for name, found in _pages(other).items() if name in names})


def _failed(app: Sphinx, *_: Any) -> list[str]:
    """These pages are read again, so that an incremental build fails until they are mended."""
    return [name for name, found in _pages(app.env).items() if found.has_failed]


def _with_overview(app: Sphinx, env: BuildEnvironment) -> list[str]:
    return [name for name, found in _pages(env).items() if found.has_overview]


def _finish(app: Sphinx, error: Exception | None) -> None:
    if _failed(app):
        app.statuscode = 1  # with or without -W


def setup(app: Sphinx) -> None:
    app.add_directive("claim-overview", OverviewDirective)
    app.connect("env-purge-doc", _purge)
    app.connect("env-merge-info", _merge)
    app.connect("env-get-outdated", _failed)
    app.connect("env-updated", _with_overview)
    app.connect("doctree-resolved", _fill)
    app.connect("build-finished", _finish)
