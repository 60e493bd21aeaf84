"""The page, in real Chromium, against a real `timespot serve`."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

import timespot
from support.videos import scenes_video
from support.voice import program

expect.set_options(timeout=30_000)


@pytest.fixture
def server(library):
    command = [sys.executable, "-m", "timespot", "serve", "--library", library.path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        process.address = process.stdout.readline().strip()
        yield process
        process.kill()


@pytest.fixture
def page(server):
    with sync_playwright() as playwright:
        browser = program("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
        page, errors = playwright.chromium.launch(executable_path=browser).new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(server.address)
        expect(page.locator("#videos li")).to_have_count(2)
        yield page
        assert not errors


def search(page, sentence):
    page.fill("#query", sentence)
    page.keyboard.press("Enter")
    expect(page.locator(".card").first).to_be_visible()


def colour_on_screen(page):
    return page.evaluate(
        """() => {
            const pen = document.createElement("canvas").getContext("2d");
            pen.drawImage(document.querySelector("video"), 0, 0);
            return [...pen.getImageData(5, 5, 1, 1).data.slice(0, 3)];
        }"""
    )


def test_search_watch_trim_and_download(page, library, tmp_path):
    search(page, "red")
    page.reload()
    expect(page.locator("#matches .card")).to_have_count(1)
    expect(page.locator("#weak-heading")).to_be_visible()
    page.locator("video").evaluate("(video) => { video.onplaying = () => (window.began ??= video.currentTime) }")
    page.keyboard.press("j")
    expect(page.locator("#play")).to_have_text("Pause")
    expect(page.locator("#play")).to_have_text("Play")
    assert page.evaluate("[began, document.querySelector('video').currentTime]") == pytest.approx([6, 11], abs=0.4)

    strip, handle = page.locator("#zoomed").bounding_box(), page.locator("#end").bounding_box()
    page.mouse.move(handle["x"] + 3, handle["y"] + 20)
    page.mouse.down()
    page.mouse.move(strip["x"] + strip["width"] * 14 / 32, handle["y"] + 20)
    page.mouse.up()
    page.locator("#start").press("Shift+ArrowRight")
    with page.expect_download() as clip:
        page.click("#download")
    assert timespot.probe(clip.value.path()).duration == pytest.approx(7, abs=0.1)
    with page.expect_download() as table:
        page.click("#export-csv")
    assert ",7.0," in table.value.path().read_text()

    hostile = "<img src=x onerror=alert(1)>.avi"
    library.index(scenes_video(tmp_path / hostile, [("grey", 23), ("yellow", 20)], codec="mpeg4"))
    expect(page.locator("#scope option", has_text=hostile)).to_have_count(1)
    search(page, "yellow")
    page.locator("#matches .card", has_text=hostile).click()
    expect(page.locator("#clock")).to_contain_text("0:24.")
    assert colour_on_screen(page) == pytest.approx([220, 220, 30], abs=25)
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_notes_teach_and_survive_a_kill(page, server, library):
    search(page, "blue")
    page.keyboard.press("j")
    expect(page.locator("#controls")).to_be_visible()
    page.keyboard.press("a")
    page.keyboard.press("n")
    page.keyboard.type("<b>quux</b>\n")
    page.click("text=Notes")
    expect(page.locator("#notes input")).to_have_count(2)
    page.locator("#notes button[title=Delete]").first.click()
    expect(page.locator("#notes input")).to_have_count(1)
    expect(page.locator("#notes input")).to_have_value("<b>quux</b>")
    search(page, "quux")
    expect(page.locator("#matches .card").first).to_contain_text("Note: “<b>quux</b>”")
    page.click("nav >> text=Notes")
    page.click("#teach")
    expect(page.locator("#teach-message")).to_contain_text("add 7 more")

    spans = [
        (1, "dax", 0, 6),
        (1, "wug", 6, 11),
        (1, "dax", 11, 20),
        (1, "dax", 28, 32),
        (2, "fep", 0, 4),
        (2, "fep", 12, 24),
        (2, "dax", 24, 30),
        (2, "fep", 30, 35),
    ]
    for video, text, start, end in spans:
        assert page.request.post(
            server.address + "api/notes", data={"video_id": video, "text": text, "start": start, "end": end}
        ).ok
    page.click("#teach")
    expect(page.locator("#teach-message")).to_contain_text("Learned from 9 notes", timeout=180_000)
    page.click("#use-model")
    expect(page.locator("#model")).not_to_have_value("zero-shot")
    search(page, "wug")
    expect(page.locator("#matches .card").first).to_contain_text("0:06 – 0:11")
    server.kill()
    expect(page.locator("#alert")).to_contain_text("The viewer has stopped")
    assert len(timespot.Library(library.path).notes()) == 9


def test_each_occurrence_and_a_closer_look_survive_a_reload(page):
    search(page, "green")
    expect(page.locator("#weak-heading")).to_be_visible()
    page.check("#all")
    expect(page.locator(".card")).to_have_count(3)
    with page.expect_response(lambda response: "all=true&closer=true" in response.url and response.ok):
        page.check("#closer")
    page.reload()
    expect(page.locator("#closer")).to_be_checked()
    expect(page.locator(".card")).to_have_count(3)
