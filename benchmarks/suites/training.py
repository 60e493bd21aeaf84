"""Trained models on CaptainCook4D: the headline figures on test, and the ablations on val. Runs are kept in WORK."""

import re
import time
from collections import defaultdict
from contextlib import ExitStack

import numpy as np

import timespot
from harness.bench import table
from harness.figures import estimate
from harness.footage import read_lines, write_lines
from harness.timing import seconds
from timespot.cli.research import parse_override
from timespot.core.encoder import Text
from timespot.core.rows import Features

SHORT_CONE = "epochs=40 batch=32 rate=1e-3 encoder_layers=2 validate_every=5"
CONE = {
    "The recipe": "",
    "RoBERTa's tokens": "tokens=FacebookAI/roberta-base",
    "SigLIP 2's tokens": "tokens=google/siglip2-base-patch16-224",
    "Multi-scale windows, 15 epochs of three": "multi_scale=true epochs=15",
    "No contrast": "contrast=none",
    "No adapter": "adapter=false",
    "Not `guided`, as in the report": "guided=false",
}
CLIMER = {
    "The recipe": "",
    "No hard negatives": "hard_negatives=false",
    "No second sentence": "second_sentence=false",
    "No negative loss": "negative_weight=0",
    "No adversarial loss": "adversarial_weight=0",
    "No merging": "merging=none",
    "Merging and weights as printed (Eq. 1 and 6)": "merging=stretch balance=beta",
    "Alternating attention, half as wide": "conditioning=attention model.width=128 attention=alternating",
    "Joint attention, half as wide": "conditioning=attention model.width=128 attention=joint",
    "Random bounds": "bounds=random",
    "EgoVLP's bounds": "bounds=egovlp",
}


class Runs:
    def __init__(self, bench):
        self.data, self.work = bench.needed("captaincook"), bench.work / "trained"
        self.spans, self.features = self.data / "spans.jsonl", self.data / "features"
        self.work.mkdir(exist_ok=True)

    def train(self, recipe, labels, changes=""):
        folder = self.work / re.sub(r"[^\w=.]+", "-", f"{recipe} {labels} {changes}".strip())
        if not (folder / "seconds").exists():
            settings, start = dict(map(parse_override, changes.split())), time.process_time()
            timespot.train(recipe, self.data / f"{labels}.jsonl", self.features, folder, stride=1, settings=settings)
            (folder / "seconds").write_text(f"{time.process_time() - start:.0f}")
        return folder

    def predict(self, folder, split, labels="spans", **settings):
        out, queries = folder / re.sub(r"[^\w.]+", "-", f"{labels} {split} {settings}.jsonl"), f"{labels}.jsonl"
        if not out.exists():
            given = {"features": self.features, "stride": 1, "split": split, "settings": settings}
            timespot.predict(folder, self.data / queries, out, **given)
        return out

    def usual_places(self):
        """Predictions that ignore the video: each sentence at its median place in the training videos."""
        rows, places = read_lines(self.spans), defaultdict(list)
        for row in (row for row in rows if row["split"] == "train"):
            places[row["text"]].append((row["start"] / row["duration"], row["end"] / row["duration"]))
        spans = {row["id"]: row["duration"] * np.median(places[row["text"]] or [(0, 1)], axis=0) for row in rows}
        answers = [{"id": row["id"], "moments": [[*spans[row["id"]], 1]]} for row in rows if row["split"] == "test"]
        return write_lines(self.work / "usual.jsonl", answers)

    def scored(self, predictions, split):
        """With `predictions` by name. The change is from the first."""
        every = timespot.evaluate_many(list(predictions.values()), self.spans, split=split)
        rows = {
            name: {
                key: estimate(own.metrics[key], *own.intervals[key], own.queries)
                for key in ("R1@0.5", "R5@0.5", "mIoU")
            }
            for name, own in zip(predictions, every, strict=True)
        }
        for name, own in list(zip(predictions, every, strict=True))[1:] if split == "val" else ():
            rows[name]["Its change"] = estimate(own.differences["mIoU"], *own.difference_intervals["mIoU"], own.queries)
        return rows


@table("Test")
def trained_models(bench):
    runs, ways = Runs(bench), {"spans": "spans", "points": "timestamps"}
    recipes = {"spans": ("spotter", "cone", "vslnet", "moment-detr"), "points": ("spotter", "climer", "vslnet")}
    folders = {f"`{r}`, from {ways[labels]}": runs.train(r, labels) for labels in recipes for r in recipes[labels]}
    predictions = {name: runs.predict(folder, "test") for name, folder in folders.items()}
    rows = runs.scored(predictions | {"Each sentence at its usual place": runs.usual_places()}, "test")
    for name, folder in folders.items():
        present, skipped = (
            np.array([row["moments"][0][2] for row in read_lines(runs.predict(folder, "test", labels))])
            for labels in ("spans", "absent")
        )
        rows[name]["AUC against skipped steps"] = float(np.mean(np.sign(present[:, None] - skipped) + 1) / 2)
        rows[name]["Minutes of one core"] = int((folder / "seconds").read_text()) / 60
    return rows


@table("`cone` on val")
def cone_parts(bench):
    runs = Runs(bench)
    folders = {name: runs.train("cone", "spans", f"{SHORT_CONE} {changes}") for name, changes in CONE.items()}
    predictions = {name: runs.predict(folder, "val") for name, folder in folders.items()}
    timespot.ensemble(list(predictions.values())[:3], joined := runs.work / "ensemble.jsonl", force=True)
    predictions["An ensemble of the first three"] = joined
    predictions["No fine ranking"] = runs.predict(folders["The recipe"], "val", fine_ranking=False)
    predictions["Only the first window is kept"] = runs.predict(folders["The recipe"], "val", windows_kept=1)
    return runs.scored(predictions, "val")


@table("`climer` on val")
def climer_parts(bench):
    runs = Runs(bench)
    folders = {name: runs.train("climer", "points", f"epochs=8 {changes}") for name, changes in CLIMER.items()}
    return runs.scored({name: runs.predict(folder, "val") for name, folder in folders.items()}, "val")


@table("Seconds of one core")
def trained_speed(bench):
    """At the papers' sizes, on random weights and features, in one thread."""
    import torch

    from timespot.research.methods.trainable import Shape, method_class
    from timespot.research.training.recipe import load_recipe

    rng, stride = np.random.default_rng(0), 16 / 30
    texts = [Text("", rng.standard_normal(768, "f"), rng.standard_normal((9, 768), "f"))]

    def timed(recipe, width, hours, repeats, **settings):
        chosen, widths = load_recipe(recipe, settings), {"sentence_width": 768, "token_width": 768}
        shape = Shape(encoder=None, stride=stride, sentences="", tokens="", aligned=False, video_width=width, **widths)
        model, held = method_class(chosen.method)(chosen.settings, shape).eval(), []
        features = Features(rng.standard_normal((round(hours * 3600 / stride), width), "f"), stride, hours * 3600)
        return {
            "Once for the video": seconds(lambda: held.append(model.prepare(features)), repeats),
            "Each query": seconds(lambda: model.answer(held[-1], texts, 5), repeats),
        }

    with torch.no_grad(), ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        return {
            "CONE on an hour, keeping its 20 windows": timed("cone-ego4d", 256, 1, 5),
            "The same on ten hours": timed("cone-ego4d", 256, 10, 5),
            "CONE on an hour, keeping all windows": timed("cone-ego4d", 256, 1, 5, windows_kept=1000),
            "CliMer's attention model on an hour": timed("climer-ego4d", 1536, 1, 1),
        }
