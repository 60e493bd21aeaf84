"""What is said: a video's subtitles if it has any, or else what Whisper hears."""

import hashlib
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.progress import reading
from timespot.core.words import Utterance, Word, as_rows, last_mark
from timespot.index.extractors.base import Block, Extractor, LeftOut
from timespot.media.decode.probe import Video
from timespot.media.decode.subtitles import embedded_cues
from timespot.media.discovery.identity import VideoFile
from timespot.models.speech.transcribe import DEFAULT_SPEECH, sentences
from timespot.models.speech.vad import Voiced, voiced_blocks
from timespot.models.speech.whisper import NoWhisper, Whisper
from timespot.notes.subtitles import MAX_BYTES, as_speech, read_cues, subtitles_beside

log = logging.getLogger(__name__)

_NONE = "-"
_PLACE, _WORDS, _TIME = slice(6), slice(6, 14), slice(14, 22)  # the parts of `_beside`; a mark has room for 32 bytes


def _digest(what: object) -> str:
    return hashlib.sha256(repr(what).encode(errors="replace")).hexdigest()[:8]


class SpeechExtractor(Extractor):
    """A track's source is two words: which subtitles lay beside the video, and how Whisper ran, if it did."""

    activity = "Transcribing"
    _whisper: Whisper | NoWhisper | None = None

    def check(self) -> None:
        if self.hearing.is_given:
            self._loaded()

    def preferred_first(self, copies: Sequence[Path]) -> Sequence[Path]:
        """The copy with the newest subtitles, which may have been corrected since the others were made."""
        return sorted(copies, key=lambda copy: _beside(copy)[_TIME], reverse=True) if len(copies) > 1 else copies

    def is_current(self, path: Path, track: np.ndarray) -> bool:
        """Subtitles that were read beside another copy, or before a move, yield only to newer ones.

        If they came along they are read again, which is quick, so that deleting them here will be noticed.
        """
        (then, heard), now = last_mark(track)[1].split(), _beside(path)
        was_elsewhere = then != _NONE and not then.startswith(_digest(path)[_PLACE])
        stands = then[_WORDS] == now[_WORDS]
        if was_elsewhere:
            stands = heard != _NONE if stands else now[_TIME] <= then[_TIME]
        return stands and (heard in (_NONE, _digest(self.hearing)) or not self.hearing.is_given)

    def can_resume(self, file: VideoFile, done: Sequence[np.ndarray]) -> bool:
        return last_mark(done[-1])[1] == self._heard_source(file.video.path)

    def _heard_source(self, path: Path) -> str:
        return f"{_beside(path)} {_digest(self.hearing)}"

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        video, source = file.video, self._heard_source(file.video.path)
        with reading(video.path):
            cues = _cues_beside(video) or _within(video, as_speech(embedded_cues(video)))
        if cues:
            lines = ([Word(cue.start, min(cue.end, video.duration), cue.text)] for cue in cues)
            yield Block(as_rows(lines, video.duration, f"{source.split()[0]} {_NONE}"), video.duration)
            return
        for stretches, until in _voiced(video, last_mark(done[-1])[0] if done else 0):
            said = sentences(self._loaded(), stretches, video.path) if stretches else []
            yield Block(as_rows(said, until, source), until)

    def _loaded(self) -> Whisper:
        if self._whisper is None:
            name = self.hearing.model or os.environ.get("TIMESPOT_SPEECH_MODEL") or DEFAULT_SPEECH
            try:
                self._whisper = Whisper(name, self.hearing.language, self.hearing.words)
            except NoWhisper as error:
                self._whisper = error
        if isinstance(self._whisper, NoWhisper):
            raise LeftOut(f"Speech is not transcribed. {self._whisper}")
        return self._whisper


def _voiced(video: Video, start: float) -> Iterator[tuple[list[Voiced], float]]:
    with reading(video.path):  # the file is to blame for what goes wrong here, but not in Whisper
        yield from voiced_blocks(video, start)


def _beside(video: Path) -> str:
    """Digests of the video's path and of the subtitles that are now beside it, and their time in hexadecimal."""
    try:
        path = subtitles_beside(video)
        if path is None:
            return _NONE
        with path.open("rb") as file:
            words = _digest(file.read(MAX_BYTES + 1))  # a larger one is refused
        return f"{_digest(video)[_PLACE]}{words}{int(path.stat().st_mtime) % 2**32:08x}"
    except OSError:  # reported when they are wanted
        return _NONE


def _cues_beside(video: Video) -> list[Utterance]:
    try:
        path = subtitles_beside(video.path)
        return _within(video, as_speech(read_cues(path)) if path else [])
    except (TimespotError, OSError) as error:
        log.warning("%s These subtitles are not used.", error)
        return []


def _within(video: Video, cues: list[Utterance]) -> list[Utterance]:
    kept = [cue for cue in cues if cue.start < video.duration]
    if len(kept) < len(cues):
        log.warning("%d of %d subtitles begin after the end of %s.", len(cues) - len(kept), len(cues), video.path)
    return kept
