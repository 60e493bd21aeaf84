"""Sentences that deny a thing, on the objects set, whose labels name all the things in each photo.

Each pair of things that are seen together twice, and the first also without the second, gives one sentence.
"""

from collections import defaultdict
from itertools import cycle, permutations

from footage_sets import open_sets, percent, print_table

WORDINGS = ["{} without {}", "{} but not {}", "{} that does not have {}"]
SECONDS = 4  # of a photo


def named(thing):
    return f"{'an' if thing[0] in 'aeiou' else 'a'} {thing}"


def outcome(moment, wanted, denied):
    photo = (moment.start + moment.end) // (2 * SECONDS)
    return {
        "right": photo in wanted - denied,
        "opposite": photo in denied,
        "match": moment.match,
        "score": moment.score,
    }


def summary(outcomes):
    right_matches = [each["right"] for each in outcomes if each["match"]]
    row = {f"First is {name}": percent([each[name] for each in outcomes]) for name in ("right", "opposite", "match")}
    return row | {"Mean score": percent([each["score"] for each in outcomes]), "Right matches": percent(right_matches)}


if __name__ == "__main__":
    (footage,), photos, table = open_sets(__doc__, ["objects"]), defaultdict(set), defaultdict(list)
    for row in footage.labels:
        photos[row["text"]].add(row["start"] // SECONDS)
    pairs = [(a, b) for a, b in permutations(photos, 2) if len(photos[a] & photos[b]) > 1 and photos[a] - photos[b]]
    for (a, b), wording in zip(pairs, cycle(WORDINGS)):
        for name, sentence in {"A": named(a), "A without B": wording.format(named(a), named(b))}.items():
            table[name].append(outcome(footage.library.search(sentence, top=1)[0], photos[a], photos[b]))
    print_table(f"{len(pairs)} pairs, %", {name: summary(outcomes) for name, outcomes in table.items()})
