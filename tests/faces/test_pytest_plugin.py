import subprocess
import sys
from pathlib import Path


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, capture_output=True, text=True, encoding="utf-8").stdout


def test_claims_become_tests(script):
    body = """
        right = sv.Claim(sv.equal(A * (A + B), A**2 + A * B), title="Distributive")
        for _ in range(2):
            sv.Claim(sv.equal(A * B, B * A), title="Commutative")
    """
    script("proofs/algebra.py", body)
    script("proofs/program.py", "raise RuntimeError")
    script("proofs/test_both.py", "own = sv.Claim(sv.equal(A, A))\ndef test_other(): assert own")
    out = run_pytest("proofs", "-n", "2")
    assert "2 failed, 3 passed" in out
    assert "algebra.py:7: refuted, expected proved: Commutative" in out and "left side" in out
    assert "1 passed, 2 deselected" in run_pytest("proofs/algebra.py", "-k", "distributive")


def test_an_unrelated_run_does_not_import_sympy(script):
    Path("test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    assert 'symverify.pytest_plugin' in sys.modules and 'sympy' not in sys.modules\n"
    )
    assert "1 passed" in run_pytest()
