"""From an empty library to a large one, without a terminal."""

import shutil
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

import timespot
from support import systems
from support.page import look_again, open_panel, press, search, violations
from support.videos import scenes_video


def test_a_folder_is_added_paused_resumed_watched_and_removed(tab, server, videos, encoder, tmp_path, monkeypatch):
    systems.move_home(monkeypatch, tmp_path)
    (videos / "broken.mp4").write_bytes(b"not a video")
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
    press(tab, "1 file with problems")
    expect(dialog).to_contain_text("broken.mp4")
    press(dialog, "Close")
    open_panel(tab, "results")
    expect(tab.locator(".card").first).to_be_visible()

    shutil.move(scenes_video(tmp_path / "lemon.mp4", [("grey", 5), ("yellow", 4)]), videos)
    expect(tab.locator("#coverage")).to_contain_text("More has been indexed since", timeout=60_000)
    expect(tab.locator("#tab-library")).to_have_text("Library3")
    expect(tab.locator("#badge")).to_have_count(0)
    search(tab, "yellow")
    expect(tab.locator(".card").first).to_contain_text("lemon.mp4")

    open_panel(tab, "library")
    tab.click("#settings summary")
    tab.get_by_label(f"Remove {videos}").click()
    press(dialog, "Remove")
    expect(tab.locator("#panel")).to_contain_text("Your library is empty")
    assert library.videos() == [] and (videos / "lemon.mp4").exists()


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
