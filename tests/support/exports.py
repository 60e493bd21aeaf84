"""Exports, read back by OpenTimelineIO's adapters, pysubs2 and the csv module."""

import csv

import av
import numpy as np

from support import systems
from support.videos import RATE
from timespot.core.spans import Moment
from timespot.notes.subtitles import read_cues

TIMELINES = "otio", "edl", "xml"


def sound_file(path, sound, **tags):
    with av.open(str(path), "w", options={"write_bext": "1"}) as out:
        out.metadata.update(tags)
        stream = out.add_stream("pcm_s16le", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        out.mux(stream.encode(frame) + stream.encode(None))
    return path


def moment(path, start, end, match=True, **more):
    return Moment(str(path), start, end, 0.5, match, **more)


def read_timeline(path, rate):
    options = {"rate": float(rate)} if path.suffix == ".edl" else {}
    return systems.opentimelineio().adapters.read_from_file(str(path), **options)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def cues(path):
    return [(cue.start, cue.end, cue.text.replace("\u2060", "")) for cue in read_cues(path)]
