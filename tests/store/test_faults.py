"""Kills and a full disk. After each, what is stored is whole and a rerun finishes."""

import shutil

import numpy as np
import pytest

import timespot
from support import systems
from support.killing import run
from support.steps import write_lines
from support.videos import frames_of, scenes_video

KILLS = 5 if systems.start_method() == "forkserver" else 3  # a spawned run imports PyTorch again


class Index:
    def __init__(self, given):
        videos = shutil.copytree(given["footage"], given["tmp_path"] / "videos")
        scenes_video(videos / "long.mp4", [("yellow", 10), ("grey", 10)] * 5)
        self.command = ["index", videos, "--encoder", given["encoder"], "--library"]

    def stored(self, out):
        library = timespot.Library(out)
        return {video.path: library.search("green", video=video.path) for video in library.videos()}


class Extract:
    def __init__(self, given):
        self.command = ["extract", given["footage"], "--encoder", given["encoder"], "--out"]

    def stored(self, out):
        return {file.name: np.load(file).tobytes() for file in out.glob("*.npy")}


class Train:
    def __init__(self, given):
        steps = given["request"].getfixturevalue("steps")
        settings = steps.settings | {"epochs": 3, "batch": 24, "depths": [0], "model.width": 8}
        data = ["--annotations", steps.spans, "--features", steps.features, "--stride", 1]
        self.command = [
            "train",
            "spotter",
            *data,
            *(f"--set={key}={value}" for key, value in settings.items()),
            "--out",
        ]

    def stored(self, out):
        if not (out / "model.json").exists():
            return {}
        return {"weights": timespot.load_model(out).grounder.identity}


class Teach(Train):
    def __init__(self, given):
        notes = [{"video": "two", "text": f"wug {time % 3}", "timestamp": time} for time in range(1, 33, 4)]
        self.command = [
            "teach",
            write_lines(given["tmp_path"] / "n.jsonl", notes),
            "--library",
            given["request"].getfixturevalue("library").path,
            "--out",
        ]


class Cut:
    def __init__(self, given):
        self.command = ["cut", given["footage"] / "day one.mp4", 1, 30, "-o"]

    def stored(self, out):
        return {"frames": len(frames_of(out))} if out.exists() else {}


@pytest.fixture(params=[Index, Extract, Train, Teach, Cut])
def job(request, tmp_path, footage, encoder):
    job = request.param(locals())
    status, job.writes, printed = run([*job.command, tmp_path / "whole.mp4"])
    assert status == 0, printed
    job.expected = job.stored(tmp_path / "whole.mp4")
    assert job.expected
    return job


def test_kills_and_a_full_disk_lose_nothing(job, tmp_path, rng):
    killed, out = 0, tmp_path / "out.mp4"
    while killed < KILLS:  # each run takes up what the last one left
        status, _, printed = run(
            [*job.command, out], kill_at=rng.integers(1, job.writes + 1), delay=rng.choice([0, 0.002])
        )
        assert status in (0, systems.KILLED), printed
        assert job.stored(out).items() <= job.expected.items() if status else job.stored(out) == job.expected
        killed += status != 0
        out = out if status else tmp_path / f"out{rng.integers(10**9)}.mp4"
    for target in (tmp_path / "full.mp4", out) if systems.CAN_LIMIT_FILE_SIZE else ():
        status, _, printed = run([*job.command, target], largest_file=2000)
        assert status == 0 or (status == 1 and ("too large" in printed or "disk I/O" in printed)), printed
        assert status == 1 or target == out
        assert job.stored(target).items() <= job.expected.items()
    assert run([*job.command, out])[0] == 0
    assert job.stored(out) == job.expected
