"""Libraries made from rows in the palette encoder's space, with no video to decode."""

import numpy as np

import timespot
from support.palette import COLOURS, WIDTH
from timespot.core.rows import unit
from timespot.store import feature_folder as stored


def scene_rows(scenes, rng, noise=0.02):
    """One row a second, from (colour, seconds) pairs."""
    numbers = np.repeat([list(COLOURS).index(colour) for colour, _ in scenes], [seconds for _, seconds in scenes])
    return unit(np.eye(WIDTH)[numbers] + noise * rng.normal(size=(len(numbers), WIDTH)))


def library_of(folder, encoder, videos):
    """From {name: rows}."""
    stored.start_folder(folder / "extracted", encoder, 1.0)
    for name, rows in videos.items():
        record = stored.Extracted(name, f"/footage/{name}.mp4", name, len(rows))
        stored.write_video(folder / "extracted", record, rows.astype(np.float16))
    library = timespot.Library(folder / "from rows")
    library.index(folder / "extracted")
    return library
