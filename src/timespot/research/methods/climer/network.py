"""CliMer's two text conditionings (section 3.4). Neither has positions: a row's place does not affect its score."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from timespot.research.methods.climer.settings import ClimerSettings
from timespot.research.methods.trainable import Shape, masked_mean


class FeedForward(nn.Module):
    def __init__(self, settings: ClimerSettings) -> None:
        super().__init__()
        drop = nn.Dropout(settings.dropout)
        expand, contract = nn.Linear(settings.width, settings.hidden), nn.Linear(settings.hidden, settings.width)
        self.branch = nn.Sequential(expand, drop, nn.ReLU(), contract, drop)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, rows: Tensor) -> Tensor:
        return self.norm(rows + self.branch(rows))


class Layer(nn.Module):
    """A post-norm transformer layer whose attention has a width of its own."""

    def __init__(self, settings: ClimerSettings) -> None:
        super().__init__()
        self.heads, inner = settings.heads, settings.heads * settings.head_width
        self.qkv, self.out = nn.Linear(settings.width, 3 * inner), nn.Linear(inner, settings.width)
        self.drop, self.norm = nn.Dropout(settings.dropout), nn.LayerNorm(settings.width)
        self.feed = FeedForward(settings)
        for weight in (*self.qkv.weight.chunk(3), self.out.weight):
            nn.init.xavier_uniform_(weight)

    def attend(self, rows: Tensor, own: Tensor, seen: Tensor, mask: Tensor | None) -> Tensor:
        """Update `rows`, whose projections are `own`, from the rows whose projections are `seen`."""
        query = own.unflatten(-1, (3, self.heads, -1))[:, :, 0].transpose(1, 2)
        _, key, value = seen.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(query, key, value, None if mask is None else mask[:, None, None])
        return self.feed(self.norm(rows + self.drop(self.out(mixed.transpose(1, 2).flatten(2)))))

    def forward(self, rows: Tensor, mask: Tensor | None = None) -> Tensor:
        projected = self.qkv(rows)
        return self.attend(rows, projected, projected, mask)


class Network(nn.Module):
    """`encode` does all that is independent of the sentence; `score` gives (batch, rows) logits from its result."""

    def __init__(self, settings: ClimerSettings, shape: Shape, layers: int) -> None:
        super().__init__()
        width = settings.width
        self.video = nn.Sequential(nn.Linear(shape.video_width, width), nn.Dropout(settings.dropout), nn.ReLU())
        self.words = nn.Sequential(nn.Linear(shape.token_width, width), nn.Dropout(settings.text_dropout), nn.ReLU())
        self.layers = nn.ModuleList(Layer(settings) for _ in range(layers))
        self.head = nn.Sequential(FeedForward(settings), nn.Linear(width, 1), nn.Flatten())
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.constant_(module.bias, 0.1)

    def encode(self, rows: Tensor) -> tuple[Tensor, ...]:
        raise NotImplementedError

    def score(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        raise NotImplementedError

    def score_without_text(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        """The logits for the adversarial loss (Eq. 8)."""
        raise NotImplementedError


class AttentionNetwork(Network):
    def __init__(self, settings: ClimerSettings, shape: Shape) -> None:
        super().__init__(settings, shape, 2 * settings.blocks)
        self.joint = settings.attention == "joint"

    def encode(self, rows: Tensor) -> tuple[Tensor, ...]:
        first, second = self.layers[0], self.layers[1]
        assert isinstance(second, Layer)
        projected = self.video(rows)
        state = first(projected)
        return projected, state, second.qkv(state)

    def score(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        projected, rows, of_rows = (part.expand(len(tokens), -1, -1) for part in video)
        words = self.layers[0](self.words(tokens), mask)
        for depth, layer in enumerate(self.layers[1:], start=1):
            assert isinstance(layer, Layer)
            of_rows, of_words = of_rows if depth == 1 else layer.qkv(rows), layer.qkv(words)
            for_rows: tuple[Tensor, Tensor | None] = (of_words, mask) if depth % 2 else (of_rows, None)
            for_words: tuple[Tensor, Tensor | None] = (of_rows, None) if depth % 2 else (of_words, mask)
            if self.joint:
                both = None if mask.all() else F.pad(mask, (0, rows.shape[1]), value=True)
                for_rows = for_words = torch.cat([of_words, of_rows], 1), both
            rows = layer.attend(rows, of_rows, *for_rows)
            if depth < len(self.layers) - 1:
                words = layer.attend(words, of_words, *for_words)
        return self.head(rows + projected)

    def score_without_text(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        return self.head(video[0])


class HadamardNetwork(Network):
    def __init__(self, settings: ClimerSettings, shape: Shape) -> None:
        super().__init__(settings, shape, settings.blocks)
        self.norm = nn.LayerNorm(settings.width)

    def encode(self, rows: Tensor) -> tuple[Tensor, ...]:
        state = projected = self.video(rows)
        for layer in self.layers:
            state = layer(state)
        return (F.normalize(state + projected, dim=-1),)

    def _sentence(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return F.normalize(masked_mean(self.words(tokens), mask[..., None], 1), dim=-1)[:, None]

    def score(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.norm(video[0] * self._sentence(tokens, mask)))

    def score_without_text(self, video: tuple[Tensor, ...], tokens: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.norm(video[0] * self._sentence(tokens, mask).median(-1, keepdim=True).values))
