"""Every `>>>` example in the README and the docs gives the output that it shows."""

import doctest
import re
from pathlib import Path

import pytest
import sympy

import symverify

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("docs/[a-z]*/*.md")),
]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if ">>> " in page.read_text("utf-8")],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = re.sub(r"(?m)^[ \t]*```.*$", "", page.read_text("utf-8"))
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    assert examples.examples
    run(examples)


@pytest.mark.parametrize("name", symverify.__all__)
def test_a_public_name_is_documented(name):
    value = getattr(symverify, name)
    assert value.__doc__
    assert re.search(rf":: symverify\.{name}\b", (ROOT / "docs/api.md").read_text("utf-8"))
    for examples in doctest.DocTestFinder().find(
        value, name, extraglobs={"sp": sympy, "sv": symverify}
    ):
        run(examples)


def run(examples):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert not runner.run(examples, out=report.append).failed, "".join(report)
