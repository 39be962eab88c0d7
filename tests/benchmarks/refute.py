"""Time the search for counterexamples and repairs: python tests/benchmarks/refute.py"""

import statistics
import time

import sympy as sp

import symverify as sv
from symverify.refute.search import Search
from symverify.terms.from_sympy import read

m, n = sp.symbols("m n", integer=True, positive=True)
F, P, Q = (sp.MatrixSymbol(name, n, n) for name in "FPQ")
H, R = sp.MatrixSymbol("H", m, n), sp.MatrixSymbol("R", m, m)
ASSUME = [sv.spd(P), sv.spd(Q), sv.spd(R)]


def filters(steps, has_slip):
    """The covariance and the information form. The slip is a lost inverse in the last step."""
    p = j = P
    for step in range(steps):
        ahead = sv.let("A", F * p * F.T + Q)
        p = sv.let("P", ahead - ahead * H.T * sv.inv(H * ahead * H.T + R) * H * ahead)
        weight = R if has_slip and step == steps - 1 else sv.inv(R)
        j = sv.let("J", sv.inv(sv.inv(F * j * F.T + Q) + H.T * weight * H))
    return sv.equal(p, j)


def milliseconds(work, *args):
    times = []
    for _ in range(5):
        start = time.process_time()
        work(*args)
        times.append(1000 * (time.process_time() - start))
    return f"{statistics.median(times):.1f}"


def search(problem, method):
    getattr(Search(problem), method)()


def repair(claim):
    assert sv.verify(claim, ASSUME).suggestions


if __name__ == "__main__":
    print("| Steps | First trial | Whole hunt | Refute and shrink | Verify and suggest |")
    print("| --- | --- | --- | --- | --- |")
    for steps in (1, 10, 100, 1000):
        wrong = filters(steps, has_slip=True)
        true, false = (read(claim, ASSUME)[0] for claim in (filters(steps, False), wrong))
        cells = [
            milliseconds(search, true, "quick"),
            milliseconds(search, true, "thorough"),
            milliseconds(search, false, "quick"),
            milliseconds(repair, wrong) if steps <= 100 else "not run",
        ]
        print(f"| {steps} | {' | '.join(cells)} |", flush=True)
