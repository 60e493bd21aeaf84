"""Whether a note is taken to say what a sentence asks for: rewordings against near misses.

Each set of wordings.toml is scored by weights that are fitted on the others. A neighbour is a like-worded label of
another moment: many do say the same, so they count for little in the fit.
"""

import atexit
import json
import tomllib
from pathlib import Path

import numpy as np

from fitting import fit_logistic
from footage_sets import open_sets, print_table
from timespot.core.grounder import MATCH, sigmoid
from timespot.core.spans import iou
from timespot.models.sentence.entailment import EntailmentModel, entailment_model
from timespot.models.sentence.meaning import sentence_model
from timespot.search.notes.relevance import Comparing, Cues, cues_of

WORDINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
REWORDINGS = json.loads(Path(__file__).with_name("rewordings.json").read_text())
COUNTS = {"rewording": 1.5, "near miss": 1.0, "neighbour": 0.5}
"""The weight of each kind in the fit. People mostly ask for what did happen."""


def keep_readings(work):
    """Has the entailment model remember its answers on disk."""
    file, compute = work / "readings.json", EntailmentModel.log_odds
    kept = json.loads(file.read_text()) if file.exists() else {}
    known = len(kept)

    def log_odds(self, pairs):
        new = sorted({pair for pair in pairs if "\n".join(pair) not in kept}, key=lambda pair: len("".join(pair)))
        for first in range(0, len(new), 16):
            batch = new[first : first + 16]
            kept.update(zip(map("\n".join, batch), compute(self, batch).tolist(), strict=True))
        return np.array([kept["\n".join(pair)] for pair in pairs])

    EntailmentModel.log_odds = log_odds
    atexit.register(lambda: len(kept) > known and file.write_text(json.dumps(kept)))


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


if __name__ == "__main__":
    sets = open_sets(__doc__, list(WORDINGS))
    keep_readings(sets[0].library.path.parents[1])
    every, table = cues_by_set(sets), {}
    for name, (cues, kinds) in every.items():
        comparing = fitted(every, without=name)
        scores = {kind: sigmoid(comparing.base + cues[kinds == kind] @ comparing.weights) for kind in COUNTS}
        table[name] = {
            kind: f"{100 * np.mean(own >= MATCH):.0f} of {len(own)}" for kind, own in scores.items() if len(own)
        }
        table[name]["AUC against near misses"] = f"{np.mean(scores['rewording'][:, None] > scores['near miss']):.2f}"
    print_table("% match", table)
    print(f"\nFitted on all: {fitted(every)}")
