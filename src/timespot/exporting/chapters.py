from collections.abc import Iterable
from pathlib import Path

from timespot.core.outputs import is_among
from timespot.exporting.subtitles import mistaken_for_transcript, transcribed_by


def check_own_transcript(out: Path, force: bool, places: Iterable[str]) -> None:
    if (video := transcribed_by(out)) and not force and not is_among(video, places):
        raise mistaken_for_transcript(out, video, "Choose another name")
