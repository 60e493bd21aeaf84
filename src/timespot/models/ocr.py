"""Finding and reading lines of text in a picture, with the models in RapidOCR's wheel."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from timespot.core.errors import TimespotError, require
from timespot.models.devices import cores

_STRIDE = 32  # the detector takes sides that are multiples of this


class Box(NamedTuple):
    """An upright rectangle, in pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, corners: np.ndarray) -> "Box":
        return cls(*np.rint([*corners.min(0), *corners.max(0)]).astype(int).tolist())

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def grown(self, across: int, down: int) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def overlaps(self, other: "Box") -> bool:
        across = max(self.left, other.left) < min(self.right, other.right)
        return across and max(self.top, other.top) < min(self.bottom, other.bottom)

    def of(self, picture: np.ndarray, cell: int = 1) -> np.ndarray:
        """A view of this part of a picture, or of a grid that has one value for each square of `cell` pixels."""
        left, top, right, bottom = (max(0, side) for side in self)
        return picture[top // cell : -(-bottom // cell), left // cell : -(-right // cell)]


class Recognition(NamedTuple):
    text: str
    confidence: float
    """The mean probability of its characters."""


class Ocr:
    """Detection and recognition are separate calls, so that a caller can skip the lines that it knows."""

    def __init__(self) -> None:
        rapidocr = require("rapidocr", "screen")
        models = Path(str(rapidocr.__file__)).parent / "models"
        self._engine = rapidocr.RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_cls": False,
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "Det.model_path": _bundled(models, "det"),  # given no path, it may download one
                "Det.limit_type": "min",
                "Det.limit_side_len": _STRIDE,
                "Det.mean": [0.485, 0.456, 0.406],  # ImageNet's; the default misses a lone line in a large picture
                "Det.std": [0.229, 0.224, 0.225],
                "Det.score_mode": "slow",  # "fast" drops a line that a pointer touches
                "Rec.model_path": _bundled(models, "rec"),
                "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
                "EngineConfig.onnxruntime.intra_op_num_threads": cores(),
                "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            }
        )

    def detect(self, picture: np.ndarray, scale: float = 1.0) -> np.ndarray:
        """(lines, 4, 2) corners as x and y, clockwise from the top left, in an RGB picture searched at `scale`."""
        import cv2

        height, width = picture.shape[:2]
        size = max(1, round(width * scale)), max(1, round(height * scale))
        scaled = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        padded = np.pad(scaled[..., ::-1], ((0, -size[1] % _STRIDE), (0, -size[0] % _STRIDE), (0, 0)), "edge")
        corners = getattr(self._engine(padded, use_det=True, use_rec=False), "boxes", None)
        if corners is None:
            return np.empty((0, 4, 2), np.float32)
        corners = np.clip(corners / scale, 0, (width, height)).astype(np.float32)
        return corners[np.linalg.norm(corners - np.roll(corners, 1, 1), axis=2).min(1) >= 4]

    def recognise(self, picture: np.ndarray, corners: np.ndarray) -> Recognition:
        """The line within one of `detect`'s outlines."""
        from rapidocr.utils.process_img import get_rotate_crop_image

        result = self._engine.recognize_txt([get_rotate_crop_image(picture, corners)[..., ::-1]])
        return Recognition(" ".join(result.txts[0].split()), float(result.scores[0]))


def _bundled(models: Path, task: str) -> str:
    if found := sorted(models.glob(f"*_{task}_*.onnx")):
        return str(found[-1])
    raise TimespotError(f"RapidOCR's models are missing from {models}. Run: pip install --force-reinstall rapidocr")
