"""The manual's examples, run as written on small generated files. Only the models are swapped for tiny ones."""

import doctest
import json
import re
import runpy
import shlex
import shutil
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import timespot
from support import layouts, systems
from support.manual import ROOT, blocks
from support.palette import COLOURS
from support.slides import slide
from support.steps import read_lines, write_lines
from support.videos import scenes_video, write_video
from support.voice import soundtrack
from timespot.research.datasets.annotations import read_annotations
from timespot.research.evaluation.predictions import read_predictions
from timespot.research.training.recipe import load_recipe

OLLAMA = "http://localhost:11434/v1"
SURE = [700.0, 790.0, 9.0]
"""The answer of the second model in an ensemble."""


@pytest.fixture
def follow(cli, tmp_path, monkeypatch, encoder):
    """Runs the commands of a page, or of one section, in a new folder. Returns what the last one gave."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIMESPOT_LIBRARY", str(tmp_path / "library"))
    small = [f"--set={setting}" for setting in (f"sentences={encoder}", "epochs=1", "model.width=16")]
    swaps = {"index": ["--encoder", encoder], "train": small}
    swaps |= {"cone-ego4d": ["--set=hidden=16"], "spotter": ["--set=depths=[0]", "--set=align=0"]}

    def run(page, section=None, server=OLLAMA, **more):
        for line in "".join(blocks(page, "sh", section)).replace("\\\n", "").replace(OLLAMA, server).splitlines():
            _, *arguments = shlex.split(line, comments=True)
            if arguments[0] == "ensemble":
                second = [row | {"moments": [SURE]} for row in read_lines(Path("first.jsonl"))]
                write_lines(Path("second.jsonl"), second)
            outcome = cli(
                *arguments, *(extra for word in arguments[:2] for extra in swaps.get(word, []) + more.get(word, []))
            )
            assert outcome.status == 0, f"{line}\n{outcome.err}"
        return outcome

    return run


@pytest.fixture
def search(follow, footage, encoder):
    """Runs one section of the page on searching, in a library of its footage."""
    shutil.copytree(footage, "footage")
    timespot.Library().index("footage", encoder=encoder)
    return partial(follow, "searching.md")


def test_searching_by_a_sentence(search):
    assert re.search(r"0:06.0 +0:11.0 .* yes", search("By a sentence").out)
    assert timespot.probe("mug.mp4").duration == 5


def test_a_judge(search, judge, own_judge):
    assert search("A judge", judge.url).out.startswith("There is no judge")
    assert judge.looks[0].body["model"] == "qwen3-vl:8b" and judge.looks[0].statements == ["I put down the red mug"]


def test_answers_in_words(search):
    assert search("Answers in words").out.startswith("“I put the red mug on the shelf by the window”")
    assert Image.open("mug.jpg").getpixel((5, 5)) == pytest.approx(COLOURS["red"], abs=8)


def test_a_closer_look(search):
    assert re.search(r"0:06.0 +0:11.0 .* yes", search("Every occurrence, and a closer look").out)


def test_searching_by_an_example(search):
    Image.new("RGB", (40, 30), COLOURS["red"]).save("mug.jpg")
    assert re.search(r"0:06.0 +0:11.0 .* yes", search("By an example").out)


def test_asking_about_time(search):
    assert search("Asking about time").out.startswith(*blocks("searching.md", "console", "Asking about time"))


def test_steps(search):
    Path("steps.txt").write_text(*blocks("searching.md", "text"), encoding="utf-8")
    assert [search("Steps").out] == blocks("searching.md", "console", "Steps")


def test_an_outline(search):
    timespot.Library().index(scenes_video(Path("VID_20260301_090000.mp4"), [("yellow", 4)]))
    assert "2026-03-01 09:00:00" in search("An outline").out and Image.open("storyboard.jpg").width > 100


def test_several_runs(search):
    Path("steps.txt").write_text(*blocks("searching.md", "text"), encoding="utf-8")
    search("Several runs of a procedure")
    assert timespot.probe("first-step.mp4").duration == pytest.approx(5, abs=0.5)


def test_export(search):
    search("Export")
    assert "day one" in Path("mug.edl").read_text(encoding="utf-8") and timespot.probe("reel.mp4").duration == 5


@pytest.mark.usefixtures("search")
def test_python():
    exec(*blocks("programs.md", "python"), {})
    assert (timespot.probe("mug.mp4").duration, timespot.probe("both.mp4").duration) == (5, 17)


def test_indexing(follow, footage):
    shutil.copytree(footage, "footage")
    assert follow("indexing.md", "Indexing").out == "0 forgotten.\n" and len(timespot.Library().videos()) == 2


def test_backup_and_restore(follow, footage, encoder):
    shutil.copytree(footage, "footage")
    (library := timespot.Library()).index("footage", encoder=encoder)
    library.add_note("day one", "I put down the mug", 6, 11)
    follow("indexing.md", "Backup and restore")
    (note,) = timespot.Library("new-library").notes()
    assert (Path(note.video).name, note.start, note.end, note.missing) == ("day one.mp4", 6, 11, False)


def test_moving_notes_to_a_trimmed_copy(follow, tmp_path, encoder):
    library = timespot.Library()
    library.index(scenes_video(tmp_path / "walk.mp4", [("grey", 12), ("red", 4)]), encoder=encoder)
    library.add_note("walk", "the mug", 12, 16)
    scenes_video(tmp_path / "trimmed.mp4", [("grey", 2), ("red", 4)])
    follow("notes.md", "Notes without footage")
    assert [(Path(note.video).name, note.start, note.end) for note in library.notes()] == [("trimmed.mp4", 2, 6)]


def test_the_examples_in_docstrings(follow, footage, encoder):
    systems.opentimelineio()
    shutil.copytree(footage, "footage")
    library, runner = timespot.Library(), doctest.DocTestRunner()
    library.index("footage", encoder=encoder)
    timespot.extract("footage", "features", encoder=encoder)
    for name in timespot.__all__:
        for example in doctest.DocTestFinder().find(getattr(timespot, name), globs={"timespot": timespot}):
            example.globs["library"] = library
            library.index(sorted(Path("footage").rglob("*.mp4")))  # by name, since an example forgets one
            runner.run(example)
    assert runner.failures == 0 and runner.tries > 10


def test_teaching_by_narration_finds_a_word_that_zero_shot_cannot_know(follow, tmp_path):
    names, order = {"yellow": "penguin", "blue": "hammer"}, ["yellow", "blue"] * 5
    said = [(12 * n + 7, f"this is the {names[colour]}") for n, colour in enumerate(order)]
    scenes = [scene for colour in order for scene in (("grey", 5), (colour, 7))]
    scenes_video(tmp_path / "narrated.mp4", scenes, sound=soundtrack(120, said, tmp_path))
    scenes_video(tmp_path / "silent.mp4", [("blue", 8), ("grey", 14), ("yellow", 8), ("grey", 10)])
    first = follow("notes.md", "Notes").json["moments"][0]
    assert first["match"] and (first["start"], first["end"]) == pytest.approx((22, 30), abs=2)
    assert not timespot.Library().search("the penguin", video="silent.mp4", channels="picture")[0].match


def test_from_narrated_videos_to_a_trained_model_and_a_silent_video(follow, tmp_path, rng):
    """Subtitles stand in for the voice, which the test above has."""
    names = {"yellow": "penguin", "blue": "hammer", "green": "wug"}
    for number in range(3):
        order = [*rng.permutation(list(names)), *rng.permutation(list(names))]
        scenes_video(tmp_path / "narrated" / f"{number}.mp4", [s for c in order for s in (("grey", 3), (c, 7))])
        cues = (f"{n + 1}\n00:00:{n}5,500 --> 00:00:{n}7,500\nI use the {names[c]}.\n" for n, c in enumerate(order))
        (tmp_path / "narrated" / f"{number}.srt").write_text("\n".join(cues))
    scenes_video(tmp_path / "silent.mp4", [("blue", 8), ("grey", 14), ("yellow", 8), ("grey", 4), ("green", 6)])
    first = follow("notes.md", "Training on your notes", train=["--set=epochs=4", "--set=rate=0.01"]).json["moments"][0]
    assert first["evidence"][0]["channel"] == "picture" and (first["start"], first["end"]) == pytest.approx(
        (22, 30), abs=2
    )
    comparison = timespot.load_model("my-model").comparison
    assert (comparison.videos, comparison.sentences) == (1, 3) and comparison.trained > 60 > comparison.untaught


def test_the_sample_notes_are_imported(tmp_path, encoder):
    library, notes = timespot.Library(tmp_path / "library"), tmp_path / "notes.csv"
    library.index(scenes_video(tmp_path / "walk.mp4", [("grey", 135)]), encoder=encoder)
    notes.write_text(*blocks("notes.md", "csv"), encoding="utf-8")
    assert [note.start for note in library.import_notes(notes)] == [65, 130.5]


def test_speech_and_text_on_screen(follow, tmp_path):
    slides, sound = [(6, ["Welcome"]), (6, ["Next steps"])], soundtrack(12, [(1, "I open the door")], tmp_path)
    pictures = [slide(lines) for seconds, lines in slides for _ in range(seconds)]
    write_video(tmp_path / "talks" / "monday.mp4", pictures, fps=1, sound=sound)
    first = follow("indexing.md", "Speech").json["moments"][0]
    assert first["evidence"] == [{"channel": "screen", "text": "Next steps"}] and first["start"] == pytest.approx(
        6, abs=1
    )
    assert "door" in Path("talks/monday.srt").read_text(encoding="utf-8")


def test_from_official_files_to_a_submission(follow, tmp_path, rng):
    layouts.write_ego4d(tmp_path / "ego4d" / "v2", layouts.Size((3, 1, 1), seconds=800, lasting=60), rng)
    layouts.write_climer_epic(tmp_path / "epic", layouts.Size(), rng)
    follow("training.md")
    for name in ("submission.json", "ensemble.json"):
        submission = json.loads(Path(name).read_text(encoding="utf-8"))
        assert (submission["version"], submission["challenge"]) == ("1.0", "ego4d_nlq_challenge")
        assert sorted(result["query_idx"] for result in submission["results"]) == list(range(7))
        times = np.concatenate([result["predicted_times"] for result in submission["results"]])
        assert times.min() >= 0 and times.max() <= 800
    scores = timespot.evaluate("val.jsonl", "ego4d/v2/annotations/nlq_val.json")
    assert (scores.queries, scores.missing, scores.groups["Objects"]["queries"]) == (6, 0, 6)
    windows = [np.array(row["windows"]) for row in read_lines(Path("val.jsonl"))]
    spans = [query.spans[0] for query in read_annotations("ego4d/v2/annotations/nlq_val.json").queries]
    hits = np.array([(w[:, 0] < span.end) & (w[:, 1] > span.start) for span, w in zip(spans, windows, strict=True)])
    recalls = {count: 100 * hits[:, :count].any(1).mean() for count in (1, 5, 10, hits.shape[1])}
    assert {count: scores.metrics[f"window R{count}"] for count in recalls} == pytest.approx(recalls)
    assert recalls[1] < recalls[hits.shape[1]], "the windows must be many enough for their order to matter"
    tuned, pretrained = (json.loads(Path(name, "model.json").read_text()) for name in ("tuned", "pretrained"))
    assert tuned["training"]["init"] == pretrained["weights"]
    merged = [
        r["predicted_times"]
        for r in json.loads(Path("ensemble.json").read_text(encoding="utf-8"))["results"]
        if r["query_idx"]
    ]
    for times, own in zip(merged, read_lines(Path("first.jsonl")), strict=True):
        assert times[:2] == [SURE[:2], own["moments"][0][:2]]


def test_a_qvhighlights_submission_keeps_its_ids(tmp_path):
    labels = write_lines(tmp_path / "a.jsonl", [{"qid": 7, "query": "x", "vid": "v_0_9", "duration": 9}])
    timespot.predict("random", labels, tmp_path / "s.jsonl", format="qvhighlights", top=2)
    row = json.loads((tmp_path / "s.jsonl").read_text(encoding="utf-8"))
    assert (row["qid"], row["vid"], np.shape(row["pred_relevant_windows"])) == (7, "v_0_9", (2, 3))


def test_the_sample_files_read_as_described(tmp_path):
    def saved(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    annotation, prediction = blocks("formats.md", "json")
    assert read_annotations(saved("a.jsonl", annotation)).queries[0].spans == ((1, 4),)
    assert read_predictions(saved("p.jsonl", prediction))["q1"].moments == [(1, 4.5, 0.9)]
    assert load_recipe(saved("r.toml", *blocks("training.md", "toml"))).settings.window == 60


def test_the_install_page_has_every_extra_and_installs_what_make_does():
    page, project, makefile = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("docs/install.md", "pyproject.toml", "Makefile")
    )
    extras = tomllib.loads(project)["project"]["optional-dependencies"]
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) == set(extras)
    assert re.search(r'-c constraints.txt -e ".*', makefile)[0] in page


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *pages):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {file}#{anchor}"
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert not [page.name for page in pages if f"](docs/{page.name})" not in readme]


@pytest.mark.parametrize("page", ["architecture.md", "install.md", "methods.md", "results.md"])
def test_the_modules_and_scripts_that_are_named_exist(page):
    files = [path.as_posix() for top in ("src", "tests", "benchmarks", ".ci") for path in (ROOT / top).rglob("*.py")]
    named = re.findall(r"`(?:\.\./)?([\w./]+\.py)\b", (ROOT / "docs" / page).read_text(encoding="utf-8"))
    assert named and not [name for name in named if not any(file.endswith(f"/{name}") for file in files)]


def test_the_reference_is_what_the_code_gives():
    for name, text in runpy.run_path(str(ROOT / ".ci" / "reference.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "Run python .ci/reference.py"
