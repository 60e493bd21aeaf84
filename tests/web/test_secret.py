"""The user's own secret, and how it reaches the browser."""

import sys
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import pytest

from timespot.web import secret


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", tmp_path.joinpath)
    return secret.token_file()


def test_viewers_that_start_together_or_later_have_the_secret_in_the_file(file):
    with ThreadPoolExecutor(4) as pool:
        (token,) = set(pool.map(secret.chosen_token, [None] * 8))
    assert token == file.read_text() and len(token) == 48
    file.write_text("")
    assert secret.chosen_token(None) == file.read_text() not in ("", token)


@pytest.mark.skipif(sys.platform == "win32", reason="a user's folders are private there")
def test_a_secret_that_others_could_read_is_replaced(file):
    token = secret.chosen_token(None)
    file.chmod(0o644)
    assert secret.chosen_token(None) != token and file.stat().st_mode & 0o777 == 0o600


def test_the_browser_is_given_a_private_file_and_only_on_a_desktop(tmp_path, monkeypatch):
    monkeypatch.setattr("webbrowser.open", (opened := SimpleQueue()).put)
    monkeypatch.setattr(secret, "sys", type("Linux", (), {"platform": "linux"}))
    for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    secret.open_browser(address := "http://127.0.0.1:8765/?token=a-long-enough-token", tmp_path)
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("DISPLAY", ":0")
    secret.open_browser(address, tmp_path)
    (page,) = tmp_path.iterdir()
    assert opened.get(timeout=60) == page.as_uri() and address in page.read_text()
    assert sys.platform == "win32" or page.stat().st_mode & 0o777 == 0o600
