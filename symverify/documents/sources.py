"""From paths to documents."""

import re
from contextlib import suppress
from pathlib import Path

from . import SUFFIXES
from .document import Document, read_text
from .findings import UnreadableDocument
from .markup import read_markdown, read_notebook, read_rst
from .tex import TexReader, input_path

_INPUT = re.compile(r"%.*|\\(?:input|include|subfile)\s*\{([^}\n]{1,200})\}")


def read_document(path: Path, root: Path) -> Document:
    document, suffix = Document(), path.suffix.lower()
    if suffix not in SUFFIXES:
        raise UnreadableDocument(f"{path}: a document must end in one of {', '.join(SUFFIXES)}")
    try:
        if suffix == ".tex":
            TexReader(document, path, root).read(path)
        else:
            {".rst": read_rst, ".ipynb": read_notebook}.get(suffix, read_markdown)(document, path)
    except UnreadableDocument as error:
        if str(error).startswith(str(path)):
            raise
        raise UnreadableDocument(f"{path}: {error}") from error
    return document


def documents_in(folder: Path) -> list[Path]:
    """The documents below a folder, without those that are checked as part of another."""
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and path.resolve().is_relative_to(folder.resolve())
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    inputs = {path.resolve(): _inputs(path, folder) for path in paths}
    parts = set().union(*inputs.values())
    # Files that only input each other have no main file, so the first of them stands for it.
    covered: set[Path] = set()
    mains = []
    for path in sorted(paths, key=lambda path: path.resolve() in parts):
        stack = [path.resolve()]
        mains += [] if stack[0] in covered else [path]
        while stack:
            if (part := stack.pop()) not in covered:
                covered.add(part)
                stack += inputs.get(part, ())
    return sorted(mains)


def _inputs(path: Path, folder: Path) -> set[Path]:
    if path.suffix.lower() == ".tex":
        with suppress(UnreadableDocument, OSError):  # reported when the file is checked
            names = filter(None, _INPUT.findall(read_text(path)))
            return {input_path(name, [path.parent, folder]) for name in names}
    return set()
