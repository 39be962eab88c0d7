"""LaTeX in notes to claims.

A document passes through `formats`, `notation`, `meaning` and `judging`, and `check` drives them.
"""

from .findings import DEFINITION, SKIPPED, Finding, UnreadableDocument

SUFFIXES = (".tex", ".md", ".markdown", ".rst", ".ipynb")

__all__ = ["DEFINITION", "SKIPPED", "SUFFIXES", "Finding", "UnreadableDocument"]
