"""Measures the manual's tables, keeps them in figures.json, and writes them into the manual.

Features, models and simulated libraries are kept in WORK, so that a second run does not make them again. A table whose
data is not given is left as it was. docs/results.md says how to make the data.
"""

import argparse
import importlib
import json
import logging
import os
import platform
import re
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

import timespot
from harness import manual
from harness.bench import ROOT, TABLES, Bench, Lacking
from harness.figures import markdown
from harness.kept import keep_model_answers
from timespot.models.devices import cores

LIBRARIES = "timespot", "numpy", "onnxruntime", "av", "torch", "transformers"


def processor():
    """With the instructions that decide its speed here, where the system lists them."""
    if not (listed := Path("/proc/cpuinfo")).exists():
        return platform.processor()
    text = listed.read_text()
    names = re.findall(r"model name\s*: (.*)", text)[:1] or [platform.machine()]
    return ", ".join(names + sorted(set(re.findall(r"\b(?:avx2|avx\w*_vnni|avx512_bf16|amx_int8|asimddp)\b", text))))


def origin():
    """The commit is the last that changed the product."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=ROOT, check=True, capture_output=True, text=True).stdout.strip()

    if not Path(timespot.__file__).is_relative_to(ROOT):
        raise SystemExit(f"The installed timespot is not that of {ROOT}, whose commit would be recorded.")
    return {
        "commit": git("log", "-1", "--format=%h", "src") + "+changes" * bool(git("status", "--porcelain", "src")),
        "processor": processor(),
        "cores": cores(),
        "versions": {"Python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    }


def measure(bench, names, file):
    made_by = origin()
    for name in names:
        (title, function), began = TABLES[name], time.perf_counter()
        try:
            rows = function(bench)
        except Lacking as reason:
            print(f"{name} is not measured: {reason}.\n", flush=True)
            continue
        record = {"title": title, "rows": rows, "seconds": round(time.perf_counter() - began)} | made_by
        print(f"{name}, in {record['seconds']} s:\n{markdown(title, rows)}", flush=True)
        with FileLock(bench.work / "figures.lock"):  # several runs may share the work
            figures = json.loads(file.read_text("utf-8")) if file.exists() else {}
            text = json.dumps(dict(sorted((figures | {name: record}).items())), ensure_ascii=False, indent=1)
            file.write_text(text + "\n", "utf-8")


def main():
    sys.path.append(str(ROOT / "tests"))  # for its generators of footage and files
    suites = {file.stem: file for file in sorted(Path(__file__).with_name("suites").glob("*.py"))}
    for suite in suites:
        importlib.import_module(f"suites.{suite}")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, metavar="SETS", help="a folder with a subfolder for each raw-video set")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--only", nargs="+", choices=suites | TABLES, metavar="NAME", help="of %(choices)s")
    parser.add_argument("--captaincook", type=Path, metavar="DATA")
    parser.add_argument("--golden", type=Path, metavar="FOLDER")
    parser.add_argument("--release", type=Path, metavar="SRC", help="the src folder of 0.2.0")
    parser.add_argument("--judge", metavar="URL|FOLDER", help="in a FOLDER, requests wait for replies to be written")
    parser.add_argument("--judge-model", metavar="NAME")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the figures here, and leave the manual alone")
    given = parser.parse_args()
    os.environ["TIMESPOT_JUDGE"] = "off"  # the user's own would be sent the sets, and change the figures
    logging.getLogger("timespot").setLevel(logging.ERROR)
    given.work.mkdir(parents=True, exist_ok=True)
    keep_model_answers(given.work)
    asked = given.only or suites
    names = [n for each in asked for n, (_, f) in TABLES.items() if each == n or f.__module__ == f"suites.{each}"]
    measure(Bench(given.sets.resolve(), given.work.resolve(), vars(given)), names, given.out or manual.FIGURES)
    if not given.out:
        manual.rewrite()


if __name__ == "__main__":
    main()
