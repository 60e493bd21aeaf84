"""Untaught search on raw video, through `Library.search`. Each sentence is asked of its own video."""

from collections import defaultdict
from functools import partial
from itertools import cycle, permutations
from pathlib import Path
from unittest import mock

import numpy as np

from fitting.held_out import SETS, each_held_out
from fitting.verdicts import asks_of, is_right
from harness.bench import table
from harness.figures import percent, share, transposed
from labels.time_questions import joined
from timespot.core.rows import unit
from timespot.core.spans import iou, runs
from timespot.models.encoder.text import tower
from timespot.search.picture.closer import CloserLook
from timespot.search.picture.live_encoder import LiveEncoder

VIDEO_SETS = [name for name in SETS if name != "objects"]
WINDOW = 9
"""Seconds, about the median label. The naive rules take a row as a second, as the default encoder has it."""
PHOTO = 4
"""Seconds for which each of the objects set's is shown."""
ABSENT_KINDS = {
    "written": "Of those: model-written",
    "other video": "Another video's",
    "other object": "A true one with another object",
    "other verb": "A true one with another verb",
}


def cosines(footage, row):
    return unit(footage.features[row["video"]].rows) @ tower(footage.library.encoder).vectors([row["text"]])[0]


def level(curve, part):
    """That part of the way from the lower quartile to the peak."""
    floor = np.quantile(curve, 0.25)
    return floor + part * (curve.max() - floor)


def windows_at_peaks(curve, count):
    """No two overlap."""
    left, middles = np.array(curve), []
    while len(middles) < count and left.max() > -np.inf:
        middles.append(peak := left.argmax())
        left[max(0, peak - WINDOW + 1) : peak + WINDOW] = -np.inf
    return np.add.outer(middles, [0.5 - WINDOW / 2, 0.5 + WINDOW / 2])


def greatest_sum(curve, part):
    sums = np.append(0, np.cumsum(curve - level(curve, part)))
    stop = 1 + (sums[1:] - np.minimum.accumulate(sums[:-1])).argmax()
    return sums[:stop].argmin(), stop


NAIVE_RULES = {
    f"A window of {WINDOW} s at the peak": lambda curve: windows_at_peaks(curve, 1)[0],
    "The run around the peak, above 0.6": lambda c: next(r for r in runs(c >= level(c, 0.6)) if r[1] > c.argmax()),
    "The span of greatest sum above 0.5": lambda curve: greatest_sum(curve, 0.5),
    "The same above 0.7": lambda curve: greatest_sum(curve, 0.7),
}


@table("mIoU")
def one_sentence(bench):
    columns = {}
    for footage in each_held_out(bench, *VIDEO_SETS):
        fits = defaultdict(list)
        for row in footage.labels:
            fits["**timespot**"].append(footage.first_iou(row))
            for name, rule in NAIVE_RULES.items():
                span = np.clip(rule(cosines(footage, row)), 0, footage.durations[row["video"]])
                fits[name].append(footage.iou(row, span))
        lead = np.subtract(fits["**timespot**"], max((fits[name] for name in NAIVE_RULES), key=np.mean))
        cells = {name: percent(own, footage.videos) for name, own in fits.items()}
        columns[footage.title] = cells | {"Our lead over the best of those": percent(lead, footage.videos)}
    return transposed(columns)


@table("% that overlap the truth")
def first_answers(bench):
    """With a set as one library, and so with more that can be mistaken for the truth, in the last two rows."""
    columns = {}
    for footage in each_held_out(bench, "glasses", "kitchen"):
        for kind, labels in {"actions": footage.labels, "questions": footage.questions}.items():
            truths, hits = defaultdict(list), defaultdict(list)
            for row in labels:
                truths[row["video"], row["text"]].append((row["start"], row["end"]))
            for (video, text), true in truths.items():
                own, whole = (
                    [Path(m.video).stem == video and iou((m.start, m.end), true).max() > 0 for m in moments]
                    for moments in (footage.library.search(text, video=video), footage.library.search(text, top=20))
                )
                peaks = windows_at_peaks(cosines(footage, {"video": video, "text": text}), 5)
                naive = [iou(span, true).max() > 0 for span in peaks]
                hits["**The first answer**"].append(own[0])
                hits["The window at the highest peak"].append(naive[0])
                hits["**One of the first five**"].append(any(own[:5]))
                hits["One of those at five peaks"].append(any(naive))
                hits["In all the set's videos: one of five"].append(any(whole[:5]))
                hits["One of twenty"].append(any(whole))
            if labels:
                columns[f"{footage.title}, {len(truths)} {kind}"] = {name: percent(own) for name, own in hits.items()}
    return transposed(columns)


def believed(answers):
    """Cells from {"true", or a kind of absent sentence: [(the first score, whether it is right, the verdict)]}."""
    scores, rights, verdicts = map(np.array, zip(*answers["true"], strict=True))
    found = verdicts == "found"
    plausible = [each[2] == "found" for k, own in answers.items() if k not in ("true", "other footage") for each in own]
    return {
        "First results that are right": percent(rights),
        "Their mean score": share(scores),
        "**Matches that are right**": percent(rights[found]),
        "Right ones that are a match": percent(found[rights]),
        "True sentences called `absent`": percent(verdicts == "absent"),
        "**Plausible absent sentences that are `found`**": percent(plausible),
    }


@table("%")
def verdicts(bench):
    columns = {}
    for footage in each_held_out(bench, *SETS):
        answers = defaultdict(list)
        for ask in (ask for ask in asks_of(footage, bench.footages(*SETS)) if ask.way == "video"):
            found = footage.library.search(ask.sentence, video=list(ask.scope), top=1, literal=True)
            right = is_right(ask, Path(found[0].video).stem, (found[0].start, found[0].end))
            answers[ask.kind].append((found[0].score, right, found.verdict))
        cells = {name: share([each[2] == "found" for each in answers[kind]]) for kind, name in ABSENT_KINDS.items()}
        cells["Sentences of other sets called `absent`"] = percent([a[2] == "absent" for a in answers["other footage"]])
        columns[footage.title] = believed(answers) | cells
    return transposed(columns)


@table("%")
def occurrences(bench):
    """A moment is right if its IoU with a true occurrence is above 0.3, and each occurrence counts once."""
    rows = {}
    for footage in each_held_out(bench, *SETS):
        right, found, holds = defaultdict(list), defaultdict(list), []
        for (video, text), spans in footage.truths.items():
            every, true = footage.library.search(text, video=video, all=True), joined(spans)
            for name, moments in {"`--all`": every, "Its matches": [m for m in every if m.match]}.items():
                hits = iou(np.reshape([(m.start, m.end) for m in moments], (-1, 1, 2)), true) > 0.3
                count = min(hits.any(0).sum(), hits.any(1).sum())
                right[name] += [n < count for n in range(len(moments))]
                found[name] += [n < count for n in range(len(true))]
            holds += [0 <= len(true) - every.understood.count <= every.understood.unsure] * (len(true) > 1)
        rows[footage.title] = {
            f"{name}: {measure}": percent(own[name])
            for name in found
            for measure, own in (("precision", right), ("recall", found))
        } | {"The count's range holds a true count above one": percent(holds) if len(holds) > 9 else ""}
    return rows


def photos_found(footage, scores_of):
    """Cells. A thing is found if fewer than five wrong photos rank above its own, or level with it."""
    middles, hits = np.arange(PHOTO / 2, footage.durations["objects"], PHOTO), defaultdict(list)
    for text in dict.fromkeys(row["text"] for row in footage.labels):
        rows = [row for row in footage.labels if row["text"] == text]
        scores, right = scores_of(rows[0], middles), [round(row["start"] / PHOTO) for row in rows]
        for row, photo in zip(rows, right, strict=True):
            hits[row["small"]].append((np.delete(scores, right) >= scores[photo]).sum() < 5)
    return {"Small things": percent(hits[True]), "Large ones": percent(hits[False])}


def ranks(library, row, middles, **options):
    """For each photo, minus the rank of the first moment that holds its middle."""
    spans = np.array([(m.start, m.end) for m in library.search(row["text"], top=len(middles), **options)])
    holds = (spans[:, :1] <= middles) & (middles < spans[:, 1:])
    return np.where(holds.any(0), -holds.argmax(0), -np.inf)


@table("% found")
def things(bench):
    """A photo stands still. So it is cropped only at its middle, and no frames between its rows are encoded."""

    def crops(encoder, content, video, time, crop=LiveEncoder.crops):
        return crop(encoder, content, video, (time // PHOTO + 0.5) * PHOTO)

    for footage in each_held_out(bench, "objects"):
        ways = {
            "The raw cosine": lambda row, middles, footage=footage: cosines(footage, row)[middles.astype(int)],
            "**timespot**": partial(ranks, footage.library),
            "With `--closer`, and time for all its candidates": partial(
                ranks, footage.library, closer=True, budget=3600
            ),
        }
        with (
            mock.patch.object(LiveEncoder, "crops", crops),
            mock.patch.object(CloserLook, "_between_rows", lambda _, fits, candidate, video: candidate),
        ):
            rows = {way: photos_found(footage, scores_of) for way, scores_of in ways.items()}
    return rows


@table("% of first results")
def negation(bench):
    """Each pair of things that are seen together twice, and the first also without the second, gives a sentence."""
    footage, photos, firsts = bench.footage("objects"), defaultdict(set), defaultdict(list)
    for row in footage.labels:
        photos[f"{'an' if row['text'][0] in 'aeiou' else 'a'} {row['text']}"].add(row["start"] // PHOTO)
    pairs = [(a, b) for a, b in permutations(photos, 2) if len(photos[a] & photos[b]) > 1 and photos[a] - photos[b]]
    for held_out in each_held_out(bench, "objects"):
        for (a, b), wording in zip(pairs, cycle(["{} without {}", "{} but not {}", "{} that does not have {}"])):
            for name, sentence in {'**Asked for "A without B"**': wording.format(a, b), "For A alone": a}.items():
                (first,) = held_out.library.search(sentence, top=1)
                photo = (first.start + first.end) // (2 * PHOTO)
                firsts[name].append((photo in photos[a] - photos[b], photo in photos[b]))
    return {
        name: dict(zip(("Show A and not B", "Show B"), map(percent, np.transpose(own)), strict=True))
        for name, own in firsts.items()
    }
