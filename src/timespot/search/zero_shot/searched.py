"""Where zero-shot's line for a match lies. The more footage is searched, the better an absent sentence fits by luck."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    """In log-odds. `benchmarks/scoreboard.py` shows what it keeps and rejects."""

    base: float = -1.27
    growth: float = 0.675
    """Times the expected best of n normal draws, which is about the root of 2 log n."""
    scenes_per_draw: float = 4.0
    """Scenes that lie near each other tend to be alike."""
    usual: float = 0.35
    """The share of a sentence's median fit that is added. A vague one fits everything a little."""


LINE = Line()


@dataclass(frozen=True)
class Searched:
    """The footage that one sentence was compared with."""

    seconds: float
    scenes: float
    median_fit: float

    @property
    def line(self) -> float:
        """The fit from which a moment is a match."""
        luck = math.sqrt(2 * math.log1p(self.scenes / LINE.scenes_per_draw))
        return LINE.base + LINE.growth * luck + LINE.usual * self.median_fit


def whole(parts: Sequence[Searched], seconds: float) -> Searched:
    """All of `seconds` of footage, judged by the parts of it that were looked at."""
    seen = sum(part.seconds for part in parts)
    scenes = sum(part.scenes for part in parts) * seconds / seen
    return Searched(seconds, scenes, sum(part.median_fit * part.seconds for part in parts) / seen)
