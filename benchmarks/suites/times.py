"""Questions about time, in plain English. An answer is right if the first moment's IoU is above 0.3."""

from collections import defaultdict

from fitting.held_out import each_held_out, each_kitchen_video
from harness.bench import table
from harness.figures import percent
from harness.footage import as_notes, library_of, noted
from labels.time_questions import questions_of
from timespot.core.spans import iou


def outcomes(library, question):
    truth, anchor, video = question.truth, question.anchor, question.truth["video"]
    found = {
        "`--literal`": library.search(question.text, video=video, literal=True),
        "**As asked**": library.search(question.text, video=video),
    }
    if anchor:
        place = {question.side: (video, anchor["start"], anchor["end"])}
        found["Anchor given"] = library.search(question.plain, video=video, **place)
    true = truth["start"], truth["end"]
    return {way: any(iou((m.start, m.end), true) > 0.3 for m in moments[:1]) for way, moments in found.items()}


@table("% right")
def time_questions(bench):
    scored = defaultdict(list)
    for footage in each_held_out(bench, "glasses", "kitchen", "activities", "reel", "objects"):
        for kind, own in questions_of(footage).items():
            if len(own) >= 30 and (footage.name != "objects" or kind.endswith("several")):
                scored[kind, footage.title] = [outcomes(footage.library, question) for question in own]
    with library_of(bench.footage("kitchen")) as library:
        for kitchen, video, _, others in each_kitchen_video(bench):
            with noted(library, as_notes(others)):
                for kind, own in questions_of(kitchen).items():
                    asked = (question for question in own if question.truth["video"] == video)
                    scored[kind, "Kitchen, with notes"] += [outcomes(library, question) for question in asked]
    return {
        f"{kind} ({name})": {way: percent([e[way] for e in own]) for way in own[0]}
        for (kind, name), own in sorted(scored.items(), key=lambda pair: pair[0][0], reverse=True)
    }
