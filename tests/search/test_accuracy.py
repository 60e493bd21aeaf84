"""Floors for the encoder that users get, on real photographs, so that a change which makes search worse is noticed.

The photographs are those that scikit-image ships. The camera drifts over each, and one fades into the next.
"""

from importlib.resources import files
from itertools import accumulate, pairwise

import numpy as np
import pytest
from PIL import Image, ImageOps

import timespot
from support.videos import write_video
from timespot.core.spans import iou

SHOWN = [
    ("coffee.png", 6, "I put the cup of coffee on the saucer"),
    ("astronaut.png", 4, "a woman in an orange suit smiles beside a flag"),
    ("motorcycle_left.png", 9, "where did I park the red motorbike?"),
    ("chelsea.png", 3, "a cat"),
    ("camera.png", 7, "a man films with a camera on a tripod"),
    ("rocket.jpg", 5, "a rocket stands on its launch pad at dusk"),
]
SENTENCES = [sentence for *_, sentence in SHOWN]
TRUTHS = list(pairwise([0, *accumulate(seconds for _, seconds, _ in SHOWN)]))
ABSENT = [
    "a horse jumps over a fence",
    "I chop an onion",
    "children swim in a pool",
    "a piano",
    "where is my passport?",
]


def view(name, along):
    photo = Image.open(files("skimage") / "data" / name).convert("RGB")
    return np.asarray(ImageOps.fit(photo, (256, 224), bleed=0.02 + 0.1 * along, centering=(along, 0.4)), float)


def tour(path, shown):
    frames = [view(name, second / seconds) for name, seconds, _ in shown for second in range(seconds)]
    faded = [0.8 * frame + 0.2 * before for before, frame in pairwise([frames[0], *frames])]
    return write_video(path, [frame.astype(np.uint8) for frame in faded], fps=1)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photographs")
    made = timespot.Library(folder / "library")
    made.index([tour(folder / "tour.mp4", SHOWN), tour(folder / "back.mp4", SHOWN[3:0:-2])], precision="int8")
    return made


def overlaps(moments, truths):
    return iou([(moment.start, moment.end) for moment in moments], truths)


def test_search_steps_and_notes_keep_their_accuracy(library):
    """One test, so that only one worker encodes the footage."""
    firsts = [library.search(sentence, video="tour")[0] for sentence in SENTENCES]
    assert overlaps(firsts, TRUTHS).mean() > 0.9 and all(first.match for first in firsts)
    assert not any(library.search(sentence)[0].match for sentence in ABSENT)

    steps = library.steps("tour", SENTENCES)
    assert overlaps(steps, TRUTHS).mean() > 0.9 and all(step.match for step in steps)
    assert not any(step.match for step in library.steps("tour", ABSENT))

    (like,) = library.search(like=files("skimage") / "data" / "motorcycle_right.png", video="tour", top=1)
    assert like.match and overlaps([like], TRUTHS[2]) > 0.8

    assert not library.search("I feed Zorblat", video="tour")[0].match
    library.add_note("back", "I feed Zorblat", 0, 3)
    (taught,) = library.search("when did I feed Zorblat?", video="tour", top=1)
    assert taught.match and overlaps([taught], TRUTHS[3]) > 0.7
