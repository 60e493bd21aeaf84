"""A phone, dark mode, the keyboard alone, and axe."""

import pytest
from playwright.sync_api import expect

from support.page import look_again, open_panel, press, search, tab_to, violations


@pytest.mark.parametrize(("width", "scheme"), [(1360, "light"), (320, "dark")])
def test_every_panel_passes_axe_and_fits_the_screen(page, server, library, videos, width, scheme):
    page.set_viewport_size({"width": width, "height": 740})
    page.emulate_media(color_scheme=scheme)
    (videos / "day one.srt").write_text("1\n00:00:07,000 --> 00:00:09,000\nMind the red mug.\n")
    library.index(videos)
    library.add_note("day one", "pneumonoultramicroscopicsilicovolcanoconiosis" * 3, 1)
    look_again(page)

    def check():
        assert violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.click("#settings summary")
    check()
    search(page, "when did I first see the red mug?")
    page.click("#options summary")
    page.locator(".card .open").first.click()
    page.keyboard.press("s")
    expect(page.locator("#transcript")).to_be_visible()
    check()
    page.click("#tab-steps")
    page.fill("#steps-text", "red\nyellow\nblue")
    press(page, "Place the steps")
    expect(page.locator("#band")).to_be_visible()
    open_panel(page, "kept")
    check()
    page.locator("#kept .delete").click()
    page.get_by_label("Trash").click()
    expect(page.locator("#trash")).to_be_visible()
    check()
    page.keyboard.press("Escape")
    open_panel(page, "notes")
    server.stop()
    page.click("#teach")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    check()


def test_on_a_phone_new_results_and_then_the_player_come_into_view(page):
    page.set_viewport_size({"width": 375, "height": 667})
    search(page, "red")
    page.locator(".card .open").last.click()
    expect(page.locator("#screen")).to_be_in_viewport(ratio=0.9)
    search(page, "blue")
    expect(page.locator(".card .still").first).to_be_in_viewport(ratio=0.9)


def test_the_keyboard_alone_searches_corrects_keeps_and_reorders(page):
    keys = page.keyboard

    tab_to(page, "#query")
    keys.type("green\n")
    expect(page.locator("#matches .card")).to_have_count(3)
    keys.press("j")
    keys.press("s")
    keys.press("j")
    tab_to(page, "#end", "Shift+Tab")
    keys.press("Shift+ArrowLeft")
    tab_to(page, "#tab-results")
    keys.press("ArrowRight")
    keys.press("ArrowRight")
    keys.press("ArrowRight")
    times = page.locator("#kept .times")
    expect(times).to_have_count(2)
    first, second = times.all_inner_texts()
    tab_to(page, "#kept [aria-label='Move down']")
    keys.press("Enter")
    expect(times).to_have_text([second, first])
    expect(page.locator("#bounds")).to_contain_text(second)

    page.get_by_role("button", name="Deselect").press("Enter")  # each of these goes when it is pressed
    keys.press("Tab")
    expect(page.get_by_role("button", name="Start here")).to_be_focused()
    page.locator("#notice button").press("Enter")
    expect(page.locator("#notice button")).to_be_focused()
    page.get_by_label("Delete the collection").press("Enter")
    keys.press("Tab")
    expect(page.get_by_role("button", name="New collection")).to_be_focused()
