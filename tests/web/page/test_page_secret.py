"""Getting in: as a stranger, by the file that `serve` opens, and by a bookmark."""

from playwright.sync_api import expect

from support.page import await_results, colour_of, press, violations
from timespot.web.secret import open_browser


def test_the_owner_gets_in_and_a_bookmark_outlasts_a_restart(tab, server, library, tmp_path, monkeypatch):
    server.start(library)
    tab.context.clear_cookies()
    assert tab.goto(server.address).status == 401 and violations(tab) == []
    tab.get_by_label("Secret").fill(server.app.state.token)
    press(tab, "Open")
    expect(tab.locator("#tab-library")).to_have_text("Library2")

    tab.context.clear_cookies()
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("webbrowser.open", len)
    open_browser(server.invitation, tmp_path)
    tab.goto((tmp_path / "timespot.html").as_uri(), wait_until="commit")
    expect(tab.locator("#tab-library")).to_have_text("Library2")
    assert tab.url == server.address

    server.stop()
    server.start(library)
    tab.goto(f"{server.address}?q=red")
    await_results(tab)
    red, green, blue = colour_of(tab.locator(".card img").first)
    assert red > 2 * max(green, blue)
