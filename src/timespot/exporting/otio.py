"""A sequence as an OpenTimelineIO timeline, from which the adapters also write EDL and XML."""

from collections.abc import Sequence
from fractions import Fraction
from types import ModuleType
from typing import Any

from timespot.core.errors import require
from timespot.exporting.sequence import Clip, EditSequence
from timespot.exporting.text import file_name, file_url, one_line

ADAPTERS = {"otio_json": "opentimelineio", "cmx_3600": "otio_cmx3600_adapter", "fcp_xml": "otio_fcp_adapter"}
"""The module that brings each."""


def load_otio(adapter: str = "otio_json") -> ModuleType:
    """OpenTimelineIO, which has no wheel for some versions of Python."""
    otio = require("opentimelineio", "editors")
    require(ADAPTERS[adapter], "editors")
    return otio


def as_otio(sequence: EditSequence) -> str:
    """Each clip is counted at its own rate, from its camera's timecode."""
    clips = sequence.clips
    picture = [timeline_item(clip, clip.media.base.rate, gap=clip.media.video.only_sound) for clip in clips]
    sound = [timeline_item(clip, clip.media.base.rate, gap=not clip.media.sound.channels) for clip in clips]
    has_sound = any(media.sound.channels for media in sequence.media)
    return write_with("otio_json", timeline(sequence, picture, [sound] * has_sound))


def write_with(adapter: str, edit: Any, **options: object) -> str:
    return load_otio(adapter).adapters.write_to_string(edit, adapter, **options)


def timeline(sequence: EditSequence, picture: Sequence[Any], sounds: Sequence[Sequence[Any]]) -> Any:
    """One track of picture, and any number of sound, from items that `timeline_item` made."""
    otio = load_otio()
    tracks = [otio.schema.Track("Moments", list(picture), kind="Video")]
    tracks += [otio.schema.Track(f"Sound {n}", list(items), kind="Audio") for n, items in enumerate(sounds, 1)]
    start = otio.opentime.RationalTime(0, float(sequence.base.rate))
    return otio.schema.Timeline(one_line(sequence.title) or "timespot", tracks, start)


def timeline_item(clip: Clip, rate: Fraction, *, gap: bool = False, with_timecode: bool = True) -> Any:
    """A clip counted at `rate`, with its words on a marker; or a gap as long. Timecode needs the clip's own rate."""
    otio = load_otio()
    media, selection, frames = clip.media, clip.selection, clip.frames(rate)
    origin = media.start if with_timecode else 0

    def stretch(first: int, count: int) -> Any:
        return otio.opentime.TimeRange(*(otio.opentime.RationalTime(value, float(rate)) for value in (first, count)))

    if gap:
        return otio.schema.Gap(source_range=stretch(0, len(frames)))
    reference = otio.schema.ExternalReference(file_url(media.video.path), stretch(origin, media.length(rate)))
    reference.name = file_name(media.video.path)
    item = otio.schema.Clip(reference.name, reference, stretch(origin + frames.start, len(frames)))
    text, score = one_line(selection.text), selection.score
    is_weak = selection.match is not None and not selection.match
    item.metadata["timespot"] = {"text": text, "score": None if score is None else float(score), "match": not is_weak}
    if text:
        label, colour = (f"{text} (weak)", "YELLOW") if is_weak else (text, "GREEN")
        item.markers.append(otio.schema.Marker(label, stretch(origin + frames.start, 0), colour))
    return item
