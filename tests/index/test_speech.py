"""Transcribing, with a real Whisper and a synthesised voice; and subtitles, which stand in for it."""

import json
import shutil
import wave
from functools import cache

import av
import faster_whisper
import numpy as np
import pytest

import timespot
from support.videos import RATE, flat, scenes_video, write_tracks, write_video
from support.voice import kitchen_noise, soundtrack
from timespot import TimespotError
from timespot.core.terms import terms_of
from timespot.core.words import Word, as_rows, utterances_in
from timespot.models.speech import transcribe as speech
from timespot.models.speech import vad
from timespot.models.speech.whisper import Heard, Whisper

LINES = [(2, "I open the door"), (9, "now I wash my hands"), (16, "I close the window")]
SRT = "1\n00:00:01,000 --> 00:00:03,500\n<i>Hello</i>\nthere\n\n2\n00:00:05,000 --> 00:00:06,000\nR&D café\n"
CUES = [(1, 3.5, "Hello there"), (5, 6, "R&D café")]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return soundtrack(20, LINES, tmp_path_factory.mktemp("voice"))


@pytest.fixture(scope="module", autouse=True)
def _each_sound_is_heard_once():
    """Whisper is loaded once, and gives the same words for the same sound."""
    heard, hear = {}, Whisper.__call__

    def remembering(self, windows, language):
        if (key := (language, *(window.tobytes() for window in windows))) not in heard:
            heard[key] = hear(self, windows, language)
        return heard[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Whisper, "__call__", remembering)
        patch.setattr("faster_whisper.WhisperModel", cache(faster_whisper.WhisperModel))
        yield


@pytest.fixture
def library(tmp_path, encoder):
    made = timespot.Library(tmp_path / "library")
    made.index(scenes_video(tmp_path / "mute.mp4", [("red", 2)]), encoder=encoder)
    return made


def cues(library, video):
    return [(each.start, each.end, each.text) for each in library.transcript(video)]


def assert_heard(utterances, lines=LINES):
    assert [each.start for each in utterances] == pytest.approx([time for time, _ in lines], abs=0.5)
    for each, (time, said) in zip(utterances, lines, strict=True):
        assert said.split()[-1] in each.text.lower() and time + 0.8 < each.end < time + 3


def write_sounds(path, *tracks, codec="aac", picture=False):
    with av.open(str(path), "w") as out:
        video = out.add_stream("mpeg4", rate=1, width=64, height=48) if picture else None
        streams = [out.add_stream(codec, rate=RATE, layout="mono") for _ in tracks]
        for _ in range(len(tracks[0]) // RATE if video else 0):
            out.mux(video.encode(av.VideoFrame.from_ndarray(flat(0))))
        for stream, track in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(track.astype(np.float32)[None], "fltp", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            out.mux(stream.encode(frame) + stream.encode(None))
        out.mux(video.encode(None) if video else [])
    return path


def test_speech_is_indexed_after_all_pictures_and_found_by_its_words(library, tmp_path, sound, cli):
    for name, colour in (("a", "blue"), ("b", "green")):
        scenes_video(tmp_path / "new" / f"{name}.mp4", [(colour, 20)], sound=sound * (name == "a"))
    labels = []
    library.index(tmp_path / "new", progress=lambda label, *_: labels.append(label))
    assert labels.index("Transcribing a.mp4") > labels.index("Indexing b.mp4")
    assert_heard(library.transcript("a"))
    assert library.transcript("b") == [] and not library.index(tmp_path / "new").done
    first = cli("search", "when do I say wash my hands?", "--library", library.path, "--json").json["moments"][0]
    assert first["match"] and first["start"] == pytest.approx(9, abs=0.5)
    assert first["evidence"][0]["channel"] == "speech" and "hands" in first["evidence"][0]["text"]


def test_a_sentence_of_a_second_language_is_heard_in_that(library, tmp_path, sound):
    french = soundtrack(9, [(4, "Je voudrais un café et un croissant, s'il vous plaît")], tmp_path, "fr")
    library.index(write_sounds(tmp_path / "a.wav", np.concatenate([sound, french]), codec="pcm_s16le"))
    assert_heard(library.transcript("a")[:3])
    heard = library.transcript("a")[3].text
    assert "caf" in heard and {"je", "vous"} <= set(terms_of(heard))  # its spelling varies with the processor


def test_speech_after_the_last_frame_is_found(library, tmp_path, sound):
    library.index(write_tracks(tmp_path / "a.mkv", [{"sound": sound, "codec": "flac"}], seconds=3))
    assert_heard(library.transcript("a"))
    assert library.search("close the window")[0].start == pytest.approx(16, abs=0.5)


def test_each_voice_is_found_on_whichever_track_has_it(library, tmp_path, sound, rng):
    early = np.arange(len(sound)) < 8 * RATE
    tracks = kitchen_noise(20, rng), sound * early, sound * ~early
    library.index(write_sounds(tmp_path / "a.mp4", *tracks, picture=True))
    assert_heard(library.transcript("a"))


def test_a_quick_reply_on_another_track_is_kept(library, tmp_path):
    lines = [(1, "I open the door"), (2.7, "now I wash my hands")]
    library.index(write_sounds(tmp_path / "a.m4a", *(soundtrack(6, [line], tmp_path) for line in lines)))
    assert {"door", "hands"} <= set(terms_of(" ".join(each.text for each in library.transcript("a"))))


def test_every_channel_of_a_field_recorder_is_heard(library, tmp_path, sound):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((8, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.outer(sound, np.arange(8) == 3) * 32767).astype("<i2").tobytes())
    library.index(tmp_path / "a.wav")
    assert_heard(library.transcript("a"))


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.wav", "pcm_s16le"), ("a.m4a", "aac")])
def test_a_recording_of_sound_is_indexed_searched_and_cut(library, tmp_path, sound, name, codec):
    (tmp_path / "new").mkdir()
    path = write_sounds(tmp_path / "new" / name, sound, codec=codec)
    assert library.index(tmp_path / "new").done == library.index(tmp_path / "new").unchanged == [str(path)]
    assert [each.path for each in library.videos("words")] == [str(path)] and len(library.videos()) == 1
    first = library.search("close the window", video=name)[0]
    assert first.match and first.start == pytest.approx(16, abs=0.5)
    with av.open(str(timespot.cut(first.video, 16, 18, tmp_path / "clip.m4a"))) as clip:
        assert clip.duration / av.time_base == pytest.approx(2, abs=0.1)


def test_a_stopped_transcription_resumes_and_cuts_no_sentence(library, tmp_path, sound, monkeypatch):
    monkeypatch.setattr(vad, "_BLOCK", 10 * RATE)  # ends inside the second sentence
    video, windows, hear = scenes_video(tmp_path / "a.mp4", [("red", 20)], sound=sound), [], Whisper.__call__
    monkeypatch.setattr(
        Whisper, "__call__", lambda self, given, language: windows.extend(given) or hear(self, given, language)
    )

    def stop(label, done, total):
        if label.startswith("Transcribing") and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.index(video, progress=stop)
    assert len(library.videos()) == 2 and len(windows) == 1
    subtitled = timespot.Library(shutil.copytree(library.path, tmp_path / "copy"))
    (tmp_path / "a.srt").write_text("".join(f"1\n00:00:{at:02},0 --> 00:00:{at + 2:02},0\n{s}\n\n" for at, s in LINES))
    subtitled.index(video)
    assert [(start, text) for start, _, text in cues(subtitled, "a")] == LINES, (
        "what was heard before the subtitles came is dropped"
    )
    (tmp_path / "a.srt").unlink()
    library.index(video)
    assert_heard(library.transcript("a"))
    assert not any(np.array_equal(windows[0], later) for later in windows[1:])


def test_without_the_speech_model_pictures_work_and_one_line_says_why(library, tmp_path, sound, cli, monkeypatch):
    for name, colour in (("a", "blue"), ("b", "green")):
        scenes_video(tmp_path / "new" / f"{name}.mp4", [(colour, 20)], sound=sound)
    with monkeypatch.context() as patch:
        patch.setenv("TIMESPOT_SPEECH_MODEL", str(tmp_path / "nowhere"))
        outcome = cli("index", tmp_path / "new", "--library", library.path)
    assert outcome.status == 0 and outcome.err.count("Speech is not transcribed") == 1
    assert library.search("blue")[0].video.endswith("a.mp4")
    assert len(library.index(tmp_path / "new").done) == 2
    assert_heard(library.transcript("a"))


def test_corrected_subtitles_replace_the_transcript_until_they_are_deleted(library, tmp_path, sound, cli):
    video, srt = scenes_video(tmp_path / "a [1].mp4", [("red", 20)], sound=sound), tmp_path / "a [1].srt"
    assert cli("transcript", video, "-o", srt, "--library", library.path).status == 0
    heard = library.transcript(video)
    srt.write_text(srt.read_text().replace("window", "skylight"))
    assert "may hold corrections" in cli("transcript", "a [1]", "-o", srt, "--library", library.path).err
    assert library.index(video).done and not library.index(video).done
    assert [(each.start, each.end) for each in library.transcript(video)] == [(each.start, each.end) for each in heard]
    assert "skylight" in library.search("skylight")[0].evidence[0].text
    assert "window" not in json.dumps([m.evidence[0].text for m in library.search("window", channels="speech")])
    (tmp_path / "moved").mkdir()
    video, srt = (file.rename(tmp_path / "moved" / file.name) for file in (video, srt))
    library.index(video)
    srt.unlink()
    library.index(video)
    assert library.transcript(video) == heard


@pytest.mark.parametrize("name", ["a.srt", "a.en.srt", "a.mp4.SRT", "a.pt-BR.srt"])
def test_subtitles_beside_a_video_are_used(library, tmp_path, name):
    (tmp_path / name).write_bytes(SRT.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "a.old version.srt").write_text(SRT.replace("Hello", "Goodbye"))
    library.index(scenes_video(tmp_path / "a.mp4", [("red", 8)]))
    assert cues(library, "a") == CUES


def test_subtitles_inside_a_video_are_used(library, tmp_path):
    (tmp_path / "cues.srt").write_text(SRT)
    with av.open(str(tmp_path / "cues.srt")) as source:

        def add_subtitles(out, _):
            stream = out.add_stream_from_template(source.streams[0])
            for packet in (packet for packet in source.demux() if packet.size):
                packet.stream = stream
                out.mux(packet)

        library.index(write_video(tmp_path / "a.mkv", [flat(0)] * 40, tweak=add_subtitles))
    assert cues(library, "a") == CUES


@pytest.mark.parametrize("suffix", ["srt", "vtt"])
def test_a_written_transcript_reads_back_the_same(library, tmp_path, suffix):
    (tmp_path / "a.srt").write_text(SRT)
    library.index(scenes_video(tmp_path / "a.mp4", [("red", 8)]))
    library.transcript("a", tmp_path / f"b.{suffix}")
    library.index(scenes_video(tmp_path / "b.mp4", [("blue", 8)]))
    assert cues(library, "b") == CUES
    library.transcript("a", tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == "Hello there\nR&D café\n"


def test_rolling_captions_are_given_once_and_a_drones_log_is_not_speech(library, tmp_path):
    rolling = [("01.000", "03.000", "one<00:00:02.000><c> two</c>"), ("03.000", "03.010", "one two")]
    rolling += [("03.010", "05.000", "one two\nthree")]
    (tmp_path / "a.vtt").write_text("WEBVTT\n\n" + "".join(f"00:{a} --> 00:{b}\n{text}\n\n" for a, b, text in rolling))
    (tmp_path / "b.SRT").write_text("1\n00:00:00,000 --> 00:00:00,033\nFrameCnt: 1\n[iso: 100] [shutter: 1/60.0]\n")
    library.index([scenes_video(tmp_path / f"{name}.mp4", [(c, 8)]) for name, c in (("a", "red"), ("b", "blue"))])
    assert [each.text for each in library.transcript("a")] == ["one two", "three"] and not library.transcript("b")


def test_unreadable_subtitles_are_named_and_the_sound_is_heard_instead(library, tmp_path, sound, caplog):
    (tmp_path / "a.srt").write_text(SRT.replace("00:00:05,000", "0:05").replace("00:00:01,000", "0:01"))
    assert not library.index(scenes_video(tmp_path / "a.mp4", [("red", 20)], sound=sound)).failed
    assert "a.srt, line 2: the times" in caplog.text
    assert_heard(library.transcript("a"))
    assert [bool(library.index(tmp_path / "a.mp4", language="en").done) for _ in range(2)] == [True, False]


def test_the_library_remembers_its_channels(library, tmp_path, sound):
    library.index(tmp_path / "mute.mp4", channels="picture")
    library.index(scenes_video(tmp_path / "a.mp4", [("red", 20)], sound=sound))
    with pytest.raises(TimespotError, match="no up-to-date transcript"):
        library.transcript("a")
    with pytest.raises(TimespotError, match="does not know the language"):
        library.index(tmp_path / "a.mp4", channels="picture,speech", language="elvish")


def test_extracted_speech_is_taken_into_a_library(tmp_path, sound, encoder):
    scenes_video(tmp_path / "new" / "a.mp4", [("red", 20)], sound=sound)
    write_sounds(tmp_path / "new" / "b.wav", sound, codec="pcm_s16le")
    made = timespot.extract(tmp_path / "new", tmp_path / "f", encoder=encoder, channels=["picture", "speech"])
    assert made.done == timespot.extract(tmp_path / "new", tmp_path / "f", channels="picture,speech").unchanged
    other = timespot.Library(tmp_path / "other")
    assert len(other.index(tmp_path / "f").done) == 2
    assert_heard(other.transcript("a"))
    assert_heard(other.transcript("b"))


def test_a_window_that_runs_out_of_tokens_is_halved_and_not_dropped():
    """As in Hindi or Telugu, where half a minute takes more tokens than Whisper may write."""

    def whisper(windows, language):
        lengths = [len(window) / RATE for window in windows]
        return [Heard([Word(0.5, length - 0.5, " शब्द।")], overran=length > 9) for length in lengths]

    whisper.workers, whisper.languages = 1, lambda sounds: ["hi"] * len(sounds)
    lines = speech.sentences(whisper, [vad.Voiced(100, np.ones(20 * RATE)), vad.Voiced(130, np.ones(5 * RATE))])
    ends = [line[-1].end for line in lines]
    assert len(lines) >= 4 and np.diff([100, *ends[:-1]]).max() <= 9 and ends[-2:] == [119.5, 134.5]


def test_sentences_end_at_full_stops_and_pauses():
    text = " Dr. Lee| paid| 3|.|5| dollars.| Really?|”| Yes| 好|。|是"
    words = [Word(n, n + 1, word) for n, word in enumerate(text.replace(" Lee", "| Lee").split("|"))]
    lines = ["".join(word.text for word in line) for line in speech._split([*words, Word(99, 100, " later")])]
    assert lines == [" Dr. Lee paid 3.5 dollars.", " Really?”", " Yes 好。", "是", " later"]


@pytest.mark.parametrize("text", ["é" * 40, "x" * 100 + "漢字" * 9, "a\nb", "🔥" * 9])
def test_a_track_keeps_any_text_whole(text):
    assert utterances_in(as_rows([[Word(1, 2, text)]], 9)) == [timespot.Utterance(1, 2, text)]
