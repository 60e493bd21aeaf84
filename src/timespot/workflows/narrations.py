"""What was said in videos, as notes."""

import logging
from collections.abc import Iterable
from pathlib import Path

from timespot.common.errors import UsageError
from timespot.common.files import PathLike, as_paths, write_jsonl
from timespot.common.progress import Progress, silent
from timespot.common.report import Report, attempt, reading
from timespot.datasets.query import Query
from timespot.media.discover import find_videos
from timespot.media.probe import inspect

log = logging.getLogger(__name__)

DEFAULT_SPEECH = "openai/whisper-base"


def narrations(
    videos: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    model: str = DEFAULT_SPEECH,
    language: str | None = None,
    words: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Write one timestamped sentence per utterance.

    Without a `language` code, Whisper judges each utterance's. `words` lists unusual ones, so that it spells them so.
    """
    if Path(out).suffix.lower() not in (".jsonl", ".json"):
        raise UsageError(f"Notes are JSON Lines; name the output {Path(out).stem}.jsonl.")
    from timespot.encoders.speech import Transcriber, utterances

    report, spoken, notes = Report(), [], list[Query]()
    paths = find_videos(as_paths(videos))
    for number, path in enumerate(paths):
        progress("Listening for speech", number, len(paths))
        with attempt(report, path), reading(path):
            video = inspect(path)
            spoken.append((video, utterances(video)))
    done, total = 0, sum(len(stretches) for _, stretches in spoken)
    transcribe = Transcriber(model, language, words) if total else None
    for video, stretches in spoken:
        before = len(notes)
        with attempt(report, video.path), reading(video.path):
            for done, stretch in enumerate(stretches, start=done + 1):  # noqa: B020 - counts on across videos
                if transcribe and (said := transcribe(video, *stretch)):
                    time, text = said
                    notes.append(Query(f"n{len(notes)}", str(video.path), text, timestamp=round(time, 2)))
                progress(f"Transcribing {video.path.name}", done, total)
            if len(notes) == before:
                log.warning("No speech was heard in %s.", video.path)
            report.done.append(str(video.path))
    if report.done:
        write_jsonl(Path(out), (note.to_json() for note in notes))
    return report
