"""A sequence as an OpenTimelineIO timeline. Each clip is counted at its own rate, from its camera's timecode."""

from types import ModuleType
from typing import Any

from timespot.core.errors import require
from timespot.exporting.sequence import Clip, EditSequence


def as_otio(sequence: EditSequence) -> str:
    otio = require("opentimelineio", "editors")  # it has no wheel for some versions of Python
    picture = [_item(otio, clip, is_gap=clip.video.only_sound) for clip in sequence.clips]
    tracks = [otio.schema.Track("Moments", picture, kind="Video")]
    if any(clip.video.sound.channels for clip in sequence.clips):
        sound = [_item(otio, clip, is_gap=not clip.video.sound.channels) for clip in sequence.clips]
        tracks.append(otio.schema.Track("Sound 1", sound, kind="Audio"))
    start = otio.opentime.RationalTime(0, float(sequence.base.rate))
    return otio.schema.Timeline(sequence.title, tracks, start).to_json_string()


def _item(otio: ModuleType, clip: Clip, *, is_gap: bool) -> Any:
    rate, frames = clip.base.rate, clip.frames(clip.base.rate)

    def stretch(first: int, count: int) -> Any:
        return otio.opentime.TimeRange(*(otio.opentime.RationalTime(value, float(rate)) for value in (first, count)))

    if is_gap:
        return otio.schema.Gap(source_range=stretch(0, len(frames)))
    reference = otio.schema.ExternalReference(clip.video.path.as_uri(), stretch(clip.start, clip.video_length(rate)))
    reference.name = clip.name
    item = otio.schema.Clip(clip.name, reference, stretch(clip.start + frames.start, len(frames)))
    item.metadata["timespot"] = {"text": clip.text, "score": clip.score, "match": not clip.is_weak}
    if clip.text:
        colour = "YELLOW" if clip.is_weak else "GREEN"
        item.markers.append(otio.schema.Marker(clip.label, stretch(clip.start + frames.start, 0), colour))
    return item
