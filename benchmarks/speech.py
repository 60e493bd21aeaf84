"""Transcribing and searching speech on the talk set, and what speech and pictures cost each other.

talk_rewordings.json is model-labelled. Those of the even-numbered utterances guided tuning, and the others did not.
With RELEASE set to the `src` of another release, its `transcript` is timed too.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import wave
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path

import av
import numpy as np
from rapidfuzz.distance import Levenshtein

import timespot
from common import other_release, seconds
from footage_sets import open_sets, percent, print_table
from notes import library_of
from timespot.core.spans import SPEECH, iou
from timespot.core.terms import COMMON, terms_of
from timespot.core.words import Word, as_rows
from timespot.media.audio.sound import samples
from timespot.media.decode.probe import inspect
from timespot.models.speech.vad import RATE
from timespot.store.folder import LibraryFolder

REWORDINGS = json.loads(Path(__file__).with_name("talk_rewordings.json").read_text())
REPEATS = 6  # of the talk's utterances, end to end, for timing
TRANSCRIBE = "import sys, tempfile as t, timespot; timespot.transcript(sys.argv[1], library=t.mkdtemp(dir=sys.argv[2]))"


def words(text):
    return re.findall(r"[a-z0-9']+", text.lower())


def transcription(talk):
    heard, errors, starts, matched = talk.library.transcript("talk"), 0, [], set()
    for row in talk.labels:
        own = [each for each in heard if each.start < row["end"] and row["start"] < each.end]
        errors += Levenshtein.distance(words(row["text"]), words(" ".join(each.text for each in own)))
        starts.append(abs(own[0].start - row["start"]) if own else np.inf)
        matched.update(own)
    print(
        f"Word errors {100 * errors / sum(len(words(row['text'])) for row in talk.labels):.1f}%. Starts are off by "
        f"{np.median(starts):.2f} s at the median and {max(starts):.2f} s at most. {len(heard)} sentences, of which "
        f"{len(heard) - len(matched)} lie outside every utterance."
    )


def queries(talk):
    """{kind: [(label, query)]}."""
    asked, rng = defaultdict(list), np.random.default_rng(0)
    for number, row in enumerate(talk.labels):
        said = row["text"].split()
        for five in (said[first : first + 5] for first in range(max(1, len(said) - 4))):
            asked["Any five words in a row"].append((row, " ".join(five)))
            asked["The same, after: when did she say"].append((row, f"when did she say {' '.join(five)}?"))
            five[rng.integers(len(five))] = "window"
            asked["The same, with one word wrong"].append((row, " ".join(five)))
        asked[f"Rewordings, {'held out' if number % 2 else 'tuning'}"] += [(row, r) for r in REWORDINGS[row["id"]]]
    return asked


def finding(talk, libraries):
    table = defaultdict(dict)
    for kind, pairs in queries(talk).items():
        for name, (library, channels) in libraries.items():
            firsts = [library.search(query, top=1, channels=channels)[0] for _, query in pairs]
            right = [
                Path(first.video).stem == "talk" and iou((first.start, first.end), (row["start"], row["end"])) > 0
                for first, (row, _) in zip(firsts, pairs, strict=True)
            ]
            table[f"{kind} ({len(pairs)})"][name] = f"{100 * np.mean(right):.0f}"
    print_table("% found first", table)


def confidence(talk, absent):
    """Of the first result in speech alone. `absent` are sentences about other footage."""
    heard, table = [(each, terms_of(each.text)) for each in talk.library.transcript("talk")], {}
    counts = Counter(term for _, terms in heard for term in terms)
    once = [(asdict(each), t) for each, terms in heard for t in terms if counts[t] == 1 and t not in COMMON]
    for kind, pairs in (queries(talk) | {"A word that is said once": once}).items():
        firsts = [talk.library.search(query, top=1, channels="speech")[0] for _, query in pairs]
        spans = [(row["start"], row["end"]) for row, _ in pairs]
        right = np.array([iou((first.start, first.end), span) > 0 for first, span in zip(firsts, spans, strict=True)])
        match, scores = np.array([first.match for first in firsts]), np.array([first.score for first in firsts])
        shares = {
            "Right": right,
            "Mean score": scores,
            "Right ones that match": match[right],
            "Matches right": right[match],
        }
        table[f"{kind} ({len(pairs)})"] = {name: f"{100 * values.mean():.0f}" for name, values in shares.items()}
    print_table("%", table)
    found = [any(moment.match for moment in talk.library.search(text, top=1, channels="speech")) for text in absent]
    print(f"Absent sentences that match ({len(found)}): {percent(found)}")


def reel_with_speech(talk, reel):
    """The talk's transcript is laid over the reel again and again, so that no clip is without speech."""
    said, time, lines = talk.library.transcript("talk"), 0, []
    while time < reel.durations["reel"]:
        each = said[len(lines) % len(said)]
        lines.append([Word(time, time + each.end - each.start, each.text)])
        time += each.end - each.start + 0.5
    with library_of(reel) as library:
        folder, cells = LibraryFolder(library.path), {}
        folder.tracks(SPEECH).write(folder.videos.named("reel").fingerprint, as_rows(lines, time))
        for name, channels in (("Picture alone", "picture"), ("With unrelated speech", None)):
            firsts = [library.search(row["text"], top=1, channels=channels)[0] for row in reel.labels]
            cells[name] = percent([reel.iou(r, (m.start, m.end)) for r, m in zip(reel.labels, firsts, strict=True)])
        absent = [any(m.match for m in library.search(row["text"], channels="speech")) for row in reel.labels]
    print_table("mIoU", {"Reel": cells | {"% a match in speech alone": percent(absent)}})


def write_recording(path, sound):
    """With a still picture, since not every release takes sound alone."""
    with wave.open(str(path.with_suffix(".wav")), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())
    with av.open(path, "w") as out, av.open(path.with_suffix(".wav")) as source:
        picture, voice = out.add_stream("mpeg4", rate=1, width=64, height=64), out.add_stream("aac", rate=48_000)
        for _ in range(len(sound) // RATE + 1):
            out.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
        for frame in source.decode(audio=0):
            out.mux(voice.encode(frame))
        out.mux([*picture.encode(None), *voice.encode(None)])
    return path


def speed(talk):
    """Whole commands, with their start-up."""
    video = inspect(Path(talk.library.video("talk").path))
    sound = np.concatenate([block[0] for block in samples(video, 0, video.duration, rate=RATE, layout="mono")])
    spoken = np.concatenate([sound[int(row["start"] * RATE) : int(row["end"] * RATE)] for row in talk.labels] * REPEATS)
    hiss = np.resize(sound[int(15 * RATE) : int(30 * RATE)], len(spoken))
    with tempfile.TemporaryDirectory() as work:
        for name, kind in (("Continuous speech", spoken), ("Hiss", hiss)):
            command = [sys.executable, "-c", TRANSCRIBE, write_recording(Path(work, "a.mp4"), kind), work]
            for release in filter(None, ("this", other_release())):
                where = os.environ | ({} if release == "this" else {"PYTHONPATH": release})
                spent = seconds(lambda c=command, w=where: subprocess.run(c, env=w, check=True, capture_output=True))
                print(f"{name}, {len(kind) / RATE:.0f} s, {release}: {spent:.1f} s", flush=True)


if __name__ == "__main__":
    sets = {footage.name: footage for footage in open_sets(__doc__, ["talk", "reel"])}
    talk = sets["talk"]
    transcription(talk)
    with library_of(*sets.values()) as both:
        shutil.copytree(LibraryFolder(talk.library.path).tracks(SPEECH).folder, both.path / "tracks" / SPEECH)
        ways = {"Speech alone": (talk.library, "speech"), "All channels": (talk.library, None)}
        finding(talk, ways | {"With the reel's pictures too": (timespot.Library(both.path), None)})
    if "reel" in sets:
        confidence(talk, [row["text"] for row in sets["reel"].labels])
        reel_with_speech(talk, sets["reel"])
    speed(talk)
