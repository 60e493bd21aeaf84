"""What was said in videos, as notes."""

import logging
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from timespot.api.outputs import narrations_output
from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, as_paths, write_jsonl
from timespot.core.outputs import has_content
from timespot.core.progress import Progress, silent
from timespot.core.report import Report, attempt, blamed_on, reading
from timespot.media.audio.sound import check_decodable
from timespot.media.decode.probe import Video, inspect_any, log_warnings
from timespot.media.discovery.walk import find_videos
from timespot.models.speech.transcribe import DEFAULT_SPEECH, sentences
from timespot.models.speech.voice import voiced_blocks
from timespot.models.speech.whisper import Whisper
from timespot.research.datasets.query import Query

log = logging.getLogger(__name__)


@naming_wrong_types
def narrations(
    videos: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    model: str = DEFAULT_SPEECH,
    language: str | None = None,
    words: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Report:
    """Write each sentence that is said, with the time of its first word.

    Args:
        videos: Files, or folders to look through.
        out: A .jsonl file of notes. If nothing is heard, one that exists is left as it is.
        model: A Whisper id or folder.
        language: A code such as "de". Without it, Whisper judges each half minute's.
        words: Unusual ones, with commas between, so that Whisper spells them so.
        force: Replace `out` whatever it holds. Otherwise corrected narrations are kept beside it.
        progress: Called with what is being done, how much is done, and the total.

    Returns:
        What became of each video. A bad one is reported there, not raised.
    """
    output = narrations_output(Path(out), force)
    if output.path.suffix.lower() not in (".jsonl", ".json"):
        raise UsageError(f"Notes are JSON Lines; name the output {output.path.stem}.jsonl.")
    report, notes = Report(), list[Query]()
    paths = find_videos(as_paths(videos), report=report)
    output.check(paths)
    whisper = cache(lambda: Whisper(model, language, words))
    for number, path in enumerate(paths):
        before = len(notes)
        with attempt(report, path):
            video = _with_sound(path)
            for stretches, until in blamed_on(path, voiced_blocks(video)):
                for line in sentences(whisper(), stretches, path) if stretches else ():
                    text = "".join(word.text for word in line).strip()
                    notes.append(Query(f"n{len(notes)}", str(path), text, timestamp=round(line[0].start, 2)))
                progress(f"Transcribing {path.name}", number + until / video.duration, len(paths))
            if len(notes) == before:
                log.warning("No speech was heard in %s.", path)
            report.done.append(str(path))
    if not notes and has_content(output.path):
        log.warning("There are no notes to write, so %s is left as it was.", output.path)
    elif notes or report.done:
        with output.writing(is_partial=bool(report.failed)) as target:
            write_jsonl(target, (note.to_json() for note in notes))
    return report


def _with_sound(path: Path) -> Video:
    with reading(path):
        video = inspect_any(path)
        if not video.has_audio:
            raise TimespotError(f"{path} has no sound, so there is no narration to transcribe.")
        check_decodable(video)
    log_warnings(video)
    return video
