"""What is said: a video's subtitles if it has any, or else what Whisper hears."""

import hashlib
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from timespot.channels.base import Block, Extractor, LeftOut
from timespot.channels.words.channel import WordChannel
from timespot.common.errors import TimespotError
from timespot.common.report import blamed_on, reading
from timespot.datasets.subtitles import as_speech, read_cues, subtitles_beside
from timespot.encoders.speech import DEFAULT_SPEECH, sentences
from timespot.encoders.voice import voiced_blocks
from timespot.encoders.whisper import NoWhisper, Whisper
from timespot.media.identity import VideoFile
from timespot.media.subtitles import embedded_cues
from timespot.store.folder import SPEECH
from timespot.timeline.words import Utterance, Word, as_rows, last_mark

log = logging.getLogger(__name__)


def _digest(what: object) -> str:
    return hashlib.sha256(repr(what).encode(errors="replace")).hexdigest()[:8]


class SpeechExtractor(Extractor):
    """A track's source is "beside PATH CONTENT", "inside" or "heard OPTIONS", with digests for the capitals."""

    activity = "Transcribing"
    _whisper: Whisper | NoWhisper | None = None

    def check(self) -> None:
        if self.hearing.is_given:
            self._loaded()

    def is_current(self, path: Path, track: np.ndarray) -> bool:
        source = last_mark(track)[1]
        if beside := _beside(path):
            return source.startswith("beside") and source.split()[-1] == beside.split()[-1]
        if source.startswith("beside"):  # they were deleted, unless this is a copy of the video or it has moved
            return source.split()[1] != _digest(path)
        return source == "inside" or not self.hearing.is_given or source == f"heard {_digest(self.hearing)}"

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        video, beside = file.video, _beside(file.video.path)
        with reading(video.path):
            cues = _cues_beside(video.path) or as_speech(embedded_cues(video))
        if cues := [cue for cue in cues if cue.start < video.duration]:
            lines = ([Word(cue.start, min(cue.end, video.duration), cue.text)] for cue in cues)
            yield Block(as_rows(lines, video.duration, beside or "inside"), video.duration)
            return
        source = beside or f"heard {_digest(self.hearing)}"
        until, earlier = last_mark(done[-1]) if done else (0.0, source)
        since = until if earlier == source else 0.0
        for stretches, until in blamed_on(video.path, voiced_blocks(video, since)):
            yield Block(as_rows(sentences(self._loaded(), stretches) if stretches else [], until, source), until)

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


def _beside(video: Path) -> str | None:
    """The source of a track made with the subtitles that are now beside a video."""
    try:
        path = subtitles_beside(video)
        return f"beside {_digest(video)} {_digest(path.read_bytes())}" if path else None
    except OSError as error:
        log.warning("Cannot read the subtitles beside %s: %s.", video, error.strerror)
        return None


def _cues_beside(video: Path) -> list[Utterance]:
    try:
        path = subtitles_beside(video)
        return as_speech([cue for _, cue in read_cues(path)]) if path else []
    except (TimespotError, OSError) as error:
        log.warning("%s These subtitles are not used.", error)
        return []


class SpeechChannel(WordChannel):
    name, extractor = SPEECH, SpeechExtractor
    nothing_here = "No speech has been heard here. If there is some, run: timespot index FOLDER"
