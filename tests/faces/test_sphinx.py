import shutil
from pathlib import Path

import pytest
from sphinx.cmd.build import build_main

PROOFS = Path(__file__).parents[2] / "proofs"


@pytest.fixture
def build(script, capsys):
    """Builds a project that has one line of configuration."""
    Path("conf.py").write_text('extensions = ["myst_parser", "symverify.sphinxext"]')

    def command(*options, builder="html"):
        arguments = ["-q", "-b", builder, "-d", "_build/trees", ".", f"_build/{builder}"]
        return build_main([*options, *arguments]), capsys.readouterr().err

    return command


def page(name):
    return Path(f"_build/html/{name}.html").read_text("utf-8")


def test_a_flipped_sign_fails_every_build_until_it_is_mended(build):
    path = Path(shutil.copy(PROOFS / "woodbury.py", "."))
    Path("index.rst").write_text("Title\n=====\n\n.. claim:: woodbury.py:identity\n")
    assert build("-W") == (0, "")
    assert "sv-proved" in page("index") and r"V A^{-1}" in page("index")
    assert 'src="_static/tex-svg-full.js' in page("index") and "cdn." not in page("index")

    right = path.read_text("utf-8")
    line = right[: right.index("identity = ")].count("\n") + 1
    path.write_text(right.replace("inv(A) - inv(A)", "inv(A) + inv(A)"), "utf-8")
    for _ in range(2):
        status, errors = build()
        assert status == 1 and f"woodbury.py:{line}: " in errors and "index.rst:4" in errors
    assert "did you mean" in page("index")
    path.write_text(right, "utf-8")
    assert build("-W") == (0, "")


def test_parallel_and_incremental_builds_keep_the_overview_current(script, build):
    script("model.py", "title = 'Before'")
    script("s.py", "from model import title\nc = sv.Claim(sv.equal(A, A), title=title)")
    for number in range(6):
        Path(f"page{number}.md").write_text("# Page\n```{claim} s.py:c\n```\n")
    Path("index.md").write_text(
        "# Home\n```{claim-overview}\n```\n```{toctree}\n:glob:\npage*\n```"
    )
    assert build("-W", "-j", "2") == (0, "")
    assert 'href="page0.html#claim-c">Before' in page("index") and "1 proved" in page("index")
    script("model.py", "title = 'Behind'")
    assert build("-W") == (0, "")
    assert "Behind" in page("index") and "Behind" in page("page5")


def test_every_directive_reaches_html_and_latex(script, build):
    body = """
        from matplotlib.figure import Figure
        S = sv.let("S", A + B)
        sv.Claim(sv.chain(S * A, "100% & more", A**2 + B * A))
        rows = [["name", "value"], ["<b>", sp.Rational(1, 3)]]
        def picture():
            return Figure().add_subplot().figure
    """
    script("s.py", body)
    Path("index.rst").write_text(
        "Title\n=====\n\n.. claim-overview::\n\n.. formula:: s.py:S\n\nOf :formula:`s.py:A`.\n\n"
        ".. claim:: s.py\n\n.. claim-table:: s.py:rows\n\n.. claim-figure:: s.py:picture\n\n"
        "   A *caption*.\n"
    )
    assert build("-W") == (0, "")
    for part in ("S = A + B", "&lt;b&gt;", r"\frac{1}{3}", ".svg", "<em>caption</em>"):
        assert page("index").count(part) >= 1
    assert page("index").count("S = A + B") == 1
    assert build("-W", builder="latex") == (0, "")
    (tex,) = Path("_build/latex").glob("*.tex")
    assert r"100\% \& more" in tex.read_text("utf-8") and "<details>" not in tex.read_text("utf-8")
    assert list(Path("_build/latex").glob("picture-*.pdf"))


def test_options_leave_out_the_proof_and_the_repair(script, build):
    body = """
        right = sv.Claim(sv.equal(sv.inv(A * B), sv.inv(B) * sv.inv(A)))
        slip = sv.Claim(sv.equal(sv.inv(A * B), sv.inv(A) * sv.inv(B)), expect="refuted")
    """
    script("s.py", body)
    Path("index.rst").write_text(".. claim:: s.py\n")
    Path("bare.rst").write_text(":orphan:\n\n.. claim:: s.py\n   :no-proof:\n   :no-repair:\n")
    assert build("-W") == (0, "")
    for words in ("<details>", "did you mean"):
        assert words in page("index") and words not in page("bare")


@pytest.mark.parametrize(
    ("target", "cause"),
    [("s.py:nothing", "nothing named"), ("s.py:A", "not a Claim"), ("t.py", "no such file")],
)
def test_a_bad_reference_fails_at_its_line(script, build, target, cause):
    script("s.py", "")
    Path("index.md").write_text(f"# Title\n\n```{{claim}} {target}\n```\n")
    status, errors = build()
    assert status == 1 and "index.md:3" in errors and cause in errors
