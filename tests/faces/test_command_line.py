import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PROOFS = Path(__file__).parents[2] / "proofs"
RIGHT = "right = sv.Claim(sv.equal(sv.inv(A * B), sv.inv(B) * sv.inv(A)))\n"
WRONG = "sv.Claim(sv.equal(sv.inv(A * B), sv.inv(A) * sv.inv(B)), title='Inverse of a product')\n"


def test_a_line_for_each_claim_and_the_evidence(script, run):
    status, out, _ = run("check", script("s.py", RIGHT + WRONG))
    assert status == 1
    assert "s.py:5: proved: right" in out
    assert "s.py:6: refuted, expected proved: Inverse of a product" in out
    for words in ("provided", "n = 2", "left side", "right side", "1 proved, 1 refuted; 1 failed"):
        assert words in out
    assert "did you mean" in out and "\x1b" not in out


def test_json_is_all_that_is_printed(script, run):
    status, out, err = run("check", "--json", script("s.py", RIGHT + WRONG + "print('hello')"))
    right, wrong = json.loads(out)
    assert (status, err) == (1, "hello\n")
    assert (right["file"], right["line"], right["verdict"]) == ("s.py", 5, "proved")
    assert wrong["counterexample"]["n"] == "2" and wrong["suggestions"] and not wrong["passed"]


def test_an_expected_refutation_passes_and_an_unexpected_proof_fails(script, run):
    assert run("check", script("a.py", WRONG.replace("title", "expect='refuted', title")))[0] == 0
    assert run("check", script("b.py", RIGHT.replace("A)))", "A)), expect='refuted')")))[0] == 1


def test_a_wrong_shape_names_the_product(script, run):
    body = "G = sp.MatrixSymbol('G', sp.Symbol('m'), n)\nsv.Claim(sv.equal(A * G, G))"
    status, out, _ = run("check", script("s.py", body))
    assert status == 1 and "ill-formed" in out
    assert "cannot multiply A (n×n) by G (m×n)" in out


def test_a_claim_from_a_shared_helper_is_placed_at_the_call(script, run):
    body = """
        def same(x):
            return sv.Claim(sv.equal(x, x))
        def section():
            same(A)
            for x in (A, B):
                sv.Claim(sv.equal(x, x))
        same(B)
        section()
    """
    records = json.loads(run("check", "--json", script("s.py", body))[1])
    assert [record["line"] for record in records] == [11, 8, 10, 10]


def test_a_script_has_its_own_arguments_and_working_folder(script, run):
    body = "import argparse, os\nargparse.ArgumentParser().parse_args()\nos.chdir('..')\n"
    script("a.py", body + RIGHT), script("b.py", RIGHT)
    status, out, _ = run("check", "a.py", "b.py")
    assert status == 0 and out.startswith("a.py:8: proved") and "\nb.py:5: proved" in out


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("x = (", "SyntaxError"),
        ("import nothing_of_the_kind", "ModuleNotFoundError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("sv.Claim(A == B)", "collapsed"),
        ("X = sp.MatrixSymbol('X', 2, 3); 2 * X * X", "cannot multiply 2*X (2×3) by X (2×3)"),
        ("X = sp.MatrixSymbol('X', 2, 3); X + X.T", "cannot add X (2×3) and X.T (3×2)"),
        ("sv.Claim(sv.equal(A, sp.MatrixSymbol('A', 2, 2)))", "two different symbols"),
    ],
)
def test_a_broken_script_is_named_and_the_rest_is_checked(script, run, body, cause):
    status, out, err = run("check", script("bad.py", body), script("good.py", RIGHT))
    assert status == 2
    assert err.startswith("bad.py:5: ") and cause in err and "Traceback" not in err
    assert "good.py:5: proved" in out


def test_a_claim_that_cannot_be_read_does_not_hide_the_next(script, run):
    path = script("s.py", "sv.Claim(sv.equal(A, sp.MatrixSymbol('A', 2, 2)))\n" + WRONG)
    for command in (["check"], ["report", "-o", "site"]):
        status, out, err = run(*command, path)
        assert status == 2 and err.startswith("s.py:5: ") and out.startswith("s.py:6: refuted")
    assert not Path("site").exists()


@pytest.mark.parametrize("name", ["missing.py", "empty.py", "notes.txt", "folder"])
def test_nothing_to_check_is_an_error(script, run, name):
    script("empty.py", ""), script("notes.txt", ""), Path("folder").mkdir()
    status, _, err = run("check", name)
    assert status == 2 and err.startswith(f"{name}: ")


def test_folders_keep_their_modules_apart_and_run_only_scripts(script, run):
    for folder, right in (("one", "A * B"), ("two", "B * A")):
        script(f"{folder}/model.py", f"right = {right}\nsv.Claim(sv.equal(A, A))")
        script(f"{folder}/a.py", "from model import right\nsv.Claim(sv.equal(A * B, right))")
    Path("one/train.py").write_text("raise RuntimeError")
    script("env/pyvenv.cfg", ""), script("env/a.py", WRONG), script("env/a.md", "$$A B = B A$$")
    status, out, _ = run("check", "--json", ".", "one/a.py")
    assert status == 1
    assert [(Path(found["file"]).as_posix(), found["verdict"]) for found in json.loads(out)] == [
        ("one/a.py", "proved"),
        ("one/model.py", "proved"),
        ("two/a.py", "refuted"),
        ("two/model.py", "proved"),
    ]


def test_a_script_may_get_symverify_from_a_shared_preamble(script, run):
    script("preamble.py", RIGHT)
    Path("chapter.py").write_text("from preamble import *\n" + WRONG)
    status, out, _ = run("check", ".")
    assert status == 1 and out.startswith("chapter.py:2: refuted")


def test_a_flipped_sign_in_a_lecture_script_fails(script, run):
    path = Path(shutil.copy(PROOFS / "woodbury.py", "."))
    assert run("check", path)[0] == 0
    path.write_text(path.read_text("utf-8").replace("inv(A) - inv(A)", "inv(A) + inv(A)"), "utf-8")
    status, out, _ = run("check", path)
    assert status == 1 and "refuted, expected proved: Sherman" in out


def test_documents(script, run):
    Path("notes.md").write_text("Let $C = A B$.\n\n$$(A B)^\\top = A^\\top B^\\top$$\n")
    status, out, _ = run("check", "notes.md")
    assert status == 1
    assert out.startswith("notes.md:3: refuted") and "did you mean" in out and "1 definition" in out
    verdicts = [found["verdict"] for found in json.loads(run("check", "--json", ".")[1])]
    assert verdicts == ["definition", "refuted"]


def test_saved_proofs_replay_unless_they_are_altered(script, run):
    path = script("s.py", "sv.Claim(sv.equal(17 * A * (A + B), 17 * A**2 + 17 * A * B))")
    assert run("check", path, "--save", "p.json")[0] == 0
    assert run("check", path, "--save", "p.json")[0] == 0
    status, out, _ = run("replay", "p.json")
    assert status == 0 and "1 accepted, 0 rejected" in out
    saved = Path("p.json").read_text()
    Path("p.json").write_text(saved.replace('"add"', '"mul"', 1))
    status, out, _ = run("replay", "p.json")
    assert status == 1 and "0 accepted, 1 rejected" in out
    Path("p.json").write_text(saved[:40])
    assert run("replay", "p.json")[0] == 2


def test_replay_shows_definitions_and_the_bounds_that_it_takes_as_given(script, run):
    body = """
        S = sv.let("S", A + B)
        sv.Claim(sv.equal(S * A, A**2 + B * A))
        sv.Claim(sv.leq(sv.value_of(sp.sqrt(2)), 2))
    """
    assert run("check", script("s.py", body), "--save", "new/p.json")[0] == 0
    status, out, _ = run("replay", "new/p.json")
    assert status == 0 and "proof 1: accepted\n" in out and "S = A + B" in out
    assert "proof 2: accepted, given its numerical bounds" in out and "[1.41421356237, " in out


def test_save_does_not_replace_another_file(script, run):
    first, second = script("a.py", RIGHT), script("b.py", RIGHT)
    assert run("check", "--save", first, second)[0] == 2
    assert first.read_text() == second.read_text()


def test_an_interrupt_stops_cleanly(script, run):
    status, _, err = run("check", script("s.py", "raise KeyboardInterrupt"))
    assert (status, err.strip()) == (130, "symverify: interrupted")


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_does_not_import_sympy(option):
    command = [sys.executable, "-X", "importtime", "-m", "symverify", option]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "symverify" in done.stdout and "sympy" not in done.stderr


def test_a_report_names_files_from_the_folder_that_they_share(script, run, tmp_path):
    paths = [script(f"work/{name}.py", RIGHT) for name in ("a/s", "a-s", "θ")]
    assert run("report", *paths, "-o", "site")[0] == 0
    index = Path("site/index.html").read_text("utf-8")
    assert 'href="file-a-s-py.html">a/s.py<' in index and "θ.py" in index
    assert len(list(Path("site").glob("file-*.html"))) == 3
    assert tmp_path.name not in index


def test_a_long_file_is_reported_in_parts(script, run):
    path = script("s.py", "for _ in range(80): sv.Claim(sv.equal(A, A))\n" + WRONG)
    assert run("report", path, "-o", "site")[0] == 1
    assert 'href="file-s-py_2.html#result-0">s.py:6<' in Path("site/index.html").read_text("utf-8")
    last = Path("site/file-s-py_2.html").read_text("utf-8")
    assert "s.py, part 2 of 2" in last and "refuted, expected proved" in last


def test_a_report_escapes_text_and_replaces_only_its_own_files(script, run):
    body = r"""
        X = sp.MatrixSymbol(r"\href{x}{<img>}", n, n)
        sv.Claim(sv.equal(X * B, B * X), title="<script>alert(1)</script> *`x`*")
    """
    path = script("s.py", body)
    notes = script("site/notes.txt", "")
    assert run("report", path, "-o", "site")[0] == 1
    page = Path("site/file-s-py.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; *`x`*" in page
    assert "<img>" not in page and r"\href" not in page
    assert Path("site/_static/tex-svg-full.js").exists()

    assert run("report", script("t.py", RIGHT), "-o", "site")[0] == 0
    assert notes.exists()
    Path("site/index.html").write_text("mine")
    status, _, err = run("report", path, "-o", "site")
    assert status == 2 and "index.html" in err
    assert Path("site/index.html").read_text() == "mine"
