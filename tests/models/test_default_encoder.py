"""The encoder that users get, in the precision that they get, on real pictures. Downloads 1.5 GB once."""

import subprocess
import sys

import numpy as np
from matplotlib import cbook
from PIL import Image, ImageOps
from tokenizers import Tokenizer

import timespot
from support.videos import write_video
from timespot.models.encoder.background_vectors import precomputed_vectors
from timespot.models.encoder.families.clip_text import OnnxText
from timespot.models.encoder.registry import encoder_spec
from timespot.models.encoder.spec import DEFAULT_ENCODER
from timespot.models.encoder.text import tower
from timespot.models.encoder.tokenizer import TokenRows
from timespot.models.hub import model_folder
from timespot.models.onnx import towers
from timespot.search.zero_shot.method import BACKGROUND


def sample_picture(name):
    """One of those that Matplotlib ships, on white."""
    picture = Image.open(cbook.get_sample_data(name, asfileobj=False)).convert("RGBA")
    flattened = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    return np.asarray(ImageOps.pad(flattened, (320, 320), color="white"))


def test_a_real_picture_is_found_through_int8(tmp_path, monkeypatch):
    names = "logo2.png", "grace_hopper.jpg", "Minduka_Present_Blue_Pack.png"
    video = write_video(tmp_path / "a.mp4", [p for name in names for p in [sample_picture(name)] * 6], fps=1)
    monkeypatch.delattr(towers, "fp32")  # so that a fall back from int8 fails
    library = timespot.Library(tmp_path / "library")
    assert library.index(video, precision="int8").done
    for sentence, span in (("an old woman in a navy uniform", (6, 12)), ("a blue gift box with a ribbon", (12, 18))):
        first = library.search(sentence)[0]
        assert (first.start, first.end) == span and first.match
    assert not library.search("a horse jumps over a fence")[0].match
    search = f"import sys, timespot; timespot.Library({str(library.path)!r}).search('a gift'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", search], check=True, capture_output=True, text=True).stdout.split()
    assert "onnxruntime" in loaded and not {"torch", "transformers", "tokenizers"} & set(loaded)


def test_sentences_in_int8_agree_with_fp32():
    sentences = ["A man slices an onion.", "bicycle", "猫がソファで寝ている", "she waves " * 50]
    exact = OnnxText(DEFAULT_ENCODER, exact=True).vectors(sentences)
    assert (tower(DEFAULT_ENCODER).vectors(sentences) * exact).sum(1).min() > 0.995
    assert towers.int8_text(encoder_spec(DEFAULT_ENCODER))


def test_the_fixed_sentences_are_precomputed_for_these_weights_only():
    embed, sentences = tower(DEFAULT_ENCODER).vectors, BACKGROUND.read_text().splitlines()
    stored = precomputed_vectors(DEFAULT_ENCODER, sentences, embed)
    assert stored is not None, "Run .ci/background_vectors.py"
    assert stored[-1] @ embed(sentences[-1:])[0] > 0.995
    assert precomputed_vectors(DEFAULT_ENCODER, [*sentences, "a new one"], embed) is None
    assert precomputed_vectors(DEFAULT_ENCODER, sentences, lambda some: embed(["as other weights might"])) is None


def test_sentencepiece_gives_the_ids_of_the_tokenizer_that_transformers_uses(rng):
    """They differ on runs of U+2581, their own sign for a space, which is no part of anyone's sentence."""
    ours = TokenRows(encoder_spec(DEFAULT_ENCODER))
    original = Tokenizer.from_file(str(model_folder(DEFAULT_ENCODER) / "tokenizer.json"))
    original.enable_truncation(64)
    awkward = [" ", "  ", "\n", "\t", "<b>", "<0x41>", "aaa", "e\u0301", "🧑‍🚒", "\U0010fffd", "\x01"]
    pieces = awkward * 50 + [original.id_to_token(n).replace("▁", " ") for n in rng.integers(256_000, size=3000)]
    for length in [*range(100), *rng.integers(1, 12, 1000)]:
        sentence = "".join(pieces[n] for n in rng.integers(len(pieces), size=length))
        assert ours.ids(sentence) == original.encode(sentence.lower()).ids, sentence
