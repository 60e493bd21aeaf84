"""Moments and notes as tables, timelines and plots."""
