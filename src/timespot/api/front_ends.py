"""What the command line and the viewer need besides the public names and `core`: limits, and checks of input."""
# ruff: noqa: F401

from timespot.api.runs import check_step
from timespot.exporting.export import check_export
from timespot.exporting.runs import labels, marks, standing, table_output
from timespot.media.decode.photo import read_photo
from timespot.media.decode.sheet import contact_sheet
from timespot.media.discovery.kinds import why_not_folder
from timespot.models.judge.choice import is_fixed
from timespot.models.judge.exam import what_is_sent
from timespot.notes.corrections import identified
from timespot.notes.step_lists import MAX_STEPS, as_steps, pasted_steps
from timespot.search import MAX_EXAMPLES, MAX_SECONDS, MAX_TOP, ZERO_SHOT, Pointer
