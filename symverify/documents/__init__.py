"""LaTeX in notes to claims."""

from .findings import DEFINITION, SKIPPED, Finding, UnreadableDocument

SUFFIXES = (".tex", ".md", ".markdown", ".rst", ".ipynb")

__all__ = ["DEFINITION", "SKIPPED", "SUFFIXES", "Finding", "UnreadableDocument"]
