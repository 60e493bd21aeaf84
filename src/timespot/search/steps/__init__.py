"""Placing a list of steps on a video."""
