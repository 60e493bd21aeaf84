"""Questions about time on every set, through `Library.search` in plain English.

The questions are model-labelled: model-written templates and names are filled in from the sets' own labels, whose
order gives the answers. An answer is right if the first moment's IoU with the truth is above 0.3.
"Found" is the share of answers with that verdict, and "Found, and touches" the share of those that overlap the truth.
With notes, the kitchen has those of its other videos; another set has every second label as a note.
"""

import shutil
from collections import Counter, defaultdict
from datetime import datetime
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

import timespot
from common import as_notes, read_lines
from footage_sets import open_sets, percent, print_table
from occurrences import joined
from timespot.core.spans import iou
from timespot.search.english.reading import Reading, read

SETS = ["kitchen", "fixed", "glasses", "charades", "activities", "objects", "reel"]
MOST = 60  # questions of a kind that are made from a set's own sentences

OPEN = {
    "after": ["What did I do after {ing}?", "what happened right after I {past}", "After {ing}, what did I do next?"],
    "before": ["What did I do before {ing}?", "what was I doing just before I {past}?"],
}
IRREGULAR = {"take": "took taking", "put": "put putting", "spread": "spread spreading", "shake": "shook shaking"}
IRREGULAR |= {"close": "closed closing", "stir": "stirred stirring"}
FIXED = {
    "f0": ("the white car drove away", "a white car"),
    "f1": ("the red car passed", "a car"),
    "f2": (None, "a white car"),  # stills do not tell it from the first
    "f3": ("the woman in the long grey cardigan", "a woman"),
    "f4": ("the man in the black jacket", "a man"),
    "f5": ("the blonde woman in black", "a woman"),
    "f6": ("the man in the black t-shirt", "a man"),
    "f7": ("the dark-haired woman in the grey sweater", "a woman"),
    "f8": ("the man in the light shirt and jeans", "a man"),
}
"""For each label, how a question names it as an anchor, and the kind of thing that it is."""


class Question(NamedTuple):
    kind: str
    text: str
    truth: dict
    plain: str = ""
    """What is looked for, without the words about time."""
    side: str | None = None
    anchor: dict | None = None


def forms(row):
    _, verb, rest = row["text"].split(" ", 2)
    past, ing = IRREGULAR.get(verb, f"{verb}ed {verb}ing").split()
    return {"verb": verb, "rest": rest, "past": f"{past} {rest}", "ing": f"{ing} {rest}"}


def by_video(footage):
    videos = defaultdict(list)
    for row in sorted(footage.labels, key=lambda row: (row["video"], row["start"])):
        videos[row["video"]].append(row)
    return videos.values()


def anchors_in(rows):
    """Each label that occurs once, with a side and the labels on that side, nearest first."""
    counts = Counter(row["text"] for row in rows)
    for side, ordered in (("after", rows), ("before", rows[::-1])):
        yield from ((row, side, ordered[n + 1 :]) for n, row in enumerate(ordered[:-1]) if counts[row["text"]] == 1)


def kitchen_questions(footage):
    wordings = {side: cycle(templates) for side, templates in OPEN.items()}
    for rows in by_video(footage):
        for anchor, side, beyond in anchors_in(rows):
            said, given = forms(anchor), {"side": side, "anchor": anchor}
            yield Question(f"What did I do {side} X?", next(wordings[side]).format(**said), beyond[0], **given)
            if truth := next((row for row in beyond if forms(row)["verb"] == "pour"), None):
                plain = "What did I pour"
                yield Question(
                    "The nearest Y after or before X", f"{plain} {side} {said['ing']}?", truth, plain, **given
                )
            for verb, truth in {forms(row)["verb"]: row for row in beyond[:3][::-1]}.items():
                if verb != "pour":
                    plain = f"What did I {verb}"
                    yield Question(
                        "The same, with other verbs", f"{plain} {side} {said['ing']}?", truth, plain, **given
                    )
            if (
                len(beyond) > 1
                and [row["text"] for row in beyond].count((far := beyond[len(beyond) // 2])["text"]) == 1
            ):
                plain = "When did I {verb} {rest}".format(**forms(far))
                yield Question("A named Y after or before X", f"{plain} {side} I {said['past']}?", far, plain, **given)
    same = defaultdict(list)
    for row in (row for rows in by_video(footage) for row in rows):
        same[row["text"]].append(row)
    for rows in (rows for rows in same.values() if len(rows) > 1):
        for order, truth in (("first", rows[0]), ("last", rows[-1])):
            action = "{verb} {rest}?".format(**forms(truth))
            yield Question("First or last", f"When did I {order} {action}", truth, f"When did I {action}")


def fixed_questions(footage):
    for rows in by_video(footage):
        for anchor, side, beyond in anchors_in(rows):
            if name := FIXED[anchor["id"]][0]:
                given = {"side": side, "anchor": anchor}
                yield Question(f"What did I do {side} X?", f"What happened {side} {name}?", beyond[0], **given)
                for kind, truth in {FIXED[row["id"]][1]: row for row in beyond[::-1]}.items():
                    plain = f"Where is {kind}"
                    yield Question("The nearest Y after or before X", f"{plain} {side} {name}?", truth, plain, **given)
        for kind in dict.fromkeys(FIXED[row["id"]][1] for row in rows):
            same = [row for row in rows if kind[2:] in FIXED[row["id"]][1].split() or kind == FIXED[row["id"]][1]]
            for order, truth in (("first", same[0]), ("last", same[-1])):
                yield Question("First or last", f"When did I {order} see {kind}?", truth, kind)


def general_questions(footage):
    """From any labels that say nothing about time themselves. The glasses set has some real questions too."""
    kinds = defaultdict(list)
    for rows in by_video(footage):
        rows = [row | {"text": row["text"].strip(". ")} for row in rows]
        rows = [row for row in rows if read(f"I see {row['text']}", datetime.now()) == Reading(f"I see {row['text']}")]
        for anchor, side, others in anchors_in(rows):
            given, words = {"side": side, "anchor": anchor}, f"{side} {anchor['text']}"
            apart = [
                row["start"] - anchor["end"] if side == "after" else anchor["start"] - row["end"] for row in others
            ]
            beyond = sorted((gap, n) for n, gap in enumerate(apart) if gap > -1)
            if beyond and beyond[0][0] < 5:
                kinds["What happened next to X?"].append((f"What happened {words}?", others[beyond[0][1]], "", given))
            if beyond:
                truth = others[beyond[min(len(beyond), 6) // 2][1]]
                plain = f"Show me {truth['text']}"
                kinds["A named Y after or before X"].append((f"{plain} {words}", truth, plain, given))
        for text in dict.fromkeys(row["text"] for row in rows):
            same = joined((row["start"], row["end"]) for row in rows if row["text"] == text)
            for order, (start, end) in (("first", same[0]), ("last", same[-1])):
                kind, truth = f"First or last of {'several' if same[1:].size else 'one'}", {"start": start, "end": end}
                kinds[kind].append((f"the {order} time {text}", rows[0] | truth, text, {}))
    for kind, each in kinds.items():
        chosen = np.random.default_rng(0).permutation(len(each))[:MOST]
        yield from (Question(kind, *each[n][:3], **each[n][3]) for n in chosen)
    for row in read_lines(path) if (path := footage.folder / "questions.jsonl").exists() else ():
        if (reading := read(row["text"], datetime.now())).anchors or reading.order != "best":
            yield Question("Its own questions", row["text"], row)


def dated_library(footage, folder):
    """The set's videos again, with the same features. Those without a time of their own get a day each, by name."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(
        footage.library.path, folder / "library", ignore=shutil.ignore_patterns("*.sqlite", "settings.json")
    )
    for day, video in enumerate(sorted(footage.library.videos(), key=lambda video: Path(video.path).stem), start=1):
        shutil.copy(video.path, folder / f"2026-03-{day:02} 09-00-00 {Path(video.path).name}")
    library = timespot.Library(folder / "library")
    library.index(list(folder.glob("*.mp4")), channels="picture", precision="int8")
    paths = {Path(video.path).stem.split(" ", 2)[2]: video.path for video in library.videos()}
    return library, paths


def is_right(moments, truth, paths, least=0.3):
    return any(
        m.video == paths[truth["video"]] and iou((m.start, m.end), (truth["start"], truth["end"])) > least
        for m in moments
    )


def outcomes(library, paths, question):
    """An anchored question is asked of its own video, as are all but the kitchen's "first or last"."""
    anchor, truth = question.anchor, question.truth
    scope = paths[truth["video"]] if question.kind != "First or last" or truth["id"] in FIXED else None
    found = library.search(question.text, video=scope)
    results = {"Time ignored": library.search(question.text, video=scope, literal=True)[:1], "As asked": found[:1]}
    scores = {name: is_right(moments, truth, paths) for name, moments in results.items()}
    scores["Found"] = found.verdict == "found"
    scores["Found, and touches"] = is_right(found[:1], truth, paths, least=0) if scores["Found"] else None
    if anchor:
        place = getattr(found.understood, f"{question.side}_moment")
        given = {question.side: (scope, anchor["start"], anchor["end"])}
        scores["Anchor given"] = is_right(library.search(question.plain, video=scope, **given)[:1], truth, paths)
        scores["Anchor found"] = is_right([place] if place else [], anchor, paths)
    return scores


def with_others_notes(footage, library, paths, questions):
    for video in paths:
        others = [row | {"video": paths[row["video"]]} for row in footage.labels if row["video"] != video]
        notes = library.import_notes(as_notes(others))
        yield from ((q, outcomes(library, paths, q)) for q in questions if q.anchor and q.truth["video"] == video)
        library.remove_note(*(note.id for note in notes))


def with_half_noted(footage, library, paths, questions):
    notes = library.import_notes(as_notes([row | {"video": paths[row["video"]]} for row in footage.labels[::2]]))
    yield from ((question, outcomes(library, paths, question)) for question in questions)
    library.remove_note(*(note.id for note in notes))


def share(scores, column):
    values = [each[column] for each in scores if each[column] is not None]
    return percent(values) if len(values) > 1 else f"{sum(values)} of {len(values)}"


def rows_for(name, scored):
    kinds = defaultdict(list)
    for question, scores in scored:
        kinds[question.kind].append(scores)
    return {
        f"{name}: {kind}": {"Questions": len(each)} | {column: share(each, column) for column in each[0]}
        for kind, each in sorted(kinds.items(), reverse=True)
    }


def asked_of(footage):
    """A library, its videos' paths by name, and the questions."""
    if footage.name == "kitchen":
        dated = dated_library(footage, footage.library.path.with_name("kitchen-dated"))
        return *dated, list(kitchen_questions(footage))
    paths = {Path(video.path).stem: video.path for video in footage.library.videos()}
    return footage.library, paths, list((fixed_questions if footage.name == "fixed" else general_questions)(footage))


if __name__ == "__main__":
    table = {}
    for footage in open_sets(__doc__, SETS):
        library, paths, questions = asked_of(footage)
        table |= rows_for(footage.name, ((q, outcomes(library, paths, q)) for q in questions))
        noted = with_others_notes if footage.name == "kitchen" else with_half_noted
        table |= rows_for(f"{footage.name}, notes", noted(footage, library, paths, questions))
    print_table("Right, %", table)
