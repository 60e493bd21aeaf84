"""The converted towers, and what happens where they cannot be used."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, normalizers, processors, trainers

from support import systems
from support.families import SIZE, write_random_encoder
from timespot.core import progress
from timespot.core.errors import TimespotError
from timespot.core.files import write_json
from timespot.models import hub, preparation
from timespot.models.encoder import text
from timespot.models.encoder import tokenizer as merges
from timespot.models.encoder.spec import FAMILIES, EncoderSpec, encoder_spec
from timespot.models.encoder.vision import Int8Vision, NumpyVision, TorchVision, load_vision
from timespot.models.onnx import convert
from timespot.models.onnx import runtime as accelerated
from timespot.models.onnx.architecture import TOKEN_TABLE, architecture, frame_mixer
from timespot.models.onnx.quantise import rounded
from timespot.models.onnx.reference import Reference
from timespot.models.onnx.tower_graphs import write_text_graph, write_vision_graph
from timespot.models.sentence.network import SentenceNetwork
from timespot.models.weights import Weights, safetensors_files

SENTENCES = ["a cat", "the man opens the door and then the window of the old shed", "", "zwölf  äpfel", "a dog"]


@pytest.fixture(autouse=True)
def _large(monkeypatch, tmp_path):
    monkeypatch.setattr(EncoderSpec, "large", True)
    systems.move_cache(monkeypatch, tmp_path / "cache")


def pictures_for(spec, rng):
    """Smooth blends of colours: unlike the hard-edged discs on which int8 is calibrated."""
    seeds = rng.integers(0, 256, (4 * spec.frames, 3, 3, 3), np.uint8)
    pictures = [np.asarray(Image.fromarray(seed).resize((spec.side, spec.side))) for seed in seeds]
    return np.reshape(pictures, (4, spec.frames, spec.side, spec.side, 3))


@pytest.mark.parametrize("family", ["siglip", "clip", "xclip"])
def test_a_converted_tower_agrees_with_pytorch_whatever_rows_come_together(tmp_path, rng, family):
    write_random_encoder(tmp_path / "model", family, layers=2)
    spec = encoder_spec(str(tmp_path / "model"))
    fast, pictures = Int8Vision(spec, lambda: pictures_for(spec, rng)), pictures_for(spec, rng)
    cosines = fast(pictures) @ TorchVision(spec, "cpu", half=False)(pictures).T
    assert cosines.diagonal().min() > 0.97 and cosines.argmax(1).tolist() == [0, 1, 2, 3]
    assert np.array_equal(fast(pictures[2:3]), fast(pictures)[2:3])


def test_the_converted_text_tower_agrees_with_pytorch(encoder):
    tower = text.Tower(encoder)
    assert tower.vectors(["A Red wug"])[0] @ tower._run(["a red wug"])[0][0] > 0.995 and tower._fast


def shaken_encoder(folder, family, activation=None):
    """Unlike a fresh model's, no bias is 0 and no norm is idle. Its tokenizer is of Gemma's kind."""
    ids = {"vocab_size": 400, "max_position_embeddings": 16, "bos_token_id": 0, "eos_token_id": 1}
    size = SIZE | ids | {"num_hidden_layers": 2} | ({"hidden_act": activation} if activation else {})
    model, _ = write_random_encoder(folder, family, layers=2, text_config=size)
    for parameter in model.requires_grad_(False).parameters():
        parameter += 0.1 * torch.randn_like(parameter) / (5 if parameter.numel() > 20_000 else 1)
    model.save_pretrained(folder)
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = normalizers.Replace(" ", "▁")
    special = ["<pad>", "<eos>", "<unk>", *(f"<0x{byte:02X}>" for byte in range(256))]
    trainer = trainers.BpeTrainer(vocab_size=400, special_tokens=special, show_progress=False)
    tokenizer.train_from_iterator(SENTENCES, trainer)
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", special_tokens=[("<eos>", 1)])
    tokenizer.enable_padding(length=16, pad_token="<pad>")
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    return encoder_spec(str(folder)), Weights(safetensors_files(folder))


@pytest.mark.parametrize(("family", "activation"), [*((family, None) for family in FAMILIES), ("clip", "gelu")])
def test_the_reference_and_the_fp32_graphs_compute_what_transformers_does(tmp_path, rng, family, activation):
    spec, weights = shaken_encoder(tmp_path / "model", family, activation)
    pictures = pictures_for(spec, rng)
    expected = TorchVision(spec, "cpu", half=False)(pictures)
    assert np.allclose(Reference(spec, weights).pictures(pictures), expected, atol=2e-5)
    write_vision_graph(tmp_path, spec, weights, None, lambda: None)
    assert np.allclose(accelerated.Converted(tmp_path)(pictures), expected, atol=2e-5)

    (folder := tmp_path / "text").mkdir()
    expected = text.Tower(spec.name)._run(SENTENCES)[0]
    convert._write_tokenizer(spec, folder, 16, SENTENCES)
    assert (folder / merges.SETTINGS_FILE).exists() is family.startswith("siglip")
    ids = accelerated.token_reader(spec, folder)
    assert np.allclose(Reference(spec, weights).sentences([*map(ids, SENTENCES)]), expected, atol=2e-5)
    write_text_graph(folder, spec, weights, None, lambda: None)
    assert np.allclose(accelerated.ConvertedText(spec, folder)(SENTENCES), expected, atol=2e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_configuration_that_omits_its_defaults_is_read_as_transformers_reads_it(tmp_path, family):
    write_json(tmp_path / "config.json", {"model_type": family})
    write_json(tmp_path / "preprocessor_config.json", {})
    spec, config = encoder_spec(str(tmp_path)), transformers.AutoConfig.from_pretrained(tmp_path)
    for half, theirs in (("vision", config.vision_config), ("text", config.text_config)):
        ours = architecture(spec, half)
        assert (ours.layers, ours.heads) == (theirs.num_hidden_layers, theirs.num_attention_heads)
        assert (ours.activation, ours.epsilon) == (theirs.hidden_act, theirs.layer_norm_eps)
    assert (ours.end_token or 2) == config.text_config.eos_token_id
    if family == "xclip":
        mixer, theirs = frame_mixer(spec), config.vision_config
        assert (mixer.layers, mixer.heads) == (theirs.mit_num_hidden_layers, theirs.mit_num_attention_heads)


def test_a_sentence_has_one_vector_whatever_its_batch_or_thread(tmp_path):
    spec, _ = shaken_encoder(tmp_path / "model", "siglip")
    tower = text.Tower(spec.name)
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(lambda sentence: tower.vectors([sentence]), SENTENCES)))
    assert accelerated.report(spec, "text")["precision"] == "int8"
    assert np.array_equal(tower.vectors(SENTENCES), alone)
    assert (alone * tower._run(SENTENCES)[0]).sum(1).min() > 0.995


def test_a_text_tower_that_int8_harms_is_kept_in_fp32(tmp_path, monkeypatch):
    spec, weights = shaken_encoder(tmp_path / "model", "siglip")
    monkeypatch.setattr("timespot.models.onnx.tower_graphs.rounded", lambda weight: rounded(np.sign(weight)))
    found = convert.convert_text(spec, weights, tmp_path)
    assert found["precision"] == "fp32" and found["agreement"] > 0.9999


def test_rounded_weights_cannot_overflow_a_pair_of_products(rng):
    whole, scale = rounded(weight := rng.normal(size=(2000, 6)))
    assert np.abs(whole).max() <= 127 and 255 * np.abs(whole[:, ::2] + whole[:, 1::2]).max() < 2**15
    assert (np.abs(whole - weight / scale[:, None]) <= 0.5).all()


@pytest.mark.parametrize("stored", ["bfloat16", "float16", "pickled"])
def test_weights_are_read_however_they_are_stored(tmp_path, encoder, stored):
    folder = shutil.copytree(encoder, tmp_path / "model")
    tensors = load_file(folder / "model.safetensors")
    if stored == "pickled":
        torch.save(tensors, folder / "pytorch_model.bin")
        (folder / "model.safetensors").unlink()
        tower = text.Tower(str(folder))
        assert tower.vectors(["red"])[0] @ tower._run(["red"])[0][0] > 0.995 and tower._fast
        return
    tensors = {name: tensor.to(getattr(torch, stored)) for name, tensor in tensors.items()}
    save_file(tensors, tmp_path / "model-00001-of-00001.safetensors")
    table = Weights(safetensors_files(tmp_path)).stored[TOKEN_TABLE]
    assert np.array_equal(table.rows([5, 3]), tensors[TOKEN_TABLE][[5, 3]].float())
    with pytest.raises(TimespotError, match="has no token 99"):
        table.rows([99])


def test_a_model_with_an_unknown_part_is_left_to_pytorch(tmp_path, encoder, rng, caplog):
    file = shutil.copytree(encoder, tmp_path / "model") / "model.safetensors"
    save_file(load_file(file) | {"vision_model.encoder.layers.0.gate": torch.ones(1)}, file, {"format": "pt"})
    spec = encoder_spec(str(file.parent))
    pictures = pictures_for(spec, rng)
    for seconds in (0, 3600):
        caplog.clear()
        with caplog.at_level("INFO", "timespot"):
            vectors = load_vision(spec, "auto", seconds=seconds, sample=lambda: pictures)(pictures)
        assert np.array_equal(vectors, TorchVision(spec, "cpu", half=True)(pictures))
        assert "cannot be converted, vision_model.encoder.layers.0.gate" in caplog.text


def test_neither_a_killed_conversion_nor_an_older_one_is_taken_for_a_tower(encoder, caplog):
    spec = encoder_spec(encoder)
    write_json(spec.cache / "text-onnx-1" / "report.json", {"agreement": 1})
    killed = f"""
import contextlib, os
from timespot.core.progress import show_preparations
from timespot.models.onnx import runtime as accelerated
from timespot.models.encoder import spec
die_at_the_end = lambda label, done, total: done == total and os.kill(os.getpid(), 9)
show_preparations(lambda label: contextlib.nullcontext(die_at_the_end))
accelerated.prepared(spec.encoder_spec({encoder!r}), "text")
"""
    assert subprocess.run([sys.executable, "-c", killed]).returncode == systems.KILLED
    assert list(spec.cache.glob("*.part")) and not accelerated.folder(spec, "text").exists()
    assert text.Tower(encoder)._fast and not list(spec.cache.glob("*.part"))

    os.truncate(accelerated.folder(spec, "text") / "model.data", 100)
    with caplog.at_level("INFO", "timespot"):
        assert text.Tower(encoder).vectors(["red"]).argmax() == 0 and "is damaged; delete it" in caplog.text


def test_the_sentence_model_computes_the_same_without_its_table(monkeypatch):
    file = hub.model_file("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    ids, split = np.array([[101, 30521, 7, 7, 102], [101, 2000, 102, 0, 0]]), SentenceNetwork(file)
    monkeypatch.setattr(preparation, "report_in", lambda folder: {"refused": "for the test"})
    whole, mask = SentenceNetwork(file), (ids > 0).astype(np.int64)
    assert split._table and not whole._table
    assert np.allclose(split(ids, mask), whole(ids, mask), atol=1e-5)


def test_a_download_reports_its_bytes_and_draws_no_bar_of_its_own(monkeypatch, capfd):
    def download(name, file, tqdm_class):
        received, written = (tqdm_class(total=10, unit="B", disable=False) for _ in range(2))
        for bar, count in ((received, 4), (written, 2), (tqdm_class(total=1), 1), (written, 8)):
            bar.update(count)
        return file

    seen = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(progress, "_display", lambda label: nullcontext(lambda _, *counts: seen.append(counts)))
    hub.model_file("some/model", "model.onnx")
    assert seen == [(4, 10), (4, 10), (4, 10), (10, 10)] and not capfd.readouterr().err


@systems.needs_terminal
def test_on_a_terminal_a_preparation_takes_the_place_of_the_bar_that_waits():
    script = """
from timespot.cli import output
from timespot.core.progress import preparing
output.show_log()
with output.progress_shown() as indexing:
    indexing("Indexing", 1, 10)
    with preparing("Converting") as converting:
        converting("Converting", 1, 2)
        output._live_bars[0].refresh()
    output._live_bars[0].refresh()
"""
    reader, terminal = os.openpty()
    with subprocess.Popen([sys.executable, "-c", script], stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        drawn = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(reader, 4096):
                drawn += more
    os.close(reader)
    frames = drawn.split(b"\x1b[2K")  # each starts by erasing the line
    assert not any(b"Indexing" in frame and b"Converting" in frame for frame in frames)
    assert any(b"Converting" in frame and b"50%" in frame for frame in frames)
    assert b"10%" in drawn.rpartition(b"Converting")[2]


@pytest.mark.parametrize(("build", "driver", "expected"), [
    ("2.11.0", False, "cpu"), ("2.11.0+cu128", False, "cpu"), ("2.11.0+cpu", True, "cpu"),
    ("2.11.0", True, "cuda"), ("2.11.0+rocm7.0", False, "cuda"),
])  # fmt: skip
def test_pytorch_is_asked_for_a_gpu_only_where_there_may_be_one(monkeypatch, build, driver, expected):
    def load_driver(name):
        if not driver:
            raise OSError(name)

    monkeypatch.delenv("TIMESPOT_DEVICE")
    monkeypatch.setattr(hub, "version", lambda package: build)
    monkeypatch.setattr(hub, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(hub, "ctypes", SimpleNamespace(CDLL=load_driver))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert hub.device() == expected


def test_a_missing_runtime_falls_back_and_says_so(encoder, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert isinstance(load_vision(encoder_spec(encoder), "int8", seconds=0, sample=list), TorchVision)
    assert "Not encoding in int8: ONNX Runtime is not installed" in caplog.text


def test_a_tower_is_used_only_when_worth_making_faster_and_whole(encoder, rng, caplog, monkeypatch):
    spec = encoder_spec(encoder)
    folder = accelerated.folder(spec, "int8")

    def chosen(seconds=0):
        caplog.clear()
        return type(load_vision(spec, "auto", seconds=seconds, sample=lambda: pictures_for(spec, rng)))

    assert chosen() is NumpyVision and not folder.exists()
    assert np.allclose(
        NumpyVision(spec)(shown := pictures_for(spec, rng)), TorchVision(spec, "cpu", half=False)(shown), atol=1e-4
    )
    with monkeypatch.context() as patch:
        patch.setitem(accelerated._MIN_AGREEMENT, "int8", 1.1)
        assert chosen(3600) is TorchVision and "agrees with fp32 only to a cosine of" in caplog.text
    write_json(folder / "report.json", {"agreement": 1, "speedup": 2})
    assert chosen() is Int8Vision and not caplog.text
    write_json(folder / "report.json", {"agreement": 1, "speedup": 0.8})
    assert chosen() is TorchVision and "fp32 is faster" in caplog.text
    (folder / "model.onnx").write_bytes(b"half a file")
    assert chosen() is TorchVision and "is damaged; delete it" in caplog.text
