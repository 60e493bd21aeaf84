"""The library as programs see it. It only delegates."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import Any, Literal, get_args

import numpy as np
from PIL import Image

from timespot.api.collections import Collections
from timespot.api.export_notes import write_notes
from timespot.api.exports import Clip, write_clips
from timespot.api.indexing import Indexing
from timespot.api.media import Media, held_by, indexed_file, sheet_of
from timespot.api.moving import Moved, move_notes
from timespot.api.outline import Outline
from timespot.api.results import Answer, Results
from timespot.api.runs import Runs, lists_for
from timespot.api.step_lists import StepLists
from timespot.api.trash import Trash
from timespot.api.videos import IndexedVideo, Place, State, VideoName, described, entry_of, forget_content, path_of
from timespot.core.arguments import public_class
from timespot.core.encoder import Precision
from timespot.core.errors import TimespotError, UsageError
from timespot.core.files import PathLike, as_path, as_paths
from timespot.core.model_folder import CONFIG
from timespot.core.outputs import Output
from timespot.core.progress import Progress, Report, silent
from timespot.core.spans import SPEECH, Span
from timespot.core.words import Utterance, timed_lines
from timespot.exporting.subtitles import write_transcript
from timespot.index.extractors.base import Hearing
from timespot.index.forgetting import forget, forget_missing
from timespot.index.restoring import Restored, restore
from timespot.index.update import Options, update
from timespot.index.watching import watch
from timespot.media.audio.sound import check_decodable
from timespot.media.decode.sample import frame_at
from timespot.media.discovery.walk import recording_order
from timespot.notes.attach import NoteSource, placed_notes, typed_bounds
from timespot.notes.step_lists import as_steps
from timespot.search import (
    MAX_BUDGET,
    ZERO_SHOT,
    Model,
    Pointer,
    Searcher,
    Steps,
    When,
    check_request,
    grounder_for,
    load_model,
)
from timespot.store import backup
from timespot.store.catalogue import by_content, one_each
from timespot.store.collections import Kept
from timespot.store.folder import LibraryFolder
from timespot.store.notes import Note


@public_class
class Library:
    """A folder of indexed videos.

    Keep one open to search repeatedly: it holds what it has loaded, and sees what other processes add.
    A video may be named by its path or by the end of it, with or without the suffix, or by its `id`. Whatever a user
    can put right is raised as `TimespotError`.

    Args:
        path: The folder. By default the one that TIMESPOT_LIBRARY names, or else the user's own.

    Attributes:
        collections: Its `Collections` of chosen moments.
        step_lists: Its `StepLists`, with their corrections.
        trash: Its `Trash`.
        indexing: What it indexes, and `Indexing` in the background.

    Example:
        >>> library = timespot.Library()
        >>> report = library.index("footage")
    """

    def __init__(self, path: PathLike | None = None) -> None:
        self._folder = LibraryFolder(path)
        self._searcher = Searcher(self._folder)
        self.collections, self.indexing = Collections(self._folder), Indexing(self._folder)
        self.step_lists, self.trash = StepLists(self._folder, self._searcher), Trash(self._folder, self._searcher)

    @property
    def path(self) -> Path:
        """The library's folder."""
        return self._folder.path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def encoder(self) -> str | None:
        """The encoder whose features it holds; None until something is indexed."""
        return self._folder.encoder

    def index(
        self,
        paths: PathLike | Iterable[PathLike] | None = None,
        *,
        encoder: str | None = None,
        stride: float | None = None,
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
            encoder: A model's id or folder, EgoVLP's checkpoint, or the name of an installed encoder. By default the
                library's, or SigLIP 2 for a new library.
            stride: For a new library, the seconds from one row of features to the next. By default the encoder's own.
            precision: "auto" is the fastest here, and may blend rows that hardly change; or "int8", "half" or "fp32".
            channels: Which of "picture", "speech" and "screen" to index. The library remembers them; at first they
                are picture and speech.
            narration: Whether the speech in these files and folders describes what is being done, and so teaches as
                notes do. The library remembers that too.
            speech_model: A Whisper id or folder. The library remembers this and the next two for these files and
                folders, and redoes a transcript there that was made with others. An empty one takes a choice back.
            language: A code such as "de". By default Whisper detects it in each stretch of voice.
            words: Names and terms, with commas between, as Whisper should spell them.
            quick: Stop after the first pass, which takes about one picture in eight and makes the videos searchable.
            progress: Called with what is being done, how much is done, and the total.

        Returns:
            What became of each video. A bad one is reported there, not raised.

        Example:
            >>> library.index("footage").failed
            {}
        """
        options = Options(
            encoder, precision, channels, narration, Hearing(speech_model, language, words), quick, stride
        )
        return self._update(None if paths is None else as_paths(paths), options, progress)

    def _update(self, paths: Sequence[Path] | None, options: Options, progress: Progress) -> Report:
        report = update(self._folder, paths, options, progress)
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

        def index(batch: Sequence[Path], progress: Progress = silent, **given: Any) -> Report:
            return self._update(batch, Options(**given, named=False), progress)

        return watch(self._folder, as_paths(paths), index, options, stop or Event())

    def search(
        self,
        sentence: str = "",
        *,
        like: Pointer | Iterable[Pointer] = (),
        unlike: Pointer | Iterable[Pointer] = (),
        channels: str | Iterable[str] | None = None,
        video: VideoName | Iterable[VideoName] | None = None,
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
        judge: str | None = None,
        judge_model: str | None = None,
        progress: Progress = silent,
    ) -> Results:
        """Find the moments that fit a sentence, some examples, or both. The library's notes are used at once.

        Args:
            sentence: A description or a question. Its English words about time act as the arguments below.
            like: Up to 32 examples of what is wanted. Each is a picture file, "VIDEO@START-END", "VIDEO@TIME" for
                one frame, a `Moment`, or (video, start, end).
            unlike: Examples of what is not.
            channels: Which of "picture", "speech", "screen", "notes" and "descriptions" to go by. By default all, but
                a model from `train` goes without the notes.
            video: Search only this video or folder, or these.
            top: How many moments to give at most, up to 1,000.
            model: "zero-shot", a folder that `train` or `teach` wrote, or a loaded model.
            all: Give each occurrence once, however many there are, instead of the `top` best spans.
            closer: Look again at the best candidates in the videos themselves, for small and brief things.
            budget: The seconds that a judge may take, by default 60; that `closer` may, by default 30; and that may go
                on encoding more of videos that have had only a quick pass, by default 10.
            order: "first" or "last" gives the matches by recording time. By default the best leads.
            after: Search only after this event: a sentence, or a place as for `like`. With nothing else to look for,
                the answer is the stretch that follows it.
            before: Likewise.
            since: A date, with or without a time, such as "2026-03-01" or "yesterday"; or a `date` or `datetime`.
            until: Likewise. A day is included whole.
            literal: Read no words of the sentence as time.
            judge: What looks at the best candidates: the address of an OpenAI-compatible server, or "off". By
                default the one that TIMESPOT_JUDGE names, or that `set_judge` has remembered.
            judge_model: Its model, if the server has several.
            progress: As for `index`, while the judge works. A `Monitor` also gets its verdicts, and can stop it.

        Returns:
            A list of moments: at least one where the picture is searched, unless no footage is from the time asked
            for. `match` says whether each is likely right, the list's `verdict` whether it happened at all, and its
            `understood` how the question was read.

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
        video, calls = self._paths(video), self._searcher.calls(judge, judge_model, budget, progress)
        options: dict[str, Any] = {"like": like, "unlike": unlike, "channels": channels, "video": video, "top": top}
        options |= {"model": model, "all": all, "closer": closer, "budget": budget, "order": order, "after": after}
        options |= {"before": before, "since": since, "until": until, "literal": literal}
        return Results(sentence, *self._searcher.search(sentence, calls, **options))

    def ask(
        self,
        question: str,
        *,
        channels: str | Iterable[str] | None = None,
        video: VideoName | Iterable[VideoName] | None = None,
        top: int = 3,
        model: PathLike | Model = ZERO_SHOT,
        budget: float | None = None,
        order: str | None = None,
        after: Pointer | None = None,
        before: Pointer | None = None,
        since: When | None = None,
        until: When | None = None,
        literal: bool = False,
        judge: str | None = None,
        judge_model: str | None = None,
        progress: Progress = silent,
    ) -> Answer:
        """Answer a question in words. The arguments are as for `search`.

        A reliable judge words the answer from the best moments' frames, speech, text, notes and recording times, as far
        as `channels` allows. Without one, it quotes the best of those words, if they are likely to be meant.
        "Where did I leave…" and the like mean the last time.

        Example:
            >>> note = library.add_note("day one", "I put the red mug on the shelf", 6, 11)
            >>> library.ask("where did I put the red mug?").answer
            'I put the red mug on the shelf'
            >>> library.remove_note(note.id)
        """
        video, calls = self._paths(video), self._searcher.calls(judge, judge_model, budget, progress)
        options: dict[str, Any] = {"channels": channels, "video": video, "top": top, "model": model, "budget": budget}
        options |= {"order": order, "after": after, "before": before, "since": since, "until": until}
        return Answer(question, *self._searcher.ask(question, calls, literal=literal, **options))

    def _paths(self, videos: VideoName | Iterable[VideoName] | None) -> list[PathLike] | None:
        names = [videos] if isinstance(videos, str | os.PathLike | int) else videos
        return None if names is None else [path_of(self._folder, name) for name in names]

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
        video: VideoName,
        steps: PathLike | Sequence[str],
        *,
        model: PathLike | Model = ZERO_SHOT,
        channels: str | Iterable[str] | None = None,
        in_order: bool = False,
        judge: str | None = None,
        judge_model: str | None = None,
        budget: float | None = None,
        progress: Progress = silent,
    ) -> Steps:
        """Find when each step of a recipe, checklist or procedure began and ended.

        Args:
            video: The one video in which they were done.
            steps: Up to 500 sentences in their order, or a text file with one a line, numbered or not.
            channels: "picture" leaves the notes out.
            in_order: Place no step out of the list's order. The other arguments are as for `search`.

        Returns:
            One `Step` for each, in the list's order, and the list's `verdict`. They do not overlap, and a skipped one
            has no times.

        Example:
            >>> mug, door = library.steps("day one", ["take the red mug", "open the blue door"])
            >>> round(door.end - door.start)
            8
        """
        sentences, entry = as_steps(steps), self._folder.videos.named(path_of(self._folder, video))
        options: dict[str, Any] = {"model": model, "channels": channels, "in_order": in_order, "progress": progress}
        options |= {"judge": judge, "judge_model": judge_model, "budget": budget}
        return self._searcher.steps({entry: sentences}, **options)[0]

    def runs(
        self,
        videos: VideoName | Iterable[VideoName] | Mapping[Any, PathLike | Sequence[str]],
        steps: PathLike | Sequence[str] | None = None,
        *,
        model: PathLike | Model = ZERO_SHOT,
        channels: str | Iterable[str] | None = None,
        in_order: bool = False,
        judge: str | None = None,
        judge_model: str | None = None,
        budget: float | None = None,
        progress: Progress = silent,
    ) -> Runs:
        """Place a procedure's steps in several recordings of it, and compare their lengths. The runs teach each other.

        Args:
            videos: Videos or folders. Where their lists differ, a mapping from each to its own, and no `steps`.
            budget: The seconds that a judge may take for each video. The other arguments are as for `steps`.

        Example:
            >>> runs = library.runs("footage", ["a green field", "a blue door"])
            >>> len(runs), runs.steps[0].text
            (2, 'a green field')
        """
        lists = [(path_of(self._folder, name), sentences) for name, sentences in lists_for(videos, steps)]
        options: dict[str, Any] = {"model": model, "channels": channels, "in_order": in_order, "progress": progress}
        options |= {"judge": judge, "judge_model": judge_model, "budget": budget}
        return Runs(self._searcher.steps(self._searcher.by_video(lists), **options))

    def outline(
        self,
        video: VideoName | Iterable[VideoName] | None = None,
        *,
        since: When | None = None,
        until: When | None = None,
        describe: bool = False,
        judge: str | None = None,
        judge_model: str | None = None,
        budget: float | None = None,
        progress: Progress = silent,
    ) -> Outline:
        """Cut footage into chapters where the activity, the place or the topic changes. It needs no video file.

        Args:
            video: A video or folder, or several. By default, all that `since` and `until` leave.
            describe: Have the judge write a sentence for each chapter. Those are kept, and `search` finds them.
            budget: The seconds that it may take for that, by default an hour. The rest is as for `search`.

        Example:
            >>> [(chapter.start, chapter.end) for chapter in library.outline("day one")][1]
            (6.0, 11.0)
        """
        budget = MAX_BUDGET if budget is None else budget
        calls = self._searcher.calls(judge, judge_model, budget, progress, needed=True) if describe else None
        return Outline(self._searcher.outline(self._paths(video), since, until, calls, progress))

    def curve(self, sentence: str, video: VideoName, *, model: PathLike | Model = ZERO_SHOT) -> np.ndarray:
        """How well the picture fits a sentence, all along one video. The arguments are as for `search`.

        Returns:
            An (n, 2) array of seconds and scores from 0 to 1.

        Example:
            >>> times, scores = library.curve("a red mug", "day one").T
        """
        return self._searcher.curve(sentence, path_of(self._folder, video), model)

    def thumbnail(self, video: VideoName, time: float, *, size: int = 320) -> Image.Image:
        """The frame on show at a time, upright and in standard dynamic range.

        Args:
            video: One whose file is there.
            time: Seconds.
            size: The most pixels on its longer side.

        Example:
            >>> library.thumbnail("day one", 8).save("mug.jpg")
        """
        return frame_at(indexed_file(entry_of(self._folder, video)).path, time, size)

    def sheet(self, video: VideoName, start: float, end: float, *, frames: int = 8) -> Image.Image:
        """A contact sheet: up to 100 small frames, spread evenly from `start` to `end`, each under its second.

        Example:
            >>> library.sheet("day one", 4, 13).save("mug.jpg")
        """
        return sheet_of(indexed_file(entry_of(self._folder, video)), Span(start, end), frames)

    def media(self, video: VideoName) -> Media:
        """A video's file, with posters and previews for a player. It must be there, and hold what was indexed.

        Example:
            >>> timespot.probe(library.media("day one").preview(6, 11)).duration
            5.0
        """
        file = indexed_file(entry := entry_of(self._folder, video))
        media = Media(entry.path, entry.fingerprint, file.duration, file.width, file.height, file.plays_in_browser)
        return held_by(self._folder, media)

    def transcript(self, video: VideoName, out: PathLike | None = None, *, force: bool = False) -> list[Utterance]:
        """What is said in a video, sentence by sentence, or its subtitles.

        Args:
            video: One that has been indexed with the channel "speech".
            out: A file to write it to as well: .srt, .vtt or .txt.
            force: Replace `out` even if this call did not write it, or it has changed since.

        Example:
            >>> library.transcript("day one")
            []
        """
        entry = entry_of(self._folder, video)
        if entry.state() == "changed" or not self._folder.tracks(SPEECH).has(entry.fingerprint):
            raise TimespotError(f"{entry.path} has no up-to-date transcript. Index it with the channel speech.")
        utterances = self._folder.utterances(SPEECH, entry.fingerprint)
        if not utterances and entry.state() != "missing":
            check_decodable(indexed_file(entry))
        if out is not None:
            places = by_content(self._folder.catalogue.entries())[entry.fingerprint]
            write_transcript(utterances, Path(out), force, (place.path for place in places))
        return utterances

    def words(self, video: VideoName) -> list[list[tuple[float, float, str]]] | None:
        """The transcript's lines, each a list of its words' start, end and text. None until the video is heard."""
        rows = self._folder.tracks(SPEECH).mapped(entry_of(self._folder, video).fingerprint)
        return None if rows is None else [list(line) for line in timed_lines(rows)]

    def video(self, name: VideoName) -> IndexedVideo:
        """The one video that a path, the end of one, or an id means."""
        return described(self._folder, [entry_of(self._folder, name)])[0]

    def videos(self, state: State | Literal["all"] = "ready") -> list[IndexedVideo]:
        """The videos, each once, by folder and in the order in which a camera numbers them.

        Args:
            state: One that `IndexedVideo` lists, or "all". By default, the fully indexed ones.

        Example:
            >>> [video.state for video in library.videos("all")]
            ['ready', 'ready']
        """
        if state not in ("all", *get_args(State)):
            raise UsageError(f"Choose among the states all, {', '.join(get_args(State))}; not {state!r}.")
        catalogue = self._folder.catalogue
        placed = sorted(one_each(catalogue.entries()), key=lambda entry: recording_order(Path(entry.path)))
        every = described(self._folder, placed) + described(self._folder, catalogue.displaced())
        return [video for video in every if state in ("all", video.state)]

    def places(self) -> dict[str, Place]:
        """The video at each path that a moment or a note may name, copies included. It is quicker than `videos`."""
        return {entry.path: Place(entry.id, entry.fingerprint) for entry in self._folder.catalogue.entries()}

    def folders(self) -> list[str]:
        """The folders that `index` and `watch` look through."""
        return list(self._folder.settings.folders)

    def notes(self) -> list[Note]:
        """Every stored note, by video and time."""
        return self._folder.notes.all()

    def add_note(
        self,
        video: VideoName,
        text: str,
        start: float | str,
        end: float | str | None = None,
        *,
        replace: int | Note | None = None,
    ) -> Note:
        """Store a note. It is on disk when this returns, and the next search uses it.

        Args:
            video: The video that it is about.
            text: What happens.
            start: Seconds, text such as "1:05", or timecode. Without an `end`, a rough timestamp.
            end: Likewise.
            replace: The id of a note that this one takes the place of; or that `Note` as it was last seen. If its words
                or times have since been changed both there and here, that raises an error of the kind "conflict".

        Example:
            >>> note = library.add_note("day one", "I put down the mug", 6, 11)
            >>> library.remove_note(note.id)
        """
        self._folder.videos.check_takes_notes(entry := self._folder.videos.named(path_of(self._folder, video)))
        note = self._folder.notes.save(entry, text, *typed_bounds(entry, start, end), replace)
        self._searcher.prepare_notes()
        return note

    def add_notes(self, notes: Iterable[tuple[VideoName, str, float, float | None]]) -> list[Note]:
        """Store each (video, text, start, end) that is not there yet, and give those. If one is bad, none is stored."""
        placed = [(entry_of(self._folder, video), text, start, end) for video, text, start, end in notes]
        for entry in {note[0] for note in placed}:
            self._folder.videos.check_takes_notes(entry)
        new = self._folder.notes.save_new(placed)
        self._searcher.prepare_notes()
        return new

    def import_notes(
        self,
        notes: NoteSource | Iterable[NoteSource],
        *,
        video: VideoName | None = None,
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
        sounds = {entry.path for entry in self._folder.videos.searchable() if not entry.has_picture}
        entries = [entry for entry in self._folder.catalogue.entries() if entry.path not in sounds]
        video = None if video is None else path_of(self._folder, video)
        placed = placed_notes(
            notes, entries, video=video, timecode_start=timecode_start, known=self._folder.identities.all()
        )
        new = self._folder.notes.save_new(placed) if placed else []
        self._searcher.prepare_notes()
        return new

    def remove_note(self, note: int, *more: int) -> None:
        """Move the notes with these ids to the trash: all of them or, if one is not there, none."""
        self._folder.notes.remove([note, *more], self._folder.trash.put_notes)
        self._searcher.prepare_notes()

    def move_notes(self, old: VideoName, new: VideoName, *, shift: float = 0.0) -> Moved:
        """Attach one video's notes, kept moments and steps to another, such as a re-encoded or trimmed copy of it.

        A file that was only renamed, retagged, remuxed or finished by its recorder needs none of this.

        Args:
            old: Where they are now: a note's `video` or its `fingerprint`. The footage need not be in the library.
            new: A video of the library.
            shift: Seconds to add to each time: -10 if the first ten seconds were cut off. What would then lie
                outside the new video stays with the old.

        Example:
            >>> note = library.add_note("day one", "I put down the mug", 6, 11)
            >>> library.move_notes("day one", "two", shift=-2)
            Moved(notes=1, moments=0, left=0)
            >>> library.remove_note(note.id)
        """
        source = entry_of(self._folder, old) if isinstance(old, int) else old
        return move_notes(self._folder, source, entry_of(self._folder, new), shift)

    def backup(self, out: PathLike, *, force: bool = False) -> None:
        """Write one zip of all that cannot be computed again: notes, collections, lists of steps, models and settings.

        It also says what was forgotten. It holds no tracks, but a taught model has its videos' features and narrations.
        Only its owner can read it. The library may be in use meanwhile.

        Args:
            out: The file.
            force: Replace `out` even if it is not an earlier backup, unchanged.

        Example:
            >>> library.backup("library.zip")
        """
        output = Output(as_path(out), "backup", force).check()
        if not any(self.path.glob("*.sqlite")) and not self.folders():
            raise TimespotError(f"The library {self.path} has nothing to back up yet.", kind="empty-library")
        with self._folder.writing(), output.writing():
            backup.write(output.path, backup.take(self._folder))

    def restore(self, file: PathLike | None = None, *, roots: Iterable[PathLike] | None = None) -> Restored:
        """Merge a backup into this library. No note is deleted or doubled, and a damaged one changes nothing.

        Its notes find their footage once that is indexed, wherever it lies, and what it had forgotten is forgotten
        here too. If this library's own notes or collections are damaged, what is whole in them is saved first; without
        a `file`, that is all that is done. Given `roots`, as for a file that was uploaded, it adds only the folders
        that lie in those, and takes on no speech model or other encoder that the backup names.

        Example:
            >>> library.backup("library.zip")
            >>> library.restore("library.zip").notes
            0
        """
        allowed = None if roots is None else [os.path.realpath(root) for root in roots]
        with self.indexing.interrupted():
            return restore(self._folder, None if file is None else as_path(file), allowed)

    def export_notes(
        self,
        out: PathLike,
        *,
        video: VideoName | Iterable[VideoName] | None = None,
        pad: float = 0.0,
        force: bool = False,
        progress: Progress = silent,
    ) -> list[str]:
        """Write the notes, by video and time. The other arguments, and what it returns, are as for `export`.

        Args:
            out: A .csv file has the notes as they are stored, and `import_notes` and `teach` read it. In any other
                format of `timespot.export` each is a clip, and one with only a timestamp gets bounds from the picture.
            video: Only the notes on this video or folder, or these.

        Example:
            >>> note = library.add_note("day one", "I put down the mug", 8)
            >>> library.export_notes("notes.fcpxml", video="day one")
            []
            >>> library.remove_note(note.id)
        """
        return write_notes(self._folder, self._paths(video), Path(out), pad, force, progress)

    def export(
        self,
        clips: Iterable[Clip | Kept],
        out: PathLike,
        *,
        title: str = "",
        pad: float = 0.0,
        force: bool = False,
        progress: Progress = silent,
    ) -> list[str]:
        """As `timespot.export`, for a collection's moments or other clips of the library's videos.

        Returns:
            The files that a timeline, a storyboard or a reel left out, because they are missing or have changed.

        Example:
            >>> library.export([timespot.Clip("day one", 6, 11, "the mug")], "chosen.srt")
            []
        """
        return write_clips(self._folder, clips, Path(out), title, pad, force, progress)

    def models(self) -> dict[str, Path]:
        """The folders in the library's own `models`, by name. The viewer offers those, and teaches to there."""
        return {path.parent.name: path.parent for path in sorted(self._folder.models.glob(f"*/{CONFIG}"))}

    def load_model(self, model: PathLike | Model) -> Model:
        """As `timespot.load_model`, but one that does not suit the library's features is refused at once."""
        loaded = load_model(model)
        if self.encoder:
            grounder_for(loaded, self.encoder, self._folder.stride, f"the library {self.path}")
        return loaded

    def revisions(self) -> dict[str, str]:
        """Marks that change when the "library" (videos, settings, models), "notes", "collections" or "steps" do."""
        folder = self._folder
        videos = [(entry, entry.coarse, entry.state()) for entry in folder.videos.entries()]
        present = [path for path in self.folders() if Path(path).is_dir()]
        about = videos, len(folder.tracks(SPEECH).stamps()), folder.settings, present, self.models()
        mark = hashlib.sha256(ascii(about).encode()).hexdigest()[:16]
        notes, collections = folder.notes.database.revision(), folder.collections.database.revision()
        steps = folder.step_lists.database.revision()
        return {"library": mark, "notes": f"{mark}-{notes}", "collections": collections, "steps": steps}

    def forget(
        self,
        paths: VideoName | Iterable[PathLike] | None = None,
        *,
        missing: bool = False,
        keep: PathLike | Iterable[PathLike] = (),
    ) -> list[str]:
        """Drop videos and all their tracks. Files and notes stay, and so does a video that has a copy elsewhere.

        Once it returns, nothing of their words or pictures is left in the library, its models or its previews, and
        nothing about them in the trash.

        Args:
            paths: Videos, or folders of them; or one video's id, which means its copies too. Only `index` with the name
                of that file, or of that folder, adds them again.
            missing: Drop only those whose files are not there now; without `paths`, all such. If one comes back, any
                `index` adds it again.
            keep: Folders inside the `paths` that stay, with their videos.

        Returns:
            The paths that were dropped.

        Example:
            >>> dropped = library.forget("day one")
        """
        if paths is None and not missing:
            raise UsageError("Name the videos or folders to forget, or give --missing.")
        if keep and (missing or isinstance(paths, int)):
            raise UsageError("`keep` goes only with folders to forget, and not with `missing` or an id.")
        with self.indexing.interrupted():
            if isinstance(paths, int):
                dropped = forget_content(self._folder, entry_of(self._folder, paths).fingerprint, missing=missing)
            elif missing:
                dropped = forget_missing(self._folder, None if paths is None else as_paths(paths))
            else:
                dropped = forget(self._folder, as_paths(paths or ()), as_paths(keep))
        self._searcher.prepare_notes()
        return dropped
