import pytest

from timespot.index.extractors.screen.tracking import Tracklet, link
from timespot.models.ocr import Box


@pytest.mark.parametrize(
    ("stays", "kept"),
    [
        ([("Sales rose in the north", 9), ("Sales rose in the south", 9)], [0, 1]),
        ([("Step 1 of the set-up", 9), ("Step 2 of the set-up", 1), ("Step 3 of the set-up", 9)], [0, 1, 2]),
        ([("Step 1 of the set-up", 9), ("Step 2 of the set-up", 4), ("Step 1 of the set-up", 9)], [0, 1, 2]),
        ([("Option A", 9), ("Option B", 9)], [0, 1]),
        ([("I can see it now", 1.5), ("I can see him now", 1.5)], [0, 1]),
        ([("Results", 9), ("Results by region", 9)], [0, 1]),
        ([("git pu|", 1), ("git push origin", 9)], [1]),
        ([("connected to port 5343", 9), ("connected to rt 5343", 5), ("connected to port 5343", 9)], [0]),
        ([("connected to port 5343", 9), ("connected to p5rt 5343", 5), ("connected to port 5343", 9)], [0]),
        ([("The costs of plan A", 9), ("The costs of plan B", 20), ("The costs of plan A", 9)], [0, 1, 2]),
        ([("Fire exit", 9), ("Fire exlt", 1)], [0]),
        ([("Fire exit", 9), ("|", 1), ("Fire exit", 9)], [0]),
    ],
)
def test_misreadings_and_typing_are_linked_and_look_alikes_are_not(stays, kept):
    detections, start, box = [], 0, Box(0, 0, 260, 26)
    for text, seconds in stays:
        span, start = (start, start + seconds), start + seconds
        detections.append(Tracklet({text: seconds + 1}, 0.98, seconds + 1, *span, *span, box, box))
    lines = link(detections)
    assert [line.text for line in lines] == [stays[place][0] for place in kept]
    assert (lines[0].start, lines[-1].end) == (0, start)
