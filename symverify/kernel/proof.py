"""A proof as data. It means nothing until `check` has accepted it."""

from typing import NamedTuple

from ..terms.facts import Fact, Problem
from ..terms.graph import Term


class Rejected(Exception):
    """The kernel could not confirm a step."""


class Step(NamedTuple):
    """`rule` establishes `fact`, from the terms that it is given."""

    rule: str
    fact: Fact
    terms: tuple[Term, ...] = ()
    using: tuple[Fact, ...] = ()  # for a lemma: the known facts that are its hypotheses
    branches: tuple[tuple["Step", ...], ...] = ()  # the steps of each case or lemma


class Proof(NamedTuple):
    problem: Problem
    steps: tuple[Step, ...]
