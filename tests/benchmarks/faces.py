"""Time `symverify check proofs` and a full build of the site against importing SymPy."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def cpu_seconds(*arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    with tempfile.TemporaryDirectory() as site:
        commands = {
            '`python -c "import sympy"`': (5, "-c", "import sympy"),
            "`symverify --help`": (5, "-m", "symverify", "--help"),
            "`symverify check proofs`": (3, "-m", "symverify", "check", "proofs"),
            "A full build of this site": (1, "-m", "sphinx", "-q", "docs", site),
        }
        times = {
            name: min(cpu_seconds(*arguments) for _ in range(runs))
            for name, (runs, *arguments) in commands.items()
        }
    unit = next(iter(times.values()))
    print("| Command | CPU seconds | Ratio |\n| --- | --- | --- |")
    for name, seconds in times.items():
        print(f"| {name} | {seconds:.2f} | {seconds / unit:.1f} |")


if __name__ == "__main__":
    main()
