"""Parts of a formula in the very words of its author."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ..formats.document import Source
from ..formats.macros import Macros, expanded
from ..formats.tokens import Token
from .dialect import Dialect
from .edits import edits
from .grammar import parse
from .syntax import Node, leaves
from .tidy import tidy

_TRANSPOSE = re.compile(
    r"\^\{?(T|\\top|\\intercal|\\T\b|\\(?:mathrm|mathsf|text)\s*\{?T\}?|\{\\rm T\})"
)


class Variant(NamedTuple):
    node: Node
    text: str
    is_transpose: bool  # it differs only in where the transposes are


def span_of(tokens: Sequence[Token]) -> tuple[int, int]:
    written = [token for token in tokens if token.end]
    return min((t.start for t in written), default=0), max((t.end for t in written), default=0)


def one_line(text: str) -> str:
    """Source text without comments, alignment marks and line breaks."""
    if "matrix" not in text and "array" not in text:
        text = re.sub(r"\\\\|&|\\nonumber|\\notag", " ", text)
    return " ".join(re.sub(r"(?<![\\\d])%.*|\n[ ]*>", " ", text).split())


class Scribe:
    """Reads and quotes stretches of one source."""

    def __init__(self, source: Source, macros: Macros, dialect: Dialect) -> None:
        self.source, self.macros, self.dialect = source, macros, dialect

    def read(self, text: str) -> Node | None:
        with suppress(ValueError):
            return parse(tidy(expanded(text, self.macros)), self.dialect)
        return None

    def quote(self, part: Node) -> str | None:
        """The text of a part, unless it comes from within a macro and so reads differently."""
        text = one_line(self.source.text[slice(*part.span)])
        return text if self.read(text) == part else None

    def variants(self, tokens: Sequence[Token], whole: Node) -> Iterator[Variant]:
        """What is one slip away from `whole`, which was read from `tokens`."""
        source, (start, end) = self.source.text, span_of(tokens)
        seen = {whole}
        if self.read(one_line(source[start:end])) != whole:
            return
        for edit in edits(tokens, self.dialect.transposes, self.transpose_mark):
            text = one_line(edit.applied(source, start, end))
            new = self.read(text)
            # Taking away a script that a macro wrote would take its argument too.
            if new and new not in seen and leaves(new) >= leaves(whole) - 1:
                seen.add(new)
                yield Variant(new, text, edit.is_transpose)

    @cached_property
    def transpose_mark(self) -> str:
        if match := _TRANSPOSE.search(self.source.text):
            return match[1] if match[1].count("{") == match[1].count("}") else match[1].rstrip("}")
        others = sorted(self.dialect.transposes - {"T", "\\top"})
        return others[0].replace("'", "\\prime") if others else "\\top"
