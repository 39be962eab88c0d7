"""Finds the mathematics in Markdown, with its GitHub, MyST, Jekyll and Documenter variants."""

import re

from .document import DISPLAYS, SECTION, Document, Source
from .macros import DEFINERS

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
_MYST = re.compile(r"\{(?!(?:r|python|julia|bash|sh|sql|stan|ojs)\b)[a-z][\w:-]+\}")
# Option lines, and Markdown's own escapes.
_NOT_MATH = re.compile(r"^[ \t]*:[\w-]+:.*$|\\(?=[_*])(?<!\\\\)", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"(?<=\n)[ ]*(?:>[ ]?)+")


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def without_markup(math: str) -> str:
    """The LaTeX in it, with every character in its place."""
    # A bare percent sign would hide the rest of the line, which its author cannot have meant.
    return re.sub(r"(?<=\d)%", "％", _NOT_MATH.sub(_blank, math))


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
        self.code_end = 0  # of the last indented code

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
            self._add_math(start, end, False)
        elif match["indented"]:
            above = self.text[max(0, start - 2000) : start].rstrip().rpartition("\n")[2]
            if self.directives or (above and _LIST_ITEM.match(above) and not self._is_code(start)):
                return start + 1
            self.code_end = end
        elif match["dollar"] and (body := _INLINE.match(self.text, end)) and not _is_price(body[1]):
            self._add_math(end, body.end(1), False)
            return body.end()
        return end

    def _add_math(self, start: int, end: int, is_display: bool) -> None:
        math = without_markup(self.text[start:end])
        line = self.text[max(0, start - 1000) : start].rpartition("\n")[2]
        if line.lstrip().startswith(">"):
            math = _QUOTE_MARKS.sub(_blank, math)
        self.document.add_math(self.source, math, start, is_display)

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
            self._add_math(end, closer.start(), True)
        else:
            self.document.add_prose("\n\n")
        return closer.end()

    def _enclosed(self, opener: str, start: int, end: int) -> int:
        closer = _closer(opener)
        is_short = "`" in opener or opener.endswith(("(", "["))  # ends with its paragraph
        limit = end + 5000 if is_short else len(self.text)
        stop = -1 if closer in self.absent else self.text.find(closer, end, limit)
        if stop < 0 or (is_short and "\n\n" in self.text[end:stop].strip()):
            if not is_short:
                self.absent.add(closer)
            if opener == "$$" or "begin" in opener:
                self.document.refuse(self.source, start, f"no closing {closer}")
            return end
        if opener == "<!--":
            self.document.add_comment(self.source, self.text[end:stop], end)
        elif "begin" in opener:
            self._add_math(start, stop + len(closer), True)
        elif opener[0] not in "<`" or (opener == "``" and self.has_backtick_math):
            # Kramdown writes inline mathematics with two dollars too.
            is_inline = bool(re.search(r"\w $", self.text[max(0, start - 2) : start]))
            is_display = opener[-1] == "[" or (opener == "$$" and not is_inline)
            self._add_math(end, stop, is_display)
        return stop + len(closer)


def read_markdown(document: Document, source: Source) -> None:
    _Markdown(document, source).read()
