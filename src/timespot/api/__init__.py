"""The public calls and their result types, which `timespot` exports.

The command line, the viewer and MCP use nothing but those and the names below, which are for front ends only.
"""
# ruff: noqa: F401

from timespot.api.marking import Piece, marked
from timespot.core.clock import format_time, split_times
from timespot.core.encoder import Precision
from timespot.core.errors import UsageError, require
from timespot.core.files import as_path, write_bytes
from timespot.core.outputs import is_among
from timespot.core.progress import Progress, show_preparations, silent
from timespot.core.sentences import MAX_SENTENCE
from timespot.exporting.export import check_export
from timespot.media.decode.photo import read_photo
from timespot.media.discovery.kinds import HIDDEN, SIDECAR, UNKNOWN, why_not_folder
from timespot.notes.step_lists import MAX_STEPS, pasted_steps
from timespot.search import MAX_EXAMPLES, MAX_SECONDS, MAX_TOP, ZERO_SHOT, Pointer
from timespot.store.collections import MAX_MOMENTS
