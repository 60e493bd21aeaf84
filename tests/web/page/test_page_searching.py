"""Results, their reasons, filters and examples."""

import base64
import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from support.page import await_results, centre, colour_of, open_panel, press, search
from support.videos import scenes_video

BRING_A_FILE = """([kind, data]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))], "photo.png"));
    const event = new Event(kind, { bubbles: true, cancelable: true });
    document.body.dispatchEvent(Object.assign(event, { dataTransfer: transfer, clipboardData: transfer }));
}"""


def bring(page, kind, colour):
    Image.new("RGB", (64, 48), colour).save(content := io.BytesIO(), "PNG")
    page.evaluate(BRING_A_FILE, [kind, base64.b64encode(content.getvalue()).decode()])


def test_namesakes_are_told_apart_and_names_stay_text(page, library, tmp_path):
    library.index(scenes_video(tmp_path / "a" / "100GOPRO" / "GOPR0001.mp4", [("yellow", 3), ("grey", 9)]))
    library.index(scenes_video(tmp_path / "b" / "100GOPRO" / "GOPR0001.mp4", [("grey", 9), ("yellow", 4)]))
    library.add_note("day one", "<img src=x onerror=alert(1)> quux", 4.5, 8)
    search(page, "yellow")
    names = page.locator("#matches .name")
    expect(names).to_have_count(2)
    assert sorted(names.all_inner_texts()) == ["a/100GOPRO/GOPR0001.mp4", "b/100GOPRO/GOPR0001.mp4"]
    search(page, "quux")
    card = page.locator(".card").first
    expect(card).to_contain_text("Your note: “<img src=x onerror=alert(1)> quux”")
    expect(card.locator("mark")).to_have_text("quux")
    expect(card.locator(".open")).to_contain_text("3.5 s0:04.5 – 0:08")


def test_what_was_understood_shows_as_filters_that_can_be_removed(page, library, tmp_path):
    for day, scenes in (("01", [("yellow", 3), ("grey", 9)]), ("02", [("grey", 9), ("yellow", 4)])):
        library.index(scenes_video(tmp_path / f"VID_202603{day}_101500.mp4", scenes))
    search(page, "when did I last see yellow on 2026-03-01?")
    chips, names = page.locator(".chip span"), page.locator("#matches .name")
    expect(chips).to_contain_text(["1 Mar 2026", "Latest first"])
    expect(names).to_have_text(["VID_20260301_101500.mp4"])
    page.locator(".chip button").first.click()
    expect(names).to_have_text(["VID_20260302_101500.mp4", "VID_20260301_101500.mp4"])
    page.reload()
    expect(chips).to_have_text(["Latest first"])
    search(page, "green")
    expect(chips).to_have_count(0)

    page.click("#options summary")
    page.get_by_label("Each occurrence").check()
    expect(page.locator(".card")).to_have_count(3)
    open_panel(page, "library")
    expect(page.locator("#shelf h2")).to_contain_text(["2 Mar 2026", "1 Mar 2026", "Date unknown"])

    shown = page.locator("#shelf h2").first.inner_text()
    page.get_by_label("Filter by name").fill(shown)
    expect(page.locator(".tile .name")).to_have_text(["VID_20260302_101500.mp4"])
    search(page, f"yellow on {shown}")
    expect(names).to_have_text(["VID_20260302_101500.mp4"])
    page.click("#options summary")
    page.get_by_label("Remove: Each occurrence").click()
    page.get_by_label("Until").fill("2026-03-01")
    expect(page.locator(".answer")).to_contain_text("Where they conflict")
    page.get_by_label("Since").fill("2026-03-02")
    expect(page.get_by_role("alert")).to_contain_text("No time is both")
    page.get_by_label("Remove: Since").click()
    search(page, "when did I last see yellow?")
    expect(names).to_have_text(["VID_20260301_101500.mp4"])
    page.get_by_label("Remove: Up to").click()
    expect(names).to_have_text(["VID_20260302_101500.mp4", "VID_20260301_101500.mp4"])
    expect(chips).to_have_text(["Latest first"])
    expect(page.locator("#query")).to_have_value("when did I last see yellow?")

    videos = page.locator("#options select").first
    expect(videos.locator("option")).to_contain_text(["All videos", "videos/", "später/", "day one.mp4", "two.mp4"])
    videos.select_option(label="später/")
    search(page, "green")
    assert set(page.locator(".card .name").all_inner_texts()) == {"two.mp4"}


def test_what_came_after_an_event_quotes_its_own_note(page, library):
    library.add_notes([("day one", "I drop the zorblat", 6, 11), ("day one", "I wipe the quux", 11, 16)])
    search(page, "what did I do after I dropped the zorblat?")
    expect(page.locator(".card").first).to_contain_text("Your note: “I wipe the quux”")
    expect(page.locator(".card", has_text="zorblat")).to_have_count(0)


def test_a_picture_that_is_dropped_or_pasted_is_searched_by_alone_until_words_are_added(page):
    search(page, "red")
    bring(page, "drop", (30, 30, 220))
    expect(page.locator("#query")).to_have_value("")
    expect(page.locator(".card").first).to_contain_text("0:20 – 0:28")
    page.reload()
    expect(page.locator(".card").first).to_contain_text("looks like your examples")
    assert colour_of(page.locator(".chip img")) == pytest.approx([30, 30, 220], abs=10)
    page.evaluate(BRING_A_FILE, ["paste", base64.b64encode(b"a shopping list").decode()])
    expect(page.get_by_role("alert")).to_contain_text("That file is not a picture")
    search(page, "blue")
    expect(page.locator("#filters li")).to_contain_text(["“blue”", "Like this picture"])
    expect(page.locator(".card").first).to_contain_text("looks like your words and examples")


def test_a_hover_previews_a_click_on_that_plays_and_examples_rerank(page, library):
    search(page, "red")
    first = page.locator(".card").first
    first.locator(".open").hover()
    assert colour_of(first.locator("video")) == pytest.approx([220, 30, 30], abs=30)
    page.mouse.click(*centre(first.locator("video")), delay=30)
    expect(page.locator("#bounds")).to_contain_text("0:06 – 0:11")
    press(first, "Not this")
    await_results(page)
    expect(page.locator(".card", has_text="0:06 – 0:11")).to_have_count(0)
    page.get_by_label("Remove: Not day one.mp4").click()
    expect(first).to_contain_text("0:06 – 0:11")

    library.add_note("day one", "a yellow quux", 1, 4)
    search(page, "green")
    press(first, "More like this")
    page.fill("#query", "")
    expect(page.locator(".chip")).to_contain_text("Like two.mp4")
    expect(first.locator(".reason")).to_have_text(["Picture: looks like your words and examples"])
    expect(page.locator("#matches .name")).to_have_text(["two.mp4"] * 3)


def test_a_search_that_fails_can_be_retried(page):
    page.route("**/api/search?*", lambda route: route.abort(), times=1)
    page.fill("#query", "red")
    page.keyboard.press("Enter")
    alert = page.locator("#panel").get_by_role("alert")
    expect(alert).to_contain_text("did not answer")
    press(alert, "Try again")
    expect(page.locator(".card").first).to_contain_text("0:06 – 0:11")
