"""TeX's tokens, each with its place in the source."""

import re
from collections.abc import Sequence
from typing import NamedTuple

REFUSAL = "refusal"  # the font of a token whose text says why it could not be expanded


class NotUnderstood(ValueError):
    """Notation that has no certain reading. The message says which."""


class Token(NamedTuple):
    text: str
    start: int = 0  # offsets in the source; a macro's body has those of its call
    end: int = 0
    kids: tuple["Token", ...] = ()
    font: str = ""


_TOKEN = re.compile(
    r"""(?P<code>\\begin\{(?P<env>[vV]erbatim\*?|lstlisting|minted|comment|alltt|tikzpicture
                |Schunk|Sinput|Soutput|CodeChunk|knitrout)\}
            .*?(?:\\end\{(?P=env)\}|\Z)
        | \\(?:verb\*?|lstinline)(?P<mark>[^a-zA-Z\s{\[])[^\n]{0,500}?(?P=mark)
        | (?<![^\n])<<[^\n]{0,500}>>=.*?(?:\n@|\Z)
        | \\(?:url|href|lstinline|Sexpr)\{[^}\n]{0,500}\}
        | \\iffalse\b.*?(?:\\fi\b|\\else\b|\Z))
    | (?P<space>\s+) | \\[a-zA-Z]+ | \\. | %[^\n]* | [a-zA-Z]+ | \$\$ | \#\d | .""",
    re.VERBOSE | re.DOTALL,
)


def tokenize(text: str, offset: int = 0) -> list[Token]:
    """A run of letters is one token. White space is " ", or two newlines between paragraphs."""
    tokens = []
    for match in _TOKEN.finditer(text):
        word = match[0]
        if match["code"] or match["space"]:
            word = "\n\n" if match["space"] and word.count("\n") > 1 else " "
        tokens.append(Token(word, offset + match.start(), offset + match.end()))
    return tokens


def joined(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)
