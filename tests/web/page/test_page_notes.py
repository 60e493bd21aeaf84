"""Notes, steps and teaching."""

import threading

import pytest
from playwright.sync_api import expect

from support.page import drag, look_again, open_panel, open_result, open_video, press, search, seek
from support.serving import eventually
from support.videos import scenes_video
from timespot.web.routes import notes


def noted(library):
    return [(note.video.rpartition("videos")[2][1:], note.text, note.start, note.end) for note in library.notes()]


def test_a_note_goes_where_the_user_is_and_its_time_can_be_changed(page, library):
    open_video(page, "two.mp4")
    page.keyboard.press("n")
    page.keyboard.type("abandoned")
    page.keyboard.press("Escape")
    expect(page.locator("#note-text")).to_have_value("")
    page.fill("#note-text", "half written")

    open_video(page, "day one.mp4")
    seek(page, 0.5)
    page.keyboard.press("n")
    expect(page.locator("#note-time")).to_have_value("0:16")
    page.keyboard.type("<b>the kettle</b>\n")
    expect(page.locator("#note-text")).to_have_value("")
    assert noted(library) == [("day one.mp4", "<b>the kettle</b>", 16, None)]

    open_panel(page, "notes")
    press(page, "Edit")
    page.keyboard.type(" never mind")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Edit", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_label("Time of the note").fill("4,5 - 0:08")
    page.keyboard.press("Enter")
    expect(page.locator(".notes li")).to_contain_text("0:04.5 – 0:08<b>the kettle</b>")
    assert noted(library) == [("day one.mp4", "<b>the kettle</b>", 4.5, 8)]
    open_video(page, "two.mp4")
    expect(page.locator("#note-text")).to_have_value("half written")


def test_an_edit_that_fails_says_so_beside_the_note_and_can_be_retried(page, server, library):
    library.import_notes({"video": "two", "text": f"note {n}", "start": n / 2} for n in range(60))
    look_again(page)
    open_panel(page, "notes")
    last = page.locator(".notes li").nth(59)
    press(last, "Edit")
    page.fill("#edit-text", "mended")
    server.stop()
    page.keyboard.press("Enter")
    expect(last.get_by_role("alert")).to_contain_text("did not answer")
    expect(last.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("#edit-text")).to_have_value("mended")
    server.start(library)
    press(last, "Try again")
    expect(last.locator(".text")).to_have_text("mended")
    assert library.notes()[-1].text == "mended"


def test_the_notes_follow_a_video_that_is_moved_replaced_or_forgotten(page, library, videos):
    library.add_note("day one", "the mug", 6, 11)
    library.add_note("two", "the lawn", 1)
    look_again(page)
    open_panel(page, "notes")
    mug, lawn = (page.locator(".notes", has_text=text) for text in ("the mug", "the lawn"))
    expect(mug.locator("h2")).to_have_text("day one.mp4")
    library.index((videos / "day one.mp4").rename(videos / "monday.mp4"))
    look_again(page)
    expect(mug.locator("h2")).to_have_text("monday.mp4")

    library.index(scenes_video(videos / "monday.mp4", [("yellow", 5)]))
    library.add_note("monday", "the lemon", 2)
    look_again(page)
    expect(page.locator(".notes")).to_have_count(3)
    expect(mug).to_contain_text("Another video is now in its file's place")
    expect(mug).not_to_contain_text("the lemon")
    library.forget("two")
    look_again(page)
    expect(lawn).to_contain_text("no longer in the library")
    expect(lawn.get_by_role("button", name="Edit")).to_be_disabled()


def test_a_double_click_or_a_held_key_makes_one_note(page, library):
    search(page, "red")
    open_result(page)
    for _ in range(5):
        page.keyboard.down("a")
    page.keyboard.up("a")
    expect(page.locator("#tab-notes")).to_have_text("Notes1")
    page.fill("#note-text", "once")
    page.get_by_role("button", name="Save note").dblclick()
    expect(page.locator("#tab-notes")).to_have_text("Notes2")
    page.locator("#end").press("Shift+ArrowRight")
    page.keyboard.press("a")
    expect(page.locator("#notice")).to_contain_text("Changed the note")
    assert sorted((note.text, note.end) for note in library.notes()) == [("once", None), ("red", 12)]


def test_after_a_new_search_the_curve_and_a_note_are_of_the_new_sentence(page, library):
    search(page, "red")
    open_result(page)
    with page.expect_response(lambda response: "curve?q=blue" in response.url):
        search(page, "blue")
    page.keyboard.press("a")
    expect(page.locator("#notice")).to_contain_text("Noted “blue”")
    assert noted(library) == [("day one.mp4", "blue", 6, 11)]


def test_deleting_by_keyboard_keeps_the_focus_and_can_be_undone(page, library):
    library.import_notes({"video": "two", "text": text, "start": n} for n, text in enumerate(["one", "two " * 300]))
    look_again(page)
    open_panel(page, "notes")
    rows = page.locator(".notes li")
    rows.first.get_by_label("Delete").press("Enter")
    expect(rows).to_have_count(1)
    expect(rows.first.get_by_label("Delete")).to_be_focused()
    assert rows.first.locator(".text").evaluate("(e) => e.scrollWidth <= e.clientWidth && e.clientHeight > 30")
    page.keyboard.press("u")
    expect(rows).to_have_count(2)


def test_teaching_speaks_plainly_and_recovers_from_a_restart(page, server, library, monkeypatch):
    open_video(page, "two.mp4")
    press(page, "Save note")
    expect(page.get_by_role("alert")).to_contain_text("The note is empty")
    open_panel(page, "notes")
    page.click("#teach")
    expect(page.locator("#teaching")).to_contain_text("add 8 more")
    expect(page.locator("#teaching")).not_to_contain_text("timespot")

    with monkeypatch.context() as patch:
        patch.setattr(notes, "teach", lambda *_, **__: threading.Event().wait(60))
        page.click("#teach")
        expect(page.locator("#teach")).to_be_disabled()
        server.stop()
        look_again(page)
        expect(page.locator("#offline")).to_be_visible()
    server.start(library)
    look_again(page)
    expect(page.locator("#notice")).to_contain_text("stopped during the teaching")
    rows = ["video,start,end,text", "day one,0,6,dax", "day one,6,11,wug", "day one,11,20,dax", "day one,28,32,dax"]
    rows += ["two,0,4,fep", "two,12,24,fep", "two,24,30,dax", "two,30,35,fep"]
    page.set_input_files(
        "#import-file", {"name": "notes.csv", "mimeType": "text/csv", "buffer": "\n".join(rows).encode()}
    )
    expect(page.locator("#notice")).to_contain_text("Imported 8 new notes")
    page.click("#teach")
    expect(page.locator("#teaching")).to_contain_text("Learned from 8 notes", timeout=120_000)
    expect(page.locator("#teaching")).not_to_contain_text("mIoU")
    press(page, "Search with the new model")
    search(page, "wug")
    expect(page.locator("#filters")).to_contain_text("Model: taught-")
    expect(page.locator(".card").first).to_contain_text("0:06 – 0:11")


def test_steps_are_pasted_corrected_and_accepted_as_notes(page, library):
    open_video(page, "day one.mp4")
    page.click("#tab-steps")
    page.fill("#steps-text", "Method:\n1. red\n2. yellow\n3. blue\n")
    press(page, "Place the steps")
    steps = page.locator("#steps .row")
    expect(steps).to_have_count(3)
    expect(steps.nth(1)).to_contain_text("Skipped")
    expect(page.locator("#band .step")).to_have_text(["1. red", "3. blue"])
    start = page.get_by_label("Start of step 1")
    placed = float(start.get_attribute("aria-valuenow"))
    drag(page, start, 2 * page.locator("#band").bounding_box()["width"] / 32)
    page.reload()
    page.click("#accept-steps")
    expect(page.locator("#accept-steps")).to_have_text("Saved as notes")
    red, blue = library.notes()
    assert (red.text, red.start, blue.text) == ("red", pytest.approx(placed + 2, abs=0.1), "blue")

    seek(page, 14 / 32)
    press(steps.nth(1), "Place here")
    drag(page, page.get_by_label("Start of step 2"), -5 * page.locator("#band").bounding_box()["width"] / 32)
    page.click("#accept-steps")
    eventually(lambda: [note.text for note in library.notes()] == ["red", "yellow", "blue"])
    red, yellow, _ = library.notes()
    assert red.end == yellow.start == pytest.approx(9, abs=0.1)

    library.add_note("day one", "the RED mug", red.start, red.end, replace=red.id)
    look_again(page)
    open_panel(page, "notes")
    expect(page.locator(".notes")).to_contain_text("the RED mug")
    page.get_by_label("Start of step 3").press("Shift+ArrowRight")
    page.click("#accept-steps")
    expect(page.locator("#notice")).to_contain_text("Saved 1 note, in place of 1")
    assert [note.text for note in library.notes()] == ["the RED mug", "yellow", "blue"]


def test_drafts_of_two_windows_are_both_kept_and_an_unused_time_is_not(page, server):
    other = page.context.new_page()
    other.goto(server.address)
    open_video(other, "two.mp4")
    page.bring_to_front()  # a tab behind another is not told when a field loses the focus
    open_video(page, "day one.mp4")
    page.keyboard.press("n")
    seek(page, 0.5)
    page.fill("#note-text", "first")
    other.fill("#note-text", "second")
    page.reload()
    expect(page.locator("#note-text")).to_have_value("first")
    expect(page.locator("#note-time")).to_have_value("0:16")


def test_every_change_to_a_note_is_undone_in_turn(page, library):
    open_video(page, "two.mp4")
    page.fill("#note-text", "first")
    page.keyboard.press("Enter")
    open_panel(page, "notes")
    press(page, "Edit")
    page.fill("#edit-text", "second")
    page.keyboard.press("Enter")
    page.get_by_label("Delete", exact=True).click()
    for texts in ([], ["second"], ["first"]):
        expect(page.locator(".notes .text")).to_have_text(texts)
        page.keyboard.press("u")
    eventually(lambda: not library.notes())
