"""Speech on the talk set, and text on a generated screen recording."""

import re
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import asdict

import numpy as np
from rapidfuzz.distance import Levenshtein

import timespot
from harness.bench import label_file, table
from harness.figures import percent, share
from timespot.core.spans import iou
from timespot.core.terms import COMMON, terms_of
from timespot.core.words import utterances_in
from timespot.index.extractors.screen.extractor import ScreenExtractor
from timespot.media.discovery.identity import VideoFile
from timespot.models.encoder.spec import DEFAULT_ENCODER


def words(text):
    return re.findall(r"[a-z0-9']+", text.lower())


@table("Whisper base")
def transcription(bench):
    talk, wrong, starts, start = bench.footage("talk"), [], [], time.process_time()
    with tempfile.TemporaryDirectory() as library:
        heard = list(timespot.transcript(talk.folder / "talk.mp4", library=library))
    spent = time.process_time() - start
    for row in talk.labels:
        own, said = [each for each in heard if each.start < row["end"] and row["start"] < each.end], words(row["text"])
        errors = Levenshtein.distance(said, words(" ".join(each.text for each in own)))
        wrong += [(number < errors, row["id"]) for number in range(len(said))]
        starts.append(abs(own[0].start - row["start"]) if own else np.inf)
    spoken = [(row["start"], row["end"]) for row in talk.labels]
    return {
        "Talk": {
            "Word errors, %": percent(*zip(*wrong, strict=True)),
            "Sentences heard in the hiss": sum(not iou((each.start, each.end), spoken).any() for each in heard),
            "Seconds by which a start is off: median": np.median(starts),
            "At most": max(starts),
            "Seconds of one core for a second of speech": spent / np.diff(spoken).sum(),
        }
    }


def queries(talk):
    """{kind: [(label, query)]}."""
    asked, rng, rewordings = defaultdict(list), np.random.default_rng(0), label_file("talk_rewordings.json")
    for row in talk.labels:
        said = row["text"].split()
        for five in (said[first : first + 5] for first in range(max(1, len(said) - 4))):
            asked["Five words in a row"].append((row, " ".join(five)))
            five[rng.integers(len(five))] = "window"
            asked["The same with one word wrong"].append((row, " ".join(five)))
    heard = [(asdict(each), terms_of(each.text)) for each in talk.library.transcript("talk")]
    counts = Counter(term for _, terms in heard for term in terms)
    return asked | {
        "A word that is said once": [(row, t) for row, own in heard for t in own if counts[t] == 1 and t not in COMMON],
        "Model-labelled rewordings": [(row, text) for row in talk.labels[1::2] for text in rewordings[row["id"]]],
    }


@table("%, speech alone")
def speech(bench):
    """Only the rewordings of the utterances that did not guide tuning are asked for."""
    talk, rows = bench.footage("talk"), {}
    for kind, pairs in queries(talk).items():
        firsts = [talk.library.search(query, top=1, channels="speech")[0] for _, query in pairs]
        spans = [(row["start"], row["end"]) for row, _ in pairs]
        right = np.array([iou((first.start, first.end), span) > 0 for first, span in zip(firsts, spans, strict=True)])
        match = np.array([first.match for first in firsts])
        rows[kind] = {"First result right": percent(right), "Mean score": share([first.score for first in firsts])}
        rows[kind] |= {"A match": percent(match), "Matches that are right": percent(right[match])}
    absent = (talk.library.search(row["text"], top=1, channels="speech") for row in bench.footage("reel").labels)
    return rows | {
        "The reel's sentences, which are not said": {"A match": percent([f.verdict == "found" for f in absent])}
    }


@table("Text on screen")
def screen(bench):
    """Its seed guided no tuning."""
    from labels.screen_recording import FPS, Recording
    from support.videos import write_video

    recording, errors = Recording(7), []
    if not (path := bench.work / "screen.mp4").exists():
        write_video(path, recording, fps=FPS, options={"crf": "23"})
    file, start = VideoFile.of(path), time.process_time()
    blocks = ScreenExtractor(DEFAULT_ENCODER, "auto", file.video.duration).blocks(file, ())
    left, spent = utterances_in(np.concatenate([block.rows for block in blocks])), time.process_time() - start
    for true in (truth := recording.truth()):
        overlaps = {
            line: iou((line.start, line.end), (true.start, true.end)) for line in left if line.text == true.text
        }
        if any(overlaps.values()):
            left.remove(best := max(overlaps, key=overlaps.get))
            errors.append((abs(best.start - true.start), abs(best.end - true.end)))
    return {
        "Four minutes of 720p": {
            "Strings read exactly": f"{len(errors)} of {len(truth)}",
            "Spurious lines": len(left),
            "Seconds by which a bound is off: median": np.median(errors),
            "At most": np.max(errors),
            "Seconds of one core": spent,
        }
    }
