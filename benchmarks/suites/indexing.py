"""Indexing: its speed against the processor's limit and a plain pipeline, its memory, and what its savings cost.

The clips are made from the `fixed` set with the ffmpeg program, and are kept in WORK.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import takewhile
from pathlib import Path
from unittest import mock

import av
import numpy as np
import psutil

import timespot
from fitting.held_out import each_held_out
from harness.bench import table
from harness.figures import percent, transposed
from harness.timing import command, peak_memory, seconds
from labels import step_lists
from timespot.media.decode.probe import inspect
from timespot.models.devices import cores, cpu_has_bf16
from timespot.models.encoder.registry import encoder_named, encoder_spec
from timespot.models.encoder.rows import row_pictures
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.models.hub import model_folder
from timespot.search.picture import filling
from timespot.search.picture.live_encoder import LiveEncoder
from timespot.store.folder import LibraryFolder

SHAKEN = "crop=iw*0.8:ih*0.8:iw*0.1*(1+sin(t)):ih*0.1*(1+cos(1.7*t)),"
GRAINY = "fps=30,scale=1920:1080:flags=fast_bilinear,noise=c0s=4:c0f=t"
H264 = "-c:v libx264 -preset superfast -sc_threshold 0"
CLIPS = {  # the filters, the seconds that are encoded and then repeated, and the codec
    "moving": (SHAKEN + GRAINY, 60, f"{H264} -b:v 10M -g 30"),
    "long-gop": (SHAKEN + GRAINY, 20, f"{H264} -b:v 10M -g 300"),
    "fixed": (GRAINY, 60, f"{H264} -b:v 10M -g 30"),
    "4k": (
        f"{SHAKEN}fps=1/30,scale=3840:2160:flags=fast_bilinear,fps=30",
        60,
        f"{H264} -preset ultrafast -crf 35 -g 30",
    ),
}
ENCODERS = {
    "SigLIP 2, the default": (DEFAULT_ENCODER, "int8"),
    "X-CLIP": ("microsoft/xclip-base-patch32", "fp32"),
    "V-JEPA 2": ("facebook/vjepa2-vitl-fpc16-256-ssv2", "fp32"),
}
PART = 30
"""Seconds of a clip on which the rates that are steady are measured."""
INDEX = """
import json, sys, time, timespot
from timespot.models.onnx.runtime import Network
began, counts, encode = {}, [], Network.__call__
Network.__call__ = lambda self, rows: counts.append(len(rows)) or encode(self, rows)
note = lambda label, *_: began.setdefault(label.split()[0], time.time())
timespot.Library(sys.argv[2]).index(sys.argv[1], channels="picture", progress=note)
print(json.dumps([began["Indexing"], sum(counts)]))
"""


def clip(bench, kind, length):
    filters, encoded, codec = CLIPS[kind]
    (folder := bench.work / "clips").mkdir(exist_ok=True)
    source = bench.footage("fixed").folder / "one-by-one-person-detection.mp4"
    piece, whole = folder / f"{kind}.mp4", folder / f"{kind}-{length}.mp4"
    steps = {
        piece: [source, "-an", "-vf", filters, "-t", str(encoded), *codec.split()],
        whole: [piece, "-c", "copy", "-t", str(length)],
    }
    for file in (file for file in steps if not file.exists()):
        subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", "-1", "-i", *steps[file], file], check=True)
    return whole


def plain_pipeline():
    """PyAV and transformers on one frame a second, in bf16 where the processor has it. Loading is not timed."""
    import torch
    import transformers

    torch.set_num_threads(cores())
    dtype = torch.bfloat16 if cpu_has_bf16() else torch.float32
    model = transformers.AutoModel.from_pretrained(model_folder(DEFAULT_ENCODER), dtype=dtype)
    processor = transformers.AutoProcessor.from_pretrained(model_folder(DEFAULT_ENCODER))

    @torch.inference_mode()
    def run(path):
        with av.open(str(path)) as container:
            container.streams.video[0].thread_type = "AUTO"
            frames = takewhile(lambda frame: frame.time < PART, container.decode(video=0))
            pictures = [frame.to_image() for number, frame in enumerate(frames) if number % 30 == 0]
        for first in range(0, len(pictures), 8):
            model.get_image_features(**processor(images=pictures[first : first + 8], return_tensors="pt").to(dtype))

    return run


def indexed(path):
    """The seconds until it can be searched and until it is finished, the pictures encoded, and the peak gigabytes."""
    with tempfile.TemporaryDirectory() as library:
        start, process = time.time(), psutil.Popen([sys.executable, "-c", INDEX, path, library], stdout=subprocess.PIPE)
        with peak_memory(process) as peak:
            searchable, count = json.loads(process.communicate()[0])
        return searchable - start, time.time() - start, count, peak[0]


@table("1080p30 H.264 at 10 Mb/s, in times real time")
def indexing_speed(bench):
    """The limit is all the cores' time, spent only on decoding and on encoding the pictures that were encoded.

    The network and the plain pipeline are timed before and after each index, and have their best rates.
    """
    kinds = {"moving": "Moving, a keyframe a second", "long-gop": "Moving, one every 10 s", "fixed": "A fixed camera"}
    spec, plain, length = encoder_spec(DEFAULT_ENCODER), plain_pipeline(), 600
    measured, networks, columns = {}, [], {}
    for kind, name in kinds.items():
        path, start = clip(bench, kind, length), time.process_time()
        pictures = np.stack(list(row_pictures(inspect(path), spec, range(PART))))
        decoding = (time.process_time() - start) / cores() / PART
        encode = partial(encoder_named(DEFAULT_ENCODER).vision("int8", 0, pictures[:8].copy), pictures)
        before, ours = (seconds(encode), seconds(partial(plain, path))), indexed(path)
        networks += before[0] / PART, seconds(encode) / PART
        measured[name] = decoding, PART / min(before[1], seconds(partial(plain, path))), *ours
    for name, (decoding, theirs, searchable, finished, count, memory) in measured.items():
        limit = 1 / (decoding + min(networks) * count / length)
        columns[name] = {
            "Decoding alone": 1 / decoding,
            "The network alone, on every frame: its best rate": 1 / min(networks),
            "Its median rate": 1 / np.median(networks),
            "Frames that are encoded, %": round(100 * count / length),
            "The limit that those set": limit,
            "**Finished**": length / finished,
            "**Searchable**": length / searchable,
            "The plain pipeline": theirs,
            "Finished, as % of the limit": round(100 * length / finished / limit),
            "Finished, in times the plain pipeline": length / finished / theirs,
            "Searchable, likewise": length / searchable / theirs,
            "Peak memory, GB": memory,
        }
    return transposed(columns)


@table("Three hours of 4K")
def indexing_memory(bench):
    """The picture changes every half minute, so that nearly all of the work is decoding."""
    with tempfile.TemporaryDirectory() as library:
        arguments = command("index", clip(bench, "4k", 3 * 3600), "--channels", "picture", "--library", library)
        process, held = psutil.Popen(arguments, stdout=subprocess.DEVNULL), []
        while process.poll() is None:
            held.append(process.memory_info().rss / 1e9)
            time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    quarters = zip(("First quarter", "Second", "Third", "Last"), np.array_split(held, 4), strict=True)
    return {"Peak memory, GB": {name: float(part.max()) for name, part in quarters}}


@table("Encoder")
def encoder_costs(bench):
    """The network alone, on the first two rows of a kitchen video, at each encoder's own stride."""
    video, rows = inspect(min(bench.footage("kitchen").folder.glob("*.mp4"))), {}
    for name, (encoder, precision) in ENCODERS.items():
        pictures = np.stack(list(row_pictures(video, spec := encoder_spec(encoder), range(2))))
        vision, start = encoder_named(encoder).vision(precision, 0, pictures.copy), time.process_time()
        vision(pictures)
        cost = (time.process_time() - start) / (len(pictures) * spec.stride)
        rows[f"{name}, in {precision}"] = {"Seconds of one core for a second of video": cost}
    return rows


@table("With blended rows")
def blending(bench):
    """Against the same library with every frame encoded."""
    columns = {}
    for footage in each_held_out(bench, "glasses", "kitchen", "charades", "activities", "reel", "fixed"):
        both, lists = (footage.every_frame, footage.library), step_lists.lists_of(footage.labels)
        every, blended = (np.array([footage.first_iou(row, library) for row in footage.labels]) for library in both)
        with mock.patch("timespot.index.extractors.picture.TOLERANCE", 0), tempfile.TemporaryDirectory() as scratch:
            changed = footage.replay(timespot.Library(scratch))
        cells = {"Changed pictures that are encoded, %": round(100 * footage.encoded / changed)}
        cells["Change in the mIoU of one sentence"] = percent(blended - every, footage.videos)
        if footage.name in ("glasses", "kitchen", "activities"):
            every, blended = (np.array(step_lists.as_given(library.steps, lists)) for library in both)
            cells["Of `steps`"] = percent(blended - every)
        columns[footage.title] = cells
    return transposed(columns)


@table("mIoU after `index --quick`")
def after_quick_pass(bench):
    """Each sentence starts from the quick pass alone. A row that it fills in is looked up, and charged a set time."""
    columns, spent, charge = {}, [], 0.15  # seconds, about those of two cores
    for footage in each_held_out(bench, "glasses", "kitchen", "charades"):
        full, alone, filled = LibraryFolder(footage.every_frame.path), [], []
        stored = {Path(entry.path): full.pictures.features(entry).rows for entry in full.catalogue.ready()}

        def rows(_, video, numbers, stored=stored):
            spent.append(charge * len(numbers))
            return stored[video.path][numbers]

        with (
            tempfile.TemporaryDirectory() as path,
            mock.patch.multiple(LiveEncoder, rows=rows, load=mock.DEFAULT),
            mock.patch.object(filling, "monotonic", lambda: sum(spent)),
        ):
            footage.replay(library := timespot.Library(path), quick=True)
            for row in footage.labels:
                shutil.rmtree(library.path / "search" / "rows", ignore_errors=True)
                alone.append(footage.first_iou(row, library := timespot.Library(path), budget=0))
                filled.append(footage.first_iou(row, library))
        ways = {"The quick pass alone, as when the files are offline": alone, "With what the search encodes": filled}
        columns[footage.title] = {way: percent(fits, footage.videos) for way, fits in ways.items()}
    return transposed(columns)
