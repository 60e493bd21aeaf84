"""However a file's sound is laid out, the voice reaches clips, reels, previews and the search for speech."""

import av
import numpy as np
import pytest
from av.stream import Disposition

import timespot
from support.videos import RATE, tone, tone_level, write_tracks
from support.voice import soundtrack
from timespot import TimespotError
from timespot.media.decode.probe import inspect, inspect_any
from timespot.models.speech.vad import voiced_blocks

VOICE, OTHER = 440, 1500
PCM = {"codec": "pcm_s16le"}


def layouts(voice, noise):
    """By file name. The voice is a tone or real speech."""
    quiet = np.zeros_like(voice)

    def on_channel(number, count):
        return np.outer(np.arange(count) == number, voice)

    return {
        "second.mp4": [{"sound": quiet}, {"sound": voice}],
        "third.mkv": [{"sound": each} | PCM for each in ([quiet, quiet], quiet, voice)],
        "first.mkv": [{"sound": voice} | PCM, {"sound": [noise, noise]} | PCM],
        "eight.mov": [{"sound": row} | PCM for row in on_channel(6, 8)],
        "opposed.mov": [{"sound": [voice, -voice]} | PCM],
        "right.mov": [{"sound": [noise, voice]} | PCM],
        "centre.mov": [{"sound": on_channel(2, 6), "layout": "5.1"} | PCM],
        "fourth.mov": [{"sound": on_channel(3, 8), "layout": "7.1"} | PCM],
        "silent default.mkv": [{"sound": quiet, "language": "eng"}, {"sound": voice, "language": "deu"}],
        "second.m4a": [{"sound": quiet[: RATE // 2]}, {"sound": voice}],
    }


TONES = layouts(tone(VOICE, 2), tone(OTHER, 2))


def written(folder, name, tracks, seconds=2):
    return write_tracks(folder / name, tracks, seconds=seconds, picture=None if name.endswith("m4a") else "mpeg4")


def retagged(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))
    return path


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    return soundtrack(4, [(1, "I open the door")], tmp_path_factory.mktemp("voice"))


def voice_starts(path):
    return [each.voice.start for found, _ in voiced_blocks(inspect_any(path)) for each in found]


@pytest.mark.parametrize("name", TONES)
def test_a_clip_has_the_voice(tmp_path, name):
    clip = timespot.cut(written(tmp_path, name, TONES[name]), 1, 2, tmp_path / "clip.mp4")
    assert tone_level(clip, VOICE) > 0.09
    assert (tone_level(clip, OTHER) > 0.09) == (name in ("first.mkv", "right.mov"))


@pytest.mark.parametrize("name", TONES)
def test_the_search_for_speech_finds_the_voice_once(tmp_path, name, speech, rng):
    tracks = layouts(speech / 8, rng.normal(0, 0.3, len(speech)).clip(-1, 1))[name]
    assert voice_starts(written(tmp_path, name, tracks, 4)) == pytest.approx([1], abs=0.3)


def test_a_broadcast_cameras_four_tracks(tmp_path):
    tracks = [{"sound": tone(VOICE, 1, rate=48000) * (number == 2)} | PCM for number in range(4)]
    path = write_tracks(tmp_path / "a.mxf", tracks, seconds=1, rate=48000, picture="mpeg2video")
    assert tone_level(timespot.cut(path, 0, 1, tmp_path / "clip.mp4"), VOICE) == pytest.approx(0.2, abs=0.02)


def test_reels_and_previews_have_the_voice_and_the_browser_does_not_play_the_file_itself(tmp_path):
    video = inspect(write_tracks(tmp_path / "a.mp4", TONES["second.mp4"], seconds=2, picture="libx264"))
    reel = timespot.export([timespot.Moment(str(video.path), 1, 2, 1, True)], tmp_path / "reel.mp4")
    preview = timespot.Media(str(video.path), tmp_path.name, 2, video.width, video.height, False).preview(1, 2)
    for path in (reel, preview):
        assert tone_level(path, VOICE) == pytest.approx(0.2, abs=0.02)
    assert not video.plays_in_browser and inspect(reel).plays_in_browser


@pytest.mark.parametrize("late", [{"sound": tone(VOICE, 2), "start": 3}, {"sound": tone(VOICE, 5, since=3)}])
def test_a_track_that_begins_late_comes_in_on_time(tmp_path, late):
    path = written(tmp_path, "a.mkv", [{"sound": tone(OTHER, 5)} | PCM, late | PCM], 5)
    clip = timespot.cut(path, 2, 4, tmp_path / "clip.mp4")
    assert [tone_level(clip, VOICE, at, at + 0.2) for at in (0.75, 1.05)] == pytest.approx([0, 0.2], abs=0.02)


@pytest.mark.parametrize(
    ("other", "named"),
    [({"language": "deu"}, "(deu)"), ({"language": "eng", "disposition": Disposition.comment}, "(commentary)")],
)
def test_a_dub_or_a_commentary_is_not_mixed_in(tmp_path, other, named):
    main = {"sound": tone(VOICE, 1), "language": "eng", "disposition": Disposition.default}
    path = written(tmp_path, "a.mkv", [{"sound": tone(OTHER, 1)} | other, main], 1)
    clip = timespot.cut(path, 0, 1, tmp_path / "clip.mp4")
    assert [tone_level(clip, VOICE), tone_level(clip, OTHER)] == pytest.approx([0.2, 0], abs=0.02)
    assert inspect(path).warnings == (
        f"{path} has several versions of its sound. It is heard on track 2 (eng), not track 1 {named}.",
    )


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_after_the_last_frame_is_cut_and_joined(tmp_path, name):
    path = written(tmp_path, name, [{"sound": tone(VOICE, 6, since=4)}], 1)
    assert inspect(path).duration == pytest.approx(6, abs=0.2) and not inspect(path).warnings
    reel = timespot.export([timespot.Moment(str(path), 4, 6, 1, True)], tmp_path / "reel.mp4")
    for clip in (timespot.cut(path, 4, 6, tmp_path / "clip.mp4"), reel):
        assert tone_level(clip, VOICE, 1, 1.5) == pytest.approx(0.2, abs=0.02)
        assert timespot.probe(clip).duration == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(("second", "is_mixed"), [("dub", False), ("reply", True), ("far microphone", True)])
def test_an_untagged_dub_is_told_from_another_microphone(tmp_path, rng, second, is_mixed):
    first = soundtrack(10, [(1, "I open the door"), (6, "now I wash my hands")], tmp_path)
    others = {
        "dub": soundtrack(10, [(1.1, "Ich öffne die Tür"), (6, "Jetzt wasche ich mich")], tmp_path, "de"),
        "reply": soundtrack(10, [(3, "please come in"), (8, "here is the soap")], tmp_path),
        "far microphone": np.convolve(first, rng.normal(0, 0.03, 3000) * np.linspace(1, 0, 3000) ** 3)[: len(first)],
    }
    tracks = [{"sound": first} | PCM, {"sound": others[second] + tone(5000, 10) / 20} | PCM]
    clip = timespot.cut(written(tmp_path, "a.mkv", tracks, 10), 0, 1, tmp_path / "clip.mp4")
    assert (tone_level(clip, 5000) > 0.005) == is_mixed


def test_a_second_copy_of_the_sound_does_not_cancel_the_first(tmp_path):
    delayed = np.roll(tone(500, 2), RATE // 1000)  # by half a wave
    path = written(tmp_path, "a.mov", [{"sound": tone(500, 2)} | PCM, {"sound": delayed} | PCM])
    assert tone_level(timespot.cut(path, 0, 2, tmp_path / "clip.mp4"), 500) == pytest.approx(0.2, abs=0.02)


def test_a_quiet_voice_over_a_copy_of_another_track_is_kept(tmp_path):
    game = tone(OTHER, 2)
    path = written(tmp_path, "a.mov", [{"sound": [game, game]} | PCM, {"sound": game + tone(VOICE, 2, since=1) / 3}])
    assert tone_level(timespot.cut(path, 0, 2, tmp_path / "clip.mp4"), VOICE, 1.2, 1.8) == pytest.approx(
        0.067, abs=0.01
    )


def test_loud_tracks_are_turned_down_together(tmp_path):
    path = written(tmp_path, "a.mov", [{"sound": 4 * tone(hertz, 2)} | PCM for hertz in (VOICE, OTHER)])
    clip = timespot.cut(path, 0, 1, tmp_path / "clip.mp4")
    assert [tone_level(clip, VOICE), tone_level(clip, OTHER)] == pytest.approx([0.5, 0.5], abs=0.04)


@pytest.mark.parametrize(("tag", "is_told"), [("apac", False), ("zzzz", True), ("ac-3", True)])
def test_aac_is_used_beside_a_richer_track_that_cannot_be_decoded(tmp_path, speech, tag, is_told):
    richer = {"sound": [tone(OTHER, 4)] * 6, "layout": "5.1", "codec": "alac"}
    path = written(tmp_path, "a.mov", [richer, {"sound": speech + tone(VOICE, 4) / 10}], 4)
    retagged(path, b"alac", tag.encode())
    assert tone_level(timespot.cut(path, 0, 1, tmp_path / "clip.mp4"), VOICE) == pytest.approx(0.02, abs=0.005)
    assert voice_starts(path) == pytest.approx([1], abs=0.3)
    assert [f"(track 1, {tag})" in warning for warning in inspect(path).warnings] == [True] * is_told


def test_sound_that_cannot_be_decoded_is_not_called_silence(tmp_path, cli, encoder):
    path = retagged(written(tmp_path, "a.mov", [{"sound": tone(VOICE, 2), "codec": "alac"}]), b"alac", b"apac")
    where = "--library", tmp_path / "library"
    for status, command in (
        (0, ("index", path, "--encoder", encoder, *where)),
        (0, ("cut", path, 0, 1, "-o", tmp_path / "clip.mp4")),
        (1, ("transcript", path, *where)),
    ):
        outcome = cli(*command)
        assert outcome.status == status and "No speech" not in outcome.err
        assert f"{path} has sound in a codec that cannot be decoded (apac)" in outcome.err
    with av.open(str(tmp_path / "clip.mp4")) as clip:
        assert not clip.streams.audio
    alone = retagged(written(tmp_path, "b.m4a", [{"sound": tone(VOICE, 2), "codec": "alac"}]), b"alac", b"apac")
    with pytest.raises(TimespotError, match=r"b\.m4a has sound .* \(apac\)"):
        inspect_any(alone)
