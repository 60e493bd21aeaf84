"""Moments, steps and notes as tables, timelines, chapters, reels and plots."""
