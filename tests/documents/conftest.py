import pytest

from dpverify.documents import check_steps, read_document


@pytest.fixture
def check(tmp_path):
    """Checks `text` as a file of that name, beside `others`."""

    def run(text, name="notes.tex", **others):
        for other, content in {name: text, **others}.items():
            (tmp_path / other).parent.mkdir(exist_ok=True)
            (tmp_path / other).write_bytes(content.encode())
        return check_steps(read_document(tmp_path / name).steps, timeout=None)

    return run


@pytest.fixture
def outcome(check):
    """One letter for each step: P proved, R refuted, U unknown, a assumed, s skipped."""
    letters = {"proved": "P", "refuted": "R", "unknown": "U", "assumed": "a", "skipped": "s"}
    return lambda *args, **others: "".join(letters[r.status] for r in check(*args, **others))
