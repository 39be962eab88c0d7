import textwrap

import pytest

HEADER = """\
import sympy as sp
import symverify as sv
n = sp.Symbol("n", integer=True, positive=True)
A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)
"""


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Writes a script, whose own lines start at 5, into the working folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, body):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEADER + textwrap.dedent(body).lstrip("\n"), "utf-8")
        return path

    return write


@pytest.fixture
def run(capsys):
    """The exit status, output and errors of a `symverify` command."""
    from symverify.cli import main

    def command(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return command
