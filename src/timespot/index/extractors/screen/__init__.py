"""Extracting the text on screen."""
