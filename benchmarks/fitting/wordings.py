"""Fits whether a note says what a sentence asks for, to model-labelled rewordings and near misses.

A neighbour is a like-worded label of another moment: many do say the same, so they count for little.
"""

import numpy as np

from fitting.likelihood import fit_logistic
from harness.bench import label_file
from timespot.core.spans import iou
from timespot.models.sentence.entailment import entailment_model
from timespot.models.sentence.meaning import sentence_model
from timespot.search.notes.relevance import Comparing, Cues, cues_of

WORDINGS, REWORDINGS = label_file("wordings.toml"), label_file("rewordings.json")
COUNTS = {"rewording": 1.5, "near miss": 1.0, "neighbour": 0.5}
"""The weight of each kind in the fit. People mostly ask for what did happen."""


def pairs_of(name, footage):
    """(note, sentence, kind). A kitchen rewording is a near miss for another note with its verb or its thing."""
    rng = np.random.default_rng(0)
    for note, (same, other) in WORDINGS[name].items():
        yield from ((note, sentence, "rewording" if sentence in same else "near miss") for sentence in same + other)
    for note, sentences in REWORDINGS.items() if name == "kitchen" else ():
        near = [each for each in REWORDINGS if each != note and any(each.split()[n] == note.split()[n] for n in (1, 3))]
        for sentence in sentences:
            yield from ((note, sentence, "rewording"), (str(rng.choice(near)), sentence, "near miss"))
    if footage:
        texts = list(dict.fromkeys(row["text"] for row in footage.labels))
        vectors = dict(zip(texts, sentence_model().vectors(texts), strict=True))
        for (video, text), truths in list(footage.truths.items())[:: 2 if name == "activities" else 1]:
            own = (row for row in footage.labels if row["video"] == video and row["text"] != text)
            apart = sorted({row["text"] for row in own if iou((row["start"], row["end"]), truths).max() < 0.1})
            for note in sorted(apart, key=lambda note: -vectors[note] @ vectors[text])[:2]:
                yield note, text, "neighbour"


def cues_by_set(sets):
    """{set: ((n, cues), (n,) kinds)}."""
    footage = {each.name: each for each in sets}
    pairs = {name: list(pairs_of(name, footage.get(name))) for name in WORDINGS}
    return {
        name: (np.array(cues_of(entailment_model(), [pair[:2] for pair in own])), np.array([pair[2] for pair in own]))
        for name, own in pairs.items()
    }


def fitted(every, without=None):
    """`relevance.COMPARING`, as the other sets have it."""
    cues, kinds = map(np.concatenate, zip(*(every[name] for name in every if name != without), strict=True))
    rows = [([1, *own], kind == "rewording", COUNTS[kind]) for own, kind in zip(cues, kinds, strict=True)]
    base, *weights = fit_logistic(rows)
    return Comparing(base, Cues(*weights))
