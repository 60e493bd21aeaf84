"""A sequence as Final Cut Pro 7 XML, as Premiere Pro writes and imports it.

Editors read a clip's in and out points at the sequence's rate, whatever the file's. It is written here because
OpenTimelineIO's adapter cannot then give each file its own rate and timecode, nor link a clip's picture and sound.
"""

from functools import cache
from typing import NamedTuple

import xmltodict

from timespot.exporting.fcp_picture import Stored, Tree, fitting_filters, stored_picture
from timespot.exporting.sequence import Clip, EditSequence
from timespot.media.decode.probe import Video
from timespot.media.encode.mp4 import SOUND_RATE
from timespot.media.metadata.timecode import Timebase

MAX_CHANNELS = 8
"""The format gives each channel of sound a track of its own. A file's further channels are not placed."""

_PROLOGUE = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n'


class _Lane(NamedTuple):
    """One of the XML's tracks. Premiere shows the two sides of a "stereo" lane as one track, with one clip."""

    kind: str = "picture"
    number: int = 0
    side: int = 0


def as_fcp_xml(sequence: EditSequence) -> str:
    base, files, start, stored = sequence.base, dict[object, str](), 0, cache(stored_picture)
    tracks: dict[_Lane, list[Tree]] = {lane: [] for clip in sequence.clips for lane in _lanes(clip.video)}
    sound = [lane for lane in tracks if lane != _Lane()]
    for clip in sequence.clips:
        lanes, picture = _lanes(clip.video), None if clip.video.only_sound else stored(clip.video)
        links = [_link(lane, sound.index(lane) + 1 if lane in sound else 0, len(tracks[lane]) + 1) for lane in lanes]
        for channel, (lane, link) in enumerate(zip(lanes, links, strict=True), start=int(not picture)):
            file = {} if clip.video in files else _file(clip, picture)  # later uses give only the id
            file["@id"] = files.setdefault(clip.video, f"file-{len(files) + 1}")
            item = {"@id": link["linkclipref"], **_item(clip, base, start, file)}
            if picture and not channel:
                item["filter"] = fitting_filters(clip.video, picture.pixel, sequence.size)
            else:
                item["@premiereChannelType"] = lane.kind
                item["sourcetrack"] = {"mediatype": "audio", "trackindex": channel}
            tracks[lane].append(item | {"link": links if len(links) > 1 else []})
        start += len(clip.frames(base.rate))
    video = {"format": _picture(Stored(sequence.size), base), "track": {"clipitem": tracks.get(_Lane(), [])}}
    audio = {"numOutputChannels": 2, "format": _sound(SOUND_RATE), "track": [_track(n, tracks[n]) for n in sound]}
    edit = {"@id": "sequence-1", "name": sequence.title, "duration": start, "rate": _rate(base)}
    edit |= {"timecode": _timecode(base, 0), "media": {"video": video, "audio": audio}}
    root = {"@version": 4, "project": {"name": sequence.title, "children": {"sequence": edit}}}
    text = xmltodict.unparse({"xmeml": root}, full_document=False, short_empty_elements=True, pretty=True, indent="  ")
    return f"{_PROLOGUE}{text}\n"


def _lanes(video: Video) -> list[_Lane]:
    """The picture's, and then one for each channel of sound."""
    channels = min(video.sound.channels, MAX_CHANNELS)
    is_stereo = all(len(track.channels) == 2 for track in video.sound.tracks) and channels % 2 == 0
    sound = [_Lane("stereo", *divmod(n, 2)) if is_stereo else _Lane("mono", n) for n in range(channels)]
    return sound if video.only_sound else [_Lane(), *sound]


def _track(lane: _Lane, items: list[Tree]) -> Tree:
    sides = {"@currentExplodedTrackIndex": lane.side, "@totalExplodedTrackCount": 1 + (lane.kind == "stereo")}
    return sides | {"@premiereTrackType": "Stereo", "clipitem": items, "outputchannelindex": lane.side + 1}


def _link(lane: _Lane, track: int, place: int) -> Tree:
    source = {"mediatype": "audio" if track else "video", "trackindex": max(1, track), "clipindex": place}
    return {"linkclipref": f"clipitem-{track}-{place}", **source, "groupindex": lane.number + 1 if track else []}


def _item(clip: Clip, base: Timebase, start: int, file: Tree) -> Tree:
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
        "marker": {"name": clip.label, "in": frames.start, "out": -1} if clip.label else [],
    }


def _file(clip: Clip, picture: Stored | None) -> Tree:
    video, base, channels = clip.video, clip.base, clip.video.sound.channels
    sound = _sound(video.sound.tracks[0].rate) | {"channelcount": channels} if channels else []
    return {
        "name": clip.name,
        "pathurl": video.path.as_uri().replace("file:///", "file://localhost/"),
        "rate": _rate(base),
        "duration": clip.video_length(base.rate),
        "timecode": _timecode(base, clip.start),
        "media": {"video": _picture(picture, base) if picture else [], "audio": sound},
    }


def _picture(picture: Stored, base: Timebase) -> Tree:
    return {"samplecharacteristics": {"rate": _rate(base), **picture.shape()}}


def _sound(rate: int) -> Tree:
    return {"samplecharacteristics": {"depth": 16, "samplerate": rate}}


def _rate(base: Timebase) -> Tree:
    return {"timebase": base.count, "ntsc": "TRUE" if base.is_ntsc else "FALSE"}


def _timecode(base: Timebase, frame: int) -> Tree:
    display = "DF" if base.drop else "NDF"
    return {"rate": _rate(base), "string": base.label(frame), "frame": frame, "displayformat": display}
