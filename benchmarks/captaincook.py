"""Train and score on CaptainCook4D. A finished run in WORK is not repeated.

DATA holds features/, spans.jsonl, points.jsonl and absent.jsonl. Headline figures are on test, ablations on val.
"""

import argparse
import json
import re
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import step_lists
import timespot
from common import read_lines, write_lines
from timespot.cli.research import parse_override
from timespot.store import feature_folder as stored

CLIMER_ABLATIONS = {
    "as the recipe": "",
    "another seed": "seed=1",
    "no hard negatives": "hard_negatives=false",
    "no merging": "merging=none",
    "merging as in Eq. 1, weights as in Eq. 6": "merging=stretch balance=beta",
    "no second sentence": "second_sentence=false",
    "no negative loss": "negative_weight=0",
    "no adversarial loss": "adversarial_weight=0",
    "half the negative loss": "negative_weight=0.5",
    "half the adversarial loss": "adversarial_weight=0.5",
    "random bounds": "bounds=random",
    "bounds at the neighbours": "bounds=full",
    "fixed 30 s": "bounds=fixed fixed_length=30",
    "EgoVLP bounds": "bounds=egovlp",
    "joint attention": "conditioning=attention model.width=128 attention=joint",
    "alternating attention": "conditioning=attention model.width=128 attention=alternating",
}
CONE_SHORT = "epochs=40 batch=32 rate=1e-3 encoder_layers=2 validate_every=5"
CONE_VARIANTS = {
    "short schedule": "",
    "RoBERTa tokens": "tokens=FacebookAI/roberta-base",
    "SigLIP 2 tokens": "tokens=google/siglip2-base-patch16-224",
    "multi-scale windows (SW)": "multi_scale=true epochs=15",
    "no contrast": "contrast=none",
    "no adapter": "adapter=false",
    "no guidance": "guided=false",
}


class Runs:
    def __init__(self, data, work):
        self.data, self.work = data, work
        work.mkdir(parents=True, exist_ok=True)

    def labels(self, name):
        return (self.data if (self.data / f"{name}.jsonl").exists() else self.work) / f"{name}.jsonl"

    def train(self, recipe, labels, changes="", init=None):
        name = f"{recipe} {labels} {changes} {f'from {init.name}' if init else ''}"
        folder = self.work / re.sub(r"[^\w=.]+", "-", name.strip())
        if not (folder / "seconds").exists():
            settings, start = dict(map(parse_override, changes.split())), time.process_time()
            seed, features = settings.pop("seed", 0), self.data / "features"
            files = self.labels(labels), features, folder
            timespot.train(recipe, *files, stride=1, seed=seed, settings=settings, init=init)
            (folder / "seconds").write_text(f"{time.process_time() - start:.0f}")
        return folder

    def predict(self, folder, labels="spans", split="test", **inference):
        out = folder / re.sub(r"[^\w.]+", "-", f"{labels} {split} {inference}.jsonl")
        if not out.exists():
            features = self.data / "features"
            timespot.predict(
                folder, self.labels(labels), out, features=features, stride=1, split=split, settings=inference
            )
        return out

    def report(self, name, predictions, labels="spans", split="test"):
        metrics = timespot.evaluate(predictions, self.labels(labels), split=split).metrics
        shown = ("R1@0.3", "R1@0.5", "R5@0.3", "R5@0.5", "mIoU", "window R1", "window R4")
        spent = predictions.parent / "seconds"
        cost = f"  {spent.read_text()} s of CPU" if spent.exists() else ""
        print(f"{name:45}", *(f"{k} {metrics[k]:.1f} " for k in shown if k in metrics), cost, flush=True)
        return metrics

    def seeds(self, recipe, labels):
        folders = [self.train(recipe, labels, f"seed={seed}") for seed in range(3)]
        every = [self.report(folder.name, self.predict(folder)) for folder in folders]
        print(f"{recipe} on {labels}, mean:", *(f"{k} {np.mean([m[k] for m in every]):.1f} " for k in every[0]))
        return folders

    def library(self):
        """The features as `extract` would have written them, indexed."""
        stored.start_folder(self.work / "extracted", str(self.data.absolute()), 1.0)  # a folder that holds no encoder
        for file in (self.data / "features").glob("*.npy"):
            rows, name = np.load(file), file.stem
            stored.write_video(self.work / "extracted", stored.Extracted(name, f"/{name}.mp4", name, len(rows)), rows)
        library = timespot.Library(self.work / "library")
        library.index(self.work / "extracted")
        return library

    def absence(self, folder, split):
        """How well the first moment's score tells skipped steps from present ones."""
        present, absent = (
            np.array([row["moments"][0][2] for row in read_lines(self.predict(folder, *which))])
            for which in (("spans", split), ("absent", split))
        )
        print(
            f"  match keeps {np.mean(present >= 0.5):.0%} of {len(present)} present steps and rejects "
            f"{np.mean(absent < 0.5):.0%} of {len(absent)} absent ones; AUC {np.mean(present[:, None] > absent):.2f}"
        )


def climer(runs):
    for recipe in ("climer", "vslnet"):
        runs.seeds(recipe, "points")


def climer_ablations(runs):
    for name, changes in CLIMER_ABLATIONS.items():
        folder = runs.train("climer", "points", f"epochs=8 {changes}")
        runs.report(name, runs.predict(folder, split="val"), split="val")
    folder = runs.train("climer", "points", "seed=0")
    for threshold in (0.4, 0.5, 0.6, 0.7, 0.8, 0.9):
        runs.report(f"threshold {threshold}", runs.predict(folder, split="val", threshold=threshold), split="val")


def cone(runs):
    for recipe in ("cone", "moment-detr", "vslnet"):
        runs.report(recipe, runs.predict(runs.train(recipe, "spans")))


def cone_ablations(runs):
    folders = {name: runs.train("cone", "spans", f"{CONE_SHORT} {changes}") for name, changes in CONE_VARIANTS.items()}
    for name, folder in folders.items():
        runs.report(name, runs.predict(folder, split="val"), split="val")
    plain = runs.predict(folders["short schedule"], split="val", fine_ranking=False)
    runs.report("no fine ranking", plain, split="val")
    members = [runs.predict(folder, split="val") for folder in list(folders.values())[:3]]
    timespot.ensemble(members, runs.work / "ensemble.jsonl")
    runs.report("ensemble of the first three", runs.work / "ensemble.jsonl", split="val")
    for kept in (1, 2, 4, 8, 1000):
        runs.report(
            f"k = {kept}", runs.predict(runs.train("cone", "spans"), split="val", windows_kept=kept), split="val"
        )


def cone_schedules(runs):
    """Whether CONE as the report describes it only needs more steps. Its score on train shows what it has learned."""
    changes = [f"guided=false epochs={epochs} validate_every={epochs // 10}" for epochs in (70, 210, 840)]
    for change in (*changes, ""):
        for split in ("val", "train"):
            folder = runs.train("cone", "spans", change)
            runs.report(f"{change or 'guided'}, {split}", runs.predict(folder, split=split), split=split)


def spotter(runs):
    for labels in ("spans", "points"):
        for folder in runs.seeds("spotter", labels):
            runs.absence(folder, "test")
        runs.report(f"one network, {labels}", runs.predict(runs.train("spotter", labels, "depths=[1]")))


def with_a_fifth(runs, draw):
    """Names of two label files with spans for every fifth training video, which is about as many of each dish.

    The first has nothing for the other training videos, and the second has their timestamps.
    """
    spans, points = read_lines(runs.labels("spans")), read_lines(runs.labels("points"))
    videos = sorted({row["video"] for row in spans if row["split"] == "train"})
    others = set(videos) - set(videos[draw::5])
    fifth = [row for row in spans if row["video"] not in others]
    write_lines(runs.work / f"fifth{draw}.jsonl", fifth)
    write_lines(runs.work / f"mixed{draw}.jsonl", fifth + [row for row in points if row["video"] in others])
    return f"fifth{draw}", f"mixed{draw}"


def pretraining(runs, recipe="spotter", draws=3, longer=""):
    """Each draw has its own fifth and its own seed. `longer` gives the fifth alone as many steps as all would get."""
    found = defaultdict(list)
    for draw in range(draws):
        (fifth, mixed), seed = with_a_fifth(runs, draw), f"seed={draw}"
        pretrained = runs.train(recipe, "points", seed)
        models = {
            "a fifth's spans alone": runs.train(recipe, fifth, f"{seed} {longer}"),
            "all timestamps alone": pretrained,
            "timestamps, then the fifth's spans": runs.train(recipe, fifth, seed, init=pretrained),
            "both in one run": runs.train(recipe, mixed, seed),
        }
        for name, folder in models.items():
            found[name].append(runs.report(f"{name}, draw {draw}", runs.predict(folder)))
    for name, every in found.items():
        print(f"{recipe}, {name}, mean:", *(f"{k} {np.mean([m[k] for m in every]):.1f} " for k in every[0]))


def cone_pretraining(runs):
    pretraining(runs, "cone", draws=1, longer="epochs=350 validate_every=35")


def usual_places(labels, lists, absent):
    """For each video, its skipped steps with their positions: where that dish's other videos have them."""
    shares, additions = defaultdict(list), defaultdict(list)
    for video, rows in step_lists.lists_of(labels, nested=True).items():
        for number, row in enumerate(rows):
            shares[video.split("_")[0], row["text"]].append((number + 0.5) / len(rows))
    for row in (row for row in absent if row["video"] in lists):
        share = np.median(shares.get((row["video"].split("_")[0], row["text"]), 0.5))
        additions[row["video"]].append((round(share * len(lists[row["video"]])), row["text"]))
    return additions.items()


def steps(runs, split="test"):
    """Every step of a video in its true order; then with its skipped steps listed too, and with two swapped."""
    library, labels = runs.library(), read_lines(runs.labels("spans"))
    lists = step_lists.lists_of([row for row in labels if row["split"] == split], least=1, nested=True)
    absent = usual_places(labels, lists, read_lines(runs.labels("absent")))
    for supervision in ("spans", "points"):
        for seed in range(3):
            model = timespot.load_model(runs.train("spotter", supervision, f"seed={seed}"))
            place = partial(library.steps, model=replace(model, encoder=library.encoder))  # the same features
            fits = np.array(step_lists.as_given(place, lists))
            skipped, present, _ = step_lists.with_absent(place, lists, absent)
            print(
                f"{supervision}, seed {seed}, {len(fits)} steps: R1@0.5 {100 * np.mean(fits > 0.5):.1f}, mIoU "
                f"{100 * fits.mean():.1f}; marked skipped: {step_lists.share_skipped(skipped)}% of {len(skipped)} "
                f"absent, {step_lists.share_skipped(present)}% of {len(present)} present; not a match: "
                f"{np.mean([not s.match for s in skipped]):.0%} and {np.mean([not s.match for s in present]):.0%}",
                flush=True,
            )
            for apart in (1, 5) if seed == 0 else ():
                moved, others = (100 * np.mean(np.array(f) > 0.5) for f in step_lists.swapped(place, lists, apart, 4))
                print(f"  two swapped, {apart} apart: R1@0.5 {moved:.1f} for those, {others:.1f} for the rest")


def steps_on_val(runs):
    steps(runs, "val")


def held_out(runs):
    """The two recipes with the lowest numbers are tested on and never trained on."""
    rows = read_lines(runs.labels("spans"))
    unseen = sorted({int(row["video"].split("_")[0]) for row in rows})[:2]
    for row in rows:
        held = int(row["video"].split("_")[0]) in unseen
        row["split"] = "test" if held else {"test": "unused"}.get(row["split"], row["split"])
    write_lines(runs.work / "held.jsonl", rows)
    runs.report(f"recipes {unseen} held out", runs.predict(runs.train("spotter", "held"), "held"), "held")
    timespot.predict("random", runs.labels("held"), runs.work / "random.jsonl", split="test")
    runs.report("random", runs.work / "random.jsonl", "held")
    print(json.dumps({"queries": sum(row["split"] == "test" for row in rows)}))


if __name__ == "__main__":
    every = [climer, climer_ablations, cone, cone_ablations, cone_schedules, cone_pretraining, pretraining]
    every += [spotter, steps, steps_on_val, held_out]
    suites = {suite.__name__: suite for suite in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("suites", nargs="+", choices=suites)
    arguments = parser.parse_args()
    for name in arguments.suites:
        suites[name](Runs(arguments.data, arguments.work))
