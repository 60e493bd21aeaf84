"""Frames, text and speech to vectors or words."""
