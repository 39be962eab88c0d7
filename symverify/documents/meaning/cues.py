"""What the words around an equation say about it: whether it is claimed, assumed or denied."""

import re
from typing import NamedTuple

from .prose import CONCLUSION, Prose

_ASSUMED = re.compile(
    r"\b(?:assum\w*|suppos\w*|if|iff|when\w*|provided|unless|such that|s\.t|subject to|solv\w*"
    r"|solutions?|satisf\w*|requir\w*|set|setting|equating|conditions?|constraints?|want|need\w*"
    r"|seek|choos\w*|chosen|impos\w*|must|whether|roots?|fixed[- ]point|steady[- ]state|is called"
    r"|said to|(?:riccati|lyapunov|sylvester|normal|the) equations?|system)\b"
    r"|\\exists|假设|如果|若|满足|求解"
)
_POSED = re.compile(r"to zero|to 0|equating|\bequations?\W*$")
_DENIED = re.compile(
    r"(?:\bnot|n't) (?:\w+ )?(?:true|equal|hold|have|the case|correct|valid|follow|always"
    r"|necessarily|in general|write|say|conclude|assume|expect|mean|imply)|(?:\bnot|n't)\W*$"
    r"|\bmight (?:think|guess)|\b(?:never|wrong|false|incorrect|mistake|erroneous|tempt|naive"
    r"|fails?\b|cannot|typo|misconc|disprove|counterexample)|错误|不成立"
)
_SPECIAL_CASE = re.compile(
    r"\b(?:cases?|limit\w*|tends?|goes to|if|when|instead|redefin\w*|replac\w*|neglect\w*|ignor\w*"
    r"|dropp?\w*|omit\w*|approximat\w*|rescal\w*|without|(?<!we )(?<!to )let"
    r"|(?<!the )defin(?:e|ing)|assum\w*|suppos\w*|example|variant|another (?:choice|option)"
    r"|some (?:books|authors|texts)"
    r"|convention|up to|modif\w*|similarly|likewise|analogous\w*)\b|特殊|假设|如果|趋于|定义"
)
_ROUGH = re.compile(
    r"approximat|neglect|ignor|dropp?ing|omitt|up to|first[- ]order|constant terms?|vanish"
    r"|uncorrelated|independen|commut|orthogonal|cancel"
)
_IDENTITY = re.compile(r"\b(?:identit\w+|lemma|for (?:all|any|every)|always|holds|rule)\b|\\forall")
_MENTIONS = {
    "symmetric": r"symmetr|hermitian|self-adjoint|对称",
    "diagonal": r"diagonal|对角",
    "idempotent": r"idempot|project|hat matri|annihilat|centering|投影",
    "orthogonal": r"orthogonal|orthonormal|unitary|rotation|正交",
    "commute": r"\bcommut",
}
_ONE_DIMENSION = re.compile(r"scalar (?:case|setting|version)|one[- ]dimension|univariate|\b1-?d\b")
_NUMBERS = re.compile(r"random variables?|real numbers?")


class Cues(NamedTuple):
    is_assumed: bool  # "suppose", "solve"
    is_denied: bool  # "it is not true that"
    is_special: bool  # "in the special case", "instead"
    is_rough: bool  # "ignoring constants"
    is_identity: bool  # "for all"
    mentions: frozenset[str]  # qualities that are named nearby, of whatever matrix


def cues(prose: Prose, index: int, remark: str) -> Cues:
    """For a relation in the formula at `index`, beside which `remark` is written."""
    before, after = f"{prose.before(index)} {remark}", prose.after(index)
    conclusion = CONCLUSION.split(before)[-1]
    is_posed = _POSED.search(before) or re.match(r"\W*(to be )?solv", after)
    is_denied = _DENIED.search(conclusion) or _DENIED.search(after[:60]) or prose.is_question(index)
    around = prose.around(index) + remark
    mentions = {quality for quality, words in _MENTIONS.items() if re.search(words, around)}
    if _ONE_DIMENSION.search(before + after):
        mentions.add("one dimension")
    if _NUMBERS.search(around) and not re.search("matri|矩阵", around):
        mentions.add("no matrices")
    return Cues(
        bool(_ASSUMED.search(conclusion) or is_posed),
        bool(is_denied),
        bool(_SPECIAL_CASE.search(before) or re.match(r"\W*(if|when|for|in the)\b", after)),
        bool(_ROUGH.search(before) or _ROUGH.search(after)),
        bool(_IDENTITY.search(before) or _IDENTITY.search(after)),
        frozenset(mentions),
    )
