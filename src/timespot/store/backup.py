"""A backup: one zip of all in a library that cannot be computed again.

backup.json                         notes, collections, lists of steps, settings, videos, and the models' names
models/NAME/model.json              each of the library's models, as in its folder
models/NAME/weights-DIGEST.safetensors

One may come from anybody. It is checked whole, in memory, and nothing in it is unpacked under the name that it gives.
"""

import json
import logging
import re
import zipfile
import zlib
from collections.abc import Collection as Some
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from timespot.core import model_folder
from timespot.core.errors import TimespotError, check_version
from timespot.core.files import replacing
from timespot.core.model_folder import CONFIG
from timespot.store.collections import Collection, unquoted
from timespot.store.identities import Identity
from timespot.store.notes import Stored
from timespot.store.settings import Settings
from timespot.store.step_lists import StepList, approved_only

if TYPE_CHECKING:
    from timespot.store.folder import LibraryFolder

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MAX_BYTES, MAX_JSON_BYTES = 2 << 30, 256 << 20
"""Unpacked: of the whole, and of any JSON file in it."""

_CONTENTS = "backup.json"
_MOST_PACKED = 200  # times its own size to which an archive may unpack; notes reach about 20
_MOST_FILES = 10_000
_CONTENT = re.compile(r"\w[\w -]{0,99}")  # it names files
_UNSAFE = re.compile(r'^\.|[. ]$|[\\/:*?"<>|\x00-\x1f]|(?i:^(con|prn|aux|nul|com\d|lpt\d)(\.|$))')  # in a folder's name


@dataclass(frozen=True)
class Contents:
    """What backup.json holds."""

    notes: list[Stored]
    collections: list[Collection]
    videos: list[Identity]
    settings: Settings
    step_lists: list[StepList] = field(default_factory=list)


class Model(NamedTuple):
    config: dict[str, Any]
    weights: bytes


class Backup(NamedTuple):
    contents: Contents
    models: dict[str, Model]

    def without(self, contents: Some[str], said: Some[str] = ()) -> "Backup":
        """With nothing of those videos' words or pictures. Their notes stay."""
        collections = [
            replace(each, moments=[unquoted(moment, contents, said) for moment in each.moments])
            for each in self.contents.collections
        ]
        models = {name: left for name, model in self.models.items() if (left := _without(model, contents))}
        step_lists = [approved_only(each, contents) for each in self.contents.step_lists]
        return Backup(replace(self.contents, collections=collections, step_lists=step_lists), models)


def take(folder: "LibraryFolder") -> Backup:
    """Links are left out: they say what the viewer may reach, and `index` finds them again."""
    videos, settings = folder.known_videos(), folder.settings
    encoder = settings.encoder if folder.has_lost_manifest else folder.encoder or settings.encoder
    stride = settings.stride if folder.has_lost_manifest or not folder.encoder else folder.stride
    settings = replace(settings, links={}, home=None, encoder=encoder, stride=stride)
    notes, collections, step_lists = folder.notes.stored(), folder.collections.all(), folder.step_lists.all()
    return Backup(Contents(notes, collections, list(videos.values()), settings, step_lists), _models_in(folder))


def write(path: Path, backup: Backup) -> None:
    """Only its owner can read it. One that could not be restored is not written."""
    models = {_UNSAFE.sub("_", name): model for name, model in backup.models.items()}
    listed = {"format_version": FORMAT_VERSION, "models": list(models)} | asdict(backup.contents)
    with replacing(path) as draft:
        draft.touch()
        with suppress(OSError):  # a memory stick or a share may have no modes
            draft.chmod(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_CONTENTS, json.dumps(listed, ensure_ascii=False).encode(errors="replace"))
            for name, (config, weights) in models.items():
                archive.writestr(f"models/{name}/{CONFIG}", json.dumps(config, indent=2))
                archive.writestr(_weights_name(name, config), weights, zipfile.ZIP_STORED)
        read(draft, shown=path)


def read(path: Path, shown: Path | None = None) -> Backup:
    from pydantic import TypeAdapter  # slow to import

    try:
        with zipfile.ZipFile(path) as archive:
            _check_sizes(archive.infolist(), path.stat().st_size)
            listed = _unpacked(archive, _CONTENTS)
            check_version(_object(listed).get("format_version"), FORMAT_VERSION, shown or path)
            adapter = TypeAdapter(tuple[Contents], config={"allow_inf_nan": False, "str_max_length": 1 << 20})
            (contents,) = adapter.validate_json(b"[%s]" % listed, strict=True)
            _check_values(contents)
            return Backup(contents, _models(archive, _object(listed)["models"]))
    except OSError as error:
        raise TimespotError(f"Cannot read {shown or path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        cause = f"{shown or path} is not a usable backup: {' '.join(str(error).split())[:200].rstrip('.')}."
        raise TimespotError(cause, "Nothing has been changed.", kind="damaged-backup", path=shown or path) from error


def strip_library(folder: "LibraryFolder", contents: Some[str], said: Some[str]) -> None:
    """Take those videos out of the library's models and automatic backup, and delete broken files that hold them."""
    for name, model in _models_in(folder).items():
        if (left := _without(model, contents)) is None:
            (folder.models / name / CONFIG).unlink()
        elif left is not model:
            save_model(folder.models / name, left)
    damaged = {f"{name}.damaged*": "{}" for name in ("collections", "trash")}
    for pattern, mark in {"models/*/*weights-*": '"rows.{}"', **damaged, "backups/.*": ""}.items():
        for file in list(folder.path.glob(pattern)):
            held = file.read_bytes()
            if any(mark.format(content).encode() in held for content in contents):
                file.unlink()
    if folder.first_backup.exists():
        try:
            write(folder.first_backup, read(folder.first_backup).without(contents, said))
        except TimespotError as error:
            if error.kind != "damaged-backup":
                raise
            folder.first_backup.unlink()


def save_model(folder: Path, model: Model) -> None:
    config = {key: value for key, value in model.config.items() if key != "weights"}
    model_folder.write_model(folder, model.weights, config, force=True)


def _models_in(folder: "LibraryFolder") -> dict[str, Model]:
    models = {}
    for path in sorted(file.parent for file in folder.models.glob(f"*/{CONFIG}")):
        try:
            with model_folder.damage_explained(path):
                config = model_folder.read_config(path)
                models[path.name] = Model(config, model_folder.read_weights(path, config))
        except TimespotError as error:
            log.warning("%s It is left out.", error)
    return models


def _without(model: Model, contents: Some[str]) -> Model | None:
    """A taught model holds its videos' rows and what was narrated in them. None if it has no other video."""
    if _header(model.weights).keys().isdisjoint(f"rows.{content}" for content in contents):
        return model
    with suppress(SafetensorError, LookupError, TypeError, ValueError, AttributeError):  # else it is of no use anyway
        arrays = {key: rows for key, rows in load(model.weights).items() if key.removeprefix("rows.") not in contents}
        listed = json.loads(arrays["notes"].tobytes())
        notes = [note for note in listed["notes"] if note[0] not in contents]
        durations = {content: each for content, each in listed["durations"].items() if content not in contents}
        left = json.dumps(listed | {"notes": notes, "durations": durations}).encode()
        weights = save(arrays | {"notes": np.frombuffer(left, np.uint8)})
        return Model(model.config | {"weights": model_folder.digest(weights)}, weights) if notes else None
    return None


def _check_sizes(files: list[zipfile.ZipInfo], packed: int) -> None:
    """Before anything is unpacked."""
    total, most = sum(file.file_size for file in files), min(MAX_BYTES, _MOST_PACKED * packed + (1 << 20))
    has_large_json = any(file.filename.endswith(".json") and file.file_size > MAX_JSON_BYTES for file in files)
    if total > most or has_large_json or len(files) > _MOST_FILES:
        raise ValueError(f"it unpacks to {total >> 20:,} MiB in {len(files):,} files, which is over the limit")
    if any(file.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for file in files):
        raise ValueError("it is compressed by another method than deflate")


def _check_values(held: Contents) -> None:
    moments = [moment for collection in held.collections for moment in collection.moments]
    heirs = [video.heir[0] for video in held.videos if video.heir]
    placements = [placement for each in held.step_lists for placement in each.placements]
    named = [*(note[0] for note in held.notes), *(m.content for m in moments), *(v.content for v in held.videos)]
    named += [*heirs, *(placement.content for placement in placements)]
    places = *held.settings.folders, *held.settings.forgotten, *held.settings.narration, *held.settings.hearing
    paths = *places, *(video.path for video in held.videos), *(note[1] for note in held.notes)
    faults = {
        "a video's fingerprint": not all(map(_CONTENT.fullmatch, named)),
        "a video's signature": any(video.signature and not video.signature.traces for video in held.videos),
        "a setting": any(each.keys() - {"model", "language", "words"} for each in held.settings.hearing.values()),
        "a path": any("\0" in path for path in paths),
        "a note": any(not text.strip() or at < 0 or (end is not None and end < at) for *_, text, at, end in held.notes),
        "a kept moment": any(not 0 <= moment.start < moment.end for moment in moments),
        "a step": any(not step.is_valid for placement in placements for step in placement.steps.values()),
        "a list of steps": any(
            len({step.id for step in each.steps if step.text.strip()}) < len(each.steps) for each in held.step_lists
        ),
    }
    for what in filter(faults.get, faults):
        raise ValueError(f"{what} in it is not valid")


def _models(archive: zipfile.ZipFile, names: object) -> dict[str, Model]:
    if not isinstance(names, list) or any(not 0 < len(name) <= 200 or _UNSAFE.search(name) for name in names):
        raise ValueError("a model's name in it is not valid")
    models, expected = {}, {_CONTENTS}
    for name in dict.fromkeys(names):
        config = _object(_unpacked(archive, inside := f"models/{name}/{CONFIG}"))
        weights = _unpacked(archive, beside := _weights_name(name, config))
        if model_folder.digest(weights) != config["weights"] or not _header(weights):
            raise ValueError(f"the weights of the model {name!r} do not match their checksum")
        models[name] = Model(config, weights)
        expected |= {inside, beside}
    for name in (name for name in archive.namelist() if name not in expected and not name.endswith("/")):
        raise ValueError(f"it holds {name!r}, which no backup does")
    return models


def _header(weights: bytes) -> dict[str, Any]:
    return _object(weights[8 : 8 + int.from_bytes(weights[:8], "little")])


def _unpacked(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than it declares: asked for all, Python's reader unpacks a gigabyte before it looks at that."""
    with archive.open(name) as file:
        return file.read(archive.getinfo(name).file_size + 1)


def _weights_name(model: str, config: dict[str, Any]) -> str:
    return f"models/{model}/weights-{config['weights']}.safetensors"


def _object(text: bytes) -> dict[str, Any]:
    if not isinstance(value := json.loads(text), dict):
        raise ValueError("a JSON file in it holds no object")
    return value
