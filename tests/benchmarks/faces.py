"""Time the project's own checks against importing SymPy, and each interface on many claims."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
COUNTS = (10, 100, 1000)
SCRIPT = """\
import sympy as sp
import symverify as sv
from symverify import inv

n = sp.Symbol("n", integer=True, positive=True)
A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)
for k in range(1, {count} + 1):
    if k % 10:
        sv.Claim(sv.equal(inv(A + k * B), inv(A) - k * inv(A) * B * inv(A + k * B)))
    else:
        sv.Claim(sv.equal(inv(k * A * B), inv(A) * inv(B) / k), expect="refuted")
"""
INTERFACES = {
    "`symverify check --save`": "symverify check s.py --save proofs.json",
    "`symverify replay`": "symverify replay proofs.json",
    "`symverify check --json`": "symverify check s.py --json",
    "`pytest`": "pytest s.py",
    "`symverify report`": "symverify report s.py -o report",
    "`sphinx-build`": "sphinx -W . site",
}


def cpu_seconds(folder, *arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def time_the_project(scratch):
    commands = {
        '`python -c "import sympy"`': (5, "-c", "import sympy"),
        "`symverify --help`": (5, "-m", "symverify", "--help"),
        "`symverify check proofs`": (3, "-m", "symverify", "check", "proofs"),
        "A full build of this site": (1, "-m", "sphinx", "docs", scratch / "site"),
    }
    times = {
        name: min(cpu_seconds(ROOT, *arguments) for _ in range(runs))
        for name, (runs, *arguments) in commands.items()
    }
    unit = next(iter(times.values()))
    rows = ([name, f"{seconds:.2f}", f"{seconds / unit:.1f}"] for name, seconds in times.items())
    print_table(["Command", "Seconds", "Ratio"], rows)


def time_the_interfaces(scratch):
    folders = [scratch / str(count) for count in COUNTS]
    for count, folder in zip(COUNTS, folders):
        folder.mkdir()
        (folder / "s.py").write_text(SCRIPT.format(count=count))
        (folder / "conf.py").write_text('extensions = ["symverify.sphinxext"]')
        (folder / "index.rst").write_text("Claims\n======\n\n.. claim:: s.py\n")
    rows = (
        [name, *(f"{cpu_seconds(folder, '-m', *command.split()):.1f}" for folder in folders)]
        for name, command in INTERFACES.items()
    )
    print_table(["Seconds for", *(f"{count:,} claims" for count in COUNTS)], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_the_project(Path(scratch))
        time_the_interfaces(Path(scratch))
