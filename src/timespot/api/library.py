"""The library as programs see it. It only delegates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
from PIL import Image

from timespot.api.results import Results
from timespot.core.arguments import public_class
from timespot.core.channels import SPEECH
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, as_paths
from timespot.core.progress import Progress, silent
from timespot.core.recorded import Recorded
from timespot.core.report import Report
from timespot.core.spans import Step
from timespot.core.words import Utterance
from timespot.exporting.chapters import check_own_transcript
from timespot.exporting.transcripts import write_transcript
from timespot.index.extractors.base import Hearing
from timespot.index.forgetting import forget, forget_missing
from timespot.index.update import Options, update
from timespot.index.watching import watch
from timespot.media.audio.sound import check_decodable
from timespot.media.decode.probe import inspect_any
from timespot.media.decode.sample import frame_at
from timespot.models.encoder.vision import Precision
from timespot.notes.attach import NoteSource, placed_notes, typed_bounds
from timespot.notes.step_lists import as_steps
from timespot.search.english.dates import When
from timespot.search.examples import Pointer
from timespot.search.models import ZERO_SHOT, Model, load_model
from timespot.search.parse import check_request
from timespot.search.searcher import Searcher
from timespot.store.catalogue import Entry, by_content, one_each
from timespot.store.folder import LibraryFolder
from timespot.store.notes import Note


@dataclass(frozen=True)
class IndexedVideo:
    """A video's absolute path, and its length in seconds.

    Attributes:
        recorded: This and the next two are as in `VideoInfo`.
        missing: Whether it is not there now, nor at any other place that the library knows.
        copies: The other paths at which it is.
    """

    path: str
    duration: float
    recorded: str | None = field(default=None, compare=False)
    recorded_from: str | None = field(default=None, compare=False)
    timecode: str | None = field(default=None, compare=False)
    missing: bool = field(default=False, compare=False)
    copies: tuple[str, ...] = field(default=(), compare=False)


@public_class
class Library:
    """A folder of indexed videos.

    Keep one open to search repeatedly: it holds what it has loaded, and sees what other processes add.
    A video may be named by its path or by the end of it, with or without the suffix. Whatever a user
    can put right is raised as `TimespotError`.

    Args:
        path: The folder. By default the one that TIMESPOT_LIBRARY names, or else the user's own.

    Example:
        >>> library = timespot.Library()
        >>> report = library.index("footage")
    """

    def __init__(self, path: PathLike | None = None) -> None:
        self._folder = LibraryFolder(path)
        self._searcher = Searcher(self._folder)

    @property
    def path(self) -> Path:
        """The library's folder."""
        return self._folder.path

    @property
    def encoder(self) -> str | None:
        """The encoder whose features it holds; None until something is indexed."""
        return self._folder.encoder

    def index(
        self,
        paths: PathLike | Iterable[PathLike] | None = None,
        *,
        encoder: str | None = None,
        precision: Precision = "auto",
        channels: str | Iterable[str] | None = None,
        narration: bool | None = None,
        speech_model: str | None = None,
        language: str | None = None,
        words: str | None = None,
        quick: bool = False,
        progress: Progress = silent,
    ) -> Report:
        """Add videos, doing only what is missing. A stopped run resumes.

        Args:
            paths: Videos, recordings of sound, folders to look through, or folders that `extract` wrote. The library
                remembers its videos and their folders, and by default looks through them all again.
            encoder: A model id or folder. By default the library's, or SigLIP 2 for a new library.
            precision: "auto" is the fastest here; or "int8", "half" or "fp32".
            channels: Which of "picture", "speech" and "screen" to index. The library remembers them; at first they
                are picture and speech.
            narration: Whether the speech in these files and folders describes what is being done, and so teaches as
                notes do. The library remembers that too.
            speech_model: A Whisper id or folder. Giving this or one of the next two redoes a transcript that was made
                with others.
            language: A code such as "de". By default Whisper judges each half minute.
            words: Names and terms, with commas between, as Whisper should spell them.
            quick: Stop after the first pass, which takes about one picture in four and makes the videos searchable.
            progress: Called with what is being done, how much is done, and the total.

        Returns:
            What became of each video. A bad one is reported there, not raised.

        Example:
            >>> library.index("footage").failed
            {}
        """
        options = Options(encoder, precision, channels, narration, Hearing(speech_model, language, words), quick)
        report = update(self._folder, None if paths is None else as_paths(paths), options, progress)
        if report.done or report.unchanged:  # the run before may have been stopped here
            self._searcher.prepare(progress)
        return report

    def watch(
        self, paths: PathLike | Iterable[PathLike] = (), *, stop: Event | None = None, **options: Any
    ) -> Iterator[Report]:
        """Bring the library up to date, and keep it so. A file is indexed once it has stopped growing.

        Args:
            paths: Folders to add to those that the library remembers. They may be empty.
            stop: Ends the watch, when it is set from another thread.
            options: As for `index`.

        Yields:
            A report on what was there at first, and then one for each batch of new or changed files.

        Example:
            >>> for report in library.watch("footage"):
            ...     break
        """
        return watch(self._folder, as_paths(paths), self.index, options, stop or Event())

    def search(
        self,
        sentence: str = "",
        *,
        like: Pointer | Iterable[Pointer] = (),
        unlike: Pointer | Iterable[Pointer] = (),
        channels: str | Iterable[str] | None = None,
        video: PathLike | Iterable[PathLike] | None = None,
        top: int = 5,
        model: PathLike | Model = ZERO_SHOT,
        all: bool = False,
        closer: bool = False,
        budget: float | None = None,
        order: str | None = None,
        after: Pointer | None = None,
        before: Pointer | None = None,
        since: When | None = None,
        until: When | None = None,
        literal: bool = False,
    ) -> Results:
        """Find the moments that fit a sentence, some examples, or both. The library's notes are used at once.

        Args:
            sentence: A description or a question. Its English words about time act as the arguments below.
            like: Up to 32 examples of what is wanted. Each is a picture file, "VIDEO@START-END", "VIDEO@TIME" for
                one frame, a `Moment`, or (video, start, end).
            unlike: Examples of what is not.
            channels: Which of "picture", "speech", "screen" and "notes" to go by. By default all, but a model from
                `train` goes without the notes.
            video: Search only this video or folder, or these.
            top: How many moments to give at most, up to 1,000.
            model: "zero-shot", a folder that `train` or `teach` wrote, or a loaded model.
            all: Give each occurrence once, however many there are, instead of the `top` best spans.
            closer: Look again at the best candidates in the videos themselves, for small and brief things.
            budget: The seconds that `closer` may take, by default 30; and that may go on encoding more of videos that
                have had only a quick pass, by default 10.
            order: "first" or "last" gives the matches by recording time. By default the best leads.
            after: Search only after this event: a sentence, or a place as for `like`. With nothing else to look for,
                the answer is the stretch that follows it.
            before: Likewise.
            since: A date, with or without a time, such as "2026-03-01" or "yesterday"; or a `date` or `datetime`.
            until: Likewise. A day is included whole.
            literal: Read no words of the sentence as time.

        Returns:
            A list of moments: at least one where the picture is searched, unless no footage is from the time asked
            for. `match` says whether each is likely right, and the list's `understood` how the question was read.

        Example:
            >>> best = library.search("where did I put the red mug?")[0]
            >>> best.start, best.end, best.match
            (6.0, 11.0, True)
            >>> len(library.search("a green field", all=True))
            3
            >>> library.search(like="two.mp4@0:00-0:04")[0].match
            True
            >>> last = library.search("when did I last see a green field?")
            >>> last[0].start, last.understood.order
            (30.0, 'last')
        """
        options: dict[str, Any] = {"like": like, "unlike": unlike, "channels": channels, "video": video, "top": top}
        options |= {"model": model, "all": all, "closer": closer, "budget": budget, "order": order, "after": after}
        options |= {"before": before, "since": since, "until": until, "literal": literal}
        return Results(sentence, *self._searcher.search(sentence, **options))

    def search_many(self, sentences: Iterable[str], **options: Any) -> list[Results]:
        """Search for each of some sentences. A bad one is refused before any is answered.

        Args:
            sentences: As for `search`.
            options: As for `search`, and the same for all.

        Example:
            >>> mugs, doors = library.search_many(["a red mug", "a blue door"], video=["day one", "two"], top=1)
            >>> doors[0].start
            20.0
        """
        checked = [check_request(each, 1) for each in ([sentences] if isinstance(sentences, str) else sentences)]
        for name in ("video", "like", "unlike", "channels"):
            if isinstance(options.get(name), Iterator):
                options[name] = list(options[name])
        options["model"] = load_model(options.get("model", ZERO_SHOT))
        return [self.search(sentence, **options) for sentence in checked]

    def steps(
        self,
        video: PathLike,
        steps: PathLike | Sequence[str],
        *,
        model: PathLike | Model = ZERO_SHOT,
        channels: str | Iterable[str] | None = None,
    ) -> list[Step]:
        """Find when each step of a recipe, checklist or procedure began and ended.

        Args:
            video: The one video in which they were done.
            steps: Up to 500 sentences in their order, or a text file with one a line, numbered or not.
            model: As for `search`.
            channels: "picture" leaves the notes out.

        Returns:
            One `Step` for each, in the list's order. They do not overlap, and a skipped one has no times.

        Example:
            >>> mug, door = library.steps("day one", ["take the red mug", "open the blue door"])
            >>> round(door.end - door.start)
            8
        """
        return self._searcher.steps(video, as_steps(steps), model, channels)

    def curve(self, sentence: str, video: PathLike, *, model: PathLike | Model = ZERO_SHOT) -> np.ndarray:
        """Score the picture against a sentence all along one video. The arguments are as for `search`.

        Returns:
            An (n, 2) array of seconds and scores from 0 to 1.

        Example:
            >>> times, scores = library.curve("a red mug", "day one").T
        """
        return self._searcher.curve(sentence, video, model)

    def thumbnail(self, video: PathLike, time: float, *, size: int = 320) -> Image.Image:
        """The frame on show at a time, upright and in standard dynamic range.

        Args:
            video: One whose file is there.
            time: Seconds.
            size: The most pixels on its longer side.

        Example:
            >>> library.thumbnail("day one", 8).save("mug.jpg")
        """
        entry = self._folder.video(video)
        if entry.state() == "changed":
            raise TimespotError(f"{entry.path} has changed since it was indexed. Index it again.")
        return frame_at(Path(entry.path), time, size)

    def transcript(self, video: PathLike, out: PathLike | None = None, *, force: bool = False) -> list[Utterance]:
        """What is said in a video, sentence by sentence, or its subtitles.

        Args:
            video: One that has been indexed with the channel "speech".
            out: A file to write it to as well: .srt, .vtt or .txt.
            force: Replace `out` even if it is not an unchanged transcript.

        Example:
            >>> library.transcript("day one")
            []
        """
        entry = self._folder.video(video)
        if entry.state() == "changed" or not self._folder.tracks(SPEECH).has(entry.fingerprint):
            raise TimespotError(f"{entry.path} has no up-to-date transcript. Index it with the channel speech.")
        utterances = self._folder.utterances(SPEECH, entry.fingerprint)
        if not utterances and entry.state() != "missing":
            check_decodable(inspect_any(Path(entry.path)))
        if out is not None:
            places = by_content(self._folder.catalogue.entries())[entry.fingerprint]
            check_own_transcript(Path(out), force, (place.path for place in places))
            write_transcript(utterances, Path(out), force)
        return utterances

    def video(self, name: PathLike) -> IndexedVideo:
        """The one video that a path, or the end of one, means."""
        return self._listed([self._folder.video(name)])[0]

    def videos(self) -> list[IndexedVideo]:
        """The fully indexed videos, each once, by folder and in the order in which a camera numbers them."""
        return self._listed([entry for entry in self._folder.catalogue.in_order() if entry.ready])

    def sounds(self) -> list[IndexedVideo]:
        """The files of which only the words are indexed, such as recordings of sound."""
        return self._listed(one_each(entry for entry in self._folder.searchable() if not entry.has_picture))

    def unfinished(self) -> list[IndexedVideo]:
        """The videos that have had only their quick pass. They can be searched, and `index` finishes them."""
        return self._listed(one_each(entry for entry in self._folder.pictured() if entry.coarse))

    def displaced(self) -> list[IndexedVideo]:
        """The videos whose path now holds another, as after a change of card. They are searched again on return."""
        return self._listed(self._folder.catalogue.displaced())

    def folders(self) -> list[str]:
        """The folders that `index` and `watch` look through."""
        return list(self._folder.settings.folders)

    def _listed(self, entries: Sequence[Entry]) -> list[IndexedVideo]:
        recordings, places = self._folder.recordings, by_content(self._folder.catalogue.entries())

        def listed(entry: Entry, time: Recorded | None, timecode: str | None) -> IndexedVideo:
            others = (other for other in places.get(entry.fingerprint, ()) if other.path != entry.path)
            copies = tuple(other.path for other in others if other.is_there())
            video = IndexedVideo(entry.path, round(entry.duration, 3), missing=not entry.is_there(), copies=copies)
            video = replace(video, recorded=time.at(0), recorded_from=time.source) if time else video
            return replace(video, timecode=timecode)

        times, timecodes = recordings.times(entries), recordings.timecodes(entries)
        return [listed(entry, times.get(entry.path), timecodes.get(entry.path)) for entry in entries]

    def notes(self) -> list[Note]:
        """Every stored note, by video and time."""
        return self._folder.notes.all()

    def add_note(
        self,
        video: PathLike,
        text: str,
        start: float | str,
        end: float | str | None = None,
        *,
        replace: int | None = None,
    ) -> Note:
        """Store a note. It is on disk when this returns, and the next search uses it.

        Args:
            video: The video that it is about.
            text: What happens.
            start: Seconds, text such as "1:05", or timecode. Without an `end`, a rough timestamp.
            end: Likewise.
            replace: The id of a note that this one takes the place of.

        Example:
            >>> note = library.add_note("day one", "I put down the mug", 6, 11)
            >>> library.remove_note(note.id)
        """
        self._folder.check_takes_notes(entry := self._folder.video(video))
        return self._folder.notes.save(entry, text, *typed_bounds(entry, start, end), replace)

    def import_notes(
        self,
        notes: NoteSource | Iterable[NoteSource],
        *,
        video: PathLike | None = None,
        timecode_start: str | None = None,
    ) -> list[Note]:
        """Store many notes at once. One that is already there is passed over, and one that fits no video is reported.

        Args:
            notes: Files of notes, in any form that the manual lists; `Note`s; or mappings with "video", "text" and
                "start", and perhaps "end". If a file cannot be read, nothing is stored.
            video: The one that files which name no video are about. By default, that of each file's own name.
            timecode_start: The timecode of the video's first frame, as the notes count. By default its own,
                "00:00:00:00" or "01:00:00:00", whichever fits.

        Returns:
            The notes that were new.

        Example:
            >>> new = library.import_notes([{"video": "day one", "text": "I paint the door", "start": "0:24"}])
            >>> library.remove_note(*(note.id for note in new))
        """
        sounds = {entry.path for entry in self._folder.searchable() if not entry.has_picture}
        entries = [entry for entry in self._folder.catalogue.entries() if entry.path not in sounds]
        placed = placed_notes(notes, entries, video=video, timecode_start=timecode_start)
        new = self._folder.notes.save_new(placed) if placed else []
        self._searcher.prepare_notes()
        return new

    def remove_note(self, note: int, *more: int) -> None:
        """Delete the notes with these ids: all of them or, if one is not there, none."""
        self._folder.notes.remove([note, *more])

    def forget(self, paths: PathLike | Iterable[PathLike] | None = None, *, missing: bool = False) -> list[str]:
        """Drop videos and all their tracks. Files and notes stay, and so does a video that has a copy elsewhere.

        Args:
            paths: Videos, or folders of them. Only `index` with a path adds them again.
            missing: Drop only those whose files are not there now; without `paths`, all such. If one comes back, any
                `index` adds it again.

        Returns:
            The paths that were dropped.

        Example:
            >>> dropped = library.forget("day one")
        """
        if missing:
            return forget_missing(self._folder, None if paths is None else as_paths(paths))
        if paths is None:
            raise UsageError("Name the videos or folders to forget, or give --missing.")
        return forget(self._folder, as_paths(paths))
