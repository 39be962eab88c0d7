"""Proofs as versioned JSON. Reading builds terms through their constructors, and runs nothing.

A file holds one table of terms, in which each refers to earlier ones by position, and one of
step lists, so the proof of a recursion grows linearly and a repeated lemma is stored once.
"""

import json
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from ..terms import graph as g
from ..terms.facts import Fact, Problem, fact
from ..terms.graph import Term
from ..terms.sizes import Size, polynomial
from .proof import Proof, Step

FORMAT, VERSION = "symverify-proofs", 1
MOST_CHARACTERS = 50_000_000


class Unreadable(ValueError):
    """The text is not a proof file that this release can read."""


def dumps(proofs: Iterable[Proof]) -> str:
    terms: dict[Term, int] = {}
    lists: dict[tuple[Step, ...], int] = {}
    rows: list[Any] = []

    def term(root: Term) -> int:
        for part in g.walk(root, skip=terms):
            terms[part] = len(terms)
        return terms[root]

    def statement(item: Fact) -> list[Any]:
        return [item.kind, *map(term, item.args)]

    def steps(items: tuple[Step, ...]) -> int:
        if items not in lists:
            row = [
                {
                    "rule": step.rule,
                    "fact": statement(step.fact),
                    "terms": list(map(term, step.terms)),
                    "using": list(map(statement, step.using)),
                    "branches": list(map(steps, step.branches)),
                }
                for step in items
            ]
            lists[items] = len(rows)
            rows.append(row)
        return lists[items]

    claims = [
        {
            "goal": statement(proof.problem.goal),
            "hypotheses": list(map(statement, proof.problem.hypotheses)),
            "steps": steps(proof.steps),
        }
        for proof in proofs
    ]
    table = [
        [t.op, [terms[arg] for arg in t.args], t.data, None if t.args else t.shape] for t in terms
    ]
    content = {
        "format": FORMAT,
        "version": VERSION,
        "proofs": claims,
        "steps": rows,
        "terms": table,
    }
    return json.dumps(content, default=_encoded, ensure_ascii=False, separators=(",", ":")) + "\n"


def _encoded(value: Size | Fraction) -> Any:
    # Hexadecimal, because Python refuses to read a very long decimal integer.
    return (
        value.terms if isinstance(value, Size) else [hex(part) for part in value.as_integer_ratio()]
    )


def loads(text: str) -> list[Proof]:
    """The proofs in a file, not yet checked."""
    if len(text) > MOST_CHARACTERS:
        raise Unreadable(f"a proof file may have at most {MOST_CHARACTERS} characters")
    try:
        content = json.loads(text)
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise Unreadable("this is not a symverify proof file")
        if content["version"] != VERSION:
            raise Unreadable(
                f"format version {content['version']!r} is not one that this release reads"
            )
        return _proofs(content)
    except Unreadable:
        raise
    except json.JSONDecodeError as error:
        raise Unreadable(f"this is not JSON, so not a whole proof file: {error}") from None
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        cause = f"there is no {error}" if isinstance(error, KeyError) else error
        raise Unreadable(f"the proof file is damaged: {cause}") from None


def _proofs(content: dict[str, Any]) -> list[Proof]:
    terms: list[Term] = []
    for op, args, data, shape in content["terms"]:
        if args and op in ("let", "function"):
            data = _name(data)
        term = g.apply(op, [terms[i] for i in args], data) if args else _leaf(op, data, shape)
        if op in g.BINDERS and any(
            inner.op in g.BINDERS and inner.args[1] is term.args[1] for inner in g.walk(*term.args)
        ):
            raise ValueError(f"{term.args[1]} is bound twice")
        terms.append(term)

    def statement(row: list[Any]) -> Fact:
        return fact(_name(row[0]), *(terms[i] for i in row[1:]))

    lists: list[tuple[Step, ...]] = []
    for row in content["steps"]:
        steps = [
            Step(
                _name(item["rule"]),
                statement(item["fact"]),
                tuple(terms[i] for i in item["terms"]),
                tuple(map(statement, item["using"])),
                tuple(lists[i] for i in item["branches"]),
            )
            for item in row
        ]
        lists.append(tuple(steps))
    return [
        Proof(
            Problem(statement(item["goal"]), tuple(map(statement, item["hypotheses"]))),
            lists[item["steps"]],
        )
        for item in content["proofs"]
    ]


def _name(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not a name")
    return value


def _size(rows: list[Any]) -> Size:
    return polynomial({tuple(sorted(map(_name, names))): int.__index__(c) for names, c in rows})


def _fraction(pair: list[str]) -> Fraction:
    return Fraction(int(pair[0], 16), int(pair[1], 16))


def _leaf(op: str, data: Any, sides: Any) -> Term:
    shape = (_size(sides[0]), _size(sides[1])) if sides else None
    match op, shape:
        case "number", None:
            return g.number(_fraction(data))
        case "dimension", None:
            return g.dimension(_size(data))
        case "pi" | "infinity", None:
            return g.PI if op == "pi" else g.INFINITY
        case "enclosed", None:
            return g.enclosed(
                _name(data[0]), _fraction(data[1]), _fraction(data[2]), _name(data[3])
            )
        case "variable", _:
            return g.variable(_name(data), shape)
        case "bound", _ if int(data[1]) > 0:  # height 0 is kept for the kernel's own variables
            return g.bound(_name(data[0]), int(data[1]), shape)
        case "zero", _:
            return g.zero(shape)
        case "identity" | "ones", (rows, _):
            return g.identity(rows) if op == "identity" else g.ones(rows)
        case "segment", (rows, cols):
            return g.segment(rows, _size(data), cols)
    raise ValueError(f"there is no term {op!r}")
