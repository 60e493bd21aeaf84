"""The first run, a one-off search, and the towers' speed and agreement with fp32.

With RELEASE set to the `src` of another release, that is measured too. Each starts from an empty cache in WORK, with
the models already downloaded. Only the demo's search of pictures is run, which
every release has: on its own clip, unless VIDEO and QUERY name another.
"""

import argparse
import compileall
import json
import os
import resource
import runpy
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import psutil
from huggingface_hub.constants import HF_HOME

from common import command, other_release, peak_memory, read_lines

ROOT = Path(__file__).resolve().parent.parent
SENTENCES_PER_SET = 50
PICTURES_PER_SET = 8
SEARCHES = 3
WORDS = "dog cat red kitchen running explosion goal a sunset bicycle hammer smile 42 pizza crying".split()
OTHER_LANGUAGES = [
    "ein Hund springt über einen Zaun",
    "une femme coupe des oignons",
    "un niño juega con una pelota",
    "uma mulher dança na rua",
    "一个人在切菜",
    "猫がソファで寝ている",
    "강아지가 공을 물고 온다",
    "человек открывает дверь",
    "رجل يركب دراجة",
    "एक आदमी दौड़ रहा है",
]


def run(arguments, environment, folder):
    """The wall seconds, CPU seconds and peak megabytes of a command with its children."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    process = psutil.Popen(arguments, env=environment, cwd=folder, stdout=subprocess.DEVNULL)
    with peak_memory(process) as peak:
        if process.wait():
            raise SystemExit(f"{arguments} failed")
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([wall, sum(after[:2]) - sum(before[:2]), 1000 * peak[0]])


def write_inputs(sets, work):
    """Real sentences and pictures, and their vectors in fp32."""
    from timespot.media.decode.probe import inspect
    from timespot.models.encoder.families.clip_text import OnnxText
    from timespot.models.encoder.registry import encoder_named, encoder_spec
    from timespot.models.encoder.rows import row_pictures
    from timespot.models.encoder.spec import DEFAULT_ENCODER
    from timespot.models.encoder.torch_vision import TorchVision

    spec, rng, labelled, pictures = encoder_spec(DEFAULT_ENCODER), np.random.default_rng(0), [], []
    for labels in sorted(sets.glob("*/labels.jsonl")):
        labelled += rng.permutation(sorted({row["text"] for row in read_lines(labels)}))[:SENTENCES_PER_SET].tolist()
        for path in rng.choice(sorted(labels.parent.glob("*.mp4")), PICTURES_PER_SET):
            video = inspect(path)
            row = int(rng.integers(int(video.duration)))
            pictures += row_pictures(video, spec, range(row, row + 1))
    kinds = {"Labelled sentences": labelled, "Single words": WORDS, "Other languages": OTHER_LANGUAGES}
    (work / "sentences.json").write_text(json.dumps(kinds))
    tower = OnnxText(DEFAULT_ENCODER, exact=True)
    expected = {kind: tower.vectors(sentences) for kind, sentences in kinds.items()}
    expected["Pictures"] = TorchVision(encoder_named(spec.name), "cpu", half=False)(np.stack(pictures))
    np.savez(work / "expected.npz", pictures=np.stack(pictures), **expected)


def towers(work):
    """Runs in a process of its own, on whichever release is first on the path."""
    from timespot.models.encoder.families.clip_text import OnnxText
    from timespot.models.encoder.registry import encoder_named
    from timespot.models.encoder.spec import DEFAULT_ENCODER

    expected, process = np.load(work / "expected.npz"), psutil.Process()

    def compare(kind, embed, rows):
        start = time.process_time()
        cosines = np.array([embed(rows[n : n + 1])[0] @ vector for n, vector in enumerate(expected[kind])])
        each = 1000 * (time.process_time() - start) / len(rows)
        print(
            f"  {kind} ({len(rows)}): {each:.0f} ms of CPU each; cosine {cosines.mean():.4f}, least {cosines.min():.4f}"
        )

    held, start, tower = process.memory_info().rss, time.process_time(), OnnxText(DEFAULT_ENCODER)
    tower.vectors(["a first sentence"])
    loading = time.process_time() - start
    for kind, sentences in json.loads((work / "sentences.json").read_text()).items():
        compare(kind, tower.vectors, sentences)
    print(
        f"  Text tower: {(process.memory_info().rss - held) / 1e6:.0f} MB; first sentence after {loading:.2f} s of CPU"
    )
    pictures = expected["pictures"]
    compare("Pictures", encoder_named(DEFAULT_ENCODER).vision("int8", 0, lambda: pictures[:8]), pictures)


def measure(name, source, work):
    compileall.compile_dir(source, quiet=1)  # as pip does, whatever PYTHONDONTWRITEBYTECODE says
    folder = work / name
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(work / "demo", folder / "demo")
    environment = os.environ | {"PYTHONPATH": str(source), "XDG_CACHE_HOME": str(folder / "cache"), "HF_HOME": HF_HOME}
    environment.setdefault("QUERY", "a bicycle parked against a wall")
    search = command("search", "--library", "demo/library", "a cyclist in traffic")
    found = {"First run of the demo": run([sys.executable, ROOT / "examples" / "demo.py"], environment, folder)}
    found["One-off search"] = np.median([run(search, environment, folder) for _ in range(SEARCHES)], 0)
    print(name)
    for what, (wall, cpu, peak) in found.items():
        print(f"  {what}: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB", flush=True)
    subprocess.run([sys.executable, __file__, "-", work, "--only", "towers"], env=environment, check=True)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="a folder of sets, each a folder with videos and labels.jsonl")
    parser.add_argument("work", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", choices=["inputs", "towers"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        sys.exit(towers(options.work) if options.only == "towers" else write_inputs(options.sets, options.work))
    (options.work / "demo").mkdir(parents=True, exist_ok=True)
    if not os.environ.get("VIDEO"):
        with chdir(options.work):
            runpy.run_path(str(ROOT / "examples" / "demo.py"))["sample_clip"]()
    if not (options.work / "expected.npz").exists():
        subprocess.run([sys.executable, __file__, options.sets, options.work, "--only", "inputs"], check=True)
    ours = measure("this", ROOT / "src", options.work)
    if release := other_release():
        for what, theirs in measure("release", Path(release).resolve(), options.work).items():
            print(
                "{}: {:.2f} of the release's time, {:.2f} of its CPU, {:.2f} of its memory".format(
                    what, *ours[what] / theirs
                )
            )
