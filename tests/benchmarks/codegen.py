"""Time, peak memory and error of `symverify.lambdify`, `sympy.lambdify` and tuned SciPy.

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

import gaussian_cases as gaussian
import numpy as np
import sympy as sp
from field_cases import FIELD_CASES
from gaussian_cases import CASES, OTHER_CASES, difference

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


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row("---", *["---:"] * (len(cells) - 1))


def first_call(arguments, expression, hypotheses, inputs):
    """The function, and the seconds that making it and planning its first call took."""
    start = time.process_time()
    function = sv.lambdify(arguments, expression, hypotheses)
    function(*inputs)
    return function, time.process_time() - start


def compare(cases, peers):
    """`peers` make functions from a case and its inputs. Memory is set against the last one's."""
    ratios = (f"÷ {name}" for name in peers)
    print_header("case", "ms", *ratios, "MB", f"{[*peers][-1]}'s MB", "plan, ms", "difference")
    large = []
    for case in cases:
        inputs = case.make_inputs(np.random.default_rng(0))
        ours, planning = first_call(case.arguments, case.expression, case.hypotheses, inputs)
        theirs = [make(case, inputs) for make in peers.values()]
        own, *others = best_times([ours, *theirs], inputs)
        large += [own / np.array(others)] * ("5x3" not in case.name)
        print_row(
            case.name,
            f"{1e3 * own:.3g}",
            *(f"{own / other:#.3g}" for other in others),
            *(f"{peak_megabytes(function, inputs):.4g}" for function in (ours, theirs[-1])),
            f"{1e3 * max(planning - own, 0):.0f}",
            f"{difference(ours(*inputs), case.expert(*inputs)):.0e}",
        )
    means = (f"{geometric_mean(column):.2f}" for column in zip(*large))
    print_row("geometric mean of the large cases", "", *means, *[""] * 4)


def error_of(function, inputs, exact):
    try:
        return difference(function(*inputs), exact)
    except np.linalg.LinAlgError:
        return math.inf


def vanishing_noise():
    args, shapes = gaussian.MEAN_ARGUMENTS, [(30, 10), (10, 30), (15, 15)]
    forms = {
        "mean, parameter form": gaussian.MEAN_PARAMETER,
        "mean, data form": gaussian.MEAN_DATA,
        "covariance, parameter form": gaussian.COV_PARAMETER,
        "covariance, data form": gaussian.COV_DATA,
    }
    print_header("worst error", *(f"{m}x{n}{who}" for m, n in shapes for who in ("", ", SymPy")))
    for name, e in forms.items():
        functions, cells = [sv.lambdify(args, e, gaussian.GAUSSIAN), sp.lambdify(args, e)], []
        for shape in shapes:
            errors = []
            for digits in range(11):
                rng = np.random.default_rng(digits)
                inputs = gaussian.mean_inputs(*shape, rng, gamma=10.0**-digits, condition=10)
                (exact,) = gaussian.reference(args, [e], inputs)
                errors.append([error_of(function, inputs, exact) for function in functions])
            cells += [f"{worst:.0e}" for worst in np.max(errors, axis=0)]
        print_row(name, *cells)


def recursions():
    print_header("filter steps", "plan, ms", "call, ms")
    args = gaussian.A, *gaussian.COV_ARGUMENTS
    inputs = np.eye(30) / 2, *gaussian.cov_inputs(10, 30, np.random.default_rng(0))
    for steps in (10, 100, 1000):
        e = gaussian.filtered_covariance(steps)
        function, planning = first_call(args, e, gaussian.GAUSSIAN, inputs)
        (seconds,) = best_times([function], inputs)
        print_row(str(steps), f"{1e3 * (planning - seconds):.0f}", f"{1e3 * seconds:.3g}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", nargs="?", default="", help="part of a case's name")
    text = parser.parse_args().text
    scipy = {"SciPy": lambda case, inputs: case.expert}
    tables = (CASES + OTHER_CASES, scipy | {"SymPy": sympy_lambdify}), (FIELD_CASES, scipy)
    for cases, peers in tables:
        if chosen := [case for case in cases if text in case.name]:
            compare(chosen, peers)
    if not text:
        vanishing_noise()
        recursions()


if __name__ == "__main__":
    main()
