"""Our ONNX graphs and our reading of a model's files, held to transformers on tiny models of each family."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from PIL import Image, ImageFilter
from safetensors.torch import load_file, save_file

from support.families import SENTENCES, pictures_for, write_random_encoder, write_shaken_encoder
from support.videos import frames_of, write_video
from timespot.core.errors import TimespotError
from timespot.core.files import write_json
from timespot.core.rows import unit
from timespot.media.decode.probe import inspect
from timespot.models.encoder import text
from timespot.models.encoder.families import clip_text
from timespot.models.encoder.registry import encoder_named, encoder_spec
from timespot.models.encoder.rows import row_pictures
from timespot.models.encoder.spec import FAMILIES
from timespot.models.encoder.torch_vision import TorchVision
from timespot.models.onnx import towers
from timespot.models.onnx.architecture import TOKEN_TABLE, architecture, frame_mixer
from timespot.models.weights import Weights


def in_transformers(model, folder):
    """The vectors of SENTENCES."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(SENTENCES, padding="max_length", truncation=True, max_length=16, return_tensors="pt").input_ids
    return unit(model.get_text_features(input_ids=ids).pooler_output.numpy())


@pytest.mark.parametrize(("family", "activation"), [*((family, None) for family in FAMILIES), ("clip", "gelu")])
def test_fp32_computes_what_transformers_does(tmp_path, rng, family, activation):
    model, spec = write_shaken_encoder(tmp_path, family, activation), encoder_spec(str(tmp_path))
    pictures = pictures_for(spec, rng)
    found = encoder_named(spec.name).vision("fp32", 0, list)(pictures)
    assert np.allclose(found, TorchVision(encoder_named(spec.name), "cpu", half=False)(pictures), atol=2e-5)
    assert np.allclose(text.Tower(spec.name).vectors(SENTENCES), in_transformers(model, tmp_path), atol=2e-5)


@pytest.mark.parametrize("family", ["siglip", "clip", "xclip"])
def test_int8_agrees_with_transformers_whatever_rows_come_together(tmp_path, rng, family):
    write_random_encoder(tmp_path, family, layers=2)
    spec = encoder_spec(str(tmp_path))
    vision = encoder_named(spec.name).vision("int8", 0, lambda: pictures_for(spec, rng))
    cosines = (
        vision(pictures := pictures_for(spec, rng))
        @ TorchVision(encoder_named(spec.name), "cpu", half=False)(pictures).T
    )
    assert vision.precision == "int8"
    assert cosines.diagonal().min() > 0.97 and cosines.argmax(1).tolist() == [0, 1, 2, 3]
    assert np.array_equal(vision(pictures[2:3]), vision(pictures)[2:3])


@pytest.mark.parametrize("family", ["siglip", "clip"])
def test_a_sentence_in_int8_has_one_vector_whatever_its_batch_or_thread(tmp_path, monkeypatch, family):
    monkeypatch.setattr(clip_text, "is_large", lambda name: True)
    model, tower = write_shaken_encoder(tmp_path, family), text.Tower(str(tmp_path))
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(lambda sentence: tower.vectors([sentence]), SENTENCES)))
    assert not towers.folder_of(encoder_spec(tower.name), "text", "fp32").exists()
    assert np.array_equal(tower.vectors(SENTENCES), alone)
    assert (alone * in_transformers(model, tmp_path)).sum(1).min() > 0.995


def test_a_folder_with_no_tokenizer_json_is_tokenised_by_transformers(tmp_path):
    model = write_shaken_encoder(tmp_path, "clip")
    (tmp_path / "tokenizer.json").unlink()
    letters = {f"{letter}{end}" for letter in "".join(SENTENCES) if letter.isascii() for end in ("", "</w>")}
    tokens = ["<|startoftext|>", "<|endoftext|>", *sorted(letters)]
    write_json(tmp_path / "vocab.json", {token: number for number, token in enumerate(tokens)})
    (tmp_path / "merges.txt").write_text("#version: 0.2\n")
    write_json(tmp_path / "tokenizer_config.json", {"tokenizer_class": "CLIPTokenizer"})
    assert np.allclose(text.Tower(str(tmp_path)).vectors(SENTENCES), in_transformers(model, tmp_path), atol=2e-5)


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


@pytest.mark.parametrize("family", ["siglip", "clip", "xclip"])
def test_our_preprocessing_agrees_with_the_models_own(tmp_path, rng, family):
    model, processor = write_random_encoder(tmp_path, family)
    blobs = Image.fromarray(rng.integers(0, 255, (6, 10, 3), np.uint8)).resize((320, 192)).filter(ImageFilter.BLUR)
    path = write_video(tmp_path / "a.mp4", [np.asarray(blobs)] * 10)
    spec, frame = encoder_spec(str(tmp_path)), frames_of(path)[0]
    ours = np.stack(list(row_pictures(inspect(path), spec, range(1))))
    theirs = processor([frame] * spec.frames, return_tensors="pt").pixel_values
    levels = (theirs.reshape(-1, 3, 64, 64).permute(0, 2, 3, 1).numpy() * spec.std + spec.mean) * 255
    assert np.abs(ours[0] - levels).mean() < 2
    with torch.no_grad():
        expected = (model.get_video_features if family == "xclip" else model.get_image_features)(pixel_values=theirs)
    assert encoder_named(spec.name).vision("fp32", 0, list)(ours)[0] @ unit(expected.pooler_output[0].numpy()) > 0.995


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize(
    ("save", "file"), [(save_file, "model-0{}-of-02.safetensors"), (torch.save, "pytorch_model-0{}-of-02.bin")]
)
def test_weights_are_read_however_they_are_stored(tmp_path, encoder, dtype, save, file):
    tensors = {name: tensor.to(dtype) for name, tensor in load_file(f"{encoder}/model.safetensors").items()}
    table = tensors.pop(TOKEN_TABLE)
    if save is torch.save:  # a view, with an offset and strides of its own
        table = torch.cat([table, table]).T.contiguous().T[len(table) :]
    save(tensors | {"text_model.embeddings.position_ids": torch.arange(4)}, tmp_path / file.format(1))
    save({TOKEN_TABLE: table}, tmp_path / file.format(2))
    weights = Weights(str(tmp_path))
    assert all(np.array_equal(weights[name], tensor.float()) for name, tensor in tensors.items())
    assert np.array_equal(weights.rows(TOKEN_TABLE, [5, 3]), table[[5, 3]].float())
    weights.refuse_unread(("text_model.",))
    with pytest.raises(TimespotError, match="has no token 99"):
        weights.rows(TOKEN_TABLE, [99])


def test_pickled_weights_run_no_code(tmp_path):
    class Copying:
        def __reduce__(self):
            return shutil.copy, (__file__, str(tmp_path / "ran"))

    torch.save({"weight": Copying()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(TimespotError, match=r"holds shutil\.copy, which is no tensor"):
        Weights(str(tmp_path))
    assert not (tmp_path / "ran").exists()
