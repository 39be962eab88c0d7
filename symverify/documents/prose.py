"""What the words around formulas say: properties of names, and whether an equation is claimed."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .document import MARK, SECTION, Formula

SIZE = "\ue001"  # marks a formula that gives a size, as in "an $m \times n$ matrix"
_FORMULA = rf"{MARK}\d+{MARK}"
_LIST = re.compile(rf"{_FORMULA}(?:\s*(?:,\s*and|,|and|、|和|与|，)\s*{_FORMULA}){{0,12}}")
_PROPERTIES = {
    "psd": r"semi-?\s?definite|non-?negative[- ]definite|\bs?psd\b|\bp\.s\.d|半正定",
    "spd": r"positive[- ]definite|\bs?pd\b|\bs\.p\.d|(?<!半)正定|^(?:a |strictly )?positive(?! ?-?semi)",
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
    "covariance": r"(?<!cross-)(?<!cross )\b(?:covariance|precision|kernel matri|gram matri)|协方差",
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
    r"\b(?: of\b)?|(?=commute|symmetric|positive|invertible|orthogonal|diagonal)|是|为|(?=[不可列正对]))"
)
_END = re.compile(
    rf"[.;:。，；(]\s|[。，；]|\n\s*\n|\n\s*[-|]|{MARK}|\b(?:of|if|then|that|whose|for|when|so|which"
    r"|where|because|since|in|on|by|between|we|but|and (?:the|let|its?|an?)|with(?! orthon| full))\b"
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
_STOP = re.compile(rf"(?<!i\.e)(?<!e\.g)(?<!s\.t)(?<!eq)(?<!w\.r\.t)[.!?](?=\s)|[。{SECTION}]")

# After one of these, what follows is a conclusion, whatever the sentence began with.
_CONCLUSION = re.compile(
    r"\b(?:then|thus|hence|therefore|gives?|yields?|follows|implies|becomes?|shows?|we (?:have|get"
    r"|obtain|find|see|can|arrive)|one (?:has|gets|obtains))\b|那么|我们有|则|得到"
)
_ASSUMED = re.compile(
    r"\b(?:assum\w*|suppos\w*|if|iff|when\w*|provided|unless|such that|s\.t|subject to|solv\w*"
    r"|solutions?|satisf\w*|requir\w*|set|setting|equating|conditions?|constraints?|want|need\w*"
    r"|seek|choos\w*|chosen|impos\w*|must|whether|roots?|fixed[- ]point|steady[- ]state|is called"
    r"|said to|(?:riccati|lyapunov|sylvester|normal|the) equations?|system)\b|\\exists|假设|如果|若|满足|求解"
)
_DENIED = re.compile(
    r"(?:\bnot|n't) (?:\w+ )?(?:true|equal|hold|have|the case|correct|valid|follow|always|necessarily"
    r"|in general|write|say|conclude|assume|expect|mean|imply)|(?:\bnot|n't)\W*$|\bmight (?:think|guess)"
    r"|\b(?:never|wrong|false|incorrect|mistake|erroneous|tempt|naive|fails?\b|cannot|typo|misconc)"
    r"|错误|不成立"
)
_SPECIAL_CASE = re.compile(
    r"\b(?:cases?|limit\w*|tends?|goes to|if|when|instead|redefin\w*|replac\w*|neglect\w*|ignor\w*"
    r"|dropp?\w*|omit\w*|approximat\w*|rescal\w*|without|(?<!we )(?<!to )let|(?<!the )defin(?:e|ing)"
    r"|assum\w*|suppos\w*|example|variant|another (?:choice|option)|convention|up to|modif\w*"
    r"|similarly|likewise|analogous\w*)\b|特殊|假设|如果|趋于|定义"
)
_ROUGH = re.compile(
    r"approximat|neglect|ignor|dropp?ing|omitt|up to|first[- ]order|constant terms?|vanish"
    r"|uncorrelated|independen|commut|orthogonal|cancel"
)
_IDENTITY = re.compile(r"\b(?:identit\w+|lemma|for (?:all|any|every)|always|holds|rule)\b|\\forall")
_EXPLAINS = re.compile(r"[\s,，]*(?:where|with|in which|其中)(?![a-z])")


class Description(NamedTuple):
    """Words that describe the formulas at `subjects`."""

    subjects: list[int]
    properties: list[str]
    denied: list[str]
    sizes: list[int]  # the formulas that give their shape
    factor_of: int | None = None  # the formula whose Cholesky factor they are


class Cues(NamedTuple):
    is_assumed: bool  # "suppose", "solve"
    is_denied: bool  # "it is not true that"
    is_special: bool  # "in the special case", "instead"
    is_rough: bool  # "ignoring constants"
    is_identity: bool  # "for all"


def cues(before: str, after: str = "") -> Cues:
    conclusion = _CONCLUSION.split(before)[-1]
    is_put_to_zero = re.search(r"to zero|to 0|equating|\bequations?\W*$", before)
    return Cues(
        bool(_ASSUMED.search(conclusion) or is_put_to_zero or re.match(r"\W*(to be )?solv", after)),
        bool(_DENIED.search(conclusion) or _DENIED.search(after[:60])),
        bool(_SPECIAL_CASE.search(before) or re.match(r"\W*(if|when|for|in the)\b", after)),
        bool(_ROUGH.search(before) or _ROUGH.search(after)),
        bool(_IDENTITY.search(before) or _IDENTITY.search(after)),
    )


class Prose:
    def __init__(self, text: str, formulas: Sequence[Formula]) -> None:
        self.formulas = formulas
        text = re.sub(r"\]\([^()\s]{0,300}\)|[*_\[\]`]", "", text).lower()
        self.text = re.sub(rf"{MARK}(\d+){MARK}(?=(-dim|-vec| dim|))", self._marked, text)
        places = re.finditer(rf"[{MARK}{SIZE}]\d+[{MARK}{SIZE}]", self.text)
        self.places = [match.span() for match in places]
        self.sections = [match.start() for match in re.finditer(SECTION, self.text)]

    def _marked(self, match: re.Match[str]) -> str:
        formula = self.formulas[int(match[1])]
        texts = {token.text for token in formula.tokens}
        is_shape = "\\times" in texts and texts.isdisjoint(("=", "\\in")) and not formula.is_display
        return f"{SIZE}{match[1]}{SIZE}" if is_shape or match[2] else match[0]

    def section(self, index: int) -> int:
        return bisect_right(self.sections, self.places[index][0])

    def gap(self, index: int) -> str:
        """The words between a formula and the one before it."""
        return self.text[self.places[index - 1][1] if index else 0 : self.places[index][0]]

    def before(self, index: int) -> str:
        """The sentence that leads to a formula. A run of displays shares one."""
        first = index
        while first > max(0, index - 8) and self.formulas[first - 1].is_display:
            if not re.fullmatch(r"[\s,]*(and|or)?\s*", self.gap(first)):
                break
            first -= 1
        end = self.places[first][0]
        displays = [i for i in range(max(0, first - 30), first) if self.formulas[i].is_display]
        start = max(end - 400, self.places[displays[-1]][1] if displays else 0)
        lead = self.text[start:end].rstrip()
        if self.formulas[index].is_display:
            lead = lead.rstrip(".。")
        return re.split(r"\n\s*\n", _STOP.split(lead + " ")[-1])[-1]

    def after(self, index: int) -> str:
        """The rest of a formula's sentence."""
        written = [token.text for token in self.formulas[index].tokens[-6:]]
        if "." in written and self.formulas[index].is_display:
            return ""
        end = self.places[index][1]
        rest = _STOP.split(self.text[end : end + 200].lstrip())[0]
        return re.split(r"\n\s*\n", rest)[0]

    def explanations(self, index: int) -> range:
        """The formulas of a "where" clause after a display."""
        end = index + 1
        if self.formulas[index].is_display and end < len(self.formulas):
            if _EXPLAINS.match(self.gap(end)):
                while end < min(len(self.formulas), index + 20) and not self._ends_clause(end):
                    end += 1
        return range(index + 1, end)

    def _ends_clause(self, index: int) -> bool:
        gap = self.gap(index)
        is_after_stop = any(token.text == "." for token in self.formulas[index - 1].tokens[-3:])
        is_bare = not gap.strip() and self.formulas[index].is_display
        return bool(_STOP.search(gap) or _CONCLUSION.search(gap) or is_after_stop or is_bare)

    def descriptions(self) -> Iterator[Description]:
        for match in _LIST.finditer(self.text):
            subjects = [int(index) for index in re.findall(r"\d+", match[0])]
            if any(self.formulas[index].is_display for index in subjects[1:]):
                subjects = subjects[:1]
            lead = _ATTRIBUTES.search(self.text[max(0, match.start() - 90) : match.start()])
            if lead and _NOUN.search(lead[0]):
                yield _description(subjects, _NOUN_AND.split(lead[0])[-1])
            if verb := _VERB.match(self.text, match.end()):
                rest = self.text[verb.end() : verb.end() + 150].lstrip()
                words = _END.split(rest)[0]
                if "need not" in verb[0]:
                    words = "not " + words
                factor = re.match(rf"[^.{MARK}]*cholesky \w+ of\s*{MARK}(\d+){MARK}", rest)
                described = _description(subjects, words)
                yield described._replace(factor_of=int(factor[1])) if factor else described


def _description(subjects: list[int], words: str) -> Description:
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
