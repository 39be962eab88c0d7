"""Whether LaTeX that symverify did not write can be handed to MathJax or TeX."""

import re

from ..terms.names import SIGNS, STYLES

# Commands that only draw. Links, styles, definitions and file access are not among them.
_COMMANDS = SIGNS | STYLES | {
    "frac", "tfrac", "dfrac", "sqrt", "left", "right", "middle", "big", "Big", "bigg", "Bigg",
    "bigl", "bigr", "Bigl", "Bigr", "biggl", "biggr", "cdot", "cdots", "dots", "ldots", "vdots",
    "ddots", "otimes", "odot", "oplus", "pm", "mp", "le", "leq", "ge", "geq", "ne", "neq", "preceq",
    "succeq", "prec", "succ", "approx", "sim", "simeq", "equiv", "propto", "to", "rightarrow",
    "mapsto", "Rightarrow", "implies", "iff", "in", "notin", "subset", "subseteq", "forall",
    "exists", "sum", "prod", "int", "iint", "lim", "sup", "inf", "arg", "log", "ln", "exp", "det",
    "dim", "ker", "sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "Pr", "nabla", "partial",
    "operatorname", "langle", "rangle", "lvert", "rvert", "lVert", "rVert", "Vert", "lceil",
    "rceil", "lfloor", "rfloor", "quad", "qquad", "displaystyle", "textstyle", "limits", "binom",
    "intercal", "wedge", "backslash", "texttt", "textbf", "textit", "mathscr", "colon", "setminus",
    "cup", "cap", "ll", "gg", "xrightarrow", "overset", "underset", "underbrace", "substack",
    "longrightarrow", "downarrow",
}  # fmt: skip
_TOKEN = re.compile(
    r"\\(?:begin|end)\{(?:[bpvVB]?matrix|cases|aligned|gathered)\}|\\[a-zA-Z]+|\\?."
)


def is_harmless(source: str) -> bool:
    """Whether `source` has only known commands and balanced groups, and cannot leave math mode."""
    if "^^" in source or not source.isprintable():  # ^^5c is TeX's spelling of a backslash
        return False
    closers: list[str] = []
    for token in _TOKEN.findall(source):
        if token in ("{", r"\left") or token.startswith(r"\begin{"):
            closers.append({"{": "}", r"\left": r"\right"}.get(token) or r"\end" + token[6:])
        elif token in ("}", r"\right") or token.startswith(r"\end{"):
            if not closers or closers.pop() != token:
                return False
        elif token in ("&", r"\\"):
            if not closers or not closers[-1].startswith(r"\end"):
                return False
        elif token in ("$", "%", "#", "\\") or (token[1:] and not _is_known(token[1:])):
            return False
    return not closers


def _is_known(command: str) -> bool:
    return command in _COMMANDS or command in " ,;:!|{}%_#&$"
