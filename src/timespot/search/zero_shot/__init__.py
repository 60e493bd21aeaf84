"""Grounding with a video-text encoder alone. NumPy only."""
