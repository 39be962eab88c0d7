"""Plain statements about names, such as "A and B are symmetric n × n matrices"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..formats.document import MARK
from .prose import SIZE, Prose

_FORMULA = rf"{MARK}\d+{MARK}"
_LIST = re.compile(rf"{_FORMULA}(?:\s*(?:,\s*and|,|and|、|和|与|，)\s*{_FORMULA}){{0,12}}")
_PROPERTIES = {
    "psd": r"semi-?\s?definite|non-?negative[- ]definite|\bs?psd\b|\bp\.s\.d|半正定",
    "spd": r"positive[- ]definite|\bs?pd\b|\bs\.p\.d|(?<!半)正定"
    r"|^(?:a |strictly )?positive(?! ?-?semi)",
    "symmetric": r"(?<!skew-)(?<!skew )(?<!anti-)\bsymmetric|\bhermitian|self-adjoint|(?<!反)对称",
    "skew": r"skew[- ]?symmetric|anti-?symmetric|反对称",
    "invertible": r"\binvertible|\bnon-?singular|可逆|非奇异",
    "columns": r"orthonormal columns|unit vector|unit norm|unit length|列向量正交",
    "orthogonal": r"\b(?:orthogonal|unitary|orthonormal)(?! (?:to|col|row|proj|compl|bas|vec|eig))"
    r"|rotation matri|permutation matri|正交矩阵",
    "diagonal": r"(?<!block )(?<!block-)(?<!off-)(?<!the )\bdiagonal|对角",
    "full_column_rank": r"full[- ]column[- ]rank|independent columns|列满秩",
    "full_row_rank": r"full[- ]row[- ]rank|independent rows|行满秩",
    "idempotent": r"idempotent|\bproject(?:or|ion)\b",
    "commute": r"\bcommut(?:e|ing)\b",
    "covariance": r"(?<!cross-)(?<!cross )\b(?:covariance|precision|kernel matri|gram matri)"
    r"|协方差",
    "square": r"\bsquare\b(?![- ]root)|方阵",
    "vector": r"(?<!row )\bvectors?\b",
    "scalar": r"\bscalars?\b|real numbers?\b",
    "special": r"triangular|eigen|singular (?:val|vec)|nilpotent|toeplitz|circulant|stochastic"
    r"|steady|stationary|optimal|solution|minimi[sz]er|inverse|transpose|square[- ]root|orthogonal"
    r"|orthonormal|jacobian|hessian|gradient|identity|\bzero\b|centering|rank|factor",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _PROPERTIES.items()}
_NEGATION = re.compile(r"\bnot\b|n't\b|\bnever\b|non-?symmetric|negative[- ](semi-?)?def|不|未必")
_VERB = re.compile(
    r"\s*(?:,?\s*which\s+)?(?:(?:is|are|be|being|denotes?|has|have|represents?|must be|need not be)"
    r"\b(?: of\b)?|(?=commute|symmetric|positive|invertible|orthogonal|diagonal)"
    r"|是|为|(?=[不可列正对]))"
)
_END = re.compile(
    rf"[.;:。，；(]\s|[。，；]|\n\s*\n|\n\s*[-|]|{MARK}|\b(?:of|if|then|that|whose|for|when|so|which"
    r"|where|because|since|in|on|by|between|we|but|and (?:the|let|its?|an?)"
    r"|with(?! orthon| full))\b"
)
_ATTRIBUTES = re.compile(
    rf"(?:(?:\b(?:symmetric|positive|semi|semidefinite|definite|spd|psd|invertible|non|nonsingular"
    r"|singular|orthogonal|unitary|diagonal|block|square|real|and|full|column|row|rank|idempotent"
    r"|skew|anti|cross|covariances?|precision|kernel|gram|matrix|matrices|vectors?|scalars?|unit"
    rf"|dimensional|orthonormal|permutation"
    rf"|commuting|projection|rotation|lower|upper|triangular|not)\b|{SIZE}\d+{SIZE}"
    r"|可逆|对称|半?正定|正交|对角|协方差|矩阵)[-,\s]{0,4})+$"
)
_NOUNS = r"(?:matrix|matrices|vectors?|scalars?|covariances?|precision|矩阵)"
_NOUN, _NOUN_AND = re.compile(rf"{_NOUNS}\s*$"), re.compile(rf"{_NOUNS}(?:,|\s+and\b)")


class Description(NamedTuple):
    """Words that describe the formulas at `subjects`."""

    subjects: list[int]
    properties: list[str]
    denied: list[str]
    sizes: list[int]  # the formulas that give their shape
    factor_of: int | None = None  # the formula whose Cholesky factor they are


def descriptions(prose: Prose) -> Iterator[Description]:
    text = prose.text
    for match in _LIST.finditer(text):
        subjects = [int(index) for index in re.findall(r"\d+", match[0])]
        if any(prose.formulas[index].is_display for index in subjects[1:]):
            subjects = subjects[:1]
        lead = _ATTRIBUTES.search(text[max(0, match.start() - 90) : match.start()])
        if lead and _NOUN.search(lead[0]):
            yield described(subjects, _NOUN_AND.split(lead[0])[-1])
        if verb := _VERB.match(text, match.end()):
            rest = text[verb.end() : verb.end() + 150].lstrip()
            words = _END.split(rest)[0]
            found = described(subjects, "not " + words if "need not" in verb[0] else words)
            factor = re.match(rf"[^.{MARK}]*cholesky \w+ of\s*{MARK}(\d+){MARK}", rest)
            yield found._replace(factor_of=int(factor[1])) if factor else found


def described(subjects: list[int], words: str) -> Description:
    negation = _NEGATION.search(words)
    cut = negation.start() if negation else len(words)
    stated, denied = (
        [name for name, pattern in _PATTERNS.items() if pattern.search(part)]
        for part in (words[:cut], words[cut:].replace("non", "non "))
    )
    if re.search(r"\b(?:arbitrary|general)\b", words) and not {"symmetric", "spd"} & set(stated):
        denied.append("symmetric")
    sizes = [int(index) for index in re.findall(rf"{SIZE}(\d+){SIZE}", words)]
    is_shared = len(subjects) > 1 and re.search(r"respectively|\band\b.*\band\b", words)
    return Description(subjects, stated, denied, sizes if len(sizes) == 1 and not is_shared else [])
