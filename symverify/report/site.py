"""Running Sphinx on the pages of a report, with no conf.py."""

import io
import tempfile
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective, docutils_namespace, patch_docutils

from ..outcomes import Outcome
from .folder import install
from .pages import Accounts, Page, body, index, pages_of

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
_INDEX = """\
Results
=======

.. content::

.. toctree::
   :hidden:

"""


def _run_sphinx(pages: list[Page], accounts: Accounts, scratch: Path) -> Path:
    # Users' text never enters the sources, where it could be markup: a directive hands it over.
    contents = {"index": index(pages)} | {page.name: body(page, accounts) for page in pages}

    class Content(SphinxDirective):
        def run(self) -> list[nodes.Node]:
            return contents[self.env.docname]

    sources, html = scratch / "sources", scratch / "html"
    sources.mkdir()
    (sources / "index.rst").write_text(_INDEX + "".join(f"   {page.name}\n" for page in pages))
    for page in pages:
        (sources / f"{page.name}.rst").write_text(".. content::\n")
    with patch_docutils(), docutils_namespace():
        app = Sphinx(
            sources, None, html, scratch / "doctrees", "html",
            confoverrides=dict(_SETTINGS), status=None, warning=io.StringIO(),
        )  # fmt: skip
        app.add_directive("content", Content)
        app.build()
    return html


def build(checked: dict[Path, list[Outcome]], accounts: Accounts, folder: Path) -> Path:
    """Write the site, and return its front page."""
    with tempfile.TemporaryDirectory() as scratch:
        install(_run_sphinx(pages_of(checked), accounts, Path(scratch)), folder)
    return folder / "index.html"
