"""Time `verify` beside Singular's Letterplace: python tests/benchmarks/prover.py

Both are timed in CPU seconds. Ours runs from the SymPy statement to the verdict, with the kernel's
check and the search for an instance. Singular's covers its basis and reduction only.
"""

import gc
import resource
import sys
import time
from pathlib import Path

import singular_peer

import symverify as sv

sys.path.insert(0, str(Path(__file__).parents[1] / "prover"))
import families

SMALL = {
    "woodbury": families.woodbury,
    "posterior-cov": families.posterior_cov,
    "posterior-mean": families.posterior_mean,
}
LONG = {"kalman": families.kalman, "filter": families.filter_, "joseph": families.joseph}


def ours(claim, runs):
    times = []
    for _ in range(runs):
        gc.collect()  # so that no run finds the terms of the one before
        start = time.process_time()
        verdict = sv.verify(*claim, timeout=120).verdict
        times.append(1000 * (time.process_time() - start))
        assert verdict == "proved"
    return sorted(times)[runs // 2]


def singular(name, steps, repeat):
    build, degree = singular_peer.FAMILIES[name]
    problem = singular_peer.Problem()
    build(problem, steps)
    is_proved, _, milliseconds, _ = singular_peer.run(
        singular_peer.letterplace_input(problem, degree, repeat), cap=300
    )
    assert is_proved
    return milliseconds / repeat


if __name__ == "__main__":
    print("| Claim | symverify | Singular | Ours ÷ Singular's |\n| --- | --- | --- | --- |")
    for name, build in SMALL.items():
        mine, theirs = ours(build(), 21), singular(name, 1, 400)
        print(f"| {name} | {mine:.1f} ms | {theirs:.2f} ms | {mine / theirs:.1f} |")
    print(
        "\n| Recursion | symverify, 32 steps | Singular, 32 steps | Speed-up | 320 steps | Growth |"
    )
    print("| --- " * 6 + "|")
    for name, build in LONG.items():
        mine, theirs, long = ours(build(32), 7), singular(name, 32, 1), ours(build(320), 3)
        print(
            f"| {name} | {mine:.0f} ms | {theirs:.0f} ms | {theirs / mine:.0f} "
            f"| {long:.0f} ms | {long / mine:.1f} |"
        )
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
