"""Routes for choosing the judge, and for following and stopping its work."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel

import timespot
from timespot import ChosenJudge, Moment, Monitor, TimespotError
from timespot.api.front_ends import is_fixed, what_is_sent
from timespot.web.context import IN_BODY, Current, Key, Name, Owner, TypedPath, Viewer

router = APIRouter()


class JudgeInUse(BaseModel):
    """The judge that this client's searches get. Only the owner is told which is `chosen`.

    It is `fixed` if TIMESPOT_JUDGE names it. `problem` says why the choice cannot be read.
    """

    on: bool = False
    chosen: ChosenJudge | None = None
    fixed: bool = False
    problem: str = ""


class Destination(BaseModel):
    """`sends_to` is null if frames stay on this machine. Otherwise `notice` says what is sent."""

    sends_to: str | None
    notice: str


class JobProgress(BaseModel):
    label: str
    share: float
    judged: list[Moment]


@dataclass
class Judging:
    """The arguments of a call that may use the judge."""

    judge: str | None
    budget: float | None
    progress: Monitor


def judge_in_use(viewer: Viewer, request: Request) -> JudgeInUse:
    """A visitor neither sends frames beyond this machine nor spends the owner's credit there."""
    is_owner = viewer.is_local(request)
    try:
        chosen = timespot.chosen_judge()
    except TimespotError as error:
        return JudgeInUse(problem=error.cause * is_owner)
    if is_owner:
        return JudgeInUse(on=bool(chosen), chosen=chosen, fixed=is_fixed())
    return JudgeInUse(on=bool(chosen and not chosen.sends_to))


def _judging(
    viewer: Current, request: Request, judge: bool = True, budget: float | None = None, job: Key | None = None
) -> Judging:
    is_wanted = judge and judge_in_use(viewer, request).on
    return Judging(None if is_wanted else "off", budget, viewer.job(job))


Judged = Annotated[Judging, Depends(_judging)]
Address = Annotated[TypedPath, IN_BODY]
ModelName = Annotated[Name | None, IN_BODY]


@router.post("/judge/destination", dependencies=[Owner])
def destination(judge: Address, model: ModelName = None) -> Destination:
    """Where a judge at that address would have frames go. Nothing is sent to it."""
    host = named.sends_to if (named := timespot.chosen_judge(judge, model)) else None
    return Destination(sends_to=host, notice=what_is_sent(host) if host else "")


@router.put("/judge", dependencies=[Owner])
def choose(viewer: Current, judge: Address, model: ModelName = None, job: Key | None = None) -> ChosenJudge | None:
    """As `timespot judge set`, or with "off" as `timespot judge off`."""
    if is_fixed():
        raise TimespotError("TIMESPOT_JUDGE names the judge. Unset it, and start the viewer again.", kind="fixed-judge")
    chosen = timespot.set_judge(judge, model, progress=viewer.job(job))
    viewer.stop_judging()  # no more frames go to the last one
    return chosen


@router.get("/jobs/{job}")
def follow(viewer: Current, job: Key) -> JobProgress:
    """How far the request that was given this `job` has got, and what its judge has made of each moment so far."""
    monitor = viewer.job(job)
    return JobProgress(label=monitor.label, share=monitor.share, judged=list(monitor.judged))


@router.delete("/jobs/{job}", status_code=204)
def stop(viewer: Current, job: Key) -> None:
    """Its judge is sent no more, and the request is answered from what has been seen."""
    viewer.job(job).stop()
