from collections.abc import Sequence
from pathlib import Path

from timespot.core.words import Utterance
from timespot.exporting import subtitles
from timespot.exporting.subtitles import formatted, transcript_output

__all__ = ["formatted", "transcript_output", "write_transcript"]


def write_transcript(utterances: Sequence[Utterance], path: Path, force: bool = False) -> None:
    subtitles.write_transcript(utterances, path, force, [str(subtitles.transcribed_by(path))])
