"""From an empty library to a large one, without a terminal."""

import re
import shutil
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

import timespot
from support import systems
from support.page import downloaded, look_again, open_panel, open_video, press, search, violations
from support.videos import scenes_video
from timespot.api import indexing


def test_a_folder_is_added_paused_resumed_watched_and_removed(tab, server, videos, encoder, tmp_path, monkeypatch):
    systems.move_home(monkeypatch, tmp_path)
    for name in ("broken.mp4", "lemon.mp4"):
        (videos / name).write_bytes(b"not a video")
    server.start(library := timespot.Library(tmp_path / "new library"), encoder=encoder)
    tab.goto(f"{server.invitation}&q=red")
    expect(tab.locator("#panel")).to_contain_text("Add a folder of videos first")
    press(tab, "Go to the library")
    press(tab, "Add a folder")
    dialog = tab.get_by_role("dialog")
    expect(tab.locator("#folder-path")).to_have_value(str(tmp_path))
    tab.fill("#folder-path", "..")
    tab.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("outside your home folder")
    assert violations(tab) == []
    press(dialog, "videos")
    expect(tab.locator("#folder-path")).to_have_value(str(videos))
    press(dialog, "Add this folder")
    press(tab, "Pause")
    expect(tab.locator("#badge")).to_have_text("Indexing paused")

    server.stop()
    server.start(library, encoder=encoder)
    tab.reload()
    press(tab, "Resume")
    press(tab, "Cancel")
    press(tab, "Index the rest")
    expect(tab.locator("#headline")).to_contain_text("Up to date", timeout=120_000)
    press(tab, "2 files with problems")
    expect(dialog).to_contain_text("broken.mp4")
    (videos / "broken.mp4").unlink()
    look_again(tab)
    expect(dialog).not_to_contain_text("broken.mp4")
    press(dialog, "Close")
    open_panel(tab, "results")
    expect(tab.locator(".card").first).to_be_visible()

    shutil.move(scenes_video(tmp_path / "lemon.mp4", [("grey", 5), ("yellow", 4)]), videos / "lemon.mp4")
    expect(tab.locator("#coverage")).to_contain_text("More has been indexed since", timeout=60_000)
    expect(tab.locator("#tab-library")).to_have_text("Library3")
    expect(tab.locator("#badge")).to_have_count(0)
    search(tab, "yellow")
    expect(tab.locator(".card").first).to_contain_text("lemon.mp4")

    open_panel(tab, "library")
    expect(tab.locator("#indexing")).not_to_contain_text("with problems")
    tab.click("#settings summary")
    tab.get_by_label(f"Remove {videos}").click()
    press(dialog, "Remove")
    expect(tab.locator("#panel")).to_contain_text("Your library is empty")
    expect(tab.locator("#panel")).to_be_focused()
    assert library.videos() == [] and (videos / "lemon.mp4").exists()


def test_the_home_folder_is_added_only_if_meant_and_takes_nothing_else_with_it(
    tab, server, library, videos, tmp_path, monkeypatch
):
    systems.move_home(monkeypatch, tmp_path)
    monkeypatch.setattr(indexing, "Worker", lambda *_: None)  # the test does the indexing
    server.start(library)
    tab.goto(f"{server.invitation}#library")
    dialog = tab.get_by_role("dialog")
    for answer, folders in (("Cancel", [videos]), ("Add", [tmp_path, videos])):
        press(tab, "Add a folder")
        expect(tab.locator("#folder-path")).to_have_value(str(tmp_path))
        tab.press("#folder-path", "Enter")
        expect(dialog).to_contain_text("Add your whole home folder?")
        expect(dialog.get_by_role("button", name="Cancel")).to_be_focused()
        press(dialog, answer)
        expect(dialog).to_have_count(0)
        assert library.folders() == list(map(str, folders))
    library.index(scenes_video(tmp_path / "stray.mp4", [("yellow", 3)]))
    library.add_note("stray", "a lemon", 1)
    look_again(tab)
    expect(tab.locator("#tab-notes")).to_have_text("Notes1")
    tab.click("#settings summary")
    tab.get_by_label(f"Remove {tmp_path}", exact=True).click()
    expect(dialog).to_contain_text(re.compile(r"removes 1 video \(3 s\).*inside it stays: videos.*Your 1 note"))
    press(dialog, "Remove")
    expect(tab.locator(".tile .name")).to_have_text(["day one.mp4", "two.mp4"])
    assert library.folders() == [str(videos)] and len(library.index().unchanged) == 2

    videos.rename(tmp_path / "unplugged")
    look_again(tab)
    expect(tab.locator("#headline")).to_contain_text("Not connected: videos")
    library.forget(missing=True)
    library.indexing.pause()
    look_again(tab)
    open_panel(tab, "results")
    expect(tab.locator("#panel")).to_contain_text("Indexing is paused")


def test_a_file_that_takes_the_place_of_a_watched_or_a_removed_one_is_indexed(page, library, videos):
    open_video(page, "day one.mp4")
    scenes_video(videos / "day one.mp4", [("yellow", 3)])
    library.index()
    look_again(page)
    expect(page.locator("#screen")).to_contain_text("has been replaced by another video")
    open_panel(page, "library")
    expect(page.locator(".tile .away")).to_have_text("File replaced")
    press(page, "Watch the new one")
    expect(page.locator("#clock")).to_contain_text("/ 0:03")
    press(page, "Remove from the library")
    press(page.get_by_role("dialog"), "Remove")
    expect(page.locator(".tile")).to_have_count(2)
    scenes_video(videos / "day one.mp4", [("blue", 4)])
    library.index()
    look_again(page)
    expect(page.locator(".tile", has_text="0:04day one.mp4")).to_be_visible()


def test_a_backup_is_taken_in_the_settings_and_restored_in_an_empty_library(page, server, library, tmp_path):
    library.add_note("day one", "the mug", 6, 11)
    library.step_lists.save("Colours", ["red", "blue"])
    page.click("#settings summary")
    backup = downloaded(page, lambda: press(page, "Download a backup"), tmp_path / "backup.zip")
    server.stop()
    server.start(timespot.Library(tmp_path / "other"))
    look_again(page)
    expect(page.locator("#panel")).to_contain_text("Your library is empty")
    dialog = page.get_by_role("dialog")
    page.set_input_files("#restore-file", {"name": "b.zip", "mimeType": "application/zip", "buffer": b"no zip"})
    press(dialog, "Restore")
    expect(dialog.get_by_role("alert")).to_contain_text("That file is not a usable backup")
    press(dialog, "Cancel")
    page.set_input_files("#restore-file", backup)
    press(dialog, "Restore")
    expect(page.locator("#notice")).to_contain_text("Added 1 note, 0 kept moments, 1 list of steps")
    open_panel(page, "notes")
    expect(page.locator(".notes")).to_contain_text("the mug")


def test_five_thousand_videos_are_browsed_a_screenful_at_a_time(page, library, tmp_path):
    rows = [(str(tmp_path / f"card {n // 100:02}" / f"clip {n}.mp4"), f"{n:032x}") for n in range(5000)]
    with closing(sqlite3.connect(library.path / "catalogue.sqlite")) as catalogue, catalogue:
        catalogue.executemany("INSERT INTO videos VALUES (NULL, ?, ?, 10, 1, 1, 0)", rows)
    look_again(page)
    expect(page.locator("#tab-library")).to_contain_text("5,002")
    page.get_by_label("Group").select_option("folder")
    expect(page.locator("#shelf h2").first).to_have_text("card 00")
    page.locator("#panel").evaluate("(panel) => panel.scrollTo(0, panel.scrollHeight)")
    expect(page.locator(".tile", has_text="two.mp4")).to_be_in_viewport()
    expect(page.locator(".tile", has_text="clip 4999.mp4")).to_contain_text("File missing")
    assert page.locator(".tile").count() < 150
    page.get_by_label("Filter by name").fill("CLIP 4321")
    expect(page.locator(".tile")).to_have_count(1)
