"""The fitted weights as they would be without one set, or one kitchen video. Tables measure that one with these."""

import hashlib
import pickle
from functools import wraps
from pathlib import Path

from filelock import FileLock

import timespot
from fitting import bounds, likeness, steps, verdicts, wordings
from fitting.bounds import changed
from labels.cooking import cooking_labels
from timespot.search.by_example import confidence as likeness_confidence
from timespot.search.by_example import spans
from timespot.search.notes import relevance
from timespot.search.steps import confidence as step_confidence
from timespot.search.zero_shot import bounds as zero_shot_bounds
from timespot.search.zero_shot import confidence, method
from timespot.store.folder import LibraryFolder

SETS = "glasses", "kitchen", "charades", "activities", "reel", "fixed", "objects"
WITH_LISTS = "glasses", "kitchen", "activities", "fixed"
SEARCH = Path(timespot.__file__).with_name("search")


def kept(fit):
    """In WORK, for as long as the code that searches is the same."""

    @wraps(fit)
    def read_or_fit(bench):
        code = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(SEARCH.rglob("*.py")))).hexdigest()[:12]
        with FileLock((file := bench.work / f"{fit.__name__}-{code}.pickle").with_suffix(".lock")):
            if not file.exists():
                file.write_bytes(pickle.dumps(fit(bench)))
        return pickle.loads(file.read_bytes())

    return read_or_fit


@kept
def by_set(bench):
    """{the set that is left out, or None: (the weights of bounds, of scores, of steps, of wordings)}."""
    every, listed = bench.footages(*SETS), bench.footages(*WITH_LISTS)
    asked = {footage.name: bounds.Asked(footage) for footage in every}
    trials = {footage.name: verdicts.trials_of(footage, verdicts.asks_of(footage, every)) for footage in every}
    rows = {footage.name: steps.rows_of(footage, list(steps.lists_for(footage, listed))) for footage in listed}
    cues = wordings.cues_by_set(every)

    def without(left_out):
        own_asked, own_trials, own_rows = ({k: v for k, v in d.items() if k != left_out} for d in (asked, trials, rows))
        scores = {model: verdicts.fitted(model, own_trials) for model in verdicts.ABSENT_SHARE}
        comparing = {"COMPARING": wordings.fitted(cues, left_out)}
        return bounds.fitted(own_asked.values()), scores, steps.fitted(own_rows.values()), comparing

    return {name: without(name) for name in (None, *SETS)}


@kept
def likeness_trials(bench):
    return {footage.name: list(likeness.trials_of(footage)) for footage in bench.footages(*likeness.SETS)}


def likeness_without(bench, name):
    """A context in which examples and photos are scored by weights that were fitted without that set."""
    trials = [trial for other, own in likeness_trials(bench).items() if other != name for trial in own]
    return changed(likeness_confidence, {"WEIGHTS": likeness.fitted(trials)})


@kept
def by_kitchen_video(bench):
    """{the video that is left out, or None: (the weights of an example's bounds, of its score)}."""
    kitchen, folder = bench.footage("kitchen"), LibraryFolder(bench.cooking.path)
    train = cooking_labels(bench)[0]
    cooking = {video: folder.pictures.features(folder.videos.named(video)) for video in {r["video"] for r in train}}
    always = list(bounds.example_trials(cooking, train, every=10))
    likenesses = [trial for own in likeness_trials(bench).values() for trial in own]

    def without(video):
        labels = [row for row in kitchen.labels if row["video"] != video]
        own = bounds.example_trials(kitchen.features, labels, method.zero_shot(kitchen.library.encoder))
        return bounds.fitted_to_examples([*always, *own]), {"WEIGHTS": likeness.fitted(likenesses, video)}

    return {video: without(video) for video in (None, *kitchen.durations)}


def each_held_out(bench, *names):
    """Yields those sets. While one is in hand, searches use the weights that were fitted without it."""
    for footage in bench.footages(*names):
        of_bounds, of_scores, of_steps, of_wordings = by_set(bench)[footage.name]
        with (
            changed(zero_shot_bounds.WEIGHTS, of_bounds),
            changed(confidence, of_scores),
            changed(step_confidence, of_steps),
            changed(relevance, of_wordings),
        ):
            yield footage


def each_kitchen_video(bench):
    """Yields the kitchen, a video, its labels and the others', likewise with the weights of examples too."""
    fits = by_kitchen_video(bench)
    for kitchen in each_held_out(bench, "kitchen"):
        for video in kitchen.durations:
            own, others = ([row for row in kitchen.labels if (row["video"] == video) == mine] for mine in (True, False))
            with changed(spans.WEIGHTS, fits[video][0]), changed(likeness_confidence, fits[video][1]):
                yield kitchen, video, own, others
