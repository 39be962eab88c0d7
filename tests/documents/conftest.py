import pytest

from symverify.documents.check import check_document


@pytest.fixture
def check(tmp_path):
    """The findings for a note, given its text."""

    def findings(text, name="note.md", timeout=10):
        path = tmp_path / name
        path.write_bytes(text.encode())
        return list(check_document(path, timeout=timeout))

    return findings


@pytest.fixture
def verdicts(check):
    return lambda text, name="note.md": [finding.verdict for finding in check(text, name)]
