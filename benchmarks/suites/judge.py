"""The fine stage against the coarse stage alone, each sentence in its own video."""

import shutil
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from fitting.held_out import each_held_out
from harness import judge_servers
from harness.bench import table
from harness.figures import percent, share
from labels import step_lists
from labels.negatives import negatives
from timespot.core.spans import iou
from timespot.core.terms import COMMON, stem, terms_of
from timespot.search.judging.calls import Calls

OWN = threading.local()


def sentences(footage):
    """{kind: {(video, sentence): its true spans}}."""
    kinds, absent = {"actions": footage.truths, "questions": defaultdict(list)}, negatives(footage)
    for row in footage.questions:
        kinds["questions"][row["video"], row["text"]].append((row["start"], row["end"]))
    untrue = absent.get("given") or absent["other object"][::4] + absent["other verb"][::4]
    return {kind: truths for kind, truths in (kinds | {"absent actions": dict.fromkeys(untrue, ())}).items() if truths}


@contextmanager
def counting_calls(footage):
    """Each search leaves in `OWN.calls` an item for each of its calls. Replies that the library has kept go first."""
    shutil.rmtree(footage.library.path / "search" / "judged", ignore_errors=True)

    def started(self, *arguments, start=Calls.__init__, **options):
        start(self, *arguments, **options)
        self.counted = OWN.calls

    def counted(method):
        return lambda self, *arguments: self.counted.append(method) or method(self, *arguments)

    with mock.patch.multiple(Calls, __init__=started, look=counted(Calls.look), answer=counted(Calls.answer)):
        yield


def both_ways(call, judge, model):
    """What `call` gives without the judge and with it, and the number of calls."""
    coarse, OWN.calls = call(), []
    return coarse, call(judge=judge, judge_model=model, budget=3600), len(OWN.calls)


def cells(truths, results):
    """From {(video, sentence): what `both_ways` gives}."""
    coarse, judged, calls = zip(*results.values(), strict=True)
    row = dict.fromkeys(("Coarse stage: R1@0.3", "**Judged**: R1@0.3", "mIoU"), "")
    if all(truths.values()):
        before, after = (
            np.array(
                [
                    iou((f[0].start, f[0].end), truths[key]).max() if f else 0
                    for key, f in zip(results, own, strict=True)
                ]
            )
            for own in (coarse, judged)
        )
        row = dict(zip(row, map(percent, (before >= 0.3, after >= 0.3, after)), strict=True))
    verdicts = np.array([each.verdict for each in judged])
    return row | {
        "`found`": percent(verdicts == "found"),
        "`absent`": share(verdicts == "absent"),
        "Calls": np.mean(calls),
    }


def words(text):
    terms = set(terms_of(text or ""))
    return set(map(stem, terms - COMMON or terms))


@table("%")
def real_judge(bench):
    """Every second true sentence; the others guided the prompts. A right answer has half of the label's words."""
    judge, model, at_once, rows = bench.needed("judge"), bench.given["judge_model"], 1, {}
    if "://" not in judge:
        judge, model, at_once = judge_servers.serve(judge_servers.Files(Path(judge))), "files", 200
    for footage in each_held_out(bench, "glasses", "kitchen"):
        kinds, begun = sentences(footage), defaultdict(dict)
        with counting_calls(footage), ThreadPoolExecutor(at_once) as pool:
            for kind, truths in kinds.items():
                call = footage.library.ask if kind == "questions" else footage.library.search
                for video, text in list(truths)[1::2] if all(truths.values()) else truths:
                    begun[kind][video, text] = pool.submit(both_ways, partial(call, text, video=video), judge, model)
        for kind, futures in begun.items():
            results = {key: future.result() for key, future in futures.items()}
            row = rows[f"{footage.title}, {len(results)} {kind}"] = cells(kinds[kind], results)
            if kind == "questions":
                right = {(each["video"], each["text"]): words(each["answer"]) for each in footage.questions}
                shared = [len(right[key] & words(own[1].answer)) / len(right[key]) for key, own in results.items()]
                row["Right in words"] = percent(np.array(shared) >= 0.5)
    return rows


@table("%")
def simulated_judge(bench):
    """It answers from the labels, and is wrong one time in ten. No label says where an anchor is, so none is read."""
    judge, rows = judge_servers.serve(simulated := judge_servers.Simulated(0)), {}
    for footage in each_held_out(bench, "glasses", "kitchen"):
        kinds, fits = sentences(footage), []

        def in_video(video, call, kinds=kinds):
            simulated.truths = {s: t for own in kinds.values() for (v, s), t in own.items() if v == video}
            return both_ways(call, judge, "simulated")

        with counting_calls(footage):
            for kind, truths in kinds.items():
                search = partial(footage.library.search, literal=True)
                results = {(v, s): in_video(v, partial(search, s, video=v)) for v, s in truths}
                rows[f"{footage.title}, {len(results)} {kind}"] = cells(truths, results)
            for video, own in step_lists.lists_of(footage.labels).items():
                *placed, calls = in_video(video, partial(footage.library.steps, video, [row["text"] for row in own]))
                fits += zip(
                    *(step_lists.fits(own, each) for each in placed), [calls / len(own)] * len(own), strict=True
                )
        before, after, calls = np.transpose(fits)
        shares = map(percent, (before >= 0.3, after >= 0.3, after))
        row = dict(zip(("Coarse stage: R1@0.3", "**Judged**: R1@0.3", "mIoU"), shares, strict=True))
        rows[f"{footage.title}, {len(fits)} `steps`"] = row | {"Calls": calls.mean()}
    return rows
