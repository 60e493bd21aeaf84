"""What differs on macOS and Windows, imitated here."""

import ast
import io
import mimetypes
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fastapi.testclient import TestClient

import timespot
from support import systems
from support.busy_files import refuse_busy_files
from support.videos import scenes_video
from timespot import cli as command_line
from timespot.media.decode.probe import inspect
from timespot.models import hub
from timespot.models.encoder import rows as video
from timespot.models.encoder.spec import encoder_spec
from timespot.models.encoder.vision import TorchVision
from timespot.store import vector_file
from timespot.web import static_files
from timespot.web.previews import Previews
from timespot.web.server import create_app

RELEASED = Path(__file__).parents[1] / "released" / "1"


@pytest.mark.skipif(systems.WINDOWS, reason="Windows has no such limit")
def test_the_tests_may_open_no_more_files_than_a_mac_allows():
    assert os.sysconf("SC_OPEN_MAX") <= 256


def test_a_mac_indexes_on_its_gpu_and_answers_on_the_cpu(monkeypatch):
    monkeypatch.delenv("TIMESPOT_DEVICE")
    monkeypatch.setattr(hub, "version", lambda package: "2.13.0")
    monkeypatch.setattr(hub, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (hub.device(), timespot.load_model(RELEASED / "cone").grounder.device.type) == ("mps", "cpu")
    monkeypatch.setenv("TIMESPOT_DEVICE", "mps")
    assert hub.search_device() == "mps"


@pytest.mark.parametrize(("decoded", "failure"), [(0, NotImplementedError), (11, timespot.TimespotError)])
def test_the_cpu_goes_on_where_the_gpus_decoder_fails(footage, encoder, monkeypatch, decoded, failure):
    clip, vision = inspect(footage / "day one.mp4"), TorchVision(encoder_spec(encoder), "cpu", half=False)
    expected, original, asked = np.concatenate([*video.encode_rows(clip, vision, range(32))]), video.pictures, []

    def pictures(*arguments, hardware, **options):
        asked.append((hardware, len(arguments[1])))
        for count, picture in enumerate(original(*arguments, **options)):
            if hardware and count == decoded:
                raise failure
            yield picture

    class OnMps:
        spec, device, __call__ = vision.spec, "mps", vision.__call__

    monkeypatch.setattr(video, "pictures", pictures)
    assert np.array_equal(np.concatenate([*video.encode_rows(clip, OnMps(), range(32))]), expected)
    assert asked == [("videotoolbox", 32), (None, 32 - decoded)]


def test_the_page_has_its_types_whatever_the_registry_says(tmp_path, monkeypatch):
    expected = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    mimetypes.init()
    for suffix in expected:
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    client = TestClient(create_app(timespot.Library(tmp_path)), "http://localhost")
    files = (file.relative_to(static_files.FOLDER) for file in static_files.FOLDER.rglob("*.*"))
    for name, suffix in (("", ".html"), *((file.as_posix(), file.suffix) for file in files)):
        assert client.get(f"/{name}").headers["content-type"].partition(";")[0] == expected[suffix]


def test_a_preview_that_cannot_be_deleted_yet_stops_no_other(footage, tmp_path, monkeypatch):
    def unlink(path, missing_ok=False):
        raise PermissionError(13, "It is being used by another process")

    systems.move_cache(monkeypatch, tmp_path)
    previews, clip = Previews(limit=1), inspect(footage / "day one.mp4")
    previews.file(clip, "x", 0, 1)
    monkeypatch.setattr(Path, "unlink", unlink)
    assert inspect(previews.file(clip, "x", 1, 3)).duration == pytest.approx(2, abs=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_file_is_replaced_or_deleted_while_it_is_open(tmp_path, monkeypatch, encoder):
    refused, library = refuse_busy_files(monkeypatch), timespot.Library(tmp_path / "library")
    for colour in ("red", "blue"):
        clip = scenes_video(tmp_path / "a.mp4", [("grey", 4), (colour, 4)])
        library.index(clip, encoder=encoder)
        timespot.extract(clip, tmp_path / "features", encoder=encoder)
        assert library.search(colour)[0].start == 4
        timespot.cut(clip, 0, 1, tmp_path / "clip.mp4")
    library.forget(clip)
    library.forget(missing=True)  # the red one, whose place the blue one took
    assert not refused and not list(library.path.rglob("*.npy"))
    mapped = np.load(rows := tmp_path / "features" / "a.npy", mmap_mode="r")
    with pytest.raises(PermissionError):
        rows.unlink()
    del mapped


@pytest.mark.parametrize(("typed", "expected"), [
    ("*.mp4", ["a.mp4", "trip 2.mp4", "trip [2].mp4"]),
    ("?.mp4", ["a.mp4"]),
    ("trip [2].*", ["trip [2].mp4"]),
    ("trip [2].mp4", ["trip [2].mp4"]),
    ("car?", ["car?"]),
    ("*.mov", ["*.mov"]),
    ("$HOME %HOME%", ["$HOME %HOME%"]),
    ("~5 cars", ["~5 cars"]),
])  # fmt: skip
def test_on_windows_patterns_are_expanded_and_sentences_are_not(tmp_path, monkeypatch, typed, expected):
    monkeypatch.chdir(tmp_path)
    for name in ("a.mp4", "trip [2].mp4", "trip 2.mp4", "cars"):
        Path(name).touch()
    assert command_line.wildcards.expanded([typed]) == expected


def test_on_windows_a_pattern_is_indexed_and_a_pipe_gets_any_name(tmp_path, monkeypatch, encoder):
    scenes_video(tmp_path / "猫.mp4", [("red", 2)])
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", pipe)
    for typed in (["index", "~/*.mp4", "--encoder", encoder], ["list"]):
        arguments = ["timespot", *typed, "--library", "~/library"]
        windows = SimpleNamespace(platform="win32", argv=arguments, stdout=pipe, stderr=sys.stderr)
        monkeypatch.setattr(command_line, "sys", windows)
        with pytest.raises(SystemExit, match="0"):
            command_line.main()
    assert "猫.mp4" in pipe.buffer.getvalue().decode()


def test_one_thread_at_a_time_uses_apples_gpu(encoder):
    def is_free():
        if free := hub.device_lock("mps").acquire(blocking=False):
            hub.device_lock("mps").release()
        return free

    class Device(str):
        """The CPU to PyTorch, and MPS to the lock."""

        def startswith(self, prefix):
            return prefix == "mps"

    vision, seen = TorchVision(spec := encoder_spec(encoder), Device("cpu"), half=False), []
    with ThreadPoolExecutor(1) as other:
        vision._tower.register_forward_pre_hook(lambda *_: seen.append(other.submit(is_free).result()))
        vision(np.zeros((1, 1, spec.side, spec.side, 3), np.uint8))
        assert seen == [False] and other.submit(is_free).result()


def test_sqlite_opens_a_file_on_a_windows_share(tmp_path):
    assert vector_file._uri(PureWindowsPath(r"\\nas\my cards\v#1")) == "file:////nas/my%20cards/v%231"
    assert vector_file._uri(PureWindowsPath(r"C:\é")) == "file:///C:/%C3%A9"
    path = Path(f"/{tmp_path}" if not systems.WINDOWS else tmp_path, "50% #1")  # two slashes, as a share has
    with vector_file.VectorFile(path)._connected(writing=True):
        assert (tmp_path / "50% #1").exists()


def relies_on_the_code_page(call):
    name, options = getattr(call.func, "attr", getattr(call.func, "id", "")), {k.arg for k in call.keywords}
    if "encoding" in options:
        return False
    if name == "open" and ast.unparse(call.func).partition(".")[0] not in ("av", "Image", "lmdb", "os"):
        return not any("b" in str(each.value) for each in call.args if isinstance(each, ast.Constant))
    if name in ("run", "Popen", "check_output"):
        return bool(options & {"text", "errors"})
    return isinstance(call.func, ast.Attribute) and (name, len(call.args)) in (("read_text", 0), ("write_text", 1))


def test_no_text_is_read_or_written_in_the_systems_code_page():
    files = Path(timespot.__file__).parent.rglob("*.py")
    nodes = ((file.name, node) for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    assert not [(name, node.lineno) for name, node in nodes if type(node) is ast.Call and relies_on_the_code_page(node)]
