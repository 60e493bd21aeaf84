import pytest

from timespot import Library


@pytest.fixture
def empty(tmp_path, encoder, monkeypatch):
    """A library that will use the test encoder."""
    monkeypatch.setattr("timespot.index.update.DEFAULT_ENCODER", encoder)
    return Library(tmp_path / "library")


@pytest.fixture
def no_meanings(monkeypatch):
    """For tests that store notes and search none, and so need no sentence model."""
    monkeypatch.setattr("timespot.search.Searcher.prepare_notes", lambda self: None)
    monkeypatch.setattr("timespot.search.Searcher.prepare", lambda self, progress: None)
