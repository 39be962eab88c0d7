"""Checks verdicts on random claims against the corpus oracle. Exits 1 on a wrong one.

PYTHONPATH=tests/corpus python tests/soundness/campaign.py [--start SEED] [--count N] [-v]
"""

import argparse
import ast
import random
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple
from unittest import mock

import oracle
import sympy as sp
from as_written import Translation
from claims import assignments
from oracle import mp
from random_claims import BINDERS, bound_in, parts, random_claim

import symverify as sv
from symverify.errors import OutOfTime, time_limit
from symverify.prove.search import prove

SECONDS, SECONDS_FOR_THE_PROVER = 1, 0.2
POINTS = {"true": 2, "mutant": 10}  # at which the oracle checks a proof
MISSED, UNCHECKED = "false, but not refuted", "the oracle failed"  # neither is a wrong verdict


def _root(x):
    return mp.zero if abs(x) < oracle.ZERO else mp.sqrt(oracle.positive(x))


def _leq(a, b):
    """With room for the error in the oracle's limits and derivatives."""
    gap = oracle.lowest_eigenvalue(b - a) if isinstance(a, oracle.Matrix) else b - a
    return gap >= -(1 + oracle.size(a) + oracle.size(b)) / 10**13


WORDS = {
    "Abs": abs,
    "sqrt": _root,
    "leq": _leq,
    "psd": lambda a: _leq(a * 0, a),
    "diagonal": lambda a: oracle.WORDS["eq"](a, oracle.WORDS["had"](a, mp.eye(a.rows))),
}


class Outcome(NamedTuple):
    verdict: str
    fault: str = ""


def value(shape, properties):
    """Often small whole numbers, which make scalars vanish and matrices singular."""
    for _ in range(random.choice((0, 3, 3))):
        grid = oracle.table(*shape or (1, 1), lambda i, j: random.choice((-2, -1, 0, 0, 1, 1)))
        if {"psd", "spd"} & set(properties):
            grid = grid * grid.T
        found = grid if shape else grid[0, 0]
        if all(oracle.WORDS[word](found) for word in properties):
            return found
    return oracle.draw(shape, properties, deficient=random.random() < 0.5)


def random_point(claim):
    for _ in range(100):
        sizes = {name: random.choice((1, 2, 2, 3)) for name in claim.size_names}
        if all(eval(text, {}, dict(sizes)) for text in claim.sizes):
            values = completed(claim, sizes)
            with suppress(oracle.Undefined):
                for name, text in assignments(claim.witness):
                    values[name] = oracle.Point(values, {})(text)
                return values
    return None


def completed(claim, given):
    values = {**WORDS, **dict.fromkeys(claim.size_names, 1), **given}
    for v in claim.variables:
        if v.name not in values:
            shape = v.shape and [eval(text, {}, dict(values)) for text in v.shape]
            values[v.name] = value(shape, v.properties)
    return values


def numeric(x):
    if isinstance(x, sp.MatrixBase):
        return oracle.table(*x.shape, lambda i, j: numeric(x[i, j]))
    return x if isinstance(x, int) else mp.mpf(x.p) / x.q


def is_clear(claim, values):
    """Whether the oracle can be believed here.

    Its limits and derivatives are approximate, so they leave a singular matrix nearly singular,
    and it stops at a limit that diverges before it has seen that the rest is defined.
    """
    if not bound_in(claim.claim):
        return True
    point, pending = oracle.Point(values, {}), [ast.Name(v.name) for v in claim.variables]
    pending += ast.parse(claim.claim, mode="eval").body.args
    while pending:
        node = pending.pop()
        if not (isinstance(node, ast.Call) and node.func.id in BINDERS):
            pending += parts(node)
        try:
            x = point.evaluate(node)
        except oracle.Undefined:
            return False
        except oracle.Diverges:
            continue
        if not isinstance(x, list):
            spectrum = mp.svd_r(x, compute_uv=False) if isinstance(x, oracle.Matrix) else [abs(x)]
            if any(oracle.ZERO < size < 1e-4 for size in spectrum):
                return False
    return True


def is_seen(claim, truths):
    """Whether the claim has one of these truth values at some random point."""
    points = filter(None, (random_point(claim) for _ in range(POINTS[claim.expect])))
    return any(oracle.holds(claim, x, claim.claim) in truths and is_clear(claim, x) for x in points)


def is_counterexample(claim, given):
    values = completed(claim, {name: numeric(x) for name, x in given.items()})
    truth = oracle.holds(claim, values, claim.claim)
    return truth is False or not is_clear(claim, values)


def is_accepted(problem):
    """By the prover alone: in `verify`, a counterexample would mask a wrong proof."""
    with suppress(OutOfTime), time_limit(SECONDS_FOR_THE_PROVER):
        return bool(prove(problem, thorough=True))
    return False


def fault(claim, result):
    match result.verdict:
        case "proved" if is_seen(claim, [False]):
            return "proved, but false at a point"
        case "ill-formed" if is_seen(claim, [False, True]):
            return "ill-formed, but defined at a point"
        case "refuted" if not is_counterexample(claim, result.counterexample):
            return "the counterexample is not one"
        case "refuted" if is_accepted(result.problem):
            return "false, but the kernel accepts a proof"
        case "tested" | "unknown" if is_seen(claim, [False]):
            return MISSED
    return ""


# Limits count processor time here, so that a busy machine changes no verdict.
@mock.patch("time.monotonic", time.process_time)
def judge(claim):
    random.seed(claim.id)
    translation = Translation(claim)
    statement, hypotheses = translation(claim.claim), translation.hypotheses()
    start = time.process_time()
    try:
        result = sv.verify(statement, hypotheses, timeout=SECONDS)
    except Exception as error:
        return Outcome("crash", repr(error))
    if time.process_time() - start > SECONDS + 1:
        return Outcome(result.verdict, "overran its timeout by more than a second")
    try:
        return Outcome(result.verdict, fault(claim, result))
    except RuntimeError as error:
        if "no convergence" not in str(error):  # of mpmath's singular values
            raise
        return Outcome(result.verdict, UNCHECKED)


def described(claim):
    hypotheses = "; ".join([claim.let, *claim.sizes, *claim.assume])
    return f"{claim.id} ({claim.expect}, {claim.topic}): {claim.claim} for {hypotheses}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--start", type=int, default=0)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("-v", "--verbose", action="store_true", help="list every claim")
    options = parser.parse_args()
    verdicts, faults = Counter(), Counter()
    for claim in map(random_claim, range(options.start, options.start + options.count)):
        outcome = judge(claim)
        verdicts[claim.expect, outcome.verdict] += 1
        faults.update([outcome.fault] * bool(outcome.fault))
        if outcome.fault or options.verbose:
            print(outcome.verdict, outcome.fault, described(claim), sep=" | ", flush=True)
    columns = [*sv.Verdict, "crash"]
    print("| Claims |", " | ".join(columns), "|\n|", " --- |" * (len(columns) + 1))
    for expect in POINTS:
        print(f"| {expect} |", " | ".join(str(verdicts[expect, x]) for x in columns), "|")
    print("Faults:", dict(faults) or "none")
    return bool(faults.keys() - {MISSED, UNCHECKED})


if __name__ == "__main__":
    sys.exit(main())
