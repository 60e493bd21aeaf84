"""A sequence as Final Cut Pro 7 XML, which Premiere Pro and DaVinci Resolve import.

Those editors read a clip's in and out points at the sequence's rate, whatever the file's. It is written here because
OpenTimelineIO's adapter cannot then give each file its own rate and timecode, nor link a clip's picture and sound.
"""

from collections import defaultdict
from typing import Any
from xml.etree import ElementTree

from timespot.exporting.sequence import Clip, EditSequence
from timespot.media.encode.mp4 import SOUND_RATE
from timespot.media.metadata.timecode import Timebase

Tree = dict[str, Any]
"""An element's children by tag. A list repeats the tag, and "@" marks an attribute."""

MAX_CHANNELS = 8
"""The format gives each channel of sound a track of its own. A file's further channels are not placed."""

_PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n'


def as_fcp_xml(sequence: EditSequence) -> str:
    base, files, start = sequence.base, dict[object, str](), 0
    tracks = defaultdict[int, list[Tree]](list)  # 0 is the picture, and the others are channels of sound
    for clip in sequence.clips:
        used = range(int(clip.video.only_sound), min(clip.video.sound.channels, MAX_CHANNELS) + 1)
        links = [_link(track, len(tracks[track]) + 1) for track in used]
        for track, link in zip(used, links, strict=True):
            file = {} if clip.video in files else _file(clip)  # later uses give only the id
            file["@id"] = files.setdefault(clip.video, f"file-{len(files) + 1}")
            item = {"@id": link["linkclipref"], **_item(clip, track, base, start, file)}
            tracks[track].append(item | {"link": links if len(links) > 1 else []})
        start += len(clip.frames(base.rate))
    video = {"format": _picture(sequence.size, base), "track": {"clipitem": tracks.pop(0, [])}}
    audio = {"format": _sound(SOUND_RATE), "track": [{"clipitem": items} for items in tracks.values()]}
    edit = {"@id": "sequence-1", "name": sequence.title, "duration": start, "rate": _rate(base)}
    edit |= {"timecode": _timecode(base, 0), "media": {"video": video, "audio": audio}}
    root = ElementTree.Element("xmeml", version="4")
    _add(root, {"project": {"name": sequence.title, "children": {"sequence": edit}}})
    ElementTree.indent(root)
    return _PROLOGUE + ElementTree.tostring(root, "unicode") + "\n"


def _link(track: int, place: int) -> Tree:
    source = {"mediatype": "audio" if track else "video", "trackindex": max(1, track)}
    return {"linkclipref": f"clipitem-{track}-{place}", **source, "clipindex": place}


def _item(clip: Clip, track: int, base: Timebase, start: int, file: Tree) -> Tree:
    frames = clip.frames(base.rate)
    return {
        "@frameBlend": "FALSE",
        "name": clip.name,
        "enabled": "TRUE",
        "duration": clip.video_length(base.rate),
        "rate": _rate(base),
        "start": start,
        "end": start + len(frames),
        "in": frames.start,
        "out": frames.stop,
        "file": file,
        "sourcetrack": {"mediatype": "audio", "trackindex": track} if track else [],
        "marker": {"name": clip.label, "in": frames.start, "out": -1} if clip.label else [],
    }


def _file(clip: Clip) -> Tree:
    video, base, channels = clip.video, clip.base, clip.video.sound.channels
    sound = _sound(video.sound.tracks[0].rate) | {"channelcount": channels} if channels else []
    picture = [] if video.only_sound else _picture((video.width, video.height), base)
    return {
        "name": clip.name,
        "pathurl": video.path.as_uri().replace("file:///", "file://localhost/"),
        "rate": _rate(base),
        "duration": clip.video_length(base.rate),
        "timecode": _timecode(base, clip.start),
        "media": {"video": picture, "audio": sound},
    }


def _picture(size: tuple[int, int], base: Timebase) -> Tree:
    shape = {"width": size[0], "height": size[1], "anamorphic": "FALSE", "pixelaspectratio": "square"}
    return {"samplecharacteristics": {"rate": _rate(base), **shape}}


def _sound(rate: int) -> Tree:
    return {"samplecharacteristics": {"depth": 16, "samplerate": rate}}


def _rate(base: Timebase) -> Tree:
    return {"timebase": base.count, "ntsc": "TRUE" if base.is_ntsc else "FALSE"}


def _timecode(base: Timebase, frame: int) -> Tree:
    display = "DF" if base.drop else "NDF"
    return {"rate": _rate(base), "string": base.label(frame), "frame": frame, "displayformat": display}


def _add(parent: ElementTree.Element, tree: Tree) -> None:
    for tag, content in tree.items():
        for each in content if isinstance(content, list) else [content]:
            if tag.startswith("@"):
                parent.set(tag[1:], each)
            elif isinstance(each, dict):
                _add(ElementTree.SubElement(parent, tag), each)
            else:
                ElementTree.SubElement(parent, tag).text = str(each)
