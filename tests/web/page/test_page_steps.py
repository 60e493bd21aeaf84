"""Lists of steps: placing, correcting and accepting them, from more than one window."""

import json

import pytest
from playwright.sync_api import expect

from support.page import drag, look_again, open_panel, open_video, press, second_window, seek, settle
from timespot import PlacedStep


def place(page, text):
    page.fill("#steps-text", text)
    press(page, "Place the steps")
    expect(page.locator("#accept-steps")).to_be_visible()


def open_steps(page):
    open_video(page, "day one.mp4")
    page.click("#tab-steps")


def drag_by(page, label, seconds):
    drag(page, page.get_by_label(label), seconds * page.locator("#band").bounding_box()["width"] / 32)


def accept(page):
    page.click("#accept-steps")
    expect(page.locator("#accept-steps")).to_have_text("Saved as notes")


def test_corrections_and_notes_outlive_an_edit_a_second_list_and_another_browser(page, library):
    def noted():
        return [(note.text, round(note.start)) for note in library.notes()]

    open_steps(page)
    place(page, "Method:\n1. red\n2. yellow\n3. blue\n")
    steps = page.locator("#steps .row")
    expect(steps).to_contain_text(["1. red", "Skipped", "3. blue"])
    expect(page.locator("#band .step")).to_have_text(["1. red", "3. blue"])
    drag_by(page, "Start of step 1", 8 - float(page.get_by_label("Start of step 1").get_attribute("aria-valuenow")))
    page.reload()
    accept(page)
    assert noted() == [("red", 8), ("blue", 20)]

    seek(page, 14 / 32)
    press(steps.nth(1), "Place here")
    drag_by(page, "Start of step 2", -5)
    accept(page)
    red, yellow, _ = library.notes()
    assert red.end == yellow.start == pytest.approx(9, abs=0.1)

    library.add_note("day one", "the RED mug", red.start, red.end, replace=red.id)
    page.get_by_label("Edit the list").click()
    place(page, "grey\nred\na yellow lemon\nblue")
    expect(steps).to_contain_text(["1. grey", "2. red0:08 – 0:09", "3. a yellow lemon0:09 – 0:19"])
    page.get_by_label("Start of step 4").press("Shift+ArrowRight")
    accept(page)
    first = [("the RED mug", 8), ("a yellow lemon", 9), ("blue", 21)]
    assert noted()[-3:] == first
    page.keyboard.press("u")
    expect(page.locator("#accept-steps")).to_have_text("Accept as notes")
    accept(page)

    page.get_by_label("New list").click()
    place(page, "Red!\nBlue!")
    accept(page)
    every = noted()
    assert set(first) <= set(every) and {"Red!", "Blue!"} <= dict(every).keys()

    page.evaluate("sessionStorage.clear(); localStorage.clear()")  # as another browser has them
    page.reload()
    open_steps(page)
    page.get_by_label("New list").click()
    place(page, "grey\nred\na yellow lemon\nblue")
    expect(page.locator("#accept-steps")).to_have_text("Saved as notes")
    assert noted() == every and len(library.step_lists.all()) == 2
    open_panel(page, "notes")
    page.locator(".notes li", has_text="lemon").get_by_label("Delete").click()
    expect(page.locator("#accept-steps")).to_have_text("Accept as notes")


def test_a_stale_window_is_told_and_overwrites_nothing(page, server, library):
    library.step_lists.place(key := library.step_lists.save("Colours", ["red", "blue"]), "day one")
    look_again(page)
    open_steps(page)
    page.get_by_label("Edit the list").click()
    open_steps(other := second_window(page, server))
    press(other, "Cancel")
    other.get_by_label("Edit the list").click()
    place(other, "red\nblue\ngrey")
    page.fill("#steps-text", "green\nred\nblue")
    press(page, "Place the steps")
    expect(page.locator(".conflict li")).to_contain_text(["red; blue; grey", "green; red; blue"])
    press(page, "Keep theirs")
    expect(page.locator("#steps .text")).to_have_text(["1. red", "2. blue", "3. grey"])

    red = library.step_lists.named(key).steps[0].id
    page.evaluate("Object.defineProperty(document, 'hidden', { value: true })")  # so it does not look again
    settle(page)
    library.step_lists.correct(key, "day one", {red: PlacedStep(2, 11)})
    page.get_by_label("Start of step 1").press("Shift+ArrowRight")
    expect(page.locator(".conflict li")).to_have_text(["Theirs: “red”, 0:02 – 0:11", "Yours: “red”, 0:07 – 0:11"])
    assert library.step_lists.named(key).placements[0].steps[red].start == 2
    press(page, "Use mine")
    settle(page)
    assert library.step_lists.named(key).placements[0].steps[red].start == pytest.approx(7, abs=0.1)


def test_what_the_released_page_kept_in_the_browser_moves_into_the_library(page, server, library):
    one, two = (library.video(name).content for name in ("day one", "two"))
    library.add_note("day one", "red", 5, 10)
    placed = [
        {"text": "red", "span": {"start": 5, "end": 10}, "sure": True},
        {"text": "x", "span": None, "sure": False},
    ]
    lists = {
        one: {"text": "red\nx", "placed": placed, "warnings": [], "notes": []},
        two: {"text": "half written", "placed": None, "warnings": [], "notes": []},
        "away": {"text": "red\nx", "placed": placed, "warnings": [], "notes": []},
    }
    moment = {"id": "m", "content": one, "video": "", "start": 1, "end": 2, "text": "unsent"}
    edits = [{"kind": "name", "name": "Trip"}, {"kind": "put", "moment": moment, "position": None}]
    prefix = f"timespot-1-{server.app.state.viewer.identity}"
    page.evaluate(
        "([key, lists, edits]) => { localStorage[key + '-steps'] = lists; sessionStorage[key + '-edits'] = edits }",
        [prefix, json.dumps(lists), json.dumps([edit | {"collection": "c"} for edit in edits])],
    )
    page.reload()
    page.wait_for_function(
        "(key) => Object.keys(JSON.parse(localStorage[key])).join() === 'away'", arg=f"{prefix}-steps"
    )
    page.reload()
    open_steps(page)
    expect(page.locator("#steps .row")).to_contain_text(["1. red0:05 – 0:10", "2. xSkipped"])
    expect(page.locator("#accept-steps")).to_have_text("Saved as notes")
    open_video(page, "two.mp4")
    expect(page.locator("#steps-text")).to_have_value("half written")
    assert [each.name for each in library.step_lists.all()] == ["Steps of day one"]
    assert [kept.text for kept in library.collections.named("Trip").moments] == ["unsent"]
