"""The page, in a real browser, against a real server. `--browser firefox` runs these tests in Firefox."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import timespot
from support.serving import Server
from support.voice import program

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser(request, tmp_path_factory):
    with sync_playwright() as playwright:
        if request.config.getoption("--browser") == "firefox":  # the system's own, through WebDriver BiDi
            path, downloads = program("firefox-esr", "firefox"), tmp_path_factory.mktemp("downloads")
            firefox = playwright.firefox.launch(channel="moz-firefox", executable_path=path, downloads_path=downloads)
            firefox.downloads = downloads
            yield firefox
        else:
            names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"  # the first is quickest
            path = program(*names, playwright.chromium.executable_path)
            yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def videos(footage, tmp_path):
    """A copy of the footage, which a test may change."""
    return shutil.copytree(footage, tmp_path / "videos")


@pytest.fixture
def library(tmp_path, videos, encoder):
    made = timespot.Library(tmp_path / "library")
    made.index(videos, encoder=encoder)
    return made


@pytest.fixture
def server():
    server = Server()
    yield server
    server.stop()


@pytest.fixture(scope="package")
def window(browser):
    """Opening a tab takes longer than most tests, so they share one."""
    context = browser.new_context(locale="en-GB")
    context.set_default_timeout(20_000)
    return context.new_page()


@pytest.fixture
def tab(window, server):
    """A blank one. What the page stores is kept apart for each library. An uncaught error in it fails the test."""
    errors = []
    window.on("pageerror", report := lambda error: errors.append(error))
    window.set_viewport_size({"width": 1360, "height": 860})
    window.emulate_media(color_scheme="light")
    window.mouse.move(0, 0)
    yield window
    for other in set(window.context.pages) - {window}:
        other.close()
    window.goto("about:blank")
    window.remove_listener("pageerror", report)
    assert not errors


@pytest.fixture
def page(tab, server, library):
    server.start(library)
    tab.goto(f"{server.invitation}#library")
    expect(tab.locator(".tile")).to_have_count(2)
    return tab
