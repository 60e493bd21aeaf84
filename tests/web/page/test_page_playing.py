"""The player, its keys, and the transcript beside it."""

import re

import pytest
from playwright.sync_api import expect

import timespot
from support.page import centre, colour_of, look_again, open_panel, open_result, open_video, press, search, seek
from support.videos import flat, scenes_video, write_video

RED, YELLOW, BLUE = [220, 30, 30], [220, 220, 30], [30, 30, 220]


def screen(page):
    return page.locator("#screen video")


def test_a_result_plays_from_its_start_to_its_end(page):
    search(page, "red")
    page.keyboard.press("j")
    expect(page.locator("#play")).to_have_text("Pause")
    assert colour_of(screen(page)) == pytest.approx(RED, abs=30)
    expect(page.locator("#play")).to_have_text("Play")
    assert screen(page).evaluate("(video) => video.currentTime") == pytest.approx(11, abs=0.4)


def test_another_library_on_the_same_port_shows_its_own_videos(page, server, encoder, tmp_path):
    open_video(page, "day one.mp4")
    colour_of(screen(page))
    other = timespot.Library(tmp_path / "other")
    other.index(scenes_video(tmp_path / "lemon.mp4", [("yellow", 32)]), encoder=encoder)
    server.stop()
    server.start(other)
    look_again(page)
    expect(page.locator(".chapters li")).to_have_count(1)
    assert colour_of(page.locator(".chapters img")) == pytest.approx(YELLOW, abs=30)
    open_video(page, "lemon.mp4")
    assert colour_of(screen(page)) == pytest.approx(YELLOW, abs=30)


def test_a_converted_video_stops_at_an_end_just_past_a_piece(page, library, tmp_path):
    library.index(write_video(tmp_path / "old.avi", [flat(YELLOW)] * 501, fps=25, codec="mpeg4"))
    library.add_note("old", "the end", 19, 20.04)
    look_again(page)
    open_panel(page, "notes")
    page.locator(".notes .times").click()
    expect(page.locator("#play")).to_have_text("Pause")
    expect(page.locator("#play")).to_have_text("Play")
    page.wait_for_timeout(500)
    expect(page.locator("#clock")).to_have_text("0:20 / 0:20")
    assert screen(page).evaluate("(video) => video.paused")
    assert colour_of(screen(page)) == pytest.approx(YELLOW, abs=30)


def test_a_converted_video_plays_on_in_its_own_time_also_in_full_screen(page, library, tmp_path):
    frames = [flat(colour) for colour, seconds in ((YELLOW, 20), (RED, 20), (BLUE, 10)) for _ in range(5 * seconds)]
    library.index(write_video(tmp_path / "old.avi", frames, fps=5, codec="mpeg4"))
    library.add_notes([("old", "up to a boundary", 19.6, 20), ("old", "across one", 39, 40.6)])
    look_again(page)
    open_panel(page, "notes")
    page.locator(".notes .times").first.click()
    expect(page.locator("#clock")).to_have_text("0:20 / 0:50")
    expect(page.locator("#play")).to_have_text("Play")
    page.click("#play")
    expect(page.locator("#clock")).to_have_text(re.compile("0:2[1-9] / 0:50"))
    assert colour_of(screen(page)) == pytest.approx(RED, abs=30)

    asked = []
    page.on("request", note := lambda request: asked.append(request.url))
    page.locator(".notes .times").last.click()
    expect(page.locator("#clock")).to_have_text("0:40.6 / 0:50")
    page.remove_listener("request", note)
    assert colour_of(screen(page)) == pytest.approx(BLUE, abs=30)
    assert not [url for url in asked if "thumbnail" in url]  # no still stood in while a piece was fetched

    page.keyboard.press("f")
    expect(page.locator("header")).to_be_hidden()
    seek(page, 0.5)
    expect(page.locator("#clock")).to_have_text("0:25 / 0:50")
    expect(page.locator("#clock")).to_be_in_viewport()
    assert colour_of(screen(page)) == pytest.approx(RED, abs=30) and not screen(page).get_attribute("controls")
    page.keyboard.press("f")
    expect(page.locator("header")).to_be_visible()


def test_a_missing_file_is_marked_and_the_last_video_stops(page, videos):
    search(page, "red")
    page.keyboard.press("j")
    (videos / "später" / "two.mp4").unlink()
    look_again(page)
    card = page.locator(".card", has_text="two.mp4").first
    expect(card).to_contain_text("File missing")
    expect(card.locator("img")).to_have_count(0)
    card.locator(".open").click()
    expect(page.locator("#screen")).to_contain_text("two.mp4 is missing")
    assert screen(page).evaluate("(video) => video.paused && !video.getAttribute('src')")
    open_panel(page, "library")
    page.get_by_label("Only the 1 missing").check()
    expect(page.locator(".tile")).to_have_text(["File missing0:35two.mp4"])


def test_space_plays_after_a_click_and_f_leaves_full_screen(page):
    search(page, "blue")
    open_result(page)
    mute = page.get_by_role("button", name="Mute")
    mute.click()
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Pause")
    expect(mute).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(mute).to_have_attribute("aria-pressed", "false")
    for is_full in (True, False):
        page.keyboard.press("f")
        expect(page.locator("header")).to_be_visible(visible=not is_full)


def test_the_transcript_follows_seeks_and_sets_the_bounds(page, library, videos):
    cues = [f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\nabcd efgh line{n:02} wxyz\n" for n in range(32)]
    (videos / "day one.srt").write_text("\n".join(cues))
    library.index(videos)
    search(page, "the line28")
    expect(page.locator(".card").first.locator("mark")).to_have_text("line28")
    page.locator(".card .open").first.click()
    lines = page.locator("#transcript li")
    expect(lines.nth(28)).to_have_attribute("aria-current", "true")
    expect(lines.nth(28)).to_be_in_viewport()
    expect(page.locator("#play")).to_have_text("Play")

    lines.nth(26).get_by_text("efgh").click()
    expect(page.locator("#clock")).to_contain_text("0:26.2")
    page.mouse.move(*centre(lines.nth(27).get_by_text("abcd")))
    page.mouse.down()
    page.mouse.move(*centre(lines.nth(28).get_by_text("wxyz")), steps=5)
    page.mouse.up()
    expect(page.locator("#bounds")).to_have_text("0:27 – 0:29 · 2 s")
    expect(page.locator(".card").first).to_contain_text("0:27 – 0:29corrected")

    lines.nth(3).get_by_role("button").focus()
    for _ in range(2):
        page.keyboard.press("Shift+ArrowDown")
    expect(page.locator("#bounds")).to_have_text("0:03 – 0:05 · 2 s")
    expect(page.locator(".card").first).to_contain_text("0:27 – 0:29")
    press(page, "Close the player")
    expect(page.locator("#watch")).to_have_count(0)
