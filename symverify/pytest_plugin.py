"""Collects each `Claim` as a test. It imports SymPy only for a file that imports symverify."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .scripts import Loader, ScriptError, is_script

if TYPE_CHECKING:
    from .claims import Claim

_LOADER = pytest.StashKey[Loader]()
_MAKES_CLAIMS = re.compile(rb"\b(Claim|cited)\(")


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Any:
    collectors = yield
    if file_path.name == "conftest.py" or not is_script(file_path):
        return collectors
    # pytest's own collector is replaced, or the file would be run twice.
    others = [found for found in collectors if type(found) is not pytest.Module]
    if others != collectors and any(map(file_path.match, parent.config.getini("python_files"))):
        return [*others, TestsAndClaims.from_parent(parent, path=file_path)]
    # Unless it is named, a program that merely uses symverify must not be run by a test session.
    if parent.session.isinitpath(file_path) or _MAKES_CLAIMS.search(file_path.read_bytes()):
        return [*others, Script.from_parent(parent, path=file_path)]
    return collectors


def _items(parent: pytest.Collector, claims: list["Claim"]) -> Iterator["ClaimItem"]:
    seen: dict[str, int] = {}
    for claim in claims:
        name = " ".join((claim.name or claim.title or f"line {claim.line}").split())
        seen[name] = seen.get(name, 0) + 1
        name += f"[{seen[name]}]" * (seen[name] > 1)
        yield ClaimItem.from_parent(parent, name=name.replace("::", ":"), claim=claim)


class Script(pytest.File):
    def collect(self) -> Iterator["ClaimItem"]:
        loader = self.config.stash.setdefault(_LOADER, Loader())
        try:
            return _items(self, loader.claims(self.path))
        except ScriptError as error:
            raise self.CollectError(str(error)) from None


class TestsAndClaims(pytest.Module):
    """A test module, which pytest imports itself."""

    def collect(self) -> list[pytest.Item | pytest.Collector]:
        tests = list(super().collect())
        if "symverify.claims" not in sys.modules:
            return tests
        from .claims import claims_of

        return [*tests, *_items(self, claims_of(self.obj))]


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: "Claim", **options: Any) -> None:
        super().__init__(**options)
        self.claim = claim
        self.extra_keyword_matches.add(claim.title or self.name)

    def runtest(self) -> None:
        from .collect import of_claim
        from .display.accounts import Detail

        try:
            outcome = of_claim(self.claim)
            lines = [] if outcome.passed else outcome.lines(Detail.STATEMENT)
        except ScriptError as error:
            lines = [str(error)]
        if lines:
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.line - 1, self.claim.title or self.name
