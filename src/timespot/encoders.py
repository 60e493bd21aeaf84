"""What a package needs to add an encoder, which it then names as an entry point in the group `timespot.encoders`."""

from timespot.core.encoder import EncoderSpec
from timespot.models.encoder.base import Encoder

__all__ = ["Encoder", "EncoderSpec"]
