"""Answers, the outline and runs. Each is used with the pointer, then by keyboard, and at a phone's width."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect

import timespot
from support.judges import looking
from support.page import (
    centre,
    colour_of,
    double_click,
    downloaded,
    drag,
    look_again,
    on_a_phone,
    open_panel,
    press,
    search,
    settle,
    tab_to,
)
from support.serving import eventually
from support.videos import scenes_video
from timespot import PlacedStep

MARKUP = "<img src=x onerror=alert(1)> on the shelf"
UNDER_WAY = "(videos) => videos.every((video) => video.parentElement.style.getPropertyValue('--played') > 0.1)"


def test_a_judge_is_chosen_its_verdicts_fill_in_and_it_is_stopped_and_answers(own_judge, page, judge):
    verdict, headline, keys = page.locator("#verdict"), page.locator("#tally strong"), page.keyboard
    search(page, "how many times did I see green?")
    expect(headline).to_have_text("3 found.")
    expect(verdict).to_have_class("found")
    search(page, "where is blue after a penguin?")
    expect(verdict).to_have_class("unsure")
    expect(page.locator("#weak .card").first).to_be_visible()

    search(page, "yellow")
    open_panel(page, "library")
    page.click("#settings summary")
    press(page, "Choose a judge")
    dialog, held = page.get_by_role("dialog"), threading.Event()
    judge.on_footage(lambda request: (request is judge.looks[0] or held.wait(30)) and looking(request))
    page.get_by_label("address").fill(judge.url)
    keys.press("Tab")
    keys.type("p:cloud\n\n")  # Ollama would pass its frames on
    expect(dialog.get_by_role("alert")).to_contain_text("https://ollama.com, beyond this machine")
    settle(page)
    assert not judge.requests and timespot.chosen_judge() is None
    page.get_by_label("Its model").fill("")
    press(dialog, "Test and use")
    expect(dialog).to_contain_text(re.compile("Frames stay on this machine.*It is reliable"))
    keys.press("Escape")

    open_panel(page, "results")
    expect(page.locator(".card .judged").first).to_have_text("Judge: no")
    expect(verdict.get_by_role("progressbar")).to_be_visible()
    page.mouse.click(*centre(page.get_by_label("Stop the judge")))
    expect(verdict).to_contain_text("The rest is unchecked.")
    held.set()
    press(verdict, "Let the judge go on")
    expect(headline).to_have_text("Probably not there.")
    expect(verdict).to_have_class("absent")

    worded = json.dumps({"answer": MARKUP, "moment": 1, "frame": 6})
    judge.on_footage(lambda request: looking(request) if request.statements else worded)
    keys.press("/")
    keys.insert_text("what was on the red mug?")
    keys.press("Enter")
    expect(headline).to_have_text(MARKUP)
    on_a_phone(page)
    tab_to(page, "#source")
    keys.press("Enter")
    expect(page.locator("#screen")).to_be_in_viewport(ratio=0.9)
    assert colour_of(page.locator("#screen video")) == pytest.approx([220, 30, 30], abs=30)


def test_the_home_is_a_storyboard_of_the_latest_day(tab, server, library, tmp_path):
    library.index(scenes_video(tmp_path / "VID_20260302_101500.mp4", [("grey", 9), ("yellow", 4)]))
    library.add_note("day one", MARKUP, 6, 11)
    server.start(library)
    tab.goto(server.invitation)
    chapters, keys = tab.locator(".chapters li"), tab.keyboard
    expect(chapters.locator(".times")).to_have_text(["0:00", "0:09"])
    expect(tab.get_by_label("Day or folder")).to_contain_text("2 Mar 2026")
    assert colour_of(chapters.locator("img").last) == pytest.approx([220, 220, 30], abs=30)
    chapters.last.hover()
    double_click(tab, chapters.last.locator(".open"))
    expect(tab.locator("#bounds")).to_contain_text("0:09 – 0:13")

    open_panel(tab, "library")
    tab.locator(".tile", has_text="day one.mp4").click()
    expect(chapters).to_have_count(len(library.outline("day one")))
    expect(chapters.nth(1)).to_contain_text(MARKUP)
    for _ in range(2):
        keys.press("j")
    expect(tab.locator("#bounds")).to_contain_text("0:06 – 0:11")
    expect(chapters.nth(1)).to_have_attribute("aria-current", "true")
    tab_to(tab, "#panel button")
    keys.press("Enter")
    tab.get_by_label("Next page").press("Enter")
    expect(tab.locator(".storyboard h2")).to_have_text("two.mp4")
    on_a_phone(tab)


def test_runs_are_compared_and_a_correction_in_one_moves_the_others(page, library, tmp_path):
    library.index(
        scenes_video(tmp_path / "again.mp4", [("grey", 14), ("red", 4), ("grey", 3), ("blue", 6), ("grey", 5)])
    )
    look_again(page)
    open_panel(page, "runs")
    press(page, "New list")
    dialog, keys = page.get_by_role("dialog"), page.keyboard
    keys.insert_text("Odd")
    keys.press("Tab")
    keys.insert_text("<b>yellow\ngreen")  # which mislead, until they are corrected
    dialog.get_by_label("All 3").check()
    press(dialog, "Place the steps")
    page.get_by_label("Take two.mp4 out").click()
    expect(page.locator("#lengths thead th")).to_have_text(["Step", "Median", "again.mp4", "day one.mp4"])
    odd, second = (page.locator("#lengths tbody tr").nth(number).locator("th, td") for number in range(2))
    expect(odd.first).to_have_text("1<b>yellow")
    expect(odd.nth(2)).to_contain_text("?")

    listed, corrections = library.step_lists.named("Odd"), [PlacedStep(6, 9), PlacedStep(20, 28)]
    library.step_lists.correct(
        listed.id, "day one", {s.id: each for s, each in zip(listed.steps, corrections, strict=True)}
    )
    look_again(page)
    expect(odd.nth(3)).to_have_text("3 s corrected")
    page.locator(".run", has_text="day one").locator(".block").first.click()
    expect(page.locator("#bounds")).to_contain_text("0:06 – 0:09")
    drag(page, page.get_by_label("End of step 1"), 2 * page.locator("#band").bounding_box()["width"] / 32)
    expect(odd.nth(2)).to_have_text(re.compile(r"^(4|3\.\d|4\.\d) s$"))
    expect(second.nth(1)).to_have_text(re.compile(r"^(7|6\.\d|7\.\d) s"))
    page.get_by_label("Align the bars").select_option(index=2)
    lefts = [run.locator(".block").last.bounding_box()["x"] for run in page.locator(".run").all()]
    assert lefts[0] == pytest.approx(lefts[1], abs=1)

    tab_to(page, "#side-by-side")
    keys.press("Enter")
    for step, colour in (("1. <b>yellow", [220, 30, 30]), ("2. green", [30, 30, 220])):
        page.get_by_label("Step", exact=True).select_option(label=step)
        settle(page)
        eventually(lambda: page.locator("#pair video").evaluate_all(UNDER_WAY))
        assert list(map(colour_of, page.locator("#pair video").all())) == [pytest.approx(colour, abs=30)] * 2
    keys.press("Space")
    expect(page.locator("#play")).to_have_text("Play")
    on_a_phone(page)
    table = downloaded(page, page.get_by_label("as CSV").click, tmp_path / "runs.csv").read_text("utf-8-sig")
    assert len(table.splitlines()) == 5 and "<b>yellow" in table
