"""Time the checking of a short and a long document: python tests/benchmarks/documents.py"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from symverify.documents.check import check_document

# Ten equations about one sensor, whose number replaces each #. The eighth has a slip.
SECTION = r"""
\section{Sensor #}
Let $H_{#} \in \mathbb{R}^{m \times n}$, and let the covariances $P_{#}$ and $R_{#}$ be definite.
\begin{align}
S_{#} &= H_{#} P_{#} H_{#}^\top + R_{#} \\
K_{#} &= P_{#} H_{#}^\top S_{#}^{-1} \\
C_{#} &= (I - K_{#} H_{#}) P_{#} \\
      &= P_{#} - K_{#} S_{#} K_{#}^\top \\
      &= (P_{#}^{-1} + H_{#}^\top R_{#}^{-1} H_{#})^{-1}
\end{align}
The gain can also be written
\[ K_{#} = C_{#} H_{#}^\top R_{#}^{-1}, \]
and the determinants are related by
\[ |S_{#}| |C_{#}| = |R_{#}| |P_{#}|. \]
Joseph's form is
\[ C_{#} = (I - K_{#} H_{#}) P_{#} (I - K_{#} H_{#})^\top - K_{#} R_{#} K_{#}^\top. \]
The misfit and its gradient are
\begin{align}
J_{#}(x) &= \tfrac12 (y - H_{#} x)^\top R_{#}^{-1} (y - H_{#} x) \\
\nabla J_{#}(x) &= H_{#}^\top R_{#}^{-1} (H_{#} x - y).
\end{align}
"""


def measure(equations):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sensors.tex")
        path.write_text("".join(SECTION.replace("#", str(i)) for i in range(equations // 10)))
        start = time.process_time()
        verdicts = Counter(finding.verdict for finding in check_document(path))
        seconds = time.process_time() - start
    print(seconds, verdicts["proved"], verdicts["refuted"])


def in_fresh_process(equations):
    """So that no run finds the caches warm."""
    command = [sys.executable, __file__, str(equations)]
    seconds, proved, refuted = subprocess.check_output(command, text=True).split()
    return float(seconds), proved, refuted


def main():
    runs = {size: min(in_fresh_process(size) for _ in range(3)) for size in (50, 500)}
    print("| Equations | Proved | Refuted | CPU seconds | Against 50 |")
    print("| --- | --- | --- | --- | --- |")
    for size, (seconds, proved, refuted) in runs.items():
        print(f"| {size} | {proved} | {refuted} | {seconds:.2f} | {seconds / runs[50][0]:.1f} |")


if __name__ == "__main__":
    measure(int(sys.argv[1])) if sys.argv[1:] else main()
