"""Searching a track of words: exactly, despite mistakes, and by meaning. Speech and text on screen share it."""
