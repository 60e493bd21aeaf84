"""The entailment model, which is written out in NumPy."""

import numpy as np
import pytest

from timespot import TimespotError
from timespot.models.sentence.entailment import DEFAULT_ENTAILMENT_MODEL, EntailmentModel, entailment_model

PAIRS = [("a dog runs over the wet lawn behind the house", "an animal moves"), ("I open it", "I shut it")]


def test_it_gives_what_transformers_does_for_pairs_of_unlike_lengths():
    import torch
    import transformers

    tokens = transformers.AutoTokenizer.from_pretrained(DEFAULT_ENTAILMENT_MODEL)(PAIRS, padding=True)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(DEFAULT_ENTAILMENT_MODEL)
    with torch.no_grad():
        chances = network(**tokens.convert_to_tensors("pt")).logits.softmax(1)
    expected = chances[:, [network.config.label2id[name] for name in ("entailment", "contradiction")]].logit().numpy()
    assert expected.argmax(1).tolist() == [0, 1]
    assert np.abs(entailment_model().log_odds(PAIRS) - expected).max() < 0.05


def test_another_kind_of_model_is_refused(encoder):
    with pytest.raises(TimespotError, match="no DeBERTa-v3"):
        EntailmentModel(encoder)
