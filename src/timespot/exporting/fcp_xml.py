"""A sequence as Final Cut Pro 7 XML, which Premiere Pro and DaVinci Resolve import.

Those editors read a clip's in and out points at the sequence's rate, whatever the file's, so OpenTimelineIO's adapter
is given every clip at that rate. What it cannot write is added after: each file's own rate, timecode and contents,
and the links that keep a clip's picture and sound together.
"""

from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from timespot.exporting.otio import timeline, timeline_item, write_with
from timespot.exporting.sequence import Clip, EditSequence, Media
from timespot.exporting.text import file_name, file_url
from timespot.media.encode.mp4 import SOUND_RATE
from timespot.media.metadata.timecode import Timebase

MAX_CHANNELS = 8
"""The format gives each channel of sound a track of its own. A file's further channels are not placed."""

_PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n'
_BIT_DEPTH = 16
_USUAL_ORDER = "name enabled duration rate timecode start end in out file sourcetrack marker link media".split()


def as_fcp_xml(sequence: EditSequence) -> str:
    root = ElementTree.fromstring(write_with("fcp_xml", _timeline(sequence)))
    items = {item.get("id"): item for item in root.iter("clipitem")}
    placed: dict[int, int] = {}  # the clips so far on each track
    for number, clip in enumerate(sequence.clips):
        links = []
        for track in _tracks(clip):
            placed[track] = placed.get(track, 0) + 1
            links.append(_link(_item_id(number, track), track, placed[track]))
        for track in _tracks(clip):
            _complete_item(items[_item_id(number, track)], clip, track, sequence.base, links)
    files = {file_url(media.video.path): media for media in sequence.media}
    for file in root.findall(".//file"):
        if url := file.findtext("pathurl"):  # later uses of a file give only its id
            file[:] = _elements(_file(files[url]))
    for element in (*root.findall(".//sequence"), *items.values()):  # so that a rate comes before what it counts
        element[:] = sorted(element, key=lambda child: _rank(child.tag))
    for end in root.findall(".//marker/out"):
        end.text = "-1"  # a point, not a stretch
    ElementTree.indent(root)
    return _PROLOGUE + ElementTree.tostring(root, "unicode") + "\n"


def _rank(tag: str) -> int:
    return _USUAL_ORDER.index(tag) if tag in _USUAL_ORDER else len(_USUAL_ORDER)


def _tracks(clip: Clip) -> range:
    """0 is the picture, and the others are channels of sound."""
    return range(int(clip.media.video.only_sound), min(clip.media.sound.channels, MAX_CHANNELS) + 1)


def _item_id(number: int, track: int) -> str:
    return f"clipitem-{number * (MAX_CHANNELS + 1) + track + 1}"


def _timeline(sequence: EditSequence) -> Any:
    base, tracks = sequence.base, []
    for track in range(max(_tracks(clip).stop for clip in sequence.clips)):
        items = []
        for number, clip in enumerate(sequence.clips):
            item = timeline_item(clip, base.rate, gap=track not in _tracks(clip), with_timecode=False)
            item.metadata["fcp_xml"] = {"@id": _item_id(number, track)}  # or else equal clips are merged
            items.append(item)
        tracks.append(items)
    edit = timeline(sequence, tracks[0], tracks[1:])
    sound = {"samplecharacteristics": {"depth": _BIT_DEPTH, "samplerate": SOUND_RATE}}
    edit.metadata["fcp_xml"] = {
        "timecode": {"displayformat": _display(base)},
        "media": {"video": {"format": _picture(sequence.size, base)}, "audio": {"format": sound}},
    }
    return edit


def _complete_item(item: Element, clip: Clip, track: int, base: Timebase, links: list[dict[str, object]]) -> None:
    for stale in (*item.findall("rate")[1:], *item.findall("duration")):  # the adapter gives the length in use
        item.remove(stale)
    item.extend(_elements({"duration": clip.media.length(base.rate), "enabled": "TRUE"}))
    if track:
        item.extend(_elements({"sourcetrack": {"mediatype": "audio", "trackindex": track}}))
    for link in links if len(links) > 1 else ():
        item.extend(_elements({"link": link}))


def _link(item_id: str, track: int, position: int) -> dict[str, object]:
    kind = "audio" if track else "video"
    return {"linkclipref": item_id, "mediatype": kind, "trackindex": max(1, track), "clipindex": position}


def _file(media: Media) -> dict[str, object]:
    video, base, contents = media.video, media.base, {}
    if not video.only_sound:
        contents["video"] = _picture((video.width, video.height), base)
    if media.sound.channels:
        sound = {"depth": _BIT_DEPTH, "samplerate": media.sound.rate}
        contents["audio"] = {"samplecharacteristics": sound, "channelcount": media.sound.channels}
    start = {"string": base.label(media.start), "frame": media.start, "displayformat": _display(base)}
    return {
        "name": file_name(video.path),
        "pathurl": file_url(video.path, "localhost"),
        "rate": _rate(base),
        "duration": media.length(base.rate),
        "timecode": {"rate": _rate(base), **start},
        "media": contents,
    }


def _picture(size: tuple[int, int], base: Timebase) -> dict[str, object]:
    shape = {"width": size[0], "height": size[1], "anamorphic": "FALSE", "pixelaspectratio": "square"}
    return {"samplecharacteristics": {"rate": _rate(base), **shape}}


def _rate(base: Timebase) -> dict[str, object]:
    return {"timebase": base.count, "ntsc": "TRUE" if base.is_ntsc else "FALSE"}


def _display(base: Timebase) -> str:
    return "DF" if base.drop else "NDF"


def _elements(tree: Mapping[str, object]) -> list[Element]:
    elements = []
    for tag, value in tree.items():
        element = Element(tag)
        if isinstance(value, Mapping):
            element.extend(_elements(value))
        else:
            element.text = str(value)
        elements.append(element)
    return elements
