"""No verdict on the claim corpus may regress. tests/corpus/README.md describes the claims."""

from pathlib import Path

import pytest
from claims import load
from score import RIGHT, confirmed, repaired, translate

import symverify as sv

ENTRIES = load(sorted((Path(__file__).parents[1] / "corpus").glob("*.toml")))
CLAIMS = {claim.id: claim for claim in ENTRIES}
# True, but not proved. These must merely not be judged wrongly.
OPEN = {"gaussian-kl-data-processing"}
# One for each kind of slip: looking for a repair costs far more than refuting.
MISPRINTS = [
    "cookbook-1-misprint",
    "cookbook-53-misprint",
    "cookbook-157-misprint",
    "gradient-as-printed",
    "kalman-joseph-form-misprint",
]
PATIENCE = 120  # seconds, so that a busy machine changes no verdict


def test_ids_are_unique_and_open_claims_exist():
    assert len(CLAIMS) == len(ENTRIES)
    assert OPEN.issubset(CLAIMS)


@pytest.mark.parametrize("name", CLAIMS)
def test_verdict(name):
    claim = CLAIMS[name]
    words, hypotheses = translate(claim)
    timeout, undecided = (5, ["tested", "unknown"]) if name in OPEN else (PATIENCE, [])
    result = sv.verify(words(claim.claim), assume=hypotheses, timeout=timeout)
    assert result.verdict in [RIGHT[claim.expect], *undecided]
    if result.verdict == "refuted":
        assert confirmed(claim, result.counterexample)


@pytest.mark.parametrize("name", MISPRINTS)
def test_misprint_is_repaired(name):
    claim = CLAIMS[name]
    words, hypotheses = translate(claim)
    statement = words(claim.claim)
    result = sv.verify(statement, assume=hypotheses, timeout=PATIENCE)
    assert repaired(result, statement, words(claim.fix), hypotheses)
