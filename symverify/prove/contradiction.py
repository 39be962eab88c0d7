"""Showing that no point meets the hypotheses with every term defined."""

from ..terms.facts import FALSE, fact
from .attempt import Attempt


def establish(attempt: Attempt) -> bool:
    structure = attempt.known.structure
    facts = list(attempt.known.facts)
    subjects = [item.subject for item in facts if item.kind != "equal"]
    subjects += [side for item in facts if item.kind == "equal" for side in item.args]
    tall = [
        x for s in subjects for x in (s, s.T) if x.shape and structure.has("full_column_rank", x)
    ]
    if any(attempt.step("low_rank", FALSE, x) for x in dict.fromkeys(tall)):
        return True
    if attempt.step("settle", FALSE):
        return True
    if any(attempt.step("singular", FALSE, x) for x in dict.fromkeys(tall) if x.is_square):
        return True
    definite = [x for x in subjects if structure.has("spd", x)]
    for x in subjects:  # a matrix that must be semidefinite, and is negative definite
        if structure.has("psd", x) and x.args and attempt.establish(fact("spd", -x)):
            definite.insert(0, -x)
    return any(
        attempt.establish(fact("psd", -x)) and attempt.step("indefinite", FALSE, x)
        for x in definite[:6]
    )
