"""A still picture as a viewer shows it: upright, and in plain RGB."""

import os
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from timespot.core.errors import TimespotError

MAX_BYTES = 256 << 20
"""An uncompressed TIFF of 40 million pixels in 16 bits fits."""
MAX_PIXELS = 178_956_970
"""Where Pillow stops too, unless a program lifts its limit. Decoded, they take 0.7 GB."""
_FORMATS = ("JPEG", "HEIF", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")
_ENOUGH = 1024  # pixels a side, at which a large JPEG may stop decoding


class NotAPhoto(TimespotError):
    pass


def read_photo(path: Path) -> Image.Image:
    """What is transparent becomes white. Of an animation or a burst, the first picture counts."""
    from pillow_heif import register_heif_opener

    register_heif_opener()
    if os.path.isfile(path) and path.stat().st_size > MAX_BYTES:
        raise NotAPhoto(f"{path} is over {MAX_BYTES >> 20} MiB, the limit for a picture. Save a smaller copy.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            stored.draft(None, (_ENOUGH, _ENOUGH))
            photo = ImageOps.exif_transpose(stored)
    except UnidentifiedImageError as error:
        raise NotAPhoto(f"{path} is not a picture that can be read. Use one of: {', '.join(_FORMATS)}.") from error
    except Image.DecompressionBombError as error:
        raise TimespotError(f"{path} has over {MAX_PIXELS // 10**6} million pixels. Save a smaller copy.") from error
    except (OSError, ValueError, EOFError, SyntaxError, RuntimeError) as error:  # as each decoder fails
        raise TimespotError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    if photo.mode.startswith("I"):  # sixteen bits of grey, which `convert` would clip
        photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    photo.thumbnail((2 * _ENOUGH, 2 * _ENOUGH))
    return Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA")).convert("RGB")
