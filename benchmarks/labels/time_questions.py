"""Model-labelled questions about time: model-written templates, filled in from a set's labels and their order."""

from collections import Counter, defaultdict
from datetime import datetime
from itertools import cycle
from typing import NamedTuple

import numpy as np

from timespot.search.english.reading import Reading, read

MOST = 60
NEXT, NEAREST = "What happened after, or before, X?", "What did I pour, or take, after or before X?"
NAMED = "A named Y after or before X"
OPEN = {
    "after": ["What did I do after {ing}?", "what happened right after I {past}", "After {ing}, what did I do next?"],
    "before": ["What did I do before {ing}?", "what was I doing just before I {past}?"],
}
IRREGULAR = {"take": "took taking", "put": "put putting", "spread": "spread spreading", "shake": "shook shaking"}
IRREGULAR |= {"close": "closed closing", "stir": "stirred stirring"}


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


def joined(spans):
    """Labels that meet are one occurrence."""
    events = []
    for start, end in sorted(spans):
        if events and start <= events[-1][1]:
            events[-1][1] = max(end, events[-1][1])
        else:
            events.append([start, end])
    return np.array(events)


def questions_of(footage):
    """{kind: up to `MOST` questions}."""
    kinds = defaultdict(list)
    for question in (kitchen_questions if footage.name == "kitchen" else general_questions)(footage):
        kinds[question.kind].append(question)
    return {
        kind: [own[n] for n in np.random.default_rng(0).permutation(len(own))[:MOST]] for kind, own in kinds.items()
    }


def kitchen_questions(footage):
    wordings = {side: cycle(templates) for side, templates in OPEN.items()}
    for rows in by_video(footage):
        for anchor, side, beyond in anchors_in(rows):
            said, given, far = forms(anchor), {"side": side, "anchor": anchor}, beyond[len(beyond) // 2]
            yield Question(NEXT, next(wordings[side]).format(**said), beyond[0], **given)
            for verb, truth in {forms(row)["verb"]: row for row in beyond[:3][::-1]}.items():
                yield Question(
                    NEAREST, f"What did I {verb} {side} {said['ing']}?", truth, f"What did I {verb}", **given
                )
            if len(beyond) > 1 and [row["text"] for row in beyond].count(far["text"]) == 1:
                plain = "When did I {verb} {rest}".format(**forms(far))
                yield Question(NAMED, f"{plain} {side} I {said['past']}?", far, plain, **given)


def general_questions(footage):
    """From any labels that say nothing about time themselves."""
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
                yield Question(NEXT, f"What happened {words}?", others[beyond[0][1]], **given)
            if beyond:
                truth = others[beyond[min(len(beyond), 6) // 2][1]]
                plain = f"Show me {truth['text']}"
                yield Question(NAMED, f"{plain} {words}", truth, plain, **given)
        for text in dict.fromkeys(row["text"] for row in rows):
            same = joined((row["start"], row["end"]) for row in rows if row["text"] == text)
            for order, (start, end) in (("first", same[0]), ("last", same[-1])):
                kind, truth = f"First or last of {'several' if same[1:].size else 'one'}", {"start": start, "end": end}
                yield Question(kind, f"the {order} time {text}", rows[0] | truth, text)
