"""`Claim` and `cited`: what a script states, and what it expects symverify to find."""

import inspect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any

from .derivations import parts
from .language.statements import Statement, hypotheses
from .language.statements import statement as read_statement
from .result import Result, Verdict
from .terms import graph as g
from .verification import verify

CITED, ENCLOSED = "cited", "enclosed"
_REGISTER = "__symverify_claims__"


@dataclass
class _Script:
    """What a module has made so far, kept among its globals."""

    claims: list["Claim"] = field(default_factory=list)
    callers: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # by line


class Claim:
    """A statement that `symverify check`, pytest and Sphinx verify. Making one verifies nothing.

    It belongs to the script that was running when it was made, whether or not it has a name there.

    :param statement: What `verify` takes, such as `equal(a, b)` or `chain(a, b, c)`.
    :param assume: Its hypotheses.
    :param title: Plain text for reports.
    :param expect: The verdict that counts as a pass, such as `"refuted"` for a known misprint.
    :param uses: The claims that it rests on. If one is cited, so is this. They add no hypotheses.
    :param timeout: Seconds, for each step of a chain.
    """

    is_citation = False

    def __init__(
        self,
        statement: Any,
        assume: Any = (),
        title: str | None = None,
        expect: str = "proved",
        *,
        uses: "Claim | Iterable[Claim]" = (),
        timeout: float = 10,
    ) -> None:
        if expect not in list(Verdict):
            raise ValueError(f"expect must be one of {', '.join(Verdict)}, not {expect!r}")
        if not isinstance(title, str | None):
            raise TypeError(f"a title must be a string, got {title!r}")
        self.statement = self._read(statement)
        self.assume = hypotheses(assume)
        self.title, self.expect, self.timeout = title, str(expect), timeout
        self.uses = (uses,) if isinstance(uses, Claim) else tuple(uses)
        if not all(isinstance(used, Claim) for used in self.uses):
            raise TypeError("uses must list objects made by Claim or cited")
        self._register()

    def _read(self, statement: Any) -> Any:
        return read_statement(statement)

    def _register(self) -> None:
        """Join the innermost module that is being run."""
        frames, frame = [], inspect.currentframe()
        while frame:
            frames.append(frame)
            frame = None if frame.f_code.co_name == "<module>" else frame.f_back
        self._namespace = frames[-1].f_globals
        own = [frame for frame in frames if frame.f_globals is self._namespace]
        self.file, self._lines = Path(own[0].f_code.co_filename), [frame.f_lineno for frame in own]
        self._script = self._namespace.setdefault(_REGISTER, _Script())
        for line, caller in pairwise(self._lines):
            self._script.callers[line].add(caller)
        # Nothing collects from a running program, where the list would only grow.
        if self._namespace.get("__name__") != "__main__":
            self._script.claims.append(self)

    @property
    def line(self) -> int:
        """Where it was made. For a helper that is called from several places, where that was."""
        callers = self._script.callers
        return next((line for line in self._lines if len(callers[line]) < 2), self._lines[-1])

    @property
    def name(self) -> str | None:
        """The variable that holds the claim in its script."""
        return next((name for name, value in self._namespace.items() if value is self), None)

    @cached_property
    def result(self) -> Result | None:
        """What `verify` says of the statement. None for a cited statement given as LaTeX."""
        if not isinstance(self.statement, Statement):
            return None
        return verify(self.statement, self.assume, self.timeout)

    @cached_property
    def unmet(self) -> list["Claim"]:
        """Those of `uses` that cannot be relied on."""
        undecided = (Verdict.TESTED, Verdict.UNKNOWN)
        return [used for used in self.uses if used.verdict in undecided or not used.passed]

    @cached_property
    def citations(self) -> list[str]:
        """The classical theorems that it rests on, directly or not."""
        return list(dict.fromkeys(name for used in self.uses for name in used.citations))

    def _own_verdict(self) -> str:
        assert self.result
        return str(self.result.verdict)

    @cached_property
    def verdict(self) -> str:
        """That of `result`, except that a proof is only as good as what it uses."""
        own = self._own_verdict()
        if own not in (Verdict.PROVED, CITED):
            return own
        if self.unmet:
            return str(Verdict.UNKNOWN)
        return CITED if self.citations else own

    @property
    def status(self) -> str:
        """The verdict, with `enclosed` for a proof that rests on rigorous numerical bounds."""
        roots = [term for part in parts(self.result) if part.problem for term in part.problem.terms]
        is_enclosed = any(term.op == "enclosed" for term in g.walk(*roots))
        return ENCLOSED if is_enclosed and self.verdict == Verdict.PROVED else self.verdict

    @property
    def passed(self) -> bool:
        """Whether the verdict is the expected one."""
        return self._own_verdict() == self.expect and not self.unmet

    def __repr__(self) -> str:
        return f"<Claim {self.title or self.name or self.statement!r}>"

    def _repr_latex_(self) -> str:
        from .display.accounts import of_claim

        return of_claim(self).latex()


class Cited(Claim):
    """Made by `cited`."""

    is_citation = True

    def __init__(self, statement: Any, by: str, assume: Any, title: str | None, uses: Any) -> None:
        if not isinstance(by, str) or not by:
            raise TypeError(f"by must name the theorem that is cited, got {by!r}")
        super().__init__(statement, assume, title or by, uses=uses)
        self.by, self.expect = by, CITED

    def _read(self, statement: Any) -> Any:
        return statement if isinstance(statement, str) else read_statement(statement)

    @cached_property
    def citations(self) -> list[str]:
        inherited = (name for used in self.uses for name in used.citations)
        return list(dict.fromkeys([self.by, *inherited]))

    def _own_verdict(self) -> str:
        # A citation excuses the lack of a proof, but not a counterexample.
        if self.result and self.result.verdict in (Verdict.REFUTED, Verdict.ILL_FORMED):
            return str(self.result.verdict)
        return CITED


def cited(
    statement: Any,
    by: str,
    assume: Any = (),
    title: str | None = None,
    *,
    uses: Claim | Iterable[Claim] = (),
) -> Claim:
    """A step that rests on the classical theorem named by `by`. It is never shown as proved.

    `statement` is LaTeX, which is only displayed, or a statement, which must not be refutable.
    """
    return Cited(statement, by, assume, title, uses)


def claims_of(module: ModuleType) -> list[Claim]:
    """The claims that were made while `module` ran, in order."""
    return list(vars(module).get(_REGISTER, _Script()).claims)
