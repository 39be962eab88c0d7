"""Time `symverify.hellinger` against Arb's integrator in expert hands.

    python tests/benchmarks/enclose.py [50] [500] [ode]

Each call starts from SymPy expressions in a newly forked process, so every cache is cold.
"""

import math
import multiprocessing
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "enclose"))

import sympy as sp
from arb_peer import arb_hellinger
from references import CASES, ODES, check, ode_distance, parse

from symverify import hellinger
from symverify.enclose import integrals

REPEATS = 5


def ours(case, digits):
    p, q, ranges = case["parsed"]
    hellinger(p, q, *ranges, digits=digits)


def quadrature_only(case, digits):
    integrals.is_gaussian = lambda *_: False
    integrals.integrate_out = integrals.along_ellipses = lambda *_: None
    ours(case, digits)


def measure(method, case, digits):
    p, q, ranges = parse(case)
    case = case | {"parsed": (p, q, ranges)}
    sp.core.cache.clear_cache()
    start = time.process_time()
    method(case, digits)
    return time.process_time() - start


def cold(method, case, digits):
    times = []
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        while len(times) < REPEATS and sum(times) < 1:
            times.append(pool.apply(measure, (method, case, digits)))
    return min(times)


def geometric_mean(values):
    return math.exp(sum(map(math.log, values)) / len(values))


def main(digits):
    print(
        f"\n| Case, {digits} digits | Arb (ms) | symverify (ms) | Ratio | Ratio, quadrature only |"
    )
    print("| --- | ---: | ---: | ---: | ---: |")
    ratios = []
    for case in CASES:
        is_plane = len(case["over"]) == 2
        if is_plane and digits > 50:
            continue
        peer, *own = (
            cold(method, case, 15 if is_plane else digits)
            for method in (arb_hellinger, ours, quadrature_only)
        )
        ratios.append([peer / t for t in own])
        cells = [1000 * peer, 1000 * own[0], *ratios[-1]]
        print(f"| {case['id']} | " + " | ".join(f"{x:.1f}" for x in cells) + " |", flush=True)
    means = " | ".join(f"**{geometric_mean(column):.1f}**" for column in zip(*ratios))
    print(f"| **Geometric mean** | | | {means} |")


def odes():
    print("\n| Equation | Steps | Digits | Time (s) |\n| --- | ---: | ---: | ---: |")
    for ode, digits in zip(ODES, (25, 8)):
        for steps, reference in zip(ode["steps"], ode["values"]):
            start = time.process_time()
            check(ode_distance(ode, steps, digits), reference, digits)
            print(f"| {ode['f']} | {steps} | {digits} | {time.process_time() - start:.1f} |")


if __name__ == "__main__":
    # Both sides get their lazy imports done before any clock runs, on a case that is not timed.
    warm = {
        "over": [["t", "0", "1"]],
        "p": "exp(-t)",
        "q": "1+t",
        "breaks": ["0", "1"],
        "value": "1",
    }
    for method in (arb_hellinger, ours):
        measure(method, warm, 3)
    for table in sys.argv[1:] or ("50", "500", "ode"):
        odes() if table == "ode" else main(int(table))
