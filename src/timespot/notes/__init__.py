"""Reading files of notes, steps and subtitles, and attaching notes to footage."""
