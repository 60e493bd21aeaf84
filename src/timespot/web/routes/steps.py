"""Routes for the library's lists of steps. As with collections, the client picks the ids and may repeat a request."""

from typing import Annotated, Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from timespot import ListedStep, PlacedStep, StepLengths, StepList
from timespot.api.front_ends import MAX_STEPS, MAX_TOP, identified, marks, pasted_steps, standing
from timespot.core.logs import collected_warnings
from timespot.web.context import IN_BODY, Current, Id, Key, Name, Pasted, RequestBody, Scratch
from timespot.web.routes.judge import Judged
from timespot.web.routes.notes import Saved, with_ids

router = APIRouter(prefix="/steps")

Listed = Annotated[list[ListedStep], Field(max_length=MAX_STEPS)]
Places = Annotated[dict[Key, PlacedStep | None], Field(max_length=MAX_STEPS)]


class Lists(BaseModel):
    """`accepted` has a list's id and a video's content, wherever the steps are saved as notes."""

    lists: list[StepList]
    accepted: list[tuple[str, str]]


class ReadSteps(BaseModel):
    steps: list[ListedStep]
    warnings: list[str]


class Wording(RequestBody):
    name: Name
    steps: Listed


class Rewording(Wording):
    """With the list as it was `seen`, another client's change is not overwritten."""

    seen: Wording | None = None


class Correction(RequestBody):
    """Some steps' places by their ids, and those as they were `seen`. Null is for a step that has none."""

    steps: Places
    seen: Places | None = None


class Placing(RequestBody):
    videos: Annotated[list[Id], Field(max_length=MAX_TOP)]
    model: str | None = None
    in_order: bool = False


class Run(BaseModel):
    """`standing` is any doubt about the whole run. Each step has `marks`, such as "unusually long"."""

    content: str
    counted: bool
    standing: str
    marks: list[list[str]]


class Compared(BaseModel):
    runs: list[Run]
    steps: list[StepLengths]


class NoteChange(BaseModel):
    before: Saved | None
    after: Saved | None


@router.get("")
def step_lists(viewer: Current) -> Lists:
    """Every list, with its places in each video."""
    return Lists(lists=viewer.library.step_lists.all(), accepted=viewer.library.step_lists.accepted())


@router.post("/read")
def read_steps(viewer: Current, text: Pasted, earlier: Annotated[Listed, IN_BODY]) -> ReadSteps:
    """The steps of a pasted text. One that is among the `earlier`, though moved or reworded, has that one's id."""
    with collected_warnings() as warnings:
        return ReadSteps(steps=identified(pasted_steps(text), earlier), warnings=list(warnings))


@router.put("/{step_list}", status_code=204)
def save_list(viewer: Current, step_list: Key, wanted: Rewording) -> None:
    """Make a list, or change its name or its steps."""
    seen = StepList(step_list, wanted.seen.name, wanted.seen.steps) if wanted.seen else None
    viewer.library.step_lists.save(wanted.name, wanted.steps, step_list, seen=seen)


@router.delete("/{step_list}", status_code=204)
def delete_list(viewer: Current, step_list: Key) -> None:
    viewer.library.step_lists.delete(step_list)


@router.post("/{step_list}/runs")
def place(viewer: Current, judging: Judged, step_list: Key, wanted: Placing) -> list[str]:
    """Place the steps that have not been corrected or accepted in those videos. It gives any warnings."""
    lists, model = viewer.library.step_lists, viewer.loaded(wanted.model)
    with collected_warnings() as warnings:
        lists.place(step_list, wanted.videos, model=model, in_order=wanted.in_order, **vars(judging))
    return list(dict.fromkeys(warnings))


@router.get("/{step_list}/runs")
def compared(viewer: Current, step_list: Key) -> Compared:
    """Each step's lengths over the videos in which the list is placed, and what stands out in each."""
    found, places = viewer.library.step_lists.runs(step_list), viewer.library.places()
    runs = [
        Run(content=place.content, counted=counts, standing=standing(run, counts), marks=list(map(marks, run)))
        for run, counts in zip(found, found.counted, strict=True)
        if (place := places.get(run.video))
    ]
    return Compared(runs=runs, steps=found.steps)


@router.get("/{step_list}/runs.{kind}")
def table(viewer: Current, scratch: Scratch, step_list: Key, kind: Literal["csv", "xlsx"]) -> FileResponse:
    """As `timespot steps --export` writes it for several videos."""
    viewer.library.step_lists.runs(step_list).export(file := scratch / f"runs.{kind}")
    return FileResponse(file, filename=file.name)


@router.patch("/{step_list}/videos/{video}", status_code=204)
def correct(viewer: Current, step_list: Key, video: Id, correction: Correction) -> None:
    viewer.library.step_lists.correct(step_list, video, correction.steps, seen=correction.seen)


@router.post("/{step_list}/videos/{video}/notes")
def accept(viewer: Current, step_list: Key, video: Id) -> list[NoteChange]:
    """Bring the notes into line with the steps, and give those that changed."""
    changes = viewer.library.step_lists.accept(step_list, video)
    saved = iter(with_ids(viewer, [note for change in changes for note in change if note]))
    return [NoteChange(before=old and next(saved), after=new and next(saved)) for old, new in changes]  # type: ignore[arg-type]
