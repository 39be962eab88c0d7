"""From paths to documents."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from . import SUFFIXES, TEX_SUFFIXES
from .findings import UnreadableDocument
from .formats.document import Document, Source, read_text
from .formats.markdown import read_markdown
from .formats.notebook import MOST_NOTEBOOK_BYTES, read_notebook
from .formats.rst import read_rst
from .formats.tex import TexReader, input_path

_INPUT = re.compile(r"%.*|\\(?:input|include|subfile)\s*\{([^}\n]{1,200})\}")


def read_document(path: Path, root: Path) -> Document:
    document, suffix = Document(), path.suffix.lower()
    if suffix not in SUFFIXES:
        raise UnreadableDocument(f"{path}: a document must end in one of {', '.join(SUFFIXES)}")
    try:
        if suffix in TEX_SUFFIXES:
            TexReader(document, path, root).read(path)
        elif suffix == ".ipynb":
            read_notebook(document, Source(path, read_text(path, MOST_NOTEBOOK_BYTES)))
        elif suffix == ".rst":
            read_rst(document, Source(path, read_text(path)))
        else:
            read_markdown(document, Source(path, read_text(path)))
    except UnreadableDocument as error:
        if str(error).startswith(str(path)):
            raise
        raise UnreadableDocument(f"{path}: {error}") from error
    return document


def main_documents(files: Iterable[Path], folder: Path) -> list[Path]:
    """The documents among a folder's files, without those that are checked as part of another."""
    paths = [
        path
        for path in sorted(files)
        if path.suffix.lower() in SUFFIXES and path.resolve().is_relative_to(folder.resolve())
    ]
    inputs = {path.resolve(): _inputs(path, folder) for path in paths}
    parts = set().union(*inputs.values())
    # Files that only input each other have no main file, so the first of them stands for it.
    covered: set[Path] = set()
    mains = []
    for path in sorted(paths, key=lambda path: path.resolve() in parts):
        stack = [path.resolve()]
        if stack[0] not in covered:
            mains.append(path)
        while stack:
            if (part := stack.pop()) not in covered:
                covered.add(part)
                stack += inputs.get(part, ())
    return sorted(mains)


def _inputs(path: Path, folder: Path) -> set[Path]:
    if path.suffix.lower() in TEX_SUFFIXES:
        with suppress(UnreadableDocument, OSError):  # reported when the file is checked
            names = filter(None, _INPUT.findall(read_text(path)))
            return {input_path(name, [path.parent, folder]) for name in names}
    return set()
