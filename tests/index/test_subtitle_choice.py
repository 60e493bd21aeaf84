"""Which subtitles are searched, which are the transcript, and when the sound is heard as well."""

import os

import av
import numpy as np
import pytest
from av.stream import Disposition

import timespot
from support.notes import saved
from support.videos import flat, scenes_video, write_video
from support.voice import soundtrack
from timespot.core.spans import SPEECH
from timespot.core.words import Word, as_rows, last_mark
from timespot.index.extractors import speech
from timespot.index.extractors.base import Hearing
from timespot.media.discovery.identity import VideoFile
from timespot.store.folder import LibraryFolder

ENGLISH = [(1, 2.5, "Anna opens the door"), (5, 7, "now I wash my hands")]
INDONESIAN = [(0.8, 2.8, "Anna membuka pintu"), (5, 7.2, "sekarang saya mencuci tangan")]
HEARD = ["what Whisper hears"]


def srt(cues):
    return "".join(f"1\n00:00:{a:06.3f} --> 00:00:{b:06.3f}\n{text}\n\n" for a, b, text in cues)


class English:
    def __init__(self, *options):
        self.languages = lambda sounds: ["en"] * len(sounds)


@pytest.fixture(autouse=True)
def _whisper_is_scripted(monkeypatch):
    """The voice detector is the real one."""
    monkeypatch.setattr(speech, "Whisper", English)
    monkeypatch.setattr(speech, "sentences", lambda _, stretches, path: [[Word(*stretches[0].voice, HEARD[0])]])


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return soundtrack(8, [(start, text) for start, _, text in ENGLISH], tmp_path_factory.mktemp("voice"))


@pytest.fixture
def talk(tmp_path, sound):
    return scenes_video(tmp_path / "talk.mp4", [("red", 8)], fps=1, sound=sound)


@pytest.fixture
def library(tmp_path, encoder):
    made = timespot.Library(tmp_path / "library")
    made.index(scenes_video(tmp_path / "other" / "mute.mp4", [("blue", 1)], fps=1), encoder=encoder)
    return made


def transcript(library, video):
    library.index(video)
    return [each.text for each in library.transcript(video)]


def texts(cues):
    return [text for *_, text in cues]


def found(library, words):
    return [round(moment.start) for moment in library.search(words, channels="speech", all=True) if moment.match]


def with_tracks(folder, tracks, sound=None):
    """Each is its cues, metadata and disposition."""

    def add(out, _):
        sources = [av.open(str(saved(folder / f"{n}.cues.srt", srt(track[0])))) for n, track in enumerate(tracks)]
        streams = [out.add_stream_from_template(source.streams[0]) for source in sources]
        for stream, (_, metadata, disposition) in zip(streams, tracks, strict=True):
            stream.metadata.update(metadata)
            stream.disposition = disposition
        for source, stream in zip(sources, streams, strict=True):
            with source:
                for packet in (packet for packet in source.demux() if packet.size):
                    packet.stream = stream
                    out.mux(packet)

    return write_video(folder / "talk.mkv", [flat(0)] * 8, fps=1, sound=sound, tweak=add)


def test_every_language_is_searched_and_the_spoken_one_is_the_transcript(library, talk):
    saved(talk.with_name("talk.en.srt"), srt(ENGLISH))
    assert transcript(library, talk) == texts(ENGLISH)
    saved(talk.with_name("talk.default.id.srt"), srt(INDONESIAN))
    assert transcript(library, talk) == texts(ENGLISH) and not library.index(talk).done
    assert ["".join(word[2] for word in line) for line in library.words(talk)] == texts(ENGLISH)
    assert [found(library, words) for words in ("wash my hands", "mencuci tangan", "Anna")] == [[5], [5], [1]]


def test_every_language_inside_a_file_is_searched(library, tmp_path, sound):
    forced = [(3, 4, "Kitchen, staff only")], {"language": "eng"}, Disposition.forced
    tracks = [forced, (INDONESIAN, {"language": "ind"}, Disposition.default), (ENGLISH, {"title": "English"}, 0)]
    assert transcript(library, with_tracks(tmp_path, tracks, sound)) == texts(ENGLISH)
    assert [found(library, words) for words in ("mencuci tangan", "staff only", "Anna")] == [[5], [3], [1]]


def test_a_correction_replaces_the_track_that_it_was_made_from(library, tmp_path):
    saved(tmp_path / "talk.srt", srt(ENGLISH).replace("door", "hatch"))
    assert transcript(library, with_tracks(tmp_path, [(ENGLISH, {}, 0)]))[0] == "Anna opens the hatch"
    assert not found(library, '"door"')


def test_a_translation_alone_leaves_the_speech_searchable(library, talk):
    saved(talk.with_name("talk.id.srt"), srt(INDONESIAN))
    assert transcript(library, talk) == texts(INDONESIAN)
    assert found(library, HEARD[0]) == [1]


NOT_SPEECH = {
    "speed": [(n, n + 1, f"{40 + n} km/h") for n in range(8)],
    "unknown log": [(n, n + 1, f"Heading north on Harbour Road, depth {n} m") for n in range(8)],
    "NMEA": [(n, n + 1, f"$GPRMC,12351{n},A,4807.038,N,01131.000,E*6{'ABCDEF01'[n]}") for n in range(8)],
    "chapters": [(0, 4, "Intro"), (4, 8, "Washing")],
    "signs": [(0, 1.2, "Kitchen, staff only"), (3, 4, "No smoking")],
    "sounds": [(0, 4, "♪♪"), (4, 8, "[Upbeat music goes on playing in the background]")],
}


@pytest.mark.parametrize("kind", NOT_SPEECH)
def test_subtitles_that_are_not_speech_do_not_displace_it(library, talk, kind):
    saved(talk.with_suffix(".srt"), srt(NOT_SPEECH[kind]))
    assert transcript(library, talk) == HEARD


@pytest.mark.parametrize("track", [(NOT_SPEECH["unknown log"], {}, 0), (ENGLISH, {"title": "Commentary"}, 0)])
def test_nor_do_they_from_inside_the_file(library, tmp_path, sound, track):
    assert transcript(library, with_tracks(tmp_path, [track], sound)) == HEARD
    assert not found(library, "Harbour Road")


def test_a_newer_log_does_not_hide_real_subtitles(library, talk):
    os.utime(saved(talk.with_suffix(".vtt"), srt(ENGLISH)), (0, 0))
    saved(talk.with_suffix(".srt"), srt(NOT_SPEECH["speed"]))
    assert transcript(library, talk) == texts(ENGLISH)


def test_exported_chapters_are_not_speech(library, tmp_path):
    video = scenes_video(tmp_path / "a.mp4", [("red", 8)], fps=1)
    library.index(video)
    timespot.export(library.search("red", video=video), tmp_path / "a.srt", force=True)
    assert "red" in (tmp_path / "a.srt").read_text() and transcript(library, video) == []


def test_without_whisper_partial_subtitles_serve_until_it_comes(library, talk, monkeypatch):
    def missing(*options):
        raise speech.NoWhisper("There is no network.")

    saved(talk.with_suffix(".srt"), srt(NOT_SPEECH["signs"]))
    with monkeypatch.context() as patch:
        patch.setattr(speech, "Whisper", missing)
        assert transcript(library, talk) == texts(NOT_SPEECH["signs"])
    assert transcript(library, talk) == HEARD and found(library, "no smoking") == [3]


@pytest.mark.parametrize(
    ("beside", "hearing", "is_kept"),
    [("-", None, False), ("-", Hearing(), False), ("-", Hearing(language="de"), True), ("a" * 22, None, True)],
    ids=["a track inside", "heard by default", "heard with options", "subtitles beside another copy"],
)
def test_a_track_of_0_2_is_made_again_unless_that_would_lose_something(library, talk, beside, hearing, is_kept):
    library.index(talk)
    tracks, content = LibraryFolder(library.path).tracks(SPEECH), library.video(talk).content
    tracks.write(content, as_rows([[Word(1, 2, "old")]], 8, f"{beside} {speech._digest(hearing) if hearing else '-'}"))
    assert transcript(library, talk) == (["old"] if is_kept else HEARD)
    assert not library.index(talk).done


def test_a_resumed_transcription_has_its_subtitles_once(talk):
    saved(talk.with_name("talk.id.srt"), srt(INDONESIAN))
    extractor, file = speech.SpeechExtractor("", "auto", 0), VideoFile.of(talk)
    first, *rest = (block.rows for block in extractor.blocks(file, ()))
    assert extractor.can_resume(file, [first]) and last_mark(first)[0] == 0
    assert np.array_equal(np.concatenate([b.rows for b in extractor.blocks(file, [first])]), np.concatenate(rest))
