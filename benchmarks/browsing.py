"""The viewer's page on a library of many videos, in Chromium: how soon it shows, and how smoothly it scrolls.

The videos are copies of CLIP that differ in their last bytes, a hundred to a folder and ten to a day. They are
catalogued, but not encoded.
"""

import argparse
import shutil
import subprocess
import tempfile
from datetime import date, timedelta
from pathlib import Path
from urllib.request import urlopen

import numpy as np
from playwright.sync_api import sync_playwright

from common import command, seconds
from timespot.media.discovery.identity import Stamp, VideoFile, fingerprint
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.store.folder import LibraryFolder

SCROLL = """async (step) => {
    const [panel, gaps] = [document.getElementById("panel"), []];
    let last = await new Promise(requestAnimationFrame);
    while (gaps.length < 300) {
        panel.scrollTop += step;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
    }
    return gaps;
}"""


def fill(scratch, clip, count):
    folder, video, tags = LibraryFolder(scratch / "library"), VideoFile.of(clip).video, {}
    folder.start(DEFAULT_ENCODER, 1.0)
    for number in range(count):
        day = date(2024, 1, 1) + timedelta(number // 10)
        path = scratch / f"card {number // 100}" / f"VID_{day:%Y%m%d}_1{number % 10}0000.mp4"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(clip.read_bytes() + bytes(number))
        folder.catalogue.record(str(path), content := fingerprint(path), video.duration, Stamp.of(path), ready=True)
        tags[content] = video.tags
    folder.recordings.save(tags)
    return folder.path


def measure(page, address):
    print(f"Tiles show after {seconds(lambda: (page.goto(address), page.wait_for_selector('.tile'))):.1f} s")
    for step in (40, 300):
        median, slow = np.percentile(page.evaluate(SCROLL, step), [50, 95])
        print(f"Scrolling {step} px a frame: a frame takes {median:.0f} ms, p95 {slow:.0f} ms")
    print(f"Tiles in the page: {page.locator('.tile').count()}")
    page.goto("about:blank")
    looks = [seconds(lambda: urlopen(address.replace("?", "api/status?")).read()) for _ in range(9)]
    print(f"One look for changes: {1000 * np.median(looks):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="a small MP4")
    parser.add_argument("--videos", type=int, default=5000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        library = fill(Path(scratch), arguments.clip, arguments.videos)
        serve = command("serve", "--library", library, "--port", 0, "--no-browser")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                measure(browser.new_page(viewport={"width": 1440, "height": 900}), server.stdout.readline().strip())
            finally:
                server.kill()
