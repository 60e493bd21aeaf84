"""Grounding by examples: photos, moments that are pointed at, and the footage of notes."""
