"""On a real local Ray."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil

import timespot
from support.videos import flat, write_video


def test_ray_equals_one_process_despite_a_killed_worker_and_a_bad_file(
    tmp_path, footage, encoder, rng, monkeypatch, cli
):
    monkeypatch.setenv("RAY_worker_niceness", "0")  # else a busy machine starves the workers
    videos = shutil.copytree(footage, tmp_path / "videos")
    (videos / "bad.mp4").write_text("not a video")
    write_video(videos / "a long one.mp4", [flat(colour) for colour in rng.integers(0, 255, (1500, 3))], fps=1)
    timespot.extract(videos, tmp_path / "here", encoder=encoder, stride=0.9)
    arguments = [
        "extract",
        videos,
        "--out",
        tmp_path / "ray",
        "--encoder",
        encoder,
        "--stride",
        "0.9",
        "--ray",
        "local",
    ]
    command = [sys.executable, "-m", "timespot", *arguments]
    with (tmp_path / "log").open("w+") as log, subprocess.Popen(command, stdout=log, stderr=log) as driver:
        killed = False
        while driver.poll() is None and not killed:
            time.sleep(0.1)
            with suppress(psutil.Error):
                for worker in psutil.Process(driver.pid).children(recursive=True):
                    if "_Worker" in " ".join(worker.cmdline()) and any(
                        "long one" in f.path for f in worker.open_files()
                    ):
                        worker.kill()
                        killed = True
        assert driver.wait(300) == 1 and killed, (tmp_path / "log").read_text()
    assert "3 extracted, 1 failed" in (tmp_path / "log").read_text()
    for file in (tmp_path / "here").glob("*.npy"):
        assert np.array_equal(np.load(file), np.load(tmp_path / "ray" / file.name))
    assert "0 extracted, 3 already there" in cli(*arguments).out
