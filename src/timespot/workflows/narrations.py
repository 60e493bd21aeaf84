"""What was said in videos, as notes."""

import logging
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from timespot.common.errors import TimespotError, UsageError
from timespot.common.files import PathLike, as_paths, write_jsonl
from timespot.common.progress import Progress, silent
from timespot.common.report import Report, attempt, blamed_on, reading
from timespot.datasets.query import Query
from timespot.encoders.speech import DEFAULT_SPEECH, sentences
from timespot.encoders.voice import voiced_blocks
from timespot.encoders.whisper import Whisper
from timespot.media.discover import find_videos
from timespot.media.probe import inspect_any

log = logging.getLogger(__name__)


def narrations(
    videos: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    model: str = DEFAULT_SPEECH,
    language: str | None = None,
    words: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Write each sentence that is said, with the time of its first word.

    Without a `language` code, Whisper judges each half minute's. `words` lists unusual ones, so that it spells them so.
    """
    if Path(out).suffix.lower() not in (".jsonl", ".json"):
        raise UsageError(f"Notes are JSON Lines; name the output {Path(out).stem}.jsonl.")
    report, notes, paths = Report(), list[Query](), find_videos(as_paths(videos))
    whisper = cache(lambda: Whisper(model, language, words))
    for number, path in enumerate(paths):
        before = len(notes)
        with attempt(report, path):
            with reading(path):
                if not (video := inspect_any(path)).has_audio:
                    raise TimespotError(f"{path} has no sound, so there is no narration to transcribe.")
            for stretches, until in blamed_on(path, voiced_blocks(video)):
                for line in sentences(whisper(), stretches) if stretches else ():
                    text = "".join(word.text for word in line).strip()
                    notes.append(Query(f"n{len(notes)}", str(path), text, timestamp=round(line[0].start, 2)))
                progress(f"Transcribing {path.name}", number + until / video.duration, len(paths))
            if len(notes) == before:
                log.warning("No speech was heard in %s.", path)
            report.done.append(str(path))
    if notes or (report.done and not Path(out).exists()):  # silence must not empty a file of corrected notes
        write_jsonl(Path(out), (note.to_json() for note in notes))
    return report
