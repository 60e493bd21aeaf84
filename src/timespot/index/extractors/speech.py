"""What is said: all of a video's subtitles, and what Whisper hears unless some of those already give it."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from timespot.core.errors import TimespotError
from timespot.core.outputs import written_by
from timespot.core.progress import reading
from timespot.core.spans import Span
from timespot.core.words import Utterance, Word, as_rows, language_in, last_mark
from timespot.index.extractors.base import Block, Extractor, Hearing, LeftOut
from timespot.media.decode.probe import Video
from timespot.media.decode.subtitles import embedded_cues
from timespot.media.discovery.identity import VideoFile
from timespot.models.speech.transcribe import DEFAULT_SPEECH, sentences
from timespot.models.speech.vad import Voiced, voiced_blocks
from timespot.models.speech.whisper import NoWhisper, Whisper
from timespot.notes.sidecars import Sidecars
from timespot.notes.subtitles import MAX_BYTES, as_speech, read_cues, share_written

log = logging.getLogger(__name__)

_NONE, _OWED = "-", "?"
_PLACE, _WORDS, _TIME = slice(6), slice(6, 14), slice(14, 22)  # the parts of `_beside`; a mark has room for 32 bytes
_ASIDES = re.compile(r"(?i)\b(forced|foreign|signs|commentary)\b")
_MOST = 0.5  # the share of the speech that subtitles must give, to stand in for Whisper
_WORDY = 0.2  # the share of their own time that they must fill, to be more than chapters or a camera's log


class _Subtitles(NamedTuple):
    labels: str
    cues: list[Utterance]
    is_embedded: bool = False

    @property
    def language(self) -> str | None:
        return language_in(self.labels)

    def rank(self, spoken: set[str | None]) -> tuple[bool, ...]:
        """A file that names no language is taken for a corrected transcript."""
        is_named, is_other = self.is_embedded or bool(self.language), self.language not in spoken
        is_aside, is_default = bool(_ASIDES.search(self.labels)), "default" in self.labels
        return is_aside, is_named, is_other, self.is_embedded, not is_default, self.language != "en"


def _digest(what: object) -> str:
    return hashlib.sha256(repr(what).encode(errors="replace")).hexdigest()[:8]


class SpeechExtractor(Extractor):
    """A track's source is which subtitles lay beside the video, a slash, and how Whisper ran, if it did.

    Release 0.2.0 put a space for the slash.
    """

    activity = "Transcribing"
    _whisper: Whisper | NoWhisper | None = None

    @cached_property
    def _sidecars(self) -> Sidecars:
        return Sidecars()

    def check(self) -> None:
        if self.hearing.is_given:
            self._loaded()

    def preferred_first(self, copies: Sequence[Path]) -> Sequence[Path]:
        """The copy with the newest subtitles, which may have been corrected since the others were made."""
        return sorted(copies, key=lambda copy: self._beside(copy)[_TIME], reverse=True) if len(copies) > 1 else copies

    def is_current(self, path: Path, track: np.ndarray) -> bool:
        """Subtitles that were read beside another copy, or before a move, yield only to newer ones.

        If they came along they are read again, so that deleting them here will be noticed. A track of 0.2.0 is made
        again, unless that would lose such subtitles, or the options with which it was heard.
        """
        source, now = last_mark(track)[1], self._beside(path)
        (then, _, heard), is_old = source.replace(" ", "/").partition("/"), " " in source
        was_elsewhere = then != _NONE and not then.startswith(_digest(path)[_PLACE])
        stands = then[_WORDS] == now[_WORDS]
        if was_elsewhere:
            stands = heard != _NONE if stands else now[_TIME] <= then[_TIME]
        if is_old and not (was_elsewhere and now[_TIME] < then[_TIME]):
            return stands and heard not in (_NONE, _digest(Hearing())) and not self.hearing.is_given
        return stands and heard != _OWED and (heard in (_NONE, _digest(self.hearing)) or not self.hearing.is_given)

    def can_resume(self, file: VideoFile, done: Sequence[np.ndarray]) -> bool:
        return last_mark(done[-1])[1] == f"{self._beside(file.video.path)}/{_digest(self.hearing)}"

    def blocks(self, file: VideoFile, done: Sequence[np.ndarray]) -> Iterator[Block]:
        video, beside = file.video, self._beside(file.video.path)
        versions = self._versions(video)
        heard = _digest(self.hearing) if None in versions else _NONE
        if heard != _NONE and any(versions):
            try:
                self._loaded()
            except LeftOut as why:
                log.warning("%s Until then, only the subtitles of %s are searched.", why, video.path)
                heard = _OWED
        source, is_whole = f"{beside}/{heard}", heard in (_NONE, _OWED)
        if any(versions) and not done:
            until = video.duration if is_whole else 0
            lines = [[[Word(c.start, min(c.end, video.duration), c.text)] for c in cues or ()] for cues in versions]
            yield Block(np.concatenate([as_rows(own, until, source, n) for n, own in enumerate(lines)]), until)
        for stretches, until in () if is_whole else _voiced(video, last_mark(done[-1])[0] if done else 0):
            said = sentences(self._loaded(), stretches, video.path) if stretches else []
            yield Block(as_rows(said, until, source, versions.index(None)), until)

    def _versions(self, video: Video) -> list[list[Utterance] | None]:
        """The transcript first. None stands for Whisper's, where no subtitles give the speech in its own language."""
        if not (found := self._subtitles(video)):
            return [None]
        voice, samples = list[Span](), list[np.ndarray]()
        for stretches, _ in _voiced(video, 0):
            voice += [each.voice for each in stretches]
            samples += [each.sound.copy() for each in sorted(stretches, key=lambda each: len(each.sound))[-2:]]
        spoken = {language_in(track.language or "") for track in video.sound.tracks} - {None}
        if not voice:
            return [each.cues for each in sorted(found, key=lambda each: each.rank(spoken))]
        found = [each for each in found if share_written(each.cues, [Span(c.start, c.end) for c in each.cues]) > _WORDY]
        full = [each for each in found if not _ASIDES.search(each.labels) and share_written(each.cues, voice) > _MOST]
        if full and all(each.language for each in full):
            with suppress(LeftOut):
                languages = self._loaded().languages(samples)
                spoken = {max(languages, key=languages.count)}
        found.sort(key=lambda each: (each not in full, each.rank(spoken)))
        is_given = any(not spoken or each.language in (None, *spoken) for each in full)
        return [*[None] * (not full), *(each.cues for each in found), *[None] * bool(full and not is_given)]

    def _subtitles(self, video: Video) -> list[_Subtitles]:
        """A file is replaced by a newer one with its labels; a track inside, by a file with most of its lines."""
        found = list[_Subtitles]()
        for labels, path in self._sidecars.of(video.path):
            try:
                is_chapters = written_by(path) == "--export"
                if not is_chapters and not any(each.cues and each.labels == labels for each in found):
                    found.append(_Subtitles(labels, _within(video, as_speech(read_cues(path, video.frame_rate)))))
            except TimespotError as error:
                log.warning("%s These subtitles are not used.", error)
        beside = {cue.text for each in found for cue in each.cues}
        with reading(video.path):
            inside = [
                _Subtitles(labels, _within(video, as_speech(cues)), True) for labels, cues in embedded_cues(video)
            ]
        found += [each for each in inside if sum(cue.text in beside for cue in each.cues) < _MOST * len(each.cues)]
        return [each for each in found if each.cues]

    def _beside(self, video: Path) -> str:
        """Digests of the video's path and of the subtitles that are now beside it, and their time in hexadecimal."""
        parts, newest = [], 0
        for labels, path in self._sidecars.of(video):
            with suppress(OSError), path.open("rb") as file:  # reported when they are wanted
                parts.append(os.fsencode(labels) + file.read(MAX_BYTES + 1))  # a larger one is refused
                newest = max(newest, int(path.stat().st_mtime) % 2**32)
        return f"{_digest(video)[_PLACE]}{_digest(b''.join(sorted(parts)))}{newest:08x}" if parts else _NONE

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


def _within(video: Video, cues: list[Utterance]) -> list[Utterance]:
    kept = [cue for cue in cues if cue.start < video.duration]
    if len(kept) < len(cues):
        log.warning("%d of %d subtitles begin after the end of %s.", len(cues) - len(kept), len(cues), video.path)
    return kept
