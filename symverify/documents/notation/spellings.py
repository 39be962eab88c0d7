"""The LaTeX commands that are known, and the one spelling that is kept for each sign."""

import re
import unicodedata

from ..formats.tokens import Token

WORD, BOLD, ITALIC = "word", "\\mathbf", "\\mathit"


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


GREEK = _commands(
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi "
    "pi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega ell hbar Gamma Delta Theta "
    "Lambda Xi Pi Sigma Upsilon Phi Psi Omega varSigma varLambda varPhi varOmega varGamma varPsi"
)
ACCENTS = _commands("hat bar tilde vec dot ddot check breve underline acute grave mathring")
FUNCTIONS = _commands("log exp det tr sin cos tan sinh cosh tanh arctan erf")
_SPELLINGS = {
    "\\leq": r"\le \leqslant ≤ ⩽", "\\geq": r"\ge \geqslant ≥ ⩾", "\\neq": r"\ne ≠",
    "\\preceq": r"\preccurlyeq ⪯ ≼", "\\succeq": r"\succcurlyeq ⪰ ≽", "\\prec": "≺", "\\succ": "≻",
    "<": r"\lt", ">": r"\gt", "=": "＝", "\\approx": r"\simeq \approxeq \cong ≈", "\\in": "∈",
    ":=": r"\coloneqq \coloneq \triangleq \defeq \eqdef \doteq \eqqcolon \eqcolon \equiv ≔ ≜",
    "\\to": r"\rightarrow \longrightarrow \downarrow \searrow \mapsto →", "\\sim": "∼",
    "\\gets": r"\leftarrow ←", "\\propto": "∝", "\\infty": "∞", "\\nabla": "∇", "\\partial": "∂",
    "\\implies": r"\Rightarrow \Longrightarrow \iff \Leftrightarrow \Longleftrightarrow \therefore "
    r"\Leftarrow \impliedby \leftrightarrow \because ⇒",
    "-": "− –", "\\cdot": r"\cdotp · ⋅", "\\times": "×", "\\otimes": "⊗", "\\odot": r"\circ ⊙ ∘",
    "*": r"\ast ∗", "'": r"\prime ′", "\\%": "％", ",": "，", ";": "；", ".": "。", ":": r"\colon",
    "\\top": r"\intercal \T \trans \transpose \transp \tran ⊤", "\\dagger": r"\dag †",
    "|": r"\vert", "\\|": r"\Vert \parallel ‖ ∥", "[": r"\lbrack", "]": r"\rbrack",
    "\\{": r"\lbrace", "\\}": r"\rbrace", "\\frac": r"\tfrac \dfrac \cfrac \nicefrac \sfrac",
    "\\hat": r"\widehat", "\\tilde": r"\widetilde", "\\bar": r"\overline \widebar",
    "\\vec": r"\overrightarrow", "\\log": r"\ln", "\\tr": r"\Tr \trace", "\\\\": r"\cr \newline",
    "\\quad": r"\qquad \hfill", "\\;": r"~ \: \enspace \thickspace",
    "\\dots": r"\ldots \cdots \hdots \dotsc \dotsb …",
    "\\mathbf": r"\bm \boldsymbol \pmb \bold \mathbfit \symbf \vb", "\\mathcal": r"\mathscr",
    "\\mathbb": r"\mathds \mathbbm \Bbb", "\\epsilon": "ϵ", "\\phi": "ϕ", "\\lambda": "λ",
    "\\Lambda": "Λ",
}  # fmt: skip
ALIASES = {alias: sign for sign, aliases in _SPELLINGS.items() for alias in aliases.split()}
ALIASES |= {"\\": "\\;"} | {
    unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name[1:]}"): name
    for name in GREEK
    if not name.lower().startswith(("\\var", "\\ell", "\\hbar", "\\lambda"))
}
SHORTHANDS = {
    "\\R": r"\mathbb{R}", "ℝ": r"\mathbb{R}", "\\Reals": r"\mathbb{R}", "\\E": r"\mathbb{E}",
    "\\Cov": r"\mathrm{Cov}", "\\COV": r"\mathrm{Cov}", "\\cov": r"\mathrm{Cov}",
    "\\Var": r"\mathrm{Var}", "\\VAR": r"\mathrm{Var}", "\\var": r"\mathrm{Var}",
    "ᵀ": "^T", "²": "^2", "⁻": "^{-}", "¹": "^1", "½": r"\frac12",
} | {chr(0x2080 + digit): f"_{digit}" for digit in range(10)}  # fmt: skip
SILENT = _commands(
    ", ! displaystyle textstyle scriptstyle scriptscriptstyle nonumber notag limits nolimits "
    "thinspace negthinspace small footnotesize scriptsize normalsize large Large tiny qedhere "
    "allowbreak relax xspace strut mathstrut hline protect displaybreak rm it sf"
) | {"", "$", "\\/"}
SIZES = re.compile(r"\\(?:m?left|m?right|middle|[bB]igg?[lrm]?)")
DROP_ARGUMENT = _commands("label tag phantom hphantom vphantom color textcolor vspace colorbox")
TRANSPARENT = _commands(
    "boxed ensuremath mathop mathrel mathbin mathord mathinner smash mathclap mathllap mathrlap "
    "lefteqn cancel bcancel xcancel shoveleft shoveright mathnormal"
)
UPRIGHT = _commands("mathrm mathsf mathit mathtt operatorname")
TEXT = _commands(
    "text textrm textit textsf texttt textnormal textup mbox hbox textsc emph textbf intertext "
    "shortintertext"
)
FONTS = _commands("mathbf mathcal mathbb mathfrak")


def is_letter(token: Token) -> bool:
    text = token.text
    is_single = text in GREEK or (len(text) == 1 and text.isalpha())
    return token.font == ITALIC or (token.font != WORD and is_single)
