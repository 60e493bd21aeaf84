"""What a user does in the viewer's page, and what is then to be seen."""

import csv
import io
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.serving import eventually

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def look_again(page):
    """As on returning to the tab. It saves waiting for the page's next look at the library."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def open_panel(page, name):
    page.click(f"#tab-{name}")


def search(page, sentence):
    page.fill("#query", sentence)
    page.press("#query", "Enter")
    await_results(page)


def await_results(page):
    expect(page.locator(".answer[aria-busy=false] .card").first).to_be_visible()


def open_video(page, name):
    """From the library, and paused."""
    open_panel(page, "library")
    page.locator(".tile", has_text=name).click()
    expect(page.locator("#playing")).to_contain_text(name)
    press(page, "Pause")


def open_result(page, number=0):
    page.locator(".card .open").nth(number).click()
    expect(page.locator("#bounds")).to_be_visible()
    press(page, "Pause")


def seek(page, share):
    box = page.locator("#overview").bounding_box()
    page.mouse.click(box["x"] + box["width"] * share, box["y"] + 5)


def tab_to(page, selector, key="Tab"):
    for _ in range(80):
        if page.evaluate("(selector) => document.querySelector(selector) === document.activeElement", selector):
            return
        page.keyboard.press(key)
    pytest.fail(f"{key} does not reach {selector}.")


def on_a_phone(page):
    """Narrow and dark from here on. What is on show must fit, and pass axe."""
    page.set_viewport_size({"width": 320, "height": 740})
    page.emulate_media(color_scheme="dark")
    assert violations(page) == [] and page.evaluate("document.documentElement.scrollWidth") <= 320


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, locator, by):
    x, y = centre(locator)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + by, y, steps=4)
    page.mouse.up()


def double_click(page, locator, at=0.5):
    """With time between the two clicks for the page to change, and at that share of the control's width."""
    box = locator.bounding_box()
    locator.hover(position={"x": box["width"] * at, "y": box["height"] / 2})
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settle(page)


def settle(page):
    """Until no request is under way and every edit has been sent."""
    page.evaluate(
        """async () => {
            const { state } = await import("./core/store.js");
            const { inTurn } = await import("./actions/sync.js");
            const isBusy = () => state.edits.length || Object.values(state.busy).some(Boolean);
            for (let turn = 0; turn < 2000 && (!state.status || isBusy()); turn++) {
                await new Promise((resolve) => setTimeout(resolve, 10));
            }
            await inTurn(async () => {});
        }"""
    )


def second_window(page, server):
    (other := page.context.new_page()).goto(server.address)
    return other


def downloaded(page, action, path):
    """Firefox saves the file without telling Playwright, so there the folder is watched."""
    if page.context.browser.browser_type.name == "firefox":
        action()
        (file,) = eventually(lambda: [each for each in page.context.browser.downloads.iterdir() if _is_whole(each)])
        return file.replace(path)
    with page.expect_download() as download:
        action()
    download.value.save_as(path)
    return path


def _is_whole(file):
    return not any(file.parent.glob("*.part")) and file.suffix != ".part" and file.stat().st_size


def exported(page, kind, folder):
    page.select_option("#format", kind)
    return downloaded(page, lambda: page.click("#export"), folder / f"exported.{kind}")


def exported_rows(page, folder):
    rows = csv.DictReader(io.StringIO(exported(page, "csv", folder).read_text("utf-8-sig")))
    return [(Path(row["video"]).name, float(row["start"]), float(row["end"]), row["query"]) for row in rows]


def colour_of(locator):
    """At the centre of a video or a picture, once it has one."""
    return locator.evaluate(
        """async (source) => {
            const pen = document.createElement("canvas").getContext("2d");
            for (let frame = 0; frame < 1200; frame++) {
                const isLoading = source.closest("#screen")?.querySelector("[role=status]:not(:empty)");
                if (!source.seeking && !isLoading) pen.drawImage(source, 0, 0, 10, 10);
                const colour = [...pen.getImageData(5, 5, 1, 1).data.slice(0, 3)];
                if (colour.some(Boolean)) return colour;
                await new Promise(requestAnimationFrame);
            }
        }"""
    )


def violations(page):
    """What axe finds against WCAG 2.1 AA and its own best practices."""
    if not AXE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("axe-core is not installed: run npm install")
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE.read_text('utf-8')} }}")
    return page.evaluate(
        """async () => (await axe.run({ preload: false })).violations.flatMap(
            ({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`),
        )"""
    )
