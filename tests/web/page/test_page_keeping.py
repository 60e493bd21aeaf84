"""Corrections, collections and exports."""

import pytest
from playwright.sync_api import expect

import timespot
from support import systems
from support.page import (
    await_results,
    centre,
    colour_of,
    downloaded,
    drag,
    exported,
    exported_rows,
    look_again,
    open_panel,
    open_result,
    open_video,
    press,
    search,
    second_window,
    seek,
)
from support.videos import scenes_video


def stored(library):
    return {each.name: [(m.start, m.end) for m in each.moments] for each in library.collections.all()}


def keep(page, *sentences):
    for sentence in sentences:
        search(page, sentence)
        press(page.locator(".card").first, "Keep")
    open_panel(page, "kept")
    expect(page.locator("#saved")).to_have_text("Saved")


def test_corrections_outlive_more_results_a_reload_back_and_a_change_of_scope(page, server, library, tmp_path):
    page.goto(f"{server.address}?q=green&top=3")
    await_results(page)
    for times in ("0:12 – 0:24", "0:30 – 0:35"):
        page.locator(".card .open", has_text=times).click()
        page.locator("#start").press("Shift+ArrowRight")
    corrected = page.locator(".card .times", has_text="corrected")

    def assert_kept(second="0:31 – 0:33"):
        await_results(page)
        expect(corrected).to_have_count(2)
        assert {text[:11] for text in corrected.all_inner_texts()} == {"0:13 – 0:24", second}

    page.click("#more")
    assert_kept("0:31 – 0:35")
    page.reload()
    assert_kept("0:31 – 0:35")
    expect(page.locator("#bounds")).to_contain_text("0:31 – 0:35")
    search(page, "red")
    page.locator("#end").press("Shift+ArrowLeft")
    page.go_back()
    await_results(page)
    drag(page, page.locator("#end"), -page.locator("#zoomed").bounding_box()["width"] / 35)
    assert_kept()
    press(page, "Search this video")
    assert_kept()
    rows = exported_rows(page, tmp_path)
    assert {("two.mp4", 13, 24, "green"), ("two.mp4", 31, 33, "green")} <= set(rows)
    assert len(rows) == page.locator("#matches .card").count()
    assert stored(library) == {"Kept moments": [(13, 24), (31, 33)]}


def test_an_export_counts_its_moments_has_guesses_only_if_asked_and_names_a_missing_file(page, videos, tmp_path):
    otio = systems.opentimelineio()

    def clips():
        timeline = otio.adapters.read_from_file(exported(page, "otio", tmp_path))
        return [clip.name for clip in timeline.video_tracks()[0]]

    search(page, "red")
    expect(page.locator("#weak")).to_be_visible()
    expect(page.locator("#export")).to_have_text("Export 1")
    assert clips() == ["day one.mp4"]
    expect(page.locator("#notice")).to_have_text("Exported 1 moment.")
    names = page.locator(".card .name").all_inner_texts()
    page.get_by_label(f"With {len(names) - 1} other guess").check()
    assert clips() == names

    (videos / "später" / "two.mp4").unlink()
    look_again(page)
    expect(page.locator(".card .away")).to_have_count(names.count("two.mp4"))
    assert clips() == [name for name in names if name != "two.mp4"]
    expect(page.locator("#notice")).to_contain_text(f"Left out of the export: {names.count('two.mp4')} moment")


def test_a_collection_is_named_reordered_played_exported_and_outlives_a_restart(page, server, library, tmp_path):
    library.index(scenes_video(tmp_path / "short.mp4", [("grey", 4), ("yellow", 2), ("grey", 4)]))
    keep(page, "blue", "yellow", "red")
    page.fill("#collection-name", "=Trip <b>")
    page.keyboard.press("Enter")
    rows = page.locator("#kept li")
    rows.nth(1).get_by_label("Move up").press("Enter")
    expect(rows.first.get_by_label("Move up")).to_be_focused()
    rows.nth(1).get_by_label("Remove").click()
    page.click("#undo")
    rows.nth(2).get_by_label("Label of").fill("the mug")
    page.keyboard.press("Enter")
    rows.nth(2).get_by_label("Move up").click()
    expect(page.locator("#saved")).to_have_text("Saved")

    server.stop()
    server.start(library)
    page.evaluate("sessionStorage.clear(); localStorage.clear()")
    page.reload()
    open_panel(page, "kept")
    expect(page.locator("#collection-name")).to_have_value("=Trip <b>")
    expected = [("short.mp4", 4, 6, "yellow"), ("day one.mp4", 6, 11, "the mug"), ("day one.mp4", 20, 28, "blue")]
    assert exported_rows(page, tmp_path) == expected
    reel = exported(page, "mp4", tmp_path)
    assert timespot.probe(reel).duration == pytest.approx(15, abs=0.1)

    press(page, "Play all")
    expect(page.locator("#playing")).to_have_text("short.mp4")
    expect(rows.nth(1)).to_have_attribute("aria-current", "true")
    assert colour_of(page.locator("#screen video")) == pytest.approx([220, 30, 30], abs=30)

    page.get_by_label("Delete the collection").click()
    page.reload()
    expect(page.locator("#panel")).to_contain_text("Nothing kept here yet")
    page.click("#undo")
    expect(rows).to_have_count(3)
    expect(page.locator("#saved")).to_have_text("Saved")
    assert stored(library) == {"=Trip <b>": [(4, 6), (6, 11), (20, 28)]}


def test_a_change_made_while_the_server_is_down_is_saved_when_it_is_back(page, server, library):
    keep(page, "red", "blue")
    server.stop()
    page.locator("#kept li").first.get_by_label("Move down").click()
    expect(page.get_by_role("alert")).to_contain_text("not saved yet")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("#saved")).to_have_text("Not saved yet")
    server.start(library)
    look_again(page)
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert stored(library) == {"Kept moments": [(20, 28), (6, 11)]}


def test_a_handle_stays_under_the_pointer_and_is_undone(page, tmp_path):
    search(page, "red")
    open_result(page)
    end, bounds = page.locator("#end"), page.locator("#bounds")
    second, before = page.locator("#zoomed").bounding_box()["width"] / 32, centre(end)[0]
    end.click()
    expect(bounds).to_have_text("0:06 – 0:11 · 5 s")
    drag(page, end, 2.5 * second)
    expect(bounds).to_have_text("0:06 – 0:13.5 · 7.5 s")
    assert centre(end)[0] == pytest.approx(before + 2.5 * second, abs=1.5)
    clip = downloaded(page, lambda: page.click("#download"), tmp_path / "clip.mp4")
    assert timespot.probe(clip).duration == pytest.approx(7.5, abs=0.25)

    seek(page, 0.9)
    for _ in range(3):
        press(page, "Zoom in")
    drag(page, end, 40)  # it is out of view, so this only brings it back
    expect(end).not_to_contain_class("beyond")
    expect(bounds).to_have_text("0:06 – 0:13.5 · 7.5 s")
    page.keyboard.press("u")
    expect(bounds).to_have_text("0:06 – 0:11 · 5 s")
    expect(page.locator(".card").first).not_to_contain_text("corrected")


def test_marking_another_moment_leaves_the_kept_ones_alone(page, library):
    open_video(page, "two.mp4")
    for start, end in ((28, 30), (32, 34), (2, 4)):
        for time, key in ((start, "i"), (end, "o")):
            seek(page, time / 35)
            page.keyboard.press(key)
        for _ in range(2):
            page.keyboard.press("s")
    open_panel(page, "kept")
    expect(page.locator("#kept .times")).to_have_text(["0:28 – 0:30", "0:32 – 0:34", "0:02 – 0:04"])


def test_a_correction_goes_to_the_current_collection_and_undo_spares_another_windows_work(page, server, library):
    keep(page, "red")
    other = second_window(page, server)
    keep(other, "blue")
    other.close()
    look_again(page)
    expect(page.locator("#kept li")).to_have_count(2)
    page.click("#undo")
    expect(page.locator("#kept .times")).to_have_text(["0:20 – 0:28"])

    press(page, "New collection")
    search(page, "Blue.")
    open_result(page)
    page.locator("#end").press("Shift+ArrowLeft")
    open_panel(page, "kept")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert stored(library) == {"Kept moments": [(20, 28)], "Collection 2": [(20, 27)]}
