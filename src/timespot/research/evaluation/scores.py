"""What scoring finds."""

from dataclasses import dataclass, field

Interval = tuple[float, float]


@dataclass(frozen=True)
class GroupScores:
    """The scores of some of the queries. Each attribute is like that of `Scores`."""

    queries: int
    videos: int
    metrics: dict[str, float]
    intervals: dict[str, Interval]
    differences: dict[str, float]
    difference_intervals: dict[str, Interval]


@dataclass(frozen=True)
class Scores:
    """What `evaluate` found for a file of predictions.

    Attributes:
        protocol: The one that was used.
        queries: How many were scored.
        missing: How many of those had no prediction.
        metrics: In percent, by names such as "R1@0.5" and "mIoU".
        groups: For each range of moment lengths and each query template, its own `queries` and metrics.
        file: Its path, as it was given.
        videos: How many the queries are about. Clips of one source video count as one.
        intervals: Each metric's 95% confidence interval. Empty with fewer than 10 videos.
        differences: Each metric less that of the first file of `evaluate_many`. Empty for that file itself.
        difference_intervals: Their paired 95% confidence intervals.
        breakdowns: By "query length", "moment length" and "template", the `GroupScores` of each group that has queries.
    """

    protocol: str
    queries: int
    missing: int
    metrics: dict[str, float]
    groups: dict[str, dict[str, float]]
    file: str = field(compare=False)
    videos: int
    intervals: dict[str, Interval]
    differences: dict[str, float]
    difference_intervals: dict[str, Interval]
    breakdowns: dict[str, dict[str, GroupScores]] = field(repr=False)
