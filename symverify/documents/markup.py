"""Finds the mathematics in Markdown, reStructuredText and notebooks."""

import json
import re
from pathlib import Path

from .document import (
    DISPLAYS,
    MOST_BYTES,
    MOST_NOTEBOOK_BYTES,
    SECTION,
    Document,
    Source,
    read_text,
)
from .findings import UnreadableDocument
from .tokens import DEFINERS

_MARKDOWN = re.compile(
    rf"""^[ \t>]*(?P<fence>`{{3,}}(?=[^`\n]*$)|~{{3,}}|:{{3,}}(?=\{{math))[ \t]*(?P<info>[^\n]*)
    | (?P<heading>^\#{{1,6}}[ \t])
    | ^(?P<comment>%[^\n]*)
    | (?<=\n\n)(?P<indented>(?:(?:[ ]{{4}}|\t)[^\n]*\n?)+)
    | ^[ ]*(?P<macro>\\(?:{"|".join(DEFINERS)})\b[^\n]*)
    | (?P<opener><!-- | <(?:pre|code|script|style)\b | \$\$ | \$` | \{{math\}}` | `+
        | \\{{1,2}}[\[(] | \\begin\{{(?:{DISPLAYS}|aligned|split)\}})
    | \\. | (?P<dollar>\$)""",
    re.VERBOSE | re.MULTILINE,
)
_INLINE = re.compile(r"((?:[^$\\\n`]|\\.|\n(?![ \t]*\n)){1,2000})\$(?!\d)", re.DOTALL)
_FRONT_MATTER = re.compile(r"---\n\w+:.*?\n---\n", re.DOTALL)
_LIST_ITEM = re.compile(r"\s|[-*+]\s|\d+[.)]\s|!!!|\?\?\?|:::|<")
# MyST directives that hold code. The others, such as notes and theorems, hold Markdown.
_CODE = re.compile(r"\{(code|literal|raw|eval|source|mermaid|graphviz|doctest|test|jupyter|=|\.)")
_MYST = re.compile(r"\{(?!(?:r|python|julia|bash|sh|sql|ojs)\b)[a-z][\w:-]+\}")
# Option lines, the marks of a block quote, and Markdown's own escapes.
_NOT_MATH = re.compile(r"^[ \t]*:[\w-]+:.*$|^(?:>[ ]?)+|\\(?=[_*])(?<!\\\\)", re.MULTILINE)


def _add_math(document: Document, source: Source, start: int, end: int, is_display: bool) -> None:
    line = source.text.rfind("\n", max(0, start - 1000), start) + 1
    is_quoted = source.text.startswith(">", line)

    def blank(match: re.Match[str]) -> str:
        is_sign = match[0][0] == ">" and not (is_quoted and match.start())
        return match[0] if is_sign else " " * len(match[0])

    text = _NOT_MATH.sub(blank, source.text[start:end])
    # A bare percent sign would hide the rest of the line, which its author cannot have meant.
    document.add_math(source, re.sub(r"(?<=\d)%", "％", text), start, is_display)


def _is_price(body: str) -> bool:
    """Whether the text between two dollar signs is prose, as in "$5 or 6$"."""
    if re.search(r"[\\^_]", body):
        return False
    if body[0].isdigit():
        return body[-1].isspace() or bool(re.search(r"[a-zA-Z]{3}|\s[a-z]{2}\s", body))
    return body[0].isspace() != body[-1].isspace() and "=" not in body


def _closer(opener: str) -> str:
    if opener[0] == "<":
        return "-->" if opener == "<!--" else f"</{opener[1:]}>"
    pairs = {"$`": "`$", "{math}`": "`"}
    return pairs.get(opener) or opener.replace("begin", "end").replace("[", "]").replace("(", ")")


class _Markdown:
    def __init__(self, document: Document, source: Source) -> None:
        self.document, self.source, self.text = document, source, source.text
        # Julia's Documenter pairs math fences with double backticks for inline mathematics.
        self.has_backtick_math = "```math" in self.text
        self.absent: set[str] = set()  # closers known not to occur again
        self.directives: list[str] = []  # the fences of the MyST directives that are open

    def read(self) -> None:
        front = _FRONT_MATTER.match(self.text)
        position = front.end() if front else 0
        while match := _MARKDOWN.search(self.text, position):
            self.document.add_prose(self.text[position : match.start()])
            position = self._step(match)
        self.document.add_prose(self.text[position:] + "\n\n")

    def _step(self, match: re.Match[str]) -> int:
        """Handle what starts at a match, and return where to go on."""
        start, end = match.span()
        if match["fence"]:
            return self._fence(match["fence"], match["info"].strip(), end)
        if match["opener"]:
            return self._enclosed(match["opener"], start, end)
        if match["heading"]:
            self.document.add_prose(SECTION)
        elif match["comment"]:
            self.document.add_comment(self.source, match[0], start)
        elif match["macro"]:
            _add_math(self.document, self.source, start, end, False)
        elif match["indented"]:
            above = self.text[max(0, start - 2000) : start].rstrip().rpartition("\n")[2]
            if self.directives or (above and _LIST_ITEM.match(above) and not self._is_code(start)):
                return start + 1
            self.code_end = end
        elif match["dollar"] and (body := _INLINE.match(self.text, end)) and not _is_price(body[1]):
            _add_math(self.document, self.source, end, body.end(1), False)
            return body.end()
        return end

    code_end = 0

    def _is_code(self, start: int) -> bool:
        """Whether only blank lines part an indented block from indented code above it."""
        return start - self.code_end < 100 and not self.text[self.code_end : start].strip()

    def _fence(self, fence: str, info: str, end: int) -> int:
        if not info and self.directives and self.directives[-1] == fence:
            self.directives.pop()
            return end
        is_math = info == "math" or info.startswith("{math}")
        if not is_math and _MYST.match(info) and not _CODE.match(info):
            self.directives.append(fence)
            self.document.add_prose("\n\n")
            return end
        closer = re.compile(rf"^[ \t>]*{fence}+[ \t]*$|\Z", re.MULTILINE).search(self.text, end)
        assert closer
        if is_math:
            _add_math(self.document, self.source, end, closer.start(), True)
        else:
            self.document.add_prose("\n\n")
        return closer.end()

    def _enclosed(self, opener: str, start: int, end: int) -> int:
        closer = _closer(opener)
        is_short = "`" in opener or opener.endswith(("(", "["))  # ends with its paragraph
        limit = end + 5000 if is_short else len(self.text)
        stop = -1 if closer in self.absent else self.text.find(closer, end, limit)
        if stop < 0 or (is_short and "\n\n" in self.text[end:stop].strip()):
            self.absent.update([] if is_short else [closer])
            if opener == "$$" or "begin" in opener:
                self.document.refuse(self.source, start, f"no closing {closer}")
            return end
        if opener == "<!--":
            self.document.add_comment(self.source, self.text[end:stop], end)
        elif "begin" in opener:
            _add_math(self.document, self.source, start, stop + len(closer), True)
        elif opener[0] not in "<`" or (opener == "``" and self.has_backtick_math):
            # Kramdown writes inline mathematics with two dollars too.
            is_inline = bool(re.search(r"\w $", self.text[max(0, start - 2) : start]))
            is_display = opener[-1] == "[" or (opener == "$$" and not is_inline)
            _add_math(self.document, self.source, end, stop, is_display)
        return stop + len(closer)


def read_markdown(document: Document, path: Path) -> None:
    _Markdown(document, Source(path, read_text(path))).read()


def read_notebook(document: Document, path: Path) -> None:
    """Lines are those of the file itself, where an editor can jump to them."""
    raw = Source(path, read_text(path, MOST_NOTEBOOK_BYTES))
    strings = re.finditer(r'"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?', raw.text)
    size = 0
    try:
        for cell in json.loads(raw.text)["cells"]:
            pieces = [cell["source"]] if isinstance(cell["source"], str) else cell["source"]
            next(match for match in strings if match[1] and match[0].startswith('"source"'))
            numbers: list[int] = []
            for piece, match in zip(pieces, strings):
                numbers[-1:] = [raw.line(match.start())] * (piece.count("\n") + 1)
            if cell["cell_type"] == "markdown":
                text = "".join(pieces).replace("\r\n", "\n")
                size += len(text)
                if size > MOST_BYTES:
                    raise UnreadableDocument(f"over {MOST_BYTES // 10**6} MB of Markdown")
                _Markdown(document, Source(path, text, numbers)).read()
    except json.JSONDecodeError as error:
        raise UnreadableDocument(f"{path}:{error.lineno}: not a notebook: {error.msg}") from error
    except (KeyError, TypeError, AttributeError, StopIteration, RecursionError) as error:
        raise UnreadableDocument(f"{path}: not a notebook in format 4") from error


_RST = re.compile(
    r"""^(?P<indent>[ \t]*)(?:[-*][ ]+)?\.\.(?:[ ]+(?P<directive>[\w:-]+)[ ]?::|(?=\s))
    | (?P<literal>::[ ]*$) | ``[^`]{1,2000}`` | :math:`(?P<role>[^`]{1,2000})`
    | `(?P<suffixed>[^`]{1,2000})`:math: | (?P<heading>^(?P<rule>[-=~^"#*+])(?P=rule){3,}[ ]*$)""",
    re.VERBOSE | re.MULTILINE,
)


def _block_end(text: str, position: int) -> int:
    """The end of the lines indented under the one that holds `position`."""
    line = text[text.rfind("\n", 0, position) + 1 : position]
    indent = len(line) - len(line.lstrip())
    match = re.compile(rf"\n[ \t]{{0,{indent}}}\S|\Z").search(text, position)
    assert match
    return match.start()


def read_rst(document: Document, path: Path) -> None:
    source = Source(path, read_text(path))
    text, position = source.text, 0
    while match := _RST.search(text, position):
        document.add_prose(text[position : match.start()])
        position, directive = match.end(), match["directive"]
        if match["role"] or match["suffixed"]:
            _add_math(document, source, *match.span("role" if match["role"] else "suffixed"), False)
        elif match["heading"]:
            document.add_prose(SECTION)
        elif match["literal"] or match["indent"] is not None:
            end = _block_end(text, position)
            if directive == "math":
                # Blank lines part the equations of one directive.
                for part in re.compile(r"\S(?:.|\n(?![ \t]*\n))*").finditer(text, position, end):
                    _add_math(document, source, *part.span(), True)
            elif directive and not re.search("code|literal|raw|plot|test|python", directive):
                continue  # a note or a theorem, whose body is ordinary text
            elif not directive and not match["literal"]:
                document.add_comment(source, text[position:end], position)
            document.add_prose("\n\n" * (directive != "math"))
            position = end
    document.add_prose(text[position:])
