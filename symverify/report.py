"""`symverify report`: a self-contained site of outcomes, in a folder that may hold other files."""

import hashlib
import io
import json
import shutil
import tempfile
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective, docutils_namespace, patch_docutils

from .collect import Outcome, Source, summary, tally
from .display.accounts import Detail
from .scripts import shown
from .sphinxext import rendering

_MANIFEST = ".symverify-report.json"  # each file that was written, with its digest
_SETTINGS = {
    "project": "symverify report",
    "html_title": "symverify report",
    "extensions": "symverify.sphinxext",
    "html_theme": "furo",
    "html_copy_source": False,
    "html_show_copyright": False,
    "html_use_index": False,
    "smartquotes": False,
}
Checked = dict[Source, list[Outcome]]


class SiteError(Exception):
    """The site cannot be written without harm to other files."""


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _ours(folder: Path) -> set[Path]:
    """The files that an earlier report wrote, and that nobody has changed since."""
    manifest = folder / _MANIFEST
    if not manifest.exists():
        return set()
    try:
        digests = dict(json.loads(manifest.read_bytes()))
    except (ValueError, TypeError):
        raise SiteError(f"{manifest}: damaged; choose another folder") from None
    files = {folder / str(name): digest for name, digest in digests.items()}
    inside = (f for f in files if f.resolve().is_relative_to(folder.resolve()) and f.is_file())
    return {manifest, *(file for file in inside if _digest(file) == files[file])}


def require_room(folder: Path, names: tuple[str, ...] = ("index.html",)) -> None:
    ours = _ours(folder) if folder.is_dir() else set()
    for name in names:
        file = folder / name
        for parent in (folder / part for part in Path(name).parents):
            is_link = parent.is_symlink() and parent != folder
            if is_link or (parent.exists() and not parent.is_dir()):
                raise SiteError(f"{parent}: not a folder; choose another place for the report")
        if file.is_symlink() or (file.exists() and file not in ours):
            raise SiteError(f"{file}: not written by symverify, so not replaced; choose another -o")


def _page(source: Source, outcomes: list[Outcome]) -> list[nodes.Node]:
    body: list[nodes.Node] = [nodes.paragraph(text=summary(outcomes).capitalize() + ".")]
    rest = [[[nodes.Text(heading)] for heading in ("Line", "Status", "Source", "Reason")]]
    for number, outcome in enumerate(outcomes):
        account = outcome.account(Detail.PROOF)
        place = f"{outcome.file.name}:{outcome.line}"
        if outcome.is_relation:
            account.title = f"{account.title} ({place})" if account.title else place
            if outcome.expect and not outcome.passed:
                account.title += f", expected {outcome.expect}"
            body.append(box := rendering.box(account, outcome.passed))
            box["ids"].append(f"result-{number}")
        else:
            where = str(outcome.line) if outcome.file.samefile(source.path) else place
            row: list[list[nodes.Node]] = [[nodes.Text(where)], [rendering.badge(outcome.status)]]
            for label in ("source", "reason"):
                spans = [span for each in account.parts.get(label, ()) for span in each.spans]
                row.append(rendering.inline(spans))
            rest.append(row)
    if rest[1:]:
        title = nodes.title(text="Definitions, and what was skipped")
        body.append(nodes.section("", title, rendering.table(rest), ids=["not-checked"]))
    return [nodes.section("", nodes.title(text=shown(source.path)), *body, ids=["results"])]


def _index(checked: Checked) -> list[nodes.Node]:
    everything = [outcome for outcomes in checked.values() for outcome in outcomes]
    files: list[list[list[nodes.Node]]] = [[[nodes.Text("File")], [nodes.Text("Results")]]]
    failures: list[list[list[nodes.Node]]] = [[[nodes.Text("Failed")], [nodes.Text("Status")]]]
    for page, (source, outcomes) in enumerate(checked.items()):
        link = nodes.reference(text=shown(source.path), refuri=f"file-{page}.html", internal=True)
        files.append([[link], [nodes.Text(tally(outcome.status for outcome in outcomes))]])
        for number, outcome in enumerate(outcomes):
            if not outcome.passed:
                place = f"{shown(outcome.file)}:{outcome.line}"
                uri = f"file-{page}.html#result-{number}"
                link = nodes.reference(text=place, refuri=uri, internal=True)
                failures.append([[link], [rendering.badge(outcome.status)]])
    tables = [rendering.table(rows, "sv-overview") for rows in (failures, files) if rows[1:]]
    return [nodes.paragraph(text=summary(everything).capitalize() + "."), *tables]


def _run_sphinx(checked: Checked, scratch: Path) -> Path:
    # Users' text never enters the sources, where it could be markup: they only hold page numbers.
    pages = [_page(*item) for item in checked.items()] + [_index(checked)]

    class PageDirective(SphinxDirective):
        required_arguments = 1

        def run(self) -> list[nodes.Node]:
            return pages[int(self.arguments[0])]

    (sources := scratch / "sources").mkdir()
    index = "Results\n=======\n\n.. page:: -1\n\n.. toctree::\n   :hidden:\n\n"
    for number in range(len(checked)):
        (sources / f"file-{number}.rst").write_text(f".. page:: {number}\n")
        index += f"   file-{number}\n"
    (sources / "index.rst").write_text(index)
    html, log = scratch / "html", io.StringIO()
    with patch_docutils(), docutils_namespace():
        app = Sphinx(sources, None, html, scratch / "doctrees", "html", dict(_SETTINGS), None, log)
        app.add_directive("page", PageDirective)
        app.build()
    return html


def build(checked: Checked, folder: Path) -> Path:
    """Returns the front page. Nothing is written unless all of the site can be."""
    checked = {source: found for source, found in checked.items() if found}
    with tempfile.TemporaryDirectory() as scratch:
        html = _run_sphinx(checked, Path(scratch))
        files = (file for file in sorted(html.rglob("*")) if file.is_file())
        digests = {file.relative_to(html).as_posix(): _digest(file) for file in files}
        require_room(folder, tuple(digests))
        for file in _ours(folder):
            file.unlink()
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MANIFEST).write_text(json.dumps(digests, indent=1))
        shutil.copytree(html, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return folder / "index.html"
