"""What programs, notebooks and assistants use."""

import asyncio
import base64
import io
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

import timespot
from support import systems
from support.palette import COLOURS
from support.videos import number_of, numbered, scenes_video, write_video
from timespot.index import watching


def colour_of(jpeg):
    return Image.open(io.BytesIO(base64.b64decode(jpeg))).getpixel((5, 5))


def names(videos):
    return [os.path.basename(getattr(video, "path", video)) for video in videos]  # noqa: PTH119


def test_many_sentences_and_several_videos(library):
    red, green = library.search_many(["red", "green"], video=(name for name in ["day one", "two"]), top=1)
    assert (red[0].start, names([green[0].video])) == (6, ["two.mp4"])
    assert not library.search("green", video=["day one"])[0].match
    for bad, why in [({"sentence": ["a", "b"]}, "search_many"), ({"sentence": "red", "video": []}, "empty")]:
        with pytest.raises(timespot.TimespotError, match=why):
            library.search(**bad)


def test_a_thumbnail_is_the_very_frame(library, tmp_path):
    library.index(write_video(tmp_path / "n.mp4", numbered(40), options={"g": "3"}))
    assert number_of(np.array(library.thumbnail("n", 3.5))) == 17
    assert library.thumbnail("n", 8, size=24).size == (24, 12)
    with pytest.raises(timespot.TimespotError, match="from 0 to 8"):
        library.thumbnail("n", 9)


@systems.needs_any_file_name
def test_a_notebook_shows_thumbnails_and_keeps_text_as_text(library, tmp_path):
    library.index(path := scenes_video(tmp_path / "<b>.mp4", [("yellow", 3), ("grey", 4)]))
    page = library.search("yellow <script>")[:1]._repr_html_()
    (jpeg,) = re.findall('base64,([^"]+)', page)
    assert colour_of(jpeg) == pytest.approx(COLOURS["yellow"], abs=8)
    assert "<script>" not in page and "<b>" not in page and "&lt;b&gt;.mp4" in page
    path.unlink()
    assert (found := library.search("yellow"))[0].missing and "<td>missing</td>" in found._repr_html_()


def test_a_bare_index_finds_new_files_but_not_forgotten_ones(tmp_path, encoder, cli):
    library, cards = timespot.Library(tmp_path / "library"), tmp_path / "cards"
    assert cli("index", "--library", library.path).status == 2
    for name, colour in (("cards/a", "red"), ("cards/private/b", "green"), ("alone", "blue"), ("beside", "grey")):
        scenes_video(tmp_path / f"{name}.mp4", [(colour, 2)])
    library.index([cards, tmp_path / "alone.mp4"], encoder=encoder)
    library.forget(["a", cards / "private"])
    for name, seconds in (("cards/c", 3), ("cards/private/d", 4), ("alone", 5)):
        scenes_video(tmp_path / f"{name}.mp4", [("yellow", seconds)])
    assert cli("index", "--library", library.path).out == "2 indexed.\n"
    assert names(library.videos()) == ["alone.mp4", "c.mp4"] and library.folders() == [str(cards)]
    cards.rename(tmp_path / "unplugged")
    assert "is not there now" in cli("index", "--library", library.path).err and len(library.videos()) == 2
    (tmp_path / "unplugged").rename(cards)
    assert names(library.index(cards).done) == ["a.mp4", "b.mp4", "d.mp4"]
    library.forget(cards)
    assert library.folders() == [] and names(library.index().unchanged) == ["alone.mp4"]


def test_a_watch_waits_for_a_copy_to_end_and_follows_subtitles(tmp_path, encoder, footage, monkeypatch):
    monkeypatch.setattr(watching, "PATIENCE", watching.Patience(settle=1.0))
    library, stop, cards = timespot.Library(tmp_path / "library"), Event(), tmp_path / "cards"
    cards.mkdir()
    reports, content = library.watch(cards, stop=stop, encoder=encoder), (footage / "day one.mp4").read_bytes()
    with ThreadPoolExecutor(1) as pool:
        try:
            assert pool.submit(next, reports).result(60) == timespot.Report()
            report = pool.submit(next, reports)
            (cards / "new").mkdir()
            with (cards / "new" / "a.mp4").open("wb", buffering=0) as copy:
                for first in range(0, len(content), len(content) // 60):
                    copy.write(content[first : first + len(content) // 60])
                    stop.wait(0.05)
            assert names(report.result(60).done) == ["a.mp4"] and library.search("blue")[0].start == 20
            (cards / "new" / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello.\n")
            assert names(pool.submit(next, reports).result(60).done) == ["a.mp4"]
            assert library.transcript("a")[0].text == "Hello."
            shutil.rmtree(cards)
            scenes_video(cards / "b.mp4", [("green", 3)])
            assert names(pool.submit(next, reports).result(60).done) == ["b.mp4"]
        finally:
            stop.set()
    assert list(reports) == []


def test_an_assistant_can_search_read_and_look_but_not_write(library, tmp_path):
    (tmp_path / "talk.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello there.\n")
    library.index(scenes_video(tmp_path / "talk.mp4", [("grey", 3)]))
    outside = scenes_video(tmp_path / "private.mp4", [("red", 2)])
    arguments = ["-m", "timespot", "mcp", "--library", str(library.path)]

    async def converse():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"list_videos", "search", "transcript", "frames"}
            assert all(tool.annotations.read_only_hint for tool in tools)
            assert (await client.call_tool("list_videos", {})).structured_content["total"] == 3
            found = (await client.call_tool("search", {"query": "when did I last see green?"})).structured_content
            assert (found["moments"][0]["start"], found["understood"]["order"]) == (30, "last")
            said = (await client.call_tool("transcript", {"video": "talk"})).structured_content
            assert said["utterances"] == [{"start": 1, "end": 2, "text": "Hello there."}]
            _, red, _, blue = (await client.call_tool("frames", {"video": "day one", "times": [8, 22]})).content
            assert [*colour_of(red.data), *colour_of(blue.data)] == pytest.approx(
                COLOURS["red"] + COLOURS["blue"], abs=8
            )
            refused = await client.call_tool("frames", {"video": str(outside), "times": [1]})
            assert refused.is_error and "is not in the library" in refused.content[0].text

    before = library.videos(), library.notes()
    asyncio.run(converse())
    assert (library.videos(), library.notes()) == before
