"""Saved proofs. The version 1 file is frozen: every later release must accept all of it."""

import json
from pathlib import Path

import families
import pytest

import symverify as sv
from symverify.kernel import store
from symverify.kernel.check import check
from symverify.kernel.proof import Proof

FROZEN = Path(__file__).with_name("proofs-version-1.json").read_text("utf-8")


@pytest.mark.parametrize("proof", store.loads(FROZEN), ids=lambda proof: proof.steps[-1].rule)
def test_a_version_1_proof_is_accepted_and_survives_saving(proof):
    check(proof)
    assert store.loads(store.dumps([proof])) == [proof]


@pytest.mark.parametrize("family", [families.kalman, families.filter_, families.joseph])
def test_size_is_linear_in_the_steps_of_a_recursion(family):
    short, long = (Proof(*sv.verify(*family(k), timeout=120).proof) for k in (16, 64))
    check(store.loads(store.dumps([long]))[0])
    assert len(store.dumps([long])) < 4.5 * len(store.dumps([short]))


def edited(**changes):
    return json.dumps(json.loads(FROZEN) | changes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FROZEN[:500], "not JSON"),
        ("[]", "not a symverify proof file"),
        ("[" * 100_000, "damaged"),
        (edited(version=2), "version 2"),
        (edited(terms=[]), "damaged"),
        (edited(terms=[["__import__", [], "os", None]]), "no term '__import__'"),
    ],
    ids=["cut short", "other JSON", "nested", "newer", "no terms", "unknown term"],
)
def test_an_unreadable_file_names_its_cause(text, cause):
    with pytest.raises(store.Unreadable, match=cause):
        store.loads(text)
