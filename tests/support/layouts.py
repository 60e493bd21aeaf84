"""Random features and sentences in the files, folders and widths in which the field's data sets are published."""

import csv
import io
import json
from dataclasses import dataclass, replace

import h5py
import lmdb
import numpy as np
import torch

from support.palette import OTHER_WORDS
from support.steps import write_lines

OMNIVORE_STRIDE = 16 / 30
CONE_VIDEO, CONE_TEXT = "offline_lmdb/egovlp_video_feature_1.875fps", "offline_lmdb/egovlp_egovlp_text_features"
MAD_VIDEO, MAD_TEXT = "CLIP_B32_frames_features_5fps.h5", "CLIP_language_tokens_features.h5"

_NOISE = np.random.default_rng(0).standard_normal(1 << 22, np.float32)


@dataclass(frozen=True)
class Size:
    videos: tuple[int, int, int] = (3, 2, 1)
    """In train, val and test."""
    seconds: int = 128
    sentences: int = 6
    """For each training video. The others have at most six."""
    lasting: float = 4
    """Seconds of a moment, where there is room."""

    def scaled(self, share):
        return replace(self, videos=(max(1, round(share * self.videos[0])), *self.videos[1:]))


def noise(rng, rows, width):
    """Much quicker than drawing every number, and no easier to compress within one array of up to 16 MB."""
    return np.resize(_NOISE[rng.integers(1 << 16) :][: rows * width], (rows, width))


def moments(size, rng):
    """For each video: its split, its name, and its (sentence, start, end) in order."""
    for split, count in zip(("train", "val", "test"), size.videos, strict=True):
        for number in range(count):
            sentences = size.sentences if split == "train" else min(size.sentences, 6)
            gap = size.seconds / sentences
            said = [" ".join(rng.choice(OTHER_WORDS, rng.integers(6, 15))) for _ in range(sentences)]
            starts = gap * (np.arange(sentences) + 0.1)
            spans = np.column_stack([starts, starts + min(size.lasting, 0.8 * gap)]).round(2).tolist()
            yield split, f"{split}{number}", [(text, *span) for text, span in zip(said, spans, strict=True)]


def _put(store, key, **arrays):
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    with store.begin(write=True) as records:
        records.put(key.encode(), content.getvalue())


def _nlq_video(split, name, items, start, seconds):
    """The official layout. Each annotation begins with an empty query, which counts towards the others' ids."""
    asked = [
        {"query": text} | ({} if split == "test" else {"clip_start_sec": a, "clip_end_sec": b, "template": "Objects"})
        for text, a, b in items
    ]
    annotations = [{"annotation_uid": f"A{name}", "language_queries": [{"query": ""}, *asked]}]
    clip = {"clip_uid": f"clip-{name}", "video_start_sec": start, "video_end_sec": start + seconds}
    return {"video_uid": name, "clips": [clip | {"annotations": annotations}]}


def _write_nlq(folder, videos):
    folder.mkdir(parents=True)
    for split, name in (("train", "train"), ("val", "val"), ("test", "test_unannotated")):
        write_lines(folder / f"nlq_{name}.json", [{"videos": [video for kind, video in videos if kind == split]}])


def write_ego4d(folder, size, rng, around=100):
    """As Ego4D's own tool downloads it: features of whole videos, which go on for `around` seconds beside the clip."""
    (folder / "omnivore_video_swinl").mkdir(parents=True)
    videos, narrations, rows = [], {}, round((size.seconds + 2 * around) / OMNIVORE_STRIDE)
    for split, name, items in moments(size, rng):
        torch.save(torch.from_numpy(noise(rng, rows, 1536)), folder / "omnivore_video_swinl" / f"{name}.pt")
        videos.append((split, _nlq_video(split, name, items, around, size.seconds)))
        said = [{"timestamp_sec": around + start, "narration_text": f"#C C {text}"} for text, start, _ in items]
        narrations[name] = {"narration_pass_1": {"narrations": said}}
    _write_nlq(folder / "annotations", videos)
    write_lines(folder / "annotations" / "narration.json", [narrations])


def write_cone(folder, size, rng, stride=OMNIVORE_STRIDE):
    """CONE's archive for Ego4D: compressed EgoVLP features of clips and of queries, in two LMDBs."""
    for part in ("offline_lmdb", "data/ego4d_data"):
        (folder / part).mkdir(parents=True)
    lines, videos = {"train": [], "val": [], "test": []}, []
    options = {"map_size": (1 << 24) + sum(size.videos) * (size.seconds * 4096 + size.sentences * 65536), "sync": False}
    with (
        lmdb.open(str(folder / CONE_VIDEO), **options) as clips,
        lmdb.open(str(folder / CONE_TEXT), **options) as texts,
    ):
        for split, name, items in moments(size, rng):
            _put(clips, f"clip-{name}", features=noise(rng, int(size.seconds / stride), 256))
            videos.append((split, _nlq_video(split, name, items, 600, size.seconds)))
            clip = {"video_id": name, "clip_id": f"clip-{name}", "clip_video_start_end": [600, 600 + size.seconds]}
            for position, (text, *span) in enumerate(items, start=1):
                key, tokens = f"A{name}_{position}", noise(rng, len(text.split()), 768)
                _put(texts, key, token_features=tokens, cls_features=noise(rng, 1, 256))
                lines[split].append(
                    clip | {"query_id": key, "query": text, "duration": size.seconds, "timestamps": span}
                )
    write_lines(folder / "data/ego4d_data/train_v1.jsonl", lines["train"])
    write_lines(folder / "data/ego4d_data/val.jsonl", lines["val"])
    _write_nlq(folder / "data/ego4d_ori_data", videos)


def write_mad(folder, size, rng, width=512):
    """One HDF5 file of films, and one of the queries' tokens. `ext_timestamps` are a second wider on each side."""
    folder.mkdir(parents=True)
    splits, count = {"train": {}, "val": {}, "test": {}}, 0
    with h5py.File(folder / MAD_VIDEO, "w") as films, h5py.File(folder / MAD_TEXT, "w") as texts:
        for split, name, items in moments(size, rng):
            films[name] = noise(rng, 5 * size.seconds, width)
            for text, start, end in items:
                spans = {"timestamps": [start, end], "ext_timestamps": [max(0, start - 1), end + 1]}
                splits[split][str(count)] = {"movie": name, "movie_duration": size.seconds, "sentence": text} | spans
                texts[str(count)], count = noise(rng, len(text.split()), width), count + 1
    for split, entries in splits.items():
        (folder / f"MAD_{split}.json").write_text(json.dumps(entries))


def _write_narrated(folder, prefix, width, size, rng, row):
    (folder / "features").mkdir(parents=True)
    tables = {"train": [], "val": [], "test": []}
    for split, name, items in moments(size, rng):
        rows = noise(rng, int(size.seconds / OMNIVORE_STRIDE), width)
        torch.save(torch.from_numpy(rows), folder / "features" / f"{name}.pt")
        tables[split] += [{"video_id": name} | row(split, f"{name}_{n}", n, *item) for n, item in enumerate(items)]
    return {folder / f"{prefix}_{split}.csv": rows for split, rows in tables.items()}


def _write_tables(tables):
    for path, rows in tables.items():
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


def write_climer_ego4d(folder, size, rng):
    """Training rows have only a timestamp, and the test file repeats the val file."""

    def row(split, key, number, text, start, end):
        said = {"clip_id": key, "video_duration": size.seconds, "narration_timestamp": (start + end) / 2}
        said |= {"narration": f"#C C {text}", "verb_class": [number], "noun_class": [number, 7]}
        frames = {"start_frame": round(30 * start), "end_frame": round(30 * end)}
        return said | ({"narration_source": "narration_pass_1"} if split == "train" else frames)

    tables = _write_narrated(folder, "ego4d", 1536, size, rng, row)
    tables[folder / "ego4d_test.csv"] += tables[folder / "ego4d_val.csv"]
    _write_tables(tables)


def write_climer_epic(folder, size, rng):
    def row(split, key, number, text, start, end):
        times = {"narration_timestamp": (start + end) / 2, "start_timestamp": start, "stop_timestamp": end}
        clocks = {
            name: f"{time // 3600:02.0f}:{time // 60 % 60:02.0f}:{time % 60:05.2f}" for name, time in times.items()
        }
        return {"narration_id": key, **clocks, "narration": text, "verb_class": number, "noun_class": number}

    tables = _write_narrated(folder, "EPIC", 1024, size, rng, row)
    videos = {row["video_id"]: size.seconds for rows in tables.values() for row in rows}
    metadata = [{"video_id": name, "duration": seconds} for name, seconds in videos.items()]
    _write_tables(tables | {folder / "EPIC_metadata.csv": metadata})
