"""The mathematics is found in each format, at its line, and nothing else is taken for it."""

import json
from pathlib import Path

import pytest

from symverify.documents import UnreadableDocument
from symverify.documents.check import check_document
from symverify.documents.sources import main_documents

NOTES = Path(__file__).parent / "notes"
SLIP = "(AB)^T = A^T B^T"

# Each has the sign of the slip in its third line.
MATHEMATICS = [
    ("a.md", "One.\n\nSo $@$."),
    ("a.md", "One.\n$$\n@\n$$"),
    ("a.md", "One.\n\nSo \\(@\\)."),
    ("a.md", "One.\n\\[\n@\n\\]"),
    ("a.md", "One.\n\nSo $`@`$."),
    ("a.md", "One.\n```math\n@\n```"),
    ("a.md", "```{math}\n:label: rule\n@\n```"),
    ("a.md", "One.\n\nSo {math}`@`."),
    ("a.md", "One.\n\\begin{align*}\n@\n\\end{align*}"),
    ("a.md", "```{note}\n\n$@$\n```"),
    ("a.md", "- One\n\n    $$@$$"),
    ("a.md", "One.\n> $$\n> @\n> $$"),
    ("a.md", "It costs $5, or\n$6 with tax.\nSo $@$."),
    ("a.tex", "50\\% of \\$3 % $\n\\begin{equation}\n@\n\\end{equation}"),
    ("a.tex", "\\newcommand{\\be}{\\begin{gather}}\\def\\ee{\\end{gather}}\n\\be\n@\n\\ee"),
    ("a.tex", "\\newenvironment{law}{\\[}{\\]}\n\\begin{law}\n@\n\\end{law}"),
    ("a.Rnw", "\\Sexpr{fit$coef}\n\nSo $@$."),
    ("a.qmd", "One.\n\nSo $@$."),
    ("a.rst", "One.\n\nSo :math:`@`."),
    ("a.rst", ".. math::\n   :label: rule\n   @"),
    ("a.rst", ".. note::\n\n   .. math:: @"),
]
NOT_MATHEMATICS = [
    ("a.md", "```python\nprint('$@$')\n```"),
    ("a.md", "One.\n\n    $@$\n"),
    ("a.md", "Type `$@$`."),
    ("a.md", "<!-- $@$ -->"),
    ("a.md", "```{code-cell}\n$@$\n```"),
    ("a.md", "From $5 = 10 - 4 dollars up to $7."),
    ("a.tex", "% $@$"),
    ("a.tex", "\\begin{verbatim}\n$@$\n\\end{verbatim}"),
    ("a.tex", "\\verb|$@$| \\iffalse $@$ \\fi"),
    ("a.tex", "\\end{document} $@$"),
    ("a.Rnw", "<<fit, echo=FALSE>>=\n'$@$'"),
    ("a.Rmd", "```{r fit, echo=FALSE}\n'$@$'\n```"),
    ("a.rst", "Code::\n\n   :math:`@`"),
    ("a.rst", ".. code-block:: rst\n\n   .. math:: @"),
    ("a.rst", ".. A comment\n   :math:`@`"),
]


def places(findings):
    return [(finding.line, finding.verdict) for finding in findings]


def notebook(*cells):
    listed = [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in cells]
    return json.dumps({"cells": listed}, indent=1)


@pytest.mark.parametrize(("name", "text"), MATHEMATICS)
def test_mathematics_is_found(check, name, text):
    assert places(check(text.replace("@", SLIP), name)) == [(3, "refuted")]


@pytest.mark.parametrize(("name", "text"), NOT_MATHEMATICS)
def test_code_comments_and_prices_are_not(check, name, text):
    assert check(text.replace("@", SLIP), name) == []


def test_a_notebook_has_the_lines_of_its_file(check):
    text = notebook(("code", f"'${SLIP}$'"), ("markdown", f"One.\n$$\n{SLIP}\n$$"))
    (finding,) = check(text, "a.ipynb")
    assert text.splitlines()[finding.line - 1].strip() == f'"{SLIP}\\n",'


@pytest.mark.parametrize(
    ("name", "proved"), [("paper/kalman.tex", 14), ("regression.md", 6), ("inversion.rst", 4)]
)
def test_whole_notes(name, proved):
    verdicts = [finding.verdict for finding in check_document(NOTES / name)]
    assert verdicts.count("proved") == proved
    assert set(verdicts) <= {"proved", "definition", "skipped"}


def test_a_byte_order_mark_and_carriage_returns_change_nothing(check):
    text = (NOTES / "inversion.rst").read_text("utf-8")
    windows = "\ufeff" + text.replace("\n", "\r\n")
    assert places(check(windows, "a.rst")) == places(check(text, "a.rst"))


def test_a_suggestion_keeps_the_macros_of_its_author(check):
    macros = r"\newcommand{\T}{^\mathsf{T}}\newcommand{\mat}[1]{\mathbf{#1}}"
    (finding,) = check(macros + r"\[ (\mat A + \mat B)\T = \mat A\T - \mat B\T \]", "a.tex")
    assert finding.suggestions == (r"(\mat A + \mat B)\T = \mat A\T + \mat B\T",)


def test_an_input_is_checked_once_as_part_of_its_main_file(tmp_path):
    main, part = tmp_path / "main.tex", tmp_path / "a" / "part.tex"
    part.parent.mkdir()
    main.write_text("\\def\\T{^T}\\input{a/part}")
    part.write_text("\n$(AB)\\T = A\\T B\\T$")
    assert main_documents([main, part], tmp_path) == [main]
    (finding,) = check_document(main)
    assert (finding.file, finding.line, finding.verdict) == (part, 2, "refuted")


@pytest.mark.parametrize("name", ["../outside", "link", "main"])
def test_an_input_stays_inside_the_folder_and_does_not_loop(tmp_path, name):
    (tmp_path / "outside.tex").write_text(f"${SLIP}$")
    (folder := tmp_path / "paper").mkdir()
    (folder / "link.tex").symlink_to(tmp_path / "outside.tex")
    (folder / "main.tex").write_text(f"\\input{{{name}}}")
    (finding,) = check_document(folder / "main.tex")
    assert finding.verdict == "skipped"
    assert "was not read" in finding.reason


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (r"\def\a{\a\a} $A = \a$", "expands to over"),
        ("$A = " + "(" * 500 + "B" + ")" * 500 + "$", "nesting"),
        ("$A = " + "{" * 5000 + "B" + "}" * 5000 + "$", "nesting"),
        ("$A^{99999} = A A^{99998}$", "a power over the limit"),
        ("$9^{9^{9^{9^{9}}}} = 1 + 1$", "power"),
        ("$A = " + "B + " * 9000 + "B$", "a formula of over"),
        ("$A = {B$\n\n", "no closing"),
    ],
    ids=lambda value: value[:20],
)
def test_one_absurd_formula_does_not_stop_the_rest(check, text, reason):
    absurd, slip = check(f"{text}\n\n$(CD)^T = C^T D^T$", "a.tex")
    assert (absurd.verdict, slip.verdict) == ("skipped", "refuted")
    assert reason in absurd.reason


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", b"x" * 2_000_001, "limit of 2 MB"),
        ("a.tex", "$α = β$".encode("utf-16"), "not UTF-8"),
        ("a.ipynb", b"{\n,", ":2: not a notebook"),
        ("a.ipynb", b'{"cells": [{"cell_type": 1}]}', "not a notebook in format 4"),
    ],
    ids=["large", "UTF-16", "not JSON", "no source"],
)
def test_an_unreadable_file_is_refused_with_its_name(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableDocument, match=f"{name}.*{cause}"):
        check_document(tmp_path / name)


def test_progress_reaches_the_total():
    calls = []
    list(check_document(NOTES / "inversion.rst", progress=lambda *call: calls.append(call)))
    assert calls == sorted(set(calls))
    assert len(calls) > 1
    assert calls[-1][0] == calls[-1][1]
