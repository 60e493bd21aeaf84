"""Spotter's batches and losses, and what it keeps of an earlier model when it is fine-tuned.

In a stretch of video, each row should name the sentence that it belongs to, and each sentence its span.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from timespot.research.datasets import TrainingSet
from timespot.research.methods.spotter.network import IMPOSSIBLE, Network, SpotterSettings, changes, places
from timespot.research.methods.trainable import Batch, masked_mean, padded

_SPAN_WEIGHT = 1.5
_SHARPNESS = 12.0  # log-odds of a candidate span for each unit of IoU with the true one
State = dict[str, Tensor]
BOUNDING_LAYERS = ("cues", "fusion", "usual_length", "length_bias")
"""Those of a `Network` that place a moment's bounds. The others recognise a sentence in a row."""
SAME = 0.999  # the cosine between two vectors of one sentence
_ORDER = ("recurring", "transitions", "typical_seconds")
_LEAST_RATE = 0.03  # chosen on CaptainCook4D's validation videos


def draw_batch(data: TrainingSet, tracks: Sequence[int], settings: SpotterSettings, rng: np.random.Generator) -> Batch:
    """A stretch around a random example of each track. `spans` are (examples, 2) row edges in it."""
    videos, shares, cuts, spans, examples, owners = [], [], [], [], [], []
    for owner, track in enumerate(data.tracks[number] for number in tracks):
        anchor = track[rng.integers(len(track))]
        video = data.timelines[anchor.video]
        count = min(settings.crop, len(video))
        first = int(np.clip(video.edges(anchor.time) - rng.uniform(0.1, 0.9) * count, 0, len(video) - count))
        rows, times = data.rows(anchor.video, first, first + count), video.edges([example.time for example in track])
        for example in compress(track, (first - 1 <= times) & (times <= first + count + 1)):
            start, end = (video.edges(data.draw_span(example, rng, "halfway")) - first).clip(0, count)
            spans.append((start, max(end, start + 0.5)))
            examples.append(example)
            owners.append(owner)
        videos.append(settings.disturbed(rows, rng))
        shares.append(places(video)[first : first + count, None])
        cuts.append(changes(rows))
    vectors = {example.query.text: example.text.vector for example in examples}
    numbers = {text: number for number, text in enumerate(vectors)}
    return {
        "video": padded(videos),
        "places": padded(shares)[0][..., 0],
        "changes": padded(cuts)[0],
        "sentences": torch.from_numpy(np.stack(list(vectors.values()))),
        "said": torch.tensor([numbers[example.query.text] for example in examples]),
        "owners": torch.tensor(owners),
        "spans": torch.from_numpy(np.array(spans, np.float32)),
    }


def losses(networks: Sequence[Network], batch: Batch, sentences: Tensor, bias: Tensor | float) -> dict[str, Tensor]:
    """The networks learn apart. `sentences` are the batch's own, then rivals. `bias` is added to their logits."""
    mask, owners, lengths = batch["video"][1], batch["owners"], networks[0].lengths
    members = [_scored(network, batch, sentences, bias) for network in networks]
    evidence, idle, tables = (torch.stack(part) for part in zip(*members, strict=True))
    wanted = _span_probabilities(batch["spans"], tables[0] > IMPOSSIBLE / 2, lengths)
    inside, blank = coverage(wanted, lengths), torch.zeros_like(idle[0])
    busy = blank.index_add(0, owners, inside)
    named = blank.index_add(0, owners, inside * evidence.mean(0)) / busy.clamp(min=1)
    rows = -named - (1 - busy).clamp(min=0) * idle.mean(0)
    spans = -(wanted.flatten(1) * tables.flatten(2).log_softmax(2).mean(0)).sum(1)
    return {"rows": masked_mean(rows.flatten(), mask.flatten()), "spans": _SPAN_WEIGHT * spans.mean()}


def _scored(network: Network, batch: Batch, sentences: Tensor, bias: Tensor | float) -> tuple[Tensor, Tensor, Tensor]:
    """Log-probabilities that a row belongs to each example's sentence, and to none; and the examples' span logits."""
    (rows, mask), owners, said = batch["video"], batch["owners"], batch["said"]
    encoded, probes = network.encode(rows, batch["places"], batch["changes"], mask), network.probes(sentences)
    logits = probes @ encoded.keys.mT + bias
    bar = torch.logaddexp(logits.logsumexp(1), encoded.idle)
    evidence = logits[owners, said] - bar[owners]
    starts = torch.arange(rows.shape[1], device=rows.device).expand(len(owners), -1)
    scores = network.fuse(evidence, encoded.cues[owners], mask[owners])
    return evidence, encoded.idle - bar, network.table(scores, probes[said], starts, mask.sum(1)[owners])


def _span_probabilities(spans: Tensor, possible: Tensor, lengths: Tensor) -> Tensor:
    """(n, rows, lengths) over the `possible` candidates, rising with their IoU with (n, 2) true spans."""
    firsts = torch.arange(possible.shape[1], device=spans.device)[:, None]
    stops, start, end = firsts + lengths, spans[:, 0, None, None], spans[:, 1, None, None]
    overlap = torch.minimum(stops, end) - torch.maximum(firsts, start)
    weights = _SHARPNESS * overlap / (torch.maximum(stops, end) - torch.minimum(firsts, start))
    weights = weights.masked_fill(~possible, -torch.inf).flatten(1)
    relative = F.threshold(weights - weights.amax(1, keepdim=True), -20, -torch.inf)  # denormal numbers are slow
    return relative.softmax(1).view_as(possible)


def coverage(weights: Tensor, lengths: Tensor) -> Tensor:
    """(n, rows) probabilities of lying inside the span, from (n, rows, lengths) probabilities of each span."""
    rows = weights.shape[1]
    stops = (torch.arange(rows, device=weights.device)[:, None] + lengths).clamp(max=rows).flatten()
    changes = F.pad(weights.sum(2), (0, 1)).index_add(1, stops, weights.flatten(1), alpha=-1)
    return changes.cumsum(1)[:, :rows].clamp(0, 1)


def merged(earlier: State, fresh: State, most_rivals: int, data: TrainingSet) -> State:
    """The `earlier` model's state, whose tables are extended by those of a `fresh` one for the new data."""
    earlier = {name: tensor.cpu() for name, tensor in earlier.items()}
    state = {name: tensor for name, tensor in earlier.items() if name not in _ORDER}
    state |= _rivals(earlier, fresh, most_rivals) | _longer_spans(earlier, fresh)
    wider = max(earlier, fresh, key=lambda candidate: _share_among(candidate.get("recurring"), data))
    return state | {name: wider[name] for name in _ORDER if name in wider}


def recognition_rate(earlier: State, data: TrainingSet) -> float:
    """Known sentences are hardly learned again: a few videos would be learned by heart, and the many forgotten."""
    return max(_LEAST_RATE, 1 - _share_among(earlier["rivals"], data))


def _rivals(earlier: State, fresh: State, most: int) -> State:
    """The new sentences first, so that they are the ones kept."""
    others = ~(earlier["rivals"] @ fresh["rivals"].T > SAME).any(1)
    return {name: torch.cat([fresh[name], earlier[name][others]])[:most] for name in ("rivals", "rival_words")}


def _longer_spans(earlier: State, fresh: State) -> State:
    """Lengths that the earlier model lacked start out with the bias of its longest."""
    state: State = {}
    for name in (name for name in earlier if name.endswith(".length_bias")):
        if (more := len(fresh[name]) - len(earlier[name])) > 0:
            lengths = name.replace("length_bias", "lengths")
            state |= {name: torch.cat([earlier[name], earlier[name][-1:].repeat(more)]), lengths: fresh[lengths]}
    return state


def _share_among(sentences: Tensor | None, data: TrainingSet) -> float:
    """Of the examples, those whose sentence is one of these (n, width) vectors."""
    if sentences is None:
        return 0.0
    known = sentences.cpu().numpy()
    return float(np.mean([np.any(known @ example.text.vector > SAME) for example in data.examples]))
