"""Recognising and reading each annotation format. Times come out in seconds, as labelled and unchecked."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from timespot.core.errors import TimespotError
from timespot.core.files import read_text
from timespot.core.spans import Span
from timespot.notes.records import Row, csv_rows, json_values, name, optional_seconds, parse_rows, seconds, sentence
from timespot.research.datasets.query import Query

log = logging.getLogger(__name__)

MadSpans = Literal["ext_timestamps", "timestamps"]

_TAG = re.compile(r"#\s?[A-Za-z]+")  # #C, #O, #unsure and their misspellings
_EGO4D_FPS = 30


class UnknownFormat(TimespotError):
    pass


def parse_queries(text: str, path: Path, mad_spans: MadSpans | None = None) -> list[Query]:
    """From the text of the file at `path`. Formats without ids or splits leave those empty."""
    if not text.strip():
        raise TimespotError(f"{path} is empty.")
    if text.lstrip()[0] in "{[":
        return json_queries(json_values(text, path), path, mad_spans)
    if re.match(r"\s*+\S++\s++[-.\d]\S*+\s++[^\s#]++\s*+##", text):
        return _charades(text, path)
    rows = csv_rows(text, path, "video_id")
    if rows and "narration_timestamp" in rows[0][1]:
        if "narration" not in rows[0][1]:
            raise TimespotError(f"{path} has times but no narration column, so there is nothing to ground.")
        durations = _durations(path, "EPIC_100_video_info.csv", "EPIC_metadata.csv")
        return _by_line(partial(_narration_row, durations=durations), rows, path)
    if not rows and "narration_timestamp" in text and "\n" not in text.strip():
        raise TimespotError(f"{path} has headings, and no rows under them.")
    raise UnknownFormat(f"{path} is in no annotation format that timespot knows; see docs/formats.md.")


def json_queries(values: list[tuple[int, Any]], path: Path, mad_spans: MadSpans | None = None) -> list[Query]:
    first = values[0][1] if values else None
    if isinstance(first, dict) and first:
        for key, parse in (("text", _native), ("qid", _qvhighlights), ("query_id", _cone)):
            if key in first:
                return _by_line(parse, values, path)
        if "videos" in first:
            return _whole(_nlq, values, path)
        entry = next(iter(first.values()))
        readers = (("narration_pass_1", _narrations), ("narration_pass_2", _narrations), ("status", _narrations))
        for key, reader in (*readers, ("sentences", _captions), ("movie", partial(_mad, spans=mad_spans))):
            if isinstance(entry, dict) and key in entry:
                return _whole(reader, values, path)
    raise UnknownFormat(f'{path} is JSON in no format that timespot knows. Its own rows have "video" and "text".')


def _by_line(parse: Callable[[Row], Query], rows: list[tuple[int, Any]], path: Path) -> list[Query]:
    return [replace(query, line=line) for (line, _), query in zip(rows, parse_rows(rows, parse, path), strict=True)]


def _whole(reader: Callable[[Row], Iterator[Query]], values: list[tuple[int, Any]], path: Path) -> list[Query]:
    return [query for queries in parse_rows(values, lambda row: list(reader(row)), path) for query in queries]


def _span(bounds: Any, scale: float = 1.0) -> Span:
    start, end = bounds
    return Span(seconds(start) / scale, seconds(end) / scale)


def _optional_name(value: object) -> str | None:
    return name(value) if value else None


def _classes(cell: object) -> tuple[int, ...] | None:
    """A table with an empty cell in the column may have written 3 as 3.0."""
    numbers = re.findall(r"-?\d+(?:\.\d+)?(?:[eE]\+?\d+)?", str(cell))
    return None if cell is None else tuple(int(float(number)) for number in numbers)


def _durations(beside: Path, *files: str, key: str = "video_id", column: str = "duration") -> dict[str, float]:
    """Durations from the dataset's own metadata files, where they lie beside the annotations."""
    durations: dict[str, float] = {}
    for path in filter(Path.exists, (beside.with_name(file) for file in files)):
        durations |= parse_rows(csv_rows(read_text(path), path, key), lambda r: (r[key], seconds(r[column])), path)
    return durations


def _native(row: Row) -> Query:
    bounds = optional_seconds(row.get("start")), optional_seconds(row.get("end"))
    if bounds.count(None) == 1:
        raise ValueError('a span needs both "start" and "end". For a rough time, use "timestamp".')
    spans = row.get("spans") or ([] if None in bounds else [bounds])
    return Query(
        id=name(row["id"]) if "id" in row else "",
        video=name(row["video"]),
        text=str(row["text"] or ""),
        spans=tuple(map(_span, spans)),
        timestamp=optional_seconds(row.get("timestamp")),
        split=_optional_name(row.get("split")),
        duration=optional_seconds(row.get("duration")),
        track=str(row.get("track") or ""),
        verbs=_classes(row.get("verbs")),
        nouns=_classes(row.get("nouns")),
        template=row.get("template"),
        source_video=_optional_name(row.get("source_video")),
        source_start=seconds(row.get("source_start", 0)),
    )


def _qvhighlights(row: Row) -> Query:
    spans = tuple(map(_span, row.get("relevant_windows") or ()))
    return Query(name(row["qid"]), name(row["vid"]), sentence(row["query"]), spans, duration=seconds(row["duration"]))


def _cone(row: Row) -> Query:
    """CONE's rows, and GroundNLQ's, which have the clip in `video_id` and a list of spans."""
    bounds = row.get("timestamps") or []
    spans = bounds if not bounds or isinstance(bounds[0], list) else [bounds]
    clip = name(row.get("clip_id") or row["video_id"])
    query = Query(name(row["query_id"]), clip, sentence(row["query"]), tuple(map(_span, spans)))
    query = replace(query, duration=optional_seconds(row.get("duration")))
    if "clip_video_start_end" in row and clip != row["video_id"]:
        return replace(query, source_video=name(row["video_id"]), source_start=seconds(row["clip_video_start_end"][0]))
    return query


def _nlq(document: Row) -> Iterator[Query]:
    for video in document["videos"]:
        for clip in video["clips"]:
            start = seconds(clip["video_start_sec"])
            for annotation in clip["annotations"]:
                for position, item in enumerate(annotation["language_queries"]):
                    bounds = item.get("clip_start_sec"), item.get("clip_end_sec")
                    yield Query(
                        id=f"{annotation['annotation_uid']}_{position}",
                        video=name(clip["clip_uid"]),
                        text=sentence(item.get("query")),
                        spans=() if None in bounds else (_span(bounds),),
                        split=_optional_name(video.get("split")),
                        duration=seconds(clip["video_end_sec"]) - start,
                        template=item.get("template"),
                        source_video=name(video["video_uid"]),
                        source_start=start,
                    )


def _narrations(document: Row) -> Iterator[Query]:
    for video, passes in document.items():
        for track in ("narration_pass_1", "narration_pass_2"):
            for position, item in enumerate((passes.get(track) or {}).get("narrations") or ()):
                text, time = _TAG.sub("", item.get("narration_text") or ""), seconds(item["timestamp_sec"])
                yield Query(f"{video}_{track[-1]}_{position}", video, text, timestamp=time, track=track)


def _narration_row(row: Row, durations: dict[str, float]) -> Query:
    """Of EPIC-KITCHENS, whose frames count at a nominal rate and are not read; or of CliMer's Ego4D splits."""
    if "narration_id" in row:
        key, text, bounds, fps = "narration_id", row["narration"], (row["start_timestamp"], row["stop_timestamp"]), 1
    else:
        key, text, bounds, fps = "clip_id", _TAG.sub("", row["narration"]), _frames(row), _EGO4D_FPS
    return Query(
        id=name(row[key]),
        video=name(row["video_id"]),
        text=text,
        spans=(_span(bounds, fps),) if any(bounds) else (),
        timestamp=optional_seconds(row["narration_timestamp"]),
        duration=durations.get(row["video_id"], optional_seconds(row.get("video_duration"))),
        track=row.get("narration_source", ""),
        verbs=_classes(row.get("verb_class")),
        nouns=_classes(row.get("all_noun_classes") or row.get("noun_class")),
    )


def _frames(row: Row) -> tuple[str, str]:
    start, end = row.get("start_frame", ""), row.get("end_frame", "")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", end):
        raise ValueError(f"the frame {end} may have a thousands mark. Write it without one.")
    return start, end


def _captions(document: Row) -> Iterator[Query]:
    """ActivityNet Captions, in seconds, and TACoS, in frames."""
    for key, entry in document.items():
        fps = seconds(entry["fps"]) if "num_frames" in entry else 1.0
        duration = seconds(entry.get("num_frames") or entry["duration"]) / fps
        video = key.removesuffix(".avi")
        for bounds, text in zip(entry["timestamps"], entry["sentences"], strict=True):
            yield Query("", video, sentence(text), (_span(bounds, fps),), duration=duration)


def _mad(document: Row, spans: MadSpans | None) -> Iterator[Query]:
    """Unless told otherwise, with `ext_timestamps` where the file has them, as the official baselines are scored."""
    if spans is None and "ext_timestamps" in next(iter(document.values())):
        log.info(
            "MAD's spans are read from ext_timestamps, as in its own baselines. CONE's scores are on timestamps: "
            "for those, first run `timespot convert --mad-spans timestamps`."
        )
    for key, entry in document.items():
        bounds = entry[spans] if spans else entry.get("ext_timestamps") or entry["timestamps"]
        text, span = sentence(entry["sentence"]), _span(bounds)
        yield Query(key, name(entry["movie"]), text, (span,), duration=seconds(entry["movie_duration"]))


def _charades(text: str, path: Path) -> list[Query]:
    durations = _durations(path, "Charades_v1_train.csv", "Charades_v1_test.csv", key="id", column="length")

    def parse(line: Any) -> Query:
        head, _, said = line.partition("##")
        if len(head.split()) != 3:
            raise ValueError("expected VIDEO START END##sentence.")
        video, *bounds = head.split()
        return Query("", video, said, (_span(bounds),), duration=durations.get(video))

    return parse_rows(((n, line) for n, line in enumerate(text.split("\n"), start=1) if line.strip()), parse, path)
