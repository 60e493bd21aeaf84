"""A sequence as an OpenTimelineIO timeline. Each clip is counted at its own rate, from its camera's timecode."""

from types import ModuleType
from typing import Any

from timespot.core.errors import require
from timespot.exporting.selections import one_line
from timespot.exporting.sequence import Clip, EditSequence, file_url


def as_otio(sequence: EditSequence) -> str:
    otio = require("opentimelineio", "editors")  # it has no wheel for some versions of Python
    picture = [_item(otio, clip, is_gap=clip.media.video.only_sound) for clip in sequence.clips]
    tracks = [otio.schema.Track("Moments", picture, kind="Video")]
    if any(media.channels for media in sequence.media):
        sound = [_item(otio, clip, is_gap=not clip.media.channels) for clip in sequence.clips]
        tracks.append(otio.schema.Track("Sound 1", sound, kind="Audio"))
    start = otio.opentime.RationalTime(0, float(sequence.base.rate))
    return otio.schema.Timeline(sequence.title, tracks, start).to_json_string()


def _item(otio: ModuleType, clip: Clip, *, is_gap: bool) -> Any:
    media, rate = clip.media, clip.media.base.rate
    frames = clip.frames(rate)

    def stretch(first: int, count: int) -> Any:
        return otio.opentime.TimeRange(*(otio.opentime.RationalTime(value, float(rate)) for value in (first, count)))

    if is_gap:
        return otio.schema.Gap(source_range=stretch(0, len(frames)))
    reference = otio.schema.ExternalReference(file_url(media.video.path), stretch(media.start, media.length(rate)))
    reference.name = media.name
    item = otio.schema.Clip(media.name, reference, stretch(media.start + frames.start, len(frames)))
    text, score = one_line(clip.selection.text), clip.selection.score
    item.metadata["timespot"] = {"text": text, "score": score, "match": not clip.is_weak}
    if text:
        colour = "YELLOW" if clip.is_weak else "GREEN"
        item.markers.append(otio.schema.Marker(clip.label, stretch(media.start + frames.start, 0), colour))
    return item
