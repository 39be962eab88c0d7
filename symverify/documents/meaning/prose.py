"""The words of a document, and which of them surround each formula."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from ..formats.document import MARK, SECTION, Formula

SIZE = "\ue001"  # marks a formula that gives a size, as in "an $m \times n$ matrix"
NEAR_BEFORE, NEAR_AFTER = 500, 250  # characters
_STOP = re.compile(rf"(?<!i\.e)(?<!e\.g)(?<!s\.t)(?<!eq)(?<!w\.r\.t)[.!?](?=\s)|[。{SECTION}]")

# After one of these, what follows is a conclusion, whatever the sentence began with.
CONCLUSION = re.compile(
    r"\b(?:then|thus|hence|therefore|gives?|yields?|follows|implies|becomes?|shows?|we (?:have|get"
    r"|obtain|find|see|can|arrive)|one (?:has|gets|obtains))\b|那么|我们有|则|得到"
)
_EXPLAINS = re.compile(r"[\s,，]*(?:where|with|in which|其中)(?![a-z])")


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
            lead = lead.rstrip(".。?")
        return re.split(r"\n\s*\n", _STOP.split(lead + " ")[-1])[-1]

    def around(self, index: int) -> str:
        """The nearby words of a formula's section."""
        start, end = self.places[index]
        before = self.text[max(0, start - NEAR_BEFORE) : start].rpartition(SECTION)[2]
        return before + self.text[end : end + NEAR_AFTER].partition(SECTION)[0]

    def is_question(self, index: int) -> bool:
        end = self.places[index][1]
        stop = _STOP.search(self.text[end : end + 200] + " ")
        return bool(stop and stop[0] == "?" and not self._has_full_stop(index))

    def _has_full_stop(self, index: int) -> bool:
        formula = self.formulas[index]
        return formula.is_display and any(token.text == "." for token in formula.tokens[-6:])

    def after(self, index: int) -> str:
        """The rest of a formula's sentence."""
        if self._has_full_stop(index):
            return ""
        end = self.places[index][1]
        rest = _STOP.split(self.text[end : end + 200].lstrip())[0]
        return re.split(r"\n\s*\n", rest)[0]

    def explanations(self, index: int) -> range:
        """The formulas of a "where" clause after a display."""
        end = index + 1
        last = min(len(self.formulas), index + 20)
        if self.formulas[index].is_display and end < last and _EXPLAINS.match(self.gap(end)):
            while end < last and not self._ends_clause(end):
                end += 1
        return range(index + 1, end)

    def _ends_clause(self, index: int) -> bool:
        gap = self.gap(index)
        is_after_stop = any(token.text == "." for token in self.formulas[index - 1].tokens[-3:])
        is_bare = not gap.strip() and self.formulas[index].is_display
        return bool(_STOP.search(gap) or CONCLUSION.search(gap) or is_after_stop or is_bare)
