"""Finds the mathematics in reStructuredText."""

import re

from .document import SECTION, Document, Source
from .markdown import without_markup

_RST = re.compile(
    r"""^(?P<indent>[ \t]*)(?:[-*][ ]+)?\.\.(?:[ ]+(?P<directive>[\w:-]+)[ ]?::|(?=\s))
    | (?P<literal>::[ ]*$) | ``[^`]{1,2000}`` | :math:`(?P<role>[^`]{1,2000})`
    | `(?P<suffixed>[^`]{1,2000})`:math: | (?P<heading>^(?P<rule>[-=~^"#*+])(?P=rule){3,}[ ]*$)""",
    re.VERBOSE | re.MULTILINE,
)
_PARAGRAPH = re.compile(r"\S(?:.|\n(?![ \t]*\n))*")
_CODE = re.compile("code|literal|raw|plot|test|python")


def _block_end(text: str, position: int) -> int:
    """The end of the lines indented under the one that holds `position`."""
    line = text[text.rfind("\n", 0, position) + 1 : position]
    indent = len(line) - len(line.lstrip())
    match = re.compile(rf"\n[ \t]{{0,{indent}}}\S|\Z").search(text, position)
    assert match
    return match.start()


def read_rst(document: Document, source: Source) -> None:
    def add_math(start: int, end: int, is_display: bool) -> None:
        document.add_math(source, without_markup(text[start:end]), start, is_display)

    text, position = source.text, 0
    while match := _RST.search(text, position):
        document.add_prose(text[position : match.start()])
        position, directive = match.end(), match["directive"]
        if match["role"] or match["suffixed"]:
            add_math(*match.span("role" if match["role"] else "suffixed"), False)
        elif match["heading"]:
            document.add_prose(SECTION)
        elif directive == "math":
            start, position = position, _block_end(text, position)
            for equation in _PARAGRAPH.finditer(text, start, position):
                add_math(*equation.span(), True)
        elif match["literal"] or (directive and _CODE.search(directive)):
            position = _block_end(text, position)
            document.add_prose("\n\n")
        elif match["indent"] is not None and not directive:
            start, position = position, _block_end(text, position)
            document.add_comment(source, text[start:position], start)
            document.add_prose("\n\n")
    document.add_prose(text[position:])
