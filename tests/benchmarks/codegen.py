"""Time and peak memory of `symverify.lambdify`, `sympy.lambdify` and hand-tuned SciPy.

    python tests/benchmarks/codegen.py [TEXT]     only the cases whose names contain TEXT

Times are CPU times with one BLAS thread, the best of seven interleaved rounds.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read once, when NumPy is first imported

import argparse
import math
import sys
import time
import tracemalloc
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).parents[1] / "codegen"))

import numpy as np
import sympy as sp
from gaussian_cases import CASES, OTHER_CASES

import symverify as sv


def sympy_lambdify(case, inputs):
    """It has no trace, determinant or batch, so it is given NumPy's, and a loop."""
    sizes = {
        side: sp.Integer(length)
        for symbol, value in zip(case.arguments, inputs)
        if symbol.is_Matrix
        for side, length in zip(symbol.shape, value.shape[-2:])
        if side.is_Symbol
    }
    expression = case.expression
    extra = {"log_det": lambda a: np.linalg.slogdet(a)[1], "trace": np.trace}
    if case.expression.has(sp.Identity, sp.Determinant):
        expression = case.expression.xreplace(sizes)
        for old in expression.atoms(sp.Trace, sp.log):
            if isinstance(old, sp.Trace):
                expression = expression.xreplace({old: sp.Function("trace")(old.arg)})
            elif isinstance(old.args[0], sp.Determinant):
                expression = expression.xreplace({old: sp.Function("log_det")(old.args[0].arg)})
    function = sp.lambdify(case.arguments, expression, [extra, "numpy"])
    if np.ndim(inputs[0]) < 3:
        return function
    return lambda *stacks: tuple(map(np.array, zip(*map(function, *stacks))))


def cpu_time(function, inputs, calls=1):
    start = time.process_time()
    for _ in range(calls):
        function(*inputs)
    return (time.process_time() - start) / calls


def best_times(functions, inputs):
    calls = [math.ceil(0.02 / max(cpu_time(f, inputs), 1e-5)) for f in functions]
    rounds = [[cpu_time(f, inputs, n) for f, n in zip(functions, calls)] for _ in range(7)]
    return np.min(rounds, axis=0)


def peak_megabytes(function, inputs):
    tracemalloc.start()
    function(*inputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def difference(ours, theirs):
    if isinstance(theirs, tuple):
        return max(map(difference, ours, theirs))
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", nargs="?", default="", help="part of a case's name")
    text = parser.parse_args().text
    header = ["case", "ms", "÷ SciPy", "÷ SymPy", "peak MB", "SymPy's", "first call, ms"]
    print_row(*header, "difference from SciPy")
    print_row("---", *["---:"] * len(header))
    large = []
    for case in (case for case in CASES + OTHER_CASES if text in case.name):
        inputs = case.make_inputs(np.random.default_rng(0))
        start = time.process_time()
        ours = sv.lambdify(case.arguments, case.expression, case.hypotheses)
        result = ours(*inputs)
        first_call = time.process_time() - start
        theirs = sympy_lambdify(case, inputs)
        own, expert, plain = best_times([ours, case.expert, theirs], inputs)
        large += [(own / expert, own / plain)] * ("5x3" not in case.name)
        print_row(
            case.name,
            f"{1e3 * own:.3g}",
            f"{own / expert:.2f}",
            f"{own / plain:.2f}",
            *(f"{peak_megabytes(function, inputs):.3g}" for function in (ours, theirs)),
            f"{1e3 * first_call:.0f}",
            f"{difference(result, case.expert(*inputs)):.0e}",
        )
    if large:
        means = (f"{geometric_mean(column):.2f}" for column in zip(*large))
        print_row("geometric mean, without 5x3", "", *means, *[""] * 4)


if __name__ == "__main__":
    main()
