"""Finds the mathematics in a .tex file and in the files that it inputs."""

import re
from pathlib import Path

from ..findings import UnreadableDocument
from .document import DISPLAYS, MOST_BYTES, SECTION, Document, Source, read_text
from .macros import Stream
from .tokens import REFUSAL, Token, joined, tokenize

MOST_BYTES_IN_ALL = 5 * MOST_BYTES
DEEPEST_INPUT = 20
INPUTS = ("\\input", "\\include", "\\subfile")
_CLOSERS = {"$": "$", "$$": "$$", "\\[": "\\]", "\\(": "\\)", "\\begin{math}": "\\end{math}"}
_DISPLAY = re.compile(rf"\\begin\{{{DISPLAYS}\}}")
_HEADINGS = ("\\chapter", "\\section", "\\subsection", "\\begin{frame}")
_REFERENCES = ("\\label", "\\ref", "\\eqref", "\\cref", "\\cite", "\\citep", "\\citet", "\\index")


def input_path(name: str, folders: list[Path], suffix: str = ".tex") -> Path:
    """The file that TeX would open for a name, with links resolved."""
    names = [name] if name.endswith(suffix) else [name + suffix, name]
    paths = [(folder / name).resolve() for folder in folders for name in names]
    return next((path for path in paths if path.is_file()), paths[0])


class TexReader:
    def __init__(self, document: Document, main: Path, root: Path) -> None:
        self.document, self.main, self.root = document, main, root.resolve()
        self.open: list[Path] = []
        self.size = 0

    def read(self, path: Path) -> None:
        source = Source(path, read_text(path))
        self.size += len(source.text) + 1000
        if self.size > MOST_BYTES_IN_ALL:
            limit = MOST_BYTES_IN_ALL // 10**6
            raise UnreadableDocument(f"{self.main}: with its inputs, over the limit of {limit} MB")
        self.open.append(path.resolve())
        self._read(source)
        self.open.pop()

    def _read(self, source: Source) -> None:
        stream = Stream(tokenize(source.text), self.document.macros)
        closer, depth = "", 0
        math: list[Token] = []
        for token in stream:
            text = token.text
            if text == "\\end{document}":
                break
            if not closer:
                closer = _CLOSERS.get(text, "")
                if _DISPLAY.fullmatch(text):
                    closer = text.replace("begin", "end")
                math, depth = [token] if "{" in closer else [], 0
                if not closer:
                    self._text(token, stream, source)
            elif (text == closer and (depth <= 0 or text != "$")) or (text, closer) == ("$$", "$"):
                math += [token] if "{" in closer else []
                self.document.add_formula(source, math, closer not in ("$", "\\)", "\\end{math}"))
                closer, math = "$" if text != closer else "", []
            elif text == "\n\n" and "{" not in closer:
                self.document.refuse(source, (math or [token])[0].start, f"no closing {closer}")
                closer = ""
            else:
                depth += (text == "{") - (text == "}")
                math.append(token)
        if closer and math:
            self.document.refuse(source, math[0].start, f"no closing {closer}")

    def _text(self, token: Token, stream: Stream, source: Source) -> None:
        text = token.text
        if token.font == REFUSAL:
            self.document.refuse(source, token.start, text)
        elif text[0] == "%":
            self.document.add_comment(source, text, token.start)
        elif text in INPUTS:
            self._input(_file_name(stream), ".tex", source, token)
        elif text == "\\usepackage":
            stream.optional()
            for name in joined(stream.argument()).split(","):
                self._input(name.strip(), ".sty", source, token)
        elif text in _REFERENCES:
            stream.argument()
        elif text == "\\ensuremath":
            math = list(Stream(stream.argument(), self.document.macros))
            self.document.add_formula(source, math, False)
        elif text in _HEADINGS or text == "\\item":
            self.document.add_prose(". " if text == "\\item" else SECTION)
        elif text not in ("{", "}"):
            self.document.add_prose(" " if text[0] in "\\~" else text)

    def _input(self, name: str, suffix: str, source: Source, token: Token) -> None:
        try:
            path = input_path(name, [self.main.parent, source.file.parent], suffix)
        except (OSError, RuntimeError):  # too long a name, or a loop of links
            path = self.root
        if not path.is_relative_to(self.root):
            why = "it is outside the folder being checked"
        elif not path.is_file():
            why = "there is no such file"
        elif path in self.open or len(self.open) > DEEPEST_INPUT:
            why = f"it inputs itself, or inputs nest over {DEEPEST_INPUT} deep"
        else:
            folder = self.main.parent
            is_below = path.is_relative_to(folder.resolve())
            self.read(folder / path.relative_to(folder.resolve()) if is_below else path)
            return
        if suffix == ".tex":  # most packages are not the author's own
            self.document.refuse(source, token.start, f"{name} was not read: {why}")


def _file_name(stream: Stream) -> str:
    ends = ("}", "\n\n") if stream.accept("{") else ("}", "\n\n", " ")
    tokens = []
    while stream.stack and stream.stack[-1].text not in ends:
        tokens.append(stream.stack.pop())
    return joined(list(Stream(tokens, stream.macros))).strip()
