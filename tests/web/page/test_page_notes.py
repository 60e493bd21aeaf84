"""Notes and teaching."""

import threading

from playwright.sync_api import expect

from support.page import (
    double_click,
    look_again,
    open_panel,
    open_result,
    open_video,
    press,
    search,
    second_window,
    seek,
)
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

    press(mug, "Attach to a video")
    dialog = page.get_by_role("dialog")
    press(dialog, "Attach")
    expect(dialog.get_by_role("alert")).to_contain_text("Choose the video")
    dialog.get_by_role("combobox").select_option(label="monday.mp4")
    dialog.get_by_label("Seconds to add").fill("-6")
    page.keyboard.press("Enter")
    expect(mug.locator("li")).to_contain_text(["0:00 – 0:05the mug", "0:02the lemon"])
    assert [note.text for note in library.notes() if note.missing] == ["the lawn"]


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
    eventually(lambda: sorted((note.text, note.end) for note in library.notes()) == [("once", 11), ("red", 12)])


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


def test_drafts_of_two_windows_are_both_kept_and_an_unused_time_is_not(page, server):
    other = second_window(page, server)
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


def test_every_change_to_a_note_is_undone_and_redone_in_turn_after_a_reload(page, library):
    open_video(page, "two.mp4")
    page.fill("#note-text", "first")
    page.keyboard.press("Enter")
    open_panel(page, "notes")
    press(page, "Edit")
    page.fill("#edit-text", "second")
    page.keyboard.press("Enter")
    page.get_by_label("Delete", exact=True).click()
    for button, turns in (("#undo", (["second"], ["first"], [])), ("#redo", (["first"], ["second"], []))):
        page.reload()
        for texts in turns:
            page.click(button)
            expect(page.locator(".notes .text")).to_have_text(texts)
            eventually(lambda texts=texts: [note.text for note in library.notes()] == texts)
    page.keyboard.press("Control+z")
    expect(page.locator(".notes .text")).to_have_text(["second"])
    page.keyboard.press("Shift+U")
    expect(page.locator(".notes .text")).to_have_count(0)


def test_a_note_is_about_the_span_that_is_selected_before_or_while_it_is_typed(page, library):
    open_video(page, "day one.mp4")
    for text, marks in (("before", ((4, "i"), (8, "o"))), ("while", ((16, "i"), (24, "o")))):
        if text == "while":
            page.fill("#note-text", text)
        for time, key in marks:
            seek(page, time / 32)
            page.keyboard.press(key)
        if text == "before":
            page.fill("#note-text", text)
        page.press("#note-text", "Enter")
        expect(page.locator("#note-text")).to_have_value("")
    assert [(n.text, round(n.start), round(n.end)) for n in library.notes()] == [("before", 4, 8), ("while", 16, 24)]


def test_a_note_that_two_windows_edit_shows_both_versions(page, server, library):
    library.add_notes([("two", "the lawn", 1, None), ("two", "the hedge", 2, None)])
    look_again(page)
    other = second_window(page, server)
    for window, text in ((page, "mine"), (other, "theirs")):
        open_panel(window, "notes")
        press(window.locator(".notes li").first, "Edit")
        window.fill("#edit-text", text)
    other.keyboard.press("Enter")
    expect(other.locator(".notes .text").first).to_have_text("theirs")
    look_again(page)
    page.press("#edit-text", "Enter")
    expect(page.locator(".conflict li")).to_have_text(["Theirs: “theirs”, 0:01", "Yours: “mine”, 0:01"])
    page.reload()
    assert library.notes()[0].text == "theirs"
    press(page, "Use mine")
    eventually(lambda: library.notes()[0].text == "mine")

    press(page.locator(".notes li").last, "Edit")
    page.fill("#edit-text", "the tall hedge")
    library.remove_note(library.notes()[1].id)
    look_again(page)
    expect(page.locator("#tab-notes")).to_have_text("Notes1")
    page.press("#edit-text", "Enter")
    expect(page.locator(".conflict")).to_contain_text("deleted in another window")
    press(page, "Use mine")
    eventually(lambda: [note.text for note in library.notes()] == ["mine", "the tall hedge"])


def test_a_double_click_is_one_press_whatever_comes_under_the_pointer(page, library):
    library.add_notes(("two", f"note {n}", n, None) for n in range(3))
    for name in ("Old", "New"):
        for moment in library.search("green", top=3):
            library.collections.keep(library.collections.save(name, name), moment)
    look_again(page)
    open_panel(page, "notes")
    rows = page.locator(".notes li")
    for name in ("Cancel", "Save"):
        double_click(page, rows.first.get_by_role("button", name="Edit"))
        expect(page.locator("#edit-text")).to_be_focused()
        double_click(page, rows.first.get_by_role("button", name=name), at=0.85)
        expect(rows.locator(".text")).to_have_text(["note 0", "note 1", "note 2"])
    double_click(page, rows.first.get_by_label("Delete"))
    expect(rows.locator(".text")).to_have_text(["note 1", "note 2"])
    for _ in range(3):
        page.keyboard.down("Enter")  # held on the next one's button
    page.keyboard.up("Enter")
    expect(rows.locator(".text")).to_have_text(["note 2"])

    open_panel(page, "kept")
    double_click(page, page.locator("#kept .delete").first)
    expect(page.locator("#kept li")).to_have_count(2)
    double_click(page, page.get_by_label("Delete the collection"))
    expect(page.locator("#collection-name")).to_have_value("Old")

    expect(page.locator("#saved")).to_have_text("Saved")
    page.reload()
    page.get_by_label("Trash").click()
    deleted = page.locator("#trash li")
    expect(deleted).to_contain_text(["Collection of 2 moments", "From “New”", "note 1", "note 0"])
    for number in (3, 1, 0):
        double_click(page, deleted.nth(number).get_by_role("button"))
        expect(deleted.nth(number).get_by_role("button")).to_have_text("Restored")
    press(page, "Empty the trash")
    press(page, "Erase")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert [note.text for note in library.notes()] == ["note 0", "note 2"] and not library.trash.all()
    assert [len(each.moments) for each in library.collections.all()] == [3, 3]
