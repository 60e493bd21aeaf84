"""The page, in a real browser, against a real server. `--browser firefox` runs these tests in Firefox."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import timespot
from support.serving import Server
from support.voice import program

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(request, tmp_path_factory):
    with sync_playwright() as playwright:
        if request.config.getoption("--browser") == "firefox":  # the system's own, through WebDriver BiDi
            path, downloads = program("firefox-esr", "firefox"), tmp_path_factory.mktemp("downloads")
            firefox = playwright.firefox.launch(channel="moz-firefox", executable_path=path, downloads_path=downloads)
            firefox.downloads = downloads
            yield firefox
        else:
            path = program("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
            yield playwright.chromium.launch(executable_path=path)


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


@pytest.fixture
def tab(browser):
    """A blank one. An uncaught error in it fails the test."""
    context, errors = browser.new_context(viewport={"width": 1360, "height": 860}, locale="en-GB"), []
    page = context.new_page()
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert not errors


@pytest.fixture
def page(tab, server, library):
    server.start(library)
    tab.goto(server.address)
    expect(tab.locator(".tile")).to_have_count(2)
    return tab
