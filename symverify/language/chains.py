"""`chain`: a derivation, as a statement about its ends that also holds the steps between them."""

from dataclasses import dataclass
from typing import Any

from .nodes import expression
from .statements import Statement


@dataclass(frozen=True, repr=False)
class Chain(Statement):
    links: tuple[Statement, ...]
    reasons: tuple[str, ...]  # the author's word on each link

    @property
    def ends(self) -> Statement:
        return Statement(self.kind, self.args)

    def subs(self, *args: Any, **options: Any) -> "Chain":
        links = tuple(link.subs(*args, **options) for link in self.links)
        return Chain(self.kind, (links[0].lhs, links[-1].rhs), links, self.reasons)

    def __repr__(self) -> str:
        return f"chain({', '.join(map(repr, self.links))})"


def chain(*steps: Any) -> Chain:
    """A derivation: each expression equals the one before it. Every step is checked.

    A string between two expressions gives the reason for that step. If it starts with `<=`, the
    step is an inequality. The first and last expressions are also compared directly, because
    steps that hold wherever they are defined can pass through a form that is not.
    """
    links: list[Statement] = []
    reasons: list[str] = []
    last, reason = None, None
    for step in steps:
        if isinstance(step, str):
            if last is None or reason is not None:
                raise ValueError(f"the reason {step!r} must stand between two expressions")
            reason = step
            continue
        step = expression(step)
        if last is not None:
            words = reason or ""
            if words.startswith((">", "<", "≤", "≥")) and not words.startswith("<="):
                raise ValueError(f"a step can be = or <=, but not {words!r}")
            links.append(Statement("leq" if words.startswith("<=") else "equal", (last, step)))
            reasons.append(words.removeprefix("<=").strip())
        last, reason = step, None
    if not links or reason is not None:
        raise ValueError("a chain needs at least two expressions, and must end with one")
    kind = "leq" if any(link.kind == "leq" for link in links) else "equal"
    return Chain(kind, (links[0].lhs, links[-1].rhs), tuple(links), tuple(reasons))
