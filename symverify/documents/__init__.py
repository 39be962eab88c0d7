"""LaTeX in notes to claims.

A document passes through `formats`, `notation`, `meaning` and `judging`, and `check` drives them.
"""

from .findings import DEFINITION, SKIPPED, Finding, UnreadableDocument

TEX_SUFFIXES = (".tex", ".rnw")
SUFFIXES = (*TEX_SUFFIXES, ".md", ".markdown", ".rmd", ".qmd", ".rst", ".ipynb")

__all__ = ["DEFINITION", "SKIPPED", "SUFFIXES", "Finding", "UnreadableDocument"]
