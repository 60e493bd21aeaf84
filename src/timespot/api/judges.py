"""The judge that the user's searches use unless they name another."""

from dataclasses import dataclass

from timespot.core.arguments import naming_wrong_types
from timespot.core.errors import TimespotError
from timespot.core.progress import Progress, silent
from timespot.models.judge.choice import Choice, checked, chosen, remember
from timespot.models.judge.exam import marks_of
from timespot.search.judging.monitor import unless_stopped

_PATIENCE = 1800.0  # seconds; a server on a CPU loads its model, and then answers slowly and one request at a time


@dataclass(frozen=True)
class ChosenJudge:
    """A judge, and how it did in its test.

    Attributes:
        judge: A server's address.
        model: None for a server's only model.
        sends_to: Where frames go, if that is beyond this machine.
        test: How it did, as a sentence; None unless it has just been tested.
        reliable: Whether that is good enough to make a match, to rule a thing out, and to word an answer.
    """

    judge: str
    model: str | None
    sends_to: str | None
    test: str | None = None
    reliable: bool | None = None


@naming_wrong_types
def set_judge(judge: str, model: str | None = None, *, progress: Progress = silent) -> ChosenJudge | None:
    """Test a judge on known pictures, and remember it for this user. One that fails is refused, and changes nothing.

    Args:
        judge: The address of an OpenAI-compatible server, whose key is read from TIMESPOT_JUDGE_KEY; or "off".
        model: Its model, if the server has several.
        progress: A `Monitor` can stop the test, which then changes nothing.

    Example:
        >>> timespot.set_judge("off")
    """
    choice, tested = Choice(checked(judge), model), None
    if named := choice.judge():
        name, identity = unless_stopped(lambda: named.identify(_PATIENCE), progress)
        if named.host != choice.host:  # or `chosen_judge` would say that they stay here
            raise TimespotError(f"{name} passes frames on to {named.host}.", "If that is meant, name the model.")
        marks = unless_stopped(lambda: marks_of(named, identity, lambda: _PATIENCE, again=True), progress)
        tested = ChosenJudge(*choice, named.host, str(marks), marks.trust().is_reliable)
    remember(choice)
    return tested


def chosen_judge(judge: str | None = None, model: str | None = None) -> ChosenJudge | None:
    """The one that a search would use, given this `judge` and `judge_model`. Nothing is sent to it.

    By default that is the one that TIMESPOT_JUDGE names, or else that `set_judge` has remembered.
    """
    choice = chosen(judge, model)
    return ChosenJudge(*choice, choice.host) if choice.place != "off" else None
