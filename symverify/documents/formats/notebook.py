"""Finds the mathematics in the Markdown cells of a Jupyter notebook."""

import json
import re
from collections.abc import Iterator

from ..findings import UnreadableDocument
from .document import MOST_BYTES, Document, Source
from .markdown import read_markdown

MOST_NOTEBOOK_BYTES = 50_000_000  # outputs included
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"(?P<colon>\s*:)?')


def read_notebook(document: Document, raw: Source) -> None:
    try:
        cells = list(_markdown_cells(raw))
    except json.JSONDecodeError as error:
        place = f"{raw.file}:{error.lineno}"
        raise UnreadableDocument(f"{place}: not a notebook: {error.msg}") from error
    except (KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise UnreadableDocument(f"{raw.file}: not a notebook in format 4") from error
    if sum(len(cell.text) for cell in cells) > MOST_BYTES:
        raise UnreadableDocument(f"{raw.file}: over {MOST_BYTES // 10**6} MB of Markdown")
    for cell in cells:
        read_markdown(document, cell)


def _markdown_cells(raw: Source) -> Iterator[Source]:
    """Their lines are numbered as in the file itself, where an editor can jump to them."""
    strings = _STRING.finditer(raw.text)
    for cell in json.loads(raw.text)["cells"]:
        pieces = [cell["source"]] if isinstance(cell["source"], str) else cell["source"]
        next(match for match in strings if match["colon"] and match[0].startswith('"source"'))
        numbers: list[int] = []
        for piece, match in zip(pieces, strings):
            numbers[-1:] = [raw.line(match.start())] * (piece.count("\n") + 1)
        if cell["cell_type"] == "markdown":
            yield Source(raw.file, "".join(pieces).replace("\r\n", "\n"), numbers)
