"""A generated 720p screen recording in 20-pixel text.

It has slides, a terminal that is typed into and scrolls, a wandering pointer and a clock.
"""

from collections.abc import Sequence

import numpy as np

from support.slides import MONO, SANS, slide
from timespot.core.words import Utterance

FPS, TERMINAL_ROWS, KEYS_A_SECOND = 10, 22, 7
WORDS = """budget release customer latency storage invoice warehouse forecast network backup schedule contract revenue
migration support quality region supplier battery firmware training audit shipment capacity""".split()


def sentence(rng):
    one, two, three = rng.choice(WORDS, 3, replace=False)
    code = f"{''.join(rng.choice(list('ABCDEFGHKMNPRSTXZ'), 2))}-{rng.integers(1000, 9999)}"
    forms = [
        f"The {one} depends on {two} and {three}",
        f"Ticket {code} blocks the {one} {two}",
        f"{one.title()} rose {rng.uniform(1, 60):.1f}% to ${rng.integers(1000, 900000):,}",
        f"Review {one} and {two} by 2031-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}",
    ]
    return forms[rng.integers(len(forms))]


def log_line(rng):
    one, two = rng.choice(WORDS, 2, replace=False)
    forms = [
        f"error E{rng.integers(1000, 9999)}: cannot open {one}_{two}.csv",
        f"copied {rng.integers(10, 9999)} rows from {one} in {rng.uniform(0, 9):.2f} s",
        f"commit {rng.integers(16**6, 16**7):x} updates the {one} {two}",
        f"connected to 10.{rng.integers(256)}.{rng.integers(256)}.{rng.integers(256)} port {rng.integers(1024, 9999)}",
    ]
    return forms[rng.integers(len(forms))]


def slides(rng, count):
    """For each frame: its lines, the line that is being typed, and whether it is the terminal."""
    for _ in range(count):
        lines = [" ".join(rng.choice(WORDS, 2, replace=False)).title(), *(sentence(rng) for _ in range(6))]
        for shown in (5, 6, 7):
            yield from [(lines[:shown], None, False)] * rng.integers(3 * FPS, 7 * FPS)


def terminal(rng, commands):
    lines = [log_line(rng) for _ in range(12)]
    for _ in range(commands):
        command = f"$ deploy {rng.choice(WORDS)} --build {rng.integers(100, 999)} --to {rng.choice(WORDS)}"
        yield from [(lines[1 - TERMINAL_ROWS :], ("$ ", None), True)] * rng.integers(3 * FPS, 6 * FPS)
        for keys in np.arange(3, len(command) + 4, KEYS_A_SECOND / FPS):
            yield lines[1 - TERMINAL_ROWS :], (command[: int(keys)], command), True
        lines = [*lines, command]
        for _ in range(rng.integers(2, 6)):
            lines = [*lines, log_line(rng)]
            yield from [(lines[1 - TERMINAL_ROWS :], None, True)] * 2
    yield from [(lines[1 - TERMINAL_ROWS :], None, True)] * 4 * FPS


def pointer_path(rng):
    """Moves for a second, then rests, often on the text."""
    here = np.array([900, 500])
    while True:
        there = rng.integers((40, 40), (900, 600))
        yield from map(tuple, np.linspace(here, there, FPS).astype(int))
        yield from [tuple(there)] * rng.integers(FPS, 6 * FPS)
        here = there


class Recording(Sequence):
    """Frames that are drawn on demand, and the true spans. A typed line counts from its first key."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.script = [*slides(rng, 5), *terminal(rng, 8), *slides(rng, 5)]
        self.pointers = [place for _, place in zip(self.script, pointer_path(rng), strict=False)]

    def __len__(self):
        return len(self.script)

    def __getitem__(self, frame):
        lines, typing, dark = self.script[frame]
        prompt = [typing[0] + "█" * (frame // 6 % 2)] if typing else []
        style = {"face": MONO, "spacing": 1.35} if dark else {"face": SANS, "spacing": 2.5}
        return slide([*lines, *prompt, (1190, 8, self.clock(frame))], dark=dark, pointer=self.pointers[frame], **style)

    def clock(self, frame):
        return f"14:{20 + (frame // FPS + 25) // 60}"

    def truth(self):
        spans, since = [], {}
        for frame, (lines, typing, _) in enumerate([*self.script, ([], None, False)]):
            shown = {*lines, typing and typing[1], self.clock(frame)} - {None} if frame < len(self) else set()
            spans += [Utterance(since.pop(text) / FPS, frame / FPS, text) for text in sorted(since.keys() - shown)]
            since = dict.fromkeys(shown, frame) | since
        return spans
