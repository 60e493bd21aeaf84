"""Grounding by examples, with no training: the footage of notes, pictures, and moments that a user points at."""
