"""How a model that was trained on a library did, against what the library gives without it."""

from dataclasses import dataclass

_ENOUGH_TO_JUDGE = 8  # sentences


@dataclass(frozen=True)
class Comparison:
    """Each note of the held-out videos is asked for in its own video. Figures are the first answer's mIoU, in percent.

    Attributes:
        videos: How many were held out. Neither training nor the choice of its best epoch saw them.
        sentences: How many were asked. One counts once for each video.
        trained: Of the model.
        notes: Of a plain search with the other videos' notes.
        untaught: Of a plain search with no notes; None for features that have no text tower.
        margin: Two standard errors of the difference between `trained` and the better of those two.
        rough_times: Whether some notes have no end, so that all three were judged against estimated bounds.
    """

    videos: int
    sentences: int
    trained: float
    notes: float
    untaught: float | None
    margin: float
    rough_times: bool

    @property
    def summary(self) -> str:
        """The figures and the verdict, in plain words."""
        ways = {"this model": self.trained, "the notes alone": self.notes, "untaught search": self.untaught}
        videos = "a video" if self.videos == 1 else f"{self.videos} videos"
        notes = "one note" if self.sentences == 1 else f"{self.sentences} notes"
        moment = "the moment around the note's time" if self.rough_times else "the noted moment"
        asked = f"Asked for {notes} of {videos} held out, the first answer overlapped {moment} by:"
        lead = self.trained - max(self.notes, self.untaught or 0)
        if self.sentences < _ENOUGH_TO_JUDGE:
            verdict = "That is too little to judge by."
        elif abs(lead) <= self.margin:
            verdict = f"The model is no clear gain: a difference of up to {self.margin:.0f} points could be chance."
        else:
            verdict = "The model is better. Search with --model." if lead > 0 else "Search is better without the model."
        rows = [f"  {figure:3.0f}%  {way}" for way, figure in ways.items() if figure is not None]
        return "\n".join([asked, *rows, verdict])
