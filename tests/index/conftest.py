import pytest

from timespot import Library


@pytest.fixture
def empty(tmp_path, encoder, monkeypatch):
    """A library that will use the test encoder."""
    monkeypatch.setattr("timespot.index.update.DEFAULT_ENCODER", encoder)
    return Library(tmp_path / "library")
