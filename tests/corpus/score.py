"""Scores symverify on corpus files through its public API. Exits 1 on any wrong verdict."""

import argparse
import signal
import statistics
import sys
import time
from collections import Counter, defaultdict

import oracle
import sympy as sp
from claims import Claim, assignments, load

import symverify as sv

SECONDS = 10
RIGHT = {"true": "proved", "false": "refuted", "ill-formed": "ill-formed"}
RENAMED = {
    "eq": "equal",
    "colrank": "full_column_rank",
    "rowrank": "full_row_rank",
    "s": "scalar",
    "hess": "hessian",
    "diff": "derivative",
    "E": "expectation",
}


def log_normal(x, mean, cov):
    r = x - mean
    return -sv.scalar(r.T * sv.inv(cov) * r) / 2 - sp.log(sp.Determinant(2 * sp.pi * cov)) / 2


class Words(dict):
    """The corpus vocabulary: SymPy's own classes where it has them, else symverify's."""

    def __init__(self):
        super().__init__(
            I=sp.Identity, Z=sp.ZeroMatrix, R=sp.Rational, pi=sp.pi, oo=sp.oo,
            tr=sp.Trace, det=sp.Determinant, log=sp.log, exp=sp.exp, sqrt=sp.sqrt,
            block=sp.BlockMatrix, kron=sp.KroneckerProduct, had=sp.HadamardProduct,
            logN=log_normal,
        )  # fmt: skip

    def __missing__(self, word):
        return getattr(sv, RENAMED.get(word, word))

    def __call__(self, text):
        return eval(text, {"__builtins__": {}}, self)


def translate(claim: Claim) -> tuple[Words, list]:
    """The claim's names as SymPy objects, and its hypotheses."""
    words = Words()
    words.update({name: sp.Symbol(name, integer=True, positive=True) for name in claim.size_names})
    hypotheses = []
    for v in claim.variables:
        if v.shape:
            words[v.name] = sp.MatrixSymbol(v.name, *map(words, v.shape))
            hypotheses += [words[word](words[v.name]) for word in v.properties]
        else:
            words[v.name] = sp.Symbol(v.name, **dict.fromkeys(v.properties, True))
    for name, text in assignments(claim.define):
        words[name] = words(text)
    for text in claim.sizes:
        left, equals, right = text.partition("==")
        hypotheses.append(sp.Eq(words(left), words(right)) if equals else words(text))
    hypotheses += [words(text) for text in claim.assume]
    return words, [h for h in hypotheses if h is not sp.true]  # "k > 0" only declares k


def confirmed(claim: Claim, counterexample: dict) -> bool:
    """Whether the oracle finds the hypotheses true and the claim false at this point."""

    def number(value):
        return oracle.mp.mpf(str(sp.N(value, 130)))

    values = {name: int(counterexample.get(name, 1)) for name in claim.size_names}
    for v in claim.variables:
        shape = v.shape and [eval(text, {}, dict(values)) for text in v.shape]
        given = counterexample.get(v.name)
        if given is None:  # the claim does not depend on it
            values[v.name] = oracle.draw(shape, v.properties, deficient=False)
        elif shape:
            values[v.name] = oracle.Matrix([list(map(number, row)) for row in given.tolist()])
        else:
            values[v.name] = number(given)
    return oracle.holds(claim, values, claim.claim) is False


def nodes(expression) -> int:
    return sum(1 for _ in sp.preorder_traversal(expression))


def variables(expression) -> set:
    return {symbol for symbol in sp.sympify(expression).free_symbols if symbol.is_Matrix}


def repaired(result, statement, fix, hypotheses) -> bool:
    """Whether one of the first three suggestions mends the right-hand side as meant."""
    return any(
        s.lhs == statement.lhs != s.rhs
        and nodes(s.rhs) <= nodes(fix.rhs) + 6
        and variables(s.rhs) == variables(fix.rhs)
        and sv.verify(sv.equal(s.rhs, fix.rhs), assume=hypotheses).verdict == "proved"
        for s in result.suggestions[:3]
    )


def judge(claim: Claim) -> tuple[str, str, float, bool]:
    """Outcome (right, open or WRONG), verdict, seconds, and whether it was repaired."""
    words, hypotheses = translate(claim)
    statement = words(claim.claim)
    start = time.perf_counter()
    result = sv.verify(statement, assume=hypotheses, timeout=SECONDS)
    seconds, verdict = time.perf_counter() - start, str(result.verdict)
    if verdict not in RIGHT.values():
        return "open", verdict, seconds, False
    if verdict != RIGHT[claim.expect]:
        return "WRONG", verdict, seconds, False
    if verdict == "refuted" and not confirmed(claim, result.counterexample):
        return "WRONG", "refuted, but the counterexample is not one", seconds, False
    mended = is_misprint(claim) and repaired(result, statement, words(claim.fix), hypotheses)
    return "right", verdict, seconds, mended


def is_misprint(claim: Claim) -> bool:
    return bool(claim.fix) and claim.claim.startswith("eq(")


def overrun(*_):
    raise TimeoutError("ran far past its timeout")


def score(claims: list[Claim], verbose: bool = False) -> dict[str, float]:
    signal.signal(signal.SIGALRM, overrun)
    tally, times, repairs = defaultdict(Counter), [], 0
    for claim in claims:
        signal.alarm(4 * SECONDS)
        try:
            outcome, verdict, seconds, mended = judge(claim)
            times.append(seconds)
        except Exception as error:
            outcome, verdict, mended = "crash", repr(error)[:120], False
        signal.alarm(0)
        repairs += mended
        for group in (claim.topic, f"all {claim.expect}", "all"):
            tally[group][outcome] += 1
        if outcome in ("WRONG", "crash") or (verbose and outcome == "open"):
            print(f"{outcome:6}{claim.id} ({claim.expect}): {verdict}")
    for group, counts in sorted(tally.items(), key=lambda item: item[0].startswith("all")):
        print(f"{group:16}{counts['right']:4} of {counts.total()}")

    def share(group):
        return tally[group]["right"] / tally[group].total() if tally[group] else 1.0

    misprints = sum(map(is_misprint, claims))
    return {
        "proved": share("all true"),
        "refuted": share("all false"),
        "repaired": repairs / misprints if misprints else 1.0,
        "wrong": tally["all"]["WRONG"],
        "crashes": tally["all"]["crash"],
        "median_ms": 1000 * statistics.median(times or [0]),
        "slowest_s": max(times, default=0),
        "total_s": sum(times),
    }


def line(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3g}" for name, value in figures.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--topic")
    parser.add_argument("--id")
    parser.add_argument("-v", "--verbose", action="store_true", help="list the open claims too")
    args = parser.parse_args()
    chosen = [
        c for c in load(args.files) if args.topic in (None, c.topic) and args.id in (None, c.id)
    ]
    figures = score(chosen, args.verbose)
    print(line(figures))
    sys.exit(bool(figures["wrong"] or figures["crashes"]))
