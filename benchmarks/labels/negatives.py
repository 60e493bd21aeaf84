"""Sentences that could have been true of a video, and are not. They are made from a set's labels when needed.

Labels never list all that happens, so a few of these are true by chance. That counts against us.
"""

import re
from collections import defaultdict

import numpy as np

from harness.bench import label_file
from harness.footage import read_lines
from timespot.core.terms import COMMON, stem, terms_of

LISTS = label_file("negatives.toml")
ONE_SETTING = {"kitchen", "charades", "glasses", "activities"}
"""Sets whose videos are alike enough to lend each other sentences."""
MOST = 120
"""Of one kind, for one set."""


def negatives(footage):
    """{kind: [(video, sentence)]}."""
    said, rng = defaultdict(list), np.random.default_rng(0)
    for video, sentence in footage.truths:
        said[video].append(sentence)
    written = [(video, text) for video, texts in LISTS["absent"].get(footage.name, {}).items() for text in texts]
    kinds = {"written": [(video, text) for video, text in written if video in said]}
    if (given := footage.folder / "absent.jsonl").exists():
        kinds["given"] = [(row["video"], row["text"]) for row in read_lines(given)]
    if footage.name == "objects":
        kinds["written"] = [(video, thing) for video in said for thing in LISTS["unseen"]]
    else:
        things = [[[word] for word in family.split()] for family in LISTS["things"]]
        actions = [[word.split("/") for word in family.split()] for family in LISTS["actions"]]
        kinds["other object"], kinds["other verb"] = (list(_changed(said, each, rng)) for each in (things, actions))
    if footage.name in ONE_SETTING:
        kinds["other video"] = list(_borrowed(said))
    kinds = {kind: list(dict.fromkeys(pairs)) for kind, pairs in kinds.items() if pairs}
    return {kind: [pairs[n] for n in sorted(rng.permutation(len(pairs))[:MOST])] for kind, pairs in kinds.items()}


def _stems(*sentences):
    return {stem(term) for sentence in sentences for term in terms_of(sentence) if term not in COMMON}


def _borrowed(said):
    """Other videos' sentences, unless this video has one that says nearly the same."""
    for video, own in said.items():
        for sentence in (sentence for other in said if other != video for sentence in said[other]):
            if (words := _stems(sentence)) and all(len(words & _stems(each)) <= len(words) / 2 for each in own):
                yield video, sentence


def _changed(said, families, rng):
    """With its first listed word changed for a related one that none of the video's labels has."""
    for video, own in said.items():
        known = _stems(*own)
        for sentence in own:
            places = (
                (word, [other[form] for other in family if stem(other[form]) not in known])
                for word in re.findall(r"\w+", sentence)
                for family in families
                for forms in family
                for form in range(len(forms))
                if forms[form] == word
            )
            if found := next((place for place in places if place[1]), None):
                yield video, re.sub(rf"\b{found[0]}\b", str(rng.choice(found[1])), sentence)
