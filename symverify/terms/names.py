"""Users' names and words as LaTeX. Whatever they hold, the result is inert and well-formed."""

import re
import unicodedata
from functools import lru_cache

LONGEST = 120

_GREEK = {
    "alpha", "beta", "gamma", "delta", "epsilon", "varepsilon", "zeta", "eta", "theta", "vartheta",
    "iota", "kappa", "lambda", "mu", "nu", "xi", "pi", "varpi", "rho", "varrho", "sigma",
    "varsigma", "tau", "upsilon", "phi", "varphi", "chi", "psi", "omega", "Gamma", "Delta", "Theta",
    "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega", "ell",
}  # fmt: skip
SIGNS = _GREEK | {
    "ast", "star", "dagger", "prime", "infty", "perp", "circ", "mid", "vert", "top", "times", "max",
    "min",
}  # fmt: skip
_ACCENTS = ("hat", "bar", "tilde", "dot", "ddot", "check", "breve")
# Commands with one argument that only change how it looks.
STYLES = {*_ACCENTS} | {
    "widehat", "widetilde", "overline", "underline", "vec", "boldsymbol", "mathbf", "mathrm",
    "mathit", "mathsf", "mathtt", "mathcal", "mathbb", "mathfrak", "text", "textrm",
}  # fmt: skip
_ESCAPES = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "<>"},
    "\\": r"{\backslash}", "^": r"{\wedge}", "~": r"{\sim}", "`": r"{\prime}",
}  # fmt: skip
_SPECIAL = re.compile(f"([{re.escape(''.join(_ESCAPES))}])")
_SCRIPTS = re.compile(r"([^_^']+)(?:_+([^^']+))?(?:\^([^_^']+))?(?:_([^_^']+))?('*)")


def plain(words: str, longest: int = LONGEST) -> str:
    """Words that cannot move a terminal's cursor or fill its screen."""
    words = words if len(words) <= longest else words[:longest] + "…"
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in words)


def latex_words(words: str, style: str = "text") -> str:
    """Words inside a formula. Escapes stay in math mode, where LaTeX and MathJax agree on them."""
    parts = _SPECIAL.split(plain(words, len(words)))
    return "".join(_ESCAPES.get(part) or rf"\{style}{{{part}}}" for part in parts if part)


def verbatim(name: str) -> str:
    return "{" + latex_words(plain(name), "texttt") + "}"


@lru_cache(maxsize=4096)
def latex_name(name: str) -> str:
    r"""`Sigma_eta`, `S0`, `x_hat`, `P^-`, `θ` or `\mathbf{K}_{uu}` as a textbook sets it."""
    if len(name) > LONGEST:
        return verbatim(name)
    if "\\" in name or "{" in name:
        return name if _is_inert(name) else verbatim(name)
    match = _SCRIPTS.fullmatch(re.sub("[₀-₉]+", lambda m: "_" + _digits(m[0]), name))
    if not match:
        return verbatim(name)
    base, lower, upper, late, primes = (part or "" for part in match.groups())
    subscripts = [part for part in f"{lower}_{late}".split("_") if part]
    if numbered := re.fullmatch(r"([^\W\d]+)([0-9]+)", base):
        base, subscripts = numbered[1], [numbered[2], *subscripts]
    # A superscript that reads as a power or a transpose cannot be a label.
    is_label = not re.fullmatch(r"[-+]?[0-9./]+|-?T|top", upper)
    is_spelt = all(re.fullmatch(r"[\w+\-*|,()]+", part) for part in [*subscripts, upper or "+"])
    if not (base.isalpha() and is_label and is_spelt) or (upper and primes):
        return verbatim(name)
    result = _word(base, "mathit")
    while subscripts and subscripts[0] in _ACCENTS:
        result = rf"\{subscripts.pop(0)}{{{result}}}"
    if subscripts:
        result += "_{" + ",".join(map(_script, subscripts)) + "}"
    if upper:
        is_letter = upper.isalpha() and upper.isascii() and len(upper) == 1
        result += rf"^{{\mathrm{{{upper}}}}}" if is_letter else f"^{{{_script(upper)}}}"
    return result + primes


def _digits(subscripts: str) -> str:
    return unicodedata.normalize("NFKC", subscripts)


def _word(word: str, style: str) -> str:
    if len(word) == 1 and (letter := unicodedata.name(word, "").split())[:1] == ["GREEK"]:
        spelt = letter[-1].title() if "CAPITAL" in letter else letter[-1].lower()
        word = spelt if spelt.replace("amda", "ambda") in _GREEK else word
    if (greek := word.replace("amda", "ambda")) in (_GREEK if style == "mathit" else SIGNS):
        return "\\" + greek
    if not word.isascii():
        return rf"\text{{{word}}}"
    return word if len(word) == 1 else rf"\{style}{{{word}}}"


def _script(script: str) -> str:
    return re.sub(r"[^\W\d]+", lambda word: _word(word[0], "mathrm") + " ", script).strip()


def _is_inert(name: str) -> bool:
    """Whether LaTeX is one name: known commands, balanced braces and no doubled script."""
    tokens = re.findall(r"\\[a-zA-Z]+|\S", name)
    scripts: list[set[str]] = [set()]  # those of the current symbol, at each depth of braces
    brackets = 0  # a name may have arguments, as a density has
    for before, token in zip(["", *tokens], [*tokens, "}"]):
        is_argument = before in ("_", "^") or before[1:] in STYLES
        if not scripts or (is_argument and token in ("_", "^", "}", "'")):
            return False
        if token in ("_", "^", "'"):
            script = "_" if token == "_" else "^"
            if not before or (script in scripts[-1] and before + token != "''"):
                return False
            scripts[-1].add(script)
        elif token == "{":
            scripts.append(set())
        elif token == "}":
            scripts.pop()
        elif token[1:] not in SIGNS | STYLES:
            brackets += (token == "(") - (token == ")")
            is_inside = len(scripts) + is_argument + brackets > 1 or token == ")"
            is_sign = token in "+-*|,;():/" and is_inside and brackets >= 0
            if not (token.isalnum() or is_sign):
                return False
    is_text_plain = not re.search(r"\\text(rm)?\s*(?!rm|\s*\{[\w \-,]*\})", name)
    return not scripts and not brackets and is_text_plain and name.isprintable()
