"""Synthesised speech at known times."""

import os
import shutil
import subprocess

import av
import numpy as np
import pytest

from support.videos import RATE


def program(*names):
    """A program on PATH. Without it the test is skipped, except in CI, where it fails."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found


def soundtrack(seconds, lines, folder, voice="en-us"):
    """From (time, words) pairs."""
    sound = np.zeros(round(seconds * RATE), np.float32)
    for time, words in lines:
        subprocess.run([program("espeak-ng"), "-v", voice, "-s", "140", "-w", folder / "line.wav", words], check=True)
        with av.open(str(folder / "line.wav")) as file:
            resampler = av.AudioResampler("fltp", "mono", RATE)
            said = np.concatenate([b.to_ndarray()[0] for f in file.decode(audio=0) for b in resampler.resample(f)])
        sound[round(time * RATE) :][: len(said)] += 0.7 * said
    return sound


def kitchen_noise(seconds, rng):
    """A running tap, a hum, and the ring of things being put down."""
    time = np.arange(round(seconds * RATE)) / RATE
    sound = 0.03 * rng.normal(size=len(time)) * (np.sin(time) > 0) + 0.02 * np.sin(2 * np.pi * 100 * time)
    for at in rng.uniform(0, seconds, round(seconds)):
        sound += 0.2 * np.sin(rng.uniform(3000, 20000) * time) * np.exp(-12 * np.abs(time - at)) * (time > at)
    return sound
